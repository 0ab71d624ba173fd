"""Boxes the characters, words and lines, and puts them in reading order."""

import numpy as np

from gputext.backends.compiling import compiled
from gputext.backends.protocol import Backend
from gputext.found import Layout
from gputext.layout import bands
from gputext.layout.order import reading_order
from gputext.layout.words import Pieces
from gputext.tables import Array, Groups, Table, namespace, ratio, unsorted

_SPARE = 1 << 24  # the image of a spare row
_COLUMNS = ("image", "x0", "y0", "x1", "y1", "parent", "score", "angle")
# In tenths of a degree, for each slope: a device's own arctangent might round otherwise.
_SLOPES = np.arange(bands.STEEPEST + 1) / (1 << bands.SLOPE_BITS)
_ANGLES = np.round(10 * np.degrees(np.arctan(_SLOPES))).astype(np.int16)


def nothing(backend: Backend) -> Layout:
    none = Table(**dict.fromkeys(_COLUMNS, backend.xp.zeros(0, np.int64)))
    return Layout(none, none, none)


@compiled
def assemble(backend: Backend, parts: Table, pieces: Pieces, origins: Table) -> Layout:
    """`parts` has boxes in the image, and `origins` the uncut lines' bands and scores. One sync."""
    xp = backend.xp
    chars = _boxed(pieces.chars, parts)
    words = _boxed(pieces.words, chars)
    lines = _boxed(pieces.lines, words)
    lines.x0, lines.y0 = (xp.where(lines.x1 > 0, start, 0) for start in (lines.x0, lines.y0))
    origin = origins[pieces.origin]
    lines.image = xp.where(lines.x1 > 0, origin.image, _SPARE)
    lines.vertical, lines.height = origin.vertical, origin.height
    lines.line_score = xp.minimum(origin.score, 1000)
    lines.score = _score(lines)
    slant = xp.sign(origin.slope) * xp.asarray(_ANGLES).take(abs(origin.slope))
    lines.angle = xp.where(origin.vertical, 900 - slant, slant)
    lines.parent = xp.full(lines.count, -1, np.int64)
    order = reading_order(backend, lines)
    word_order = _adopt(words, pieces.lines.of, lines, order)
    char_order = _adopt(chars, pieces.words.of, words, word_order)
    return Layout(chars[char_order], words[word_order], lines[order])


def _boxed(groups: Groups, boxes: Table) -> Table:
    """The box around each group. A spare box ends at 0, and starts past all others."""
    x0, y0 = groups.min(boxes.x0), groups.min(boxes.y0)
    return Table(x0=x0, y0=y0, x1=groups.max(boxes.x1, 0), y1=groups.max(boxes.y1, 0))


def _adopt(boxes: Table, parent: Array, parents: Table, order: Array) -> Array:
    """Give boxes what their parents have; return the order that follows their parents'."""
    xp = namespace(order)
    place = unsorted(xp.arange(order.size), order)
    real, above = boxes.x1 > 0, parents[parent]
    boxes.parent = xp.where(real, place.take(parent), order.size)
    boxes.image = xp.where(real, above.image, _SPARE)
    boxes.line_score, boxes.height, boxes.angle = above.line_score, above.height, above.angle
    boxes.score = _score(boxes)
    return xp.argsort(boxes.parent, kind="stable")


def _score(boxes: Table) -> Array:
    """The line's score, down to half for a box that is small for it, as stray marks are."""
    xp, size = namespace(boxes.x0), boxes.height
    sides = boxes.x1 - boxes.x0, boxes.y1 - boxes.y0
    bulk = xp.minimum(xp.minimum(*sides), size) + xp.minimum(xp.maximum(*sides), 2 * size)
    return ratio((3 * size + bulk) * boxes.line_score, 6 * size, 1)
