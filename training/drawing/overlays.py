"""Text laid over pictures: see-through watermarks, and letters that fill the frame."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2

from training.drawing import backdrops, damage
from training.drawing.chance import BLACK, WHITE, Chance, grey
from training.drawing.documents import any_size
from training.drawing.fonts import characters, faces
from training.drawing.lettering import Room, display_writer, effects
from training.drawing.page import Page
from training.drawing.sparse import short
from training.drawing.strips import Strip, ink_box
from training.drawing.wording import SCRIPTS
from training.drawing.writer import Writer, any_script


def _tiled(page: Page, chance: Chance, strip: Strip, angle: float) -> list[tuple[float, float]]:
    across = strip.advance + strip.size * chance.uniform(1.5, 5)
    down, stagger = strip.size * chance.uniform(2.5, 6), chance.choice([0, 0.5])
    turn = cv2.getRotationMatrix2D((0, 0), angle, 1)[:, :2]
    grid = [((i + j % 2 * stagger) * across, j * down) for i in range(-6, 7) for j in range(-9, 10)]
    places = (turn @ at + (page.width / 2, page.height / 2) for at in grid)
    return [(x, y) for x, y in places if 0 < x < page.width and 0 < y < page.height]


def watermarked(chance: Chance, photos: Sequence[Path]) -> Page:
    page = backdrops.busy(chance, *any_size(chance), photos)
    room, tiled = Room(page), chance.maybe(0.25)
    light = grey(page.colour_at((0, 0, *page.size)))
    ink = BLACK if light > 175 or (light > 100 and chance.maybe(0.15)) else WHITE
    picture, opacity = page.pixels.copy(), chance.uniform(0.25, 0.6)
    sizes = [chance.spread(70, 220), chance.spread(50, 130), chance.spread(13, 70)]
    for size in [chance.spread(18, 64)] if tiled else sizes:
        script = SCRIPTS["english"] if chance.maybe(0.6) else any_script(chance)
        writer = Writer.of(chance, size, script, chance.choice(["text", "text", "display"]))
        angle = chance.choice([0, 0, chance.uniform(15, 50), chance.uniform(-45, 45)])
        for _ in range(1 if tiled else 2):
            strip = writer.label(page.width * (0.4 if tiled else 0.85))
            if tiled:
                places = _tiled(page, chance, strip, angle)
            else:
                places = [place[:2]] if (place := room.find(chance, strip, angle)) else []
            for x, y in places:
                page.write(strip, x, y, ink, align=0.5, angle=angle).contrast *= opacity
    page.pixels = cv2.addWeighted(page.pixels, opacity, picture, 1 - opacity, 0)
    damage.jpeg(page, chance.randint(60, 97))
    return page


def burned_in(chance: Chance, photos: Sequence[Path]) -> Page:
    """Small labels, as a camera, a scanner or a game puts them on its picture."""
    page = backdrops.busy(chance, *any_size(chance), photos)
    if chance.maybe(0.5):
        grain = chance.field(page.cover.shape, chance.uniform(1, 4), chance.uniform(1, 4))
        dim = cv2.cvtColor(cv2.cvtColor(page.pixels, cv2.COLOR_RGB2GRAY) // 2, cv2.COLOR_GRAY2RGB)
        page.pixels = backdrops.shaded(dim, chance.uniform(8, 45) * grain)
    room = Room(page)
    for _ in range(2):
        writer = Writer.of(chance, chance.spread(11, 30), SCRIPTS["english"])
        ink = chance.pick({WHITE: 4, (255, 240, 60): 1, (80, 255, 80): 0.5, BLACK: 0.5})
        for _ in range(chance.randint(4, 12)):
            strip = writer.label(page.width / 3) if chance.maybe(0.5) else short(writer)
            if place := room.find(chance, strip):
                x, y, outline = place
                paper = page.colour_at((*outline.min(0), *outline.max(0)))
                own = ink if abs(grey(ink) - grey(paper)) > 70 else chance.against(paper, 110)
                page.write(strip, x, y, own, align=0.5)
    if chance.maybe(0.5):
        damage.jpeg(page, chance.randint(60, 97))
    return page


def giant(chance: Chance, photos: Sequence[Path]) -> Page:
    """A few letters that fill a photograph."""
    page = backdrops.busy(chance, *any_size(chance), photos)
    if chance.maybe(0.4):
        page = backdrops.calm(chance, *page.size)
    size = chance.spread(150, 0.8 * min(page.size))
    writer = display_writer(chance, size, SCRIPTS[chance.pick({"english": 3, "chinese": 1})])
    look, y = effects(chance, size, page.colour_at((0, 0, *page.size))), chance.uniform(5, 60)
    while True:
        strip = writer.line(0.95 * page.width, 1)
        if page.lines and y + strip.cover.shape[0] > page.height:
            break
        page.write(strip, page.width / 2, y + strip.pen[1], align=0.5, **look)
        y += strip.cover.shape[0] + size * chance.uniform(0.12, 0.4)
    damage.photographed(page, chance)
    return page


def _is_bold(face: str) -> bool:
    return "Bold" in face


def crop(chance: Chance, photos: Sequence[Path]) -> Page:
    """One character, word or line, with next to no margin."""
    script = chance.choice(
        [*map(SCRIPTS.get, ("english", "english", "chinese")), *[any_script(chance)] * 2]
    )
    writer = Writer.of(chance, chance.spread(12, 170), script, chance.choice(["text", "display"]))
    if script.style == "text" and chance.maybe(0.35):  # so bold that paper and ink are hard to tell
        font = replace(writer.font, face=chance.choice([*filter(_is_bold, faces("text"))]))
        words = (word.upper() for word in writer.stock)
        stock = [*filter(characters(font.face).issuperset, words)]
        writer = replace(writer, font=font, stock=stock) if stock else writer
    longest = 1.2 if chance.maybe(0.2) else chance.spread(1, 14)
    strip = writer.line(writer.size * longest, chance.choice([1, 1, 2, 5]))
    x0, y0, x1, y1 = map(int, ink_box(strip.cover))
    most = chance.choice([0, 0, 1, 3, 8])
    left, top, right, bottom = (chance.randint(0, most) for _ in range(4))
    paper = chance.choice([WHITE, WHITE, BLACK, chance.colour(), chance.pale()])
    page = Page(left + x1 - x0 + right, top + y1 - y0 + bottom, paper)
    x, y = strip.pen
    page.write(strip, x + left - x0, y + top - y0, chance.against(paper, 100))
    if chance.maybe(0.3):
        damage.jpeg(page, chance.randint(50, 95))
    return page
