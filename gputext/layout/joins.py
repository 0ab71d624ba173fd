"""Decides on the host, for each gap after a word, whether its line goes on.

So a segment is cut at a gutter or a ruled line, and is joined to the next across a wide space. A
gutter shows in the rows above and below, which leave the same place white.
"""

from typing import NamedTuple

import numpy as np

from gputext.backends import choose
from gputext.layout.angles import degrees_apart, direction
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
from gputext.layout.glyphs import Extent
from gputext.layout.search import Spot, nearest
from gputext.layout.segments import Script, Segment, Text, Word
from gputext.tables import (
    HUGE,
    NONE,
    Array,
    Columns,
    Int,
    Ints,
    Links,
    Row,
    Table,
    likeness,
    lower_to,
    percent,
    ranked,
    row_of,
)

USUAL_MAX_GAP = 1560  # the `max_gap` at which the trees were fitted

# In hundredths of a line's height.
_LEAST_SPACE = 18  # a narrower gap lies within a word
_NARROWEST = 36  # a gap within a segment that the trees are asked about
_WIDEST = 400  # a gap between two segments that they are asked about
_NO_GAP = 500  # stands for the gap past a segment's end
_STRETCHED = 240  # the widest space of justified prose
_MOST_OFFSET = 60  # between two segments' middles
_GUTTER_REACH, _OPEN, _ALIGNED, _BESIDE = 900, 25, 22, 1000  # see `_follow_gutter`

_EVEN = 85  # hundredths: the likeness of two spaces of one justified line
_COLUMN = 3  # other rows that start or end alike, and so show a gutter
_MOST_TURN = 30  # degrees
_LIKELY = 500  # the score from which a word can show a gutter. `min_score` must not change lines
_CANDIDATES = 2


class JoinFeature(Columns):
    """Does a line go on from one word to the next? Lengths are compared with their height."""

    gap = "the gap between them"
    ruled = "whether a ruled line stands in it"
    apart = "whether they are of one segment, of one band, or of two"
    offset = "how far their baselines are out of line"
    turn = "the angle between them"
    heights = "the likeness of their segments' heights"
    strokes = "the likeness of their strokes"
    shorter = "the length of the shorter side"
    longer = "the length of the longer side"
    left_score = "the score of the segment before"
    right_score = "the score of the segment after"
    left_width = "the width of the word before"
    right_width = "the width of the word after"
    left_height = "the height of the word before"
    right_height = "the height of the word after"
    words_before = "the words before those"
    words_after = "the words after those"
    before = "the space before"
    after = "the space after"
    of_next = "the gap beside the narrower of those"
    of_spaces = "the gap beside the narrowest space nearby"
    as_before = "its likeness to the gap before it in the row, as in justified prose"
    as_after = "its likeness to the gap after it"
    size = "their height"
    slope = "how far from level they lie"
    is_square = "whether they are Chinese or the like"
    rows = "the rows above and below that leave the gap white"
    one_sided = "such rows that have words on only one side"
    blocked = "whether the next rows above and below cross the gap"
    closed = "whether any rows near above and below cross it, as they do a river of white"
    white = "how much of the gap the next rows leave white"
    starts = "the rows with a word that starts where the second does"
    ends = "the rows with a word that ends where the first does"
    far_ends = "the rows with a word that ends where the second does"
    rules = "the rows with a ruled line there"


Feature = JoinFeature


class Joins(NamedTuple):
    """For each word: the `following` one or NONE, the gap's features, and the same if it is joined.

    The feature `heights` is 0 where the trees were not asked.
    """

    following: Array
    features: Table[Feature]
    links: Array


def join_words(text: Text, trees: Array, max_gap: int) -> Joins:
    """Pair each word with the next in its row, and let the trees say if a line holds both."""
    host, count, segments = choose("numpy"), len(text.words), len(text.segments)
    firsts = text.words[:, Word.segment].searchsorted(np.arange(segments + 1))
    spots, frames = host.table(segments, Spot), host.table(count, Frame)
    joins = Joins(np.empty(count, int), host.table(count, Feature), np.empty((count, 1), int))
    host.run(_look_ahead, segments, text, max(max_gap // 10, _WIDEST), spots)
    claims = np.full((segments, 1), HUGE)
    host.run(_claim_next, segments, text, nearest(host, spots, _CANDIDATES), claims)
    host.run(_frame_word, count, text, frames, joins.following)
    host.run(_follow_claim, segments, claims, firsts, joins.following)
    widths = np.zeros(count, np.int64)
    host.run(_measure_gap, count, text, firsts, min(max_gap // 10, _NARROWEST), widths, joins)
    host.run(_compare_gaps, count, widths, joins)
    host.run(_measure_gutter, count, text, frames, index_of(host, frames, len(text.pages)), joins)
    logit = host.predict(trees, joins.features, joins.features[:, Feature.heights] > 0)
    host.run(_link_word, count, logit, max_gap, joins)
    return joins


def _height(segment: Row[Extent]) -> Int:
    return segment[Extent.v1] - segment[Extent.v0]


def _point(text: Text, segment: Row[Extent], u: Int) -> tuple[Int, Int]:
    """In the image, a point on a segment's centre line."""
    return place(
        text.bands[segment[Extent.band]], u, (segment[Extent.v0] + segment[Extent.v1]) >> 1
    )


def _look_ahead(row: Int, text: Text, widest: Int, spots: Table[Spot]) -> None:
    """A segment lies at its start, and looks for other starts past its end."""
    segment, spot = text.segments[row], spots[row]
    height = max(_height(segment), text.bands[segment[Extent.band], Band.height] // 2)  # of a dash
    x, y = _point(text, segment, segment[Extent.u0])
    end_x, end_y = _point(text, segment, segment[Extent.u1])
    size = max(height, (segment[Extent.u1] - segment[Extent.u0]) // (2 * _WIDEST), PIXEL)
    spot[Spot.group] = text.bands[segment[Extent.band], Band.image]
    spot[Spot.x] = x
    spot[Spot.y] = y
    spot[Spot.size], spot[Spot.least], spot[Spot.most] = size, size // 5, 3 * size
    spot[Spot.angle], spot[Spot.across] = direction(end_x - x, end_y - y), size
    spot[Spot.along] = size * (widest + 100) // 200
    spot[Spot.ahead] = distance(end_x - x, end_y - y) - size + spot[Spot.along]


def _claim_next(row: Int, text: Text, candidates: Links, claims: Links) -> None:
    """Of the segments that one could go on from, the nearest counts."""
    segment, band = text.segments[row], text.bands[text.segments[row, Extent.band]]
    for slot in range(_CANDIDATES):
        if candidates[row, slot] == NONE:
            return
        other = text.segments[candidates[row, slot]]
        x, y = _point(text, other, other[Extent.u0])
        u, v = locate(band, x, y)
        off = abs(2 * v - segment[Extent.v0] - segment[Extent.v1]) // 2
        in_line = percent(off, max(_height(segment), _height(other))) <= _MOST_OFFSET
        angle = angle_at(text.bands[other[Extent.band]], other[Extent.u0])
        parallel = degrees_apart(angle_at(band, u), angle) <= _MOST_TURN
        if in_line and parallel and 2 * u > segment[Extent.u0] + segment[Extent.u1]:
            lower_to(claims[candidates[row, slot]], 0, ranked(abs(u - segment[Extent.u1]), row))
            return


def _frame_word(row: Int, text: Text, frames: Table[Frame], following: Ints) -> None:
    word, frame, band = text.words[row], frames[row], text.bands[text.words[row, Extent.band]]
    segment, page = text.segments[word[Word.segment]], text.pages[band[Band.image]]
    start, frame[Frame.baseline] = on_page(band, page, word[Extent.u0], word[Word.baseline])
    end, _ = on_page(band, page, word[Extent.u1], word[Word.baseline])
    frame[Frame.start], frame[Frame.end] = min(start, end), max(start, end)
    frame[Frame.height], frame[Frame.image] = _height(segment), band[Band.image]
    frame[Frame.indexed] = Int(follows_flow(band, page) and segment[Segment.score] >= _LIKELY)
    following[row] = NONE if word[Word.end] == segment[Segment.end] else row + 1


def _follow_claim(row: Int, claims: Links, firsts: Ints, following: Ints) -> None:
    if claims[row, 0] != HUGE:
        following[firsts[row_of(claims[row, 0]) + 1] - 1] = firsts[row]


def _measure_gap(
    row: Int, text: Text, firsts: Ints, narrowest: Int, widths: Ints, joins: Joins
) -> None:
    if joins.following[row] == NONE:
        return
    own, left, right = joins.features[row], text.words[row], text.words[joins.following[row]]
    one, other = text.segments[left[Word.segment]], text.segments[right[Word.segment]]
    band, height = text.bands[left[Extent.band]], max(_height(one), _height(other))
    u, v = right[Extent.u0], right[Word.baseline]
    if left[Extent.band] != right[Extent.band]:
        x, y = place(text.bands[right[Extent.band]], u, v)
        u, v = locate(band, x, y)
    gap, apart = u - left[Extent.u1], left[Word.segment] != right[Word.segment]
    own[Feature.gap] = percent(gap, height)
    widths[row] = gap if own[Feature.gap] >= _LEAST_SPACE else 0
    own[Feature.ruled] = Int(0 < left[Word.rule_after] <= gap)
    if not (apart or own[Feature.ruled] or own[Feature.gap] >= narrowest):
        return
    angle = angle_at(text.bands[right[Extent.band]], right[Extent.u0])
    lengths = left[Extent.u1] - one[Extent.u0], other[Extent.u1] - right[Extent.u0]
    own[Feature.apart] = Int(apart) + Int(left[Extent.band] != right[Extent.band])
    own[Feature.offset] = percent(abs(v - left[Word.baseline]), height)
    own[Feature.turn] = degrees_apart(angle_at(band, u), angle)
    own[Feature.heights] = max(likeness(_height(one), _height(other)), 1)
    own[Feature.shorter] = percent(min(lengths[0], lengths[1]), height)
    own[Feature.longer] = percent(max(lengths[0], lengths[1]), height)
    own[Feature.left_score], own[Feature.right_score] = (one[Segment.score], other[Segment.score])
    own[Feature.size], own[Feature.slope] = height // PIXEL, degrees_apart(angle, 0)
    own[Feature.is_square] = text.scripts[left[Extent.band], Script.square]
    own[Feature.left_width] = percent(left[Extent.u1] - left[Extent.u0], height)
    own[Feature.right_width] = percent(right[Extent.u1] - right[Extent.u0], height)
    own[Feature.left_height] = percent(_height(left), height)
    own[Feature.right_height] = percent(_height(right), height)
    own[Feature.strokes] = likeness(_stroke(left), _stroke(right))
    _measure_spaces(own, text.words, (row, joins.following[row]), firsts, height)


def _compare_gaps(row: Int, widths: Ints, joins: Joins) -> None:
    """A word that came in two pieces has a gap of no width, which is passed over."""
    following = joins.following[row]
    if not widths[row]:
        return
    following = following if widths[following] else joins.following[following]
    if following != NONE and widths[following]:
        alike = likeness(widths[row], widths[following])
        joins.features[row, Feature.as_after] = alike
        joins.features[following, Feature.as_before] = alike


def _stroke(word: Row[Extent]) -> Int:
    return percent(word[Extent.area], word[Extent.tops])


def _measure_spaces(
    own: Row[Feature], words: Table[Word | Extent], pair: tuple[Int, Int], firsts: Ints, height: Int
) -> None:
    """The spaces before and after a gap, within the two words' segments."""
    left, right = pair
    before = left - firsts[words[left, Word.segment]]
    after = firsts[words[right, Word.segment] + 1] - right - 1
    narrowest_before, own[Feature.before] = _spaces(words, left, -1, before, height)
    narrowest_after, own[Feature.after] = _spaces(words, right, 1, after, height)
    own[Feature.words_before], own[Feature.words_after] = before, after
    own[Feature.of_spaces] = percent(own[Feature.gap], min(narrowest_before, narrowest_after))
    own[Feature.of_next] = percent(own[Feature.gap], min(own[Feature.before], own[Feature.after]))


def _spaces(
    words: Table[Word | Extent], row: Int, way: Int, count: Int, height: Int
) -> tuple[Int, Int]:
    """The narrowest of a few spaces to one side of a word, and the nearest."""
    narrowest = nearest = _NO_GAP
    for step in range(min(count, 4)):
        later = row + way * step + (way > 0)
        space = percent(words[later, Extent.u0] - words[later - 1, Extent.u1], height)
        narrowest, nearest = min(narrowest, space), nearest if step else space
    return narrowest, nearest


def _measure_gutter(row: Int, text: Text, frames: Table[Frame], index: Index, joins: Joins) -> None:
    own, band = joins.features[row], text.bands[text.words[row, Extent.band]]
    if own[Feature.heights] and follows_flow(band, text.pages[band[Band.image]]):
        one, other = frames[row], frames[joins.following[row]]
        if one[Frame.start] > other[Frame.start]:
            one, other = other, one
        own[Feature.white] = own[Feature.gap]
        for way in range(-1, 2, 2):
            _follow_gutter(own, text.words, frames, index, (one, other), way)


def _follow_gutter(
    own: Row[Feature],
    words: Table[Word | Extent],
    frames: Table[Frame],
    index: Index,
    pair: tuple[Row[Frame], Row[Frame]],
    way: Int,
) -> None:
    """Go up or down from a gap as far as _GUTTER_REACH, while _OPEN of it stays white.

    Count the rows that have words _BESIDE it, and those whose words are _ALIGNED with the gap's.
    """
    left, right = pair
    height = max(left[Frame.height], right[Frame.height])
    low = left[Frame.end]
    high = right[Frame.start]
    rows = 0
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
                beside += Int(percent(low - word[Frame.end], height) < _BESIDE)
                low = max(low, word[Frame.end])
                own[Feature.ends] += _are_aligned(word[Frame.end], left[Frame.end], height)
                own[Feature.rules] += Int(words[index.order[near], Word.rule_after] > 0)
            else:
                beside += Int(percent(word[Frame.start] - high, height) < _BESIDE)
                high = min(high, word[Frame.start])
                own[Feature.starts] += _are_aligned(word[Frame.start], right[Frame.start], height)
                own[Feature.far_ends] += _are_aligned(word[Frame.end], right[Frame.end], height)
        if percent(high - low, height) < min(_OPEN, own[Feature.gap] // 2):
            own[Feature.blocked] += Int(rows == 0)
            own[Feature.closed] += 1
            return
        rows += Int(beside > 0)
        own[Feature.rows] += Int(beside == 2)
        own[Feature.one_sided] += Int(beside == 1)
        if rows <= 2:
            own[Feature.white] = min(own[Feature.white], percent(high - low, height))


def _are_aligned(one: Int, other: Int, height: Int) -> Int:
    return Int(percent(abs(one - other), height) <= _ALIGNED)


def _link_word(row: Int, logit: Ints, max_gap: Int, joins: Joins) -> None:
    """The trees know only the usual `max_gap`. Another joins all narrower gaps, or no wider one."""
    own = joins.features[row]
    joined = (logit[row] >= 0 or _is_stretched(own)) and not _is_cell_wall(own)
    within = 10 * own[Feature.gap] < max_gap
    if max_gap != USUAL_MAX_GAP:
        joined = joined or within if max_gap > USUAL_MAX_GAP else joined and within
    joins.links[row, 0] = joins.following[row] if joined or not own[Feature.heights] else NONE


def _is_cell_wall(own: Row[Feature]) -> bool:
    """A ruled line among other rows. On its own it may be a post or a stray stroke."""
    return own[Feature.ruled] != 0 and own[Feature.rows] + own[Feature.rules] > 0


def _is_stretched(own: Row[Feature]) -> bool:
    """A space of justified prose is as wide as the next, and the rows around it soon cross it."""
    even = max(own[Feature.as_before], own[Feature.as_after]) >= _EVEN
    aligned = max(own[Feature.starts], own[Feature.ends]) >= _COLUMN
    in_prose = own[Feature.rows] > 0 and own[Feature.closed] > 0 and not aligned
    return even and in_prose and own[Feature.gap] <= _STRETCHED and own[Feature.ruled] == 0
