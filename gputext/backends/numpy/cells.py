"""Fills the cells of tiles from the pyramids, a row of cells at a time."""

import numpy as np

from gputext.backends.columns import (
    BLANK,
    CELL,
    CELL_VALUES,
    ENLARGED,
    MOST_ACTIVE,
    TILE,
    TILE_CELLS,
    Picture,
    Plane,
    Tile,
)
from gputext.backends.numpy.jit import inner, kernel
from gputext.backends.numpy.vectors import (
    cast,
    counting,
    full,
    greatest,
    interleave,
    load,
    store,
    where,
)
from gputext.backends.protocol import Pyramids
from gputext.tables import Array

_HALF = TILE // 2


def fill_cells(pyramids: Pyramids, tiles: Array, gain: int) -> tuple[Array, Array]:
    cells = np.empty((len(tiles), TILE_CELLS, TILE_CELLS, CELL_VALUES), np.int8)
    contrasts = np.empty(len(tiles), np.int64)
    _fill(*pyramids, tiles, gain, cells, contrasts)
    return cells, contrasts


@kernel
def _fill(
    pixels: Array,
    pictures: Array,
    planes: Array,
    tiles: Array,
    gain: int,
    cells: Array,
    contrasts: Array,
) -> None:
    for index in range(len(tiles)):
        tile, picture = tiles[index], pictures[tiles[index, Tile.image]]
        level, channels = tile[Tile.level], picture[Picture.channels]
        coarse = picture[Picture.plane] + 1 + (level + 1) * channels
        fine = picture[Picture.plane] if level < 1 else coarse - 2 * channels
        left, top = tile[Tile.column] * TILE_CELLS, tile[Tile.row] * TILE_CELLS
        count = min(planes[coarse, Plane.width] - left, TILE_CELLS)
        sources, most = (pixels, planes, fine, coarse, channels, level), 0
        for row in range(TILE_CELLS):
            inside = count if top + row < planes[coarse, Plane.height] else 0
            if inside:
                most = max(
                    most, _fill_row(sources, left, top + row, count, gain, cells[index, row])
                )
            for cell in range(inside, TILE_CELLS):
                store(cells[index, row], cell * CELL_VALUES, full(np.int8(BLANK), CELL_VALUES))
        contrasts[index] = most


@inner
def _fill_row(sources: tuple, x: int, y: int, count: int, gain: int, out: Array) -> int:
    """Give the contrast of its first `count` cells, which are those that the image has."""
    pixels, planes, fine, coarse, channels, level = sources
    means = load(pixels, _index(planes[coarse], x, y), TILE_CELLS)
    doubled = interleave(means, means, 1)
    wide = interleave(doubled, doubled, 2)
    a = _compared(_greys(pixels, planes[fine], level, x, CELL * y), wide, gain)
    b = _compared(_greys(pixels, planes[fine], level, x, CELL * y + 1), wide, gain)
    c = _compared(_greys(pixels, planes[fine], level, x, CELL * y + 2), wide, gain)
    d = _compared(_greys(pixels, planes[fine], level, x, CELL * y + 3), wide, gain)
    blank = full(np.uint8(BLANK), TILE)
    red = blue = blank
    red_steps = blue_steps = full(np.uint8(BLANK), _HALF)
    if channels > 1:
        red_steps = _steps(pixels, planes[coarse + 1], x, y, 2 * gain)
        blue_steps = _steps(pixels, planes[coarse + 2], x, y, 2 * gain)
    if channels > 1 and level != ENLARGED:
        red = _colours(pixels, planes[coarse + 1 - channels], planes[coarse + 1], x, y, gain)
        blue = _colours(pixels, planes[coarse + 2 - channels], planes[coarse + 2], x, y, gain)
    steps = interleave(_steps(pixels, planes[coarse], x, y, gain), red_steps, 2)
    known = interleave(means >> 1, full(np.uint8(MOST_ACTIVE), TILE_CELLS), 1)
    greys = interleave(interleave(a, b, 4), interleave(c, d, 4), 8)
    last = interleave(steps, interleave(blue_steps, known, 2), 4)
    store(out, 0, interleave(greys, interleave(interleave(red, blue, 4), last, 8), 16))

    seen = counting(np.uint8, TILE) < CELL * count
    high = max(max(max(a, b), max(c, d)), max(red, blue))
    low = min(min(min(a, b), min(c, d)), min(red, blue))
    return greatest(where(seen, max(high, blank + blank - low), blank)) - BLANK


@inner
def _index(plane: Array, x: int, y: int) -> int:
    return plane[Plane.start] + y * plane[Plane.stride] + x


@inner
def _greys(pixels: Array, plane: Array, level: int, x: int, y: int) -> Array:
    """A row of pixels of the level, from cell `x` on."""
    if level != ENLARGED:
        return load(pixels, _index(plane, CELL * x, y), TILE)
    near, far = _index(plane, 2 * x, y >> 1), _index(plane, 2 * x, (y >> 1) + 2 * (y & 1) - 1)
    middle = _three_to_one(pixels, near, far) * 3 + 8
    even, odd = _three_to_one(pixels, near - 1, far - 1), _three_to_one(pixels, near + 1, far + 1)
    return cast(interleave(middle + even, middle + odd, 1) >> 4, np.uint8)


@inner
def _three_to_one(pixels: Array, near: int, far: int) -> Array:
    nearer = cast(load(pixels, near, _HALF), np.uint16)
    return nearer * 3 + cast(load(pixels, far, _HALF), np.uint16)


@inner
def _colours(pixels: Array, plane: Array, coarse: Array, x: int, y: int, gain: int) -> Array:
    means = load(pixels, _index(coarse, x, y), TILE_CELLS)
    doubled, at = interleave(means, means, 1), _index(plane, 2 * x, 2 * y)
    rows = interleave(load(pixels, at, _HALF), load(pixels, at + plane[Plane.stride], _HALF), 2)
    return _compared(rows, interleave(doubled, doubled, 2), 2 * gain)


@inner
def _steps(pixels: Array, plane: Array, x: int, y: int, gain: int) -> Array:
    at = _index(plane, x, y)
    means, right = load(pixels, at, TILE_CELLS), load(pixels, at + 1, TILE_CELLS)
    following = interleave(right, load(pixels, at + plane[Plane.stride], TILE_CELLS), 1)
    return _compared(following, interleave(means, means, 1), gain)


@inner
def _compared(values: Array, means: Array, gain: int) -> Array:
    apart = (cast(max(values, means) - min(values, means), np.uint16) * gain) >> 4
    added = min(min((apart * 3) >> 1, ((apart * 5) >> 3) + 13), ((apart * 5) >> 5) + 38)
    change = cast(min(added, MOST_ACTIVE - BLANK), np.uint8)
    return where(values > means, change, (change ^ 255) + 1) + BLANK
