"""Sums what lies on either side of the regions' outlines, and their moments."""

import numpy as np

from gputext.backends.columns import DARK, Outline, Region, Sides
from gputext.backends.numpy.jit import inner, kernel
from gputext.backends.numpy.pyramid import Pyramids
from gputext.backends.numpy.regions import Runs
from gputext.backends.numpy.vectors import LANES, bits, load, store, where
from gputext.backends.numpy.words import count_bits, first_bits
from gputext.tables import Array, Row, Table


def side_sums(pyramids: Pyramids, runs: Runs, count: int) -> Table:
    sums = np.zeros((count, len(Sides)), np.int64)
    steps = np.empty((2, pyramids.frames[:, 2].max() + LANES), np.uint8)
    _sum_sides(pyramids.pixels, *runs.layers, *runs[1:], sums, steps)
    return sums


def outline_sums(pyramids: Pyramids, runs: Runs, regions: Table, rows: Array) -> Table:
    slot = np.full(len(regions), -1, np.int32)
    slot[rows] = np.arange(len(rows))
    sums = np.zeros((len(rows), len(Outline)), np.int64)
    chosen = np.empty(pyramids.frames[:, 2].max() + 1, np.int64)
    _sum_outlines(pyramids.pixels, *runs.layers, *runs[1:], regions, slot, sums, chosen)
    return sums


@kernel
def _sum_sides(
    pixels: Array,
    layers: Array,
    frames: Array,
    rows: Array,
    x0: Array,
    x1: Array,
    region: Array,
    sums: Table,
    steps: Array,
) -> None:
    """It is quicker to work out a row's steps for all its pixels than for its runs' ends alone."""
    lefts, rights, row = steps[0], steps[1], 0
    for plane in range(len(frames)):
        start, stride, width, height = frames[plane]
        for origin in range(start, start + height * stride, stride):
            first, end = rows[row], rows[row + 1]
            row += 1
            if first == end:
                continue
            for x in range(x0[first], x1[end - 1], LANES):
                dark = load(layers, origin + x, LANES) == DARK
                store(lefts, x, _steps(pixels, origin + x, -1, dark))
                store(rights, x, _steps(pixels, origin + x, 1, dark))
            lefts[0] = rights[width - 1] = 0
            for run in range(first, end):
                left, right = np.int64(lefts[x0[run]]), np.int64(rights[x1[run] - 1])
                own = sums[region[run]]
                own[Sides.count] += 2
                own[Sides.step] += left + right
                own[Sides.step2] += left * left + right * right
            sums[region[first], Sides.count] -= x0[first] == 0
            sums[region[end - 1], Sides.count] -= x1[end - 1] == width


@inner
def _steps(pixels: Array, at: int, outwards: int, dark: Array) -> Array:
    own, behind = load(pixels, at, LANES), load(pixels, at - outwards, LANES)
    near, far = load(pixels, at + outwards, LANES), load(pixels, at + 2 * outwards, LANES)
    high = where(dark, max(near, far), max(own, behind))
    low = where(dark, min(own, behind), min(near, far))
    return max(high, low) - low


@kernel
def _sum_outlines(
    pixels: Array,
    layers: Array,
    frames: Array,
    rows: Array,
    x0: Array,
    x1: Array,
    region: Array,
    regions: Table,
    slot: Array,
    sums: Table,
    chosen: Array,
) -> None:
    """A row's runs are listed first, since a branch for each would often be misguessed."""
    row = 0
    for plane in range(len(frames)):
        start, stride, width, height = frames[plane]
        for y in range(height):
            origin, count = start + y * stride, 0
            for run in range(rows[row], rows[row + 1]):
                chosen[count] = run
                count += slot[region[run]] >= 0
            row += 1
            for k in range(count):
                picked = chosen[k]
                box, own = regions[region[picked]], sums[slot[region[picked]]]
                left, right = x0[picked], x1[picked]
                flip = (DARK - box[Region.layer]) & 255  # inverts a light region's pixels
                if left > 0:
                    _add_end(own, pixels, origin + left, -1, flip)
                if right < width:
                    _add_end(own, pixels, origin + right - 1, 1, flip)
                for at in range(origin + left, origin + right, LANES):
                    bare = bits(load(layers, at - stride, LANES) != box[Region.layer])
                    own[Outline.tops] += count_bits(bare & first_bits(origin + right - at))
                _add_moments(own, left - box[Region.x0], right - left, y - box[Region.y0])


@inner
def _add_end(own: Row, pixels: Array, at: int, outwards: int, flip: int) -> None:
    last, outside = pixels[at] ^ flip, pixels[at + outwards] ^ flip
    ink = min(last, pixels[at - outwards] ^ flip)
    paper = max(outside, pixels[at + 2 * outwards] ^ flip)
    own[Outline.sharp] += abs(last - outside)
    own[Outline.ink] += ink
    own[Outline.ink2] += ink * ink
    own[Outline.paper] += paper
    own[Outline.paper2] += paper * paper


@inner
def _add_moments(own: Row, x: int, length: int, y: int) -> None:
    steps = (length * (length - 1)) >> 1  # 0 + 1 + ... + (length - 1)
    xs = length * x + steps
    own[Outline.x] += xs
    own[Outline.y] += length * y
    own[Outline.xx] += x * (xs + steps) + steps * (2 * length - 1) // 3
    own[Outline.xy] += xs * y
    own[Outline.yy] += length * y * y
