"""Cuts each strip out of its image, in its own mix of colours."""

import numpy as np

from gputext.backends.columns import FINE_BITS, Column, Strip
from gputext.backends.numpy.images import Images, flat
from gputext.backends.numpy.jit import inner, kernel
from gputext.backends.numpy.mixing import split_rgb
from gputext.backends.numpy.planes import Planes
from gputext.backends.numpy.vectors import LANES, cast, load, store, where
from gputext.backends.numpy.windows import fill, store_first
from gputext.tables import Array

_AT_ONCE = 32
_TRIPLES = 3 * _AT_ONCE
_PLACES = 8  # that are worked out at once
_OFFSETS = len(Column)  # the row of `places` that follows those of a `Column`


def cut(images: Images, strips: Array, columns: Array, values: Planes, outside: Array) -> None:
    """Fill in `values`. `outside` is laid out alike and is all 0; set it to 1 past the image."""
    room = int(values.frames[:, 2].max(initial=0)) + LANES
    scratch = np.zeros((_OFFSETS + 1, room), np.int64), np.empty(4 * room, np.uint8)
    for image, array in enumerate(images.arrays):
        _cut(flat(array), image, *array.shape[:2], strips, columns, *values, outside, *scratch)


@inner
def source_of(column: Array, y: int) -> tuple[int, int]:
    """The image's pixel that a strip's pixel is taken from."""
    return (
        (column[Column.x] + y * column[Column.dx]) >> FINE_BITS,
        (column[Column.y] + y * column[Column.dy]) >> FINE_BITS,
    )


@kernel
def _cut(
    source: Array,
    image: int,
    height: int,
    width: int,
    strips: Array,
    columns: Array,
    values: Array,
    frames: Array,
    outside: Array,
    places: Array,
    fetched: Array,
) -> None:
    picture = source, height, width, len(source) // (height * width)
    for index in range(len(strips)):
        strip, start, stride = strips[index], frames[index, 0], frames[index, 1]
        if strip[Strip.image] != image:
            continue
        own, out = columns[strip[Strip.first] :], (values[start:], outside[start:], stride)
        left, top = source_of(own[0], 0)
        if strip[Strip.level] and min(left + strip[Strip.width], width) - max(left, 0) >= _AT_ONCE:
            _cut_window(picture, strip, left, top, out)
        else:
            _cut_anyhow(picture, strip, own, out, places, fetched)


@inner
def _cut_window(picture: tuple, strip: Array, left: int, top: int, out: tuple) -> None:
    (source, height, width, channels), (values, outside, stride) = picture, out
    first, end = max(-left, 0), min(width - left, strip[Strip.width])
    for y in range(strip[Strip.height]):
        origin, seen = y * stride, 0 <= top + y < height
        if end - first < strip[Strip.width] or not seen:
            fill(values, origin, strip[Strip.width], strip[Strip.paper])
            fill(outside, origin, strip[Strip.width], 1)
            fill(outside, origin + first, end - first, not seen)
        if seen:
            pixels = source[((top + y) * width + left + first) * channels :]
            _mix(pixels, channels, end - first, strip, values[origin + first :])


@inner
def _cut_anyhow(
    picture: tuple, strip: Array, columns: Array, out: tuple, places: Array, fetched: Array
) -> None:
    """`places` gets the table of `columns` on its side, and a last row of the pixels to fetch."""
    (source, height, width, channels), (values, outside, stride) = picture, out
    count, offsets, mixed = strip[Strip.width], places[_OFFSETS], fetched[3 * len(places[0]) :]
    for x in range(count):
        for column in range(_OFFSETS):
            places[column, x] = columns[x, column]
    for y in range(strip[Strip.height]):
        for x in range(0, count, _PLACES):
            across = _advance(places[Column.x], places[Column.dx], x)
            down = _advance(places[Column.y], places[Column.dy], x)
            left, top = min(max(across, 0), width - 1), min(max(down, 0), height - 1)
            store(offsets, x, top * width + left)
            store(outside, y * stride + x, (left != across) | (top != down))
        fill(outside, y * stride + count, _PLACES, 0)
        for x in range(count):
            if channels == 3:
                store(fetched, 3 * x, load(source, 3 * offsets[x], 3))
            else:
                fetched[x] = source[offsets[x]]
        _mix(fetched, channels, max(count, _AT_ONCE), strip, mixed)
        for x in range(0, count, LANES):
            inside, at = load(outside, y * stride + x, LANES) == 0, y * stride + x
            store_first(
                values, at, count - x, where(inside, load(mixed, x, LANES), strip[Strip.paper])
            )


@inner
def _advance(fine: Array, steps: Array, x: int) -> Array:
    """Give some columns' pixels along one axis, and move them on to the next row."""
    places = load(fine, x, _PLACES)
    store(fine, x, places + load(steps, x, _PLACES))
    return places >> FINE_BITS


@inner
def _mix(pixels: Array, channels: int, count: int, strip: Array, out: Array) -> None:
    """For no fewer pixels than a vector has."""
    red, green, blue = strip[Strip.red], strip[Strip.green], strip[Strip.blue]
    offset = strip[Strip.offset]
    for step in range(0, count, _AT_ONCE):
        x = min(step, count - _AT_ONCE)  # the last vector overlaps the one before
        if channels == 3:
            reds, greens, blues = split_rgb(load(pixels, 3 * x, _TRIPLES), np.int32)
            value = reds * red + greens * green + blues * blue
        else:
            value = cast(load(pixels, x, _AT_ONCE), np.int32) * (red + green + blue)
        store(out, x, min(max((value + offset) >> 8, 0), 255))
