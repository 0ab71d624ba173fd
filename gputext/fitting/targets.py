"""For each decision, the features of what the detector found, with targets from the labels."""

import numpy as np

from gputext.backends.columns import BODY, MARGIN
from gputext.backends.trees import NOT_PREDICTED
from gputext.fitting.boosting import TrainingSet
from gputext.fitting.labels import Example
from gputext.fitting.truth import Match, Truth
from gputext.layout.bands import PIXEL
from gputext.layout.glyphs import Extent, Glyph
from gputext.layout.joins import JoinFeature
from gputext.layout.segments import Segment
from gputext.methods.contrast.cut.gaps import NARROWEST_END
from gputext.methods.contrast.explanation import crop_pixels
from gputext.methods.contrast.features import (
    ComponentFeature,
    GapFeature,
    LeftoverFeature,
    LineFeature,
    TextKernelFeature,
)
from gputext.methods.contrast.find.paper import PLAIN
from gputext.methods.contrast.proposals import Proposal
from gputext.methods.contrast.state import State
from gputext.results.geometry import Bands
from gputext.tables import NONE, Array, on_host

_PROBES = np.linspace(-0.4, 0.4, 5)  # places along a band, in its lengths
_ANY_FIT, _FULL_FIT = 0.3, 0.9  # what a scrap of a line is worth, and the overlap that is worth all
_LETTER_HEIGHT = 35  # hundredths of a line's height
_CRUMBS = 4  # so many would not reach along their line
_SCRAP = 2  # heights, under which a piece of a line is worth less
_FALSE = 1.7  # what a false yes costs in a photograph: an image with no mask, or no plain paper
_GUTTER, _GUTTER_ROWS = 70, 4  # hundredths of the height, and rows that start and end alike
_ERASING = 3  # how much worse it is to erase a mark than to keep a speck
_UNMASKED = 2.5  # the weight of a component that only a box speaks for: photographs have few


def text_kernels(state: State, example: Example) -> TrainingSet:
    """Is it on a line? The target is a degree: any fit is worth something, and the best most."""
    bands, (on_line, ignored) = Bands.of_table(state.bands), share_on_lines(state.bands, example)
    match = Truth(example.lines).match(bands.x, bands.y)
    shared = np.minimum(bands.length, np.maximum(match.length, match.height))
    along = shared / np.maximum(bands.length, match.length)
    reach, middle = bands.height / match.height / 2, abs(match.below)
    top, bottom = middle - reach, middle + reach
    across = (bottom.clip(max=0.5) - top.clip(-0.5)) / (bottom.clip(0.5) - top.clip(max=-0.5))
    fit = (on_line * along * across).clip(0)
    targets = (on_line >= 0.4) * np.minimum(_ANY_FIT + fit * (1 - _ANY_FIT) / _FULL_FIT, 0.99)
    weights = np.sqrt(state.suppression.features[:, TextKernelFeature.aspect].clip(100, 900) / 100)
    return TrainingSet(state.suppression.features, targets, weights * (ignored < 0.5))


def leftovers(state: State, example: Example) -> TrainingSet:
    """Does it lie on a line, and have about the size of a letter?"""
    if state.leftovers is None:
        return TrainingSet(np.empty((0, len(LeftoverFeature)), np.int64), np.empty(0), np.empty(0))
    sized = state.leftovers.table[:, Proposal.logit] != NOT_PREDICTED
    lettered, known = letters_among(state.leftovers.bands[sized], example)
    return TrainingSet(state.leftovers.features[sized], lettered, 1.0 * known)


def letters_among(table: Array, example: Example) -> tuple[Array, Array]:
    """Whether each leftover's band holds a letter, and whether the labels say so either way."""
    bands = Bands.of_table(table)
    match = Truth(example.lines).match(bands.x, bands.y)
    lettered = match.inside() & (abs(match.below) < 0.3) & (bands.height > 0.4 * match.height)
    return lettered, ~match.ignored & (lettered | ~match.inside(0.1))


def joins(state: State, example: Example) -> TrainingSet:
    """Are the words on both sides of the gap in one line?"""
    asked = np.flatnonzero(state.joins.features[:, JoinFeature.heights])
    words, truth = np.asarray(state.text.words), Truth(example.lines)
    left, right = _beside_gaps(state, truth, words[asked], words[state.joins.following[asked]])
    inside = left.inside(0.1), right.inside(0.1)
    same = inside[0] & inside[1] & (left.label == right.label)
    known = (inside[0] | inside[1]) & ~left.ignored & ~right.ignored
    # Labels that run across a plain gutter are those of a listing or a close table.
    features = state.joins.features.take(asked, 0)
    agreeing = features[:, [JoinFeature.starts, JoinFeature.ends]].min(axis=1) >= _GUTTER_ROWS
    known &= ~(same & agreeing & (features[:, JoinFeature.gap] >= _GUTTER))
    costs = np.where(same | (example.mask is not None), 1, _FALSE)
    guessed = inside[0] & inside[1] & ~same & (not example.ends_known)
    return TrainingSet(features, same, known * np.where(guessed, 0.3, costs))


def components(state: State, example: Example) -> TrainingSet:
    """Is it ink of its crop's line? Where there is a mask, that says what is ink."""
    table, features = state.components.table, state.membership.features
    crop, truth = table[:, Extent.band], Truth(example.lines)
    on_line, _ = share_on_lines(state.proposals.bands, example)
    starts = table[:, [Extent.u0, Extent.v0]].T / PIXEL
    ends = table[:, [Extent.u1, Extent.v1]].T / PIXEL
    bands, (u, v) = Bands.of_table(state.proposals.bands).take(crop), (starts + ends) / 2
    match, centre = truth.match(*bands.place(u, v)), truth.match(*bands.place(u, 0))
    weights = (
        (state.membership.logits != NOT_PREDICTED) * (on_line[crop] >= 0.4) * ~match.ignored * 1.0
    )
    area, layer = features[:, ComponentFeature.area], features[:, ComponentFeature.layer]
    if example.mask is None:
        width, height = (ends - starts) / match.height
        inside = (match.beyond + width / 2 < 0.15 + width.clip(max=0.3)) | (match.beyond == 0)
        inside &= (abs(match.below) + height / 2 < 0.7) & (match.label == centre.label)
        # A box does not say whether a speck or a ruled line in it is text.
        unsure = (area < 150) | (layer > MARGIN)
        return TrainingSet(
            features, inside, weights * _UNMASKED * np.where(inside, ~unsure, _FALSE)
        )
    share = _share_in_mask(state, example.mask)
    touches = features[:, ComponentFeature.under_ink] + features[:, ComponentFeature.over_ink] > 0
    ink = share >= np.where(touches & (layer <= MARGIN), 0.3, 0.4)
    # Whatever else it holds, a component with much of a letter in it must not be erased.
    ink |= (layer == BODY) & (share * area > 500) & (share > 0.15)
    if example.ends_known:  # then another line's ink is known as such
        ink &= (match.label == centre.label) | (abs(centre.below - match.below) <= 0.2)
    large = np.sqrt(area.clip(300, 3000) / 300)
    return TrainingSet(features, ink, weights * np.where(ink, _ERASING, 1) * large)


def spaces(state: State, example: Example) -> TrainingSet:
    """Are the glyphs on both sides of the gap in different words?"""
    words = [word for line in example.lines for word in line.words]
    features, left, right = _around_gaps(state, Truth(words), 1)
    known = left.inside(0.1) & right.inside(0.1) & ~left.ignored & ~right.ignored
    return TrainingSet(features, left.label != right.label, 1.0 * known)


def ends(state: State, example: Example) -> TrainingSet:
    """Are the glyphs on both sides of the gap in different lines, or is one in none?"""
    features, left, right = _around_gaps(state, Truth(example.lines), NARROWEST_END)
    inside = left.inside(0.1), right.inside(0.1)
    same = inside[0] & inside[1] & (left.label == right.label)
    known = (inside[0] | inside[1]) & ~left.ignored & ~right.ignored
    return TrainingSet(features, ~same, 1.0 * known * example.ends_known)


def lines(state: State, example: Example) -> TrainingSet:
    """Is the segment text? A false yes costs more on a picture than on paper."""
    features, targets, weights = _on_lines(state, example)
    on_picture = features[:, LineFeature.paper] < PLAIN
    return TrainingSet(
        features, targets, weights * np.where(on_picture & (targets == 0), _FALSE, 1)
    )


def _on_lines(state: State, example: Example) -> TrainingSet:
    """Does the segment follow a line, or hold the mask's letters?"""
    features = state.scores.features
    inked = np.zeros(len(features), bool)
    if example.mask is not None:
        inked = _mostly_ink(state, example.mask)
        if not example.ends_known:  # the mask is surer than the lines
            return TrainingSet(features, inked, np.ones(len(features)))
    on_line, ignored = share_on_lines(state.scores.bands, example, slack=0.15)
    bands = Bands.of_table(state.scores.bands)
    match = Truth(example.lines).match(bands.x, bands.y)
    # True letters in a band that fits them badly are still better kept than lost.
    tall = features[:, LineFeature.glyph_height] >= _LETTER_HEIGHT
    alone = features[:, LineFeature.glyphs] == 1
    lettered = inked & tall & (~alone | (100 * bands.height >= _LETTER_HEIGHT * match.height))
    wanted = (on_line >= 0.6) | lettered
    wanted &= ~_are_crumbs(bands, match, wanted)
    if example.mask is not None:
        unclear = inked & ~wanted & (features[:, LineFeature.glyphs] > 2)  # as a formula is
        return TrainingSet(features, wanted, 1.0 * ((ignored < 0.5) & ~unclear))
    whole = np.minimum(_SCRAP * match.height, match.length / 2)
    targets = wanted * (bands.length / whole).clip(max=1)
    return TrainingSet(features, targets, 1.0 * (ignored < 0.5))


def _are_crumbs(bands: Bands, match: Match, wanted: Array) -> Array:
    """Whether each lies along a much longer one of its line, where it would do harm."""
    along = bands.x * np.cos(match.angle) + bands.y * np.sin(match.angle)
    longer = wanted & (match.label[:, None] == match.label)
    longer &= _CRUMBS * bands.length[:, None] < bands.length
    return (longer & (2 * abs(along[:, None] - along) < bands.length)).any(axis=1)


def _mostly_ink(state: State, mask: Array) -> Array:
    """Whether most of each line's pixels are in the mask."""
    order, glyphs, spans = state.glyphs.order, state.glyphs.table, state.scores.segments
    hits = (_share_in_mask(state, mask) * state.components.table[:, Extent.area])[order]
    hits[state.components.table[order, Extent.band] == NONE] = 0
    firsts = glyphs[spans[:, Segment.first], Glyph.first]
    inked = np.diff(np.append(0, hits.cumsum())[np.append(firsts, -1)])
    return 2 * inked > spans[:, Extent.area]


def pages(state: State, example: Example) -> TrainingSet:
    """Does the image have any line?"""
    return TrainingSet(state.scores.page_features, np.array([bool(example.lines)]), np.ones(1))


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


def _share_in_mask(state: State, mask: Array) -> Array:
    """For each component, the share of its pixels that are in the mask."""
    cuts, hits = state.cuts, np.zeros(len(state.cuts.regions))
    maps = state.context.backend.region_maps(cuts.labels)
    for crop, parts_of in zip(on_host(cuts.table), maps, strict=True):
        x, y, part = crop_pixels(crop, cuts.columns, parts_of)
        hits += np.bincount(state.components.of_regions[part], mask[y, x], len(hits))
    return hits / state.components.table[:, Extent.area].clip(1)


def _around_gaps(state: State, truth: Truth, narrowest: int) -> tuple[Array, Match, Match]:
    """The features of the gaps that were asked about, and the labels of the glyphs beside them."""
    asked = np.flatnonzero(state.gaps[:, GapFeature.gap] >= narrowest)
    glyphs = on_host(state.glyphs.table)
    return on_host(state.gaps)[asked], *_beside_gaps(state, truth, glyphs[asked - 1], glyphs[asked])


def _beside_gaps(state: State, truth: Truth, before: Array, after: Array) -> tuple[Match, Match]:
    """The labels at the ends of some glyphs or words, and at the starts of others."""
    bands, matches = Bands.of_table(state.proposals.bands), []
    for parts, edge, inwards in (before, Extent.u1, -1), (after, Extent.u0, 1):
        sides = parts[:, [Extent.u1, Extent.v1]] - parts[:, [Extent.u0, Extent.v0]]
        u = (parts[:, edge] + inwards * sides.min(axis=1) / 2) / PIXEL
        v = (parts[:, Extent.v0] + parts[:, Extent.v1]) / (2 * PIXEL)
        matches.append(truth.match(*bands.take(parts[:, Extent.band]).place(u, v)))
    return matches[0], matches[1]
