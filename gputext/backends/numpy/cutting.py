"""Cuts each crop out of its image in its own mix of colours, or draws it from its scaled crop."""

import numpy as np

from gputext.backends.columns import (
    CELL,
    DARKENING,
    FINE_BITS,
    MOST_ACTIVE,
    TILE,
    TILE_CELLS,
    Column,
    Crop,
)
from gputext.backends.numpy.images import Images, flat
from gputext.backends.numpy.jit import inner, kernel
from gputext.backends.numpy.mixing import split_rgb
from gputext.backends.numpy.planes import Planes
from gputext.backends.numpy.vectors import LANES, cast, counting, gather, load, store, where
from gputext.backends.numpy.windows import fill, store_first
from gputext.tables import Array

_AT_ONCE = 32
_TRIPLES = 3 * _AT_ONCE
_PLACES = 16  # that are worked out at once
_FRACTIONS = len(Column)  # the row of `places` from which it holds those
_FARTHEST = (1 << 31) - 1
_PIXEL = 1 << FINE_BITS


def cut(
    images: Images, crops: Array, columns: Array, ink_logits: Array, values: Planes, outside: Array
) -> None:
    """Fill in `values`. `outside` is laid out alike and is all 0; set it to 1 past the image."""
    room = int(values.frames[:, 2].max(initial=0)) + LANES
    places = np.empty((2 * _FRACTIONS, room), np.int32)
    for image, array in enumerate(images.arrays):
        source = flat(array if array.size >= 4 else np.resize(array, 4))  # one word, at the least
        shape = np.atleast_3d(array).shape
        _cut(source, image, *shape, crops, columns, *values, outside, places)
    line = np.empty(TILE * int(crops[:, Crop.scaled_columns].max(initial=0)) + LANES, np.uint8)
    _draw(crops, ink_logits.reshape(-1).view(np.uint8), *values, outside, places, line)


@inner
def source_of(column: Array, y: int) -> tuple[int, int]:
    """The image's pixel that a crop's pixel is taken from."""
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
    channels: int,
    crops: Array,
    columns: Array,
    values: Array,
    frames: Array,
    outside: Array,
    places: Array,
) -> None:
    picture = source, height, width, channels
    for index in range(len(crops)):
        crop, start, stride = crops[index], frames[index, 0], frames[index, 1]
        if crop[Crop.image] != image:
            continue
        own, out = columns[crop[Crop.first] :], (values[start:], outside[start:], stride)
        left, top = source_of(own[0], 0)
        if crop[Crop.level] and min(left + crop[Crop.width], width) - max(left, 0) >= _AT_ONCE:
            _cut_window(picture, crop, left, top, out)
        else:
            _cut_anyhow(picture, crop, own, out, places)


@inner
def _cut_window(picture: tuple, crop: Array, left: int, top: int, out: tuple) -> None:
    (source, height, width, channels), (values, outside, stride) = picture, out
    first, end = max(-left, 0), min(width - left, crop[Crop.width])
    for y in range(crop[Crop.height]):
        origin, seen = y * stride, 0 <= top + y < height
        if end - first < crop[Crop.width] or not seen:
            fill(values, origin, crop[Crop.width], crop[Crop.paper])
            fill(outside, origin, crop[Crop.width], 1)
            fill(outside, origin + first, end - first, not seen)
        pixels = source[((top + y) * width + left + first) * channels :]
        for step in range(
            0, end - first if seen and not crop[Crop.scaled_columns] else 0, _AT_ONCE
        ):
            x = min(step, end - first - _AT_ONCE)  # the last vector overlaps the one before
            if channels == 3:
                reds, greens, blues = split_rgb(load(pixels, 3 * x, _TRIPLES), np.int32)
            else:
                reds = greens = blues = cast(load(pixels, x, _AT_ONCE), np.int32)
            store(values, origin + first + x, _mixed(crop, reds, greens, blues))


@inner
def _cut_anyhow(picture: tuple, crop: Array, columns: Array, out: tuple, places: Array) -> None:
    """`places` gets the table of `columns` on its side: whole pixels, and then the fractions."""
    (source, height, width, channels), (values, outside, stride) = picture, out
    count, last = crop[Crop.width], len(source) - 4
    for x in range(count):
        for axis in range(_FRACTIONS):
            places[axis, x] = columns[x, axis] >> FINE_BITS
            places[_FRACTIONS + axis, x] = columns[x, axis] & (_PIXEL - 1)
    for y in range(crop[Crop.height]):
        for x in range(0, count, _PLACES):
            across, down = _advance(places, Column.x, x), _advance(places, Column.y, x)
            left, top = min(max(across, 0), width - 1), min(max(down, 0), height - 1)
            past, at = (left != across) | (top != down), y * stride + x
            store(
                outside, at, where(counting(np.int32, _PLACES) < count - x, cast(past, np.uint8), 0)
            )
            if crop[Crop.scaled_columns]:
                continue
            # The last pixel's word would reach past the caller's array, so it starts earlier.
            first = (top * width + left) * channels
            words = gather(source, min(first, last)) >> (max(first - last, 0) << 3)
            reds = greens = blues = words & 255
            if channels == 3:
                greens, blues = (words >> 8) & 255, (words >> 16) & 255
            mixed = where(past, crop[Crop.paper], _mixed(crop, reds, greens, blues))
            store(values, at, where(counting(np.int32, _PLACES) < count - x, mixed, 0))


@inner
def _advance(places: Array, axis: int, x: int) -> Array:
    """Give some columns' pixels along one axis, and move them on to the next row."""
    pixels, fractions = places[axis], places[_FRACTIONS + axis]
    whole = load(pixels, x, _PLACES)
    fine = load(fractions, x, _PLACES) + load(places[_FRACTIONS + axis + 2], x, _PLACES)
    store(pixels, x, whole + load(places[axis + 2], x, _PLACES) + (fine >> FINE_BITS))
    store(fractions, x, fine & (_PIXEL - 1))
    return whole


@inner
def _mixed(crop: Array, reds: Array, greens: Array, blues: Array) -> Array:
    value = reds * crop[Crop.red] + greens * crop[Crop.green] + blues * crop[Crop.blue]
    return min(max((value + crop[Crop.offset]) >> 8, 0), 255)


@kernel
def _draw(
    crops: Array,
    ink_logits: Array,
    values: Array,
    frames: Array,
    outside: Array,
    places: Array,
    line: Array,
) -> None:
    """Each row of a scaled crop is stretched along its crop once, and those are then blended."""
    for index in range(len(crops)):
        crop, start, stride = crops[index], frames[index, 0], frames[index, 1]
        width = crop[Crop.width]
        step = crop[Crop.scaled_step]
        last = TILE * crop[Crop.scaled_columns]
        if not last:
            continue
        for x in range(width + _PLACES):
            places[0, x] = min(
                max(((crop[Crop.scaled_x] + x * step) >> 8) + 256, 0),
                min(256 * (last + 1), _FARTHEST),
            )
        upper, lower, reached = places[1], places[2], -(1 << 40)
        for y in range(crop[Crop.height]):
            fine = crop[Crop.scaled_y] + y * step
            for row in range(max(reached + 1, fine >> FINE_BITS), (fine >> FINE_BITS) + 2):
                upper, lower, reached = lower, upper, row
                _stretch(crop, ink_logits, row, places[0], line, lower)
            for x in range(0, width, LANES):
                above = load(upper, x, LANES)
                cover = above + (((load(lower, x, LANES) - above) * ((fine >> 8) & 255)) >> 8)
                value = ((cover - 128 * 256) * -DARKENING >> 8) + 128
                store_first(
                    values,
                    start + y * stride + x,
                    width - x,
                    cast(min(max(value, 0), 255), np.uint8),
                )


@inner
def _stretch(
    crop: Array, ink_logits: Array, row: int, places: Array, line: Array, out: Array
) -> None:
    """In 256ths and raised by 128, a row of logits at some `places`, counted from column -1."""
    rows, columns = crop[Crop.scaled_rows], crop[Crop.scaled_columns]
    fill(line, 0, TILE * columns + 3, 128 - MOST_ACTIVE)
    for column in range(columns if 0 <= row < TILE * rows else 0):
        tile = crop[Crop.scaled_first] + column * rows + row // TILE
        first = tile * TILE * TILE + row % TILE // CELL * TILE * CELL + row % CELL * CELL
        for cell in range(TILE_CELLS):
            store(
                line,
                1 + column * TILE + cell * CELL,
                load(ink_logits, first + cell * CELL * CELL, CELL) ^ 128,
            )
    for x in range(0, crop[Crop.width], _PLACES):
        at = load(places, x, _PLACES)
        words = gather(line, at >> 8)
        store(out, x, ((words & 255) << 8) + (((words >> 8) & 255) - (words & 255)) * (at & 255))
