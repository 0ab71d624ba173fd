"""On plain paper, labels the ink that no line holds, and proposes what has the size of a letter.

This is the classic method's test of area, box and density, with the page's own text as its measure.
It catches the lone digits that the network misses.
"""

from typing import NamedTuple

import numpy as np

from gputext.backends.columns import CELL, TILE, Lying, Region
from gputext.layout.angles import ONE_BITS, cosine, sine
from gputext.layout.bands import PIXEL, PIXEL_BITS, Band
from gputext.methods.contrast.find.answers import Place
from gputext.methods.contrast.find.looking import Map
from gputext.methods.contrast.find.tiles import FLAT, Grid, number_of
from gputext.methods.contrast.measures import ComponentMeasure
from gputext.methods.contrast.proposals import WEIGHT, Proposal, weight_of
from gputext.methods.contrast.scene import EVEN, Scene
from gputext.tables import (
    HUGE,
    NONE,
    Array,
    Columns,
    Row,
    Span,
    Table,
    Whole,
    Wholes,
    add_to,
    clamp,
    percent,
)
from gputext.trees import EVIDENCE

_CONTRASTS = 2  # times `min_contrast`, by which ink differs from the mean around it
_SLICES = 16  # of a band, which are cleared at once
_PROBES = 8  # on each side of a component's box
# In hundredths of the height of the page's text.
_SMALLEST, _HIGHEST, _WIDEST = 30, 170, 400
_LOWEST_BAND = 55
_UNSEEN = -128  # in place of the network's answer where it did not look


class _Text(Columns):
    """Sums over a page's likely lines."""

    weight = "of all together"
    height = "in 256ths of a pixel, times their weight"
    dark = "their weight, taken off for those that are lighter than their paper"
    components = "those left over that have the size of a letter; no sum over lines"


class Components(NamedTuple):
    """For each connected component: its measures, and the line that it would be."""

    measures: Table[ComponentMeasure]
    table: Table[Proposal]
    bands: Table[Band]


def label_leftovers(
    scene: Scene,
    found: Map,
    chosen: Array,
    proposals: Table[Proposal],
    bands: Table[Band],
    min_contrast: int,
) -> Components:
    """`chosen` says which of the proposals stand. It waits once for the device."""
    backend, run, images = scene.backend, scene.backend.run, len(scene.images.shapes)
    sizes = np.where(found.on_paper[:, None], np.array(scene.images.shapes)[:, ::-1], 1)
    canvas, texts = backend.contrast.canvas(sizes), backend.table(images, _Text)
    run(_add_line, len(bands), chosen, proposals, bands, texts)
    signs = backend.xp.sign(texts[:, _Text.dark])
    backend.contrast.threshold(scene.pyramids, signs, _CONTRASTS * min_contrast, canvas.planes)
    frames, pixels = canvas.frames, canvas.pixels
    run(_clear_band, _SLICES * len(bands), chosen, proposals, bands, frames, pixels)
    _, regions = backend.label(canvas.planes)

    count, sized = len(regions), backend.xp.empty(len(regions), bool)
    measures = backend.table(count, ComponentMeasure)
    own = Components(measures, backend.table(count, Proposal), backend.table(count, Band))
    run(_measure_component, count, regions, frames, pixels, texts, measures, own.bands, sized)
    answers = found.first_looks, found.grids, found.row_of_number, found.contrasts, found.places
    run(_look_up_answers, count, sized, own.bands, texts, *answers, measures, own.table)
    own.table[:, Proposal.evidence] = backend.weigh(
        scene.fitted.trees["component"], measures, sized
    )
    return own


def _add_line(
    row: Whole, chosen: Array, proposals: Table[Proposal], bands: Table[Band], texts: Table[_Text]
) -> None:
    text = texts[bands[row, Band.image]]
    weight = weight_of(proposals[row], bands[row]) if chosen[row] else Whole(0)
    add_to(text, _Text.weight, weight)
    add_to(text, _Text.height, weight * bands[row, Band.height])
    add_to(text, _Text.dark, weight if proposals[row, Proposal.dark] > 0 else -weight)


def _clear_band(
    row: Whole,
    chosen: Array,
    proposals: Table[Proposal],
    bands: Table[Band],
    frames: Table[Lying],
    pixels: Array,
) -> None:
    """A step for each slice of each band. Several may clear one pixel."""
    band, frame = bands[row // _SLICES], frames[bands[row // _SLICES, Band.image]]
    likely = proposals[row // _SLICES, Proposal.evidence] >= EVEN
    if not chosen[row // _SLICES] or not likely or frame[Lying.width] == 1:
        return
    cos, sin = cosine(band[Band.angle]), sine(band[Band.angle])
    along, across = band[Band.length] // 2, band[Band.height] // 2 + PIXEL
    reach = (along * abs(sin) + across * abs(cos)) >> ONE_BITS
    top, bottom = max(band[Band.y] - reach, 0), band[Band.y] + reach
    end = min((bottom >> PIXEL_BITS) + 1, frame[Lying.height])
    for y in range((top >> PIXEL_BITS) + row % _SLICES, end, _SLICES):
        down = y * PIXEL + PIXEL // 2 - band[Band.y]
        first, last = _where_within(cos, down * sin, along << ONE_BITS)
        low, high = _where_within(-sin, down * cos, across << ONE_BITS)
        left = max((band[Band.x] + max(first, low)) >> PIXEL_BITS, 0)
        right = min((band[Band.x] + min(last, high)) >> PIXEL_BITS, frame[Lying.width] - 1)
        start = frame[Lying.start] + y * frame[Lying.stride]
        for x in range(start + left, start + right + 1):
            pixels[x] = np.uint8(0)


def _where_within(slope: Whole, offset: Whole, limit: Whole) -> Span:
    """The least and the greatest x for which |slope x + offset| is within a limit."""
    if slope == 0:
        far = Whole(HUGE if abs(offset) <= limit else -HUGE)
        return -far, far
    one, other = (-limit - offset) // slope, (limit - offset) // slope
    return min(one, other), max(one, other)


def _measure_component(
    row: Whole,
    regions: Table[Region],
    frames: Table[Lying],
    pixels: Array,
    texts: Table[_Text],
    measures: Table[ComponentMeasure],
    bands: Table[Band],
    sized: Array,
) -> None:
    region, own, band = regions[row], measures[row], bands[row]
    text, area = texts[region[Region.plane]], region[Region.area]
    usual = text[_Text.height] // max(text[_Text.weight], 1)
    width, height = region[Region.x1] - region[Region.x0], region[Region.y1] - region[Region.y0]
    wide, high = percent(width * PIXEL, usual), percent(height * PIXEL, usual)
    sized[row] = max(wide, high) >= _SMALLEST and high <= _HIGHEST and wide <= _WIDEST
    if not sized[row]:
        return
    add_to(text, _Text.components, 1)
    own[ComponentMeasure.width], own[ComponentMeasure.height] = wide, high
    own[ComponentMeasure.fill] = percent(area, width * height)
    own[ComponentMeasure.resistance] = percent(region[Region.eroded], area)
    own[ComponentMeasure.crossings] = percent(region[Region.runs], height)
    own[ComponentMeasure.thickness] = percent(area * PIXEL, region[Region.runs] * usual)
    own[ComponentMeasure.size] = usual // PIXEL
    own[ComponentMeasure.page_text] = text[_Text.weight] // WEIGHT
    _measure_clutter(own, region, frames[region[Region.plane]], pixels, usual // (3 * PIXEL) + 1)
    band[Band.image] = region[Region.plane]
    band[Band.x] = PIXEL * (region[Region.x0] + region[Region.x1]) // 2
    band[Band.y] = PIXEL * (region[Region.y0] + region[Region.y1]) // 2
    band[Band.height] = max(PIXEL * height, usual * _LOWEST_BAND // 100)
    band[Band.length] = max(PIXEL * width, band[Band.height] // 2)


def _measure_clutter(
    own: Row[ComponentMeasure], region: Row[Region], frame: Row[Lying], pixels: Array, away: Whole
) -> None:
    """Count the probes that meet other ink, a little way around the box."""
    left, top = region[Region.x0] - away, region[Region.y0] - away
    right, bottom = region[Region.x1] + away - 1, region[Region.y1] + away - 1
    for probe in range(_PROBES):
        x, y = left + (right - left) * probe // _PROBES, top + (bottom - top) * probe // _PROBES
        own[ComponentMeasure.beside] += _ink(frame, pixels, left, y) + _ink(frame, pixels, right, y)
        own[ComponentMeasure.above] += _ink(frame, pixels, x, top) + _ink(frame, pixels, x, bottom)


def _ink(frame: Row[Lying], pixels: Array, x: Whole, y: Whole) -> Whole:
    x, y = clamp(x, 0, frame[Lying.width] - 1), clamp(y, 0, frame[Lying.height] - 1)
    return Whole(pixels[frame[Lying.start] + y * frame[Lying.stride] + x])


def _look_up_answers(
    row: Whole,
    sized: Array,
    bands: Table[Band],
    texts: Table[_Text],
    first_looks: Wholes,
    grids: Table[Grid],
    row_of_number: Wholes,
    contrasts: Wholes,
    places: Array,
    measures: Table[ComponentMeasure],
    proposals: Table[Proposal],
) -> None:
    if not sized[row]:
        return
    band, own, text = bands[row], measures[row], texts[bands[row, Band.image]]
    first = first_looks[band[Band.image]]
    own[ComponentMeasure.far] = _text_at(band, grids[first], row_of_number, contrasts, places)
    own[ComponentMeasure.near] = _text_at(band, grids[first - 1], row_of_number, contrasts, places)
    own[ComponentMeasure.others] = text[_Text.components]
    own[ComponentMeasure.share] = percent(WEIGHT * text[_Text.components], text[_Text.weight])
    proposals[row, Proposal.dark] = 4 * EVIDENCE if text[_Text.dark] > 0 else -4 * EVIDENCE
    proposals[row, Proposal.standing], proposals[row, Proposal.square] = -EVIDENCE, -EVIDENCE
    proposals[row, Proposal.leftover] = 1


def _text_at(
    band: Row[Band], grid: Row[Grid], row_of_number: Wholes, contrasts: Wholes, places: Array
) -> Whole:
    """The network's evidence for text at a band's middle, at one level."""
    shift = PIXEL_BITS + grid[Grid.level]
    x, y = band[Band.x] >> shift, band[Band.y] >> shift
    tile = row_of_number[number_of(grid, x // TILE, y // TILE)]
    if tile == NONE or contrasts[max(tile, 0)] <= FLAT:
        return Whole(_UNSEEN)
    return Whole(places[tile, y % TILE // CELL, x % TILE // CELL, Place.text])
