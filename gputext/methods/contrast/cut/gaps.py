"""Decides which gaps between glyphs are spaces, and which end a segment."""

from gputext.layout.bands import PIXEL, Band
from gputext.layout.glyphs import NEW_CHAR, NEW_LINE, NEW_WORD, Extent, Glyph, Glyphs, Spacing
from gputext.layout.segments import join_glyph
from gputext.methods.contrast.context import Context
from gputext.methods.contrast.cut.membership import Totals
from gputext.methods.contrast.features import GapFeature as Feature
from gputext.methods.contrast.proposals import Appearance, Proposal, Proposals
from gputext.tables import Array, Int, Row, Table, percent

# In hundredths of the glyphs' size: narrower gaps are not even asked about.
NARROWEST_SPACE, NARROWEST_END = 10, 40

_NEAR = 3  # glyphs on either side
_NO_GAP = 400  # what stands for the gap past a line's end


def judge_gaps(
    context: Context, lines: Proposals, totals: Table[Totals], glyphs: Glyphs
) -> Table[Feature]:
    """Say what each glyph begins. Give each gap's features, or 0 if it was not asked about."""
    backend, trees, count = context.backend, context.fitted.trees, len(glyphs.table)
    features = backend.table(count, Feature)
    if context.mode == "char":
        backend.run(join_glyph, count, glyphs.table)
        return features
    asked = backend.xp.zeros((2, count), bool)
    about = (lines.table, lines.looks, lines.bands, totals)
    backend.run(_measure_gap, count, glyphs.table, glyphs.spacings, *about, features, asked)
    spaces = backend.predict(trees["space"], features, asked[0])
    ends = backend.predict(trees["end"], features, asked[1])
    backend.run(_judge_gap, count, spaces, ends, int(context.lines_known), glyphs.table)
    return features


def _measure_gap(
    row: Int,
    glyphs: Table[Glyph | Extent],
    spacings: Table[Spacing],
    proposals: Table[Proposal],
    looks: Table[Appearance],
    bands: Table[Band],
    totals: Table[Totals],
    features: Table[Feature],
    asked: Array,
) -> None:
    """Measure the gap before a glyph, and note whether it could be a space, or an end."""
    glyph, own, crop = glyphs[row], features[row], glyphs[row, Extent.band]
    if glyph[Glyph.begins] != NEW_CHAR:
        return
    spacing, sums, height = spacings[crop], totals[crop], bands[crop, Band.height]
    if percent(glyph[Glyph.gap], spacing[Spacing.size]) < NARROWEST_SPACE:
        return
    _measure_glyphs(own, glyphs, row, spacing)
    _measure_width(own, glyphs, row, spacing)
    _measure_line(own, spacing, proposals[crop], looks[crop])
    past_end = abs(glyph[Extent.u0] - glyph[Glyph.gap] // 2) - bands[crop, Band.length] // 2
    edges = sums[Totals.runs] + sums[Totals.tops]
    own[Feature.past_end] = percent(max(past_end, -2 * height), height)
    own[Feature.fit] = percent(spacing[Spacing.size], height)
    own[Feature.stroke] = percent(PIXEL * sums[Totals.body], edges * height)
    asked[0, row], asked[1, row] = True, own[Feature.gap] >= NARROWEST_END


def _judge_gap(
    row: Int, spaces: Array, ends: Array, lines_known: Int, glyphs: Table[Glyph]
) -> None:
    if ends[row] >= 0 and lines_known == 0:
        glyphs[row, Glyph.begins] = NEW_LINE
    elif spaces[row] >= 0:
        glyphs[row, Glyph.begins] = NEW_WORD


def _measure_width(
    own: Row[Feature], glyphs: Table[Glyph | Extent], row: Int, spacing: Row[Spacing]
) -> None:
    gap, size, widest = glyphs[row, Glyph.gap], spacing[Spacing.size], Int(0)
    first, end = spacing[Spacing.first] + 1, spacing[Spacing.end]
    for other in range(max(row - _NEAR, first), min(row + _NEAR + 1, end)):
        if other != row:
            widest = max(widest, glyphs[other, Glyph.gap])
    blur = PIXEL // 2 + size // 32  # so that gaps of nothing can be compared too
    own[Feature.gap], own[Feature.pixels] = percent(gap, size), gap // PIXEL
    own[Feature.of_height] = percent(gap, spacing[Spacing.height])
    own[Feature.of_narrow] = percent(gap, spacing[Spacing.gap] + blur)
    own[Feature.of_wide] = percent(gap, spacing[Spacing.wide_gap] + blur)
    own[Feature.of_near] = percent(gap, widest + blur)
    own[Feature.of_before] = percent(gap, own[Feature.before] * size // 100 + blur)
    own[Feature.of_after] = percent(gap, own[Feature.after] * size // 100 + blur)
    between = gap + (own[Feature.left_width] + own[Feature.right_width]) * size // 200
    own[Feature.pitch] = percent(between, spacing[Spacing.width] + spacing[Spacing.gap])
    pitch = _pitch(glyphs, row)
    if row > first:
        own[Feature.of_pitch_before] = percent(pitch, _pitch(glyphs, row - 1))
    if row + 1 < end:
        own[Feature.of_pitch_after] = percent(pitch, _pitch(glyphs, row + 1))


def _pitch(glyphs: Table[Extent], row: Int) -> Int:
    """From the middle of the glyph before one to its own."""
    left, right = glyphs[row - 1], glyphs[row]
    return (right[Extent.u0] + right[Extent.u1] - left[Extent.u0] - left[Extent.u1]) // 2


def _measure_glyphs(
    own: Row[Feature], glyphs: Table[Glyph | Extent], row: Int, spacing: Row[Spacing]
) -> None:
    left, right = glyphs[row - 1], glyphs[row]
    first, last = spacing[Spacing.first], spacing[Spacing.end] - 1
    size, baseline = spacing[Spacing.size], spacing[Spacing.baseline]
    own[Feature.before] = percent(left[Glyph.gap], size) if row - 1 > first else _NO_GAP
    own[Feature.after] = (
        percent(glyphs[min(row + 1, last), Glyph.gap], size) if row < last else _NO_GAP
    )
    own[Feature.left_width] = percent(left[Extent.u1] - left[Extent.u0], size)
    own[Feature.left_top] = percent(baseline - left[Extent.v0], size)
    own[Feature.left_foot] = percent(baseline - left[Extent.v1], size)
    own[Feature.right_width] = percent(right[Extent.u1] - right[Extent.u0], size)
    own[Feature.right_top] = percent(baseline - right[Extent.v0], size)
    own[Feature.right_foot] = percent(baseline - right[Extent.v1], size)
    own[Feature.to_start] = percent(left[Extent.u1] - glyphs[first, Extent.u0], size)
    own[Feature.to_end] = percent(glyphs[last, Extent.u1] - right[Extent.u0], size)


def _measure_line(
    own: Row[Feature], spacing: Row[Spacing], proposal: Row[Proposal], look: Row[Appearance]
) -> None:
    size, gaps = spacing[Spacing.size], spacing[Spacing.end] - spacing[Spacing.first] - 1
    own[Feature.narrow] = percent(spacing[Spacing.gap], size)
    own[Feature.wide] = percent(spacing[Spacing.wide_gap], size)
    own[Feature.wide_share] = percent(spacing[Spacing.wide_gaps], gaps)
    own[Feature.width] = percent(spacing[Spacing.width], size)
    own[Feature.size] = size // PIXEL + 1
    own[Feature.line], own[Feature.paper] = proposal[Proposal.logit], proposal[Proposal.paper]
    own[Feature.square] = proposal[Proposal.square]
    own[Feature.leftward] = look[Appearance.leftward]
    own[Feature.ink_spread] = look[Appearance.ink_spread]
