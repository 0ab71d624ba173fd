"""Labels the cores in the network's map, and sums what it says of each.

The map has a *dot* for every 2 x 2 pixels of a level. A step here takes one row of a tile's dots.
"""

from typing import Any, NamedTuple

import numpy as np

from gputext.backends.columns import TILE, Lying, Region
from gputext.backends.protocol import Canvas, Labels
from gputext.methods.contrast.find.answers import LEAST_HEIGHT, Place, Trait
from gputext.methods.contrast.find.looking import Map
from gputext.methods.contrast.find.tiles import Grid, Tile, number_of
from gputext.methods.contrast.scene import UNIT, Scene
from gputext.tables import NONE, Array, Columns, Links, Row, Span, Table, Whole, add_to, raise_to

DOTS = TILE // 2  # in the side of a tile
LEAST_CORE = -UNIT // 2  # the evidence from which a dot is in a core
_FULL_WEIGHT = 2 * UNIT  # of a dot. Weaker ones weigh less, which places a core within a dot


class Sums(Columns):
    """Over a core's dots, each times its weight. Places are in dots, from its box's corner."""

    weight = "of all together"
    x = "dots"
    y = "dots"
    xx = "square dots"
    xy = "square dots"
    yy = "square dots"
    surety = "the network's evidence"
    peak = "the greatest such evidence above LEAST_CORE; no sum"
    height = "of `Place`"
    height2 = "the same, squared"
    text = "of `Place`"
    cut_off = "dots beside a tile that was not looked at, unweighted"


class Cores(NamedTuple):
    """A `Region`, its `Sums` and its sums of `Trait` for each core, whose plane is its grid.

    `owners` has the core of each dot, or NONE, in a row for each row of a tile.
    """

    canvas: Canvas
    labels: Labels
    regions: Table[Region]
    sums: Table[Sums]
    traits: Table[Trait]
    owners: Array


def label_cores(scene: Scene, found: Map) -> Cores:
    """One sync."""
    backend, run, tiles, rows = (
        scene.backend,
        scene.backend.run,
        found.tiles,
        len(found.tiles) * DOTS,
    )
    sizes = np.where(found.read[:, None], DOTS * found.plan[:, [Grid.across, Grid.down]], 1)
    canvas = backend.contrast.canvas(sizes)
    run(_paint_dots, rows, tiles, found.grids, found.places, canvas.frames, canvas.pixels)
    labels, regions = backend.label(canvas.planes)
    numbers, owners = (
        backend.contrast.region_pixels(labels),
        backend.xp.empty((rows, DOTS), np.int32),
    )
    run(_own_dots, rows, tiles, canvas.frames, canvas.pixels, numbers, owners)
    sums, traits = backend.table(len(regions), Sums), backend.table(len(regions), Trait)
    run(_add_dots, rows, tiles, owners, found.places, found.traits, regions, sums, traits)
    run(_note_edges, len(tiles), tiles, found.grids, found.neighbours, owners, sums)
    return Cores(canvas, labels, regions, sums, traits, owners)


def first_dot(tiles: Table[Tile], row: Whole) -> tuple[Whole, Whole]:
    """Where a row of a tile's dots starts in its grid."""
    tile = tiles[row // DOTS]
    return tile[Tile.column] * DOTS, tile[Tile.row] * DOTS + row % DOTS


def _first_pixel(tiles: Table[Tile], frames: Table[Lying], row: Whole) -> Whole:
    frame = frames[tiles[row // DOTS, Tile.grid]]
    left, y = first_dot(tiles, row)
    return frame[Lying.start] + y * frame[Lying.stride] + left


def _evidence_at(places: Array, row: Whole, x: Whole) -> Whole:
    return Whole(places[row // DOTS, row % DOTS >> 1, x >> 1, 2 * (row & 1) + (x & 1)])


def _paint_dots(
    row: Whole,
    tiles: Table[Tile],
    grids: Table[Grid],
    places: Array,
    frames: Table[Lying],
    pixels: Array,
) -> None:
    grid, start = grids[tiles[row // DOTS, Tile.grid]], _first_pixel(tiles, frames, row)
    left, y = first_dot(tiles, row)
    if 2 * y < grid[Grid.height] and grid[Grid.height] >= LEAST_HEIGHT:
        for x in range(min((grid[Grid.width] + 1) // 2 - left, DOTS)):
            pixels[start + x] = np.uint8(_evidence_at(places, row, x) > LEAST_CORE)


def _own_dots(
    row: Whole,
    tiles: Table[Tile],
    frames: Table[Lying],
    pixels: Array,
    numbers: Array,
    owners: Array,
) -> None:
    start = _first_pixel(tiles, frames, row)
    for x in range(DOTS):
        owners[row, x] = numbers[start + x] if pixels[start + x] else np.int32(NONE)


def _add_dots(
    row: Whole,
    tiles: Table[Tile],
    owners: Array,
    places: Array,
    traits: Array,
    regions: Table[Region],
    sums: Table[Sums],
    trait_sums: Table[Any],
) -> None:
    (left, y), start = first_dot(tiles, row), Whole(0)
    while start < DOTS:
        core, end = Whole(owners[row, start]), run_end(owners[row], start)
        if core != NONE:
            corner = left - regions[core, Region.x0], y - regions[core, Region.y0]
            _add_places(sums[core], places, row, (start, end), corner)
            _add_answers(sums[core], places, row, (start, end))
            for column in range(len(trait_sums[core])):
                total = Whole(0)
                for x in range(start, end):
                    trait = Whole(traits[row // DOTS, row % DOTS >> 2, x >> 2, column])
                    total += _weight_at(places, row, x) * trait
                add_to(trait_sums[core], column, total)
        start = end


def run_end(owners: Array, start: Whole) -> Whole:
    """Past the dots in a row that have one owner. They pool their sums, as atomics are slow."""
    end = start + 1
    while end < DOTS and owners[min(end, DOTS - 1)] == owners[start]:
        end += 1
    return end


def _weight_at(places: Array, row: Whole, x: Whole) -> Whole:
    return min(_evidence_at(places, row, x) - LEAST_CORE, _FULL_WEIGHT)


def _add_places(
    sums: Row[Sums], places: Array, row: Whole, run: Span, corner: tuple[Whole, Whole]
) -> None:
    (left, y), weights, xs, xxs = corner, Whole(0), Whole(0), Whole(0)
    for dot in range(run[0], run[1]):
        weight, x = _weight_at(places, row, dot), left + dot
        weights, xs, xxs = weights + weight, xs + weight * x, xxs + weight * x * x
    add_to(sums, Sums.weight, weights)
    add_to(sums, Sums.x, xs)
    add_to(sums, Sums.y, weights * y)
    add_to(sums, Sums.xx, xxs)
    add_to(sums, Sums.xy, xs * y)
    add_to(sums, Sums.yy, weights * y * y)


def _add_answers(sums: Row[Sums], places: Array, row: Whole, run: Span) -> None:
    surety, peak, heights, squares, text = Whole(0), Whole(0), Whole(0), Whole(0), Whole(0)
    for x in range(run[0], run[1]):
        evidence, weight = _evidence_at(places, row, x), _weight_at(places, row, x)
        place = places[row // DOTS, row % DOTS >> 1, x >> 1]
        height = Whole(place[Place.height])
        surety, peak = surety + weight * evidence, max(peak, evidence - LEAST_CORE)
        heights, squares = heights + weight * height, squares + weight * height * height
        text += weight * Whole(place[Place.text])
    add_to(sums, Sums.surety, surety)
    raise_to(sums, Sums.peak, peak)
    add_to(sums, Sums.height, heights)
    add_to(sums, Sums.height2, squares)
    add_to(sums, Sums.text, text)


def _note_edges(
    row: Whole,
    tiles: Table[Tile],
    grids: Table[Grid],
    neighbours: Links,
    owners: Array,
    sums: Table[Sums],
) -> None:
    """A step for each tile. A core fades before an edge, so the dots near that are counted."""
    tile = tiles[row]
    for slot in range(1, 8, 2):
        right, down = slot % 3 - 1, slot // 3 - 1
        number = number_of(grids[tile[Tile.grid]], tile[Tile.column] + right, tile[Tile.row] + down)
        if number != NONE and neighbours[row, slot] == NONE:
            edge = Whole(DOTS - 2 if right + down > 0 else 1)
            for along in range(DOTS):
                core = Whole(
                    owners[row * DOTS + (edge if down else along), along if down else edge]
                )
                if core != NONE:
                    add_to(sums[core], Sums.cut_off, 1)
