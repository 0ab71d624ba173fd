"""Cuts the planes of a pyramid into dark and light layers, each pixel by its own window."""

import numpy as np

from gputext.backends.columns import DARK, LIGHT, Plane
from gputext.backends.numpy.jit import inner, kernel
from gputext.backends.numpy.planes import Planes
from gputext.backends.numpy.pyramid import Pyramids
from gputext.backends.numpy.vectors import LANES, bits, cast, load, store, where
from gputext.backends.numpy.windows import fill
from gputext.backends.numpy.words import first_bits, lowest_bit, without_lowest
from gputext.tables import Array, Row, Table

_REACH = 2  # from a window's middle to its edge
_PROBES = 6  # pixels of a level stretch that are compared with its first, before all are
_CHUNK = 32 * LANES


def local_layers(pyramids: Pyramids, floor: int, colour_floor: int, rule_length: int) -> Planes:
    layers = Planes(np.zeros(len(pyramids.pixels), np.uint8), pyramids.frames)
    scratch = np.empty((3, _CHUNK + LANES), np.uint8)
    _cut(pyramids.pixels, pyramids.planes, floor, colour_floor, layers.pixels, scratch)
    widest = int(pyramids.frames[:, 2].max())
    _erase_rules(*layers, rule_length, np.empty((2, widest + LANES), np.uint8))
    return layers


@kernel
def _cut(
    pixels: Array, planes: Table, floor: int, colour_floor: int, layers: Array, scratch: Array
) -> None:
    """Each plane is taken as one long row, in chunks that stay in the cache."""
    for grey in range(len(planes)):
        own = planes[grey]
        stride, width, height = own[Plane.stride], own[Plane.width], own[Plane.height]
        coloured = grey + 1 < len(planes) and planes[grey + 1, Plane.channel] == 1
        size = 0 if own[Plane.channel] else (height - 1) * stride + width
        for offset in range(0, size, _CHUNK):
            count = min(_CHUNK, size - offset)
            for channel in range(3 if coloured else 1):
                plane, least = planes[grey + channel], colour_floor if channel else floor
                _cut_chunk(pixels, plane, offset, count, least, layers, scratch)
        for y in range(height):  # the chunks ran through the margins, in this or an earlier turn
            fill(layers, own[Plane.start] + y * stride + width, stride - width, 0)
        fill(layers, own[Plane.start] + height * stride, LANES, 0)


@inner
def _cut_chunk(
    pixels: Array, plane: Row, offset: int, count: int, floor: int, layers: Array, scratch: Array
) -> None:
    lows, highs, grey_spans = scratch[0], scratch[1], scratch[2]
    start, stride = plane[Plane.start] + offset, plane[Plane.stride]
    for i in range(0, count + 2 * _REACH, LANES):
        at = start + i - _REACH
        low, high = _extremes(pixels, pixels, at - _REACH * stride, stride)
        store(lows, i, low)
        store(highs, i, high)
    for i in range(0, count, LANES):
        low, high = _extremes(lows, highs, i, 1)
        values, span = load(pixels, start + i, LANES), high - low
        if not plane[Plane.channel]:
            store(grey_spans, i, span)
        # In grey this is the floor alone, since no span is under half of itself.
        edged = span >= max(load(grey_spans, i, LANES) >> 1, floor)
        layer = cast(values - low > high - values, np.uint8) * (LIGHT - DARK) + DARK
        store(layers, start + i, where(edged, layer, 0))


@inner
def _extremes(lows: Array, highs: Array, first: int, step: int) -> tuple[Array, Array]:
    low, high = load(lows, first, LANES), load(highs, first, LANES)
    for k in range(1, 2 * _REACH + 1):
        low = min(low, load(lows, first + k * step, LANES))
        high = max(high, load(highs, first + k * step, LANES))
    return low, high


@kernel
def _erase_rules(layers: Array, frames: Array, length: int, scratch: Array) -> None:
    """`above` keeps the last row as it was, and `depths` counts down each column's stretch."""
    above, depths = scratch[0], scratch[1]
    for plane in range(len(frames)):
        start, stride, width, height = frames[plane]
        fill(above, 0, width, 0)
        fill(depths, 0, width, 0)
        for origin in range(start, start + height * stride, stride):
            level = upright = 0
            for x in range(0, width, LANES):
                own, inside = load(layers, origin + x, LANES), first_bits(width - x)
                if not bits((own | load(above, x, LANES)) != 0):
                    continue
                goes_on = (own == load(above, x, LANES)) & (own != 0)
                depth = where(goes_on, min(load(depths, x, LANES), length) + 1, 1)
                store(above, x, own)
                store(depths, x, depth)
                upright |= bits(depth >= length) & inside
                level |= _long_starts(layers, origin + x, length) & inside
            if level:
                _erase_level(layers, origin, width, length)
            if upright:
                _erase_upright(layers, origin, stride, width, length, depths)


@inner
def _long_starts(layers: Array, at: int, length: int) -> int:
    """Bits for the pixels that may start a stretch of `length`. All that do are among them."""
    own = load(layers, at, LANES)
    unlike = own ^ load(layers, at + length - 1, LANES)
    for k in range(1, _PROBES):
        unlike = unlike | (own ^ load(layers, at + k * (length - 1) // _PROBES, LANES))
    return bits((unlike == 0) & (own != 0))


@inner
def _erase_level(layers: Array, origin: int, width: int, length: int) -> None:
    for x in range(0, width, LANES):
        starts = _long_starts(layers, origin + x, length) & first_bits(width - x)
        while starts:
            first = end = origin + x + lowest_bit(starts)
            same = LANES
            while same == LANES:
                same = lowest_bit(bits(load(layers, end, LANES) != layers[first]))
                end += same
            if end - first >= length:
                fill(layers, first, end - first, 0)
            starts &= ~first_bits(end - origin - x)


@inner
def _erase_upright(
    layers: Array, origin: int, stride: int, width: int, length: int, depths: Array
) -> None:
    for x in range(0, width, LANES):
        depth = load(depths, x, LANES)
        reached = bits(depth >= length) & first_bits(width - x)
        while reached:
            column = x + lowest_bit(reached)
            for back in range(length if depths[column] == length else 1):
                layers[origin + column - back * stride] = 0
            reached = without_lowest(reached)
