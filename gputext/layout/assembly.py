"""Writes the boxes of the blocks, lines, words and characters, in reading order."""

import numpy as np

from gputext.backends.protocol import Backend
from gputext.found import Layout, Order
from gputext.layout.angles import TURN
from gputext.layout.bands import PIXEL, RIM_POINTS, Band, bend, crop, locate, rim_point
from gputext.layout.blocks import begins_block
from gputext.layout.glyphs import (
    NEW_CHAR,
    NEW_WORD,
    Glyph,
    OfParts,
    Part,
    extent_of,
    hold_pixels,
    start_with,
    take_in,
)
from gputext.layout.lines import Line, Page, Script, Text
from gputext.layout.order import Frame, reading_order
from gputext.tables import NONE, Array, Row, Table, Whole, Wholes

_BLOCKS, _LINES, _WORDS, _CHARS = range(4)


class _Box(OfParts):
    """A block, line, word or character."""

    parent = "its number one level up within its image, or NONE"
    block = "its block's number within its image"
    score = "thousandths"


def assemble(backend: Backend, text: Text, order: Order) -> Layout:
    """One sync."""
    xp, count, images = backend.xp, len(text.lines), len(text.pages)
    if order in ("ltr", "rtl"):
        text.pages[:, Page.leftward] = text.scripts[:, Script.leftward] = int(order == "rtl")
    read, frames = reading_order(backend, text, order)
    # All boxes share one table, level after level. `starts` says where each line's lie in it.
    sizes = xp.empty((4, count), np.int64)
    backend.run(_count_boxes, count, read, frames, int(order == "rows"), text.lines, sizes)
    starts = backend.starts(sizes.reshape(-1))
    firsts = xp.empty((images + 1, 4), np.int64)
    backend.run(_find_image, images + 1, read, frames, starts, firsts)
    (on_host,) = backend.download([firsts])

    total = int(on_host[-1, -1])
    boxes: Table[_Box | Part] = backend.table(total, _Box)
    backend.run(
        _box_line,
        count,
        read,
        text.bands,
        text.scripts,
        text.glyphs,
        text.lines,
        starts,
        firsts,
        boxes,
    )
    backend.run(_box_block, count, text.bands, starts, boxes)
    layout = Layout(
        on_host,
        xp.empty((total, 4), np.int32),
        xp.empty(total, np.int32),
        xp.empty(total, np.float32),
        xp.empty(total, np.float32),
        xp.empty((total, 5), np.float32),
        xp.empty(total, np.int32),
        xp.empty(total, bool),
        xp.empty((images, 2), np.float32),
    )
    cropped = backend.table(total, Band)
    backend.run(_publish_box, total, boxes, layout.xyxy, layout.parent, layout.block, layout.score)
    backend.run(_crop_band, total, boxes, text.bands, text.scripts, cropped, layout.standing)
    backend.run(_publish_band, total, cropped, layout.angle, layout.band)
    backend.run(_publish_page, images, text.pages, layout.pages)
    return layout


def _count_boxes(
    at: Whole,
    read: Wholes,
    frames: Table[Frame],
    by_rows: Whole,
    lines: Table[Line | Part],
    sizes: Array,
) -> None:
    line = lines[read[at]]
    sizes[_BLOCKS, at], sizes[_LINES, at] = Whole(begins_block(at, read, frames, by_rows)), 1
    sizes[_WORDS, at], sizes[_CHARS, at] = line[Line.words], line[Line.chars]


def _find_image(
    image: Whole, read: Wholes, frames: Table[Frame], starts: Wholes, firsts: Table[int]
) -> None:
    low, high = Whole(0), Whole(len(read))
    while low < high:
        middle = (low + high) >> 1
        if frames[read[middle], Frame.image] < image:
            low = middle + 1
        else:
            high = middle
    for level in range(4):
        firsts[image, level] = starts[level * len(read) + low]


def _box_line(
    at: Whole,
    read: Wholes,
    bands: Table[Band],
    scripts: Table[Script],
    glyphs: Table[Glyph | Part],
    lines: Table[Line | Part],
    starts: Wholes,
    firsts: Table[int],
    boxes: Table[_Box | Part],
) -> None:
    """Write the boxes of the line at a place in the order, of its words and of its characters."""
    line, count = lines[read[at]], len(read)
    first = firsts[bands[line[Part.band], Band.image]]
    own, block = starts[_LINES * count + at], starts[at + 1] - 1 - first[_BLOCKS]
    start_with(boxes[own], line)
    _adopt(boxes[own], NONE, block, line[Line.score])

    # The glyphs run from the left, so the boxes of a leftward line are filled in from its last.
    step = -1 if scripts[line[Part.band], Script.leftward] else 1
    word = starts[_WORDS * count + at] + (line[Line.words] if step < 0 else -1)
    letter = starts[_CHARS * count + at] + (line[Line.chars] if step < 0 else -1)
    for index in range(line[Line.first], line[Line.end]):
        glyph = glyphs[index]
        word = _add_glyph(boxes, word, step if glyph[Glyph.begins] >= NEW_WORD else 0, glyph)
        letter = _add_glyph(boxes, letter, step if glyph[Glyph.begins] >= NEW_CHAR else 0, glyph)
        _adopt(boxes[word], own - first[_LINES], block, _score(boxes[word], line))
        _adopt(boxes[letter], word - first[_WORDS], block, _score(boxes[letter], line))


def _add_glyph(boxes: Table[Part], row: Whole, step: Whole, glyph: Row[Part]) -> Whole:
    """Add a glyph to a box or, if `step` is not 0, begin the next box with it."""
    if step:
        start_with(boxes[row + step], glyph)
    else:
        take_in(boxes[row], glyph)
    return row + step


def _adopt(box: Row[_Box | Part], parent: Whole, block: Whole, score: Whole) -> None:
    box[_Box.parent], box[_Box.block], box[_Box.score] = parent, block, score


def _score(box: Row[Part], line: Row[Line | Part]) -> Whole:
    """The line's score, down to half for a box that is small for it, as stray marks are."""
    size = max(line[Part.v1] - line[Part.v0], 1)
    longer = max(box[Part.u1] - box[Part.u0], box[Part.v1] - box[Part.v0])
    return line[Line.score] * (size + min(longer, size)) // (2 * size)


def _box_block(at: Whole, bands: Table[Band], starts: Wholes, boxes: Table[_Box | Part]) -> None:
    """A block's first line gives it its direction. The lines' boxes follow the blocks'."""
    count = len(starts) // 4
    if starts[at + 1] == starts[at]:
        return
    block, leader = boxes[starts[at]], boxes[starts[count + at]]
    start_with(block, leader)
    _adopt(block, NONE, leader[_Box.block], leader[_Box.score])
    for index in range(at + 1, count):
        if starts[index + 1] > starts[index]:
            return
        _hold_line(block, boxes[starts[count + index]], bands)


def _hold_line(block: Row[_Box | Part], line: Row[_Box | Part], bands: Table[Band]) -> None:
    for point in range(RIM_POINTS):
        x, y = rim_point(bands[line[Part.band]], extent_of(line), point)
        u, v = locate(bands[block[Part.band]], x, y)
        block[Part.u0], block[Part.u1] = min(block[Part.u0], u), max(block[Part.u1], u)
        block[Part.v0], block[Part.v1] = min(block[Part.v0], v), max(block[Part.v1], v)
    hold_pixels(block, line)
    block[_Box.score] = max(block[_Box.score], line[_Box.score])


def _degrees(angle: Whole) -> float:
    """To a hundredth. Dividing in double precision rounds alike on both backends."""
    return ((36_000 * angle + TURN // 2) // TURN) / 100


def _publish_box(
    row: Whole, boxes: Table[_Box | Part], xyxy: Array, parents: Array, blocks: Array, scores: Array
) -> None:
    box = boxes[row]
    xyxy[row, 0], xyxy[row, 1] = box[Part.x0], box[Part.y0]
    xyxy[row, 2], xyxy[row, 3] = box[Part.x1], box[Part.y1]
    parents[row], blocks[row] = box[_Box.parent], box[_Box.block]
    scores[row] = box[_Box.score] / 1000


def _crop_band(
    row: Whole,
    boxes: Table[_Box | Part],
    bands: Table[Band],
    scripts: Table[Script],
    cropped: Table[Band],
    standing: Array,
) -> None:
    box, band = boxes[row], bands[boxes[row, Part.band]]
    crop(band, box[Part.u0], box[Part.u1], box[Part.v0], box[Part.v1], cropped[row])
    standing[row] = scripts[box[Part.band], Script.standing] != 0


def _publish_band(row: Whole, bands: Table[Band], angles: Array, shapes: Array) -> None:
    band, shape = bands[row], shapes[row]
    angles[row] = _degrees(band[Band.angle])
    shape[0], shape[1] = band[Band.x] / PIXEL, band[Band.y] / PIXEL
    shape[2], shape[3] = band[Band.length] / PIXEL, band[Band.height] / PIXEL
    shape[4] = _degrees(bend(band, band[Band.length]))


def _publish_page(row: Whole, pages: Table[Page], out: Array) -> None:
    out[row, 0], out[row, 1] = _degrees(pages[row, Page.rotation]), pages[row, Page.score] / 1000
