"""Joined writing with an unsteady pen, on old paper."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from training.drawing import backdrops, damage
from training.drawing.chance import Chance, Colour, mixed
from training.drawing.documents import any_size, any_turn
from training.drawing.page import Page
from training.drawing.prose import rows
from training.drawing.strips import Strip, ink_box
from training.drawing.wording import SCRIPTS
from training.drawing.writer import Writer, any_script


def _unsteady(chance: Chance, strip: Strip, slant: float, weight: float) -> Strip:
    """The strip with wandering strokes, whose width follows the pen's pressure."""
    size = strip.size
    pad = round(size / 2)
    cover = np.pad(strip.cover, pad)
    y, x = np.indices(cover.shape, np.float32)
    lean = slant * (y - strip.pen[1] - pad)
    x += lean + size / 45 * chance.field(cover.shape, size / 2.5)
    y += size / 45 * chance.field(cover.shape, size / 2.5)
    cover = cv2.GaussianBlur(cv2.remap(cover, x, y, cv2.INTER_LINEAR), (0, 0), 0.7)
    level = (weight + 14 * chance.field(cover.shape, size)).clip(60, 150)
    cover = (128 + (cover - level) * 2.2).clip(0, 255).astype(np.uint8)
    words = []
    for text, (x0, _, x1, _) in strip.words or ():
        own = (x >= x0 + pad - 2) & (x <= x1 + pad + 1)
        words.append((text, ink_box(cover * own)))
    return replace(
        strip, cover=cover, pen=(strip.pen[0] + pad, strip.pen[1] + pad), words=words or None
    )


def _uneven_ink(chance: Chance, ink: Colour, paper: Colour) -> np.ndarray:
    return backdrops.wash(chance, 200, 12, [ink, mixed(ink, paper, chance.uniform(0.1, 0.55))], 12)


def manuscript(chance: Chance, photos: Sequence[Path]) -> Page:
    paper = mixed(chance.pale(), (190, 160, 110), chance.uniform(0, 0.8))
    page = Page(*any_size(chance, 0.3, 0.4), paper)
    script = any_script(chance) if chance.maybe(0.2) else SCRIPTS["english"]
    writer = Writer.of(chance, chance.spread(20, 72), script, "hand")
    writer = replace(writer, stock=[word.lower() for word in writer.stock], marks=0.08)
    ink = chance.choice([(30, 25, 25), (75, 50, 30), (30, 40, 120), (80, 80, 80)])
    slant, weight, ruled = chance.uniform(-0.1, 0.4), chance.uniform(70, 115), chance.maybe(0.25)
    box = 30, 20, page.width - 30, page.height - 20
    for y in rows(box, writer.size, script.height * chance.uniform(0.95, 1.8)):
        if ruled:
            page.panel((0, y + 2, page.width, y + 3), mixed(paper, (70, 100, 170), 0.35))
        strip = _unsteady(
            chance, writer.line((box[2] - 50) * chance.uniform(0.7, 1)), slant, weight
        )
        page.write(strip, chance.uniform(25, 45), y, _uneven_ink(chance, ink, paper))
    if chance.maybe(0.55):
        damage.show_through(page, chance)
    if (angle := any_turn(chance)) and chance.maybe(0.6):
        page = page.turned(angle, paper, whole=abs(angle) > 3)
    for step in damage.stains, damage.blots, damage.uneven_light, damage.noise:
        if chance.maybe(0.55):
            step(page, chance)
    damage.blur(page, chance, 0.025)
    damage.jpeg(page, chance.randint(70, 96))
    return page
