"""Pictures without text, full of things that come in rows as letters do."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np

from training.drawing import backdrops, damage, ornaments
from training.drawing.chance import BLACK, WHITE, Chance, mixed
from training.drawing.documents import any_size, divided
from training.drawing.page import Page
from training.drawing.strips import Box


def qr_code(page: Page, chance: Chance, x: float, y: float, side: float) -> None:
    """Random modules and three finder squares, in a white square."""
    count = chance.choice([21, 25, 29, 33])
    modules, distance = chance.array().random((count, count)) < 0.5, abs(np.arange(-3, 5))
    finder = np.isin(np.maximum.outer(distance, distance), (0, 1, 3))
    modules[:8, :8], modules[:8, -8:], modules[-8:, :8] = finder, finder[:, ::-1], finder[::-1]
    cell = max(int(side / count), 1)
    page.panel((x - 2, y - 2, x + count * cell + 2, y + count * cell + 2), WHITE)
    page.paint(np.uint8(255 * modules).repeat(cell, 0).repeat(cell, 1), BLACK, int(x), int(y))


def _grid(page: Page, chance: Chance, box: Box) -> None:
    kind = chance.pick({"windows": 3, "balconies": 2, "keys": 1, "icons": 2, "codes": 0.7})
    wall, across = (
        chance.colour((0, 0.4)),
        chance.spread(*(60, 150) if kind == "codes" else (14, 60)),
    )
    ink, down = chance.against(wall, 60), across * chance.uniform(1, 1.9)
    width, height = across * chance.uniform(0.45, 0.88), down * chance.uniform(0.4, 0.85)
    panes, variety = chance.randint(1, 3), chance.uniform(0, 0.7)
    page.panel(box, wall)
    for x, y in product(np.arange(box[0], box[2], across), np.arange(box[1], box[3], down)):
        cell, colour = (x, y, x + width, y + height), mixed(ink, wall, variety * chance.random())
        if kind == "icons":
            ornaments.icon(page, chance, x + width / 2, y + width / 2, width / 2, colour)
        elif kind == "codes":
            qr_code(page, chance, x, y, width)
        elif kind == "keys":
            page.panel(cell, colour, width / 6)
        else:
            page.panel(cell, colour)
            page.panel((x, y + height / 3, x + width, y + height / 3 + panes // 2), wall)
            for bar in x + width * np.arange(1, panes) / panes:
                page.panel((bar, y, bar + 1 + width // 20, y + height), wall)
        if kind == "balconies":
            page.panel((x, y + 0.6 * height, x + across, y + 0.6 * height + 2), ink)
            for bar in x + across * np.arange(5) / 5:
                page.panel((bar, y + 0.6 * height, bar + 1, y + 1.15 * height), ink)


def textless(chance: Chance, photos: Sequence[Path]) -> Page:
    page = backdrops.busy(chance, *any_size(chance), photos)
    for box in divided(chance, (0, 0, *page.size), 20, 2):
        if chance.maybe(0.8):
            _grid(page, chance, box)
    if chance.maybe(0.5):
        page = page.turned(chance.gauss(0, 10), page.pixels, whole=False)
    if chance.maybe(0.7):
        damage.photographed(page, chance)
    return page
