"""Labels and measures regions on runs: a row's stretches of one non-zero value.

Branches that depend on the picture are often misguessed, so rows are read as words of bits. A
*tally* has two numbers for each word: its bits, and how many were set before it.
"""

from typing import NamedTuple

import numpy as np

from gputext.backends.columns import Region
from gputext.backends.numpy.jit import inner, kernel
from gputext.backends.numpy.planes import Planes, to_arrays
from gputext.backends.numpy.sets import unite
from gputext.backends.numpy.vectors import LANES, bits, load
from gputext.backends.numpy.words import count_bits, first_bits, lowest_bit, without_lowest
from gputext.tables import HUGE, NONE, Array

_AT_ONCE = 8  # bits that are listed before it is asked whether there are more


class Runs(NamedTuple):
    """The runs of row `r`, counted through all the planes, are `rows[r]` to `rows[r + 1]`."""

    layers: Planes
    rows: Array
    x0: Array
    x1: Array
    region: Array


def label(layers: Planes, erode: bool = True) -> tuple[Runs, Array]:
    runs, height, width = _count_runs(*layers)
    rows = np.empty(height + 1, np.int64)
    x0, x1, region, eroded = np.empty((4, runs + _AT_ONCE), np.int32)
    scratch = (
        np.empty((3, 2 * (width // LANES + 1)), np.int64),
        np.empty(width + _AT_ONCE, np.int32),
    )
    count = _connect(*layers, rows, x0, x1, region, eroded, *scratch)
    table = np.zeros((count, len(Region)), np.int64)
    _measure(*layers, rows, x0, x1, region, eroded, table)
    if not erode:
        table[:, Region.eroded] = 0
    return Runs(layers, rows, x0, x1, region), table


def region_pixels(runs: Runs) -> Array:
    out = np.empty(len(runs.layers.pixels), np.int32)
    _number_pixels(runs.layers.frames, runs.rows, runs.x0, runs.x1, runs.region, out)
    return out


def region_maps(runs: Runs) -> list[Array]:
    numbered = np.where(runs.layers.pixels, region_pixels(runs), np.int32(NONE))
    return to_arrays(Planes(numbered, runs.layers.frames))


@kernel
def _number_pixels(
    frames: Array, rows: Array, x0: Array, x1: Array, region: Array, out: Array
) -> None:
    row = 0
    for plane in range(len(frames)):
        start, stride, _, height = frames[plane]
        for origin in range(start, start + height * stride, stride):
            for run in range(rows[row], rows[row + 1]):
                for x in range(x0[run], x1[run]):
                    out[origin + x] = region[run]
            row += 1


@kernel
def _count_runs(pixels: Array, frames: Array) -> tuple[int, int, int]:
    """Also give the number of rows, and the greatest width."""
    runs = rows = widest = 0
    for plane in range(len(frames)):
        start, stride, width, height = frames[plane]
        rows, widest = rows + height, max(widest, width)
        for at in range(start, start + stride * height, LANES):
            own = load(pixels, at, LANES)
            runs += count_bits(bits((own != 0) & (own != load(pixels, at - 1, LANES))))
    return runs, rows, widest


@kernel
def _connect(
    pixels: Array,
    frames: Array,
    rows: Array,
    x0: Array,
    x1: Array,
    parent: Array,
    eroded: Array,
    tallies: Array,
    forks: Array,
) -> int:
    """Find the runs, and leave the number of each one's region in `parent`. Count the regions.

    `eroded` gets the number of pixels that erosion leaves before each run, and after the last.
    """
    begun, above, inner_pixels = tallies[0], tallies[1], tallies[2]
    row = rows[0] = kept = np.int64(0)
    for plane in range(len(frames)):
        start, stride, width, height = frames[plane]
        for origin in range(start, start + height * stride, stride):
            first = rows[row]
            row_of_pixels, lists = (pixels, origin, stride, width), (x0, x1, forks)
            end, contacts, kept = _scan(row_of_pixels, first, kept, lists, begun, inner_pixels)
            for run in range(first, end):
                left, at = np.int64(x0[run]), origin + x0[run]
                eroded[run] = _before(inner_pixels, left)
                straight = pixels[at - stride] == pixels[at]
                joined = straight | (pixels[at - stride - 1] == pixels[at])
                # Without a branch: the parent of the run above if it is joined, else itself.
                theirs = parent[joined * (_before(above, left + straight) - 1)]
                parent[run] = run + joined * (theirs - run)
            for contact in range(contacts):
                x = forks[contact]
                run, other = _before(begun, x + 1) - 1, _before(above, x + 1)
                if parent[run] == run:
                    parent[run] = parent[other]
                elif parent[run] != parent[other]:
                    unite(parent, run, other)
            begun, above = above, begun
            row += 1
            rows[row] = end
    regions, eroded[rows[row]] = 0, kept
    for run in range(rows[row]):  # a run's parent comes before it, so is numbered already
        before = parent[run]
        parent[run] = regions
        parent[run] = parent[before]
        regions += before == run
    return regions


@inner
def _scan(
    row: tuple, first: int, kept: int, lists: tuple, begun: Array, inner_pixels: Array
) -> tuple[int, int, int]:
    """List a row's runs, and the `forks`: pixels after which a run of their value begins above.

    Tally the runs' first pixels, and those that erosion leaves. Give where the runs and the forks
    end, and the number of pixels `kept` so far.
    """
    (pixels, origin, stride, width), (x0, x1, forks) = row, lists
    starts, ends, contacts = first, first, 0
    for word in range(width // LANES + 1):
        x = word * LANES
        at, own = origin + x, load(pixels, origin + x, LANES)
        filled = bits(own != 0) & first_bits(width - x)
        begun[2 * word], begun[2 * word + 1] = 0, starts
        inner_pixels[2 * word], inner_pixels[2 * word + 1] = 0, kept
        if not filled:
            continue
        left, right = _equal(own, pixels, at - 1), _equal(own, pixels, at + 1)
        up, up_right = _equal(own, pixels, at - stride), _equal(own, pixels, at - stride + 1)
        inside = filled & left & right & up & up_right & _equal(own, pixels, at - stride - 1)
        for dx in range(-1, 2):
            inside &= _equal(own, pixels, at + stride + dx)
        begun[2 * word], inner_pixels[2 * word] = filled & ~left, inside
        kept += count_bits(inside)
        starts = _list(filled & ~left, x, x0, starts)
        ends = _list(filled & ~right, x + 1, x1, ends)
        contacts = _list(filled & up_right & ~up, x, forks, contacts)
    return starts, contacts, kept


@inner
def _equal(own: Array, pixels: Array, at: int) -> int:
    return bits(own == load(pixels, at, LANES))


@inner
def _list(word: int, x: int, out: Array, at: int) -> int:
    """Write where the bits are, from `at` on, and give the new end. What follows it is spoilt."""
    end = at + count_bits(word)
    while True:
        for slot in range(_AT_ONCE):
            out[at + slot] = x + lowest_bit(word)
            word = without_lowest(word)
        at += _AT_ONCE
        if at >= end:
            return end


@inner
def _before(tally: Array, x: int) -> int:
    """How many bits are set before a pixel's."""
    at = 2 * (x // LANES)
    return tally[at + 1] + count_bits(tally[at] & first_bits(x % LANES))


@kernel
def _measure(
    pixels: Array,
    frames: Array,
    rows: Array,
    x0: Array,
    x1: Array,
    region: Array,
    eroded: Array,
    table: Array,
) -> None:
    for own in range(len(table)):
        table[own, Region.x0] = table[own, Region.y0] = HUGE
    row = 0
    for plane in range(len(frames)):
        start, stride, _, height = frames[plane]
        for y in range(height):
            for run in range(rows[row], rows[row + 1]):
                left, right, sums = x0[run], x1[run], table[region[run]]
                sums[Region.plane], sums[Region.layer] = plane, pixels[start + y * stride + left]
                sums[Region.x0] = min(sums[Region.x0], left)
                sums[Region.y0] = min(sums[Region.y0], y)
                sums[Region.x1], sums[Region.y1] = max(sums[Region.x1], right), y + 1
                sums[Region.area] += right - left
                sums[Region.eroded] += np.int32(eroded[run + 1] - eroded[run])  # counts may wrap
                sums[Region.runs] += 1
            row += 1
