"""Fine print: drop caps, fractions, small and tight type, selections and sub-pixel text."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from training.drawing import damage, prose
from training.drawing.chance import BLACK, WHITE, Chance, Colour
from training.drawing.documents import any_size, divided
from training.drawing.page import Page
from training.drawing.strips import Box, plain
from training.drawing.wording import SCRIPTS
from training.drawing.writer import Writer

_TERMS = ["1", "2", "3", "x", "n", "dy", "dx", "2a", "a + b", "x - 1", "n + 1", "4ac", "12", "k!"]


def _drop_caps(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    chance, size, (x0, y, x1, y1) = writer.chance, writer.size, box
    pitch, depth = size * chance.uniform(1.1, 1.45), chance.randint(2, 5)
    font = writer.font.resized(((depth - 1) * pitch + 0.7 * size) / 0.7)
    while y + (depth + 0.3) * pitch < y1:
        initial = plain(chance.choice("ABCDEFGHILMNOPRSTTW"), font)
        colour = chance.choice([ink, ink, chance.vivid()])
        beside = page.write(initial, x0, y + depth * pitch, colour).box[2]
        beside += size * chance.uniform(0.15, 0.7)
        for row in range(min(depth + chance.randint(1, 3), int((y1 - y) / pitch))):
            x, y = beside if row < depth else x0, y + pitch
            page.write(writer.line(x1 - x), x, y, ink)
        y += pitch / 2


def _fractions(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    chance, size = writer.chance, writer.size
    for y in np.arange(box[1] + 1.5 * size, box[3] - 1.5 * size, size * chance.uniform(3.2, 4.5)):
        x = box[0]
        while x < box[2] - 7 * size:
            above, below = (plain(chance.choice(_TERMS), writer.font) for _ in range(2))
            width = max(above.advance, below.advance) + 0.3 * size
            page.write(above, x + width / 2, y - 0.35 * size, ink, align=0.5)
            page.write(below, x + width / 2, y + 1.05 * size, ink, align=0.5)
            page.panel((x, y, x + width, y + 1 + size // 22), ink)
            between = plain(" ".join(chance.choice(s) for s in ("=+", _TERMS, "=+")), writer.font)
            x += width + 0.4 * size
            page.write(between, x, y + 0.3 * size, ink)
            x += between.advance + 0.4 * size


def _two_sizes(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    """A large word, with small lines close beside it and under it, as on a price tag."""
    chance, size, (x0, y, x1, y1) = writer.chance, writer.size, box
    large = writer.resized(size * chance.uniform(2, 5))
    while (y := y + large.size) + 2 * size < y1:
        x = page.write(large.line((x1 - x0) / 2, 1), x0, y, ink).box[2]
        x += size * chance.uniform(0.4, 1.5)
        for row in range(chance.randint(1, int(0.7 * large.size / size))):
            page.write(writer.label(x1 - x), x, y - 1.15 * size * row, ink)
        y += 0.22 * large.size + size
        if chance.maybe(0.6):
            page.write(writer.line(x1 - x0), x0, y, ink)
        y += size / 3


def _small_type(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    chance = writer.chance
    writer = writer.resized(chance.uniform(6, 9.4)).with_font(scale=3)
    pitch = writer.size * chance.uniform(1.05, 1.3)
    for y in np.arange(box[1] + pitch, box[3], pitch)[:24]:
        # Such strokes are thinner than a pixel, yet the lines can be read.
        page.write(writer.line(min(box[2] - box[0], 300)), box[0], y, ink).ignore = False


def _set_solid(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    """Small type with no space between its lines, whose tails may touch the next."""
    chance = writer.chance
    writer = writer.resized(chance.spread(9, 20))
    capitals = replace(writer, stock=[word.upper() for word in writer.stock], figures=0.3)
    share, width = chance.choice([0, 0, 0.5, 1]), min(box[2] - box[0], 30 * writer.size)
    for y in prose.rows(box, writer.size, chance.uniform(0.94, 1.06)):
        line = (capitals if chance.maybe(share) else writer).line(width * chance.uniform(0.7, 1))
        page.write(line, box[0], y, ink)


def _stacked_marks(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    vietnamese = Writer.of(writer.chance, writer.size, SCRIPTS["vietnamese"])
    prose.paragraph(page, vietnamese, box, ink)


def _fringed(page: Page, chance: Chance) -> None:
    """Sample red and blue a third of a pixel to either side, as a screen's stripes lie."""
    red, green, blue = cv2.split(page.pixels)
    third = np.float32([[1, 2, 0]]) / 3
    left, right = chance.choice([(third, third[:, ::-1]), (third[:, ::-1], third)])
    page.pixels = cv2.merge([cv2.filter2D(red, -1, left), green, cv2.filter2D(blue, -1, right)])


def fine_print(chance: Chance, photos: Sequence[Path]) -> Page:
    paper, ink = chance.pick({(WHITE, BLACK): 6, (chance.pale(), BLACK): 2, (BLACK, WHITE): 1})
    page = Page(*any_size(chance), paper)
    writer = Writer.of(chance, chance.spread(11, 24), SCRIPTS["english"])
    blocks = {_drop_caps: 3, _fractions: 2, _small_type: 2.5, _two_sizes: 1.5}
    blocks |= {prose.formulas: 1, prose.code: 1.5, prose.paragraph: 1}
    blocks |= {_set_solid: 3, _stacked_marks: 1.5, prose.selected: 2.5, prose.dot_matrix: 1}
    for box in divided(chance, (15, 15, page.width - 15, page.height - 15), 20, 2):
        chance.pick(blocks)(page, writer, box, ink)
    if chance.maybe(0.4):
        _fringed(page, chance)
    elif chance.maybe(0.4):
        damage.jpeg(page, chance.randint(55, 95))
    return page
