"""Builds the pyramids of grey and colour, and cuts them into dark and light layers."""

from typing import Any, NamedTuple

import numpy as np

from gputext.backends.numpy.jit import LANES, count_bits, equal_lanes, inner, kernel
from gputext.backends.numpy.planes import MARGIN, Planes, allocate
from gputext.backends.numpy.windows import AND, OR, copy, fill, slide
from gputext.backends.pyramid import plan
from gputext.tables import Array, Table

_CHUNK = 4096
u8, u16, u = np.uint8, np.uint16, np.uint64


class Pyramid(NamedTuple):
    """The margins of its planes repeat their edges."""

    planes: Planes
    plan: Table


def build(images: Any) -> tuple[Pyramid, Table]:
    table = plan(images.shapes, [array.ndim == 3 for array in images.arrays])
    planes = allocate(table.width, table.height)
    firsts = np.flatnonzero(table.level + table.channel == 0)
    for array, first in zip(images.arrays, firsts, strict=True):
        if array.ndim == 2:
            planes.view(first)[...] = array
        else:
            flat = array.reshape(-1)
            flat.flags.writeable = False  # one signature, so one compilation, for all arrays
            _separate(flat, *planes, first)
    _reduce(*planes, table.level, table.channels)
    return Pyramid(planes, table), table


def local_layers(pyramid: Pyramid, floor: Array, rule_length: int) -> Planes:
    layers = pyramid.planes.blank()
    frames = layers.frames
    tall = frames[:, 3] >= rule_length
    room = (frames[:, 1] * (frames[:, 3] + 2 * rule_length * tall)).max() + 2 * (rule_length + LANES)
    scratch = np.empty(max(room, 2 * _CHUNK + 2 * LANES), np.uint8)
    _classify(*pyramid.planes, floor, layers.pixels, scratch)
    _erase_rules(*layers, rule_length, scratch)
    return layers


@kernel
def _separate(rgb: Array, pixels: Array, frames: Array, first: int) -> None:
    stride, width, height = frames[first, 1], frames[first, 2], frames[first, 3]
    for y in range(height):
        row = rgb[3 * width * y :]
        grey = pixels[frames[first, 0] + y * stride :]
        red = pixels[frames[first + 1, 0] + y * stride :]
        blue = pixels[frames[first + 2, 0] + y * stride :]
        for x in range(u(width)):
            r, g, b = row[u(3) * x], row[u(3) * x + u(1)], row[u(3) * x + u(2)]
            grey[x] = u16(u16(77) * r + u16(150) * g + u16(29) * b + u16(128)) >> u16(8)
            red[x] = u16(u16(256) + r - g) >> u16(1)
            blue[x] = u16(u16(512) + b + b - r - g) >> u16(2)


@kernel
def _reduce(pixels: Array, frames: Array, level: Array, channels: Array) -> None:
    """Fill every level but the first, and all the margins."""
    for plane in range(len(frames)):
        start, stride, width, height = frames[plane]
        above = plane - channels[plane]
        for y in range(height):
            origin = start + y * stride
            if level[plane]:
                source = frames[above, 0] + 2 * y * frames[above, 1]
                top, bottom = pixels[source:], pixels[source + frames[above, 1] :]
                out = pixels[origin:]
                for x in range(u(width)):
                    left, right = u(2) * x, u(2) * x + u(1)
                    total = u16(top[left]) + top[right] + bottom[left] + bottom[right] + u16(2)
                    out[x] = u16(total) >> u16(2)
            for x in range(MARGIN):
                pixels[u(origin - 1 - x)] = pixels[u(origin)]
                pixels[u(origin + width + x)] = pixels[u(origin + width - 1)]
        first, last = start - MARGIN, start - MARGIN + (height - 1) * stride
        for y in range(1, MARGIN + 1):
            copy(pixels, first, pixels, first - y * stride, stride)
            copy(pixels, last, pixels, last + y * stride, stride)


@inner
def _column_extremes(rows: Array, stride: int, count: int, low: Array, high: Array) -> None:
    a, b, c, d, e = rows, rows[stride:], rows[2 * stride :], rows[3 * stride :], rows[4 * stride :]
    for i in range(u(count)):
        low[i] = min(a[i], b[i], c[i], d[i], e[i])
        high[i] = max(a[i], b[i], c[i], d[i], e[i])


@inner
def _compare(values: Array, low: Array, high: Array, count: int, floor: int, out: Array) -> None:
    for i in range(u(count)):
        least = min(low[i], low[i + u(1)], low[i + u(2)], low[i + u(3)], low[i + u(4)])
        most = max(high[i], high[i + u(1)], high[i + u(2)], high[i + u(3)], high[i + u(4)])
        layer = u8(2) if u8(values[i] - least) > u8(most - values[i]) else u8(1)
        out[i] = layer if u8(most - least) >= u8(floor) else u8(0)


@kernel
def _classify(pixels: Array, frames: Array, floor: Array, layers: Array, scratch: Array) -> None:
    low, high = scratch, scratch[_CHUNK + LANES :]
    for plane in range(len(frames)):
        start, stride, width, height = frames[plane]
        if floor[plane] > 255:
            continue
        end = start + height * stride - 2 * MARGIN
        for at in range(start, end, _CHUNK):
            count = min(_CHUNK, end - at)
            _column_extremes(pixels[at - 2 * stride - 2 :], stride, count + 4, low, high)
            _compare(pixels[at:], low, high, count, floor[plane], layers[at:])
        for y in range(height):
            for x in range(width, stride):
                layers[u(start + y * stride + x)] = 0


@inner
def _open(layers: Array, size: int, step: int, length: int, scratch: Array) -> None:
    """Leave in `scratch` the pixels that lie in a straight stretch of `length` of their layer."""
    lead = (length - 1) * step
    fill(scratch, 0, lead, 0)
    copy(layers, 0, scratch, lead, size)
    slide(scratch[lead:], size, step, length, AND)
    fill(scratch, max(size, lead), min(size, lead), 0)
    slide(scratch, size + lead, step, length, OR)


@kernel
def _erase_rules(layers: Array, frames: Array, length: int, scratch: Array) -> None:
    for plane in range(len(frames)):
        start, stride, width, height = frames[plane]
        own, size = layers[start:], stride * height
        for step, extent in ((stride, height), (1, width)):
            if extent >= length:
                _open(own, size, step, length, scratch)
                for i in range(u(size)):
                    own[i] ^= scratch[i]
