"""Reading order, worked out in each page's own frame.

Lines that follow one another down a column are gathered into stacks. The page is then cut again
and again wherever no stack crosses, along the lines and down them by turns.
"""

import numpy as np

from gputext.backends.protocol import Backend
from gputext.found import Order
from gputext.layout.angles import turned
from gputext.layout.bands import RIM_POINTS, Band, rim_point
from gputext.layout.glyphs import Part, extent_of, key_along
from gputext.layout.lines import Line, Page, Text
from gputext.layout.search import Spot, nearest
from gputext.tables import (
    HUGE,
    NONE,
    Array,
    Columns,
    Links,
    Row,
    Table,
    Whole,
    Wholes,
    copy_row,
    lower_to,
    overlap,
    raise_to,
    ranked,
    row_of,
)

_ALONG, _DOWN = 0, 1
# Each cut's axis, and the heights of a line that a gap must have. The first parts only what lies
# far apart, such as a page number. Then come columns within rows within columns, and so on.
_CUTS = (_DOWN, 4), (_ALONG, 0), (_DOWN, 0), (_ALONG, 0), (_DOWN, 0), (_ALONG, 0), (_DOWN, 0)
_REACH = 5  # heights from one line to the next in a stack: past the space between paragraphs
_NEIGHBOURS = 12


class Frame(Columns):
    """A line's box in its page's frame, in 256ths of a pixel. Reading runs from low to high."""

    start = "along the page's lines"
    top = "down them"
    end = "along the page's lines"
    bottom = "down them"
    image = "row of its image"
    height = "of the line itself"


class _Facing(Columns):
    """Of the lines that face a line from above, or from below."""

    nearest = "its distance in the high bits, and its row in the low"
    start = "the latest of their starts"
    end = "the earliest of their ends"


def reading_order(backend: Backend, text: Text, order: Order) -> tuple[Array, Table[Frame]]:
    """The rows of the lines as they are read, image by image, and each line's `Frame`."""
    xp, count, by_rows = backend.xp, len(text.lines), int(order == "rows")
    frames, spots = backend.table(count, Frame), backend.table(count, Spot)
    boxes, facing = backend.table(count, Frame), xp.empty((count, 2, len(_Facing)), np.int64)
    backend.run(_frame_line, count, text.lines, text.bands, text.pages, frames, spots, facing)
    stacks = xp.arange(count) if by_rows else _stacks(backend, frames, spots, facing)
    backend.run(_start_box, count, frames, by_rows, boxes)
    backend.run(_grow_box, count, frames, stacks, boxes)

    cuts = ((_DOWN, 0),) if by_rows else _CUTS
    keys, pieces = xp.empty(count, np.int64), xp.empty(count, np.int64)
    backend.run(_key_image, count, boxes, stacks, keys)
    for axis, least in cuts:
        following = keys.copy()
        backend.run(
            _cut_piece, count, backend.order(keys), keys, boxes, axis, least, pieces, following
        )
        keys = following
    backend.run(_key_line, count, frames, stacks, pieces, by_rows, keys)
    return backend.order(keys), frames


def middle(frame: Row[Frame]) -> Whole:
    return (frame[Frame.top] + frame[Frame.bottom]) >> 1


def faces(upper: Row[Frame], lower: Row[Frame]) -> bool:
    """Whether one line lies under another."""
    shared = overlap(upper[Frame.start], upper[Frame.end], lower[Frame.start], lower[Frame.end])
    step = middle(lower) - middle(upper)
    low = min(upper[Frame.height], lower[Frame.height])
    return upper[Frame.image] == lower[Frame.image] and shared > 0 and 2 * step > low


def _frame_line(
    row: Whole,
    lines: Table[Line | Part],
    bands: Table[Band],
    pages: Table[Page],
    frames: Table[Frame],
    spots: Table[Spot],
    facing: Array,
) -> None:
    line, frame, spot = lines[row], frames[row], spots[row]
    band = bands[line[Part.band]]
    page = pages[band[Band.image]]
    start, top, end, bottom = Whole(HUGE), Whole(HUGE), Whole(-HUGE), Whole(-HUGE)
    for point in range(RIM_POINTS):
        x, y = rim_point(band, extent_of(line), point)
        along, down = turned(x, y, -page[Page.flow])
        along = -along if page[Page.leftward] else along
        start = min(start, along)
        end = max(end, along)
        top = min(top, down)
        bottom = max(bottom, down)
    height = line[Part.v1] - line[Part.v0]
    frame[Frame.start] = start
    frame[Frame.end] = end
    frame[Frame.top] = top
    frame[Frame.bottom] = bottom
    frame[Frame.image], frame[Frame.height] = band[Band.image], height

    spot[Spot.group] = band[Band.image]
    spot[Spot.x] = (start + end) >> 1
    spot[Spot.y] = middle(frame)
    spot[Spot.size], spot[Spot.least], spot[Spot.most] = height, height // 3, 3 * height
    spot[Spot.along], spot[Spot.across] = (end - start) // 2 + height, _REACH * height
    for side in range(2):
        seen = facing[row, side]
        seen[_Facing.nearest], seen[_Facing.start], seen[_Facing.end] = HUGE, -HUGE, HUGE


def _stacks(backend: Backend, frames: Table[Frame], spots: Table[Spot], facing: Array) -> Array:
    """Each line's stack, named by one of its lines."""
    backend.run(_note_facing, len(frames), frames, nearest(backend, spots, _NEIGHBOURS), facing)
    links = backend.xp.empty((len(frames), 1), np.int64)
    backend.run(_link_below, len(frames), frames, facing, links)
    return backend.join(links)


def _note_facing(row: Whole, frames: Table[Frame], neighbours: Links, facing: Array) -> None:
    """Both lines of a pair take note, since a short line may not find a long one."""
    for slot in range(_NEIGHBOURS):
        other = neighbours[row, slot]
        if other == NONE:
            return
        above = middle(frames[other]) < middle(frames[row])
        upper, lower = other if above else row, row if above else other
        if faces(frames[upper], frames[lower]):
            step = middle(frames[lower]) - middle(frames[upper])
            _note(facing[lower, 0], frames[upper], upper, step)
            _note(facing[upper, 1], frames[lower], lower, step)


def _note(seen: Row[_Facing], frame: Row[Frame], row: Whole, step: Whole) -> None:
    lower_to(seen, _Facing.nearest, ranked(step, row))
    raise_to(seen, _Facing.start, frame[Frame.start])
    lower_to(seen, _Facing.end, frame[Frame.end])


def _only_next(seen: Row[_Facing]) -> Whole:
    """The nearest facing line, or NONE if those lines stand side by side, as columns do."""
    if seen[_Facing.nearest] == HUGE or seen[_Facing.start] >= seen[_Facing.end]:
        return Whole(NONE)
    return row_of(seen[_Facing.nearest])


def _link_below(row: Whole, frames: Table[Frame], facing: Array, links: Links) -> None:
    links[row, 0] = NONE
    below = _only_next(facing[row, 1])
    if below == NONE:
        return
    upper, lower = frames[row], frames[below]
    above, under = upper[Frame.end] - upper[Frame.start], lower[Frame.end] - lower[Frame.start]
    widens = 2 * under > 3 * above
    # After a space, a much wider line may begin a section under this column and a shorter one.
    new_section = widens and lower[Frame.top] - upper[Frame.bottom] > 2 * lower[Frame.height]
    if _only_next(facing[below, 0]) == row and not new_section:
        links[row, 0] = below


def _start_box(row: Whole, frames: Table[Frame], by_rows: Whole, boxes: Table[Frame]) -> None:
    """Lines are in one row only if their middles overlap, so a row's box starts as that."""
    frame, box = frames[row], boxes[row]
    copy_row(frame, box)
    if by_rows:
        box[Frame.top] = middle(frame) - frame[Frame.height] // 4
        box[Frame.bottom] = middle(frame) + frame[Frame.height] // 4 + 1


def _grow_box(row: Whole, frames: Table[Frame], stacks: Wholes, boxes: Table[Frame]) -> None:
    if stacks[row] != row:
        frame, box = frames[row], boxes[stacks[row]]
        lower_to(box, Frame.start, frame[Frame.start])
        lower_to(box, Frame.top, frame[Frame.top])
        raise_to(box, Frame.end, frame[Frame.end])
        raise_to(box, Frame.bottom, frame[Frame.bottom])


def _key_image(row: Whole, boxes: Table[Frame], stacks: Wholes, keys: Wholes) -> None:
    box = boxes[row]
    keys[row] = key_along(box[Frame.image], box[Frame.top]) if stacks[row] == row else HUGE


def _piece(key: Whole) -> Whole:
    return (key + (1 << 31)) >> 32


def _cut_piece(
    at: Whole,
    order: Wholes,
    keys: Wholes,
    boxes: Table[Frame],
    axis: Whole,
    least: Whole,
    pieces: Wholes,
    following: Wholes,
) -> None:
    """The first stack of each piece cuts it. A new piece is named by where it starts in `order`."""
    piece = _piece(keys[order[at]])
    if keys[order[at]] == HUGE or (at > 0 and _piece(keys[order[max(at - 1, 0)]]) == piece):
        return
    name, reached = at, Whole(-HUGE)
    for index in range(at, len(order)):
        stack = order[index]
        if _piece(keys[stack]) != piece:
            return
        box = boxes[stack]
        start, end, across = box[Frame.start], box[Frame.end], box[Frame.top]
        if axis == _DOWN:
            start, end, across = box[Frame.top], box[Frame.bottom], box[Frame.start]
        if start >= reached + least * box[Frame.height]:
            name = index
        reached = max(reached, end)
        pieces[stack], following[stack] = name, key_along(name, across)


def _key_line(
    row: Whole, frames: Table[Frame], stacks: Wholes, pieces: Wholes, by_rows: Whole, keys: Wholes
) -> None:
    within = frames[row, Frame.start] if by_rows else middle(frames[row])
    keys[row] = key_along(pieces[stacks[row]], within)
