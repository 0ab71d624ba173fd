"""Samples the beads of the ribbons from the planes."""

import numpy as np

from gputext.backends.columns import (
    BEAD_COLUMNS,
    BEAD_SAMPLES,
    FINE_BITS,
    RIBBON_ROWS,
    Patch,
    Plane,
)
from gputext.backends.numpy.jit import inner, kernel
from gputext.backends.numpy.pyramid import Pyramids
from gputext.backends.numpy.vectors import cast, every, load, store
from gputext.tables import Array, Row, Table

_AT_ONCE = 32
_FAR = 1 << 30  # past any sample, and yet safe in 32 bits
_PAIRS = 2 * _AT_ONCE
# Each sample's column and row.
_GRID = np.indices((BEAD_COLUMNS, RIBBON_ROWS), np.int32).reshape(2, -1)


def sample_beads(pyramids: Pyramids, patches: Table) -> Array:
    values = np.empty((len(patches), BEAD_COLUMNS, RIBBON_ROWS), np.int8)
    scratch = np.empty((3, BEAD_SAMPLES), np.int32), np.empty((2, 2 * BEAD_SAMPLES), np.uint8)
    _sample(pyramids.pixels, pyramids.planes, patches, _GRID, values, *scratch)
    return values


@kernel
def _sample(
    pixels: Array,
    planes: Table,
    patches: Table,
    grid: Array,
    values: Array,
    places: Array,
    corners: Array,
) -> None:
    """Only the pixels are fetched one by one, which is quicker than a CPU's gather instructions."""
    offsets, upper, lower = places[0], corners[0], corners[1]
    for bead in range(len(patches)):
        patch = patches[bead]
        plane = planes[patch[Patch.plane]]
        origin = _place_samples(patch, plane, grid, places)
        below = origin + plane[Plane.stride]
        for sample in range(BEAD_SAMPLES):
            offset = offsets[sample]
            store(upper, 2 * sample, load(pixels, origin + offset, 2))
            store(lower, 2 * sample, load(pixels, below + offset, 2))
        for at in range(0, BEAD_SAMPLES, _AT_ONCE):
            right, down = load(places[1], at, _AT_ONCE), load(places[2], at, _AT_ONCE)
            top, bottom = _between(upper, at, right), _between(lower, at, right)
            value = top + ((down * (bottom - top)) >> 8) - 256 * patch[Patch.middle]
            stretched = (value * patch[Patch.gain]) >> 16
            store(values, bead * BEAD_SAMPLES + at, min(max(stretched, -127), 127))


@inner
def _place_samples(patch: Row, plane: Row, grid: Array, places: Array) -> int:
    """Note each sample's pixel, and its 256ths of the way to the next across and down.

    Pixels are counted from one near the first, which is returned, so that 32 bits are enough.
    """
    dx, dy = patch[Patch.dx], patch[Patch.dy]
    left, x_axis = _axis(patch[Patch.x], plane[Plane.width])
    top, y_axis = _axis(patch[Patch.y], plane[Plane.height])
    for at in range(0, BEAD_SAMPLES, _AT_ONCE):
        column, row = load(grid[0], at, _AT_ONCE), load(grid[1], at, _AT_ONCE)
        across, down = (
            _along(x_axis, column * dx - row * dy),
            _along(y_axis, column * dy + row * dx),
        )
        store(places[0], at, (down >> 8) * plane[Plane.stride] + (across >> 8))
        store(places[1], at, across & 255)
        store(places[2], at, down & 255)
    return plane[Plane.start] + top * plane[Plane.stride] + left


@inner
def _axis(first: int, size: int) -> tuple[int, tuple[int, ...]]:
    """The pixel nearest to the first sample, and what `_along` needs to count from there."""
    near, last = min(max(first >> FINE_BITS, 0), size - 1), max(256 * (size - 1) - 1, 0)
    start = min(max((first >> 8) - 256 * near, -_FAR), _FAR)
    return near, (first & 255, start, max(-256 * near, -_FAR), min(last - 256 * near, _FAR))


@inner
def _along(axis: tuple[int, ...], fine: Array) -> Array:
    """In 256ths of a pixel, the places that lie so far from the first sample."""
    fraction, start, least, most = axis
    return min(max(((fine + fraction) >> 8) + start, least), most)


@inner
def _between(pairs: Array, at: int, share: Array) -> Array:
    """In 256ths, the values between pairs of pixels."""
    both = cast(load(pairs, 2 * at, _PAIRS), np.uint16)
    left, right = every(both, 2, 0), every(both, 2, 1)
    return cast((left << 8) + cast(share, np.uint16) * (right - left), np.int32)
