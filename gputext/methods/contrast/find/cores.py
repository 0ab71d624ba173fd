"""Labels the cores in the network's map, and sums what it says of each.

The map has a *dot* for every 2 x 2 pixels of a level. A step here takes one row of a tile's dots.
"""

from typing import Any, NamedTuple

import numpy as np

from gputext.backends.columns import TILE, TILE_CELLS, Lying, Region, Tile
from gputext.backends.protocol import Canvas, Labels
from gputext.methods.contrast.find.answers import LEAST_HEIGHT, Place, Trait
from gputext.methods.contrast.find.looking import Map
from gputext.methods.contrast.find.tiles import FLAT, Grid, number_of
from gputext.methods.contrast.scene import UNIT, Scene
from gputext.tables import NONE, Array, Columns, Row, Span, Table, Whole, Wholes, add_to, raise_to

DOTS = TILE // 2  # in the side of a tile
LEAST_CORE = -UNIT // 2  # the evidence from which a dot is in a core
_FULL_WEIGHT = 2 * UNIT  # of a dot. Weaker ones weigh less, which places a core within a dot
_BYTES = 0x01010101
_TRAITS = len(Trait)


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


class DotRow(Columns):
    """A row of a tile's dots. All but `inside` are filled in only if that is not 0."""

    inside = "a bit for each of its dots, from the lowest, that is set if the dot is in a core"
    start = "index of its first dot on the canvas"
    x = "of that dot in its grid"
    y = "of that dot in its grid"
    level = "of its grid"


class Cores(NamedTuple):
    """A `Region`, its `Sums` and its sums of `Trait` for each core, whose plane is its grid."""

    canvas: Canvas
    labels: Labels
    regions: Table[Region]
    sums: Table[Sums]
    traits: Table[Trait]
    dots: Table[DotRow]
    owners: Array  # laid out as the canvas: the core of each dot that is in one


def label_cores(scene: Scene, found: Map) -> Cores:
    """One sync."""
    backend, run, tiles = scene.backend, scene.backend.run, found.tiles
    sizes = np.where(found.read[:, None], DOTS * found.plan[:, [Grid.across, Grid.down]], 1)
    canvas, count = backend.contrast.canvas(sizes), len(tiles) * DOTS
    dots, words = backend.xp.empty((count, len(DotRow)), int), found.places.view(np.uint32)
    frames, pixels = canvas.frames, canvas.pixels
    run(_paint_dots, count // 2, tiles, found.grids, found.contrasts, words, frames, pixels, dots)
    labels, regions = backend.label(canvas.planes)
    owners = backend.contrast.region_pixels(labels)
    sums, traits = backend.table(len(regions), Sums), backend.table(len(regions), Trait)
    run(_add_dots, count, dots, owners, found.places, found.traits, regions, sums, traits)
    run(_note_edges, len(tiles), tiles, found.grids, found.row_of_number, dots, owners, sums)
    return Cores(canvas, labels, regions, sums, traits, dots, owners)


def next_run(inside: Whole, start: Whole) -> Span:
    """The first stretch of set bits from `start` on, of which there must be one."""
    while not (inside >> start) & 1:
        start += 1
    end = start + 1
    while (inside >> end) & 1:
        end += 1
    return start, end


def _evidence_at(places: Array, row: Whole, x: Whole) -> Whole:
    return Whole(places[row // DOTS, row % DOTS >> 1, x >> 1, 2 * (row & 1) + (x & 1)])


def _paint_dots(
    row: Whole,
    tiles: Table[Tile],
    grids: Table[Grid],
    contrasts: Wholes,
    places: Array,
    frames: Table[Lying],
    pixels: Array,
    dots: Table[DotRow],
) -> None:
    """A step for each row of cells, whose four dots each come as one word of `places`."""
    index, upper, lower = row // TILE_CELLS, Whole(0), Whole(0)
    for x in range(TILE_CELLS if contrasts[index] > FLAT else 0):
        four = Whole(places[index, row % TILE_CELLS, x, 0])
        # The high bit of each byte says whether that byte is over LEAST_CORE.
        over = (((four & (127 * _BYTES)) + (-1 - LEAST_CORE) * _BYTES) | ~four) & (128 * _BYTES)
        upper |= (((over >> 7) | (over >> 14)) & 3) << (2 * x)
        lower |= (((over >> 23) | (over >> 30)) & 3) << (2 * x)
    for half in range(2):
        own, tile = dots[2 * row + half], tiles[index]
        own[DotRow.inside] = lower if half else upper
        if own[DotRow.inside]:
            own[DotRow.x], own[DotRow.level] = tile[Tile.column] * DOTS, tile[Tile.level]
            own[DotRow.y] = tile[Tile.row] * DOTS + (2 * row + half) % DOTS
            _paint_row(own, grids[tile[Tile.grid]], frames[tile[Tile.grid]], pixels)


def _paint_row(own: Row[DotRow], grid: Row[Grid], frame: Row[Lying], pixels: Array) -> None:
    """Dots past the image's edge are in no core."""
    seen = 2 * own[DotRow.y] < grid[Grid.height] and grid[Grid.height] >= LEAST_HEIGHT
    count = min((grid[Grid.width] + 1) // 2 - own[DotRow.x], DOTS) if seen else 0
    inside = own[DotRow.inside] & ((1 << count) - 1)
    start = frame[Lying.start] + own[DotRow.y] * frame[Lying.stride] + own[DotRow.x]
    own[DotRow.inside], own[DotRow.start] = inside, start
    for x in range(DOTS):
        pixels[start + x] = np.uint8((inside >> x) & 1)


def _add_dots(
    row: Whole,
    dots: Table[DotRow],
    owners: Array,
    places: Array,
    traits: Array,
    regions: Table[Region],
    sums: Table[Sums],
    trait_sums: Table[Any],
) -> None:
    """The dots of a run pool their sums, as atomics are slow."""
    own, end = dots[row], Whole(0)
    while own[DotRow.inside] >> end:
        start, end = next_run(own[DotRow.inside], end)
        core = Whole(owners[own[DotRow.start] + start])
        corner = own[DotRow.x] - regions[core, Region.x0], own[DotRow.y] - regions[core, Region.y0]
        _add_places(sums[core], places, row, (start, end), corner)
        _add_answers(sums[core], places, row, (start, end))
        for cell in range(start >> 2, (end + 3) >> 2):
            weight, trait = Whole(0), traits[row // DOTS, row % DOTS >> 2, cell]
            for x in range(max(start, 4 * cell), min(end, 4 * cell + 4)):
                weight += _weight_at(places, row, x)
            for column in range(_TRAITS):
                add_to(trait_sums[core], column, weight * Whole(trait[column]))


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
    row_of_number: Wholes,
    dots: Table[DotRow],
    owners: Array,
    sums: Table[Sums],
) -> None:
    """A step for each tile. A core fades before an edge, so the dots near that are counted."""
    tile = tiles[row]
    for slot in range(1, 8, 2):
        right, down = slot % 3 - 1, slot // 3 - 1
        number = number_of(grids[tile[Tile.grid]], tile[Tile.column] + right, tile[Tile.row] + down)
        if number != NONE and row_of_number[max(number, 0)] == NONE:
            edge = Whole(DOTS - 2 if right + down > 0 else 1)
            for along in range(DOTS):
                own, x = dots[row * DOTS + (edge if down else along)], along if down else edge
                if (own[DotRow.inside] >> x) & 1:
                    add_to(sums[Whole(owners[own[DotRow.start] + x])], Sums.cut_off, 1)
