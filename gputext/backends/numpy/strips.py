"""Cuts each line out level, and tells its ink from its paper."""

from typing import NamedTuple

import numpy as np

from gputext.backends.columns import CORE, FINE_BITS, MARGIN, RULED, Column, Strip
from gputext.backends.numpy.images import Images, flat
from gputext.backends.numpy.jit import inner, kernel
from gputext.backends.numpy.planes import Planes, allocate
from gputext.backends.numpy.vectors import LANES, cast, every, load, quotient, store
from gputext.backends.numpy.windows import MAX, MIN, box_filter, fill, store_first
from gputext.tables import Array, Row, Table

_AT_ONCE = 32
_TRIPLES = 3 * _AT_ONCE
_ALL_INK, _HAS_RUN = 1, 2  # what is noted of a column


class Strips(NamedTuple):
    shapes: Array  # each image's (H, W)
    table: Table
    columns: Table
    frames: Array
    depth: Array
    shade: Array


def cut_strips(
    images: Images, strips: Table, sizes: Array, columns: Table
) -> tuple[Strips, Planes, Array]:
    shapes, (width, height) = np.array(images.shapes, np.int64), sizes.T
    layers = allocate(width, height)
    depth, shade = np.zeros((2, len(layers.pixels)), np.uint8)
    cut = Strips(shapes, strips, columns, layers.frames, depth, shade)
    for image, array in enumerate(images.arrays):
        _sample(flat(array), image, *cut[:-1])
    pad = 2 * strips[:, Strip.paper_radius : Strip.letter_radius + 1].max(axis=1)
    scratch = np.empty((4, ((width + pad + LANES) * (height + pad + 1)).max(initial=0)), np.uint8)
    contrasts = np.empty(len(strips), np.int64)
    _separate(*cut, layers.pixels, contrasts, scratch)
    return cut, layers, contrasts


@inner
def source_of(column: Row, y: int) -> tuple[int, int]:
    """The image's pixel that a strip's pixel is taken from."""
    return (
        (column[Column.x] + y * column[Column.dx]) >> FINE_BITS,
        (column[Column.y] + y * column[Column.dy]) >> FINE_BITS,
    )


@kernel
def _sample(
    source: Array,
    image: int,
    shapes: Array,
    strips: Table,
    columns: Table,
    frames: Array,
    out: Array,
) -> None:
    for index in range(len(strips)):
        strip = strips[index]
        if strip[Strip.image] != image:
            continue
        own, start, stride = columns[strip[Strip.first] :], frames[index, 0], frames[index, 1]
        first = end = 0
        if strip[Strip.level]:  # the columns within the image are read row by row
            left, top = source_of(own[0], np.int64(0))
            first = min(max(-left, 0), strip[Strip.width])
            end = max(min(shapes[image, 1] - left, strip[Strip.width]), first)
            end = end if end - first >= _AT_ONCE else first
            coloured = len(source) > shapes[image, 0] * shapes[image, 1]
            for y in range(strip[Strip.height] if end > first else 0):
                at = min(max(top + y, 0), shapes[image, 0] - 1) * shapes[image, 1] + left + first
                _mix_row(
                    source, coloured, at, end - first, strip, out[start + y * stride + first :]
                )
        for x in range(strip[Strip.width]):
            if not first <= x < end:
                _mix_column(source, shapes[image], own[x], strip, out, start + x, stride)


@inner
def _mix_column(
    source: Array, shape: Array, column: Row, strip: Row, out: Array, top: int, stride: int
) -> None:
    rows, across, count = shape[0], shape[1], strip[Strip.height]
    red, green, blue = strip[Strip.red], strip[Strip.green], strip[Strip.blue]
    offset, coloured = strip[Strip.offset], len(source) > rows * across
    x, y, dx, dy = column[Column.x], column[Column.y], column[Column.dx], column[Column.dy]
    leaves = _outside(column, np.int64(0), shape) | _outside(column, count - 1, shape)
    row = 0
    while row < count:
        left, down = x >> FINE_BITS, y >> FINE_BITS
        if leaves:
            left, down = min(max(left, 0), across - 1), min(max(down, 0), rows - 1)
        at = down * across + left
        if coloured:
            at *= 3
            value = red * source[at] + green * source[at + 1] + blue * source[at + 2]
        else:
            value = (red + green + blue) * source[at]
        out[top + row * stride] = min(max((value + offset) >> 8, 0), 255)
        x, y, row = x + dx, y + dy, row + 1


@inner
def _mix_row(source: Array, coloured: bool, at: int, width: int, strip: Row, out: Array) -> None:
    """What `_mix_column` does, for a row that is no shorter than a vector."""
    red, green, blue = strip[Strip.red], strip[Strip.green], strip[Strip.blue]
    for step in range(0, width, _AT_ONCE):
        x = min(step, width - _AT_ONCE)  # the last vector overlaps the one before
        if coloured:
            rgb = load(source, 3 * (at + x), _TRIPLES)
            value = (
                cast(every(rgb, 3, 0), np.int32) * red + cast(every(rgb, 3, 1), np.int32) * green
            )
            value = value + cast(every(rgb, 3, 2), np.int32) * blue
        else:
            value = cast(load(source, at + x, _AT_ONCE), np.int32) * (red + green + blue)
        store(out, x, min(max((value + strip[Strip.offset]) >> 8, 0), 255))


@kernel
def _separate(
    shapes: Array,
    strips: Table,
    columns: Table,
    frames: Array,
    depth: Array,
    shade: Array,
    layers: Array,
    contrasts: Array,
    scratch: Array,
) -> None:
    for index in range(len(strips)):
        strip, start, stride = strips[index], frames[index, 0], frames[index, 1]
        _subtract_from_paper(strip, depth[start:], stride, scratch)
        _clear_outside(strip, columns, shapes[strip[Strip.image]], depth[start:], stride)
        contrasts[index] = _shade(strip, depth[start:], shade[start:], stride, scratch)
        _cut_layers(strip, shade, layers, start, stride, scratch[0])


@inner
def _subtract_from_paper(strip: Row, values: Array, stride: int, scratch: Array) -> None:
    width, height, radius = strip[Strip.width], strip[Strip.height], strip[Strip.paper_radius]
    wide = box_filter(values, stride, width, height, radius, radius, MAX, scratch[0])
    box_filter(scratch[0], wide, width, height, radius, radius, MIN, scratch[1])
    for y in range(height):
        for x in range(0, width, LANES):
            paper = load(scratch[1], y * wide + x, LANES) ^ MIN
            store_first(
                values, y * stride + x, width - x, paper - load(values, y * stride + x, LANES)
            )


@inner
def _clear_outside(strip: Row, columns: Table, shape: Array, depth: Array, stride: int) -> None:
    """A column is straight, so what lies outside the image is at its ends."""
    for x in range(strip[Strip.width]):
        column, first, last = columns[strip[Strip.first] + x], 0, strip[Strip.height] - 1
        while first <= last and _outside(column, first, shape):
            depth[first * stride + x] = 0
            first += 1
        while first <= last and _outside(column, last, shape):
            depth[last * stride + x] = 0
            last -= 1


@inner
def _outside(column: Row, row: int, shape: Array) -> np.bool_:
    x, y = source_of(column, row)
    return (min(x, y) < 0) | (x >= shape[1]) | (y >= shape[0])


@inner
def _shade(strip: Row, depth: Array, shade: Array, stride: int, scratch: Array) -> int:
    """Fill in the shades, and give the strip's contrast."""
    width, height, reach = strip[Strip.width], strip[Strip.height], strip[Strip.letter_radius]
    peaks, raised, least, darkest = scratch[0], scratch[1], scratch[2], scratch[3]
    for x in range(0, width, LANES):
        peak = load(depth, strip[Strip.core0] * stride + x, LANES)
        for y in range(strip[Strip.core0], strip[Strip.core1]):
            peak = max(peak, load(depth, y * stride + x, LANES))
        store(peaks, x, peak)
    one, none = np.int64(1), np.int64(0)  # not literals, for each of which Numba compiles anew
    box_filter(peaks, width, width, one, reach, none, MAX, raised)
    box_filter(raised, width, width, one, reach, none, MIN, least)
    total = 0
    for x in range(strip[Strip.start], strip[Strip.end]):
        total += least[x] ^ MIN
    contrast = total // (strip[Strip.end] - strip[Strip.start])
    floor, share = max((contrast * strip[Strip.least_share]) >> 8, 1), strip[Strip.near_share]
    for x in range(0, width, LANES):
        ink = cast(load(least, x, LANES) ^ MIN, np.uint16)
        store(least, x, max((ink * share) >> 8, floor))

    radius = strip[Strip.ink_radius]
    wide = box_filter(depth, stride, width, height, radius, radius, MAX, darkest)
    for y in range(height):
        for x in range(0, width, LANES):
            span = max(load(darkest, y * wide + x, LANES), load(least, x, LANES))
            deep = cast(load(depth, y * stride + x, LANES), np.uint16) * 255
            shades = cast(quotient(deep, cast(span, np.uint16)), np.uint8)
            store_first(shade, y * stride + x, width - x, shades)
    return contrast


@inner
def _cut_layers(
    strip: Row, shade: Array, layers: Array, start: int, stride: int, notes: Array
) -> None:
    width, height, threshold = strip[Strip.width], strip[Strip.height], strip[Strip.threshold]
    fill(notes, 0, width, _ALL_INK)
    for y in range(height):
        origin, layer = start + y * stride, _zone(strip, y)
        for x in range(0, width, LANES):
            ink = load(shade, origin + x, LANES) >= threshold
            store_first(layers, origin + x, width - x, cast(ink, np.uint8) * layer)
            store(notes, x, load(notes, x, LANES) & (cast(ink, np.uint8) | _HAS_RUN))
        _mark_runs(layers, origin, width, strip[Strip.rule_length], notes)
    for x in range(width):
        if notes[x] & _ALL_INK:
            for y in range(height):
                layers[start + y * stride + x] = RULED
        elif notes[x]:
            _restore_crossings(strip, layers, start + x, stride)


@inner
def _zone(strip: Row, y: int) -> int:
    return CORE if strip[Strip.core0] <= y < strip[Strip.core1] else MARGIN


@inner
def _mark_runs(layers: Array, origin: int, width: int, length: int, notes: Array) -> None:
    for x in range(0, width, length):  # no run that is long enough lies between two of these
        left = right = x
        if 0 < layers[origin + x] < RULED:
            while layers[origin + left - 1]:
                left -= 1
            while layers[origin + right]:
                right += 1
        for k in range(left, right if right - left >= length else left):
            layers[origin + k] = RULED
            notes[k] |= _HAS_RUN


@inner
def _restore_crossings(strip: Row, layers: Array, top: int, stride: int) -> None:
    """In one column, give back to a stroke the pixels where it crosses a ruled line."""
    y = 0
    while y < strip[Strip.height]:
        end = y
        while layers[top + end * stride] == RULED:
            end += 1
        if end > y and layers[top + (y - 1) * stride] and layers[top + end * stride]:
            for k in range(y, end):
                layers[top + k * stride] = _zone(strip, k)
        y = end + 1
