"""Lets a network cut the ink of the hard lines, which it reads as ribbons of a fixed height."""

import numpy as np

from gputext.backends.columns import (
    AROUND,
    BLANK,
    CELL,
    CELL_VALUES,
    MOST_ACTIVE,
    TILE,
    TILE_CELLS,
    Picture,
    Plane,
)
from gputext.layout.angles import turned
from gputext.layout.bands import PIXEL, PIXEL_BITS, Band, angle_at, place
from gputext.methods.contrast.cut.tones import Channel, Tone
from gputext.methods.contrast.scene import BLANKS, Scene, plane_of, with_values
from gputext.tables import (
    NONE,
    Array,
    Columns,
    Links,
    Row,
    Table,
    Whole,
    Wholes,
    clamp,
    owner,
    square_root,
)

REACH = 100  # hundredths of a line's height that are cut out past each end, for signs

LOW_LINE, _HIGH_LINE = 20, 36  # a line's pixels of height in a ribbon of one row of tiles, and two
_LOW = 21 * PIXEL  # lines up to this height get one row
_DEVIATION = 22  # what a standard deviation of a line's samples becomes
_NOISE = 4  # grey levels that are added to that first
_FINER = 8  # bits by which steps between samples are finer than places
# A cell's values fill four words: two with its 16 greys, one with 4 of each colour, and one with
# what it knows of itself. That is how far down it lies, and then these.
_COLOURS, _KNOWN = 2, 3
_PAST_END, _OUTSIDE, _SCALE = 1, 2, 3
DOWN = 8 * _KNOWN  # among all its values


class Ribbon(Columns):
    """Its tiles are numbered column by column, and its middle is its band's."""

    pitch = "from one of its pixels to the next, in 256ths of a pixel of the image"
    rows = "of tiles"
    columns = "of tiles; 0 if the line is not hard"


class _Aim(Columns):
    """Where a column of cells of a tile lies."""

    line = "its row"
    image = "its row"
    level = "of the planes that suit its pitch"
    x = "the middle of its top edge, in 256ths of a pixel"
    y = "the same"
    dx = "from one of its pixels to the next on the right, with _FINER more bits"
    dy = "the same"


def plan_ribbon(
    row: Whole, bands: Table[Band], tones: Table[Tone], ribbons: Table[Ribbon], tiles: Array
) -> None:
    ribbon, height = ribbons[row], bands[row, Band.height]
    ribbon[Ribbon.rows] = 1 if height <= _LOW else 2
    ribbon[Ribbon.pitch] = max(height // (LOW_LINE if height <= _LOW else _HIGH_LINE), 1)
    length = bands[row, Band.length] + 2 * height * REACH // 100
    ribbon[Ribbon.columns] = tones[row, Tone.hard] * (length // (ribbon[Ribbon.pitch] * TILE) + 1)
    tiles[row] = ribbon[Ribbon.rows] * ribbon[Ribbon.columns]


def sample_ribbons(
    scene: Scene,
    bands: Table[Band],
    channels: Array,
    ribbons: Table[Ribbon],
    starts: Array,
    count: int,
) -> tuple[Array, Array]:
    """The cells of all the `count` tiles, and their neighbours."""
    backend, pyramids = scene.backend, scene.pyramids
    cells = backend.xp.empty((count, TILE_CELLS, TILE_CELLS, CELL_VALUES), np.int8)
    neighbours, rows = backend.xp.empty((count, AROUND), np.int64), count * TILE_CELLS
    aims, words = backend.table(rows, _Aim), cells.view(np.int64)
    pixels, pictures, planes = pyramids
    backend.run(_link_tile, count, starts, ribbons, neighbours)
    backend.run(_aim_cells, rows, starts, ribbons, bands, aims, words)
    backend.run(_fill_cells, rows, aims, channels, pixels, pictures, planes, words)
    return cells, neighbours


def cover_at(covers: Array, first: Whole, ribbon: Row[Ribbon], x: Whole, y: Whole) -> Whole:
    """The evidence of ink at a pixel of the ribbon whose tiles start at `first`."""
    if min(x, y) < 0 or x >= TILE * ribbon[Ribbon.columns] or y >= TILE * ribbon[Ribbon.rows]:
        return Whole(-MOST_ACTIVE)
    tile = first + x // TILE * ribbon[Ribbon.rows] + y // TILE
    return Whole(covers[tile, y % TILE // CELL, x % TILE // CELL, y % CELL * CELL + x % CELL])


def _corner(ribbon: Row[Ribbon], column: Whole, row: Whole) -> tuple[Whole, Whole]:
    """The band's u and v of a ribbon's pixel's corner."""
    u, v = column - ribbon[Ribbon.columns] * TILE // 2, row - ribbon[Ribbon.rows] * TILE // 2
    return u * ribbon[Ribbon.pitch], v * ribbon[Ribbon.pitch]


def _link_tile(row: Whole, starts: Wholes, ribbons: Table[Ribbon], neighbours: Links) -> None:
    index = owner(starts, row)
    ribbon, rows = ribbons[index], ribbons[index, Ribbon.rows]
    column, down = (row - starts[index]) // rows, (row - starts[index]) % rows
    for slot in range(AROUND):
        x, y = column + slot % 3 - 1, down + slot // 3 - 1
        inside = min(x, y) >= 0 and x < ribbon[Ribbon.columns] and y < rows
        neighbours[row, slot] = starts[index] + x * rows + y if inside else NONE


def _aim_cells(
    row: Whole,
    starts: Wholes,
    ribbons: Table[Ribbon],
    bands: Table[Band],
    aims: Table[_Aim],
    cells: Array,
) -> None:
    """Also tell each cell where in its line it lies, and how large that is."""
    tile, across, aim = row // TILE_CELLS, row % TILE_CELLS, aims[row]
    index = owner(starts, tile)
    ribbon, band, rows = ribbons[index], bands[index], ribbons[index, Ribbon.rows]
    if ribbon[Ribbon.columns] == 0:
        aim[_Aim.line] = NONE
        return
    column, down = (tile - starts[index]) // rows, (tile - starts[index]) % rows
    u, v = _corner(ribbon, column * TILE + across * CELL + CELL // 2, down * TILE)
    x, y = place(band, u, v)
    dx, dy = turned(ribbon[Ribbon.pitch] << _FINER, 0, angle_at(band, u))
    aim[_Aim.line], aim[_Aim.image] = index, band[Band.image]
    aim[_Aim.x], aim[_Aim.y], aim[_Aim.dx], aim[_Aim.dy] = x, y, dx, dy
    while ribbon[Ribbon.pitch] >> aim[_Aim.level] >= 3 * PIXEL // 2:
        aim[_Aim.level] += 1

    scale = clamp(ribbon[Ribbon.pitch] // 8 - PIXEL // 8, -BLANK, BLANK // 2)
    past_end = clamp(32 * (abs(u) - band[Band.length] // 2) // band[Band.height], -16, 48)
    known = BLANKS + (past_end << (8 * _PAST_END)) + (scale << (8 * _SCALE))
    for cell in range(TILE_CELLS):
        below = (2 * (down * TILE_CELLS + cell) + 1) * 4 // rows - 4 * TILE_CELLS
        cells[tile, cell, across, _COLOURS], cells[tile, cell, across, _KNOWN] = (
            BLANKS,
            known + below,
        )


def _fill_cells(
    row: Whole,
    aims: Table[_Aim],
    channels: Array,
    pixels: Array,
    pictures: Table[Picture],
    planes: Table[Plane],
    cells: Array,
) -> None:
    """In every channel, ink is made the darker."""
    aim, tile, across = aims[row], cells[row // TILE_CELLS], row % TILE_CELLS
    if aim[_Aim.line] == NONE:
        return
    own, picture = channels[aim[_Aim.line]], pictures[aim[_Aim.image]]
    variance = own[0, Channel.variance] + 4 * (own[1, Channel.variance] + own[2, Channel.variance])
    gain = (_DEVIATION << 12) // (square_root(variance) + 16 * _NOISE)

    plane, shading = planes[plane_of(picture, aim[_Aim.level], 0)], _shading(own[0], gain, 0)
    for pair in range(2 * TILE_CELLS):
        values, outside = _two_rows(pixels, plane, picture, aim, pair, 0, shading)
        tile[pair >> 1, across, pair & 1] = values
        if outside:
            tile[pair >> 1, across, _KNOWN] += 3 * outside << (8 * _OUTSIDE)
    for channel in range(1, picture[Picture.channels]):
        plane = planes[plane_of(picture, aim[_Aim.level], channel)]
        shading = _shading(own[channel], gain, 1)
        for pair in range(TILE_CELLS):
            values, outside = _two_rows(pixels, plane, picture, aim, pair, 1, shading)
            cell = tile[pair, across]
            cell[_COLOURS] = with_values(cell[_COLOURS], 4 * (channel - 1), 4, values)


def _shading(channel: Row[Channel], gain: Whole, coarser: Whole) -> tuple[Whole, Whole]:
    """The value that becomes BLANK, and the stretch. Colour is `coarser`, with half the range."""
    stretch = (gain << coarser) * (1 if channel[Channel.rise] >= 0 else -1)
    return 16 * channel[Channel.mean] + 128 * PIXEL * coarser, stretch


def _two_rows(
    pixels: Array,
    plane: Row[Plane],
    picture: Row[Picture],
    aim: Row[_Aim],
    pair: Whole,
    coarser: Whole,
    shading: tuple[Whole, Whole],
) -> tuple[Whole, Whole]:
    """Their values, and how many of those lie outside the image. Colour has half as many."""
    (middle, stretch), side = shading, CELL >> coarser
    right, bottom = PIXEL * picture[Picture.width] - 1, PIXEL * picture[Picture.height] - 1
    values, outside = Whole(0), Whole(0)
    for down in range(2):
        for step in range(side):
            aside, below = (2 * step + 1 - side) << coarser, (4 * pair + 2 * down + 1) << coarser
            x = aim[_Aim.x] + ((aside * aim[_Aim.dx] - below * aim[_Aim.dy]) >> (_FINER + 1))
            y = aim[_Aim.y] + ((aside * aim[_Aim.dy] + below * aim[_Aim.dx]) >> (_FINER + 1))
            change = Whole(0)
            if (x | y | (right - x) | (bottom - y)) >= 0:
                change = ((_between(pixels, plane, x, y) - middle) * stretch) >> 16
            else:
                outside += 1
            values |= clamp(BLANK + change, 1, MOST_ACTIVE) << (8 * (side * down + step))
    return values, outside


def _between(pixels: Array, plane: Row[Plane], x: Whole, y: Whole) -> Whole:
    """In 256ths, a plane's value at a place in the input, from its four nearest pixels."""
    stride, level = plane[Plane.stride], plane[Plane.level]
    x = clamp((x >> level) - PIXEL // 2, 0, PIXEL * (plane[Plane.width] - 1))
    y = clamp((y >> level) - PIXEL // 2, 0, PIXEL * (plane[Plane.height] - 1))
    at = plane[Plane.start] + (y >> PIXEL_BITS) * stride + (x >> PIXEL_BITS)
    under, right, down = at + stride, x & (PIXEL - 1), y & (PIXEL - 1)
    upper = (PIXEL - right) * Whole(pixels[at]) + right * Whole(pixels[at + 1])
    lower = (PIXEL - right) * Whole(pixels[under]) + right * Whole(pixels[under + 1])
    return upper + ((down * (lower - upper)) >> PIXEL_BITS)
