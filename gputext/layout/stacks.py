"""Finds each line's neighbours, and the stacks of evenly spaced lines, of which some are prose."""

from typing import NamedTuple

import numpy as np

from gputext.backends.protocol import Backend
from gputext.layout.frames import FAR, Frame, Index, bin_at, first_from, index_of, is_in_bin
from gputext.layout.glyphs import Extent
from gputext.layout.lines import Line, Lines
from gputext.tables import NONE, Columns, Int, Row, Table, likeness, overlap, percent

# In hundredths of a line's height.
_REACH = 400  # from one baseline to the next, within which lines are neighbours
_WIDEST_STEP = 300  # the same within a paragraph, even if it is double-spaced
_USUAL_STEP = 220  # the same, where no other step shows the spacing
_IN_ROW = 35  # between the baselines of one row
_FLUSH = 20  # between the ends of justified lines
_INDENT = 200  # the most between their starts
_OVERHANG = 300  # by which one line alone may reach further, and not move the margin
_LONG = 700  # the length of a line of prose
# In hundredths of the greater.
_EVEN = 80  # the lesser of two steps in one paragraph
_ALIKE = 45  # the lesser of two heights in one paragraph
_FULL = 72  # the length of a line of prose, beside its stack's width

_FEWEST_WORDS, _FEWEST_FULL, _FEWEST_LINES = 3, 2, 3  # in a line of prose, and in its stack
_MISSES = 3  # a bin may hold several rows, so a search passes over so many frames


class Neighbours(Columns):
    """The rows of the lines around a line, or NONE, and what is known of its stack."""

    above = "the nearest, unless two stand side by side there"
    below = "the same"
    step_above = "from the nearest baseline above, or FAR"
    step_below = "the same"
    left = "the one before it in its row"
    right = "the one after it"
    previous = "the one above, if that is in its stack"
    following = "the one below, if that is in its stack"
    left_margin = "the least start in its stack"
    right_margin = "the greatest end in its stack"
    in_prose = "1 if its stack is prose"
    full = "1 if it is a long line of such a stack"
    flush = "1 if it is also justified, as most of those are"


class Stacks(NamedTuple):
    lines: Table[Line | Extent]
    frames: Table[Frame]
    neighbours: Table[Neighbours]


def find_stacks(host: Backend, lines: Lines, images: int) -> Stacks:
    """Find each line's neighbours, link those that are evenly spaced, and mark the prose."""
    count = len(lines.frames)
    stacks = Stacks(lines.table, lines.frames, np.zeros((count, len(Neighbours)), np.int64))
    host.run(_find_neighbours, count, stacks, index_of(host, lines.frames, images))
    host.run(_link_stack, count, stacks)
    host.run(_measure_stack, count, stacks)
    return stacks


def is_ruled_off(stacks: Stacks, upper: Int, lower: Int) -> bool:
    """Whether a ruled line lies between two lines."""
    rule, frames = stacks.lines[upper, Line.rule_below], stacks.frames
    return rule > 0 and frames[upper, Frame.bottom] + rule <= frames[lower, Frame.top]


def length_of(frame: Row[Frame]) -> Int:
    return frame[Frame.end] - frame[Frame.start]


def _find_neighbours(row: Int, stacks: Stacks, index: Index) -> None:
    own = stacks.neighbours[row]
    own[Neighbours.above], own[Neighbours.step_above] = _facing(stacks.frames, index, row, -1)
    own[Neighbours.below], own[Neighbours.step_below] = _facing(stacks.frames, index, row, 1)
    own[Neighbours.left] = _beside(stacks.frames, index, row, -1)
    own[Neighbours.right] = _beside(stacks.frames, index, row, 1)


def _facing(frames: Table[Frame], index: Index, row: Int, way: Int) -> tuple[Int, Int]:
    """The nearest line up or down, and how far that is."""
    frame, nearest, least, second = frames[row], NONE, FAR, FAR
    height = frame[Frame.height]
    last = bin_at(index, frame, way * height * _REACH // 100)
    for bin_ in (
        range(bin_at(index, frame, 0), last + way, way) if frame[Frame.indexed] else range(0)
    ):
        at, misses = first_from(index, bin_, frame[Frame.end]) - 1, 0
        while misses < _MISSES and is_in_bin(index, at, bin_):
            other = frames[index.order[at]]
            step = way * (other[Frame.baseline] - frame[Frame.baseline])
            if other[Frame.end] <= frame[Frame.start]:
                misses += 1
            elif 2 * step > min(height, other[Frame.height]):
                nearest = index.order[at] if step < least else nearest
                least, second = min(least, step), min(second, max(least, step))
            at -= 1
    return NONE if 2 * (second - least) < height else nearest, least


def _beside(frames: Table[Frame], index: Index, row: Int, way: Int) -> Int:
    """The nearest line of the same row, to the left or to the right."""
    frame, nearest, least = frames[row], NONE, FAR
    height = frame[Frame.height]
    first, last = bin_at(index, frame, -height // 2), bin_at(index, frame, height // 2)
    for bin_ in range(first, last + 1 if frame[Frame.indexed] else first):
        start = first_from(index, bin_, frame[Frame.start]) - (way < 0)
        for at in range(start, start + way * (_MISSES + 1), way):
            if is_in_bin(index, at, bin_) and index.order[at] != row:
                other = frames[index.order[at]]
                gap = -overlap(
                    frame[Frame.start], frame[Frame.end], other[Frame.start], other[Frame.end]
                )
                off = abs(other[Frame.baseline] - frame[Frame.baseline])
                level = percent(off, max(height, other[Frame.height])) < _IN_ROW
                if level and -height < gap < least:
                    nearest, least = index.order[at], gap
    return nearest


def _is_stacked(stacks: Stacks, upper: Int, lower: Int) -> bool:
    if upper == NONE or lower == NONE:
        return False
    first, second = stacks.neighbours[upper], stacks.neighbours[lower]
    heights = stacks.frames[upper, Frame.height], stacks.frames[lower, Frame.height]
    step, height = first[Neighbours.step_below], max(heights[0], heights[1])
    usual = min(first[Neighbours.step_above], second[Neighbours.step_below])
    near = percent(step, height) <= (_USUAL_STEP if usual == FAR else _WIDEST_STEP)
    even = usual >= step or percent(usual, step) >= _EVEN
    mutual = first[Neighbours.below] == lower and second[Neighbours.above] == upper
    alike = likeness(heights[0], heights[1]) >= _ALIKE
    return mutual and near and even and alike and not is_ruled_off(stacks, upper, lower)


def _link_stack(row: Int, stacks: Stacks) -> None:
    own = stacks.neighbours[row]
    above, below = own[Neighbours.above], own[Neighbours.below]
    own[Neighbours.previous] = above if _is_stacked(stacks, above, row) else NONE
    own[Neighbours.following] = below if _is_stacked(stacks, row, below) else NONE


def _measure_stack(row: Int, stacks: Stacks) -> None:
    """A stack's first line does this for all."""
    frames, neighbours = stacks.frames, stacks.neighbours
    if neighbours[row, Neighbours.previous] != NONE:
        return
    line, left, right, second, count = row, FAR, -FAR, -FAR, 0
    while line != NONE:
        end = frames[line, Frame.end]
        left, right, second = (
            min(left, frames[line, Frame.start]),
            max(right, end),
            max(second, min(right, end)),
        )
        line, count = neighbours[line, Neighbours.following], count + 1
    if count > _FEWEST_LINES and percent(right - second, frames[row, Frame.height]) > _OVERHANG:
        right = second
    line, full, flush = row, 0, 0
    while line != NONE:
        own = neighbours[line]
        own[Neighbours.full] = Int(_is_full(stacks, line, right - left))
        own[Neighbours.flush] = own[Neighbours.full] * Int(_is_flush(stacks, line))
        full, flush = full + own[Neighbours.full], flush + own[Neighbours.flush]
        line = own[Neighbours.following]
    line, prose = row, count >= _FEWEST_LINES and full >= _FEWEST_FULL and 3 * full >= count
    while line != NONE:
        own = neighbours[line]
        own[Neighbours.left_margin], own[Neighbours.right_margin] = left, right
        own[Neighbours.in_prose] = Int(prose)
        own[Neighbours.full] *= Int(prose)
        own[Neighbours.flush] *= Int(prose and 2 * flush > full)
        line = own[Neighbours.following]


def _is_full(stacks: Stacks, row: Int, width: Int) -> bool:
    frame, line = stacks.frames[row], stacks.lines[row]
    wordy = line[Line.words] >= _FEWEST_WORDS or not line[Line.spaced]
    is_long = percent(length_of(frame), frame[Frame.height]) >= _LONG
    return wordy and is_long and percent(length_of(frame), width) >= _FULL


def _is_flush(stacks: Stacks, row: Int) -> bool:
    """Whether it ends as the line before or after it does, and starts so but for an indent."""
    own, flush = stacks.frames[row], False
    for other in (
        stacks.neighbours[row, Neighbours.previous],
        stacks.neighbours[row, Neighbours.following],
    ):
        frame = stacks.frames[max(other, 0)]
        ends = percent(abs(own[Frame.end] - frame[Frame.end]), own[Frame.height])
        starts = percent(abs(own[Frame.start] - frame[Frame.start]), own[Frame.height])
        flush |= other != NONE and ends <= _FLUSH and starts <= _INDENT
    return flush
