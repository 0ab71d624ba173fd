"""Decides on the host, for each gap after a word, whether its line goes on.

So a segment is cut at a gutter or a ruled line, and is joined to the next across a wide space. A
gutter shows in the rows above and below, which leave the same place white.
"""

from typing import NamedTuple

import numpy as np

from gputext.backends import choose
from gputext.layout.angles import direction
from gputext.layout.bands import PIXEL, Band, angle_at, distance, locate, place
from gputext.layout.frames import (
    Frame,
    Index,
    bin_at,
    first_from,
    follows_flow,
    index_of,
    is_in_bin,
    on_page,
)
from gputext.layout.glyphs import Part
from gputext.layout.search import Spot, nearest
from gputext.layout.segments import Script, Segment, Text, Word
from gputext.methods.contrast.measures import JoinMeasure
from gputext.methods.contrast.scene import USUAL_MAX_GAP, degrees_apart
from gputext.tables import (
    HUGE,
    NONE,
    Array,
    Links,
    Row,
    Table,
    Whole,
    Wholes,
    likeness,
    lower_to,
    percent,
    ranked,
    row_of,
)

# In hundredths of a line's height.
_NARROWEST = 36  # a gap within a segment that the trees are asked about
_WIDEST = 400  # a gap between two segments that they are asked about
_NO_GAP = 500  # stands for the gap past a segment's end
_MOST_OFFSET = 60  # between two segments' middles
_GUTTER_REACH, _OPEN, _ALIGNED, _BESIDE = 900, 25, 22, 1000  # see `_follow_gutter`

_MOST_TURN = 30  # degrees
_LIKELY = 500  # the score from which a word can show a gutter. `min_score` must not change lines
_CANDIDATES = 2


class Joins(NamedTuple):
    """For each word: the `following` one or NONE, the gap's measures, and the same if it is joined.

    The measure `heights` is 0 where the trees were not asked.
    """

    following: Array
    measures: Table[JoinMeasure]
    links: Array


def join_words(text: Text, trees: Array, max_gap: int) -> Joins:
    host, count, segments = choose("numpy"), len(text.words), len(text.segments)
    firsts = text.words[:, Word.segment].searchsorted(np.arange(segments + 1))
    spots, frames = host.table(segments, Spot), host.table(count, Frame)
    joins = Joins(np.empty(count, int), host.table(count, JoinMeasure), np.empty((count, 1), int))
    host.run(_look_ahead, segments, text, max(max_gap // 10, _WIDEST), spots)
    claims = np.full((segments, 1), HUGE)
    host.run(_claim_next, segments, text, nearest(host, spots, _CANDIDATES), claims)
    host.run(_frame_word, count, text, frames, joins.following)
    host.run(_follow_claim, segments, claims, firsts, joins.following)
    host.run(_measure_gap, count, text, firsts, joins)
    host.run(_measure_gutter, count, text, frames, index_of(host, frames, len(text.pages)), joins)
    evidence = host.weigh(trees, joins.measures, joins.measures[:, JoinMeasure.heights] > 0)
    host.run(_link_word, count, evidence, max_gap, joins)
    return joins


def _height(segment: Row[Part]) -> Whole:
    return segment[Part.v1] - segment[Part.v0]


def _point(text: Text, segment: Row[Part], u: Whole) -> tuple[Whole, Whole]:
    """In the image, a point on a segment's centre line."""
    return place(text.bands[segment[Part.band]], u, (segment[Part.v0] + segment[Part.v1]) >> 1)


def _look_ahead(row: Whole, text: Text, widest: Whole, spots: Table[Spot]) -> None:
    """A segment lies at its start, and looks for other starts past its end."""
    segment, spot, height = text.segments[row], spots[row], _height(text.segments[row])
    x, y = _point(text, segment, segment[Part.u0])
    end_x, end_y = _point(text, segment, segment[Part.u1])
    size = max(height, (segment[Part.u1] - segment[Part.u0]) // (2 * _WIDEST), PIXEL)
    spot[Spot.group], spot[Spot.x], spot[Spot.y] = text.bands[segment[Part.band], Band.image], x, y
    spot[Spot.size], spot[Spot.least], spot[Spot.most] = size, size // 5, 3 * size
    spot[Spot.angle], spot[Spot.across] = direction(end_x - x, end_y - y), size
    spot[Spot.along] = size * (widest + 100) // 200
    spot[Spot.ahead] = distance(end_x - x, end_y - y) - size + spot[Spot.along]


def _claim_next(row: Whole, text: Text, candidates: Links, claims: Links) -> None:
    """Of the segments that one could go on from, the nearest counts."""
    segment, band = text.segments[row], text.bands[text.segments[row, Part.band]]
    for slot in range(_CANDIDATES):
        if candidates[row, slot] == NONE:
            return
        other = text.segments[candidates[row, slot]]
        x, y = _point(text, other, other[Part.u0])
        u, v = locate(band, x, y)
        off = abs(2 * v - segment[Part.v0] - segment[Part.v1]) // 2
        in_line = percent(off, max(_height(segment), _height(other))) <= _MOST_OFFSET
        angle = angle_at(text.bands[other[Part.band]], other[Part.u0])
        parallel = degrees_apart(angle_at(band, u), angle) <= _MOST_TURN
        if in_line and parallel and 2 * u > segment[Part.u0] + segment[Part.u1]:
            lower_to(claims[candidates[row, slot]], 0, ranked(abs(u - segment[Part.u1]), row))
            return


def _frame_word(row: Whole, text: Text, frames: Table[Frame], following: Wholes) -> None:
    word, frame, band = text.words[row], frames[row], text.bands[text.words[row, Part.band]]
    segment, page = text.segments[word[Word.segment]], text.pages[band[Band.image]]
    start, frame[Frame.baseline] = on_page(band, page, word[Part.u0], word[Word.baseline])
    end, _ = on_page(band, page, word[Part.u1], word[Word.baseline])
    frame[Frame.start], frame[Frame.end] = min(start, end), max(start, end)
    frame[Frame.height], frame[Frame.image] = _height(segment), band[Band.image]
    frame[Frame.indexed] = Whole(follows_flow(band, page) and segment[Segment.score] >= _LIKELY)
    following[row] = NONE if word[Word.end] == segment[Segment.end] else row + 1


def _follow_claim(row: Whole, claims: Links, firsts: Wholes, following: Wholes) -> None:
    if claims[row, 0] != HUGE:
        following[firsts[row_of(claims[row, 0]) + 1] - 1] = firsts[row]


def _measure_gap(row: Whole, text: Text, firsts: Wholes, joins: Joins) -> None:
    if joins.following[row] == NONE:
        return
    own, left, right = joins.measures[row], text.words[row], text.words[joins.following[row]]
    one, other = text.segments[left[Word.segment]], text.segments[right[Word.segment]]
    band, height = text.bands[left[Part.band]], max(_height(one), _height(other))
    u, v = right[Part.u0], right[Word.baseline]
    if left[Part.band] != right[Part.band]:
        x, y = place(text.bands[right[Part.band]], u, v)
        u, v = locate(band, x, y)
    gap, apart = u - left[Part.u1], left[Word.segment] != right[Word.segment]
    own[JoinMeasure.gap] = percent(gap, height)
    own[JoinMeasure.ruled] = Whole(0 < left[Word.rule_after] <= gap)
    if not (apart or own[JoinMeasure.ruled] or own[JoinMeasure.gap] >= _NARROWEST):
        return
    angle = angle_at(text.bands[right[Part.band]], right[Part.u0])
    lengths = left[Part.u1] - one[Part.u0], other[Part.u1] - right[Part.u0]
    own[JoinMeasure.apart] = Whole(apart) + Whole(left[Part.band] != right[Part.band])
    own[JoinMeasure.offset] = percent(abs(v - left[Word.baseline]), height)
    own[JoinMeasure.turn] = degrees_apart(angle_at(band, u), angle)
    own[JoinMeasure.heights] = max(likeness(_height(one), _height(other)), 1)
    own[JoinMeasure.shorter] = percent(min(lengths[0], lengths[1]), height)
    own[JoinMeasure.longer] = percent(max(lengths[0], lengths[1]), height)
    own[JoinMeasure.left_score], own[JoinMeasure.right_score] = (
        one[Segment.score],
        other[Segment.score],
    )
    own[JoinMeasure.size], own[JoinMeasure.slope] = height // PIXEL, degrees_apart(angle, 0)
    own[JoinMeasure.is_square] = text.scripts[left[Part.band], Script.square]
    own[JoinMeasure.left_width] = percent(left[Part.u1] - left[Part.u0], height)
    own[JoinMeasure.right_width] = percent(right[Part.u1] - right[Part.u0], height)
    own[JoinMeasure.left_height] = percent(_height(left), height)
    own[JoinMeasure.right_height] = percent(_height(right), height)
    own[JoinMeasure.strokes] = likeness(_stroke(left), _stroke(right))
    _measure_spaces(own, text.words, (row, joins.following[row]), firsts, height)


def _stroke(word: Row[Part]) -> Whole:
    return percent(word[Part.area], word[Part.tops])


def _measure_spaces(
    own: Row[JoinMeasure],
    words: Table[Word | Part],
    pair: tuple[Whole, Whole],
    firsts: Wholes,
    height: Whole,
) -> None:
    """The spaces before and after a gap, within the two words' segments."""
    left, right = pair
    before, after = (
        left - firsts[words[left, Word.segment]],
        firsts[words[right, Word.segment] + 1] - right - 1,
    )
    narrowest_before, own[JoinMeasure.before] = _spaces(words, left, -1, before, height)
    narrowest_after, own[JoinMeasure.after] = _spaces(words, right, 1, after, height)
    own[JoinMeasure.words_before], own[JoinMeasure.words_after] = before, after
    own[JoinMeasure.of_spaces] = percent(
        own[JoinMeasure.gap], min(narrowest_before, narrowest_after)
    )
    own[JoinMeasure.of_next] = percent(
        own[JoinMeasure.gap], min(own[JoinMeasure.before], own[JoinMeasure.after])
    )


def _spaces(
    words: Table[Word | Part], row: Whole, way: Whole, count: Whole, height: Whole
) -> tuple[Whole, Whole]:
    """The narrowest of a few spaces to one side of a word, and the nearest."""
    narrowest = nearest = _NO_GAP
    for step in range(min(count, 4)):
        later = row + way * step + (way > 0)
        space = percent(words[later, Part.u0] - words[later - 1, Part.u1], height)
        narrowest, nearest = min(narrowest, space), nearest if step else space
    return narrowest, nearest


def _measure_gutter(
    row: Whole, text: Text, frames: Table[Frame], index: Index, joins: Joins
) -> None:
    own, band = joins.measures[row], text.bands[text.words[row, Part.band]]
    if own[JoinMeasure.heights] and follows_flow(band, text.pages[band[Band.image]]):
        one, other = frames[row], frames[joins.following[row]]
        if one[Frame.start] > other[Frame.start]:
            one, other = other, one
        own[JoinMeasure.white] = own[JoinMeasure.gap]
        for way in range(-1, 2, 2):
            _follow_gutter(own, text.words, frames, index, (one, other), way)


def _follow_gutter(
    own: Row[JoinMeasure],
    words: Table[Word | Part],
    frames: Table[Frame],
    index: Index,
    pair: tuple[Row[Frame], Row[Frame]],
    way: Whole,
) -> None:
    """Go up or down from a gap as far as _GUTTER_REACH, while _OPEN of it stays white.

    Count the rows that have words _BESIDE it, and those whose words are _ALIGNED with the gap's.
    """
    left, right = pair
    height, low, high, rows = (
        max(left[Frame.height], right[Frame.height]),
        left[Frame.end],
        right[Frame.start],
        0,
    )
    last = bin_at(index, left, way * height * _GUTTER_REACH // 100)
    for bin_ in range(bin_at(index, left, 0), last + way, way):
        at = first_from(index, bin_, (low + high) >> 1)
        beside = 0
        for near in range(at - 1, at + 1):
            if not is_in_bin(index, near, bin_):
                continue
            word, down = frames[index.order[near]], 0
            down = way * (word[Frame.baseline] - left[Frame.baseline])
            if 2 * down < height:
                continue
            if word[Frame.start] + word[Frame.end] < low + high:
                beside += Whole(percent(low - word[Frame.end], height) < _BESIDE)
                low = max(low, word[Frame.end])
                own[JoinMeasure.ends] += _are_aligned(word[Frame.end], left[Frame.end], height)
                own[JoinMeasure.rules] += Whole(words[index.order[near], Word.rule_after] > 0)
            else:
                beside += Whole(percent(word[Frame.start] - high, height) < _BESIDE)
                high = min(high, word[Frame.start])
                own[JoinMeasure.starts] += _are_aligned(
                    word[Frame.start], right[Frame.start], height
                )
                own[JoinMeasure.far_ends] += _are_aligned(word[Frame.end], right[Frame.end], height)
        if percent(high - low, height) < min(_OPEN, own[JoinMeasure.gap] // 2):
            own[JoinMeasure.blocked] += Whole(rows == 0)
            return
        rows += Whole(beside > 0)
        own[JoinMeasure.rows] += Whole(beside == 2)
        own[JoinMeasure.one_sided] += Whole(beside == 1)
        if rows <= 2:
            own[JoinMeasure.white] = min(own[JoinMeasure.white], percent(high - low, height))


def _are_aligned(one: Whole, other: Whole, height: Whole) -> Whole:
    return Whole(percent(abs(one - other), height) <= _ALIGNED)


def _link_word(row: Whole, evidence: Wholes, max_gap: Whole, joins: Joins) -> None:
    """The trees know only the usual `max_gap`. Another joins all narrower gaps, or no wider one."""
    own = joins.measures[row]
    joined, within = evidence[row] >= 0, 10 * own[JoinMeasure.gap] < max_gap
    if max_gap != USUAL_MAX_GAP:
        joined = joined or within if max_gap > USUAL_MAX_GAP else joined and within
    joins.links[row, 0] = joins.following[row] if joined or not own[JoinMeasure.heights] else NONE
