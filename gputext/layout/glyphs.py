"""Gathers the parts of each band into glyphs, and measures how those are spaced.

A glyph is the parts that stand over one another. A method then says what each gap means.
"""

from typing import Any, NamedTuple

import numpy as np

from gputext.backends.protocol import Backend
from gputext.layout.bands import PIXEL
from gputext.tables import HUGE, NONE, Array, Columns, Row, Table, Whole, Wholes, ratio

NO_GLYPH, HALF_CHAR, NEW_CHAR, NEW_WORD, NEW_LINE = range(5)  # what a glyph begins

_OVERHANG = 5  # kerned letters may share this fraction of their width, and still be two
_PLACE_BITS = 32


class Part(Columns):
    """A connected piece of ink. `u` and `v` are its band's, in 256ths of a pixel."""

    band = "row of its band, or NONE if it is no text"
    u0 = "start"
    u1 = "end"
    v0 = "top"
    v1 = "bottom"
    x0 = "left, in pixels of the image"
    y0 = "top, in pixels of the image"
    x1 = "right, in pixels of the image"
    y1 = "bottom, in pixels of the image"
    area = "pixels"
    tops = "pixels of its upward edges"


_PART_COLUMNS = Part.count_all()


class OfParts(Columns):
    """A table that starts with the columns of `Part`, for all of a thing's parts together.

    `len` counts only the columns that follow those.
    """

    @classmethod
    def count_all(cls) -> int:
        return _PART_COLUMNS + super().count_all()


class Glyph(OfParts):
    """Parts that stand over one another."""

    first = "where its parts start in the sorted order"
    parts = "how many"
    gap = "from the glyphs before it"
    begins = "from NO_GLYPH to NEW_LINE"


class Spacing(Columns):
    """A band's glyphs. Lengths are in 256ths of a pixel."""

    first = "row of the first"
    end = "row past the last"
    height = "of all together"
    size = "their mean height, with wide ones counting more"
    width = "their mean width"
    baseline = "their mean bottom"
    gap = "the mean of the narrower gaps, which lie between letters"
    wide_gap = "the mean of the others"
    wide_gaps = "how many those are"


class Glyphs(NamedTuple):
    """A band's glyphs lie from the row where its parts start in `order`; spare rows follow."""

    table: Table[Glyph | Part]
    spacings: Table[Spacing]
    order: Array


def gather(backend: Backend, parts: Table[Part], bands: int) -> Glyphs:
    """Each band's first glyph begins a line, and all others a character."""
    keys = backend.xp.empty(len(parts), np.int64)
    backend.run(_key_part, len(parts), parts, keys)
    glyphs: Table[Glyph | Part] = backend.table(len(parts), Glyph)
    spacings, order = backend.table(bands, Spacing), backend.order(keys)
    backend.run(_gather_band, bands, parts, keys, glyphs, spacings, order)
    return Glyphs(glyphs, spacings, order)


def first_at_least(keys: Wholes, order: Wholes, key: Whole) -> Whole:
    """The first place in `order`, which sorts `keys`, whose key is not below `key`."""
    low, high = Whole(0), Whole(len(order))
    while low < high:
        middle = (low + high) >> 1
        if keys[order[middle]] < key:
            low = middle + 1
        else:
            high = middle
    return low


def key_along(band: Whole, u: Whole) -> Whole:
    """Sorts by band, and then along it."""
    return (band << _PLACE_BITS) + u


def first_key(band: Whole) -> Whole:
    return key_along(band, -(1 << (_PLACE_BITS - 1)))


def take_in(whole: Row[Part], part: Row[Part]) -> None:
    """Grow a glyph, or anything else `OfParts`, to hold a part."""
    whole[Part.u0] = min(whole[Part.u0], part[Part.u0])
    whole[Part.u1] = max(whole[Part.u1], part[Part.u1])
    whole[Part.v0] = min(whole[Part.v0], part[Part.v0])
    whole[Part.v1] = max(whole[Part.v1], part[Part.v1])
    hold_pixels(whole, part)
    whole[Part.area] += part[Part.area]
    whole[Part.tops] += part[Part.tops]


def hold_pixels(whole: Row[Part], part: Row[Part]) -> None:
    """Grow only its box in the image."""
    whole[Part.x0] = min(whole[Part.x0], part[Part.x0])
    whole[Part.y0] = min(whole[Part.y0], part[Part.y0])
    whole[Part.x1] = max(whole[Part.x1], part[Part.x1])
    whole[Part.y1] = max(whole[Part.y1], part[Part.y1])


def start_with(whole: Row[Any], part: Row[Any]) -> None:
    for column in range(_PART_COLUMNS):
        whole[column] = part[column]


def extent_of(part: Row[Part]) -> tuple[Whole, ...]:
    return part[Part.u0], part[Part.u1], part[Part.v0], part[Part.v1]


def _overhang(part: Row[Part]) -> Whole:
    width, height = part[Part.u1] - part[Part.u0], part[Part.v1] - part[Part.v0]
    return min(width, height) // _OVERHANG


def _key_part(row: Whole, parts: Table[Part], keys: Wholes) -> None:
    part = parts[row]
    dropped = part[Part.band] == NONE
    keys[row] = HUGE if dropped else key_along(part[Part.band], part[Part.u0] + _overhang(part))


def _gather_band(
    row: Whole,
    parts: Table[Part],
    keys: Wholes,
    glyphs: Table[Glyph | Part],
    spacings: Table[Spacing],
    order: Wholes,
) -> None:
    first = first_at_least(keys, order, first_key(row))
    end, reached = first, Whole(-HUGE)
    for index in range(first, first_at_least(keys, order, first_key(row + 1))):
        part = parts[order[index]]
        if part[Part.u0] + _overhang(part) >= reached:
            start_with(glyphs[end], part)
            glyphs[end, Glyph.first], glyphs[end, Glyph.begins] = index, NEW_CHAR
            end += 1
        else:
            take_in(glyphs[end - 1], part)
        glyphs[end - 1, Glyph.parts] += 1
        reached = max(reached, part[Part.u1] - _overhang(part))
    spacing = spacings[row]
    spacing[Spacing.first], spacing[Spacing.end] = first, end
    if end > first:
        glyphs[first, Glyph.begins] = NEW_LINE
        _measure_glyphs(spacing, glyphs)
        _measure_gaps(spacing, glyphs)


def _measure_glyphs(spacing: Row[Spacing], glyphs: Table[Glyph | Part]) -> None:
    first, end = spacing[Spacing.first], spacing[Spacing.end]
    top, bottom, reached = Whole(HUGE), Whole(-HUGE), glyphs[first, Part.u0]
    widths, heights, feet = Whole(0), Whole(0), Whole(0)
    for index in range(first, end):
        glyph = glyphs[index]
        glyph[Glyph.gap], reached = max(glyph[Part.u0] - reached, 0), max(reached, glyph[Part.u1])
        top, bottom = min(top, glyph[Part.v0]), max(bottom, glyph[Part.v1])
        width = max(glyph[Part.u1] - glyph[Part.u0], 1)
        widths, feet = widths + width, feet + width * glyph[Part.v1]
        heights += width * (glyph[Part.v1] - glyph[Part.v0])
    spacing[Spacing.height], spacing[Spacing.size] = bottom - top, heights // widths
    spacing[Spacing.width], spacing[Spacing.baseline] = widths // (end - first), feet // widths


def _measure_gaps(spacing: Row[Spacing], glyphs: Table[Glyph | Part]) -> None:
    first, end = spacing[Spacing.first] + 1, spacing[Spacing.end]
    total = Whole(0)
    for index in range(first, end):
        total += min(glyphs[index, Glyph.gap], spacing[Spacing.size])
    limit = total // max(end - first, 1) + PIXEL // 4
    narrow, wide, count = Whole(0), Whole(0), Whole(0)
    for index in range(first, end):
        gap = glyphs[index, Glyph.gap]
        if gap > limit:
            wide, count = wide + gap, count + 1
        else:
            narrow += gap
    spacing[Spacing.gap] = ratio(narrow, end - first - count, 1)
    spacing[Spacing.wide_gap], spacing[Spacing.wide_gaps] = ratio(wide, count, 1), count
