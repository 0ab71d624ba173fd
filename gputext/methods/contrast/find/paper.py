"""Tells from the first look which images show text on plain paper."""

from gputext.backends.columns import BLANK, MEAN_GREY, TILE_CELLS, Tile
from gputext.methods.contrast.find.outputs import CellOutput
from gputext.methods.contrast.find.tiles import FLAT, Grid
from gputext.tables import Array, Int, Ints, Table, add_to

TONES = 16  # bins of grey
_LIGHTEST, _DARKEST, _TEXT = range(3)  # an image's rows of counts
PLAIN = 60  # the share from which an image is a page of plain paper


def count_tones(
    row: Int,
    tiles: Table[Tile],
    grids: Table[Grid],
    contrasts: Ints,
    cells: Array,
    cell_outputs: Array,
    counts: Array,
) -> None:
    """Count the finest tiles by their lightest and darkest cell, and those with text."""
    if grids[tiles[row, Tile.grid] - 1, Grid.closer] != 1:
        return
    own, read = counts[tiles[row, Tile.image]], contrasts[row] > FLAT
    lightest, darkest, text = Int(0), Int(2 * BLANK - 1), Int(0)
    for y in range(TILE_CELLS if read else 1):
        for x in range(TILE_CELLS):
            if cells[row, y, x, MEAN_GREY + 1] != BLANK:  # else it lies past the image
                grey = Int(cells[row, y, x, MEAN_GREY])
                lightest, darkest = max(lightest, grey), min(darkest, grey)
                text |= Int(read and cell_outputs[row, y, x, CellOutput.text] > 0)
    add_to(own[_LIGHTEST], lightest * TONES // (2 * BLANK), 1)
    add_to(own[_DARKEST], darkest * TONES // (2 * BLANK), 1)
    add_to(own[_TEXT], 0, text)


def paper_shares(counts: Array) -> Array:
    """On the host, the hundredths of each image's tiles that show its paper; 0 if it has no text.

    Paper is of one tone, or of two that are next to each other.
    """
    tones = counts[:, :_TEXT]
    usual = (tones[..., 1:] + tones[..., :-1]).max(axis=(1, 2))
    return 100 * usual // tones[:, 0].sum(axis=1) * (counts[:, _TEXT, 0] > 0)
