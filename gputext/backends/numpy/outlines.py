"""Sums what lies on either side of the regions' outlines, and their moments."""

import numpy as np

from gputext.backends.columns import DARK, Outline, Region, Sides
from gputext.backends.numpy.jit import LANES, count_bits, equal_lanes, first_lanes, inner, kernel
from gputext.backends.numpy.pyramid import Pyramids
from gputext.backends.numpy.regions import Runs
from gputext.tables import Array, Row, Table

i64, u = np.int64, np.uint64


def side_sums(pyramids: Pyramids, runs: Runs, count: int) -> Table:
    sums = np.zeros((count, len(Sides)), np.int64)
    _sum_sides(pyramids.pixels, *runs.layers, *runs[1:], sums)
    return sums


def outline_sums(pyramids: Pyramids, runs: Runs, regions: Table, rows: Array) -> Table:
    slot = np.full(len(regions), -1, np.int32)
    slot[rows] = np.arange(len(rows))
    sums = np.zeros((len(rows), len(Outline)), np.int64)
    chosen = np.empty(pyramids.frames[:, 2].max() + 1, np.int64)
    _sum_outlines(pyramids.pixels, *runs.layers, *runs[1:], regions, slot, sums, chosen)
    return sums


@inner
def _flip(layer: int) -> int:
    """What inverts a light region's pixels. An `if` here would often be misguessed."""
    return (DARK - layer) & 255


@inner
def _ink_and_paper(pixels: Array, at: int, outwards: int, flip: int) -> tuple[int, int]:
    ink = min(pixels[u(at)] ^ flip, pixels[u(at - outwards)] ^ flip)
    return ink, max(pixels[u(at + outwards)] ^ flip, pixels[u(at + 2 * outwards)] ^ flip)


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
) -> None:
    row = 0
    for plane in range(len(frames)):
        start, stride, width, height = frames[plane]
        for origin in range(start, start + height * stride, stride):
            for run in range(u(rows[row]), u(rows[row + 1])):
                first, last, own = origin + x0[run], origin + x1[run] - 1, sums[u(region[run])]
                flip = _flip(layers[u(first)])
                ink, paper = _ink_and_paper(pixels, first, i64(-1), flip)
                left = max(paper - ink, 0) * (x0[run] > 0)
                ink, paper = _ink_and_paper(pixels, last, i64(1), flip)
                right = max(paper - ink, 0) * (x1[run] < width)
                own[Sides.count] += i64(x0[run] > 0) + i64(x1[run] < width)
                own[Sides.step] += left + right
                own[Sides.step2] += left * left + right * right
            row += 1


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
            for run in range(u(rows[row]), u(rows[row + 1])):
                chosen[u(count)] = run
                count += slot[u(region[run])] >= 0
            row += 1
            for k in range(u(count)):
                picked = u(chosen[k])
                box, own = regions[u(region[picked])], sums[u(slot[u(region[picked])])]
                left, right, flip = i64(x0[picked]), i64(x1[picked]), _flip(box[Region.layer])
                if left > 0:
                    _add_end(own, pixels, origin + left, i64(-1), flip)
                if right < width:
                    _add_end(own, pixels, origin + right - 1, i64(1), flip)
                for at in range(origin + left, origin + right, LANES):
                    bare = ~equal_lanes(layers, at, at - stride) & first_lanes(origin + right - at)
                    own[Outline.tops] += count_bits(bare)
                _add_moments(own, left - box[Region.x0], right - left, y - box[Region.y0])


@inner
def _add_end(own: Row, pixels: Array, at: int, outwards: int, flip: int) -> None:
    ink, paper = _ink_and_paper(pixels, at, outwards, flip)
    own[Outline.sharp] += abs(i64(pixels[u(at)]) - i64(pixels[u(at + outwards)]))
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
