"""Cuts the planes of a pyramid into dark and light layers, each pixel by its own window."""

import numpy as np

from gputext.backends.columns import DARK, LIGHT, Plane
from gputext.backends.numpy.jit import LANES, equal_lanes, first_lanes, inner, kernel, lowest_bit
from gputext.backends.numpy.planes import MARGIN, Planes
from gputext.backends.numpy.pyramid import Pyramids
from gputext.backends.numpy.windows import fill
from gputext.tables import Array, Table

_CHUNK = 4096
u8, u = np.uint8, np.uint64


def local_layers(pyramids: Pyramids, floor: int, colour_floor: int, rule_length: int) -> Planes:
    layers = Planes(np.zeros_like(pyramids.pixels), pyramids.frames)
    scratch = np.empty((4, _CHUNK + LANES), np.uint8)
    _cut(pyramids.pixels, pyramids.planes, floor, colour_floor, layers.pixels, scratch)
    half = int(pyramids.planes[:, Plane.width].max()) + LANES
    _erase_rules(*layers, rule_length, np.empty(half, np.uint8), np.empty(2 * half, np.uint8))
    return layers


@inner
def _column_extremes(rows: Array, stride: int, count: int, low: Array, high: Array) -> None:
    a, b, c, d, e = rows, rows[stride:], rows[2 * stride :], rows[3 * stride :], rows[4 * stride :]
    for i in range(u(count)):
        low[i] = min(a[i], b[i], c[i], d[i], e[i])
        high[i] = max(a[i], b[i], c[i], d[i], e[i])


@inner
def _compare(
    values: Array, low: Array, high: Array, count: int, limit: Array, span: Array, out: Array
) -> None:
    for i in range(u(count)):
        least = min(low[i], low[i + u(1)], low[i + u(2)], low[i + u(3)], low[i + u(4)])
        most = max(high[i], high[i + u(1)], high[i + u(2)], high[i + u(3)], high[i + u(4)])
        layer = u8(LIGHT) if u8(values[i] - least) > u8(most - values[i]) else u8(DARK)
        span[i] = u8(most - least)
        out[i] = layer if u8(most - least) >= limit[i] else u8(0)


@kernel
def _cut(
    pixels: Array, planes: Table, floor: int, colour_floor: int, layers: Array, scratch: Array
) -> None:
    low, high, limit, span = scratch[0], scratch[1], scratch[2], scratch[3]
    for grey in range(len(planes)):
        own = planes[grey]
        stride, width, height = own[Plane.stride], own[Plane.width], own[Plane.height]
        coloured = grey + 1 < len(planes) and planes[grey + 1, Plane.channel] == 1
        size = 0 if own[Plane.channel] else height * stride - 2 * MARGIN
        for offset in range(0, size, _CHUNK):
            count = min(_CHUNK, size - offset)
            fill(limit, 0, count, floor)
            for plane in range(grey, grey + (3 if coloured else 1)):
                if plane == grey + 1:
                    for i in range(u(count)):
                        limit[i] = max(u8(span[i] >> u8(1)), u8(colour_floor))
                at = planes[plane, Plane.start] + offset
                _column_extremes(pixels[at - 2 * stride - 2 :], stride, count + 4, low, high)
                _compare(pixels[at:], low, high, count, limit, span, layers[at:])
        for y in range(height):  # the chunks ran through the margins, in this or an earlier turn
            for x in range(width, stride):
                layers[u(own[Plane.start] + y * stride + x)] = 0


@inner
def _is_empty(layers: Array, origin: int, width: int) -> bool:
    for x in range(0, width, LANES):
        if ~equal_lanes(layers, origin + x, origin + x - 1) & first_lanes(width - x):
            return False
    return True


@kernel
def _erase_rules(layers: Array, frames: Array, length: int, above: Array, depth: Array) -> None:
    """`depth` counts down each column's stretch, beside a half that holds `length` to compare."""
    half, stretch = len(above), length // 2
    fill(depth, half, half, length)
    for plane in range(len(frames)):
        start, stride, width, height = frames[plane]
        fill(above, 0, width, 0)
        fill(depth, 0, width, 0)
        empty = True
        for y in range(height):
            origin = start + y * stride
            row = layers[origin:]
            was_empty, empty = empty, _is_empty(layers, origin, width)
            if was_empty and empty:
                continue
            for i in range(u(width)):
                deeper = min(u8(depth[i] + u8(1)), u8(length + 1))
                depth[i] = u8(0) if row[i] == 0 else deeper if row[i] == above[i] else u8(1)
                above[i] = row[i]
            # A long level stretch holds a whole piece of half its length, at a multiple of that.
            for x in range(0, width, stretch):
                unlike = ~equal_lanes(layers, origin + x, origin + x + 1) & first_lanes(stretch - 1)
                if (unlike == 0) & (row[u(x)] != 0):
                    left, right = x, x + stretch
                    while layers[u(origin + left - 1)] == row[u(x)]:
                        left -= 1
                    while row[u(right)] == row[u(x)]:
                        right += 1
                    if right - left >= length:
                        fill(row, left, right - left, 0)
            for i in range(u(width)):
                row[i] = row[i] if depth[i] < u8(length) else u8(0)
            for x in range(0, width, LANES):
                reached = equal_lanes(depth, x, half) & first_lanes(width - x)
                while reached:
                    for back in range(1, length):
                        layers[u(origin + x + lowest_bit(reached) - back * stride)] = 0
                    reached &= reached - 1
