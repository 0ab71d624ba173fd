"""Chains parts into lines: first letters side by side, then stacks, then across spaces.

The parts that are linked so far form a unit. Each rule compares the units of neighbouring parts.
"""

import numpy as np

from gputext.backends.protocol import Backend
from gputext.layout.bands import Band
from gputext.layout.glyphs import Extent, WithExtent, start_with
from gputext.layout.search import Spot, nearest
from gputext.tables import (
    HUGE,
    NONE,
    Array,
    Int,
    Ints,
    Links,
    Row,
    Table,
    add_to,
    lower_to,
    overlap,
    raise_to,
    ranked,
    row_of,
)

_NEIGHBOURS = 12
_SMALLEST_MARK = 16  # times smaller than the letter that it belongs to
_LONGEST_STROKE = 20  # times its thickness: a longer one is a ruled line


class _Unit(WithExtent):
    """It lies in the row of its first part, and in no band yet. Lengths are in pixels."""

    tallest = "the greatest height of a part"
    parts = "how many"
    room = "to the nearest unit at its side"
    host = "whose mark it may be: the distance in the high bits, and the row in the low"
    peers = "1 if it is in a row with others of its size"


def chain(backend: Backend, parts: Table[Extent], bands: Table[Band]) -> Array:
    """Each part's line, named by its first part."""
    count, run = len(parts), backend.run
    letters: Table[_Unit | Extent] = backend.table(count, _Unit)
    words: Table[_Unit | Extent] = backend.table(count, _Unit)
    spots, links = backend.table(count, Spot), backend.xp.empty((count, _NEIGHBOURS + 1), np.int64)
    run(_start_part, count, parts, bands, spots, letters, words)
    near = nearest(backend, spots, _NEIGHBOURS)
    run(_link_letters, count, near, letters, links)

    unit_of = backend.join(links)
    run(_grow_unit, count, parts, unit_of, letters)
    run(_note_room, count, near, unit_of, letters)
    run(_link_stacks, count, near, unit_of, letters, links)

    unit_of = backend.join(links)
    run(_grow_unit, count, parts, unit_of, words)
    run(_link_words, count, near, unit_of, words, links)
    run(_link_mark, count, words, links)
    return backend.join(links)


def is_column(width: Int, height: Int, tallest: Int) -> bool:
    """Whether a box is as high as two characters, nearly."""
    return 5 * height >= 9 * max(width, tallest)


def _width(unit: Row[Extent]) -> Int:
    return unit[Extent.x1] - unit[Extent.x0]


def _height(unit: Row[Extent]) -> Int:
    return unit[Extent.y1] - unit[Extent.y0]


def _along(one: Row[Extent], other: Row[Extent]) -> Int:
    return overlap(one[Extent.x0], one[Extent.x1], other[Extent.x0], other[Extent.x1])


def _across(one: Row[Extent], other: Row[Extent]) -> Int:
    return overlap(one[Extent.y0], one[Extent.y1], other[Extent.y0], other[Extent.y1])


def _is_bar(unit: Row[_Unit | Extent]) -> bool:
    solid = 2 * unit[Extent.area] >= _width(unit) * _height(unit)
    return unit[_Unit.parts] == 1 and solid and _width(unit) >= 3 * _height(unit)


def _standing(unit: Row[_Unit | Extent]) -> bool:
    return is_column(_width(unit), _height(unit), unit[_Unit.tallest])


def _start_part(
    row: Int,
    parts: Table[Extent],
    bands: Table[Band],
    spots: Table[Spot],
    letters: Table[_Unit | Extent],
    words: Table[_Unit | Extent],
) -> None:
    """A part looks for smaller ones too, since its marks are too small to find it."""
    part, spot = parts[row], spots[row]
    width, height = _width(part), _height(part)
    size = max(width, height)
    spot[Spot.group], spot[Spot.size] = bands[row, Band.image], 2 * size
    spot[Spot.x] = part[Extent.x0] + part[Extent.x1]
    spot[Spot.y] = part[Extent.y0] + part[Extent.y1]
    spot[Spot.least], spot[Spot.most] = 2 * size // _SMALLEST_MARK, 6 * size
    spot[Spot.along], spot[Spot.across] = 2 * width + 4 * size, 3 * size
    _start_unit(letters[row], part)
    _start_unit(words[row], part)


def _start_unit(unit: Row[_Unit | Extent], part: Row[Extent]) -> None:
    start_with(unit, part)
    unit[Extent.area], unit[_Unit.tallest] = 0, _height(part)  # `_grow_unit` adds every part's area
    unit[_Unit.room], unit[_Unit.host] = HUGE, HUGE


def _grow_unit(row: Int, parts: Table[Extent], unit_of: Ints, units: Table[_Unit | Extent]) -> None:
    part, unit = parts[row], units[unit_of[row]]
    lower_to(unit, Extent.x0, part[Extent.x0])
    lower_to(unit, Extent.y0, part[Extent.y0])
    raise_to(unit, Extent.x1, part[Extent.x1])
    raise_to(unit, Extent.y1, part[Extent.y1])
    raise_to(unit, _Unit.tallest, _height(part))
    add_to(unit, Extent.area, part[Extent.area])
    add_to(unit, _Unit.parts, 1)


def _link_letters(row: Int, near: Links, units: Table[_Unit | Extent], links: Links) -> None:
    links[row, _NEIGHBOURS] = NONE
    for slot in range(_NEIGHBOURS):
        other = near[row, slot]
        links[row, slot] = NONE
        if other != NONE and _side_by_side(units[row], units[max(other, 0)]):
            links[row, slot] = other


def _side_by_side(one: Row[Extent], other: Row[Extent]) -> bool:
    """Two letters that touch across lines are twice as high as one, and must not link the lines."""
    low, high = min(_height(one), _height(other)), max(_height(one), _height(other))
    close = -5 * _along(one, other) <= 2 * high
    return close and high < 2 * low and 3 * _across(one, other) >= 2 * low


def _note_room(row: Int, near: Links, unit_of: Ints, units: Table[_Unit | Extent]) -> None:
    unit = units[unit_of[row]]
    for slot in range(_NEIGHBOURS):
        if near[row, slot] == NONE:
            return
        other = units[unit_of[near[row, slot]]]
        span = _width(unit) + _width(other) - _along(unit, other)
        two_characters = 3 * span > 4 * max(_height(unit), _height(other))
        if two_characters and _across(unit, other) > 0 and _along(unit, other) <= 0:
            lower_to(unit, _Unit.room, -_along(unit, other))
            lower_to(other, _Unit.room, -_along(unit, other))


def _link_stacks(
    row: Int, near: Links, unit_of: Ints, units: Table[_Unit | Extent], links: Links
) -> None:
    for slot in range(_NEIGHBOURS):
        other = near[row, slot]
        if other == NONE:
            return
        if _stacked(units[unit_of[row]], units[unit_of[other]]):
            links[row, slot] = other


def _size(unit: Row[_Unit | Extent]) -> Int:
    """A bar belongs to a character as large as it is long."""
    return min(_width(unit), _LONGEST_STROKE * _height(unit)) if _is_bar(unit) else _height(unit)


def _stacked(one: Row[_Unit | Extent], other: Row[_Unit | Extent]) -> bool:
    """Whether units lie one on another: the parts of a character, or characters in a column."""
    narrow, wide = min(_width(one), _width(other)), max(_width(one), _width(other))
    if 2 * _width(one) > 5 * _size(one) or 2 * _width(other) > 5 * _size(other):
        return False  # a word
    if 4 * _width(one) < 3 * _height(one) and 4 * _width(other) < 3 * _height(other):
        return False  # as slim as the digits in a table's column
    gap, size = -_across(one, other), max(_size(one), _size(other))
    if wide > 2 * narrow or 3 * _along(one, other) < 2 * narrow or 3 * gap > 2 * min(wide, size):
        return False
    # A column is read downwards only if its neighbours to the side are much further away.
    roomy = 2 * gap < min(one[_Unit.room], other[_Unit.room])
    return gap <= 0 or roomy or (_is_bar(one) and _is_bar(other))


def _link_words(
    row: Int, near: Links, unit_of: Ints, units: Table[_Unit | Extent], links: Links
) -> None:
    """Link peers in a row, and offer each mark its hosts."""
    own = unit_of[row]
    for slot in range(_NEIGHBOURS):
        if near[row, slot] == NONE:
            return
        other = unit_of[near[row, slot]]
        taller = _height(units[own]) >= _height(units[other])
        host, guest = own if taller else other, other if taller else own
        if host == guest or _standing(units[guest]):
            continue
        if _in_row(units[host], units[guest]):
            links[row, slot] = other
            raise_to(units[guest], _Unit.peers, 1)
        elif _is_mark(units[host], units[guest]):
            distance = _distance(units[host], units[guest])
            lower_to(units[guest], _Unit.host, ranked(distance, host))


def _in_row(tall: Row[_Unit | Extent], low: Row[_Unit | Extent]) -> bool:
    alike = not _standing(tall) and _height(tall) <= 2 * _height(low)
    close = -5 * _along(tall, low) <= 6 * _height(tall)
    return alike and close and 2 * _across(tall, low) > _height(low)


def _is_mark(host: Row[_Unit | Extent], mark: Row[_Unit | Extent]) -> bool:
    """A dot, an accent or a comma, or a stray stroke of a character."""
    along, across = _along(host, mark), _across(host, mark)
    if _standing(host):
        inside = 2 * along >= _width(mark) and -2 * across <= _width(host)
        return inside and 2 * _width(mark) <= 3 * _width(host)
    size = _height(host)
    if size <= 2 * _height(mark) or 2 * _width(mark) > 3 * size:
        return False
    beside = 2 * across >= _height(mark) and -3 * along <= 2 * size
    return beside or (along > 0 and -3 * across <= size and 2 * _width(mark) <= size)


def _distance(host: Row[Extent], mark: Row[Extent]) -> Int:
    return max(-_along(host, mark), 0) + 2 * max(_height(mark) - _across(host, mark), 0)


def _link_mark(row: Int, units: Table[_Unit | Extent], links: Links) -> None:
    """Small letters that are in a row of their own are no marks of a large one beside them."""
    unit = units[row]
    if unit[_Unit.host] == HUGE:
        return
    host = row_of(unit[_Unit.host])
    if unit[_Unit.peers] == 0 or _along(units[host], unit) > 0:
        links[row, _NEIGHBOURS] = host
