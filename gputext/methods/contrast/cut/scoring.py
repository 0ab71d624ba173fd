"""Scores each line by its ink, its neighbours and its page, and each page by its lines."""

from gputext.backends.columns import Picture
from gputext.layout.bands import PIXEL, Band, crop, locate
from gputext.layout.glyphs import Glyph, Part
from gputext.layout.search import Spot, nearest
from gputext.layout.segments import Page, Segment, group_glyphs
from gputext.methods.contrast.cut.claims import Share
from gputext.methods.contrast.cut.glances import Glance
from gputext.methods.contrast.cut.parts import Totals
from gputext.methods.contrast.cut.strips import FINE, Lattice
from gputext.methods.contrast.cut.tones import Tone
from gputext.methods.contrast.measures import LineMeasure, PageMeasure, ToneMeasure
from gputext.methods.contrast.proposals import WEIGHT, Proposal, Style, weight_of
from gputext.methods.contrast.scene import degrees_apart
from gputext.methods.contrast.work import Scores, Work
from gputext.tables import (
    NONE,
    Array,
    Links,
    Row,
    Table,
    Whole,
    Wholes,
    add_to,
    likeness,
    overlap,
    percent,
    raise_to,
)
from gputext.trees import EVIDENCE, chance, weigh

_NEIGHBOURS = 6
_REACH = 4  # heights around a line in which others speak for it or against it
_UNSEEN = 3 * EVIDENCE  # stands for the glance that a sure line was spared
_NO_LINE = -EVIDENCE  # below the evidence of any line that was cut out


def score_segments(work: Work) -> Scores:
    """Gather the glyphs into segments, and score those and their pages."""
    scene, proposed, glyphs, tones = work.scene, work.proposals, work.glyphs, work.tones
    backend, run, images = scene.backend, scene.backend.run, len(proposed.pages)
    lines, words = group_glyphs(backend, glyphs, proposed.scripts)
    count, fitted, parts, cuts = len(lines), scene.fitted, work.parts, work.cuts
    bands, spots = backend.table(count, Band), backend.table(count, Spot)
    measures, page_measures = backend.table(count, LineMeasure), backend.table(images, PageMeasure)
    run(_measure_shape, count, lines, proposed.bands, bands, measures, spots)
    looks = proposed.table, work.glances, tones.table, tones.measures
    run(_measure_look, count, lines, *looks, measures)
    ink = glyphs.table, glyphs.order, parts.evidence, cuts.lattices
    run(_measure_glyphs, count, lines, *ink, measures)
    run(_measure_strip, count, lines, parts.totals, work.claims.shares, cuts.contrasts, measures)
    neighbours = nearest(backend, spots, _NEIGHBOURS)
    run(_measure_neighbours, count, neighbours, lines, bands, proposed.table, measures)
    pages = proposed.pages, proposed.styles, scene.pyramids.pictures
    run(_measure_page, count, lines, proposed.table, proposed.bands, *pages, measures)
    evidence = backend.weigh(fitted.trees["line"], measures, backend.xp.ones(count, bool))
    run(_score_line, count, evidence, bands, fitted.chances, lines, page_measures)
    run(_score_page, images, page_measures, fitted.trees["page"], fitted.chances, proposed.pages)
    return Scores(lines, words, bands, measures, page_measures)


def _measure_shape(
    row: Whole,
    lines: Table[Segment | Part],
    proposed: Table[Band],
    bands: Table[Band],
    measures: Table[LineMeasure],
    spots: Table[Spot],
) -> None:
    line, band, own, spot = lines[row], bands[row], measures[row], spots[row]
    whole, start, end = proposed[line[Part.band]], line[Part.u0], line[Part.u1]
    crop(whole, start, end, line[Part.v0], line[Part.v1], band)
    size = max(band[Band.height], PIXEL)
    spot[Spot.group], spot[Spot.x], spot[Spot.y] = band[Band.image], band[Band.x], band[Band.y]
    spot[Spot.size], spot[Spot.least], spot[Spot.most] = size, size // 3, 3 * size
    spot[Spot.angle], spot[Spot.across] = band[Band.angle], _REACH * size
    spot[Spot.along] = min(band[Band.length] // 2, 2 * _REACH * size) + _REACH * size

    half = whole[Band.length] // 2
    own[LineMeasure.cover] = percent(overlap(start, end, -half, half), end - start)
    own[LineMeasure.size], own[LineMeasure.fit] = size // PIXEL, percent(size, whole[Band.height])
    own[LineMeasure.aspect] = percent(band[Band.length], size)
    own[LineMeasure.share_of_proposal] = percent(end - start, whole[Band.length])
    own[LineMeasure.slope] = degrees_apart(band[Band.angle], 0)


def _measure_look(
    row: Whole,
    lines: Table[Segment | Part],
    proposals: Table[Proposal],
    glances: Table[Glance],
    tones: Table[Tone],
    tone_measures: Table[ToneMeasure],
    measures: Table[LineMeasure],
) -> None:
    own, strip = measures[row], lines[row, Part.band]
    proposal, sampled = proposals[strip], tone_measures[strip]
    own[LineMeasure.proposal] = proposal[Proposal.evidence]
    own[LineMeasure.surety] = proposal[Proposal.surety]
    own[LineMeasure.glance] = (
        glances[strip, Glance.text] if glances[strip, Glance.text] else _UNSEEN
    )
    own[LineMeasure.leftover] = proposal[Proposal.leftover]
    own[LineMeasure.echoes] = proposal[Proposal.echoes]
    own[LineMeasure.finer] = proposal[Proposal.finer]
    own[LineMeasure.polarity] = abs(proposal[Proposal.dark])
    own[LineMeasure.hard] = tones[strip, Tone.hard]
    own[LineMeasure.contrast] = sampled[ToneMeasure.step]
    own[LineMeasure.colour] = sampled[ToneMeasure.colour]
    own[LineMeasure.ink_spread] = sampled[ToneMeasure.ink_spread]
    own[LineMeasure.roughness] = sampled[ToneMeasure.roughness]


def _measure_glyphs(
    row: Whole,
    lines: Table[Segment | Part],
    glyphs: Table[Glyph | Part],
    order: Wholes,
    evidence: Array,
    lattices: Table[Lattice],
    measures: Table[LineMeasure],
) -> None:
    line, own = lines[row], measures[row]
    strip, count = line[Part.band], line[Segment.end] - line[Segment.first]
    widths, heights, pieces, belonging = Whole(0), Whole(0), Whole(0), Whole(0)
    widest = Whole(0)
    for index in range(line[Segment.first], line[Segment.end]):
        glyph = glyphs[index]
        if index > line[Segment.first]:
            widest = max(widest, glyph[Glyph.gap])
        widths += glyph[Part.u1] - glyph[Part.u0]
        heights += glyph[Part.v1] - glyph[Part.v0]
        pieces += glyph[Glyph.parts]
        for at in range(glyph[Glyph.first], glyph[Glyph.first] + glyph[Glyph.parts]):
            belonging += evidence[order[at]]
    height, pitch = line[Part.v1] - line[Part.v0], lattices[strip, Lattice.pitch] * PIXEL // FINE
    own[LineMeasure.glyphs], own[LineMeasure.pieces] = count, percent(pieces, count)
    own[LineMeasure.glyph_width] = percent(widths, count * height)
    own[LineMeasure.glyph_height] = percent(heights, count * height)
    own[LineMeasure.fill] = percent(line[Part.area], (widths // pitch) * (height // pitch))
    own[LineMeasure.stacking] = percent(line[Part.tops], widths // pitch)
    own[LineMeasure.belonging] = belonging // pieces
    own[LineMeasure.stroke] = percent(line[Part.area] * pitch, 2 * line[Part.tops] * height)
    own[LineMeasure.widest_gap] = percent(widest, height)


def _measure_strip(
    row: Whole,
    lines: Table[Segment | Part],
    totals: Table[Totals],
    shares: Table[Share],
    contrasts: Array,
    measures: Table[LineMeasure],
) -> None:
    own, strip = measures[row], lines[row, Part.band]
    sums, share = totals[strip], shares[strip]
    own[LineMeasure.depth] = contrasts[strip]
    own[LineMeasure.accepted] = percent(share[Share.claimed], sums[Totals.core])
    own[LineMeasure.unshared] = percent(share[Share.won], share[Share.claimed])
    own[LineMeasure.lost] = percent(share[Share.lost], share[Share.parts])
    own[LineMeasure.speckled] = percent(sums[Totals.specks], sums[Totals.pieces])
    own[LineMeasure.spill] = percent(sums[Totals.margin], sums[Totals.core])


def _measure_page(
    row: Whole,
    lines: Table[Segment | Part],
    proposals: Table[Proposal],
    proposed: Table[Band],
    pages: Table[Page],
    styles: Table[Style],
    pictures: Table[Picture],
    measures: Table[LineMeasure],
) -> None:
    line, own, band = lines[row], measures[row], proposed[lines[row, Part.band]]
    style, picture = styles[band[Band.image]], pictures[band[Band.image]]
    own[LineMeasure.askew] = degrees_apart(band[Band.angle], pages[band[Band.image], Page.flow])
    own[LineMeasure.page_text] = (
        style[Style.weight] - weight_of(proposals[line[Part.band]], band)
    ) // WEIGHT
    own[LineMeasure.page_proposals] = style[Style.length] // WEIGHT
    own[LineMeasure.of_image] = percent(own[LineMeasure.size], picture[Picture.height])
    own[LineMeasure.page_share] = percent(style[Style.weight], style[Style.length])
    own[LineMeasure.usual_size] = percent(
        own[LineMeasure.size] * style[Style.weight], style[Style.height]
    )
    own[LineMeasure.usual_step] = percent(
        own[LineMeasure.contrast] * style[Style.weight], style[Style.step]
    )
    room = min(picture[Picture.width] - line[Part.x1], picture[Picture.height] - line[Part.y1])
    own[LineMeasure.rim] = Whole(min(min(line[Part.x0], line[Part.y0]), room) == 0)


def _score_line(
    row: Whole,
    evidence: Array,
    bands: Table[Band],
    chances: Array,
    lines: Table[Segment | Part],
    page_measures: Table[PageMeasure],
) -> None:
    score, page = chance(chances, evidence[row]), page_measures[bands[row, Band.image]]
    lines[row, Segment.score] = score
    raise_to(page, PageMeasure.best, score)
    add_to(page, PageMeasure.total, score)


def _measure_neighbours(
    row: Whole,
    neighbours: Links,
    lines: Table[Segment | Part],
    bands: Table[Band],
    proposals: Table[Proposal],
    measures: Table[LineMeasure],
) -> None:
    own, band, others = measures[row], bands[row], neighbours[row]
    own[LineMeasure.best_neighbour], own[LineMeasure.inside] = _NO_LINE, _NO_LINE
    for slot in range(_NEIGHBOURS):
        if others[slot] == NONE:
            return
        other = bands[others[slot]]
        evidence = proposals[lines[others[slot], Part.band], Proposal.evidence]
        if _lies_in(band, other) or _lies_in(other, band):
            own[LineMeasure.inside] = max(own[LineMeasure.inside], evidence)
        elif likeness(band[Band.height], other[Band.height]) > 50:
            own[LineMeasure.neighbours] += 1
            own[LineMeasure.best_neighbour] = max(own[LineMeasure.best_neighbour], evidence)


def _lies_in(band: Row[Band], other: Row[Band]) -> bool:
    u, v = locate(other, band[Band.x], band[Band.y])
    return 2 * abs(u) < other[Band.length] and 2 * abs(v) < other[Band.height]


def _score_page(
    image: Whole, measures: Table[PageMeasure], trees: Array, chances: Array, pages: Table[Page]
) -> None:
    own = measures[image]
    pages[image, Page.score] = chance(chances, weigh(trees, own)) if own[PageMeasure.best] else 0
