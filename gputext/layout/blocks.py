"""Tells where a new block begins among lines that are in reading order."""

from gputext.layout.order import Frame, faces, middle
from gputext.tables import HUGE, Row, Table, Whole, Wholes, overlap

_WIDEST_STEP = 3  # heights from one line of a paragraph to the next, even if it is double-spaced
_USUAL_STEP = 2  # the same, where no other step shows the spacing


def begins_block(at: Whole, order: Wholes, frames: Table[Frame], by_rows: Whole) -> bool:
    """A block is a paragraph or, if the page is read `by_rows`, a row."""
    if at == 0:
        return True
    before, line = frames[order[at - 1]], frames[order[at]]
    if by_rows:
        shared = overlap(
            before[Frame.top], before[Frame.bottom], line[Frame.top], line[Frame.bottom]
        )
        onwards = line[Frame.start] > before[Frame.start]
        return not (before[Frame.image] == line[Frame.image] and shared > 0 and onwards)
    step, height = _step(at, order, frames), max(before[Frame.height], line[Frame.height])
    if step > _WIDEST_STEP * height or height > 2 * min(before[Frame.height], line[Frame.height]):
        return True
    usual = min(_step(at - 1, order, frames), _step(at + 1, order, frames))
    spaced = step > _USUAL_STEP * height if usual == HUGE else 3 * step > 4 * usual
    return spaced or _indented(before, line)


def _step(at: Whole, order: Wholes, frames: Table[Frame]) -> Whole:
    """How far the line at a place lies under the one before it; HUGE if it does not."""
    if at < 1 or at >= len(order):
        return Whole(HUGE)
    before, line = frames[order[at - 1]], frames[order[at]]
    return middle(line) - middle(before) if faces(before, line) else HUGE


def _indented(before: Row[Frame], line: Row[Frame]) -> bool:
    """Whether a line starts late, after one that ended early."""
    late = line[Frame.start] - before[Frame.start] > line[Frame.height]
    return late and line[Frame.end] - before[Frame.end] > line[Frame.height]
