"""Decides which gaps between glyphs are spaces, and which end a line."""

from gputext.layout.bands import PIXEL, Band
from gputext.layout.glyphs import (
    NEW_CHAR,
    NEW_LINE,
    NEW_WORD,
    Glyph,
    Glyphs,
    Part,
    Spacing,
)
from gputext.layout.segments import join_glyph
from gputext.methods.contrast.cut.parts import Totals
from gputext.methods.contrast.cut.tones import Tones
from gputext.methods.contrast.measures import GapMeasure, ToneMeasure
from gputext.methods.contrast.proposals import Proposal, Proposals
from gputext.methods.contrast.scene import USUAL_MAX_GAP, Scene
from gputext.tables import Array, Row, Table, Whole, percent
from gputext.trees import weigh

# In hundredths of the glyphs' size: narrower gaps are not even asked about.
NARROWEST_SPACE, NARROWEST_END = 10, 40

_NEAR = 3  # glyphs on either side
_NO_GAP = 400  # what stands for the gap past a line's end


def judge_gaps(
    scene: Scene,
    lines: Proposals,
    tones: Tones,
    totals: Table[Totals],
    glyphs: Glyphs,
    max_gap: int,
) -> Table[GapMeasure]:
    """Say what each glyph begins. Give each gap's measures, or 0 if it was not asked about."""
    backend, count = scene.backend, len(glyphs.table)
    measures = backend.table(count, GapMeasure)
    if scene.mode == "char":
        backend.run(join_glyph, count, glyphs.table)
        return measures
    backend.run(
        _measure_gap,
        count,
        glyphs.table,
        glyphs.spacings,
        lines.table,
        lines.bands,
        tones.measures,
        totals,
        measures,
    )
    space, end, widest = (
        scene.fitted.trees["space"],
        scene.fitted.trees["end"],
        0 if scene.lines_known else max_gap,
    )
    backend.run(_judge_gap, count, glyphs.table, glyphs.spacings, widest, space, end, measures)
    return measures


def _measure_gap(
    row: Whole,
    glyphs: Table[Glyph | Part],
    spacings: Table[Spacing],
    proposals: Table[Proposal],
    bands: Table[Band],
    tone_measures: Table[ToneMeasure],
    totals: Table[Totals],
    measures: Table[GapMeasure],
) -> None:
    """All but what depends on its width. The `size` stays 0 if it is not to be asked about."""
    glyph, own, strip = glyphs[row], measures[row], glyphs[row, Part.band]
    if glyph[Glyph.begins] != NEW_CHAR:
        return
    spacing, sums, height = spacings[strip], totals[strip], bands[strip, Band.height]
    if percent(glyph[Glyph.gap], spacing[Spacing.size]) < NARROWEST_SPACE:
        return
    _measure_glyphs(own, glyphs, row, spacing)
    _measure_line(own, spacing, proposals[strip])
    middle = glyph[Part.u0] - glyph[Glyph.gap] // 2
    own[GapMeasure.past_end] = percent(
        max(abs(middle) - bands[strip, Band.length] // 2, -2 * height), height
    )
    own[GapMeasure.fit] = percent(spacing[Spacing.size], height)
    own[GapMeasure.stroke] = percent(
        PIXEL * sums[Totals.core], (sums[Totals.runs] + sums[Totals.tops]) * height
    )
    own[GapMeasure.ink_spread] = tone_measures[strip, ToneMeasure.ink_spread]


def _judge_gap(
    row: Whole,
    glyphs: Table[Glyph | Part],
    spacings: Table[Spacing],
    max_gap: Whole,
    space_trees: Array,
    end_trees: Array,
    measures: Table[GapMeasure],
) -> None:
    """No gap ends a line if `max_gap` is 0."""
    glyph, own = glyphs[row], measures[row]
    if own[GapMeasure.size] == 0:
        return
    spacing, gap = spacings[glyph[Part.band]], glyph[Glyph.gap]
    # The trees know the usual `max_gap`, so a larger one makes gaps look narrower to them.
    seen = gap * USUAL_MAX_GAP // max_gap if max_gap else 0
    ends = False
    if percent(seen, spacing[Spacing.size]) >= NARROWEST_END:
        _measure_width(own, seen, glyphs, row, spacing)
        too_wide = max_gap < USUAL_MAX_GAP and 1000 * gap > max_gap * spacing[Spacing.height]
        ends = too_wide or weigh(end_trees, own) >= 0
    _measure_width(own, gap, glyphs, row, spacing)
    if ends:
        glyph[Glyph.begins] = NEW_LINE
    elif weigh(space_trees, own) >= 0:
        glyph[Glyph.begins] = NEW_WORD


def _measure_width(
    own: Row[GapMeasure], gap: Whole, glyphs: Table[Glyph | Part], row: Whole, spacing: Row[Spacing]
) -> None:
    size, widest = spacing[Spacing.size], Whole(0)
    for other in range(
        max(row - _NEAR, spacing[Spacing.first] + 1), min(row + _NEAR + 1, spacing[Spacing.end])
    ):
        if other != row:
            widest = max(widest, glyphs[other, Glyph.gap])
    blur = PIXEL // 2 + size // 32  # so that gaps of nothing can be compared too
    own[GapMeasure.gap], own[GapMeasure.pixels] = percent(gap, size), gap // PIXEL
    own[GapMeasure.of_height] = percent(gap, spacing[Spacing.height])
    own[GapMeasure.of_narrow] = percent(gap, spacing[Spacing.gap] + blur)
    own[GapMeasure.of_wide] = percent(gap, spacing[Spacing.wide_gap] + blur)
    own[GapMeasure.of_near] = percent(gap, widest + blur)
    own[GapMeasure.of_before] = percent(gap, own[GapMeasure.before] * size // 100 + blur)
    own[GapMeasure.of_after] = percent(gap, own[GapMeasure.after] * size // 100 + blur)
    between = gap + (own[GapMeasure.left_width] + own[GapMeasure.right_width]) * size // 200
    own[GapMeasure.pitch] = percent(between, spacing[Spacing.width] + spacing[Spacing.gap])


def _measure_glyphs(
    own: Row[GapMeasure], glyphs: Table[Glyph | Part], row: Whole, spacing: Row[Spacing]
) -> None:
    left, right = glyphs[row - 1], glyphs[row]
    first, last = spacing[Spacing.first], spacing[Spacing.end] - 1
    size, baseline = spacing[Spacing.size], spacing[Spacing.baseline]
    own[GapMeasure.before] = percent(left[Glyph.gap], size) if row - 1 > first else _NO_GAP
    own[GapMeasure.after] = (
        percent(glyphs[min(row + 1, last), Glyph.gap], size) if row < last else _NO_GAP
    )
    own[GapMeasure.left_width] = percent(left[Part.u1] - left[Part.u0], size)
    own[GapMeasure.left_top] = percent(baseline - left[Part.v0], size)
    own[GapMeasure.left_foot] = percent(baseline - left[Part.v1], size)
    own[GapMeasure.right_width] = percent(right[Part.u1] - right[Part.u0], size)
    own[GapMeasure.right_top] = percent(baseline - right[Part.v0], size)
    own[GapMeasure.right_foot] = percent(baseline - right[Part.v1], size)
    own[GapMeasure.to_start] = percent(left[Part.u1] - glyphs[first, Part.u0], size)
    own[GapMeasure.to_end] = percent(glyphs[last, Part.u1] - right[Part.u0], size)


def _measure_line(own: Row[GapMeasure], spacing: Row[Spacing], proposal: Row[Proposal]) -> None:
    size, gaps = spacing[Spacing.size], spacing[Spacing.end] - spacing[Spacing.first] - 1
    own[GapMeasure.narrow] = percent(spacing[Spacing.gap], size)
    own[GapMeasure.wide] = percent(spacing[Spacing.wide_gap], size)
    own[GapMeasure.wide_share] = percent(spacing[Spacing.wide_gaps], gaps)
    own[GapMeasure.width] = percent(spacing[Spacing.width], size)
    own[GapMeasure.size] = size // PIXEL + 1
    own[GapMeasure.line] = proposal[Proposal.evidence]
    own[GapMeasure.square] = proposal[Proposal.square]
    own[GapMeasure.leftward] = proposal[Proposal.leftward]
