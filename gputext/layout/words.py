"""Cuts lines into words and characters, by the gaps between their parts."""

from typing import NamedTuple

from gputext.found import Mode
from gputext.layout.bands import hull
from gputext.tables import HUGE, Array, Groups, Table, namespace, numbered, ratio
from gputext.tune import T

_LINE_BITS = 30  # a position along a line fits below this, and the line's number above


class Pieces(NamedTuple):
    """Each part's character, each character's word, each word's line, and each line's origin."""

    chars: Groups
    words: Groups
    lines: Groups
    origin: Array


def spans(group: Array, start: Array, end: Array) -> tuple[Array, Array]:
    """Sort intervals by group and start. Give the order, and the gap before each.

    A gap is negative where intervals overlap, and huge before a group's first.
    """
    xp = namespace(group)
    base = group << _LINE_BITS + 1
    order = xp.argsort(base + start, kind="stable")
    # With the ends sorted on their own, a gap shows exactly where all earlier intervals have ended.
    ends = _before(xp.sort(base + end), -2 << _LINE_BITS)
    return order, (base + start).take(order) - ends


def _before(values: Array, first: int) -> Array:
    """Each row's predecessor."""
    out = namespace(values).empty(len(values), values.dtype)
    out[:1], out[1:] = first, values[:-1]
    return out


def begins_group(gap: Array) -> Array:
    return gap >= 1 << _LINE_BITS


def cut(parts: Table, line: Groups, mode: Mode, widest_gap: int) -> Pieces:
    """Cut each line's parts, whose boxes are in the line's own level coordinates.

    A gap of `widest_gap` hundredths of the height, or more, cuts the line itself.
    """
    xp = namespace(line.of)
    top, bottom = hull(line, parts.v0, parts.v1)
    # Kerned letters overhang one another a little, and are still two characters.
    trim = (parts.u1 - parts.u0) // 5
    order, gap = spans(line.of, parts.u0 + trim, parts.u1 - trim)
    sorted_parts = parts[order]
    stacks = numbered(gap >= 0)
    glyphs = Table(line=stacks.max(line.of.take(order), 0))
    glyphs.u0, glyphs.u1 = hull(stacks, sorted_parts.u0, sorted_parts.u1)
    glyphs.v0, glyphs.v1 = hull(stacks, sorted_parts.v0, sorted_parts.v1)
    glyphs.width = glyphs.u1 - glyphs.u0
    glyphs.parts = stacks.size()
    glyphs.tops = stacks.sum(sorted_parts.tops)
    real = glyphs.parts > 0
    of_line = Groups(glyphs.line, line.count)
    first = stacks.any(begins_group(gap))
    inner = real & ~first
    gap = (glyphs.u0 - _before(glyphs.u1, 0)) * inner
    height = (bottom - top).take(glyphs.line)

    square = _square_script(glyphs, of_line, height).take(glyphs.line)
    new_line = first | ((gap * 100 >= height * widest_gap) & inner & (mode == "page"))
    new_word = new_line | (
        _spaces(glyphs, of_line, gap, inner & ~new_line, height, square) & (mode != "char")
    )
    joined = _halves(glyphs, inner & ~new_word & square, height)
    new_char = new_word | (real & ~joined & (mode != "char"))

    chars = numbered(new_char)
    words = numbered(chars.any(new_word))
    lines = numbered(words.any(chars.any(new_line)))
    char = xp.empty_like(order)
    char[order] = chars.of.take(stacks.of)
    origin = lines.max(words.max(chars.max(glyphs.line, 0), 0), 0)
    return Pieces(Groups(char, chars.count), words, lines, origin)


def _square_script(glyphs: Table, of_line: Groups, height: Array) -> Array:
    """Which lines are Chinese or the like: a column through them crosses many strokes."""
    return ratio(of_line.sum(glyphs.tops), of_line.sum(glyphs.width)) >= T.sq(215)


def _spaces(
    glyphs: Table, of_line: Groups, gap: Array, inner: Array, height: Array, square: Array
) -> Array:
    """Which gaps are spaces: wide for the letters' size, and wider than those between letters."""
    xp = namespace(gap)
    size = of_line.mean((glyphs.v1 - glyphs.v0) * 16, glyphs.width).take(glyphs.line)
    gap = xp.maximum(gap, 0) * 16
    usual = of_line.mean(xp.minimum(gap, size), inner).take(glyphs.line)
    usual = of_line.mean(gap, inner & (gap <= usual + T.wu(4))).take(glyphs.line)
    limit = (size * T.ws(19) + usual * T.wg(110)) // 100 + T.wc(4)
    limit = xp.minimum(limit, size * T.wm(108) // 100)
    return inner & (gap > xp.where(square, xp.maximum(limit, height * 16 * T.wq(35) // 100), limit))


def _halves(glyphs: Table, joinable: Array, height: Array) -> Array:
    """Which glyphs complete a square character with the one before."""
    xp = namespace(height)
    rows = xp.arange(len(height))
    joined = xp.zeros(len(height), bool)
    for _ in range(2):  # up to four pieces, the tightest pair of each neighbourhood first
        chars = numbered(~joined)
        u0, u1 = chars.min(glyphs.u0), chars.max(glyphs.u1)
        span = u1.take(chars.of) - u0.take(xp.maximum(chars.of - 1, 0))
        free = joinable & ~joined & (span * 100 <= height * 112)
        cost = xp.where(free, span * len(rows) + rows, HUGE)
        best = chars.min(cost)
        wins = (best < _before(best, HUGE)) & (best < _before(best[::-1], HUGE)[::-1])
        joined |= free & wins.take(chars.of)
    return joined
