"""Runs the detector coarse to fine: a first look at all small levels, then closer where it asks."""

from typing import NamedTuple

import numpy as np

from gputext.backends.columns import AROUND, TILE_CELLS, Tile
from gputext.methods.contrast.context import Context
from gputext.methods.contrast.find.paper import PLAIN, TONES, count_tones, paper_shares
from gputext.methods.contrast.find.tiles import Grid, ask_closer, link_tile, place_tile, plan_grids
from gputext.tables import NONE, Array, Table

USUAL_CONTRAST = 16  # the `min_contrast` at which differences enter the detector as they are
USUAL_GAIN = 16  # sixteenths


class Maps(NamedTuple):
    """The detector's outputs for the tiles that it looked at. The first three are on the host."""

    plan: Array  # a copy of `grids`
    read: Array  # whether each grid has any such tile
    on_paper: Array  # whether each image shows text on plain paper
    papers: Array  # the share of each image that is paper
    first_looks: Array  # each image's finest grid that was looked at whole
    grids: Table[Grid]
    row_of_number: Array  # in `tiles`, or NONE for a tile that was not looked at
    activations: list[Array]  # what the last layer took in each look, for fitting
    tiles: Table[Tile]
    contrasts: Array
    line_outputs: Array
    cell_outputs: Array


def run_detector(context: Context, min_contrast: int, quick: bool) -> Maps:
    """Predict the shrunk mask and the other outputs. Between the looks it waits for the device."""
    backend, xp, pixels = context.backend, context.backend.xp, context.backend.contrast
    plan = plan_grids(context.images.shapes, quick)
    counts, is_first = plan[:, Grid.across] * plan[:, Grid.down], plan[:, Grid.closer] == 0
    firsts = np.flatnonzero(plan[:, Grid.closer] == 1) + 1
    tables = plan, np.full(counts.sum(), NONE), firsts, is_first.repeat(counts).nonzero()[0]
    grids, row_of_number, first_looks, first_numbers = backend.upload(tables)
    gain, activations = USUAL_GAIN * USUAL_CONTRAST // min_contrast, []

    def look_at(numbers: Array, earlier: int = 0) -> tuple[Array, ...]:
        count = len(numbers)
        tiles, neighbours = xp.empty((count, len(Tile)), int), xp.empty((count, AROUND), int)
        backend.run(place_tile, count, earlier, numbers, grids, tiles, row_of_number)
        cells, contrasts = pixels.fill_cells(context.pyramids, tiles, gain)
        backend.run(link_tile, count, earlier, tiles, grids, row_of_number, contrasts, neighbours)
        last, *outputs = pixels.convolve(context.fitted.detector, cells, neighbours)
        activations.append(last)
        return cells, tiles, contrasts, *outputs

    cells, *seen = look_at(first_numbers)
    tiles, contrasts, _, outputs = seen
    asked, tones = xp.zeros(len(row_of_number), bool), xp.zeros((len(firsts), 3, TONES), int)
    backend.run(ask_closer, len(tiles) * TILE_CELLS, tiles, grids, contrasts, outputs, asked)
    backend.run(count_tones, len(tiles), tiles, grids, contrasts, cells, outputs, tones)
    asked, tones = backend.download([asked, tones])
    papers = paper_shares(tones)
    numbers, shares = backend.upload([asked.nonzero()[0], papers])
    if len(numbers):
        _, *closer = look_at(numbers, len(tiles))
        seen = [*map(backend.concatenate, zip(seen, closer, strict=True))]
    read = is_first | np.logical_or.reduceat(asked, plan[:, Grid.first])
    planned = first_looks, grids, row_of_number
    return Maps(plan, read, papers >= PLAIN, shares, *planned, activations, *seen)
