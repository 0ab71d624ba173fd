"""Reading order: lines are gathered into blocks, and the page is cut between the blocks."""

from gputext.backends.protocol import Backend
from gputext.layout.bands import hull
from gputext.layout.words import spans
from gputext.tables import HUGE, Array, Groups, Table, namespace, numbered, sets

_FAR = 1 << 29  # past any coordinate


def reading_order(backend: Backend, lines: Table) -> Array:
    """The rows of `lines` as they are read, image by image. One sync.

    Lines have an `image`, a box, `vertical`, and the `height` of their letters.
    """
    xp = backend.xp
    of_block = _blocks(backend, lines)
    blocks = Table(image=of_block.max(lines.image, 0))
    blocks.x0, blocks.x1 = hull(of_block, lines.x0, lines.x1)
    blocks.y0, blocks.y1 = hull(of_block, lines.y0, lines.y1)
    real = blocks.x1 > 0
    spare = lines.image.max() + 1
    piece = xp.where(real, blocks.image, spare)
    ink = (lines.x1 - lines.x0) * (lines.y1 - lines.y0)
    votes = of_block.sum(xp.where(lines.vertical, ink, -ink))
    for _ in range(3):
        # Columns that are read downwards follow one another from the right.
        piece = _ranked(piece, blocks.x0 * 0, blocks.x0 * 0 + 1)
        leftwards = (Groups(piece, len(piece)).sum(votes) > 0).take(piece)
        start = xp.where(leftwards, _FAR - blocks.x1, blocks.x0)
        piece = _ranked(piece, start, start + blocks.x1 - blocks.x0)
        piece = _ranked(piece, blocks.y0, blocks.y1)
    piece = _ranked(piece, blocks.y0, blocks.y0)
    block_first = piece.take(of_block.of) * 2 * _FAR + lines.y0 + lines.y1
    return xp.argsort(block_first, kind="stable")


def _ranked(piece: Array, start: Array, end: Array) -> Array:
    """Cut each piece wherever no interval crosses, and number the new pieces in order."""
    order, gap = spans(piece, start, end)
    ranks = namespace(piece).empty_like(order)
    ranks[order] = numbered(gap >= 0).of
    return ranks


def _blocks(backend: Backend, lines: Table) -> Groups:
    """Join each line to the one below where neither has another: a title over columns has two."""
    xp = backend.xp
    group = xp.where((lines.x1 > 0) & ~lines.vertical, lines.image, -1)
    middle = lines.y0 + lines.y1 >> 1
    reach = 4 * lines.height
    windows = Table(
        group=group, x0=lines.x0 - reach, x1=lines.x1, y0=middle - reach, y1=middle + reach
    )
    a, b = backend.within(windows, Table(group=group, x=lines.x0, y=middle))
    swap = middle.take(a) > middle.take(b)
    a, b = xp.where(swap, b, a), xp.where(swap, a, b)
    upper, lower = lines[a], lines[b]
    step = middle.take(b) - middle.take(a)
    low = xp.minimum(upper.height, lower.height)
    facing = (xp.minimum(upper.x1, lower.x1) > xp.maximum(upper.x0, lower.x0)) & (2 * step > low)
    linked = facing
    for one, other in ((a, b), (b, a)):
        ends = Groups(one, len(lines))
        nearest = ends.min(xp.where(facing, step, HUGE)).take(one)
        next_row = facing & (step < nearest + low)
        alone = ends.min(xp.where(next_row, other, HUGE)) == ends.max(xp.where(next_row, other, -1))
        linked = linked & next_row & alone.take(one)
    return sets(backend.join(len(lines), a, b, linked))
