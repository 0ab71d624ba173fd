"""Comics: panels of line art, with balloons of standing kana or level capitals."""

# ruff: noqa: RUF001

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from training.drawing import damage
from training.drawing.chance import BLACK, WHITE, Chance
from training.drawing.documents import any_size, divided
from training.drawing.fonts import characters, faces
from training.drawing.glyphs import Font
from training.drawing.lettering import Room
from training.drawing.ornaments import ring, star
from training.drawing.page import Page
from training.drawing.placing import band
from training.drawing.strips import Strip, standing
from training.drawing.wording import SCRIPTS, words
from training.drawing.writer import Writer

_HIRAGANA = [*map(chr, range(0x3041, 0x3094)), *"いいうかくこしたってとなのはんだっ" * 3]
_KATAKANA = [*map(chr, range(0x30A1, 0x30F4)), *"｜ッン" * 5]  # the long vowel's bar stands too
_ENDS = ["！", "？", "！！", "！？", "︙", "︙︙", "｜", "︒", "︑", "っ"]

Lettering = list[tuple[Strip, float, float]]  # strips, with their places from a balloon's middle


def _art(chance: Chance, width: int, height: int) -> Page:
    """A panel's picture: screentone, speed lines, hatching and faces."""
    art, random = Page(width, height), chance.array()
    if chance.maybe(0.6):
        pitch = chance.uniform(0.5, 1.1)
        across, down = (np.sin(pitch * np.arange(n, dtype=np.float32)) for n in art.size)
        tone = ((np.outer(down, across) - chance.uniform(-0.1, 0.6)) * 600).clip(0, 255)
        art.paint(np.uint8(tone * (chance.field(tone.shape, 120) > -0.2)), BLACK)
    if chance.maybe(0.35):
        focus = random.uniform(0, art.size)
        for ray in ring(0, 0, 1, 300)[random.integers(0, 300, 70)]:
            art.stroke([focus + ray * chance.uniform(50, 160), focus + ray * 900], BLACK)
    for _ in range(chance.randint(2, 8)):
        start, (step, stroke) = random.uniform(0, art.size), random.normal(0, [[4], [22]], (2, 2))
        for at in start + np.arange(chance.randint(3, 16))[:, None] * step:
            art.stroke([at, at + stroke * chance.uniform(0.7, 1.2)], BLACK)
        curve = random.normal(0, 2, (24, 2)).cumsum(0).cumsum(0) + random.uniform(0, art.size)
        art.stroke(curve, BLACK, chance.choice([0, 1, 1, 2, 3]))
    for _ in range(chance.randint(0, 3)):
        (x, y), reach = random.uniform(0, art.size), chance.spread(14, 90)
        hair = star(x, y - reach / 3, 1.3 * reach, chance.randint(7, 18), 0.7)
        art.stroke(hair + random.normal(0, reach / 12, hair.shape), BLACK, chance.randint(0, 2))
        art.stroke(ring(x, y, 0.8 * reach), WHITE, 0)
        art.stroke(ring(x, y, 0.8 * reach), BLACK, chance.randint(1, 2))
        art.stroke(ring(x, y, 0.5 * reach)[12:21], BLACK, chance.randint(1, 2))
        eye, rim = reach * chance.uniform(0.06, 0.18), chance.randint(0, 1)
        for side in x - reach / 3, x + reach / 3:
            art.stroke(ring(side, y - reach / 8, eye), BLACK, rim)
            art.stroke(ring(side, y, reach / 2.5)[[-4, -2, 1, 3]], BLACK)
    return art


def _known(font: Font, text: str) -> str:
    """The text, with a kana in place of each character that the face lacks."""
    return "".join(char if char in characters(font.face) else "の" for char in text)


def _speech(chance: Chance, kanji: str) -> str:
    count, kana = chance.randint(2, 8), chance.choice([_HIRAGANA, _HIRAGANA, _KATAKANA])
    text = "".join(chance.choice(kanji if chance.maybe(0.17) else kana) for _ in range(count))
    return (text[:-1] + chance.choice(_ENDS))[:8] if chance.maybe(0.4) else text


def _columns(chance: Chance, font: Font, kanji: str) -> tuple[Lettering, float, float]:
    """Columns from right to left, with their width and height."""
    size, pitch = font.size, chance.choice([1, 1, 1.05, 1.1, 1.2])
    ruby, aligned = size >= 16 and chance.maybe(0.25), chance.maybe(0.8)
    step = size * (1 + chance.uniform(0.6 if ruby else 0.2, 0.8))
    texts = [_speech(chance, kanji) for _ in range(chance.choice([1, 2, 2, 3, 3, 4, 5]))]
    height, lettering = max(map(len, texts)) * pitch * size, []
    for number, text in enumerate(texts):
        x = ((len(texts) - 1) / 2 - number) * step
        y = -height / 2 + (0 if aligned else chance.uniform(0, size))
        lettering.append((standing(_known(font, text), font, pitch), x, y))
        if ruby and chance.maybe(0.7):
            reading = _known(font, "".join(chance.choices(_HIRAGANA, k=chance.randint(2, 4))))
            down = chance.randrange(len(text) - 1) * pitch * size
            lettering.append((standing(reading, font.resized(size / 2)), x + 0.78 * size, y + down))
    return lettering, len(texts) * step, height + size * (not aligned)


def _rows(writer: Writer) -> tuple[Lettering, float, float]:
    """Centred rows, with their width and height."""
    chance, size = writer.chance, writer.size
    width, pitch = size * chance.uniform(4, 10), size * chance.uniform(1, 1.3)
    strips = [writer.line(width) for _ in range(chance.randint(1, 5))]
    top = 0.85 * size - len(strips) * pitch / 2
    lettering = [(one, -one.advance / 2, top + row * pitch) for row, one in enumerate(strips)]
    return lettering, width, len(strips) * pitch


def _balloon(page: Page, room: Room, chance: Chance, lettering: Lettering, *size: float) -> None:
    em, half = lettering[0][0].size, np.divide(size, 2)
    reach = half * chance.uniform(1.3, 1.5) + em * chance.uniform(0.2, 0.6)
    places = (chance.array().uniform(0, 1, 2) * (page.size - 2 * reach) + reach for _ in range(20))
    bounds = band((*-1.1 * reach, *1.1 * reach))
    middle = next((at for at in places if room.claim(bounds + at)), None)
    if middle is None:
        return
    paper, ink = chance.pick({(WHITE, BLACK): 12, (BLACK, WHITE): 1})
    outline = (paper, max(em / 7, 2)) if chance.maybe(0.13) else None
    if not outline:
        oval, box = ring(0, 0, 1, 48), 1.15 * ring(0, 0, 1, 4, 1 / 8)
        oval[chance.randrange(1, 48)] *= chance.choice([1, 1.2])  # the tail
        shape = chance.choice([oval, oval, oval, box, star(0, 0, 1.15, 16, 0.82)]) * reach + middle
        page.stroke(shape, paper, 0)
        page.stroke(shape, BLACK, chance.randint(1, 3))
    for strip, x, y in lettering:
        page.write(strip, middle[0] + x, middle[1] + y, ink, outline=outline)


def comic(chance: Chance, photos: Sequence[Path]) -> Page:
    page = Page(*any_size(chance))
    for box in divided(chance, (12, 12, page.width - 12, page.height - 12), 12, 2):
        x0, y0, x1, y1 = map(round, box)
        if chance.maybe(0.85):
            page.pixels[y0:y1, x0:x1] = _art(chance, x1 - x0, y1 - y0).pixels
        page.frame(box, BLACK, chance.randint(1, 4))
    room, size, latin = Room(page), chance.spread(12, 32), chance.choice([0, 0, 0, 0.2, 0.9])
    font = Font(chance.choice(faces("cjk")), round(size), 2, shaped=False)
    kanji = "".join(words(chance, SCRIPTS["japanese"], 16)).replace("ー", "")
    writer = Writer.of(chance, 0.8 * size, SCRIPTS["english"], chance.choice(["text", "display"]))
    writer = replace(writer, stock=[word.upper() for word in writer.stock])
    for _ in range(chance.randint(8, 20)):
        voice = font.resized(size * chance.choice([1, 1, 1, 0.8, 1.5]))
        speech = _rows(writer) if chance.maybe(latin) else _columns(chance, voice, kanji)
        _balloon(page, room, chance, *speech)
    if chance.maybe(0.35):
        damage.scanned(page, chance)
    return page
