"""Samples a ribbon along each chain, at one height for all, and lets the network read it.

A ribbon reaches past its chain's ends, so the network also finds letters that made no region.
"""

from typing import NamedTuple

import numpy as np

from gputext.backends.columns import BEAD_COLUMNS, DARK, RIBBON_ROWS, Plane
from gputext.layout.angles import turned
from gputext.layout.bands import PIXEL, PIXEL_BITS, Band, angle_at, place
from gputext.methods.contrast.chains import Chain, Chains
from gputext.methods.contrast.scene import Scene, plane_of
from gputext.tables import Array, Columns, Row, Table, Whole, clamp, owner

CHAIN_ROWS = 12  # of a ribbon's rows, those that its chain fills
UNIT = 64  # of the network's outputs
CONTRAST = 64  # from a chain's ink to its paper, in a ribbon's values

_BEADS_PAST_END = 2
_FAINTEST = 12  # a smaller step is not stretched any further
_FINE = 8  # bits by which a ribbon's places are finer than others


class Reading(Columns):
    """What the network says of a bead. All but the edges are logarithms of odds, in `UNIT`s."""

    text = "a line of about this height and direction runs through it"
    top = "from its chain's top to the line's, in quarters of the chain's height"
    bottom = "the same for the bottom"
    dark = "the line's ink is of its chain's layer"
    forward = "the line runs in its chain's direction, and is not upside down"
    standing = "its characters stand upright in a column"
    leftward = "it is read from the right"
    square = "its characters fill squares"


class Ribbons(NamedTuple):
    """Ribbon `r` is of the chain `rows[r]`, and has the beads from `starts[r]` to the next."""

    rows: Array
    starts: Array
    values: Array


def cut_ribbons(scene: Scene, chains: Chains) -> Ribbons:
    """One sync."""
    backend, pyramids, count = scene.backend, scene.pyramids, len(chains.worthy)
    sizes = backend.xp.empty((2, count), np.int64)
    backend.run(_count_beads, count, chains.worthy, chains.bands, sizes)
    before = backend.starts(sizes[0]), backend.starts(sizes[1])
    worthy, beads = (int(last[0]) for last in backend.download([each[-1:] for each in before]))
    ribbons = Ribbons(
        backend.xp.empty(worthy, np.int64),
        backend.xp.zeros(worthy + 1, np.int64),
        backend.xp.empty((beads, BEAD_COLUMNS, RIBBON_ROWS), np.int8),
    )
    backend.run(_list_ribbon, count, chains.worthy, *before, ribbons.rows, ribbons.starts)
    sources = pyramids.pixels, pyramids.pictures, pyramids.planes
    backend.run(_sample_bead, beads, chains.table, chains.bands, *sources, *ribbons)
    return ribbons


def bead_length(band: Row) -> Whole:
    return band[Band.height] * BEAD_COLUMNS // CHAIN_ROWS


def bead_middle(band: Row, starts: Array, ribbon: Whole, bead: Whole) -> Whole:
    """The `u` of a bead's middle in its chain's band."""
    return (2 * bead + 1 - starts[ribbon] - starts[ribbon + 1]) * bead_length(band) // 2


def _count_beads(chain: Whole, worthy: Array, bands: Table, sizes: Table) -> None:
    """How many ribbons a chain gets, and how many beads."""
    sizes[0, chain], sizes[1, chain] = 0, 0
    if worthy[chain]:
        band = bands[chain]
        own = (band[Band.length] + bead_length(band) // 2) // bead_length(band)
        sizes[0, chain], sizes[1, chain] = 1, max(own, 1) + 2 * _BEADS_PAST_END


def _list_ribbon(
    chain: Whole, worthy: Array, ribbons: Array, beads: Array, rows: Array, starts: Array
) -> None:
    """`ribbons` and `beads` count those before each chain."""
    if worthy[chain]:
        rows[ribbons[chain]], starts[ribbons[chain] + 1] = chain, beads[chain + 1]


def _level_for(pitch: Whole) -> Whole:
    """The level at which samples lie from three quarters of a pixel to one and a half apart."""
    level = np.int64(0)
    while 2 * pitch >= (3 * PIXEL) << level:
        level += 1
    return level


def _sample_bead(
    bead: Whole,
    chains: Table,
    bands: Table,
    pixels: Array,
    pictures: Table,
    planes: Table,
    rows: Array,
    starts: Array,
    values: Array,
) -> None:
    ribbon = owner(starts, bead)
    chain, band = chains[rows[ribbon]], bands[rows[ribbon]]
    channel, level = (
        planes[chain[Chain.plane], Plane.channel],
        _level_for(band[Band.height] // CHAIN_ROWS),
    )
    plane = planes[plane_of(pictures[band[Band.image]], level, channel)]
    level, u = plane[Plane.level], bead_middle(band, starts, ribbon, bead)
    x, y = place(band, u, 0)
    dx, dy = turned(((band[Band.height] << _FINE) // CHAIN_ROWS) >> level, 0, angle_at(band, u))
    # The first sample, measured from the middle of the plane's first pixel.
    x = ((x << _FINE) >> level) - (
        (PIXEL << _FINE) + (BEAD_COLUMNS - 1) * dx - (RIBBON_ROWS - 1) * dy
    ) // 2
    y = ((y << _FINE) >> level) - (
        (PIXEL << _FINE) + (BEAD_COLUMNS - 1) * dy + (RIBBON_ROWS - 1) * dx
    ) // 2

    middle, gain = (
        chain[Chain.ink] + chain[Chain.step] // 2,
        CONTRAST * PIXEL // max(chain[Chain.step], _FAINTEST),
    )
    if chain[Chain.layer] != DARK:
        middle, gain = 255 - middle, -gain
    start, stride = plane[Plane.start], plane[Plane.stride]
    right = max(((plane[Plane.width] - 1) << PIXEL_BITS) - 1, 0)
    bottom = max(((plane[Plane.height] - 1) << PIXEL_BITS) - 1, 0)
    for column in range(BEAD_COLUMNS):
        out = values[bead, column]
        for row in range(RIBBON_ROWS):
            across = clamp((x + column * dx - row * dy) >> _FINE, 0, right)
            down = clamp((y + column * dy + row * dx) >> _FINE, 0, bottom)
            value = _blend(pixels, start, stride, across, down) - (middle << PIXEL_BITS)
            out[row] = clamp((value * gain) >> (2 * PIXEL_BITS), -127, 127)


def _blend(pixels: Array, start: Whole, stride: Whole, x: Whole, y: Whole) -> Whole:
    """A plane's value between four pixels. Places and values are in 256ths."""
    at = start + (y >> PIXEL_BITS) * stride + (x >> PIXEL_BITS)
    right, lower = x & (PIXEL - 1), y & (PIXEL - 1)
    upper_left, upper_right = np.int64(pixels[np.uint64(at)]), np.int64(pixels[np.uint64(at + 1)])
    at += stride
    lower_left, lower_right = np.int64(pixels[np.uint64(at)]), np.int64(pixels[np.uint64(at + 1)])
    top = (upper_left << PIXEL_BITS) + right * (upper_right - upper_left)
    bottom = (lower_left << PIXEL_BITS) + right * (lower_right - lower_left)
    return top + ((lower * (bottom - top)) >> PIXEL_BITS)
