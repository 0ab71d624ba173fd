"""Which tiles of the pyramid the detector looks at: all small ones, and then those it asks for."""

import math
from collections.abc import Sequence

import numpy as np

from gputext.backends.columns import CELL, TILE, TILE_CELLS, Tile
from gputext.methods.contrast.context import UNIT
from gputext.methods.contrast.find.outputs import LEAST_HEIGHT, CellOutput
from gputext.tables import NONE, Array, Columns, Int, Ints, Links, Row, Table

CLOSER = 2  # levels below the first look, which are seen only where that asks for them
FLAT = 5  # a tile of no more contrast holds no text, so the detector does not read it

_LARGE = 5_000_000  # pixels, from which the first look is at a quarter of the size and not half
_QUICK = 600_000  # pixels, at the most, in the finest level of a quick look
_SMALLEST = 24  # pixels in the longer side of the last level
# The logit from which a cell asks for one level closer, and for two. The first is at long odds,
# since from afar a lone letter hardly shows.
_ONE_CLOSER, _TWO_CLOSER = -2 * UNIT, UNIT
_AROUND = 2  # pixels of the closer level around an asking cell that are seen too


class Grid(Columns):
    """The tiles of one level of one image. An image's grids follow one another, finest first."""

    image = "row of its image"
    level = "how often the image was halved, from ENLARGED on"
    finest = "the level of its image's first grid"
    closer = "how many levels it lies below the first look, or 0"
    width = "pixels"
    height = "pixels"
    across = "tiles"
    down = "tiles"
    first = "number of its first tile, among those of all grids"


def quick_level(pixels: int) -> int:
    """The finest level of an image at which a quick look may look."""
    return math.ceil(math.log2(pixels / _QUICK) / 2)


def plan_grids(shapes: Sequence[tuple[int, int]], quick: bool) -> Array:
    """On the host, a `Grid` for each level of each image that could hold a line."""
    grids, first = [], 0
    for image, (full_height, full_width) in enumerate(shapes):
        start = 1 + (full_height * full_width >= _LARGE)
        finest = start - CLOSER
        if quick:
            finest = max(finest, quick_level(full_height * full_width))
            start = max(start, finest + 1)
        for level in range(finest, max(full_height, full_width).bit_length() + start + 1):
            width, height = (-(-2 * side >> (level + 1)) for side in (full_width, full_height))
            if level > start and (
                max(width, height) < _SMALLEST or min(width, height) < LEAST_HEIGHT
            ):
                break
            across, down = -(-width // TILE), -(-height // TILE)
            closer = max(start - level, 0)
            grids.append((image, level, finest, closer, width, height, across, down, first))
            first += across * down
    return np.array(grids, np.int64)


def number_of(grid: Row[Grid], column: Int, row: Int) -> Int:
    """A tile's number, or NONE past the grid's edge."""
    inside = min(column, row) >= 0 and column < grid[Grid.across] and row < grid[Grid.down]
    return grid[Grid.first] + row * grid[Grid.across] + column if inside else Int(NONE)


def place_tile(
    row: Int,
    earlier: Int,
    numbers: Array,
    grids: Table[Grid],
    tiles: Table[Tile],
    row_of_number: Ints,
) -> None:
    """Find the grid, column and row of the tile with a number. `earlier` tiles were seen before."""
    index, past = Int(0), Int(len(grids))
    while past - index > 1:
        middle = (index + past) >> 1
        if grids[middle, Grid.first] <= numbers[row]:
            index = middle
        else:
            past = middle
    tile, grid, within = tiles[row], grids[index], numbers[row] - grids[index, Grid.first]
    tile[Tile.grid], tile[Tile.image], tile[Tile.level] = index, grid[Grid.image], grid[Grid.level]
    tile[Tile.column], tile[Tile.row] = within % grid[Grid.across], within // grid[Grid.across]
    row_of_number[numbers[row]] = earlier + row


def link_tile(
    row: Int,
    earlier: Int,
    tiles: Table[Tile],
    grids: Table[Grid],
    row_of_number: Ints,
    contrasts: Ints,
    neighbours: Links,
) -> None:
    """List the tiles around one, and itself. Flat ones are left out."""
    tile = tiles[row]
    for slot in range(len(neighbours[row])):
        column, down = tile[Tile.column] + slot % 3 - 1, tile[Tile.row] + slot // 3 - 1
        number = number_of(grids[tile[Tile.grid]], column, down)
        other = NONE if number == NONE else row_of_number[max(number, 0)]
        read = other != NONE and contrasts[max(other - earlier, 0)] > FLAT
        neighbours[row, slot] = other - earlier if read else Int(NONE)


def ask_closer(
    row: Int,
    tiles: Table[Tile],
    grids: Table[Grid],
    contrasts: Ints,
    cell_outputs: Array,
    asked: Array,
) -> None:
    """Mark the finer tiles under a row of cells, where those ask for a closer look."""
    tile, y = tiles[row // TILE_CELLS], row % TILE_CELLS
    index = tile[Tile.grid]
    if grids[index - 1, Grid.closer] != 1 or contrasts[row // TILE_CELLS] <= FLAT:
        return
    closest = index - (tile[Tile.level] - grids[index, Grid.finest])
    for x in range(TILE_CELLS):
        place = cell_outputs[row // TILE_CELLS, y, x]
        left, top = tile[Tile.column] * TILE + x * CELL, tile[Tile.row] * TILE + y * CELL
        if place[CellOutput.closer] >= _ONE_CLOSER:
            _ask_around(grids[index - 1], left, top, asked)
            if place[CellOutput.closest] >= _TWO_CLOSER:
                _ask_around(grids[closest], left, top, asked)


def _ask_around(grid: Row[Grid], left: Int, top: Int, asked: Array) -> None:
    zoom = 1 << grid[Grid.closer]
    for row in range((top * zoom - _AROUND) // TILE, ((top + CELL) * zoom + _AROUND) // TILE + 1):
        first, last = left * zoom - _AROUND, (left + CELL) * zoom + _AROUND
        for column in range(first // TILE, last // TILE + 1):
            number = number_of(grid, column, row)
            if number != NONE:
                asked[number] = True
