"""Runs the finding network over the pyramid: a first look at all of it, and then a closer one."""

from typing import NamedTuple

import numpy as np

from gputext.backends.columns import AROUND, TILE_CELLS, Tile
from gputext.methods.contrast.find.paper import TONES, count_tones, on_paper
from gputext.methods.contrast.find.tiles import Grid, ask_closer, link_tile, place_tile, plan_grids
from gputext.methods.contrast.scene import Scene
from gputext.tables import NONE, Array, Table

USUAL_CONTRAST = 16  # the `min_contrast` at which differences enter the network as they are
USUAL_GAIN = 16  # sixteenths


class Map(NamedTuple):
    """The network's answers in the tiles that it read, and the `features` that its last layer took.

    `plan` is `grids` on the host, and `read` says there which of those have any such tile.
    """

    plan: Array
    read: Array
    on_paper: Array  # on the host: whether each image shows text on plain paper
    first_looks: Array  # each image's finest grid that was looked at whole
    grids: Table[Grid]
    row_of_number: Array  # NONE for a tile that was not asked for
    features: list[Array]  # of each look
    tiles: Table[Tile]
    contrasts: Array
    traits: Array
    places: Array


def look(scene: Scene, min_contrast: int, quick: bool) -> Map:
    """One sync."""
    backend, xp, plan = scene.backend, scene.backend.xp, plan_grids(scene.images.shapes, quick)
    counts = plan[:, Grid.across] * plan[:, Grid.down]
    grids, row_of_number = xp.asarray(plan), xp.full(int(counts.sum()), NONE)
    gain, images = USUAL_GAIN * USUAL_CONTRAST // min_contrast, len(scene.images.shapes)
    features: list[Array] = []

    def look_at(wanted: Array) -> tuple[Array, ...]:
        numbers = xp.asarray(wanted.nonzero()[0])
        count = len(numbers)
        tiles, neighbours = xp.empty((count, len(Tile)), int), xp.empty((count, AROUND), int)
        backend.run(place_tile, count, numbers, grids, tiles, row_of_number)
        cells, contrasts = backend.contrast.fill_cells(scene.pyramids, tiles, gain)
        backend.run(link_tile, count, tiles, grids, row_of_number, contrasts, neighbours)
        last, traits, places = backend.contrast.convolve(scene.fitted.finder, cells, neighbours)
        features.append(last)
        return cells, tiles, contrasts, traits, places

    cells, *first = look_at((plan[:, Grid.closer] == 0).repeat(counts))
    tiles, contrasts, _, places = first
    asked, tones = xp.zeros(len(row_of_number), bool), xp.zeros((images, 3, TONES), int)
    backend.run(ask_closer, len(tiles) * TILE_CELLS, tiles, grids, contrasts, places, asked)
    backend.run(count_tones, len(tiles), tiles, grids, contrasts, cells, places, tones)
    asked, tones = backend.download([asked, tones])
    read = (plan[:, Grid.closer] == 0) | np.logical_or.reduceat(asked, plan[:, Grid.first])
    if asked.any():
        first = [xp.concatenate(both) for both in zip(first, look_at(asked)[1:], strict=True)]
    first_looks = xp.asarray(np.flatnonzero(plan[:, Grid.closer] == 1) + 1)
    return Map(plan, read, on_paper(tones), first_looks, grids, row_of_number, features, *first)
