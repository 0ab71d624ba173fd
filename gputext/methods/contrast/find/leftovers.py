"""On plain paper, labels the ink that no line holds, and proposes what has the size of a letter.

This is the classic method's test of area, box and density, with the page's own text as its measure.
It catches the lone digits that the detector misses.
"""

from typing import NamedTuple

import numpy as np

from gputext.backends.columns import CELL, TILE, Region, Strided
from gputext.backends.trees import LOGIT
from gputext.layout.angles import ONE_BITS, cosine, sine
from gputext.layout.bands import PIXEL, PIXEL_BITS, Band
from gputext.methods.contrast.context import EVEN, Context
from gputext.methods.contrast.features import LeftoverFeature as Feature
from gputext.methods.contrast.find.detector import Maps
from gputext.methods.contrast.find.outputs import CellOutput
from gputext.methods.contrast.find.suppression import Suppression
from gputext.methods.contrast.find.tiles import FLAT, Grid, number_of
from gputext.methods.contrast.proposals import WEIGHT, Proposal, weight_of
from gputext.tables import (
    HUGE,
    NONE,
    Array,
    Columns,
    Int,
    Ints,
    Row,
    Span,
    Table,
    add_to,
    clamp,
    percent,
)

_CONTRASTS = 2  # times `min_contrast`, by which ink differs from the mean around it
_SLICES = 16  # of a band, which are cleared at once
_PROBES = 8  # on each side of a region's box
# In hundredths of the height of the page's text.
_SMALLEST, _HIGHEST, _WIDEST = 30, 170, 400
_LOWEST_BAND = 55
_WEAKEST = EVEN - 3 * LOGIT // 2
_CLEARED = EVEN - LOGIT // 2  # the logit from which a line holds its ink
_UNSEEN = -128  # in place of the detector's output where it did not look


class _Text(Columns):
    """Sums over a page's likely lines."""

    weight = "of all together"
    height = "in 256ths of a pixel, times their weight"
    components = "those left over that have the size of a letter; no sum over lines"


class Leftovers(NamedTuple):
    """A row for each region, with the line that it would be."""

    features: Table[Feature]
    table: Table[Proposal]
    bands: Table[Band]
    chosen: Array


def label_leftovers(
    context: Context, maps: Maps, kept: Suppression, bands: Table[Band], min_contrast: int
) -> Leftovers:
    """Threshold the pages, wipe out the lines that were kept, and judge what is left."""
    backend, run, xp = context.backend, context.backend.run, context.backend.xp
    sizes = np.where(maps.on_paper[:, None], np.array(context.images.shapes)[:, ::-1], 1)
    canvas, lines = backend.contrast.canvas(sizes), (kept.chosen, kept.table, bands)
    texts, darks = backend.table(len(sizes), _Text), xp.zeros(len(sizes), int)
    run(_add_line, len(bands), *lines, texts, darks)
    backend.contrast.threshold(context.pyramids, darks, _CONTRASTS * min_contrast, canvas.planes)
    run(_clear_band, _SLICES * len(bands), *lines, canvas.frames, canvas.pixels)
    _, regions = backend.label(canvas.planes, erode=False)

    count, sized = len(regions), xp.empty(len(regions), bool)
    features, table = backend.table(count, Feature), backend.table(count, Proposal)
    own, chosen = backend.table(count, Band), xp.empty(count, bool)
    run(_measure_region, count, regions, canvas.frames, canvas.pixels, texts, features, own, sized)
    outputs = maps.first_looks, maps.grids, maps.row_of_number, maps.contrasts, maps.cell_outputs
    run(_look_up_outputs, count, sized, own, texts, *outputs, features)
    logits = backend.predict(context.fitted.trees["leftover"], features, sized)
    run(_propose, count, logits, own, darks, maps.papers, table, chosen)
    return Leftovers(features, table, own, chosen)


def _add_line(
    row: Int,
    chosen: Array,
    proposals: Table[Proposal],
    bands: Table[Band],
    texts: Table[_Text],
    darks: Ints,
) -> None:
    """`darks` has each page's weight of dark lines, less that of light ones."""
    image = bands[row, Band.image]
    weight = weight_of(proposals[row], bands[row]) if chosen[row] else Int(0)
    add_to(texts[image], _Text.weight, weight)
    add_to(texts[image], _Text.height, weight * bands[row, Band.height])
    add_to(darks, image, weight if proposals[row, Proposal.dark] > 0 else -weight)


def _clear_band(
    row: Int,
    chosen: Array,
    proposals: Table[Proposal],
    bands: Table[Band],
    frames: Table[Strided],
    pixels: Array,
) -> None:
    """A step for each region of each band. Several may clear one pixel."""
    band, frame = bands[row // _SLICES], frames[bands[row // _SLICES, Band.image]]
    likely = proposals[row // _SLICES, Proposal.logit] >= _CLEARED
    if not chosen[row // _SLICES] or not likely or frame[Strided.width] == 1:
        return
    cos, sin = cosine(band[Band.angle]), sine(band[Band.angle])
    along, across = band[Band.length] // 2, band[Band.height] // 2 + PIXEL
    reach = (along * abs(sin) + across * abs(cos)) >> ONE_BITS
    top, bottom = max(band[Band.y] - reach, 0), band[Band.y] + reach
    end = min((bottom >> PIXEL_BITS) + 1, frame[Strided.height])
    for y in range((top >> PIXEL_BITS) + row % _SLICES, end, _SLICES):
        down = y * PIXEL + PIXEL // 2 - band[Band.y]
        first, last = _where_within(cos, down * sin, along << ONE_BITS)
        low, high = _where_within(-sin, down * cos, across << ONE_BITS)
        left = max((band[Band.x] + max(first, low)) >> PIXEL_BITS, 0)
        right = min((band[Band.x] + min(last, high)) >> PIXEL_BITS, frame[Strided.width] - 1)
        start = frame[Strided.start] + y * frame[Strided.stride]
        for x in range(start + left, start + right + 1):
            pixels[x] = np.uint8(0)


def _where_within(slope: Int, offset: Int, limit: Int) -> Span:
    """The least and the greatest x for which |slope x + offset| is within a limit."""
    if slope == 0:
        far = Int(HUGE if abs(offset) <= limit else -HUGE)
        return -far, far
    one, other = (-limit - offset) // slope, (limit - offset) // slope
    return min(one, other), max(one, other)


def _measure_region(
    row: Int,
    regions: Table[Region],
    frames: Table[Strided],
    pixels: Array,
    texts: Table[_Text],
    features: Table[Feature],
    bands: Table[Band],
    sized: Array,
) -> None:
    region, own, band = regions[row], features[row], bands[row]
    text, area = texts[region[Region.plane]], region[Region.area]
    usual = text[_Text.height] // max(text[_Text.weight], 1)
    width, height = region[Region.x1] - region[Region.x0], region[Region.y1] - region[Region.y0]
    wide, high = percent(width * PIXEL, usual), percent(height * PIXEL, usual)
    sized[row] = max(wide, high) >= _SMALLEST and high <= _HIGHEST and wide <= _WIDEST
    if not sized[row]:
        return
    add_to(text, _Text.components, 1)
    own[Feature.width], own[Feature.height] = wide, high
    own[Feature.fill] = percent(area, width * height)
    own[Feature.crossings] = percent(region[Region.runs], height)
    own[Feature.thickness] = percent(area * PIXEL, region[Region.runs] * usual)
    own[Feature.size] = usual // PIXEL
    own[Feature.page_text] = text[_Text.weight] // WEIGHT
    _measure_clutter(own, region, frames[region[Region.plane]], pixels, usual // (3 * PIXEL) + 1)
    band[Band.image] = region[Region.plane]
    band[Band.x] = PIXEL * (region[Region.x0] + region[Region.x1]) // 2
    band[Band.y] = PIXEL * (region[Region.y0] + region[Region.y1]) // 2
    band[Band.height] = max(PIXEL * height, usual * _LOWEST_BAND // 100)
    band[Band.length] = max(PIXEL * width, band[Band.height] // 2)


def _measure_clutter(
    own: Row[Feature], region: Row[Region], frame: Row[Strided], pixels: Array, away: Int
) -> None:
    """Count the probes that meet other ink, a little way around the box."""
    left, top = region[Region.x0] - away, region[Region.y0] - away
    right, bottom = region[Region.x1] + away - 1, region[Region.y1] + away - 1
    for probe in range(_PROBES):
        x, y = left + (right - left) * probe // _PROBES, top + (bottom - top) * probe // _PROBES
        own[Feature.beside] += _ink(frame, pixels, left, y) + _ink(frame, pixels, right, y)
        own[Feature.above] += _ink(frame, pixels, x, top) + _ink(frame, pixels, x, bottom)


def _ink(frame: Row[Strided], pixels: Array, x: Int, y: Int) -> Int:
    x, y = clamp(x, 0, frame[Strided.width] - 1), clamp(y, 0, frame[Strided.height] - 1)
    return Int(pixels[frame[Strided.start] + y * frame[Strided.stride] + x])


def _look_up_outputs(
    row: Int,
    sized: Array,
    bands: Table[Band],
    texts: Table[_Text],
    first_looks: Ints,
    grids: Table[Grid],
    row_of_number: Ints,
    contrasts: Ints,
    cell_outputs: Array,
    features: Table[Feature],
) -> None:
    if not sized[row]:
        return
    band, own, text = bands[row], features[row], texts[bands[row, Band.image]]
    first = first_looks[band[Band.image]]
    own[Feature.far] = _text_at(band, grids[first], row_of_number, contrasts, cell_outputs)
    own[Feature.near] = _text_at(band, grids[first - 1], row_of_number, contrasts, cell_outputs)
    own[Feature.others] = text[_Text.components]
    own[Feature.share] = percent(WEIGHT * text[_Text.components], text[_Text.weight])


def _propose(
    row: Int,
    logits: Ints,
    bands: Table[Band],
    darks: Ints,
    papers: Ints,
    proposals: Table[Proposal],
    chosen: Array,
) -> None:
    proposal = proposals[row]
    chosen[row] = logits[row] >= _WEAKEST
    proposal[Proposal.logit], proposal[Proposal.leftover] = logits[row], 1
    proposal[Proposal.dark] = 4 * LOGIT if darks[bands[row, Band.image]] > 0 else -4 * LOGIT
    proposal[Proposal.paper] = papers[bands[row, Band.image]]
    proposal[Proposal.standing], proposal[Proposal.square] = -LOGIT, -LOGIT


def _text_at(
    band: Row[Band], grid: Row[Grid], row_of_number: Ints, contrasts: Ints, cell_outputs: Array
) -> Int:
    """The detector's logit for text at a band's middle, at one level."""
    shift = PIXEL_BITS + grid[Grid.level]
    x, y = band[Band.x] >> shift, band[Band.y] >> shift
    tile = row_of_number[number_of(grid, x // TILE, y // TILE)]
    if tile == NONE or contrasts[max(tile, 0)] <= FLAT:
        return Int(_UNSEEN)
    return Int(cell_outputs[tile, y % TILE // CELL, x % TILE // CELL, CellOutput.text])
