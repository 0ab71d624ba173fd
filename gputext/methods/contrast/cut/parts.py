"""Decides which of the ink in a strip belongs to its text."""

from typing import NamedTuple

import numpy as np

from gputext.backends.columns import CORE, MARGIN, Ink, Region, Strip
from gputext.layout.bands import PIXEL, Band
from gputext.layout.glyphs import Part
from gputext.methods.contrast.cut.strips import Cuts, Lattice, in_band
from gputext.methods.contrast.cut.tones import Tone, Tones
from gputext.methods.contrast.measures import PartMeasure, ToneMeasure
from gputext.methods.contrast.proposals import Proposal, Proposals
from gputext.methods.contrast.scene import Scene
from gputext.tables import Array, Columns, Row, Table, Whole, add_to, percent, raise_to, ratio
from gputext.trees import EVIDENCE

_SPECKS_A_SQUARE = 200  # a part is a speck if so many would not fill a square of the line's height
_CROP_EVIDENCE = 4 * EVIDENCE
_LEAST_OF_CHAR = 100  # a part of a cropped character has at least one in so many of its pixels


class Totals(Columns):
    """Sums over the parts of a strip."""

    core = "pixels in the line"
    pieces = "parts in the line"
    tops = "pixels of their upward edges"
    runs = "their level stretches"
    margin = "pixels beside it"
    specks = "tiny parts, anywhere"
    peak = "the greatest depth in the line; no sum"


class Parts(NamedTuple):
    """A part belongs if its `evidence` is not below 0. Its `band` in `table` is still its strip."""

    table: Table[Part]
    measures: Table[PartMeasure]
    evidence: Array
    totals: Table[Totals]


def judge_parts(
    scene: Scene, lines: Proposals, tones: Tones, cuts: Cuts, min_contrast: int
) -> Parts:
    backend, count, run = scene.backend, len(cuts.regions), scene.backend.run
    table, measures = backend.table(count, Part), backend.table(count, PartMeasure)
    totals, asked = backend.table(len(cuts.table), Totals), backend.xp.empty(count, bool)
    run(_make_part, count, cuts.regions, cuts.inks, cuts.lattices, table, totals)
    run(
        _screen_part,
        count,
        cuts.regions,
        cuts.inks,
        cuts.table,
        tones.measures,
        min_contrast,
        measures,
        asked,
    )
    if scene.mode == "char":
        evidence = backend.xp.empty(count, np.int64)
        run(
            _judge_piece_of_char,
            count,
            cuts.regions,
            cuts.inks,
            cuts.contrasts,
            totals,
            asked,
            evidence,
        )
    else:
        run(
            _measure_ink,
            count,
            asked,
            cuts.regions,
            cuts.inks,
            cuts.lattices,
            cuts.contrasts,
            totals,
            measures,
        )
        run(
            _measure_place,
            count,
            asked,
            table,
            lines.table,
            lines.bands,
            tones.table,
            tones.measures,
            measures,
        )
        evidence = backend.weigh(scene.fitted.trees["part"], measures, asked)
    return Parts(table, measures, evidence, totals)


def _make_part(
    row: Whole,
    regions: Table[Region],
    inks: Table[Ink],
    lattices: Table[Lattice],
    parts: Table[Part],
    totals: Table[Totals],
) -> None:
    region, ink, part = regions[row], inks[row], parts[row]
    strip, area = region[Region.plane], region[Region.area]
    u0, v0 = in_band(lattices[strip], region[Region.x0], region[Region.y0])
    u1, v1 = in_band(lattices[strip], region[Region.x1], region[Region.y1])
    part[Part.band], part[Part.area], part[Part.tops] = strip, area, ink[Ink.tops]
    part[Part.u0], part[Part.u1], part[Part.v0], part[Part.v1] = u0, u1, v0, v1
    part[Part.x0], part[Part.y0] = ink[Ink.x0], ink[Ink.y0]
    part[Part.x1], part[Part.y1] = ink[Ink.x1], ink[Ink.y1]
    sums, size = totals[strip], lattices[strip, Lattice.size]
    if region[Region.layer] == CORE:
        raise_to(sums, Totals.peak, ink[Ink.peak])
        add_to(sums, Totals.core, area)
        add_to(sums, Totals.pieces, 1)
        add_to(sums, Totals.tops, ink[Ink.tops])
        add_to(sums, Totals.runs, region[Region.runs])
    else:
        add_to(sums, Totals.margin, area)
    if _SPECKS_A_SQUARE * area < size * size and ink[Ink.under_ink] + ink[Ink.over_ink] == 0:
        add_to(sums, Totals.specks, 1)


def _screen_part(
    row: Whole,
    regions: Table[Region],
    inks: Table[Ink],
    strips: Table[Strip],
    tone_measures: Table[ToneMeasure],
    min_contrast: Whole,
    measures: Table[PartMeasure],
    asked: Array,
) -> None:
    """Nothing is asked about a part of too faint a line, or one that plainly lies in the next."""
    region, ink, own = regions[row], inks[row], measures[row]
    strip = strips[region[Region.plane]]
    own[PartMeasure.runs_out] = Whole(
        region[Region.y0] == 0 or region[Region.y1] == strip[Strip.height]
    )
    own[PartMeasure.runs_on] = Whole(
        region[Region.x0] == 0 or region[Region.x1] == strip[Strip.width]
    )
    own[PartMeasure.contrast] = tone_measures[region[Region.plane], ToneMeasure.contrast]
    own[PartMeasure.length] = strip[Strip.end] - strip[Strip.start]
    apart = ink[Ink.under_ink] + ink[Ink.over_ink] == 0
    in_next = region[Region.layer] == MARGIN and own[PartMeasure.runs_out] != 0 and apart
    asked[row] = own[PartMeasure.contrast] >= min_contrast and not in_next


def _judge_piece_of_char(
    row: Whole,
    regions: Table[Region],
    inks: Table[Ink],
    contrasts: Array,
    totals: Table[Totals],
    asked: Array,
    evidence: Array,
) -> None:
    """In a crop of one character, all ink is its own but for specks and stains."""
    strip = regions[row, Region.plane]
    large = _LEAST_OF_CHAR * regions[row, Region.area] >= totals[strip, Totals.core]
    dark = 2 * inks[row, Ink.peak] >= contrasts[strip]
    evidence[row] = _CROP_EVIDENCE if asked[row] and large and dark else -_CROP_EVIDENCE


def _measure_ink(
    row: Whole,
    asked: Array,
    regions: Table[Region],
    inks: Table[Ink],
    lattices: Table[Lattice],
    contrasts: Array,
    totals: Table[Totals],
    measures: Table[PartMeasure],
) -> None:
    if not asked[row]:
        return
    region, ink, own = regions[row], inks[row], measures[row]
    strip, area = region[Region.plane], region[Region.area]
    sums, size, length = totals[strip], lattices[strip, Lattice.size], own[PartMeasure.length]
    _measure_shape(own, region, ink, size, sums)
    own[PartMeasure.peak] = percent(ink[Ink.peak], contrasts[strip])
    own[PartMeasure.depth] = percent(ink[Ink.depth], area * contrasts[strip])
    own[PartMeasure.evenness] = percent(ink[Ink.depth], area * ink[Ink.peak])
    own[PartMeasure.among_ink] = percent(ink[Ink.peak], max(sums[Totals.peak], ink[Ink.peak]))
    own[PartMeasure.specks] = percent(sums[Totals.specks] * size, length + 2 * size)
    own[PartMeasure.spill] = percent(sums[Totals.margin], sums[Totals.core])
    own[PartMeasure.pieces] = percent(sums[Totals.pieces] * size, length)
    own[PartMeasure.length] = percent(length, size)


def _measure_shape(
    own: Row[PartMeasure], region: Row[Region], ink: Row[Ink], size: Whole, totals: Row[Totals]
) -> None:
    width, height = region[Region.x1] - region[Region.x0], region[Region.y1] - region[Region.y0]
    area = region[Region.area]
    own[PartMeasure.layer], own[PartMeasure.pixels] = region[Region.layer], area
    own[PartMeasure.width], own[PartMeasure.height] = percent(width, size), percent(height, size)
    own[PartMeasure.area] = ratio(area, size * size, 10_000)
    own[PartMeasure.among_parts] = percent(area * totals[Totals.pieces], totals[Totals.core])
    own[PartMeasure.fill] = percent(area, width * height)
    own[PartMeasure.thickness] = percent(
        ratio(area, region[Region.runs] + ink[Ink.tops], PIXEL),
        ratio(totals[Totals.core], totals[Totals.runs] + totals[Totals.tops], PIXEL),
    )
    own[PartMeasure.crossings] = percent(region[Region.runs], height)
    own[PartMeasure.stacking] = percent(ink[Ink.tops], width)
    own[PartMeasure.under_ink] = percent(ink[Ink.under_ink], width)
    own[PartMeasure.over_ink] = percent(ink[Ink.over_ink], width)


def _measure_place(
    row: Whole,
    asked: Array,
    parts: Table[Part],
    proposals: Table[Proposal],
    bands: Table[Band],
    tones: Table[Tone],
    tone_measures: Table[ToneMeasure],
    measures: Table[PartMeasure],
) -> None:
    if not asked[row]:
        return
    part, own, strip = parts[row], measures[row], parts[row, Part.band]
    height, half = bands[strip, Band.height], bands[strip, Band.length] // 2
    own[PartMeasure.top] = percent(part[Part.v0], height)
    own[PartMeasure.bottom] = percent(part[Part.v1], height)
    own[PartMeasure.beyond] = percent(max(max(part[Part.u0], -part[Part.u1]) - half, 0), height)
    own[PartMeasure.past_end] = percent(
        max(max(part[Part.u1], -part[Part.u0]) - half, -height), height
    )
    own[PartMeasure.share_of_line] = percent(part[Part.u1] - part[Part.u0], 2 * half)
    own[PartMeasure.line] = proposals[strip, Proposal.evidence]
    own[PartMeasure.square] = proposals[strip, Proposal.square]
    own[PartMeasure.leftward] = proposals[strip, Proposal.leftward]
    own[PartMeasure.size], own[PartMeasure.hard] = height // PIXEL, tones[strip, Tone.hard]
    own[PartMeasure.ink_spread] = tone_measures[strip, ToneMeasure.ink_spread]
    own[PartMeasure.roughness] = tone_measures[strip, ToneMeasure.roughness]
