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
from gputext.methods.contrast.scene import Scene, plane_of
from gputext.tables import (
    NONE,
    Array,
    Columns,
    Links,
    Row,
    Span,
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
# Where a cell's values lie: its 16 greys, 4 of each colour, and then what it knows of itself.
_COLOURS, DOWN, _PAST_END, _OUTSIDE, _SCALE = 16, 24, 25, 26, 27


class Ribbon(Columns):
    """Its tiles are numbered column by column, and its middle is its band's."""

    pitch = "from one of its pixels to the next, in 256ths of a pixel of the image"
    rows = "of tiles"
    columns = "of tiles; 0 if the line is not hard"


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
    cells = backend.xp.full((count, TILE_CELLS, TILE_CELLS, CELL_VALUES), BLANK, np.int8)
    neighbours = backend.xp.empty((count, AROUND), np.int64)
    backend.run(_link_tile, count, starts, ribbons, bands, neighbours, cells)
    pixels, pictures, planes = pyramids.pixels, pyramids.pictures, pyramids.planes
    backend.run(
        _fill_cells,
        count * TILE_CELLS,
        starts,
        ribbons,
        bands,
        channels,
        pixels,
        pictures,
        planes,
        cells,
    )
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


def _link_tile(
    row: Whole,
    starts: Wholes,
    ribbons: Table[Ribbon],
    bands: Table[Band],
    neighbours: Links,
    cells: Array,
) -> None:
    """Also tell each cell where in its line it lies, and how large that is."""
    index = owner(starts, row)
    ribbon, band, rows = ribbons[index], bands[index], ribbons[index, Ribbon.rows]
    column, down = (row - starts[index]) // rows, (row - starts[index]) % rows
    for slot in range(AROUND):
        x, y = column + slot % 3 - 1, down + slot // 3 - 1
        inside = min(x, y) >= 0 and x < ribbon[Ribbon.columns] and y < rows
        neighbours[row, slot] = starts[index] + x * rows + y if inside else NONE
    scale = BLANK + clamp(ribbon[Ribbon.pitch] // 8 - PIXEL // 8, -BLANK, BLANK // 2)
    for x in range(TILE_CELLS):
        u, _ = _corner(ribbon, column * TILE + x * CELL + CELL // 2, 0)
        past_end = clamp(32 * (abs(u) - band[Band.length] // 2) // band[Band.height], -16, 48)
        for y in range(TILE_CELLS):
            cell = cells[row, y, x]
            cell[DOWN] = BLANK + (2 * (down * TILE_CELLS + y) + 1) * 4 // rows - 4 * TILE_CELLS
            cell[_PAST_END], cell[_SCALE] = BLANK + past_end, scale


def _fill_cells(
    row: Whole,
    starts: Wholes,
    ribbons: Table[Ribbon],
    bands: Table[Band],
    channels: Array,
    pixels: Array,
    pictures: Table[Picture],
    planes: Table[Plane],
    cells: Array,
) -> None:
    """A step for each column of cells of each tile. In every channel, ink is made the darker."""
    tile, across = row // TILE_CELLS, row % TILE_CELLS
    index = owner(starts, tile)
    ribbon, band, own = ribbons[index], bands[index], channels[index]
    within, pitch, picture = tile - starts[index], ribbon[Ribbon.pitch], pictures[band[Band.image]]
    left = within // ribbon[Ribbon.rows] * TILE + across * CELL
    u, v = _corner(ribbon, left + CELL // 2, within % ribbon[Ribbon.rows] * TILE)
    top_x, top_y = place(band, u, v)
    dx, dy = turned(pitch << _FINER, 0, angle_at(band, u))
    width, height, level = (
        PIXEL * picture[Picture.width],
        PIXEL * picture[Picture.height],
        Whole(0),
    )
    while pitch >> level >= 3 * PIXEL // 2:
        level += 1
    variance = own[0, Channel.variance] + 4 * (own[1, Channel.variance] + own[2, Channel.variance])
    gain = (_DEVIATION << 12) // (square_root(variance) + 16 * _NOISE)

    for channel in range(picture[Picture.channels]):
        coarser = min(channel, 1)  # colour has half the samples a side, and half the range
        plane, side = planes[plane_of(picture, max(level, coarser), channel)], CELL >> coarser
        middle = 16 * own[channel, Channel.mean] + 128 * PIXEL * coarser
        stretch = (gain << coarser) * (1 if own[channel, Channel.rise] >= 0 else -1)
        first = _COLOURS + 4 * (channel - 1) if channel else Whole(0)
        # Plain numbers, since a row would be read again after each byte that is written.
        source = plane[Plane.start], plane[Plane.stride], plane[Plane.level]
        last = PIXEL * (plane[Plane.width] - 1), PIXEL * (plane[Plane.height] - 1)
        for down in range(TILE >> coarser):
            cell, at = (
                cells[tile, down >> (2 - coarser), across],
                first + (down & (side - 1)) * side,
            )
            for step in range(side):
                aside, below = (2 * step + 1 - side) << coarser, (2 * down + 1) << coarser
                x = top_x + ((aside * dx - below * dy) >> (_FINER + 1))
                y = top_y + ((aside * dy + below * dx) >> (_FINER + 1))
                if (x | y | (width - 1 - x) | (height - 1 - y)) >= 0:
                    value = ((_between(pixels, source, last, x, y) - middle) * stretch) >> 16
                    cell[at + step] = clamp(BLANK + value, 1, MOST_ACTIVE)
                elif channel == 0:
                    cell[_OUTSIDE] = Whole(cell[_OUTSIDE]) + 3


def _between(pixels: Array, source: tuple[Whole, ...], last: Span, x: Whole, y: Whole) -> Whole:
    """In 256ths, a plane's value at a place in the input, from its four nearest pixels."""
    start, stride, level = source
    last_x, last_y = last
    x, y = clamp((x >> level) - PIXEL // 2, 0, last_x), clamp((y >> level) - PIXEL // 2, 0, last_y)
    at = start + (y >> PIXEL_BITS) * stride + (x >> PIXEL_BITS)
    under, right, down = at + stride, x & (PIXEL - 1), y & (PIXEL - 1)
    upper = (PIXEL - right) * Whole(pixels[at]) + right * Whole(pixels[at + 1])
    lower = (PIXEL - right) * Whole(pixels[under]) + right * Whole(pixels[under + 1])
    return upper + ((down * (lower - upper)) >> PIXEL_BITS)
