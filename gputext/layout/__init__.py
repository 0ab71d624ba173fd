"""From regions to characters, words and lines, in reading order."""

import numpy as np

from gputext.backends.protocol import Backend
from gputext.found import Layout, Mode
from gputext.layout import bands
from gputext.layout.chains import chain
from gputext.layout.order import reading_order
from gputext.layout.words import Pieces, cut
from gputext.tables import Array, Groups, Table, namespace, numbered, ratio

_SPARE = 1 << 24  # the image of a spare row
_TENTHS_OF_A_DEGREE = np.round(
    10 * np.degrees(np.arctan(np.arange(1 << bands.SLOPE_BITS) / (1 << bands.SLOPE_BITS)))
).astype(np.int64)
_COLUMNS = ("image", "x0", "y0", "x1", "y1", "parent", "score", "angle")


def nothing(backend: Backend) -> Layout:
    none = Table(**dict.fromkeys(_COLUMNS, backend.xp.zeros(0, np.int64)))
    return Layout(none, none, none)


def arrange(backend: Backend, parts: Table, mode: Mode) -> Layout:
    """Lay out regions that are all taken for text. Three syncs.

    They have an `image`, a box, an `area`, and `tops`: the length of their upward edges.
    """
    if not len(parts):
        return nothing(backend)
    xp = backend.xp
    width, height = parts.x1 - parts.x0, parts.y1 - parts.y0
    if mode == "page":
        parts.group = parts.image
        parts.bar = (width >= 3 * height) & (2 * parts.area >= width * height)
        line, lines = chain(backend, parts, lambda a, b: a != b)
    else:
        line = numbered(parts.image != xp.concatenate([parts.image[:1] - 1, parts.image[:-1]]))
        lines = whole_images(line, parts, mode)
    level = bands.turned(parts, lines.vertical.take(line.of))
    rise = bands.rise(lines[line.of], level.u0 + level.u1)
    level.v0, level.v1 = level.v0 - rise, level.v1 - rise
    level.tops = parts.tops
    lines.image = line.max(parts.image, 0)
    pieces = cut(level, line, mode, widest_gap=200)
    # Company is all that tells text from a stray shape here.
    count = line.size()
    lines.score = ratio(count, count + 2, 1000)
    return assemble(backend, parts, pieces, lines)


def whole_images(line: Groups, boxes: Table, mode: Mode) -> Table:
    """The bands of lines that are given, each read downwards if it is much taller than wide."""
    x0, x1 = bands.hull(line, boxes.x0, boxes.x1)
    y0, y1 = bands.hull(line, boxes.y0, boxes.y1)
    vertical = (y1 - y0 > 2 * (x1 - x0)) & (line.size() > 2) & (mode == "line")
    lines = bands.fit(line, bands.turned(boxes, vertical.take(line.of)))
    lines.vertical = vertical
    return lines


def assemble(backend: Backend, parts: Table, pieces: Pieces, origins: Table) -> Layout:
    """Box and order the pieces. `parts` has boxes in the image; `origins` are the uncut lines."""
    xp = backend.xp
    chars = _boxed(pieces.chars, parts)
    words = _boxed(pieces.words, chars)
    lines = _boxed(pieces.lines, words)
    origin = origins[pieces.origin]
    lines.image = xp.where(lines.x1 > 0, origin.image, _SPARE)
    lines.trust, lines.vertical, lines.height = origin.score, origin.vertical, origin.height
    lines.score = _score(lines)
    slant = xp.sign(origin.slope) * xp.asarray(_TENTHS_OF_A_DEGREE).take(abs(origin.slope))
    lines.angle = xp.where(origin.vertical, 900 - slant, slant)
    lines.parent = xp.full(len(lines), -1, np.int64)
    order = reading_order(backend, lines)
    words, word_order = _below(words, pieces.lines.of, lines, order)
    chars, char_order = _below(chars, pieces.words.of, words, word_order)
    return Layout(chars[char_order], words[word_order], lines[order])


def _boxed(groups: Groups, boxes: Table) -> Table:
    where, real = namespace(groups.of).where, boxes.x1 > 0
    x0, x1 = groups.min(where(real, boxes.x0, 1 << 40)), groups.max(boxes.x1, 0)
    y0, y1 = groups.min(where(real, boxes.y0, 1 << 40)), groups.max(boxes.y1, 0)
    return Table(x0=x0 * (x1 > 0), y0=y0 * (x1 > 0), x1=x1, y1=y1)


def _below(boxes: Table, parent: Array, parents: Table, order: Array) -> tuple[Table, Array]:
    """Give boxes what their parents have, and the order that follows their parents'."""
    xp = namespace(order)
    place = xp.empty_like(order)
    place[order] = xp.arange(len(order))
    real, above = boxes.x1 > 0, parents[parent]
    boxes.parent = xp.where(real, place.take(parent), len(order))
    boxes.image = xp.where(real, above.image, _SPARE)
    boxes.trust, boxes.height, boxes.angle = above.trust, above.height, above.angle
    boxes.score = _score(boxes)
    return boxes, xp.argsort(boxes.parent, kind="stable")


def _score(boxes: Table) -> Array:
    """The line's score, less for a box that is small for it, as specks and stray marks are."""
    xp, size = namespace(boxes.x0), boxes.height
    width, height = boxes.x1 - boxes.x0, boxes.y1 - boxes.y0
    bulk = xp.minimum(xp.minimum(width, height), size) + xp.minimum(
        xp.maximum(width, height), 2 * size
    )
    return ratio(xp.minimum(boxes.trust, 1000) * (3 * size + bulk), 6 * size, 1)
