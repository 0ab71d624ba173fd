"""What the finding network takes in: a few differences for each cell of 4 x 4 pixels.

Small differences are stretched and large ones squeezed, so that faint text looks much like bold.
"""

import numpy as np

from gputext.backends.columns import BLANK, CELL, MOST_ACTIVE, TILE_CELLS, Picture, Plane
from gputext.methods.contrast.find.tiles import ENLARGED, Tile
from gputext.methods.contrast.scene import BLANKS, pixel_of, plane_of, with_values
from gputext.tables import Array, Row, Table, Whole, clamp

_WIDEST = 510  # difference, counting colour twice
_STEEPNESS = 76  # the value that an endless difference would add to BLANK
_HALFWAY = 40  # at the usual `min_contrast`, the difference that adds half of that
USUAL_CONTRAST = 16
# A cell's values fill four words. Two have its 16 greys, and one has 4 of each colour. The last has
# each channel's step to the next cell and to the one below, its mean grey, and MOST_ACTIVE.
_COLOURS, _STEPS = 2, 3
_MEAN = 6  # its place in that word


def squeezing(min_contrast: int) -> Array:
    """On the host, the value of each difference from -_WIDEST on."""
    seen = np.arange(-_WIDEST, _WIDEST + 1) * USUAL_CONTRAST
    added = np.rint(_STEEPNESS * seen / (abs(seen) + _HALFWAY * min_contrast))
    return (BLANK + added).clip(1, MOST_ACTIVE).astype(np.int8)


def fill_cells(
    row: Whole,
    tiles: Table[Tile],
    pixels: Array,
    pictures: Table[Picture],
    planes: Table[Plane],
    squeezed: Array,
    cells: Array,
) -> None:
    """A step for each row of cells of each tile. `cells` are int64 words."""
    tile, own = tiles[row // TILE_CELLS], cells[row // TILE_CELLS, row % TILE_CELLS]
    picture, level = pictures[tile[Tile.image]], tile[Tile.level]
    left, y = tile[Tile.column] * TILE_CELLS, tile[Tile.row] * TILE_CELLS + row % TILE_CELLS
    means, greys = planes[plane_of(picture, level + 2, 0)], planes[plane_of(picture, level, 0)]
    count = clamp(means[Plane.width] - left, 0, TILE_CELLS) if y < means[Plane.height] else 0
    for x in range(count, TILE_CELLS):
        for word in range(_STEPS + 1):
            own[x, word] = BLANKS
    for x in range(count):
        mean, steps = _steps(pixels, means, left + x, y, 1, squeezed)
        upper, lower = Whole(0), Whole(0)
        if level == ENLARGED:
            upper = _enlarged(pixels, greys, left + x, 2 * y, mean, squeezed)
            lower = _enlarged(pixels, greys, left + x, 2 * y + 1, mean, squeezed)
        else:
            upper = _two_rows(pixels, greys, left + x, 2 * y, CELL, mean, squeezed)
            lower = _two_rows(pixels, greys, left + x, 2 * y + 1, CELL, mean, squeezed)
        colours = Whole(BLANKS)
        steps = with_values(
            with_values(BLANKS, 0, 2, steps), _MEAN, 2, (mean >> 1) | (MOST_ACTIVE << 8)
        )
        for channel in range(1, picture[Picture.channels]):
            plane = planes[plane_of(picture, level + 2, channel)]
            mean, changes = _steps(pixels, plane, left + x, y, 2, squeezed)
            steps = with_values(steps, 2 * channel, 2, changes)
            if level != ENLARGED:
                plane = planes[plane_of(picture, level + 1, channel)]
                changes = _two_rows(pixels, plane, left + x, y, 2, mean, squeezed)
                colours = with_values(colours, 4 * (channel - 1), 4, changes)
        own[x, 0], own[x, 1], own[x, _COLOURS], own[x, _STEPS] = upper, lower, colours, steps


def _steps(
    pixels: Array, means: Row[Plane], x: Whole, y: Whole, gain: Whole, squeezed: Array
) -> tuple[Whole, Whole]:
    """A cell's own mean, and the values of its two steps."""
    mean = pixel_of(pixels, means, x, y)
    right = Whole(squeezed[_WIDEST + gain * (pixel_of(pixels, means, x + 1, y) - mean)])
    down = Whole(squeezed[_WIDEST + gain * (pixel_of(pixels, means, x, y + 1) - mean)])
    return mean, right | (down << 8)


def _two_rows(
    pixels: Array,
    plane: Row[Plane],
    x: Whole,
    pair: Whole,
    side: Whole,
    mean: Whole,
    squeezed: Array,
) -> Whole:
    """Colour has half the pixels a side and half the range, so its differences count twice."""
    last, values = plane[Plane.width] - 1 - side * x, Whole(0)
    for down in range(2):
        start = plane[Plane.start] + side * x
        start += min(2 * pair + down, plane[Plane.height] - 1) * plane[Plane.stride]
        for across in range(side):
            change = Whole(pixels[start + min(across, last)]) - mean
            value = Whole(squeezed[_WIDEST + (CELL // side) * change])
            values |= value << (8 * (side * down + across))
    return values


def _enlarged(
    pixels: Array, plane: Row[Plane], x: Whole, y: Whole, mean: Whole, squeezed: Array
) -> Whole:
    """Two rows from one. Each new pixel has 9, 3, 3 and 1 sixteenths of the four nearest."""
    values = Whole(0)
    for down in range(2):
        far_y = y + 2 * down - 1
        for across in range(CELL):
            near_x = 2 * x + (across >> 1)
            far_x = near_x + 2 * (across & 1) - 1
            near = 3 * pixel_of(pixels, plane, near_x, y) + pixel_of(pixels, plane, far_x, y)
            far = 3 * pixel_of(pixels, plane, near_x, far_y) + pixel_of(pixels, plane, far_x, far_y)
            value = Whole(squeezed[_WIDEST + ((3 * near + far + 8) >> 4) - mean])
            values |= value << (8 * (CELL * down + across))
    return values
