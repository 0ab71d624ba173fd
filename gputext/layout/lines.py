"""Makes lines of the words that a method has linked, and finds where each lies on its page."""

from typing import NamedTuple

import numpy as np

from gputext.backends.protocol import Backend
from gputext.layout.bands import RIM_POINTS, Band, locate, place, rim_point
from gputext.layout.frames import Frame, follows_flow, on_page
from gputext.layout.glyphs import Extent, WithExtent, hold_pixels, key_along, start_with, take_in
from gputext.layout.segments import Page, Script, Segment, Text, Word
from gputext.tables import HUGE, NONE, Array, Int, Ints, Row, Table, raise_to, ranked, row_of

_NO_SPACE = 5  # a gap between two bands is no space if so many would fit in its line's height
_USUAL_WORD = 3  # heights, for scripts that have no spaces


class Line(WithExtent):
    """It lies in the band of its longest segment."""

    first = "where its words start in their order"
    end = "where they end"
    words = "how many. A word that two bands share counts once"
    chars = "how many"
    score = "that of its best segment"
    first_word = "the length of what could have gone on the line before"
    spaced = "1 if it is of a script with spaces, and its words were looked for"
    rule_below = "from its bottom to a ruled line under it, or 0"


class Lines(NamedTuple):
    """On the host. `order` has the rows of the words, line by line and from the left.

    `begins` says of each place in it whether that begins a word, and `scores` has the score of
    each word's line, even if that was too low to be kept.
    """

    table: Table[Line | Extent]
    frames: Table[Frame]
    order: Array
    begins: Array
    scores: Array


def links_within(groups: Array) -> Array:
    """The links by which the words of each group, such as a band, make one line."""
    _, firsts, back = np.unique(groups, return_index=True, return_inverse=True)
    return firsts[back, None]


def make_lines(host: Backend, text: Text, links: Array, min_score: int) -> Lines:
    """Unite linked words into lines, and keep those whose best segment has `min_score`.

    `links` has, for each word, a word of the same line or NONE.
    """
    count, sets = len(text.words), host.join(links)
    best, keys, scores = np.zeros((count, 2), np.int64), *np.empty((2, count), np.int64)
    host.run(_offer_word, count, text, sets, best)
    host.run(_key_word, count, text, sets, best, min_score, keys, scores)
    order = host.order(keys)[: np.count_nonzero(scores >= min_score)]
    (firsts,) = host.chosen(np.diff(sets[order], prepend=NONE, append=NONE) != 0)
    total, begins = max(len(firsts) - 1, 0), np.ones(len(order), bool)
    lines = Lines(host.table(total, Line), host.table(total, Frame), order, begins, scores)
    host.run(_span_line, total, text, sets, best, firsts, lines)
    return lines


def hold(whole: Row[Extent], part: Row[Extent], bands: Table[Band]) -> None:
    """Grow a box to hold another, which may lie in another band."""
    if whole[Extent.band] == part[Extent.band]:
        take_in(whole, part)
        return
    for point in range(RIM_POINTS):
        extent = part[Extent.u0], part[Extent.u1], part[Extent.v0], part[Extent.v1]
        x, y = rim_point(bands[part[Extent.band]], extent, point)
        u, v = locate(bands[whole[Extent.band]], x, y)
        whole[Extent.u0], whole[Extent.u1] = min(whole[Extent.u0], u), max(whole[Extent.u1], u)
        whole[Extent.v0], whole[Extent.v1] = min(whole[Extent.v0], v), max(whole[Extent.v1], v)
    hold_pixels(whole, part)


def _offer_word(row: Int, text: Text, sets: Ints, best: Table[int]) -> None:
    """Note each set's best score, and a word of its longest segment."""
    segment = text.segments[text.words[row, Word.segment]]
    raise_to(best[sets[row]], 0, segment[Segment.score])
    raise_to(best[sets[row]], 1, ranked(segment[Extent.u1] - segment[Extent.u0], row))


def _in_band(text: Text, word: Row[Word | Extent], u: Int, band: Int) -> tuple[Int, Int]:
    """A point on a word's baseline, in some band's coordinates."""
    if word[Extent.band] == band:
        return u, word[Word.baseline]
    x, y = place(text.bands[word[Extent.band]], u, word[Word.baseline])
    return locate(text.bands[band], x, y)


def _key_word(
    row: Int, text: Text, sets: Ints, best: Table[int], min_score: Int, keys: Ints, scores: Ints
) -> None:
    word, leader = text.words[row], text.words[row_of(best[sets[row], 1])]
    u, _ = _in_band(text, word, word[Extent.u0], leader[Extent.band])
    scores[row] = best[sets[row], 0]
    keys[row] = key_along(sets[row], u) if scores[row] >= min_score else HUGE


def _span_line(
    row: Int, text: Text, sets: Ints, best: Table[int], firsts: Ints, lines: Lines
) -> None:
    line, first, end = lines.table[row], firsts[row], firsts[row + 1]
    leader = text.words[row_of(best[sets[lines.order[first]], 1])]
    band, segment = leader[Extent.band], text.segments[leader[Word.segment]]
    start_with(line, leader)
    height, reached, feet, weights = segment[Extent.v1] - segment[Extent.v0], -HUGE, 0, 0
    for at in range(first, end):
        word = text.words[lines.order[at]]
        hold(line, word, text.bands)
        start, foot = _in_band(text, word, word[Extent.u0], band)
        if at > first and word[Extent.band] != text.words[lines.order[at - 1], Extent.band]:
            lines.begins[at] = _NO_SPACE * (start - reached) >= height
        reached = start + word[Extent.u1] - word[Extent.u0]
        line[Line.words] += Int(lines.begins[at] and word[Word.chars] > 0)
        line[Line.chars] += word[Word.chars]
        feet, weights = feet + foot * (word[Word.chars] + 1), weights + word[Word.chars] + 1
    script = text.scripts[band]
    opening = text.words[lines.order[end - 1 if script[Script.leftward] else first]]
    line[Line.first], line[Line.end] = first, end
    line[Line.score] = lines.scores[lines.order[first]]
    line[Line.spaced] = Int(line[Line.words] > 0 and not script[Script.square])
    line[Line.first_word] = opening[Extent.u1] - opening[Extent.u0]
    if not line[Line.spaced]:
        line[Line.first_word] = min(line[Line.first_word], _USUAL_WORD * height)
    line[Line.rule_below] = segment[Segment.rule_below]
    page = text.pages[text.bands[band, Band.image]]
    _frame_line(lines.frames[row], line, feet // weights, text.bands[band], page)


def _frame_line(
    frame: Row[Frame], line: Row[Line | Extent], baseline: Int, band: Row[Band], page: Row[Page]
) -> None:
    """A page that is read from the right is mirrored."""
    start, top, end, bottom = HUGE, HUGE, -HUGE, -HUGE
    for point in range(RIM_POINTS):
        u = line[Extent.u0] + (line[Extent.u1] - line[Extent.u0]) * (point >> 1) // 2
        along, down = on_page(band, page, u, line[Extent.v1] if point & 1 else line[Extent.v0])
        along = -along if page[Page.leftward] else along
        start = min(start, along)
        end = max(end, along)
        top = min(top, down)
        bottom = max(bottom, down)
    frame[Frame.start], frame[Frame.end], frame[Frame.top] = start, end, top
    frame[Frame.bottom], frame[Frame.height] = bottom, line[Extent.v1] - line[Extent.v0]
    frame[Frame.baseline] = on_page(band, page, (line[Extent.u0] + line[Extent.u1]) >> 1, baseline)[
        1
    ]
    frame[Frame.image], frame[Frame.indexed] = band[Band.image], Int(follows_flow(band, page))
