"""Samples the cells of scaled crops from the pyramids, sixteen pixels at a time."""

import numpy as np

from gputext.backends.columns import (
    BLANK,
    CELL_VALUES,
    MOST_ACTIVE,
    OUTSIDE,
    STEP_BITS,
    TILE_CELLS,
    CellColumn,
    Picture,
    Plane,
)
from gputext.backends.numpy.jit import inner, kernel
from gputext.backends.numpy.vectors import bits, cast, counting, gather, load, store, where
from gputext.backends.numpy.words import count_bits
from gputext.backends.protocol import Pyramids
from gputext.tables import NONE, Array

_AT_ONCE = 16
_FAR = 1 << 30
_ROW = TILE_CELLS * CELL_VALUES  # from a cell to the one under it


def sample_scaled_crops(pyramids: Pyramids, columns: Array, cells: Array) -> None:
    _sample(*pyramids, columns, cells.reshape(-1), np.empty(_AT_ONCE, np.int8))


@kernel
def _sample(
    pixels: Array, pictures: Array, planes: Array, columns: Array, cells: Array, scratch: Array
) -> None:
    lane = counting(np.int32, _AT_ONCE)
    for index in range(len(columns)):
        column = columns[index]
        if column[CellColumn.image] == NONE:
            continue
        picture, level = pictures[column[CellColumn.image]], column[CellColumn.level]
        first = (index // TILE_CELLS * TILE_CELLS**2 + index % TILE_CELLS) * CELL_VALUES
        channels = picture[Picture.channels]
        coarse = picture[Picture.plane] + 1 + max(level - 1, 0) * channels
        greys = planes[coarse if level else picture[Picture.plane]]
        for cell in range(TILE_CELLS):
            places = (lane & 3) * 2 - 3, (lane >> 2) * 2 + (8 * cell + 1)
            values, outside = _values(pixels, greys, picture, column, np.int64(0), places)
            store(cells, first + cell * _ROW, values)
            cells[first + cell * _ROW + OUTSIDE] = BLANK + 3 * outside
        for channel in range(1, channels):
            for top in range(0, TILE_CELLS, 4):
                places = (lane & 1) * 4 - 2, (lane >> 1) * 4 + (8 * top + 2)
                values, _ = _values(
                    pixels, planes[coarse + channel], picture, column, channel, places
                )
                store(scratch, 0, values)
                for cell in range(4):
                    at = first + (top + cell) * _ROW + 12 + 4 * channel
                    store(cells, at, load(scratch, 4 * cell, 4))


@inner
def _values(
    pixels: Array, plane: Array, picture: Array, column: Array, channel: int, places: tuple
) -> tuple[Array, int]:
    """At `places` aside and down in half pixels; and how many of those lie outside the image."""
    (aside, below), dx, dy = places, column[CellColumn.dx], column[CellColumn.dy]
    across, down = aside * dx - below * dy, aside * dy + below * dx
    left, x, past_x = _along(
        across, column[CellColumn.x], picture[Picture.width], plane, Plane.width
    )
    top, y, past_y = _along(
        down, column[CellColumn.y], picture[Picture.height], plane, Plane.height
    )
    own, outside = pixels[plane[Plane.start] + top * plane[Plane.stride] + left :], past_x | past_y
    at = (y >> 8) * plane[Plane.stride] + (x >> 8)
    upper = _between(gather(own, at), x & 255)
    lower = _between(gather(own, at + plane[Plane.stride]), x & 255)
    value = upper + (((lower - upper) * (y & 255)) >> 8) - column[CellColumn.grey + channel]
    change = (value * column[CellColumn.grey_gain + channel]) >> 16
    return cast(min(max(where(outside, 0, change) + BLANK, 1), MOST_ACTIVE), np.int8), count_bits(
        bits(outside)
    )


@inner
def _along(
    steps: Array, start: int, size: int, plane: Array, side: int
) -> tuple[int, Array, Array]:
    """Along one axis: a pixel of the plane, places from that in 256ths, and which are outside.

    Counting from a pixel nearby keeps the places within 32 bits.
    """
    level, last = plane[Plane.level], plane[side] - 1
    near = min(max(start >> (8 + level), 0), last)
    origin = near << (8 + level)
    places = (steps >> (STEP_BITS + 1)) + (start - origin)
    outside = (places < max(-origin, -_FAR)) | (places >= min(256 * size - origin, _FAR))
    inside = min(
        max((places >> level) - 128, max(-256 * near, -_FAR)), min(256 * (last - near), _FAR)
    )
    return near, inside, outside


@inner
def _between(words: Array, share: Array) -> Array:
    """In 256ths, so far from each word's first byte to its second."""
    return ((words & 255) << 8) + (((words >> 8) & 255) - (words & 255)) * share
