"""Reading order: columns of prose are read down, and all else row by row."""

import numpy as np

from gputext.backends.protocol import Backend
from gputext.layout.cells import ALWAYS, BY_ROWS, NEVER, Paragraph, gather_paragraphs
from gputext.layout.columns import Sections, cut_columns, rearrange, sections_of_pages
from gputext.layout.frames import FAR, Frame
from gputext.layout.glyphs import key_along
from gputext.layout.lines import Lines
from gputext.layout.stacks import find_stacks
from gputext.tables import NONE, Array, Columns, Int, Ints, Table, percent

_SHARED = 40  # hundredths of its height that a line has in a row, if it belongs to that
_TALLER = 130  # hundredths of a row's height, from which one line makes it higher


class Reading(Columns):
    """A row for each line, in the order in which they are read."""

    line = "its row"
    begins_block = "1 or 0. A block is a paragraph, or a row of cells"
    cell = "its cell's number in such a row, or NONE"


def reading_order(host: Backend, lines: Lines, standing: Array, by_rows: bool) -> Table[Reading]:
    """Sort the lines: section by section, in each row by row, and a cell's lines together.

    `standing` says of each page whether its lines are columns of upright characters.
    """
    frames, count, images = lines.frames, len(lines.frames), len(standing)
    stacks = find_stacks(host, lines, images)
    every = np.arange(count)
    image = frames[:, Frame.image]
    sections = sections_of_pages(host, frames, every, image)
    if not by_rows:
        cut_columns(host, stacks, sections, image[sections.order].searchsorted(range(images + 1)))
    section_of = np.empty(count, np.int64)
    host.run(_number_sections, min(count, 1), sections, section_of)
    wraps = np.full(images, NEVER) if by_rows else np.where(standing, ALWAYS, BY_ROWS)
    paragraphs = gather_paragraphs(host, stacks, sections.order, section_of, wraps)

    (firsts,) = host.chosen(paragraphs[:, Paragraph.first] == every)
    rows, keys = sections_of_pages(host, frames, firsts, section_of[firsts]), np.empty_like(firsts)
    reading = np.empty((count, len(Reading)), np.int64)
    host.run(_cut_rows, min(count, 1), frames, paragraphs, rows, keys)
    host.run(_read, min(count, 1), paragraphs, rows, host.order(keys), int(by_rows), reading)
    return reading


def _number_sections(_: Int, sections: Sections, section_of: Ints) -> None:
    first = 0
    for at in range(len(sections.order)):
        first = at if at == sections.ends[first] else first
        section_of[sections.order[at]] = first


def _cut_rows(
    _: Int, frames: Table[Frame], paragraphs: Table[Paragraph], rows: Sections, keys: Ints
) -> None:
    """Cut the sections of paragraphs until each is one row. `keys` sort those from the left."""
    first = 0
    while first < len(rows.order):
        end, tallest, stacked = _first_row(frames, paragraphs, rows, first)
        if end < rows.ends[first]:
            rows.ends[end], rows.ends[first] = rows.ends[first], end
        if not stacked:
            for at in range(first, end):
                keys[at] = key_along(first, paragraphs[rows.order[at], Paragraph.start])
            first = end
            continue
        # Rows stand beside a tall cell, so it is read between those on its left and on its right.
        middle = paragraphs[tallest, Paragraph.start] + paragraphs[tallest, Paragraph.end]
        for at in range(first, end):
            row = rows.order[at]
            after = paragraphs[row, Paragraph.start] + paragraphs[row, Paragraph.end] > middle
            rows.spare[1, row] = 1 if row == tallest else 2 * Int(after)
        rearrange(rows, first, end, 3)


def _first_row(
    frames: Table[Frame], paragraphs: Table[Paragraph], rows: Sections, first: Int
) -> tuple[Int, Int, bool]:
    """Where a section's top row ends, its tallest paragraph, and whether any lies under another."""
    tallest, most, bottom, highest_bottom, stacked = NONE, 0, FAR, FAR, False
    for at in range(first, rows.ends[first]):
        row = rows.order[at]
        frame, own = frames[row], paragraphs[row]
        height = frame[Frame.bottom] - frame[Frame.top]
        if at > first and percent(bottom - frame[Frame.top], min(height, most)) < _SHARED:
            return at, tallest, stacked
        stacked |= frame[Frame.top] >= highest_bottom
        highest_bottom = min(highest_bottom, own[Paragraph.bottom])
        span = own[Paragraph.bottom] - frame[Frame.top]
        if at == first or percent(span, most) >= _TALLER or own[Paragraph.following] != NONE:
            bottom = own[Paragraph.bottom] if at == first else max(bottom, own[Paragraph.bottom])
        if span > most or at == first:
            tallest, most = row, span
    return rows.ends[first], tallest, stacked


def _read(
    _: Int,
    paragraphs: Table[Paragraph],
    rows: Sections,
    order: Ints,
    by_rows: Int,
    reading: Table[Reading],
) -> None:
    first = filled = 0
    for at in range(len(order)):
        first = at if at == rows.ends[first] else first
        has_cells, line = by_rows or rows.ends[first] - first > 1, rows.order[order[at]]
        begins = at == first
        while line != NONE:
            own = reading[filled]
            own[Reading.line], own[Reading.begins_block] = line, Int(begins)
            own[Reading.cell] = at - first if has_cells else NONE
            line, filled, begins = paragraphs[line, Paragraph.following], filled + 1, False
