"""Cuts lines into words and characters, by the gaps between their parts.

Sizes and gaps here are in sixteenths of a pixel.
"""

from typing import NamedTuple

from gputext.backends.compiling import compiled
from gputext.found import Mode
from gputext.layout.bands import hull
from gputext.layout.intervals import begins_group, gaps
from gputext.tables import (
    HUGE,
    Array,
    Groups,
    Table,
    after,
    before,
    namespace,
    numbered,
    ratio,
    unsorted,
)

SQUARE_DEPTH = 215  # hundredths of a stroke that a column crosses, from which a line is Chinese


class Pieces(NamedTuple):
    """Each part's character, each character's word, each word's line, and each line's origin."""

    chars: Groups
    words: Groups
    lines: Groups
    origin: Array


@compiled
def cut(parts: Table, line: Groups, mode: Mode, max_gap: int) -> Pieces:
    """Cut each line's parts, which have `tops` and boxes in the line's own level coordinates.

    A gap of `max_gap` thousandths of an em, or more, cuts the line itself.
    """
    glyph, glyphs = _glyphs(parts, line)
    of_line, real = Groups(glyphs.line, line.count), glyphs.parts > 0
    top, bottom = hull(line, parts.v0, parts.v1)
    lines = Table(height=16 * (bottom - top), size=of_line.mean(glyphs.height, glyphs.width))
    lines.square = _square_script(glyphs, of_line, lines)
    own = lines[glyphs.line]

    new_line = glyphs.first
    if mode == "page":
        new_line = new_line | real & _too_wide(glyphs, of_line, own, max_gap)
    new_word = new_char = new_line
    if mode != "char":
        new_word = new_line | _spaces(glyphs, of_line, own, real & ~new_line)
        new_char = real & ~_halves(glyphs, real & ~new_word & own.square, own.height)

    chars = numbered(new_char)
    words = numbered(chars.any(new_word))
    pieces = numbered(words.any(chars.any(new_line)))
    origin = pieces.max(words.max(chars.max(glyphs.line, 0), 0), 0)
    return Pieces(Groups(chars.of.take(glyph), chars.count), words, pieces, origin)


def _glyphs(parts: Table, line: Groups) -> tuple[Array, Table]:
    """Gather the parts that stand over one another, and sort them along their lines."""
    # Kerned letters overhang one another a little, and are still two characters.
    overhang = (parts.u1 - parts.u0) // 5
    order, gap = gaps(line.of, parts.u0 + overhang, parts.u1 - overhang)
    stacks, parts = numbered(gap >= 0), parts[order]
    u0, u1 = hull(stacks, 16 * parts.u0, 16 * parts.u1)
    v0, v1 = hull(stacks, parts.v0, parts.v1)
    glyphs = Table(line=stacks.max(line.of.take(order), 0), u0=u0, u1=u1, parts=stacks.size())
    glyphs.width, glyphs.height, glyphs.tops = u1 - u0, 16 * (v1 - v0), stacks.sum(parts.tops)
    glyphs.bottom, glyphs.inked = 16 * v1, 16 * stacks.sum(parts.v1 - parts.v0)
    glyphs.first = stacks.any(begins_group(gap))
    glyphs.gap = namespace(gap).maximum(u0 - before(u1, 0), 0) * ~glyphs.first
    return unsorted(stacks.of, order), glyphs


def _square_script(glyphs: Table, of_line: Groups, lines: Table) -> Array:
    """Which lines are Chinese or the like: a column through them crosses many strokes."""
    width = of_line.sum(glyphs.width)
    one_of_many_parts = (of_line.sum(glyphs.parts) > 2) & (10 * width <= 11 * lines.height)
    return ratio(of_line.sum(glyphs.tops), width, 1600) >= SQUARE_DEPTH - 40 * one_of_many_parts


def _too_wide(glyphs: Table, of_line: Groups, line: Table, max_gap: int) -> Array:
    """Which gaps part two lines. Running text may have wider ones than a table's short cells."""
    xp = namespace(glyphs.gap)
    pitch = of_line.mean(xp.minimum(glyphs.width, line.size * 6 // 5), glyphs.height)
    limit = (line.size + pitch.take(glyphs.line)) * 7 * max_gap // 10_000
    spaces = of_line.sum((100 * glyphs.gap >= 35 * line.size) & (3 * glyphs.gap < 2 * limit))
    return 100 * glyphs.gap >= limit * (76 + 10 * xp.minimum(spaces, 3)).take(glyphs.line)


def _spaces(glyphs: Table, of_line: Groups, line: Table, inner: Array) -> Array:
    """Which gaps are spaces: wide for the letters' size, and wider than those between letters."""
    xp, gap = namespace(inner), glyphs.gap
    usual = of_line.mean(xp.minimum(gap, line.size), inner).take(glyphs.line)
    usual = of_line.mean(gap, inner & (gap <= usual + 4)).take(glyphs.line)
    limit = xp.minimum((19 * line.size + 110 * usual) // 100 + 4, line.size * 108 // 100)
    bearing = _bearings(glyphs, of_line, line.size, gap * inner)
    gap = gap - xp.maximum(bearing, before(bearing, 0))
    return inner & (gap > xp.maximum(limit, line.square * line.height * 35 // 100))


def _bearings(glyphs: Table, of_line: Groups, size: Array, gap: Array) -> Array:
    """In type of fixed pitch, the point in 4.20 has a wide gap on each side, which is no space."""
    xp = namespace(gap)
    baseline = of_line.mean(glyphs.bottom, glyphs.width).take(glyphs.line)
    point = (100 * glyphs.width <= 35 * size) & (100 * glyphs.inked <= 55 * size)
    point &= 4 * (baseline - glyphs.bottom) <= size
    sides = gap, after(gap, 0)
    narrower, wider = xp.minimum(*sides), xp.maximum(*sides)
    return xp.minimum(narrower, size * 3 // 10) * (point & (5 * wider <= 8 * narrower))


def _halves(glyphs: Table, joinable: Array, height: Array) -> Array:
    """Which glyphs complete a square character with the one before."""
    xp = namespace(height)
    rows, joined = xp.arange(height.size), xp.zeros(height.size, bool)
    # Up to four pieces, the tightest pair of each neighbourhood first.
    for _ in range(2):
        chars = numbered(~joined)
        previous, tall = xp.maximum(chars.of - 1, 0), chars.max(glyphs.height)
        span = chars.max(glyphs.u1).take(chars.of) - chars.min(glyphs.u0).take(previous)
        # Latin letters and digits among the characters are lower than they are.
        full = 100 * xp.maximum(tall.take(chars.of), tall.take(previous)) >= 76 * height
        free = joinable & ~joined & full & (100 * span <= 112 * height)
        cost = chars.min(xp.where(free, span * rows.size + rows, HUGE))
        wins = (cost < before(cost, HUGE)) & (cost < after(cost, HUGE))
        joined |= free & wins.take(chars.of)
    return joined
