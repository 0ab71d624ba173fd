"""Writes the boxes of the blocks, lines, words and characters, in reading order.

A page's layout is sequential work on a few hundred lines, so the host does it for either backend.
Only the characters' boxes are made where the glyphs lie.
"""

from typing import NamedTuple

import numpy as np

from gputext.backends import choose
from gputext.backends.protocol import Backend
from gputext.found import Layout, Order
from gputext.layout.angles import TURN
from gputext.layout.bands import PIXEL, Band, bend, sub_band
from gputext.layout.glyphs import NEW_CHAR, Extent, Glyph, WithExtent, start_with, take_in
from gputext.layout.lines import Line, Lines, hold, make_lines
from gputext.layout.order import Reading, reading_order
from gputext.layout.segments import Page, Script, Text, Word
from gputext.layout.skew import refine_flow
from gputext.tables import NONE, Array, Columns, Int, Row, Table

_BLOCKS, _LINES, _WORDS, _CHARS = range(4)


class _Box(WithExtent):
    """A block, line, word or character."""

    parent = "its number one level up within its image, or NONE"
    block = "its block's number within its image"
    cell = "its cell's number within that, or NONE"
    score = "thousandths"


class _Spelling(Columns):
    """Where the boxes of a word's characters go."""

    first = "row of the leftmost's box, or NONE if the word is in no line"
    step = "to the next one's: 1, or -1 in a script that is read from the right"
    line = "row of its line's box"
    parent = "its own box's number within its image"


class Assembled(NamedTuple):
    layout: Layout
    scores: Array  # on the host: that of each word's line, which is kept from `min_score` on


def fetch(backend: Backend, text: Text) -> Text:
    """The same tables on the host, with each page's `flow` refined. It waits for the device."""
    text = Text(*backend.download(text))
    refine_flow(choose("numpy"), text)
    return text


def assemble(
    backend: Backend,
    text: Text,
    glyphs: Table[Glyph | Extent],
    links: Array,
    min_score: int,
    order: Order,
) -> Assembled:
    """Lay out the pages of a `text` on the host, whose `links` say which words make one line."""
    host, xp, images = choose("numpy"), backend.xp, len(text.pages)
    if order in ("ltr", "rtl"):
        text.pages[:, Page.leftward] = text.scripts[:, Script.leftward] = int(order == "rtl")
    lines = make_lines(host, text, links, min_score)
    reading = reading_order(host, lines, text.pages[:, Page.standing], order == "rows")
    # All boxes share one table, level after level. `firsts` says where each image's start.
    firsts = np.zeros((images + 1, 4), np.int64)
    host.run(_count_boxes, 1, text, lines, reading, firsts)
    upper, total = firsts[0, _CHARS], int(firsts[-1, _CHARS])
    boxes: Array = np.empty((total, _Box.count_all()), np.int64)
    spellings = np.full((len(text.words), len(_Spelling)), NONE)
    host.run(_box_pages, 1, text, lines, reading, firsts, boxes, spellings)
    tables = boxes[:upper], text.words, text.bands, text.scripts, spellings
    known, words, bands, scripts, spellings = backend.upload(tables)
    if xp is not np:
        boxes = xp.empty(boxes.shape, np.int64)
        xp.copyto(boxes[:upper], known)
    backend.run(_box_chars, len(words), words, spellings, glyphs, boxes)

    pages = np.column_stack(
        [_degrees(text.pages[:, Page.rotation]), text.pages[:, Page.score] / 1000]
    )
    xyxy, (parent, block, cell) = xp.empty((total, 4), np.int32), xp.empty((3, total), np.int32)
    band, (score, angle) = xp.empty((total, 5), np.float32), xp.empty((2, total), np.float32)
    standing, cropped = xp.empty(total, bool), xp.empty((total, len(Band)), np.int64)
    columns = xyxy, parent, score, angle, band, block, standing, cell
    backend.run(_publish, total, boxes, bands, scripts, cropped, *columns)
    return Assembled(Layout(firsts, *columns, xp.asarray(pages, np.float32)), lines.scores)


def _count_boxes(_: Int, text: Text, lines: Lines, reading: Table[Reading], firsts: Array) -> None:
    for at in range(len(reading)):
        line = lines.table[reading[at, Reading.line]]
        counts = firsts[text.bands[line[Extent.band], Band.image] + 1]
        counts[_BLOCKS] += reading[at, Reading.begins_block]
        counts[_LINES] += 1
        counts[_WORDS] += line[Line.words]
        counts[_CHARS] += line[Line.chars]
    for level in range(4):
        firsts[0, level] = firsts[len(firsts) - 1, level - 1] if level else 0
        for image in range(1, len(firsts)):
            firsts[image, level] += firsts[image - 1, level]


def _box_pages(
    _: Int,
    text: Text,
    lines: Lines,
    reading: Table[Reading],
    firsts: Array,
    boxes: Table[_Box | Extent],
    spellings: Table[_Spelling],
) -> None:
    """Write the boxes of the blocks, lines and words. A block runs as its first line does."""
    block, word, char = -1, firsts[0, _WORDS] - 1, firsts[0, _CHARS]
    for at in range(len(reading)):
        line, row = lines.table[reading[at, Reading.line]], firsts[0, _LINES] + at
        first, own = firsts[text.bands[line[Extent.band], Band.image]], boxes[row]
        block += reading[at, Reading.begins_block]
        start_with(own, line)
        own[_Box.parent], own[_Box.block] = NONE, block - first[_BLOCKS]
        own[_Box.cell], own[_Box.score] = reading[at, Reading.cell], line[Line.score]
        if reading[at, Reading.begins_block]:
            start_with(boxes[block], line)
            _adopt(boxes[block], NONE, own)
            boxes[block, _Box.cell], boxes[block, _Box.score] = NONE, 0
        hold(boxes[block], own, text.bands)
        boxes[block, _Box.score] = max(boxes[block, _Box.score], own[_Box.score])

        step = -1 if text.scripts[line[Extent.band], Script.leftward] else 1
        start = line[Line.first] if step > 0 else line[Line.end] - 1
        before = word
        for number in range(line[Line.end] - line[Line.first]):
            place = start + step * number
            source, spelling = text.words[lines.order[place]], spellings[lines.order[place]]
            if source[Word.chars] == 0:
                continue
            if word == before or lines.begins[place + (step < 0)]:
                word += 1
                start_with(boxes[word], source)
            hold(boxes[word], source, text.bands)
            _adopt(boxes[word], row - first[_LINES], own)
            spelling[_Spelling.first] = char if step > 0 else char + source[Word.chars] - 1
            spelling[_Spelling.step], spelling[_Spelling.line] = step, row
            spelling[_Spelling.parent], char = word - first[_WORDS], char + source[Word.chars]


def _box_chars(
    row: Int,
    words: Table[Word | Extent],
    spellings: Table[_Spelling],
    glyphs: Table[Glyph | Extent],
    boxes: Table[_Box | Extent],
) -> None:
    word, spelling = words[row], spellings[row]
    if spelling[_Spelling.first] == NONE:
        return
    letter = spelling[_Spelling.first] - spelling[_Spelling.step]
    for index in range(word[Word.first], word[Word.end]):
        if glyphs[index, Glyph.begins] >= NEW_CHAR:
            letter += spelling[_Spelling.step]
            start_with(boxes[letter], glyphs[index])
        else:
            take_in(boxes[letter], glyphs[index])
        _adopt(boxes[letter], spelling[_Spelling.parent], boxes[spelling[_Spelling.line]])


def _adopt(box: Row[_Box | Extent], parent: Int, line: Row[_Box | Extent]) -> None:
    """It has its line's score, down to half if it is small for that, as stray marks are."""
    size = max(line[Extent.v1] - line[Extent.v0], 1)
    longer = max(box[Extent.u1] - box[Extent.u0], box[Extent.v1] - box[Extent.v0])
    box[_Box.parent], box[_Box.block], box[_Box.cell] = parent, line[_Box.block], line[_Box.cell]
    box[_Box.score] = line[_Box.score] * (size + min(longer, size)) // (2 * size)


def _degrees(angle: Array) -> Array:
    """To a hundredth. Dividing in double precision rounds alike on both backends."""
    return ((36_000 * angle + TURN // 2) // TURN) / 100


def _publish(
    row: Int,
    boxes: Table[_Box | Extent],
    bands: Table[Band],
    scripts: Table[Script],
    own_bands: Table[Band],
    xyxy: Array,
    parents: Array,
    scores: Array,
    angles: Array,
    shapes: Array,
    blocks: Array,
    standing: Array,
    cells: Array,
) -> None:
    """Write a box into the arrays that users get."""
    box, band, shape = boxes[row], own_bands[row], shapes[row]
    xyxy[row, 0], xyxy[row, 1] = box[Extent.x0], box[Extent.y0]
    xyxy[row, 2], xyxy[row, 3] = box[Extent.x1], box[Extent.y1]
    parents[row], blocks[row], cells[row] = box[_Box.parent], box[_Box.block], box[_Box.cell]
    scores[row] = box[_Box.score] / 1000
    whole = bands[box[Extent.band]]
    sub_band(whole, box[Extent.u0], box[Extent.u1], box[Extent.v0], box[Extent.v1], band)
    standing[row] = scripts[box[Extent.band], Script.standing] != 0
    angles[row] = _degrees(band[Band.angle])
    shape[0], shape[1] = band[Band.x] / PIXEL, band[Band.y] / PIXEL
    shape[2], shape[3] = band[Band.length] / PIXEL, band[Band.height] / PIXEL
    shape[4] = _degrees(bend(band, band[Band.length]))
