"""Blocks of screens and instruments: menus, buttons, keypads, choices and displays."""

import itertools
from dataclasses import replace

import numpy as np

from training.drawing import ornaments
from training.drawing.chance import Colour, mixed
from training.drawing.glyphs import Font
from training.drawing.page import Page
from training.drawing.prose import rows
from training.drawing.strips import Box, plain
from training.drawing.writer import Writer, any_font


def menu(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    """Entries with an icon each, and some with a switch."""
    chance, size, (x0, _, x1, _) = writer.chance, writer.size, box
    paper, leading = page.colour_at(box), chance.uniform(1.7, 2.8) * writer.script.height
    accent, ruled = chance.choice([ink, chance.against(paper, 50)]), chance.maybe(0.4)
    for y in rows(box, size, leading):
        ornaments.icon(page, chance, x0 + size / 2, y - 0.35 * size, 0.6 * size, accent)
        page.write(writer.line(x1 - x0 - 5 * size, chance.randint(1, 5)), x0 + 2 * size, y, ink)
        if chance.maybe(0.3) and x1 - x0 > 8 * size:
            page.panel((x1 - 2 * size, y - size, x1, y), accent, size)
            page.stroke(ornaments.ring(x1 - size / 2, y - size / 2, 0.4 * size), paper, 0)
        if ruled:
            below = round(y + size * (leading / 2 - 0.35))
            page.panel((x0, below, x1, below + 1), mixed(paper, ink, 0.2))


def buttons(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    chance, (x0, _, x1, _) = writer.chance, box
    size, paper = writer.size * writer.script.height, page.colour_at(box)
    radius = chance.choice([0, 4, size])
    for y in rows(box, 1.3 * size, chance.uniform(1.7, 2.4)):
        x = x0
        while x1 - x > 5 * size:
            strip = writer.label(min(x1 - x - 2 * size, 10 * size))
            around = x, y - 1.25 * size, x + strip.advance + 1.6 * size, y + 0.55 * size
            fill = chance.choice([paper, chance.colour(), mixed(paper, ink, 0.15)])
            page.panel(around, fill, radius)
            if fill == paper:
                page.frame(around, ink, 1, radius)
            page.write(strip, x + 0.8 * size, y, chance.against(fill, 100))
            x = around[2] + size * chance.uniform(0.4, 2)


def keypad(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    chance, (x0, y0, x1, y1) = writer.chance, box
    font = any_font(chance, "text", writer.size * chance.uniform(1, 1.8))
    pitch, fill = font.size * chance.uniform(2.5, 3.4), chance.colour((0, 0.3))
    keys = chance.choice(["1234567890*#+-=", "QWERTYUIOPASDFGHJKLZXCVBNM", "qwertyuiopasdfghjkl"])
    radius, ink = chance.choice([0, 5, pitch]), chance.against(fill, 100)
    places = itertools.product(np.arange(y0, y1 - pitch, pitch), np.arange(x0, x1 - pitch, pitch))
    for (y, x), key in zip(places, itertools.cycle(keys)):
        page.panel((x, y, x + 0.9 * pitch, y + 0.9 * pitch), fill, radius)
        baseline = y + 0.45 * pitch + 0.35 * font.size
        page.write(plain(key, font), x + 0.45 * pitch, baseline, ink, align=0.5)


def choices(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    """Rows of tick boxes or radio buttons, some of them marked, each before its answer."""
    chance, size, (x0, _, x1, _) = writer.chance, writer.size, box
    pitch, radius = size * chance.uniform(6, 12), chance.choice([0, size])
    side, gap = size * chance.uniform(0.7, 1.2), size * chance.uniform(0.35, 1.1)
    width, asked = 1 + chance.randint(0, size // 12), chance.maybe(0.5)
    for row, y in enumerate(rows(box, size, chance.uniform(1.5, 2.6) * writer.script.height)):
        if asked and row % 2 == 0:
            page.write(writer.line(x1 - x0), x0, y, ink)
            continue
        for x in np.arange(x0, x1 - 4.5 * size, pitch):
            frame = np.add((x, y - 0.35 * size) * 2, np.multiply(side, (0, -0.5, 1, 0.5)))
            page.frame(frame, ink, width, radius)
            if chance.maybe(0.2):
                page.panel(frame + np.multiply(side / 4, (1, 1, -1, -1)), ink, radius)
            answer = writer.line(max(min(pitch, x1 - x) - 3.8 * size, size), 2)
            if chance.maybe(0.3):
                answer = plain(str(chance.randrange(12)), writer.font)
            page.write(answer, x + side + gap, y, ink)


def diagram(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    """Plain rectangles with level, sideways and slanting labels, as on a plan or a map."""
    chance, size, (x0, y0, x1, y1) = writer.chance, writer.size, box
    writer, cell = replace(writer, figures=0.4), 7.5 * size
    for y, x in itertools.product(
        np.arange(y0, y1 - 5 * size, cell), np.arange(x0, x1 - cell, cell)
    ):
        angle = chance.choice([0, 0, 90, 90, -90, chance.uniform(-70, 70)])
        x, y = x + cell / 2, y + 2.5 * size
        page.write(writer.line(4.5 * size, 1), x, y, ink, align=0.5, angle=angle)
        if angle == 0:
            page.frame((x - 1.5 * size, y + 0.7 * size, x + 1.5 * size, y + 2 * size), ink)
        elif angle == 90:
            page.frame((x + 0.7 * size, y - 1.5 * size, x + 2 * size, y + 1.5 * size), ink)


def display(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    """Seven-segment figures, often over the ghosts of the unlit segments."""
    chance, (x0, y0, x1, y1) = writer.chance, box
    size = max(min(chance.spread(20, 100), (y1 - y0) / 1.5, (x1 - x0) / 4), 12)
    font, paper = any_font(chance, "segments", size), chance.colour((0, 0.2), (0.6, 0.85))
    paper, ink = chance.choice([(paper, (25, 30, 25)), ((14, 12, 12), chance.against((0, 0, 0)))])
    page.panel(box, paper, 6)
    ghost = mixed(paper, ink, chance.choice([0, 0.05, 0.1]))
    for y in rows((x0, y0 + size / 4, x1, y1 + size / 8), size, 1.5):
        count = chance.randint(2, max(min(int((x1 - x0) / size / 0.9) - 1, 7), 2))
        digits, point = chance.choices("0123456789", k=count), chance.randrange(1, count)
        text = "".join([*digits[:point], chance.choice([".", ".", ":", ""]), *digits[point:]])
        segments(page, text, font, (round(x0 + size / 3), y), ink, ghost)


def segments(
    page: Page, text: str, font: Font, pen: tuple[int, int], ink: Colour, ghost: Colour
) -> None:
    """Figures in a segment font, over all of their segments in a `ghost` colour."""
    unlit = plain("".join("8" if char.isdigit() else char for char in text), font)
    page.paint(unlit.cover, ghost, pen[0] - unlit.pen[0], pen[1] - unlit.pen[1])
    page.write(plain(text, font), *pen, ink)
