"""Labels the text kernels in the shrunk mask, and pools the detector's outputs over each.

Pixels here are those of the mask. Most steps take one row of a tile's pixels.
"""

from typing import Any, NamedTuple

import numpy as np

from gputext.backends.columns import TILE, TILE_CELLS, Region, Strided, Tile
from gputext.backends.protocol import Canvas, Labels
from gputext.methods.contrast.context import UNIT, Context
from gputext.methods.contrast.find.detector import Maps
from gputext.methods.contrast.find.outputs import LEAST_HEIGHT, CellOutput, LineOutput
from gputext.methods.contrast.find.tiles import FLAT, Grid, number_of
from gputext.tables import NONE, Array, Columns, Int, Ints, Row, Span, Table, add_to, raise_to

SIDE = TILE // 2  # pixels of the mask in the side of a tile
LEAST_LOGIT = -UNIT // 2  # the logit from which a pixel is in a text kernel
_FULL_WEIGHT = 2 * UNIT  # weaker pixels weigh less, which places a line to a fraction of a pixel
_BYTES = 0x01010101
_LINE_OUTPUTS = len(LineOutput)


class Sums(Columns):
    """Over a text kernel's pixels, each times its weight. Places count from its box's corner."""

    weight = "of all together"
    x = "pixels"
    y = "pixels"
    xx = "square pixels"
    xy = "square pixels"
    yy = "square pixels"
    mask_logit = "the detector's logit"
    peak = "the greatest such logit above LEAST_LOGIT; no sum"
    height = "of `CellOutput`"
    height2 = "the same, squared"
    text = "of `CellOutput`"
    cut_off = "pixels beside a tile that was not looked at, unweighted"


class MaskRow(Columns):
    """A row of a tile's pixels. All but `inside` are filled in only if that is not 0."""

    inside = "a bit for each pixel, from the lowest, that is set if it is in a text kernel"
    start = "index of its first pixel on the canvas"
    x = "of that pixel in its grid"
    y = "of that pixel in its grid"
    level = "of its grid"


class TextKernels(NamedTuple):
    """The first tables have a row for each text kernel. A region's plane is its grid."""

    canvas: Canvas
    labels: Labels
    regions: Table[Region]
    sums: Table[Sums]
    line_sums: Table[LineOutput]
    rows: Table[MaskRow]
    owners: Array  # laid out as the canvas: the text kernel of each pixel that is in one


def label_text_kernels(context: Context, maps: Maps) -> TextKernels:
    """Threshold each level's mask, label it, and pool the outputs over each region."""
    backend, run, tiles, grids = context.backend, context.backend.run, maps.tiles, maps.grids
    sizes = np.where(maps.read[:, None], SIDE * maps.plan[:, [Grid.across, Grid.down]], 1)
    canvas, count = backend.contrast.canvas(sizes), len(tiles) * SIDE
    rows, words = backend.xp.empty((count, len(MaskRow)), int), maps.cell_outputs.view(np.uint32)
    frames, pixels = canvas.frames, canvas.pixels
    run(_paint_mask, count // 2, tiles, grids, maps.contrasts, words, frames, pixels, rows)
    labels, regions = backend.label(canvas.planes)
    owners = backend.contrast.region_pixels(labels)
    sums, line_sums = backend.table(len(regions), Sums), backend.table(len(regions), LineOutput)
    outputs = maps.cell_outputs, maps.line_outputs
    run(_add_runs, count, rows, owners, *outputs, regions, sums, line_sums)
    run(_note_edges, len(tiles), tiles, grids, maps.row_of_number, rows, owners, sums)
    return TextKernels(canvas, labels, regions, sums, line_sums, rows, owners)


def next_run(inside: Int, start: Int) -> Span:
    """The first stretch of set bits from `start` on, of which there must be one."""
    while not (inside >> start) & 1:
        start += 1
    end = start + 1
    while (inside >> end) & 1:
        end += 1
    return start, end


def _logit_at(outputs: Array, row: Int, x: Int) -> Int:
    return Int(outputs[row // SIDE, row % SIDE >> 1, x >> 1, 2 * (row & 1) + (x & 1)])


def _paint_mask(
    row: Int,
    tiles: Table[Tile],
    grids: Table[Grid],
    contrasts: Ints,
    outputs: Array,
    frames: Table[Strided],
    pixels: Array,
    rows: Table[MaskRow],
) -> None:
    """Threshold the two rows of pixels in a row of cells. A cell's four logits are one word."""
    index, upper, lower = row // TILE_CELLS, Int(0), Int(0)
    for x in range(TILE_CELLS if contrasts[index] > FLAT else 0):
        four = Int(outputs[index, row % TILE_CELLS, x, 0])
        # The high bit of each byte says whether that byte is over LEAST_LOGIT.
        over = (((four & (127 * _BYTES)) + (-1 - LEAST_LOGIT) * _BYTES) | ~four) & (128 * _BYTES)
        upper |= (((over >> 7) | (over >> 14)) & 3) << (2 * x)
        lower |= (((over >> 23) | (over >> 30)) & 3) << (2 * x)
    for half in range(2):
        own, tile = rows[2 * row + half], tiles[index]
        own[MaskRow.inside] = lower if half else upper
        if own[MaskRow.inside]:
            own[MaskRow.x], own[MaskRow.level] = tile[Tile.column] * SIDE, tile[Tile.level]
            own[MaskRow.y] = tile[Tile.row] * SIDE + (2 * row + half) % SIDE
            _paint_row(own, grids[tile[Tile.grid]], frames[tile[Tile.grid]], pixels)


def _paint_row(own: Row[MaskRow], grid: Row[Grid], frame: Row[Strided], pixels: Array) -> None:
    """Pixels past the image's edge are in no text kernel."""
    seen = 2 * own[MaskRow.y] < grid[Grid.height] and grid[Grid.height] >= LEAST_HEIGHT
    count = min((grid[Grid.width] + 1) // 2 - own[MaskRow.x], SIDE) if seen else 0
    inside = own[MaskRow.inside] & ((1 << count) - 1)
    start = frame[Strided.start] + own[MaskRow.y] * frame[Strided.stride] + own[MaskRow.x]
    own[MaskRow.inside], own[MaskRow.start] = inside, start
    for x in range(SIDE):
        pixels[start + x] = np.uint8((inside >> x) & 1)


def _add_runs(
    row: Int,
    rows: Table[MaskRow],
    owners: Array,
    outputs: Array,
    line_outputs: Array,
    regions: Table[Region],
    sums: Table[Sums],
    line_sums: Table[Any],
) -> None:
    """Add each run of a row to its text kernel's sums: all at once, as atomics are slow."""
    own, end = rows[row], Int(0)
    while own[MaskRow.inside] >> end:
        start, end = next_run(own[MaskRow.inside], end)
        owner = Int(owners[own[MaskRow.start] + start])
        corner = (
            own[MaskRow.x] - regions[owner, Region.x0],
            own[MaskRow.y] - regions[owner, Region.y0],
        )
        _add_moments(sums[owner], outputs, row, (start, end), corner)
        _add_outputs(sums[owner], outputs, row, (start, end))
        for cell in range(start >> 2, (end + 3) >> 2):
            weight, line = Int(0), line_outputs[row // SIDE, row % SIDE >> 2, cell]
            for x in range(max(start, 4 * cell), min(end, 4 * cell + 4)):
                weight += _weight_at(outputs, row, x)
            for column in range(_LINE_OUTPUTS):
                add_to(line_sums[owner], column, weight * Int(line[column]))


def _weight_at(outputs: Array, row: Int, x: Int) -> Int:
    return min(_logit_at(outputs, row, x) - LEAST_LOGIT, _FULL_WEIGHT)


def _add_moments(
    sums: Row[Sums], outputs: Array, row: Int, run: Span, corner: tuple[Int, Int]
) -> None:
    (left, y), weights, xs, xxs = corner, Int(0), Int(0), Int(0)
    for at in range(run[0], run[1]):
        weight, x = _weight_at(outputs, row, at), left + at
        weights, xs, xxs = weights + weight, xs + weight * x, xxs + weight * x * x
    add_to(sums, Sums.weight, weights)
    add_to(sums, Sums.x, xs)
    add_to(sums, Sums.y, weights * y)
    add_to(sums, Sums.xx, xxs)
    add_to(sums, Sums.xy, xs * y)
    add_to(sums, Sums.yy, weights * y * y)


def _add_outputs(sums: Row[Sums], outputs: Array, row: Int, run: Span) -> None:
    mask_logit, peak, heights, squares, text = Int(0), Int(0), Int(0), Int(0), Int(0)
    for x in range(run[0], run[1]):
        logit, weight = _logit_at(outputs, row, x), _weight_at(outputs, row, x)
        cell = outputs[row // SIDE, row % SIDE >> 1, x >> 1]
        height = Int(cell[CellOutput.height])
        mask_logit, peak = mask_logit + weight * logit, max(peak, logit - LEAST_LOGIT)
        heights, squares = heights + weight * height, squares + weight * height * height
        text += weight * Int(cell[CellOutput.text])
    add_to(sums, Sums.mask_logit, mask_logit)
    raise_to(sums, Sums.peak, peak)
    add_to(sums, Sums.height, heights)
    add_to(sums, Sums.height2, squares)
    add_to(sums, Sums.text, text)


def _note_edges(
    row: Int,
    tiles: Table[Tile],
    grids: Table[Grid],
    row_of_number: Ints,
    rows: Table[MaskRow],
    owners: Array,
    sums: Table[Sums],
) -> None:
    """Count a tile's pixels near tiles that were not looked at. The mask fades before those."""
    tile = tiles[row]
    for slot in range(1, 8, 2):
        right, down = slot % 3 - 1, slot // 3 - 1
        number = number_of(grids[tile[Tile.grid]], tile[Tile.column] + right, tile[Tile.row] + down)
        if number != NONE and row_of_number[max(number, 0)] == NONE:
            edge = Int(SIDE - 2 if right + down > 0 else 1)
            for along in range(SIDE):
                own = rows[row * SIDE + (edge if down else along)]
                x = along if down else edge
                if (own[MaskRow.inside] >> x) & 1:
                    add_to(sums[Int(owners[own[MaskRow.start] + x])], Sums.cut_off, 1)
