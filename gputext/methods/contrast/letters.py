"""Cuts the pyramids into regions, and picks those that could be letters."""

from typing import NamedTuple

import numpy as np

from gputext.backends.columns import Outline, Plane, Region, Sides
from gputext.backends.protocol import Labels
from gputext.layout.angles import direction
from gputext.layout.bands import PIXEL, Band, distance
from gputext.methods.contrast.measures import LetterMeasure
from gputext.methods.contrast.scene import Scene
from gputext.methods.contrast.verdicts import Verdict
from gputext.methods.rules import TEXT
from gputext.tables import Array, Columns, Row, Table, Whole, percent, ratio, square_root

_RULE_LENGTH = 48  # pixels of a plane: a straight stretch this long is no stroke of a letter there
_OF_COLOUR = 150  # hundredths of `min_contrast` that make an edge in colour
_LEAST_STEP = 75  # hundredths of `min_contrast`, in the mean step at a region's sides
_LEAST_SIDE = 4  # pixels of the region's own plane
_LEAST_FILL = 10  # hundredths of its box
_MOST_RESISTANCE = 55  # hundredths of it that erosion leaves
_MOST_SPREAD = 50  # the variance of the step at its sides, in hundredths of the mean squared


class Letter(Columns):
    """A region that passed the plain rules."""

    plane = "row of its plane"
    layer = "DARK or LIGHT"
    evidence = "that it is a letter"


class Letters(NamedTuple):
    """`rows` gives each letter's region. The regions' `labels` are kept only to explain."""

    labels: Labels | None
    regions: Table
    sides: Table
    rows: Array
    table: Table
    bands: Table
    measures: Table


def find_letters(scene: Scene, min_contrast: int, explain: bool) -> Letters:
    """Two syncs."""
    backend, pyramids = scene.backend, scene.pyramids
    layers = backend.contrast.local_layers(
        pyramids, min_contrast, min_contrast * _OF_COLOUR // 100, _RULE_LENGTH
    )
    labels, regions = backend.label(layers)
    sides = backend.contrast.side_sums(pyramids, labels, len(regions))
    passed = backend.xp.empty(len(regions), bool)
    backend.run(_screen_region, len(regions), regions, sides, min_contrast, passed)
    rows = backend.chosen(passed)
    outlines = backend.contrast.outline_sums(pyramids, labels, regions, rows)
    table, bands, measures = (
        backend.table(len(rows), each) for each in (Letter, Band, LetterMeasure)
    )
    sums = regions, sides, outlines
    backend.run(_measure_letter, len(rows), rows, *sums, pyramids.planes, table, bands, measures)
    asked = backend.xp.ones(len(rows), bool)
    table[:, Letter.evidence] = backend.weigh(scene.fitted.trees["letter"], measures, asked)
    return Letters(labels if explain else None, regions, sides, rows, table, bands, measures)


def first_failure(region: Row, sides: Row, min_contrast: Whole) -> tuple[Whole, Whole, Whole]:
    """The first plain rule that a region fails, what it measured, and the limit."""
    width, height = region[Region.x1] - region[Region.x0], region[Region.y1] - region[Region.y0]
    if max(width, height) < _LEAST_SIDE:
        return np.int64(Verdict.speck.value), max(width, height), np.int64(_LEAST_SIDE)
    area, step, ends = region[Region.area], sides[Sides.step], max(sides[Sides.count], 1)
    if 100 * area < _LEAST_FILL * width * height:
        return np.int64(Verdict.sparse.value), percent(area, width * height), np.int64(_LEAST_FILL)
    if 100 * region[Region.eroded] >= (_MOST_RESISTANCE + 1) * area:
        return (
            np.int64(Verdict.blob.value),
            percent(region[Region.eroded], area),
            np.int64(_MOST_RESISTANCE),
        )
    least_step = min_contrast * _LEAST_STEP // 100
    if step < ends * least_step:
        return np.int64(Verdict.faint.value), step // ends, least_step
    # The paper around a letter is a region too, but its outer edge is no step at all.
    spread = _spread(sides[Sides.step2], step, ends, step) // 10
    return (
        np.int64(Verdict.halo.value if spread > _MOST_SPREAD else TEXT),
        spread,
        np.int64(_MOST_SPREAD),
    )


def _screen_region(
    row: Whole, regions: Table, sides: Table, min_contrast: Whole, passed: Array
) -> None:
    verdict, _, _ = first_failure(regions[row], sides[row], min_contrast)
    passed[row] = verdict == TEXT


def _spread(squares: Whole, total: Whole, count: Whole, steps: Whole) -> Whole:
    """A variance, in thousandths of the mean step squared."""
    return ratio(max(count * squares - total * total, 0), steps * steps, 1000)


def _measure_letter(
    row: Whole,
    rows: Array,
    regions: Table,
    sides: Table,
    outlines: Table,
    planes: Table,
    letters: Table,
    bands: Table,
    measures: Table,
) -> None:
    region, letter = regions[rows[row]], letters[row]
    plane = planes[region[Region.plane]]
    _fit_ellipse(bands[row], region, outlines[row], plane)
    _measure_shape(measures[row], region, outlines[row], bands[row], plane)
    _measure_edge(measures[row], region, sides[rows[row]], outlines[row])
    letter[Letter.plane], letter[Letter.layer] = region[Region.plane], region[Region.layer]


def _fit_ellipse(band: Row, region: Row, outline: Row, plane: Row) -> None:
    """The band whose moments, if it were full, would be the region's."""
    area, level = region[Region.area], plane[Plane.level]
    x, y = PIXEL * outline[Outline.x] // area, PIXEL * outline[Outline.y] // area
    xx = PIXEL * outline[Outline.xx] // area - x * x // PIXEL
    xy = PIXEL * outline[Outline.xy] // area - x * y // PIXEL
    yy = PIXEL * outline[Outline.yy] // area - y * y // PIXEL
    stretch = distance(xx - yy, 2 * xy)
    band[Band.image], band[Band.angle] = plane[Plane.image], direction(xx - yy, 2 * xy) >> 1
    band[Band.x] = (PIXEL * region[Region.x0] + x + PIXEL // 2) << level
    band[Band.y] = (PIXEL * region[Region.y0] + y + PIXEL // 2) << level
    band[Band.length] = square_root(PIXEL * (6 * (xx + yy + stretch) + PIXEL)) << level
    band[Band.height] = square_root(PIXEL * (6 * max(xx + yy - stretch, 0) + PIXEL)) << level


def _measure_shape(own: Row, region: Row, outline: Row, band: Row, plane: Row) -> None:
    level, area = plane[Plane.level], region[Region.area]
    length = (4 * band[Band.length] // PIXEL) >> level
    height = (4 * band[Band.height] // PIXEL) >> level
    half_outline = region[Region.runs] + outline[Outline.tops]
    own[LetterMeasure.level], own[LetterMeasure.colour] = level, min(plane[Plane.channel], 1)
    own[LetterMeasure.length], own[LetterMeasure.roundness] = length, percent(height, length)
    own[LetterMeasure.fill] = percent(16 * area, length * height)
    own[LetterMeasure.resistance] = percent(region[Region.eroded], area)
    own[LetterMeasure.stroke] = ratio(area, half_outline, 16)
    own[LetterMeasure.winding] = percent(4 * half_outline, length + height)
    own[LetterMeasure.upright] = percent(region[Region.runs], half_outline)


def _measure_edge(own: Row, region: Row, sides: Row, outline: Row) -> None:
    ends, step = max(sides[Sides.count], 1), sides[Sides.step]
    own[LetterMeasure.step], own[LetterMeasure.ink] = step // ends, outline[Outline.ink] // ends
    own[LetterMeasure.sharpness] = percent(outline[Outline.sharp], step)
    own[LetterMeasure.step_spread] = _spread(sides[Sides.step2], step, ends, step)
    own[LetterMeasure.ink_spread] = _spread(outline[Outline.ink2], outline[Outline.ink], ends, step)
    own[LetterMeasure.paper_spread] = _spread(
        outline[Outline.paper2], outline[Outline.paper], ends, step
    )
    own[LetterMeasure.rim] = 100 - percent(ends, 2 * region[Region.runs])
