"""Cuts each page into sections at the gutters between its columns of prose.

This is a recursive X-Y cut (Nagy and Seth, 1984) in which only prose proposes a cut, and a cut runs
only as far up and down as no line crosses it. Sections are stretches of one `order`, which is
rearranged in place.
"""

from typing import NamedTuple

import numpy as np

from gputext.backends.protocol import Backend
from gputext.layout.frames import FAR, Frame
from gputext.layout.glyphs import key_along
from gputext.layout.stacks import Neighbours, Stacks, is_ruled_off
from gputext.tables import NONE, Array, Columns, Int, Row, Span, Table, percent

# In hundredths of a line's height.
_BESIDE = 30  # from a stack's margin to where a gutter is tried
_OVERHANG = 150  # by which any line may reach across a gutter
_APART = 120  # of white between the columns and what stands over or under them
_HEADER = 300  # the height of a running head or foot

_FEWEST_LINES, _FEWEST_ALONE = 3, 6  # of prose in a column, and if the other column has none
_NARROWEST = 55  # hundredths of the prose's width that such another column has
_WIDEST = 80  # hundredths of the prose's width that a gutter has
_TABULAR = 60  # hundredths of some lines that must stand beside cells, for them to be cells too


class Sections(NamedTuple):
    """`ends` has, at the place in `order` where a section starts, the place where it ends."""

    order: Array
    ends: Array
    spare: Array  # room to rearrange in, and for each line the side that it goes to


class _Side(Columns):
    """Counts of the lines on one side of a gutter."""

    lines = "all"
    full = "those of prose"
    flush = "those of justified prose"
    tabular = "those of prose that have a cell beside them"
    begun = "those that begin a stack"
    paired = "those of them that have another such across the gutter"
    uneven = "those of them that follow a rule, or cells that ended at different heights"
    start = "the least of all"
    end = "the greatest of all"
    width = "that of its widest stack of prose"


def sections_of_pages(host: Backend, frames: Table[Frame], rows: Array, groups: Array) -> Sections:
    """A section for each of the `groups` of some `rows`, whose lines are sorted from the top."""
    order = host.order(key_along(groups, frames[rows, Frame.top]))
    groups = groups[order]
    return Sections(
        rows[order], groups.searchsorted(groups, "right"), np.empty((2, len(frames)), int)
    )


def cut_columns(host: Backend, stacks: Stacks, sections: Sections, firsts: Array) -> None:
    """Split each page's section, which starts at its place in `firsts`, at its gutters."""
    sides, tried = np.empty((2, len(_Side)), np.int64), np.empty((len(stacks.frames), 2), bool)
    host.run(_cut_page, len(firsts) - 1, firsts, stacks, sections, sides, tried)


def rearrange(sections: Sections, first: Int, end: Int, parts: Int) -> None:
    """Make a section of each of the `parts` that `spare[1]` gives the lines from `first` on."""
    order, held, part_of = sections.order, sections.spare[0], sections.spare[1]
    for at in range(first, end):
        held[at] = order[at]
    filled = first
    for part in range(parts):
        start = filled
        for at in range(first, end):
            if part_of[held[at]] == part:
                order[filled], filled = held[at], filled + 1
        if filled > start:
            sections.ends[start] = filled


def _cut_page(
    page: Int, firsts: Array, stacks: Stacks, sections: Sections, sides: Array, tried: Array
) -> None:
    first = firsts[page]
    while first < firsts[page + 1]:
        end = sections.ends[first]
        gutter, top, bottom = _best_gutter(stacks, sections.order, (first, end), sides, tried)
        if bottom == top:
            first = end
            continue
        for at in range(first, end):
            row = sections.order[at]
            part = 0 if at < top else 3 if at >= bottom else 1 + _side(stacks.frames[row], gutter)
            sections.spare[1, row] = part
        rearrange(sections, first, end, 4)


def _side(frame: Row[Frame], gutter: Int) -> Int:
    return Int(frame[Frame.start] + frame[Frame.end] > 2 * gutter)


def _best_gutter(
    stacks: Stacks, order: Array, section: Span, sides: Array, tried: Array
) -> tuple[Int, Int, Int]:
    """Of the gutters beside prose, the one that parts the most lines, and where those lie."""
    best, best_top, best_bottom = 0, 0, 0
    for at in range(section[0], section[1]):
        tried[order[at], 0] = tried[order[at], 1] = not stacks.neighbours[
            order[at], Neighbours.full
        ]
    for at in range(section[0], section[1]):
        for edge in range(2):
            if not tried[order[at], edge]:
                gutter = _gutter_beside(stacks, order[at], edge)
                top, bottom = _reach(stacks, order, section, at, gutter, tried)
                if bottom - top > best_bottom - best_top:
                    top, bottom = _trimmed(stacks, order, (top, bottom), gutter)
                    longer = bottom - top > best_bottom - best_top
                    if longer and _parts_columns(stacks, order, (top, bottom), gutter, sides):
                        best, best_top, best_bottom = gutter, top, bottom
    return best, best_top, best_bottom


def _gutter_beside(stacks: Stacks, row: Int, edge: Int) -> Int:
    own, room = stacks.neighbours[row], stacks.frames[row, Frame.height] * _BESIDE // 100
    return own[Neighbours.right_margin] + room if edge else own[Neighbours.left_margin] - room


def _crosses(frames: Table[Frame], row: Int, gutter: Int) -> bool:
    frame = frames[row]
    least = min(gutter - frame[Frame.start], frame[Frame.end] - gutter)
    return percent(least, frame[Frame.height]) > _OVERHANG


def _blocks(stacks: Stacks, row: Int, gutter: Int) -> bool:
    """One line that crosses, between two of its stack that do not, only overhangs."""
    own, frames = stacks.neighbours[row], stacks.frames
    before, after = own[Neighbours.previous], own[Neighbours.following]
    if before == NONE or after == NONE or not _crosses(frames, row, gutter):
        return _crosses(frames, row, gutter)
    return _crosses(frames, before, gutter) or _crosses(frames, after, gutter)


def _reach(stacks: Stacks, order: Array, section: Span, at: Int, gutter: Int, tried: Array) -> Span:
    """How far a gutter runs from a line. Others that would propose it are marked as `tried`."""
    top, bottom = at, at + 1
    while top > section[0] and not _blocks(stacks, order[top - 1], gutter):
        top -= 1
    while bottom < section[1] and not _blocks(stacks, order[bottom], gutter):
        bottom += 1
    for place in range(at, bottom):
        row = order[place]
        for edge in range(2):
            near = (
                abs(_gutter_beside(stacks, row, edge) - gutter) < stacks.frames[row, Frame.height]
            )
            tried[row, edge] |= near
    before = stacks.neighbours[order[top], Neighbours.previous]
    ends_paragraph = top < at and before != NONE and _crosses(stacks.frames, before, gutter)
    return top + ends_paragraph, bottom


def _trimmed(stacks: Stacks, order: Array, span: Span, gutter: Int) -> Span:
    """Without a running head or foot, or a wide table, whose own gaps happen to lie there too."""
    return _past_rows(stacks, order, span, gutter, 1), _past_rows(stacks, order, span, gutter, -1)


def _past_rows(stacks: Stacks, order: Array, span: Span, gutter: Int, way: Int) -> Int:
    """From the top or the bottom, the last white band before the prose that only rows precede."""
    frames, start = stacks.frames, span[0] if way > 0 else span[1] - 1
    near, far = (Frame.top, Frame.bottom) if way > 0 else (Frame.bottom, Frame.top)
    outer, reached, cut = way * frames[order[start], near], -FAR, start
    crossing = on_right = 0
    for at in range(start, span[1] if way > 0 else span[0] - 1, way):
        frame, own = frames[order[at]], stacks.neighbours[order[at]]
        height, count = frame[Frame.height], way * (at - start)
        if count and percent(way * frame[near] - reached, height) > _APART:
            in_rows = 2 * crossing > min(on_right, count - on_right, _rows(reached - outer, height))
            if in_rows or percent(reached - outer, height) < _HEADER:
                cut = at
        if own[Neighbours.in_prose]:
            break
        reached, on_right = max(reached, way * frame[far]), on_right + _side(frame, gutter)
        crossing += Int(_across(stacks, order[at], gutter) != NONE)
    return cut + (way < 0)


def _rows(distance: Int, height: Int) -> Int:
    return distance // (2 * height + 1)


def _across(stacks: Stacks, row: Int, gutter: Int) -> Int:
    """The next line in the row, if the gutter lies between the two."""
    other = stacks.neighbours[row, Neighbours.right]
    parted = _side(stacks.frames[max(other, 0)], gutter) > _side(stacks.frames[row], gutter)
    return other if parted else NONE


def _parts_columns(stacks: Stacks, order: Array, span: Span, gutter: Int, sides: Array) -> bool:
    for side in range(2):
        for column in range(len(sides[side])):
            sides[side, column] = 0
        sides[side, _Side.start], sides[side, _Side.end] = FAR, -FAR
    for at in range(span[0], span[1]):
        _count(sides[_side(stacks.frames[order[at]], gutter)], stacks, order[at], gutter)
    left, right = sides[0], sides[1]
    # The cells of a table begin together, wherever those before them ended.
    in_step = 3 * left[_Side.paired] >= 2 * min(left[_Side.begun], right[_Side.begun])
    if min(left[_Side.lines], right[_Side.lines]) == 0 or (in_step and left[_Side.uneven] > 1):
        return False
    width = percent(
        right[_Side.start] - left[_Side.end], min(left[_Side.width], right[_Side.width])
    )
    both = _is_prose(left) and _is_prose(right) and width < _WIDEST
    return both or _stands_alone(left, right) or _stands_alone(right, left)


def _count(side: Row[_Side], stacks: Stacks, row: Int, gutter: Int) -> None:
    frame, neighbours, own = stacks.frames[row], stacks.neighbours, stacks.neighbours[row]
    side[_Side.lines] += 1
    side[_Side.start] = min(side[_Side.start], frame[Frame.start])
    side[_Side.end] = max(side[_Side.end], frame[Frame.end])
    if own[Neighbours.full]:
        width = own[Neighbours.right_margin] - own[Neighbours.left_margin]
        side[_Side.full], side[_Side.width] = side[_Side.full] + 1, max(side[_Side.width], width)
        side[_Side.flush] += own[Neighbours.flush]
        left, right = own[Neighbours.left], own[Neighbours.right]
        side[_Side.tabular] += Int(_is_cell(neighbours, left) or _is_cell(neighbours, right))
    if own[Neighbours.previous] == NONE:
        other, above = _across(stacks, row, gutter), own[Neighbours.above]
        side[_Side.begun] += 1
        if other != NONE and neighbours[other, Neighbours.previous] == NONE:
            apart = abs(own[Neighbours.step_above] - neighbours[other, Neighbours.step_above])
            ruled = above != NONE and is_ruled_off(stacks, above, row)
            side[_Side.paired] += 1
            side[_Side.uneven] += Int(ruled or 2 * apart > frame[Frame.height])


def _is_cell(neighbours: Table[Neighbours], row: Int) -> bool:
    return row != NONE and not neighbours[row, Neighbours.in_prose]


def _is_prose(side: Row[_Side]) -> bool:
    justified = 2 * side[_Side.flush] > side[_Side.full]
    tabular = percent(side[_Side.tabular], side[_Side.full]) >= _TABULAR
    return side[_Side.full] >= _FEWEST_LINES and (justified or not tabular)


def _stands_alone(side: Row[_Side], other: Row[_Side]) -> bool:
    """Whether it is prose beside a column of figures, tables or headings."""
    wide = percent(other[_Side.end] - other[_Side.start], side[_Side.width]) >= _NARROWEST
    return wide and side[_Side.full] >= _FEWEST_ALONE and _is_prose(side)
