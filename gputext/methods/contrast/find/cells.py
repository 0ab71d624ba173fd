"""What the finding network takes in: a few differences for each cell of 4 x 4 pixels.

Small differences are stretched and large ones squeezed, so that faint text looks much like bold.
"""

import numpy as np

from gputext.backends.columns import BLANK, CELL, MOST_ACTIVE, TILE_CELLS, Picture, Plane
from gputext.methods.contrast.find.tiles import ENLARGED, Tile
from gputext.methods.contrast.scene import pixel_of, plane_of
from gputext.tables import Array, Row, Table, Whole, clamp

_WIDEST = 510  # difference, counting colour twice
_STEEPNESS = 76  # the value that an endless difference would add to BLANK
_HALFWAY = 40  # at the usual `min_contrast`, the difference that adds half of that
USUAL_CONTRAST = 16
# Where a cell's values lie: its 16 greys, 4 of each colour, each channel's step to the next cell
# and to the one below, its mean grey, and whether it is in the image.
_COLOURS, _STEPS, _MEAN, _INSIDE = 16, 24, 30, 31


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
    """A step for each row of cells of each tile. `cells` is int8 (those rows, cells, values)."""
    tile, own = tiles[row // TILE_CELLS], cells[row]
    picture, level = pictures[tile[Tile.image]], tile[Tile.level]
    left, y = tile[Tile.column] * TILE_CELLS, tile[Tile.row] * TILE_CELLS + row % TILE_CELLS
    means = planes[plane_of(picture, level + 2, 0)]
    count = clamp(means[Plane.width] - left, 0, TILE_CELLS) if y < means[Plane.height] else 0
    for x in range(TILE_CELLS):
        for value in range(0 if x >= count else _COLOURS, _INSIDE + 1):
            own[x, value] = BLANK
    greys = planes[plane_of(picture, level, 0)]
    for x in range(count):
        mean = _fill_steps(own[x], _STEPS, pixels, means, left + x, y, 1, squeezed)
        own[x, _MEAN], own[x, _INSIDE] = mean >> 1, MOST_ACTIVE
        if level == ENLARGED:
            _fill_enlarged(own[x], pixels, greys, left + x, y, mean, squeezed)
        else:
            _fill_square(own[x], 0, pixels, greys, left + x, y, CELL, mean, squeezed)
    for channel in range(1, picture[Picture.channels]):
        means = planes[plane_of(picture, level + 2, channel)]
        colours = planes[plane_of(picture, level + 1, channel)]
        for x in range(count):
            mean = _fill_steps(
                own[x], _STEPS + 2 * channel, pixels, means, left + x, y, 2, squeezed
            )
            if level != ENLARGED:
                first = _COLOURS + 4 * (channel - 1)
                _fill_square(own[x], first, pixels, colours, left + x, y, 2, mean, squeezed)


def _fill_steps(
    cell: Array,
    at: Whole,
    pixels: Array,
    means: Row[Plane],
    x: Whole,
    y: Whole,
    gain: Whole,
    squeezed: Array,
) -> Whole:
    """Give the cell's own mean."""
    mean = pixel_of(pixels, means, x, y)
    cell[at] = squeezed[_WIDEST + gain * (pixel_of(pixels, means, x + 1, y) - mean)]
    cell[at + 1] = squeezed[_WIDEST + gain * (pixel_of(pixels, means, x, y + 1) - mean)]
    return mean


def _fill_square(
    cell: Array,
    at: Whole,
    pixels: Array,
    plane: Row[Plane],
    x: Whole,
    y: Whole,
    side: Whole,
    mean: Whole,
    squeezed: Array,
) -> None:
    """Colour has half the pixels a side and half the range, so its differences count twice."""
    last = plane[Plane.width] - 1 - side * x
    for down in range(side):
        start = plane[Plane.start] + side * x
        start += min(side * y + down, plane[Plane.height] - 1) * plane[Plane.stride]
        for across in range(side):
            change = Whole(pixels[start + min(across, last)]) - mean
            cell[at + side * down + across] = squeezed[_WIDEST + (CELL // side) * change]


def _fill_enlarged(
    cell: Array, pixels: Array, plane: Row[Plane], x: Whole, y: Whole, mean: Whole, squeezed: Array
) -> None:
    """Each new pixel has 9, 3, 3 and 1 sixteenths of the four nearest."""
    for down in range(CELL):
        near_y, far_y = 2 * y + (down >> 1), 2 * y + (down >> 1) + 2 * (down & 1) - 1
        for across in range(CELL):
            near_x, far_x = 2 * x + (across >> 1), 2 * x + (across >> 1) + 2 * (across & 1) - 1
            near = 3 * pixel_of(pixels, plane, near_x, near_y) + pixel_of(
                pixels, plane, far_x, near_y
            )
            far = 3 * pixel_of(pixels, plane, near_x, far_y) + pixel_of(pixels, plane, far_x, far_y)
            cell[CELL * down + across] = squeezed[_WIDEST + ((3 * near + far + 8) >> 4) - mean]
