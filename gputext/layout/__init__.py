"""From regions to characters, words and lines, in reading order."""

from gputext.backends.protocol import Backend
from gputext.found import Layout, Mode
from gputext.layout import bands, words
from gputext.layout.assembly import assemble, nothing
from gputext.layout.chains import chain
from gputext.tables import Array, Groups, Table, before, numbered, ratio

__all__ = ["arrange", "assemble", "nothing"]

_MAX_GAP = 2000  # thousandths of an em: wider than a chain leaps, so that it is seldom cut


def arrange(backend: Backend, parts: Table, mode: Mode) -> Layout:
    """Lay out regions that are all taken for text. Three syncs.

    They have an `image`, a box, an `area`, and `tops`: the length of their upward edges.
    """
    if not len(parts):
        return nothing(backend)
    if mode == "page":
        width, height = parts.x1 - parts.x0, parts.y1 - parts.y0
        parts.group = parts.image
        parts.bar = (width >= 3 * height) & (2 * parts.area >= width * height)
        line, lines = chain(backend, parts, _any_two)
    else:
        line = numbered(parts.image != before(parts.image, -1))
        lines = _whole_images(line, parts, mode)
    level = bands.turned(parts, lines.vertical.take(line.of))
    rise = bands.rise(lines[line.of], level.u0 + level.u1)
    level.v0, level.v1, level.tops = level.v0 - rise, level.v1 - rise, parts.tops
    # Company is all that tells text from a stray shape here.
    count = line.size()
    lines.image, lines.score = line.max(parts.image, 0), ratio(count, count + 2, 1000)
    return assemble(backend, parts, words.cut(level, line, mode, _MAX_GAP), lines)


def _any_two(_: Table, a: Array, b: Array) -> Array:
    return a != b


def _whole_images(line: Groups, boxes: Table, mode: Mode) -> Table:
    """The bands of lines that are given, each read downwards if it is much taller than wide."""
    x0, x1 = bands.hull(line, boxes.x0, boxes.x1)
    y0, y1 = bands.hull(line, boxes.y0, boxes.y1)
    vertical = (y1 - y0 > 2 * (x1 - x0)) & (line.size() > 2) & (mode == "line")
    return bands.fit_lines(line, boxes, vertical)
