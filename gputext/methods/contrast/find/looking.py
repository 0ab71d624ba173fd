"""Runs the finding network over the pyramid: a first look at all of it, and then a closer one."""

from typing import NamedTuple

import numpy as np

from gputext.backends.columns import AROUND, CELL_VALUES, TILE_CELLS
from gputext.methods.contrast.find.cells import fill_cells, squeezing
from gputext.methods.contrast.find.tiles import (
    Grid,
    Tile,
    ask_closer,
    link_tile,
    place_tile,
    plan_grids,
)
from gputext.methods.contrast.scene import Scene
from gputext.tables import NONE, Array, Table


class Map(NamedTuple):
    """The network's answers in the tiles that it read, and the `features` that its last layer took.

    `plan` is `grids` on the host, and `read` says there which of those have any such tile.
    """

    plan: Array
    read: Array
    grids: Table[Grid]
    tiles: Table[Tile]
    neighbours: Array  # only whether there is one still counts
    features: Array
    traits: Array
    places: Array


def look(scene: Scene, min_contrast: int, quick: bool) -> Map:
    """One sync."""
    backend, xp, plan = scene.backend, scene.backend.xp, plan_grids(scene.images.shapes, quick)
    counts = plan[:, Grid.across] * plan[:, Grid.down]
    grids, firsts = xp.asarray(plan), xp.asarray(np.append(0, counts.cumsum()))
    squeezed, row_of_number = xp.asarray(squeezing(min_contrast)), xp.full(int(counts.sum()), NONE)

    def look_at(wanted: Array) -> tuple[Array, ...]:
        numbers = xp.asarray(wanted.nonzero()[0])
        count, pyramids = len(numbers), scene.pyramids
        tiles, neighbours = backend.table(count, Tile), xp.empty((count, AROUND), np.int64)
        backend.run(place_tile, count, numbers, firsts, grids, tiles, row_of_number)
        backend.run(link_tile, count, tiles, grids, row_of_number, neighbours)
        cells = xp.empty((count, TILE_CELLS, TILE_CELLS, CELL_VALUES), np.int8)
        rows, words = count * TILE_CELLS, cells.view(np.int64)
        pixels, pictures, planes = pyramids.pixels, pyramids.pictures, pyramids.planes
        backend.run(fill_cells, rows, tiles, pixels, pictures, planes, squeezed, words)
        *_, features, traits, places = backend.contrast.convolve(
            scene.fitted.finder, cells, neighbours
        )
        return tiles, neighbours, features, traits, places

    first = tiles, *_, places = look_at((plan[:, Grid.closer] == 0).repeat(counts))
    asked = xp.zeros(len(row_of_number), bool)
    backend.run(ask_closer, len(tiles) * TILE_CELLS, tiles, grids, places, asked)
    (asked,) = backend.download([asked])
    read = (plan[:, Grid.closer] == 0) | np.logical_or.reduceat(asked, plan[:, Grid.first])
    return Map(plan, read, grids, *map(xp.concatenate, zip(first, look_at(asked), strict=True)))
