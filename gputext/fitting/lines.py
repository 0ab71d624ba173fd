"""What the labels teach about lines: which cores are theirs, and which ink and which gaps."""

import numpy as np

from gputext.backends.columns import CORE, MARGIN
from gputext.fitting.boosting import Lesson
from gputext.fitting.labels import Example
from gputext.fitting.truth import Match, Truth
from gputext.layout.bands import PIXEL
from gputext.layout.glyphs import Glyph, Part
from gputext.layout.segments import Segment
from gputext.methods.contrast.cut.gaps import NARROWEST_END
from gputext.methods.contrast.explanation import strip_pixels
from gputext.methods.contrast.measures import (
    ComponentMeasure,
    CoreMeasure,
    GapMeasure,
    JoinMeasure,
    LineMeasure,
    PartMeasure,
)
from gputext.methods.contrast.proposals import Proposal
from gputext.methods.contrast.work import Work
from gputext.results.geometry import Bands
from gputext.tables import NONE, Array, on_host
from gputext.trees import NOT_WEIGHED

_PROBES = np.linspace(-0.4, 0.4, 5)  # places along a band, in its lengths
_ANY_FIT, _FULL_FIT = 0.3, 0.9  # what a scrap of a line is worth, and the overlap that is worth all
_LETTER_HEIGHT = 35  # hundredths of a line's height
_ERASING = 3  # how much worse it is to erase a mark than to keep a speck
_UNMASKED = 2.5  # the weight of a part that only a box speaks for: photographs have few


def cores(work: Work, example: Example) -> Lesson:
    """Each answer is a degree: any core on a line is worth something, and the best fit most."""
    bands, (on_line, ignored) = Bands.of_table(work.bands), share_on_lines(work.bands, example)
    match = Truth(example.lines).match(bands.x, bands.y)
    shared = np.minimum(bands.length, np.maximum(match.length, match.height))
    along = shared / np.maximum(bands.length, match.length)
    reach, middle = bands.height / match.height / 2, abs(match.below)
    top, bottom = middle - reach, middle + reach
    across = (bottom.clip(max=0.5) - top.clip(-0.5)) / (bottom.clip(0.5) - top.clip(max=-0.5))
    fit = (on_line * along * across).clip(0)
    answers = (on_line >= 0.4) * np.minimum(_ANY_FIT + fit * (1 - _ANY_FIT) / _FULL_FIT, 0.99)
    weights = np.sqrt(work.choice.measures[:, CoreMeasure.aspect].clip(100, 900) / 100)
    return Lesson(work.choice.measures, answers, weights * (ignored < 0.5))


def components(work: Work, example: Example) -> Lesson:
    """Any of them that lies on a line is a character, or a part of one."""
    if work.components is None:
        return Lesson(np.empty((0, len(ComponentMeasure)), np.int64), np.empty(0), np.empty(0))
    sized = work.components.table[:, Proposal.evidence] != NOT_WEIGHED
    bands = Bands.of_table(work.components.bands[sized])
    match = Truth(example.lines).match(bands.x, bands.y)
    lettered = match.inside() & (abs(match.below) < 0.3) & (bands.height > 0.4 * match.height)
    known = ~match.ignored & (lettered | ~match.inside(0.1))
    return Lesson(work.components.measures[sized], lettered, 1.0 * known)


def joins(work: Work, example: Example) -> Lesson:
    asked = np.flatnonzero(work.joins.measures[:, JoinMeasure.heights])
    words, truth = np.asarray(work.text.words), Truth(example.lines)
    left, right = _beside_gaps(work, truth, words[asked], words[work.joins.following[asked]])
    inside = left.inside(0.1), right.inside(0.1)
    same = inside[0] & inside[1] & (left.label == right.label)
    known = (inside[0] | inside[1]) & ~left.ignored & ~right.ignored
    guessed = inside[0] & inside[1] & ~same & (not example.ends_known)
    return Lesson(work.joins.measures.take(asked, 0), same, known * np.where(guessed, 0.3, 1))


def parts(work: Work, example: Example) -> Lesson:
    """Only in strips that follow a line. Where there is a mask, that says what is ink."""
    table, measures = work.pieces.table, work.parts.measures
    strip, truth = table[:, Part.band], Truth(example.lines)
    on_line, _ = share_on_lines(work.proposals.bands, example)
    starts, ends = table[:, [Part.u0, Part.v0]].T / PIXEL, table[:, [Part.u1, Part.v1]].T / PIXEL
    bands, (u, v) = Bands.of_table(work.proposals.bands).take(strip), (starts + ends) / 2
    match, centre = truth.match(*bands.place(u, v)), truth.match(*bands.place(u, 0))
    weights = (work.parts.evidence != NOT_WEIGHED) * (on_line[strip] >= 0.4) * ~match.ignored * 1.0
    area, layer = measures[:, PartMeasure.area], measures[:, PartMeasure.layer]
    if example.mask is None:
        width, height = (ends - starts) / match.height
        inside = (match.beyond + width / 2 < 0.15 + width.clip(max=0.3)) | (match.beyond == 0)
        inside &= (abs(match.below) + height / 2 < 0.7) & (match.label == centre.label)
        # A box does not say whether a speck or a ruled line in it is text.
        unsure = (area < 150) | (layer > MARGIN)
        return Lesson(measures, inside, weights * _UNMASKED * ~(inside & unsure))
    share = _share_in_mask(work, example.mask)
    touches = measures[:, PartMeasure.under_ink] + measures[:, PartMeasure.over_ink] > 0
    ink = share >= np.where(touches & (layer <= MARGIN), 0.3, 0.4)
    # Whatever else it holds, a part with much of a letter in it must not be erased.
    ink |= (layer == CORE) & (share * area > 500) & (share > 0.15)
    if example.ends_known:  # then another line's ink is known as such
        ink &= (match.label == centre.label) | (abs(centre.below - match.below) <= 0.2)
    large = np.sqrt(area.clip(300, 3000) / 300)
    return Lesson(measures, ink, weights * np.where(ink, _ERASING, 1) * large)


def spaces(work: Work, example: Example) -> Lesson:
    words = [word for line in example.lines for word in line.words]
    measures, left, right = _around_gaps(work, Truth(words), 1)
    known = left.inside(0.1) & right.inside(0.1) & ~left.ignored & ~right.ignored
    return Lesson(measures, left.label != right.label, 1.0 * known)


def ends(work: Work, example: Example) -> Lesson:
    """What follows a gap and is on no line should be cut off too."""
    measures, left, right = _around_gaps(work, Truth(example.lines), NARROWEST_END)
    inside = left.inside(0.1), right.inside(0.1)
    same = inside[0] & inside[1] & (left.label == right.label)
    known = (inside[0] | inside[1]) & ~left.ignored & ~right.ignored
    return Lesson(measures, ~same, 1.0 * known * example.ends_known)


def lines(work: Work, example: Example) -> Lesson:
    measures = work.scores.measures
    inked = np.zeros(len(measures), bool)
    if example.mask is not None:
        inked = _mostly_ink(work, example.mask)
        if not example.ends_known:  # the mask is surer than the lines
            return Lesson(measures, inked, np.ones(len(measures)))
    on_line, ignored = share_on_lines(work.scores.bands, example, slack=0.15)
    bands = Bands.of_table(work.scores.bands)
    match = Truth(example.lines).match(bands.x, bands.y)
    # A crumb of a line that is found whole as well does more harm than good.
    own = bands.length * (on_line >= 0.6)
    found = np.bincount(match.label, own)[match.label]
    crumb = (own < 0.2 * found) & (found > 0.9 * match.length) & (found - own > 0.85 * match.length)
    # True letters in a band that fits them badly are still better kept than lost.
    tall = measures[:, LineMeasure.glyph_height] >= _LETTER_HEIGHT
    lettered = inked & tall & (measures[:, LineMeasure.glyphs] > 1)
    return Lesson(measures, ((on_line >= 0.6) | lettered) & ~crumb, 1.0 * (ignored < 0.5))


def _mostly_ink(work: Work, mask: Array) -> Array:
    """Whether most of each line's pixels are in the mask."""
    order, glyphs, spans = work.glyphs.order, work.glyphs.table, work.scores.segments
    hits = (_share_in_mask(work, mask) * work.pieces.table[:, Part.area])[order]
    hits[work.pieces.table[order, Part.band] == NONE] = 0
    firsts = glyphs[spans[:, Segment.first], Glyph.first]
    inked = np.diff(np.append(0, hits.cumsum())[np.append(firsts, -1)])
    return 2 * inked > spans[:, Part.area]


def pages(work: Work, example: Example) -> Lesson:
    return Lesson(work.scores.page_measures, np.array([bool(example.lines)]), np.ones(1))


def _follows(match: Match, angle: Array, height: Array, slack: float) -> Array:
    size = height / match.height
    near = (match.beyond <= slack) & (abs(match.below) < 0.35)
    return near & (size > 0.5) & (size < 1.8) & (match.askew(angle) < 30)


def share_on_lines(table: Array, example: Example, slack: float = 0.3) -> tuple[Array, Array]:
    """For each band, the share of its length that follows a line, and that is to be ignored."""
    bands = Bands.of_table(table.repeat(len(_PROBES), axis=0))
    u = np.tile(_PROBES, len(table)) * bands.length
    match = Truth(example.lines).match(*bands.place(u, 0))
    # A lone dash is lower than its label, and a lone character has no direction of its own.
    lone = (bands.length < 1.3 * match.height) & match.inside(slack)
    lone &= (match.extent < 1.5 * match.height) & (bands.length > 0.5 * match.extent)
    follows = _follows(match, bands.angle_at(u), bands.height, slack) | lone
    probes = np.reshape([follows & ~match.ignored, match.ignored], (2, len(table), len(_PROBES)))
    return tuple(probes.mean(axis=2))


def _share_in_mask(work: Work, mask: Array) -> Array:
    """For each part, the share of its pixels that are in the mask."""
    cuts, hits = work.cuts, np.zeros(len(work.cuts.regions))
    maps = work.scene.backend.region_maps(cuts.labels)
    for strip, parts_of in zip(on_host(cuts.table), maps, strict=True):
        x, y, part = strip_pixels(strip, cuts.columns, parts_of)
        hits += np.bincount(work.pieces.of_slices[part], mask[y, x], len(hits))
    return hits / work.pieces.table[:, Part.area].clip(1)


def _around_gaps(work: Work, truth: Truth, narrowest: int) -> tuple[Array, Match, Match]:
    """The measures of the gaps that were asked about, and the labels of the glyphs beside them."""
    asked = np.flatnonzero(work.gaps[:, GapMeasure.gap] >= narrowest)
    glyphs = on_host(work.glyphs.table)
    return on_host(work.gaps)[asked], *_beside_gaps(work, truth, glyphs[asked - 1], glyphs[asked])


def _beside_gaps(work: Work, truth: Truth, before: Array, after: Array) -> tuple[Match, Match]:
    """The labels at the ends of some glyphs or words, and at the starts of others."""
    bands, matches = Bands.of_table(work.proposals.bands), []
    for parts, edge, inwards in (before, Part.u1, -1), (after, Part.u0, 1):
        sides = parts[:, [Part.u1, Part.v1]] - parts[:, [Part.u0, Part.v0]]
        u = (parts[:, edge] + inwards * sides.min(axis=1) / 2) / PIXEL
        v = (parts[:, Part.v0] + parts[:, Part.v1]) / (2 * PIXEL)
        matches.append(truth.match(*bands.take(parts[:, Part.band]).place(u, v)))
    return matches[0], matches[1]
