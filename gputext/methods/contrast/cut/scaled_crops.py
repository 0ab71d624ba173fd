"""Rectifies lines and scales them to a fixed height, for the classifier and the segmenter."""

from typing import Any

import numpy as np

from gputext.backends.columns import (
    AROUND,
    BLANK,
    CELL,
    CELL_VALUES,
    STEP_BITS,
    TILE,
    TILE_CELLS,
    CellColumn,
    Picture,
)
from gputext.layout.angles import turned
from gputext.layout.bands import PIXEL, Band, angle_at, place
from gputext.methods.contrast.context import Context
from gputext.methods.contrast.cut.tones import Channel
from gputext.tables import (
    NONE,
    Array,
    Columns,
    Int,
    Ints,
    Links,
    Row,
    Table,
    clamp,
    owner,
    square_root,
)

REACH = 100  # hundredths of a line's height that are cut out past each end, for signs

LOW_LINE, _HIGH_LINE = (20, 36)  # a line's pixels of height in one row of tiles, and in two
_LOW = 21 * PIXEL  # lines up to this height get one row
_DEVIATION = 22  # what a standard deviation of a line's samples becomes
_NOISE = 4  # grey levels that are added to that first
_BLANKS = BLANK * 0x0101_0101_0101_0101  # eight values of a cell, the first in the lowest bits
# A cell's values fill four words: two with its 16 greys, one with 4 of each colour, and one with
# what it knows of itself. That is how far down it lies, and then these.
_COLOURS, _KNOWN = 2, 3
_PAST_END, _SCALE = 1, 3
DOWN = 8 * _KNOWN  # among all its values


class ScaledCrop(Columns):
    """Its tiles are numbered column by column, and its middle is its band's."""

    pitch = "from one of its pixels to the next, in 256ths of a pixel of the image"
    rows = "of tiles"
    columns = "of tiles; 0 if the line is not hard"


def plan_scaled_crop(crop: Row[ScaledCrop], band: Row[Band], hard: Int) -> Int:
    """Scale a whole line for the segmenter, and give the number of its tiles."""
    height = band[Band.height]
    crop[ScaledCrop.rows] = 1 if height <= _LOW else 2
    crop[ScaledCrop.pitch] = max(height // (LOW_LINE if height <= _LOW else _HIGH_LINE), 1)
    length = band[Band.length] + 2 * height * REACH // 100
    crop[ScaledCrop.columns] = hard * (length // (crop[ScaledCrop.pitch] * TILE) + 1)
    return crop[ScaledCrop.rows] * crop[ScaledCrop.columns]


def sample_scaled_crops(
    context: Context,
    bands: Table[Band],
    channels: Array,
    crops: Table[ScaledCrop],
    starts: Array,
    count: int,
) -> tuple[Array, Array]:
    """Resample the lines into `count` tiles. Give their cells, and each tile's neighbours."""
    backend, xp, rows = context.backend, context.backend.xp, count * TILE_CELLS
    cells = xp.empty((count, TILE_CELLS, TILE_CELLS, CELL_VALUES), np.int8)
    neighbours, columns = xp.empty((count, AROUND), int), xp.empty((rows, len(CellColumn)), int)
    lines, words = (crops, bands, channels, context.pyramids.pictures), cells.view(np.int64)
    backend.run(_aim_cells, rows, starts, *lines, neighbours, columns, words)
    backend.contrast.sample_scaled_crops(context.pyramids, columns, cells)
    return cells, neighbours


def _aim_cells(
    row: Int,
    starts: Ints,
    crops: Table[ScaledCrop],
    bands: Table[Band],
    channels: Array,
    pictures: Table[Picture],
    neighbours: Links,
    columns: Table[CellColumn],
    cells: Array,
) -> None:
    """Say where a column of cells is to be sampled, and tell each where in its line it lies."""
    tile, across, own = row // TILE_CELLS, row % TILE_CELLS, columns[row]
    index = owner(starts, tile)
    crop = crops[index]
    band = bands[index]
    rows = crops[index, ScaledCrop.rows]
    column, down = (tile - starts[index]) // rows, (tile - starts[index]) % rows
    for slot in range(0 if across else AROUND):
        x, y = column + slot % 3 - 1, down + slot // 3 - 1
        inside = min(x, y) >= 0 and x < crop[ScaledCrop.columns] and y < rows
        neighbours[tile, slot] = starts[index] + x * rows + y if inside else NONE
    own[CellColumn.image] = band[Band.image] if crop[ScaledCrop.columns] else NONE
    if crop[ScaledCrop.columns] == 0:
        return
    pitch, level = crop[ScaledCrop.pitch], Int(0)
    u = pitch * ((2 * column - crop[ScaledCrop.columns]) * TILE // 2 + across * CELL + CELL // 2)
    own[CellColumn.x], own[CellColumn.y] = place(band, u, pitch * (2 * down - rows) * TILE // 2)
    own[CellColumn.dx], own[CellColumn.dy] = turned(pitch << STEP_BITS, 0, angle_at(band, u))
    while pitch >> level >= 3 * PIXEL // 2:
        level += 1
    own[CellColumn.level] = min(level, pictures[band[Band.image], Picture.levels] - 1)
    _standardise(own, channels[index])

    scale = clamp(pitch // 8 - PIXEL // 8, -BLANK, BLANK // 2)
    past_end = clamp(32 * (abs(u) - band[Band.length] // 2) // band[Band.height], -16, 48)
    known = _BLANKS + (past_end << (8 * _PAST_END)) + (scale << (8 * _SCALE))
    for cell in range(TILE_CELLS):
        below = ((2 * (down * TILE_CELLS + cell) + 1) * 4 >> (rows - 1)) - 4 * TILE_CELLS
        cells[tile, cell, across, _COLOURS] = _BLANKS
        cells[tile, cell, across, _KNOWN] = known + below


def _standardise(own: Row[Any], channels: Table[Channel]) -> None:
    """Set the means and gains that make ink dark. Colour has half the range, so counts twice."""
    colours = channels[1, Channel.variance] + channels[2, Channel.variance]
    deviation = square_root(channels[0, Channel.variance] + 4 * colours)
    gain = (_DEVIATION << 12) // (deviation + 16 * _NOISE)
    for channel in range(len(channels)):
        colour, sign = min(channel, 1), 1 if channels[channel, Channel.rise] >= 0 else -1
        own[CellColumn.grey + channel] = 16 * channels[channel, Channel.mean] + 128 * PIXEL * colour
        own[CellColumn.grey_gain + channel] = sign * (gain << colour)
