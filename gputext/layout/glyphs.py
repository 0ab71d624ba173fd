"""Gathers the components of each band into glyphs, and measures how those are spaced.

A glyph is the components that stand over one another. A method then says what each gap means.
"""

from typing import Any, NamedTuple

import numpy as np

from gputext.backends.protocol import Backend
from gputext.layout.bands import PIXEL
from gputext.tables import HUGE, NONE, Array, Columns, Int, Ints, Row, Table, ratio

NO_GLYPH, HALF_CHAR, NEW_CHAR, NEW_WORD, NEW_LINE = range(5)  # what a glyph begins

_OVERHANG = 5  # kerned letters may share this fraction of their width, and still be two
_PLACE_BITS = 32


class Extent(Columns):
    """Where some ink lies. `u` and `v` are its band's, in 256ths of a pixel."""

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


_EXTENT_COLUMNS = Extent.count_all()


class WithExtent(Columns):
    """A table that starts with the columns of `Extent`, for all of a thing's ink together.

    `len` counts only the columns that follow those.
    """

    @classmethod
    def count_all(cls) -> int:
        return _EXTENT_COLUMNS + super().count_all()


class Glyph(WithExtent):
    """Components that stand over one another."""

    first = "where its components start in the sorted order"
    components = "how many"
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
    """A band's glyphs lie from the row where its components start in `order`; spare rows follow."""

    table: Table[Glyph | Extent]
    spacings: Table[Spacing]
    order: Array


def gather(backend: Backend, parts: Table[Extent], bands: int) -> Glyphs:
    """Sort each band's components along it, and merge those that overlap into glyphs.

    A band's first glyph begins a line, and all others a character.
    """
    keys = backend.xp.empty(len(parts), np.int64)
    backend.run(_key_part, len(parts), parts, keys)
    glyphs: Table[Glyph | Extent] = backend.table(len(parts), Glyph)
    spacings, order = backend.table(bands, Spacing), backend.order(keys)
    backend.run(_gather_band, bands, parts, keys, glyphs, spacings, order)
    return Glyphs(glyphs, spacings, order)


def first_at_least(keys: Ints, order: Ints, key: Int) -> Int:
    """The first place in `order`, which sorts `keys`, whose key is not below `key`."""
    low, high = Int(0), Int(len(order))
    while low < high:
        middle = (low + high) >> 1
        if keys[order[middle]] < key:
            low = middle + 1
        else:
            high = middle
    return low


def key_along(band: Int, u: Int) -> Int:
    """A number that sorts by band, and then along it."""
    return (band << _PLACE_BITS) + u


def first_key(band: Int) -> Int:
    return key_along(band, -(1 << (_PLACE_BITS - 1)))


def take_in(whole: Row[Extent], part: Row[Extent]) -> None:
    """Grow a glyph, or anything else `WithExtent`, to hold a component."""
    whole[Extent.u0] = min(whole[Extent.u0], part[Extent.u0])
    whole[Extent.u1] = max(whole[Extent.u1], part[Extent.u1])
    whole[Extent.v0] = min(whole[Extent.v0], part[Extent.v0])
    whole[Extent.v1] = max(whole[Extent.v1], part[Extent.v1])
    hold_pixels(whole, part)
    whole[Extent.area] += part[Extent.area]
    whole[Extent.tops] += part[Extent.tops]


def hold_pixels(whole: Row[Extent], part: Row[Extent]) -> None:
    """Grow a box in the image to hold another, and leave its `u` and `v` alone."""
    whole[Extent.x0] = min(whole[Extent.x0], part[Extent.x0])
    whole[Extent.y0] = min(whole[Extent.y0], part[Extent.y0])
    whole[Extent.x1] = max(whole[Extent.x1], part[Extent.x1])
    whole[Extent.y1] = max(whole[Extent.y1], part[Extent.y1])


def start_with(whole: Row[Any], part: Row[Any]) -> None:
    """Copy the columns of `Extent` from one row to another."""
    for column in range(_EXTENT_COLUMNS):
        whole[column] = part[column]


def _overhang(part: Row[Extent]) -> Int:
    width, height = part[Extent.u1] - part[Extent.u0], part[Extent.v1] - part[Extent.v0]
    return min(width, height) // _OVERHANG


def _key_part(row: Int, parts: Table[Extent], keys: Ints) -> None:
    part = parts[row]
    dropped = part[Extent.band] == NONE
    keys[row] = HUGE if dropped else key_along(part[Extent.band], part[Extent.u0] + _overhang(part))


def _gather_band(
    row: Int,
    parts: Table[Extent],
    keys: Ints,
    glyphs: Table[Glyph | Extent],
    spacings: Table[Spacing],
    order: Ints,
) -> None:
    first = first_at_least(keys, order, first_key(row))
    end, reached = first, Int(-HUGE)
    for index in range(first, first_at_least(keys, order, first_key(row + 1))):
        part = parts[order[index]]
        if part[Extent.u0] + _overhang(part) >= reached:
            start_with(glyphs[end], part)
            glyphs[end, Glyph.first], glyphs[end, Glyph.begins] = index, NEW_CHAR
            end += 1
        else:
            take_in(glyphs[end - 1], part)
        glyphs[end - 1, Glyph.components] += 1
        reached = max(reached, part[Extent.u1] - _overhang(part))
    spacing = spacings[row]
    spacing[Spacing.first], spacing[Spacing.end] = first, end
    if end > first:
        glyphs[first, Glyph.begins] = NEW_LINE
        _measure_glyphs(spacing, glyphs)
        _measure_gaps(spacing, glyphs)


def _measure_glyphs(spacing: Row[Spacing], glyphs: Table[Glyph | Extent]) -> None:
    first, end = spacing[Spacing.first], spacing[Spacing.end]
    top, bottom, reached = Int(HUGE), Int(-HUGE), glyphs[first, Extent.u0]
    widths, heights, feet = Int(0), Int(0), Int(0)
    for index in range(first, end):
        glyph = glyphs[index]
        glyph[Glyph.gap] = max(glyph[Extent.u0] - reached, 0)
        reached = max(reached, glyph[Extent.u1])
        top, bottom = min(top, glyph[Extent.v0]), max(bottom, glyph[Extent.v1])
        width = max(glyph[Extent.u1] - glyph[Extent.u0], 1)
        widths, feet = widths + width, feet + width * glyph[Extent.v1]
        heights += width * (glyph[Extent.v1] - glyph[Extent.v0])
    spacing[Spacing.height], spacing[Spacing.size] = bottom - top, heights // widths
    spacing[Spacing.width], spacing[Spacing.baseline] = widths // (end - first), feet // widths


def _measure_gaps(spacing: Row[Spacing], glyphs: Table[Glyph | Extent]) -> None:
    first, end = spacing[Spacing.first] + 1, spacing[Spacing.end]
    total = Int(0)
    for index in range(first, end):
        total += min(glyphs[index, Glyph.gap], spacing[Spacing.size])
    limit = total // max(end - first, 1) + PIXEL // 4
    narrow, wide, count = Int(0), Int(0), Int(0)
    for index in range(first, end):
        gap = glyphs[index, Glyph.gap]
        if gap > limit:
            wide, count = wide + gap, count + 1
        else:
            narrow += gap
    spacing[Spacing.gap] = ratio(narrow, end - first - count, 1)
    spacing[Spacing.wide_gap], spacing[Spacing.wide_gaps] = ratio(wide, count, 1), count
