"""Gathers the lines of a section into paragraphs, which in a table are its cells."""

import numpy as np

from gputext.backends.protocol import Backend
from gputext.layout.frames import Frame
from gputext.layout.lines import Line
from gputext.layout.stacks import Neighbours, Stacks, length_of
from gputext.tables import NONE, Array, Columns, Int, Ints, Links, Table, add_to, percent

NEVER, BY_ROWS, ALWAYS = range(3)  # when a line goes on from the one above it in its stack

# In hundredths of a line's height.
_SPACE = 30
_INDENT = 100
_ALIGNED = 40  # between the starts, or the middles, of lines that are set alike
_SHORT = 400  # the length of a value in a script that has no spaces


class Paragraph(Columns):
    """Of each line. All but the first two are kept only for a paragraph's first line."""

    first = "row of its paragraph's first line"
    following = "row of the next line in it, or NONE"
    start = "the least of its lines'"
    end = "the greatest of its lines'"
    bottom = "that of its last line"
    beside = "1 if one of its lines so far has had another in its row"


class _Row(Columns):
    """Counts of the lines that share a baseline in a section."""

    lines = "all"
    fresh = "those that cannot go on from the line above"
    worded = "those that are prose, or are centred under the line above as speech is"


def gather_paragraphs(
    host: Backend, stacks: Stacks, order: Array, section_of: Array, wraps: Array
) -> Table[Paragraph]:
    """Chain each section's stacked lines into paragraphs, which in a table are its cells.

    `order` runs down each section. `wraps` says for each page how its lines may go on.
    """
    count = len(order)
    links, paragraphs = np.empty((count, 2), np.int64), np.empty((count, len(Paragraph)), np.int64)
    host.run(_link_row, count, stacks, section_of, links)
    row_of, rows = host.join(links), host.table(count, _Row)
    host.run(_count_line, count, stacks, section_of, row_of, rows)
    host.run(_gather, min(count, 1), stacks, order, section_of, row_of, rows, wraps, paragraphs)
    return paragraphs


def _link_row(row: Int, stacks: Stacks, section_of: Ints, links: Links) -> None:
    own = stacks.neighbours[row]
    links[row, 0] = _in_section(own[Neighbours.left], row, section_of)
    links[row, 1] = _in_section(own[Neighbours.right], row, section_of)


def _in_section(other: Int, row: Int, section_of: Ints) -> Int:
    return other if other != NONE and section_of[other] == section_of[row] else NONE


def _wraps(stacks: Stacks, upper: Int, lower: Int) -> bool:
    """Whether the lower line's first word would not have fitted on the upper one."""
    frame, own = stacks.frames[upper], stacks.neighbours[upper]
    needed = stacks.lines[lower, Line.first_word] + frame[Frame.height] * _SPACE // 100
    room = own[Neighbours.right_margin] - own[Neighbours.left_margin] - length_of(frame)
    return needed > room or own[Neighbours.full] != 0


def _is_value(stacks: Stacks, row: Int) -> bool:
    """Whether it is one word or number."""
    line, frame = stacks.lines[row], stacks.frames[row]
    if line[Line.spaced]:
        return line[Line.words] == 1
    return percent(length_of(frame), frame[Frame.height]) < _SHORT


def _is_centred(stacks: Stacks, upper: Int, lower: Int) -> bool:
    one, other = stacks.frames[upper], stacks.frames[lower]
    starts, ends = one[Frame.start] - other[Frame.start], one[Frame.end] - other[Frame.end]
    return percent(abs(starts + ends) // 2, one[Frame.height]) < min(
        _ALIGNED, percent(abs(starts), one[Frame.height])
    )


def _count_line(
    row: Int, stacks: Stacks, section_of: Ints, row_of: Ints, rows: Table[_Row]
) -> None:
    own, counts = stacks.neighbours[row], rows[row_of[row]]
    upper = _in_section(own[Neighbours.previous], row, section_of)
    add_to(counts, _Row.lines, 1)
    if upper == NONE or (_is_value(stacks, upper) and _is_value(stacks, row)):
        add_to(counts, _Row.fresh, 1)
    elif _is_centred(stacks, upper, row):
        add_to(counts, _Row.worded, 1)
    else:
        add_to(counts, _Row.fresh, Int(not _wraps(stacks, upper, row)))
        add_to(counts, _Row.worded, stacks.neighbours[upper, Neighbours.full])


def _gather(
    _: Int,
    stacks: Stacks,
    order: Ints,
    section_of: Ints,
    row_of: Ints,
    rows: Table[_Row],
    wraps: Ints,
    paragraphs: Table[Paragraph],
) -> None:
    for row in range(len(order)):
        paragraphs[row, Paragraph.first] = NONE
    for at in range(len(order)):
        row = order[at]
        frame, own = stacks.frames[row], paragraphs[row]
        upper = _in_section(stacks.neighbours[row, Neighbours.previous], row, section_of)
        rule, first = wraps[frame[Frame.image]], row
        if upper != NONE and rule != NEVER and paragraphs[upper, Paragraph.first] != NONE:
            beside = paragraphs[paragraphs[upper, Paragraph.first], Paragraph.beside]
            if rule == ALWAYS or _goes_on(stacks, (upper, row), row_of, rows, beside):
                first = paragraphs[upper, Paragraph.first]
        whole, in_row = paragraphs[first], Int(rows[row_of[row], _Row.lines] > 1)
        own[Paragraph.first], own[Paragraph.following], own[Paragraph.beside] = first, NONE, 0
        own[Paragraph.start], own[Paragraph.end] = frame[Frame.start], frame[Frame.end]
        if first != row:
            paragraphs[upper, Paragraph.following] = row
        whole[Paragraph.start] = min(whole[Paragraph.start], frame[Frame.start])
        whole[Paragraph.end] = max(whole[Paragraph.end], frame[Frame.end])
        whole[Paragraph.bottom] = frame[Frame.bottom]
        whole[Paragraph.beside] |= in_row


def _goes_on(
    stacks: Stacks, pair: tuple[Int, Int], row_of: Ints, rows: Table[_Row], beside: Int
) -> bool:
    """Whether the lower of two stacked lines is in the paragraph of the upper."""
    upper, lower = pair
    above, own = rows[row_of[upper]], rows[row_of[lower]]
    one, other = stacks.frames[upper], stacks.frames[lower]
    if own[_Row.lines] == 1:
        # Only a line in a row's first cell could as well begin the next row.
        is_first = stacks.neighbours[upper, Neighbours.left] == NONE
        if beside and is_first and not _is_centred(stacks, upper, lower):
            return _wraps(stacks, upper, lower)
        late = min(other[Frame.start] - one[Frame.start], other[Frame.end] - one[Frame.end])
        return beside != 0 or percent(late, other[Frame.height]) <= _INDENT
    if stacks.neighbours[upper, Neighbours.flush]:
        return True
    if own[_Row.fresh]:
        return not beside and _wraps(stacks, upper, lower) and not _is_value(stacks, upper)
    return own[_Row.lines] < above[_Row.lines] or own[_Row.worded] == own[_Row.lines]
