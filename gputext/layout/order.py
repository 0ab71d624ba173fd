"""Reading order: lines are gathered into blocks, and the page is cut between the blocks."""

from gputext.backends.protocol import Backend
from gputext.layout.bands import hull
from gputext.layout.intervals import gaps
from gputext.tables import HUGE, Array, Groups, Table, numbered, sets, unsorted

_FAR = 1 << 29  # past any coordinate
_SPARE = 1 << 25  # past any image
_DEPTH = 3  # columns within rows within columns, and so on
_REACH = 4  # in line heights: past the space between paragraphs


def reading_order(backend: Backend, lines: Table) -> Array:
    """The rows of `lines` as they are read, image by image. One sync.

    Lines have an `image`, a box, `vertical`, and the `height` of their letters.
    """
    xp = backend.xp
    block = _blocks(backend, lines)
    x0, x1 = hull(block, lines.x0, lines.x1)
    y0, y1 = hull(block, lines.y0, lines.y1)
    area = (lines.x1 - lines.x0) * (lines.y1 - lines.y0)
    downwards = block.sum(xp.where(lines.vertical, area, -area))
    image = xp.where(x1 > 0, block.max(lines.image, 0), _SPARE)
    piece = _cut(image, 0 * x0, 0 * x0 + 1)
    for _ in range(_DEPTH):
        pieces = Groups(piece, piece.size)
        # Lines that are read downwards follow one another from the right.
        start = xp.where(pieces.sum(downwards).take(piece) > 0, _FAR - x1, x0)
        piece = _cut(_cut(piece, start, start + x1 - x0), y0, y1)
    place = _cut(piece, y0, y0).take(block.of)
    return xp.argsort(place * 2 * _FAR + lines.y0 + lines.y1, kind="stable")


def _cut(piece: Array, start: Array, end: Array) -> Array:
    """Cut each piece wherever no interval crosses, and number the new pieces in order."""
    order, gap = gaps(piece, start, end)
    return unsorted(numbered(gap >= 0).of, order)


def _blocks(backend: Backend, lines: Table) -> Groups:
    """Join each line to the one below where neither has another: a title over columns has two."""
    xp = backend.xp
    group = xp.where((lines.x1 > 0) & ~lines.vertical, lines.image, -1)
    middle, reach = lines.y0 + lines.y1 >> 1, _REACH * lines.height
    around = Table(
        group=group, x0=lines.x0 - reach, x1=lines.x1, y0=middle - reach, y1=middle + reach
    )
    a, b = backend.within(around, Table(group=group, x=lines.x0, y=middle))
    step = middle.take(b) - middle.take(a)
    a, b, step = xp.where(step < 0, b, a), xp.where(step < 0, a, b), abs(step)
    upper, lower = lines[a], lines[b]
    low = xp.minimum(upper.height, lower.height)
    facing = (xp.minimum(upper.x1, lower.x1) > xp.maximum(upper.x0, lower.x0)) & (2 * step > low)
    linked = facing
    for one, other in ((a, b), (b, a)):
        ends = Groups(one, lines.count)
        next_row = facing & (step < ends.min(xp.where(facing, step, HUGE)).take(one) + low)
        alone = ends.min(xp.where(next_row, other, HUGE)) == ends.max(xp.where(next_row, other, -1))
        linked = linked & next_row & alone.take(one)
    return sets(backend.join(lines.count, a, b, linked))
