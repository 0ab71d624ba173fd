"""Gathers glyphs into words and segments, once a method has said what each glyph begins.

A segment is a stretch of words in one band. The page's layout then cuts and joins them into lines.
"""

from typing import NamedTuple

from gputext.backends.protocol import Backend
from gputext.layout.bands import Band
from gputext.layout.glyphs import (
    HALF_CHAR,
    NEW_CHAR,
    NEW_LINE,
    NEW_WORD,
    Extent,
    Glyph,
    Glyphs,
    Spacing,
    WithExtent,
    start_with,
    take_in,
)
from gputext.tables import Columns, Int, Ints, Row, Table, owner

# In hundredths of its line's height, a square character is at most so wide, and at least so tall.
_WIDEST, _LOWEST = 112, 76


class Script(Columns):
    """How the text in a band is written. Each is 1 or 0."""

    square = "its characters fill squares, as Chinese ones do"
    standing = "they stand upright in a column"
    leftward = "it is read from the right, as Arabic is"


class Segment(WithExtent):
    """Words that follow one another in a band."""

    first = "row of its first glyph"
    end = "row past its last glyph"
    score = "how surely it is text, in thousandths; a method fills it in"
    rule_below = "from its bottom to a ruled line under it, or 0 if none was seen"


class Word(WithExtent):
    """A segment's words follow one another in their table, from the left."""

    segment = "its row"
    first = "row of its first glyph"
    end = "row past its last glyph"
    chars = "how many"
    baseline = "the mean bottom of its glyphs"
    rule_after = "from its end to an upright ruled line, or 0 if none was seen"


class Page(Columns):
    """How an image's text lies as a whole."""

    rotation = "the angle by which it is turned"
    flow = "the direction of its lines; a quarter turn more if they are standing"
    standing = "1 if most of them are columns of upright characters"
    leftward = "1 if it is read from the right"
    score = "how surely it holds any text, in thousandths"


class Text(NamedTuple):
    """What a method found: all that a page's layout needs."""

    pages: Table[Page]
    bands: Table[Band]
    scripts: Table[Script]
    segments: Table[Segment | Extent]
    words: Table[Word | Extent]


def group_glyphs(
    backend: Backend, glyphs: Glyphs, scripts: Table[Script]
) -> tuple[Table[Segment | Extent], Table[Word | Extent]]:
    """The segments and their words, by band and along it. It waits once for the device."""
    table, begins = glyphs.table, glyphs.table[:, Glyph.begins]
    firsts, starts = backend.chosen(begins == NEW_LINE, begins >= NEW_WORD)
    segments: Table[Segment | Extent] = backend.table(len(firsts), Segment)
    words: Table[Word | Extent] = backend.table(len(starts), Word)
    backend.run(_span_segment, len(firsts), firsts, table, glyphs.spacings, scripts, segments)
    backend.run(_span_word, len(starts), starts, firsts, table, segments, words)
    return segments, words


def join_glyph(row: Int, glyphs: Table[Glyph | Extent]) -> None:
    """A step that makes each band one character."""
    if glyphs[row, Glyph.begins] == NEW_CHAR:
        glyphs[row, Glyph.begins] = HALF_CHAR


def _span_segment(
    row: Int,
    firsts: Ints,
    glyphs: Table[Glyph | Extent],
    spacings: Table[Spacing],
    scripts: Table[Script],
    segments: Table[Segment | Extent],
) -> None:
    segment, first = segments[row], firsts[row]
    start_with(segment, glyphs[first])
    end = spacings[segment[Extent.band], Spacing.end]
    if row + 1 < len(firsts):
        end = min(end, firsts[row + 1])
    for index in range(first + 1, end):
        take_in(segment, glyphs[index])
    segment[Segment.first], segment[Segment.end] = first, end
    if scripts[segment[Extent.band], Script.square]:
        _join_halves(segment, glyphs)


def _span_word(
    row: Int,
    starts: Ints,
    firsts: Ints,
    glyphs: Table[Glyph | Extent],
    segments: Table[Segment | Extent],
    words: Table[Word | Extent],
) -> None:
    word, first, segment = words[row], starts[row], owner(firsts, starts[row])
    end, feet = segments[segment, Segment.end], glyphs[first, Extent.v1]
    if row + 1 < len(starts):
        end = min(end, starts[row + 1])
    start_with(word, glyphs[first])
    word[Word.chars] = 1
    for index in range(first + 1, end):
        take_in(word, glyphs[index])
        word[Word.chars] += Int(glyphs[index, Glyph.begins] == NEW_CHAR)
        feet += glyphs[index, Extent.v1]
    word[Word.segment], word[Word.first], word[Word.end] = segment, first, end
    word[Word.baseline] = feet // (end - first)


def _join_halves(segment: Row[Segment | Extent], glyphs: Table[Glyph | Extent]) -> None:
    """Make one character of the glyphs that fit in one square.

    Latin letters and digits among such characters are lower than they are, and stay apart.
    """
    height = segment[Extent.v1] - segment[Extent.v0]
    start, top, bottom = Int(0), Int(0), Int(0)
    for index in range(segment[Segment.first], segment[Segment.end]):
        glyph = glyphs[index]
        top, bottom = min(top, glyph[Extent.v0]), max(bottom, glyph[Extent.v1])
        fits = 100 * (glyph[Extent.u1] - start) <= _WIDEST * height
        if glyph[Glyph.begins] == NEW_CHAR and fits and 100 * (bottom - top) >= _LOWEST * height:
            glyph[Glyph.begins] = HALF_CHAR
        else:
            start, top, bottom = glyph[Extent.u0], glyph[Extent.v0], glyph[Extent.v1]
