"""Labels and measures regions on runs: a row's stretches of one non-zero value."""

from typing import NamedTuple

import numpy as np

from gputext.backends.columns import Region
from gputext.backends.numpy.jit import (
    LANES,
    count_bits,
    equal_lanes,
    first_lanes,
    inner,
    kernel,
    lowest_bit,
)
from gputext.backends.numpy.planes import Planes
from gputext.backends.numpy.sets import unite
from gputext.tables import Array, Table

u = np.uint64  # an unsigned index spares Numba the test for a negative one


class Runs(NamedTuple):
    """The runs of row `r`, counted through all the planes, are `rows[r]` to `rows[r + 1]`."""

    layers: Planes
    rows: Array
    x0: Array
    x1: Array
    region: Array


def label(layers: Planes) -> tuple[Runs, Table]:
    room = _count_changes(*layers) + 2
    rows = np.empty(layers.frames[:, 3].sum() + 1, np.int64)
    x0, x1, region = np.empty((3, room), np.int32)
    count = _connect(*layers, rows, x0, x1, np.empty(room, layers.pixels.dtype), region)
    columns = np.empty((count, len(Region)), np.int64)
    _measure(
        *layers,
        rows,
        x0,
        x1,
        region,
        columns,
        np.empty(layers.frames[:, 2].max(initial=0) // LANES + 2, np.int64),
    )
    return Runs(layers, rows, x0, x1, region), columns


def region_maps(runs: Runs) -> list[Array]:
    maps, row = [], 0
    for _, _, width, height in runs.layers.frames:
        rows = runs.rows[row : row + height + 1]
        own = slice(rows[0], rows[-1])
        origin = np.repeat(np.arange(height) * width, np.diff(rows))
        steps = np.zeros(width * height + 1, np.int32)
        steps[origin + runs.x0[own]] += runs.region[own] + 1
        steps[origin + runs.x1[own]] -= runs.region[own] + 1
        maps.append(steps[:-1].cumsum(dtype=np.int32).reshape(height, width) - 1)
        row += height
    return maps


@kernel
def _count_changes(pixels: Array, frames: Array) -> int:
    count = 0
    for plane in range(len(frames)):
        start = frames[plane, 0]
        for at in range(start, start + frames[plane, 1] * frames[plane, 3], LANES):
            count += count_bits(~equal_lanes(pixels, at, at - 1))
    return count


@kernel
def _connect(
    pixels: Array, frames: Array, rows: Array, x0: Array, x1: Array, value: Array, region: Array
) -> int:
    """Find the runs and number their regions; return how many regions there are."""
    count = row = rows[0] = 0
    for plane in range(len(frames)):
        start, stride, width, height = frames[plane]
        for y in range(height):
            origin, first, left, layer = start + y * stride, count, 0, 0
            for x in range(0, width + 1, LANES):
                at = origin + x
                changes = ~equal_lanes(pixels, at, at - 1) & first_lanes(width + 1 - x)
                while changes:
                    right = x + lowest_bit(changes)
                    changes &= changes - 1
                    x0[u(count)], x1[u(count)], value[u(count)] = left, right, layer
                    count += layer != 0
                    left, layer = right, pixels[u(origin + right)]
            above = rows[row - 1] if y else first
            for run in range(first, count):
                region[u(run)] = parent = run
                while above < first and x1[u(above)] < x0[u(run)]:
                    above += 1
                other = above
                while other < first and x0[u(other)] <= x1[u(run)]:
                    if value[u(other)] == value[u(run)]:
                        if parent == run:
                            region[u(run)] = parent = region[u(other)]
                        elif region[u(other)] != parent:
                            unite(region, parent, other)
                    other += 1
            row += 1
            rows[row] = count
    regions = 0
    for run in range(count):  # a run's parent comes before it, so is numbered already
        parent = region[u(run)]
        region[u(run)] = regions if parent == run else region[u(parent)]
        regions += parent == run
    return regions


@inner
def _erode_row(pixels: Array, origin: int, stride: int, width: int, bits: Array) -> None:
    for x in range(0, width, LANES):
        at, same = origin + x, -1
        for dy in (-stride, 0, stride):
            for dx in (-1, 0, 1):
                same &= equal_lanes(pixels, at, at + dy + dx)
        bits[u(x >> 6)] = same


@kernel
def _measure(
    pixels: Array,
    frames: Array,
    rows: Array,
    x0: Array,
    x1: Array,
    region: Array,
    out: Array,
    bits: Array,
) -> None:
    row = seen = 0
    for plane in range(len(frames)):
        start, stride, width, height = frames[plane]
        for y in range(height):
            origin = start + y * stride
            if rows[row] < rows[row + 1]:
                _erode_row(pixels, origin, stride, width, bits)
            for run in range(rows[row], rows[row + 1]):
                left, right, own = x0[u(run)], x1[u(run)], out[u(region[u(run)])]
                if region[u(run)] == seen:
                    seen += 1
                    own[Region.plane], own[Region.layer] = plane, pixels[origin + left]
                    own[Region.x0], own[Region.y0], own[Region.x1] = left, y, right
                    own[Region.area] = own[Region.eroded] = own[Region.runs] = 0
                x, eroded = np.int64(left), 0
                while x < right:
                    eroded += count_bits(
                        bits[u(x >> 6)] & first_lanes(right - (x & ~63)) & -1 << (x & 63)
                    )
                    x = (x | 63) + 1
                own[Region.x0] = min(own[Region.x0], left)
                own[Region.x1] = max(own[Region.x1], right)
                own[Region.y1] = y + 1
                own[Region.area] += right - left
                own[Region.eroded] += eroded
                own[Region.runs] += 1
            row += 1
