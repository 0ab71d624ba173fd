"""Decides which of the ink in a strip belongs to its text."""

from typing import NamedTuple

import numpy as np

from gputext.backends.columns import CORE, MARGIN, Ink, Region, Strip
from gputext.layout.bands import PIXEL, Band
from gputext.layout.glyphs import Part
from gputext.methods.contrast.measures import PartMeasure, TrackMeasure
from gputext.methods.contrast.orientation import Rows
from gputext.methods.contrast.profiles import Glance, Profiles, beyond, glance_at
from gputext.methods.contrast.scene import Scene
from gputext.methods.contrast.strips import Cuts, Grid, in_band
from gputext.methods.contrast.tracks import Track
from gputext.tables import Array, Columns, Row, Table, Whole, add_to, percent, raise_to, ratio
from gputext.trees import EVIDENCE

_SPECKS_A_SQUARE = 200  # a part is a speck if so many would not fill a square of the line's height
_CROP_LOOK = 4 * EVIDENCE
_LEAST_OF_CHAR = 100  # a part of a cropped character has at least one in so many of its pixels


class Litter(Columns):
    """Sums over the parts of a strip."""

    core = "pixels in the line"
    pieces = "parts in the line"
    tops = "pixels of their upward edges"
    runs = "their level stretches"
    margin = "pixels beside it"
    specks = "tiny parts, anywhere"


class Parts(NamedTuple):
    """A part belongs if its `evidence` is not below 0. Its `band` in `table` is still its strip."""

    table: Table
    measures: Table
    evidence: Array
    litter: Table


def judge_parts(scene: Scene, rows: Rows, cuts: Cuts, profiles: Profiles) -> Parts:
    backend, count = scene.backend, len(cuts.regions)
    table, measures = backend.table(count, Part), backend.table(count, PartMeasure)
    litter, nearest = backend.table(len(cuts.table), Litter), backend.xp.empty(count, np.int64)
    pieces = cuts.regions, cuts.inks, cuts.grids
    backend.run(_make_part, count, *pieces, *profiles, table, litter, nearest)
    if scene.mode == "char":
        evidence = backend.xp.empty(count, np.int64)
        backend.run(_judge_piece_of_char, count, *pieces[:2], cuts.contrasts, evidence, litter)
    else:
        lines = cuts.table, cuts.contrasts, *rows[:3], profiles.glances, nearest, scene.cropped
        asked = backend.xp.empty(count, bool)
        backend.run(_measure_part, count, *pieces, *lines, table, litter, measures, asked)
        evidence = backend.weigh(scene.fitted.trees["part"], measures, asked)
    return Parts(table, measures, evidence, litter)


def _make_part(
    row: Whole,
    regions: Table,
    inks: Table,
    grids: Table,
    glances: Table,
    keys: Array,
    order: Array,
    parts: Table,
    litter: Table,
    nearest: Array,
) -> None:
    region, ink, part = regions[row], inks[row], parts[row]
    strip, area = region[Region.plane], region[Region.area]
    u0, v0 = in_band(grids[strip], region[Region.x0], region[Region.y0])
    u1, v1 = in_band(grids[strip], region[Region.x1], region[Region.y1])
    part[Part.band], part[Part.area], part[Part.tops] = strip, area, ink[Ink.tops]
    part[Part.u0], part[Part.u1], part[Part.v0], part[Part.v1] = u0, u1, v0, v1
    for corner in range(4):
        part[Part.x0 + corner] = ink[Ink.x0 + corner]
    sums, size = litter[strip], grids[strip, Grid.size]
    nearest[row] = glance_at(glances, keys, order, strip, (u0 + u1) >> 1)
    if region[Region.layer] == CORE:
        raise_to(glances[nearest[row]], Glance.peak, ink[Ink.peak])
        add_to(sums, Litter.core, area)
        add_to(sums, Litter.pieces, 1)
        add_to(sums, Litter.tops, ink[Ink.tops])
        add_to(sums, Litter.runs, region[Region.runs])
    else:
        add_to(sums, Litter.margin, area)
    if _SPECKS_A_SQUARE * area < size * size and ink[Ink.under_ink] + ink[Ink.over_ink] == 0:
        add_to(sums, Litter.specks, 1)


def _judge_piece_of_char(
    row: Whole, regions: Table, inks: Table, contrasts: Array, evidence: Array, litter: Table
) -> None:
    """In a crop of one character, all ink is its own but for specks and stains."""
    strip = regions[row, Region.plane]
    large = _LEAST_OF_CHAR * regions[row, Region.area] >= litter[strip, Litter.core]
    evidence[row] = (
        _CROP_LOOK if large and 2 * inks[row, Ink.peak] >= contrasts[strip] else -_CROP_LOOK
    )


def _measure_part(
    row: Whole,
    regions: Table,
    inks: Table,
    grids: Table,
    strips: Table,
    contrasts: Array,
    tracks: Table,
    bands: Table,
    track_measures: Table,
    glances: Table,
    nearest: Array,
    cropped: Whole,
    parts: Table,
    litter: Table,
    measures: Table,
    asked: Array,
) -> None:
    """The trees are not asked about a part that plainly lies in the next line."""
    region, ink, part, own = regions[row], inks[row], parts[row], measures[row]
    index = region[Region.plane]
    strip, size = strips[index], grids[index, Grid.size]
    own[PartMeasure.runs_out] = np.int64(
        region[Region.y0] == 0 or region[Region.y1] == strip[Strip.height]
    )
    apart = ink[Ink.under_ink] + ink[Ink.over_ink] == 0
    asked[row] = region[Region.layer] != MARGIN or own[PartMeasure.runs_out] == 0 or not apart
    if not asked[row]:
        return
    _measure_shape(own, region, ink, size, litter[index])
    _measure_tone(own, region, ink, contrasts[index])
    _measure_line(own, strip, size, litter[index], tracks[index], track_measures[index])
    glance = glances[nearest[row]]
    own[PartMeasure.among_ink] = percent(ink[Ink.peak], max(glance[Glance.peak], ink[Ink.peak]))
    _measure_place(own, part, bands[index], glance)
    own[PartMeasure.runs_on] = np.int64(
        region[Region.x0] == 0 or region[Region.x1] == strip[Strip.width]
    )
    if cropped:  # it is known to be text from end to end
        own[PartMeasure.beyond] = 0
        own[PartMeasure.look] = _CROP_LOOK
        own[PartMeasure.line] = 2 * _CROP_LOOK


def _measure_shape(own: Row, region: Row, ink: Row, size: Whole, litter: Row) -> None:
    width, height = region[Region.x1] - region[Region.x0], region[Region.y1] - region[Region.y0]
    area = region[Region.area]
    own[PartMeasure.layer], own[PartMeasure.pixels] = region[Region.layer], area
    own[PartMeasure.width], own[PartMeasure.height] = percent(width, size), percent(height, size)
    own[PartMeasure.area] = ratio(area, size * size, 10_000)
    own[PartMeasure.among_parts] = percent(area * litter[Litter.pieces], litter[Litter.core])
    own[PartMeasure.fill] = percent(area, width * height)
    own[PartMeasure.thickness] = percent(
        ratio(area, region[Region.runs] + ink[Ink.tops], PIXEL),
        ratio(litter[Litter.core], litter[Litter.runs] + litter[Litter.tops], PIXEL),
    )
    own[PartMeasure.crossings] = percent(region[Region.runs], height)
    own[PartMeasure.stacking] = percent(ink[Ink.tops], width)
    own[PartMeasure.under_ink] = percent(ink[Ink.under_ink], width)
    own[PartMeasure.over_ink] = percent(ink[Ink.over_ink], width)


def _measure_tone(own: Row, region: Row, ink: Row, contrast: Whole) -> None:
    own[PartMeasure.contrast], own[PartMeasure.peak] = contrast, percent(ink[Ink.peak], contrast)
    own[PartMeasure.depth] = percent(ink[Ink.depth], region[Region.area] * contrast)
    own[PartMeasure.evenness] = percent(ink[Ink.depth], region[Region.area] * ink[Ink.peak])


def specks_along(litter: Row, strip: Row, size: Whole) -> Whole:
    """In hundredths for each height of its length."""
    return percent(litter[Litter.specks] * size, strip[Strip.width])


def _measure_line(
    own: Row, strip: Row, size: Whole, litter: Row, track: Row, measures: Row
) -> None:
    own[PartMeasure.line] = track[Track.evidence]
    own[PartMeasure.size] = measures[TrackMeasure.size]
    own[PartMeasure.step_spread] = measures[TrackMeasure.step_spread]
    own[PartMeasure.paper_spread] = measures[TrackMeasure.paper_spread]
    own[PartMeasure.square] = measures[TrackMeasure.square]
    own[PartMeasure.leftward] = track[Track.leftward] // measures[TrackMeasure.beads]
    own[PartMeasure.specks] = specks_along(litter, strip, size)
    own[PartMeasure.spill] = percent(litter[Litter.margin], litter[Litter.core])
    own[PartMeasure.pieces] = percent(
        litter[Litter.pieces] * size, strip[Strip.end] - strip[Strip.start]
    )


def _measure_place(own: Row, part: Row, band: Row, glance: Row) -> None:
    height, half = glance[Glance.height], band[Band.length] // 2
    own[PartMeasure.top] = percent(part[Part.v0] - glance[Glance.v], height)
    own[PartMeasure.bottom] = percent(part[Part.v1] - glance[Glance.v], height)
    own[PartMeasure.beyond] = percent(beyond(glance, part[Part.u0], part[Part.u1]), height)
    own[PartMeasure.past_end] = percent(
        max(max(part[Part.u1], -part[Part.u0]) - half, -height), height
    )
    own[PartMeasure.share_of_line] = percent(part[Part.u1] - part[Part.u0], band[Band.length])
    own[PartMeasure.look] = glance[Glance.look]
