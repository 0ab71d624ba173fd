"""Makes lines of the glyphs, once a method has said what each of them begins."""

from typing import NamedTuple

from gputext.backends.protocol import Backend
from gputext.layout.bands import Band
from gputext.layout.glyphs import (
    HALF_CHAR,
    NEW_CHAR,
    NEW_LINE,
    NEW_WORD,
    Glyph,
    Glyphs,
    OfParts,
    Part,
    Spacing,
    start_with,
    take_in,
)
from gputext.tables import Columns, Row, Table, Whole, Wholes

# In hundredths of its line's height, a square character is at most so wide, and at least so tall.
_WIDEST, _LOWEST = 112, 76


class Script(Columns):
    """How the text in a band is written. Each is 1 or 0."""

    square = "its characters fill squares, as Chinese ones do"
    standing = "they stand upright in a column"
    leftward = "it is read from the right, as Arabic is"


class Line(OfParts):
    """Glyphs that follow one another in a band."""

    first = "row of its first glyph"
    end = "row past its last glyph"
    words = "how many"
    chars = "how many"
    score = "how surely it is text, in thousandths; a method fills it in"


class Page(Columns):
    """How an image's text lies as a whole."""

    rotation = "the angle by which it is turned"
    flow = "the direction of its lines; a quarter turn more if they are standing"
    leftward = "1 if it is read from the right"
    score = "how surely it holds any text, in thousandths"


class Text(NamedTuple):
    """What a method found: all that is needed to give its boxes in order."""

    pages: Table[Page]
    bands: Table[Band]
    scripts: Table[Script]
    glyphs: Table[Glyph | Part]
    lines: Table[Line | Part]


def cut(backend: Backend, glyphs: Glyphs, scripts: Table[Script]) -> Table[Line | Part]:
    """The table of `Line`, by band and along it. One sync."""
    firsts = backend.chosen(glyphs.table[:, Glyph.begins] == NEW_LINE)
    lines: Table[Line | Part] = backend.table(len(firsts), Line)
    backend.run(_span_line, len(lines), firsts, glyphs.table, glyphs.spacings, scripts, lines)
    return lines


def join_glyph(row: Whole, glyphs: Table[Glyph | Part]) -> None:
    """A step that makes each band one character."""
    if glyphs[row, Glyph.begins] == NEW_CHAR:
        glyphs[row, Glyph.begins] = HALF_CHAR


def _span_line(
    row: Whole,
    firsts: Wholes,
    glyphs: Table[Glyph | Part],
    spacings: Table[Spacing],
    scripts: Table[Script],
    lines: Table[Line | Part],
) -> None:
    line, first = lines[row], firsts[row]
    start_with(line, glyphs[first])
    end = spacings[line[Part.band], Spacing.end]
    if row + 1 < len(firsts):
        end = min(end, firsts[row + 1])
    for index in range(first + 1, end):
        take_in(line, glyphs[index])
    line[Line.first], line[Line.end] = first, end
    if scripts[line[Part.band], Script.square]:
        _join_halves(line, glyphs)
    for index in range(line[Line.first], line[Line.end]):
        line[Line.words] += Whole(glyphs[index, Glyph.begins] >= NEW_WORD)
        line[Line.chars] += Whole(glyphs[index, Glyph.begins] >= NEW_CHAR)


def _join_halves(line: Row[Line | Part], glyphs: Table[Glyph | Part]) -> None:
    """Make one character of the glyphs that fit in one square.

    Latin letters and digits among such characters are lower than they are, and stay apart.
    """
    height = line[Part.v1] - line[Part.v0]
    start, top, bottom = Whole(0), Whole(0), Whole(0)
    for index in range(line[Line.first], line[Line.end]):
        glyph = glyphs[index]
        top, bottom = min(top, glyph[Part.v0]), max(bottom, glyph[Part.v1])
        fits = 100 * (glyph[Part.u1] - start) <= _WIDEST * height
        if glyph[Glyph.begins] == NEW_CHAR and fits and 100 * (bottom - top) >= _LOWEST * height:
            glyph[Glyph.begins] = HALF_CHAR
        else:
            start, top, bottom = glyph[Part.u0], glyph[Part.v0], glyph[Part.v1]
