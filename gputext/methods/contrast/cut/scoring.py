"""Scores each segment by its ink, its neighbours and its page, and each page by those."""

from gputext.backends.columns import Picture
from gputext.backends.trees import LOGIT, chance, predict
from gputext.layout.angles import degrees_apart
from gputext.layout.bands import PIXEL, Band, locate, sub_band
from gputext.layout.glyphs import Extent, Glyph
from gputext.layout.search import Spot, nearest
from gputext.layout.segments import Page, Segment, group_glyphs
from gputext.methods.contrast.context import EVEN
from gputext.methods.contrast.cut.claims import Share
from gputext.methods.contrast.cut.crops import FINE, Lattice
from gputext.methods.contrast.cut.membership import Totals
from gputext.methods.contrast.features import LineFeature as Feature
from gputext.methods.contrast.features import PageFeature
from gputext.methods.contrast.proposals import WEIGHT, Appearance, Proposal, Style, weight_of
from gputext.methods.contrast.state import Scores, State
from gputext.tables import (
    NONE,
    Array,
    Int,
    Ints,
    Links,
    Row,
    Table,
    add_to,
    clamp,
    likeness,
    overlap,
    percent,
    raise_to,
)

_NEIGHBOURS = 6
_REACH = 4  # heights around a line in which others speak for it or against it
_ALIGNED = 25  # hundredths of its height, by which a line may be off another's row or column
_UNSEEN = 3 * LOGIT  # for a line that was too sure to be shown to the classifier
_NO_LINE = -LOGIT  # below the logit of any line that was cut out


def score_segments(state: State) -> Scores:
    """Gather the glyphs into segments, and score those and their pages."""
    context, proposed, glyphs, cuts = state.context, state.proposals, state.glyphs, state.cuts
    backend, run, images = context.backend, context.backend.run, len(proposed.pages)
    lines, words = group_glyphs(backend, glyphs, proposed.scripts)
    count, fitted, judged = len(lines), context.fitted, state.membership
    bands, spots = backend.table(count, Band), backend.table(count, Spot)
    features, page_features = backend.table(count, Feature), backend.table(images, PageFeature)
    about = proposed.table, proposed.looks, proposed.bands
    pages = proposed.pages, proposed.styles, context.pyramids.pictures
    run(_measure_segment, count, lines, *about, *pages, bands, features, spots)
    ink = glyphs.table, glyphs.order, judged.logits, cuts.lattices
    run(_measure_glyphs, count, lines, *ink, features)
    run(_measure_crop, count, lines, judged.totals, state.claims.shares, cuts.contrasts, features)
    neighbours = nearest(backend, spots, _NEIGHBOURS)
    run(_measure_neighbours, count, neighbours, lines, bands, proposed.table, features)
    logits = backend.predict(fitted.trees["line"], features)
    run(_score_line, count, logits, bands, fitted.chances, lines, page_features)
    run(_score_page, images, page_features, fitted.trees["page"], fitted.chances, proposed.pages)
    return Scores(lines, words, bands, features, page_features)


def _measure_segment(
    row: Int,
    lines: Table[Segment | Extent],
    proposals: Table[Proposal],
    looks: Table[Appearance],
    proposed: Table[Band],
    pages: Table[Page],
    styles: Table[Style],
    pictures: Table[Picture],
    bands: Table[Band],
    features: Table[Feature],
    spots: Table[Spot],
) -> None:
    line, own, crop = lines[row], features[row], lines[row, Extent.band]
    whole, image = proposed[crop], proposed[crop, Band.image]
    _measure_shape(own, line, whole, bands[row], spots[row])
    _measure_look(own, proposals[crop], looks[crop])
    _measure_page(own, line, styles[image], pictures[image])
    own[Feature.askew] = degrees_apart(whole[Band.angle], pages[image, Page.flow])
    others = styles[image, Style.weight] - weight_of(proposals[crop], whole)
    own[Feature.page_text] = others // WEIGHT


def _measure_shape(
    own: Row[Feature], line: Row[Extent], whole: Row[Band], band: Row[Band], spot: Row[Spot]
) -> None:
    """Also fill in the segment's own band, and the window in which it looks for neighbours."""
    start, end = line[Extent.u0], line[Extent.u1]
    sub_band(whole, start, end, line[Extent.v0], line[Extent.v1], band)
    size = max(band[Band.height], PIXEL)
    spot[Spot.group], spot[Spot.x], spot[Spot.y] = band[Band.image], band[Band.x], band[Band.y]
    spot[Spot.size], spot[Spot.least], spot[Spot.most] = size, size // 3, 3 * size
    spot[Spot.angle], spot[Spot.across] = band[Band.angle], _REACH * size
    spot[Spot.along] = min(band[Band.length] // 2, 2 * _REACH * size) + _REACH * size

    half = whole[Band.length] // 2
    own[Feature.cover] = percent(overlap(start, end, -half, half), end - start)
    own[Feature.size], own[Feature.fit] = size // PIXEL, percent(size, whole[Band.height])
    own[Feature.aspect] = percent(band[Band.length], size)
    own[Feature.share_of_proposal] = percent(end - start, whole[Band.length])
    own[Feature.slope] = degrees_apart(band[Band.angle], 0)


def _measure_look(own: Row[Feature], proposal: Row[Proposal], look: Row[Appearance]) -> None:
    own[Feature.proposal] = proposal[Proposal.logit]
    own[Feature.mask_logit] = proposal[Proposal.mask_logit]
    own[Feature.text_logit] = look[Appearance.text] if look[Appearance.text] else _UNSEEN
    own[Feature.leftover] = proposal[Proposal.leftover]
    own[Feature.duplicates] = proposal[Proposal.duplicates]
    own[Feature.finer], own[Feature.paper] = proposal[Proposal.finer], proposal[Proposal.paper]
    own[Feature.polarity] = abs(proposal[Proposal.dark])
    own[Feature.hard] = look[Appearance.hard]
    own[Feature.contrast] = look[Appearance.step]
    own[Feature.colour] = look[Appearance.colour]
    own[Feature.ink_spread] = look[Appearance.ink_spread]
    own[Feature.roughness] = look[Appearance.roughness]


def _measure_glyphs(
    row: Int,
    lines: Table[Segment | Extent],
    glyphs: Table[Glyph | Extent],
    order: Ints,
    logits: Array,
    lattices: Table[Lattice],
    features: Table[Feature],
) -> None:
    line, own = lines[row], features[row]
    crop, count = line[Extent.band], line[Segment.end] - line[Segment.first]
    widths, heights, components, belonging = Int(0), Int(0), Int(0), Int(0)
    widest = Int(0)
    for index in range(line[Segment.first], line[Segment.end]):
        glyph = glyphs[index]
        if index > line[Segment.first]:
            widest = max(widest, glyph[Glyph.gap])
        widths += glyph[Extent.u1] - glyph[Extent.u0]
        heights += glyph[Extent.v1] - glyph[Extent.v0]
        components += glyph[Glyph.components]
        for at in range(glyph[Glyph.first], glyph[Glyph.first] + glyph[Glyph.components]):
            belonging += logits[order[at]]
    height, pitch = line[Extent.v1] - line[Extent.v0], lattices[crop, Lattice.pitch] * PIXEL // FINE
    own[Feature.glyphs], own[Feature.components] = count, percent(components, count)
    own[Feature.glyph_width] = percent(widths, count * height)
    own[Feature.glyph_height] = percent(heights, count * height)
    own[Feature.fill] = percent(line[Extent.area], (widths // pitch) * (height // pitch))
    own[Feature.stacking] = percent(line[Extent.tops], widths // pitch)
    own[Feature.belonging] = belonging // components
    own[Feature.stroke] = percent(line[Extent.area] * pitch, 2 * line[Extent.tops] * height)
    own[Feature.widest_gap] = percent(widest, height)


def _measure_crop(
    row: Int,
    lines: Table[Segment | Extent],
    totals: Table[Totals],
    shares: Table[Share],
    contrasts: Array,
    features: Table[Feature],
) -> None:
    own, crop = features[row], lines[row, Extent.band]
    sums, share = totals[crop], shares[crop]
    own[Feature.depth] = contrasts[crop]
    own[Feature.accepted] = percent(share[Share.claimed], sums[Totals.body])
    own[Feature.unshared] = percent(share[Share.won], share[Share.claimed])
    own[Feature.lost] = percent(share[Share.lost], share[Share.components])
    own[Feature.speckled] = percent(sums[Totals.specks], sums[Totals.components])
    own[Feature.spill] = percent(sums[Totals.margin], sums[Totals.body])


def _measure_page(
    own: Row[Feature], line: Row[Extent], style: Row[Style], picture: Row[Picture]
) -> None:
    weight, width, height = style[Style.weight], picture[Picture.width], picture[Picture.height]
    own[Feature.page_proposals] = style[Style.length] // WEIGHT
    own[Feature.of_image] = percent(own[Feature.size], height)
    own[Feature.page_share] = percent(weight, style[Style.length])
    own[Feature.usual_size] = percent(own[Feature.size] * weight, style[Style.height])
    own[Feature.usual_step] = percent(own[Feature.contrast] * weight, style[Style.step])
    room = min(width - line[Extent.x1], height - line[Extent.y1])
    own[Feature.rim] = Int(min(min(line[Extent.x0], line[Extent.y0]), room) == 0)


def _score_line(
    row: Int,
    logits: Array,
    bands: Table[Band],
    chances: Array,
    lines: Table[Segment | Extent],
    page_features: Table[PageFeature],
) -> None:
    score, page = chance(chances, logits[row]), page_features[bands[row, Band.image]]
    lines[row, Segment.score] = score
    raise_to(page, PageFeature.best, score)
    add_to(page, PageFeature.total, score)


def _measure_neighbours(
    row: Int,
    neighbours: Links,
    lines: Table[Segment | Extent],
    bands: Table[Band],
    proposals: Table[Proposal],
    features: Table[Feature],
) -> None:
    own, band, others = features[row], bands[row], neighbours[row]
    own[Feature.best_neighbour], own[Feature.inside] = _NO_LINE, _NO_LINE
    for slot in range(_NEIGHBOURS):
        if others[slot] == NONE:
            return
        other = bands[others[slot]]
        logit = proposals[lines[others[slot], Extent.band], Proposal.logit]
        if _lies_in(band, other) or _lies_in(other, band):
            own[Feature.inside] = max(own[Feature.inside], logit)
        elif likeness(band[Band.height], other[Band.height]) > 50:
            own[Feature.neighbours] += 1
            own[Feature.aligned] += clamp(logit - EVEN, -LOGIT, EVEN) * _is_aligned(band, other)
            own[Feature.best_neighbour] = max(own[Feature.best_neighbour], logit)


def _is_aligned(band: Row[Band], other: Row[Band]) -> Int:
    """1 if another shares a band's row, or its middle or one of its ends."""
    u, v = locate(band, other[Band.x], other[Band.y])
    ends = abs(abs(u) - abs(band[Band.length] - other[Band.length]) // 2)
    off = min(abs(v), min(abs(u), ends))
    return Int(100 * off < _ALIGNED * band[Band.height])


def _lies_in(band: Row[Band], other: Row[Band]) -> bool:
    u, v = locate(other, band[Band.x], band[Band.y])
    return 2 * abs(u) < other[Band.length] and 2 * abs(v) < other[Band.height]


def _score_page(
    image: Int, features: Table[PageFeature], trees: Array, chances: Array, pages: Table[Page]
) -> None:
    own = features[image]
    pages[image, Page.score] = chance(chances, predict(trees, own)) if own[PageFeature.best] else 0
