"""What lies among text without being text: rules, icons, bar codes, seals and watermarks."""

import cv2
import numpy as np

from training.drawing.chance import BLACK, WHITE, Chance, Colour, mixed
from training.drawing.page import Line, Page
from training.drawing.strips import Box, Strip
from training.drawing.writer import Writer


def rule(page: Page, chance: Chance, x0: float, x1: float, y: float, ink: Colour) -> None:
    """A level line: solid, double, dashed or dotted."""
    width = chance.choice([1, 1, 1, 2, 2, 3])
    kind = chance.pick({"solid": 5, "double": 1, "dashed": 2, "dotted": 2})
    dash = {"dashed": chance.randint(4, 10), "dotted": max(width, 2)}.get(kind)
    for x in range(round(x0), round(x1), dash + chance.randint(2, 5)) if dash else [x0]:
        page.panel((x, y, x + dash if dash else x1, y + width), ink)
    if kind == "double":
        page.panel((x0, y + width + 2, x1, y + width + 3), ink)


def ring(x: float, y: float, radius: float, corners: int = 32, phase: float = 0) -> np.ndarray:
    """The closed outline of a regular polygon."""
    turns = 2 * np.pi * (np.arange(corners + 1) / corners + phase)
    return np.column_stack([x + radius * np.sin(turns), y - radius * np.cos(turns)])


def star(x: float, y: float, radius: float, points: int = 5, depth: float = 0.4) -> np.ndarray:
    outline = ring(x, y, radius, 2 * points)
    outline[1::2] = ring(x, y, depth * radius, 2 * points)[1::2]
    return outline


def icon(page: Page, chance: Chance, x: float, y: float, radius: float, ink: Colour) -> None:
    """A small pictogram around x, y."""
    width, paper = max(radius // 6, 1), page.colour_at((x - 1, y - 1, x + 1, y + 1))
    box = x - radius, y - radius, x + radius, y + radius
    kind = chance.randrange(6)
    if kind == 0:
        page.stroke(star(x, y, radius, chance.choice([5, 8]), chance.uniform(0.4, 0.7)), ink, 0)
    elif kind == 1:
        page.panel(box, ink, chance.choice([radius / 3, radius]))
        page.stroke(ring(x, y, radius / 2, chance.randint(3, 6), chance.random()), paper, 0)
    elif kind == 2:
        page.stroke(ring(x - radius / 4, y - radius / 4, 0.65 * radius), ink, width)
        page.stroke([(x + radius / 4, y + radius / 4), box[2:]], ink, width)
    elif kind == 3:
        page.stroke(ring(x, y - radius / 2, radius / 2.2), ink, 0)
        page.panel((box[0], y + radius / 8, *box[2:]), ink, radius / 2)
    elif kind == 4:
        page.frame(box, ink, int(width), radius / 4)
        page.stroke(chance.array().uniform(-0.7, 0.7, (4, 2)) * radius + (x, y), ink, width)
    else:
        page.stroke(ring(x, y, radius, chance.randint(3, 6), chance.choice([0, 0.25])), ink, 0)


def bar_code(page: Page, chance: Chance, box: Box, ink: Colour) -> None:
    """Bars, or the squares of a matrix code."""
    x0, y0, x1, y1 = map(round, box)
    if chance.maybe(0.3):
        cell = max(min(x1 - x0, y1 - y0) // 25, 2)
        count = max(min(x1 - x0, y1 - y0) // cell, 1)
        cover = np.kron(chance.array().random((count, count)) < 0.5, np.ones((cell, cell)))
    else:
        widths = chance.array().integers(1, 5, 90) * chance.randint(1, 2)
        cover = np.tile(np.repeat(np.arange(90) % 2, widths)[: x1 - x0], (max(y1 - y0, 1), 1))
    page.paint((255 * cover).astype(np.uint8), ink, x0, y0)


def seal(page: Page, writer: Writer, x: float, y: float, radius: int) -> None:
    """A round stamp, laid over the print. Its lettering is not in the truth."""
    chance, middle = writer.chance, radius + 6
    stamp = Page(2 * middle, 2 * middle, BLACK)
    stamp.stroke(ring(middle, middle, radius, 64), WHITE, chance.randint(2, 4))
    stamp.stroke(star(middle, middle, 0.3 * radius), WHITE, 0)
    lettering = writer.resized(0.24 * radius).line(2.7 * radius)
    stamp.write(lettering, middle, middle - 0.68 * radius, WHITE, align=0.5, radius=0.68 * radius)
    pressure = (chance.uniform(0.6, 0.9) + 0.12 * chance.field(stamp.cover.shape, 6)).clip(0, 1)
    cover = stamp.turned(chance.uniform(-30, 30), BLACK, whole=False).pixels[..., 0] * pressure
    ink = chance.pick({(225, 30, 35): 4, (205, 50, 70): 2, (60, 70, 200): 1})
    page.tint(cover.astype(np.uint8), ink, round(x - middle), round(y - middle))


def watermark(page: Page, chance: Chance, strip: Strip) -> None:
    """Large, faint, diagonal letters across the print. They are not in the truth."""
    layer = Page(*page.size)
    angle = chance.choice([-1, 1, 1]) * chance.uniform(20, 50)
    layer.write(strip, page.width / 2, page.height / 2 + strip.size / 3, align=0.5, angle=angle)
    ink = chance.choice([BLACK, BLACK, chance.vivid()])
    page.tint(layer.cover, mixed(WHITE, ink, chance.uniform(0.1, 0.35)))


def some_words(chance: Chance, line: Line) -> Box:
    """The box of a level line, or of a run of its words."""
    x0, y0, x1, y1 = line.box
    if line.words and chance.maybe(0.65):
        run = np.vstack(line.words[chance.randrange(len(line.words)) :][: chance.randint(1, 3)])
        x0, x1 = run[:, 0].min(), run[:, 0].max()
    return x0, y0, x1, y1


def strike(page: Page, chance: Chance, line: Line, baseline: float, ink: Colour) -> None:
    x0, _, x1, _ = some_words(chance, line)
    y = round(baseline - line.size * chance.uniform(0.26, 0.36))
    page.panel((x0 - 1, y, x1 + 1, y + max(round(line.size / chance.uniform(11, 20)), 1)), ink)


def underline(page: Page, chance: Chance, line: Line, baseline: float, ink: Colour) -> None:
    x0, _, x1, _ = some_words(chance, line)
    y = round(baseline + line.size * chance.uniform(0, 0.2))
    page.panel((x0, y, x1, y + max(round(line.size / chance.uniform(12, 24)), 1)), ink)


def highlight(page: Page, chance: Chance, line: Line) -> None:
    x0, y0, x1, y1 = map(round, some_words(chance, line))
    cover = cv2.blur(np.pad(np.full((y1 - y0 + 3, x1 - x0 + 5), 255, np.uint8), 1), (2, 2))
    page.tint(cover, chance.colour((0.4, 0.7), (1, 1)), x0 - 3, y0 - 3)
