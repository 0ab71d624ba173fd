"""Pictures without text, to draw on."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from training.drawing import ornaments
from training.drawing.chance import BLACK, WHITE, Chance, Colour, mixed
from training.drawing.page import Page


def wash(
    chance: Chance, width: int, height: int, colours: Sequence[Colour], cells: int
) -> np.ndarray:
    """Colours that run into one another: a gradient with 2 cells a side, and clouds with more."""
    grid = np.uint8(chance.choices(colours, k=cells * cells)).reshape(cells, cells, 3)
    return cv2.resize(grid, (width, height), interpolation=cv2.INTER_CUBIC)


def shaded(pixels: np.ndarray, change: np.ndarray) -> np.ndarray:
    """Pixels with an (H, W) plane of grey levels added."""
    return cv2.add(pixels, cv2.merge([change.astype(np.int16)] * 3), dtype=cv2.CV_8U)


def shapes(page: Page, chance: Chance, count: int) -> None:
    """Strew blocks and blobs of colour over a page."""
    base, variety = page.colour_at((0, 0, *page.size)), chance.uniform(0.3, 1)
    edged = chance.choice([0, 0, 0, 1, 2])
    for _ in range(count):
        x, y = chance.uniform(0, page.width), chance.uniform(0, page.height)
        across, down = chance.spread(4, 90), chance.spread(4, 90)
        colour = mixed(base, chance.colour((0, 0.8), (0.1, 1)), variety)
        if chance.maybe(0.4):
            page.panel((x - across, y - down, x + across, y + down), colour)
        else:
            outline = ornaments.ring(0, 0, 1, chance.choice([3, 5, 24, 24]), chance.random())
            if chance.maybe(0.15):
                outline = ornaments.star(0, 0, 1, chance.randint(4, 8), chance.uniform(0.4, 0.7))
                down = across
            page.stroke(outline * (across, down) + (x, y), colour, 0)
            if edged:
                page.stroke(outline * (across, down) + (x, y), mixed(colour, BLACK, 0.7), edged)


def _clutter(page: Page, chance: Chance) -> None:
    """Things that come in rows, like letters: windows, railings, bricks, leaves or wires."""
    x0, y0 = chance.uniform(-50, page.width - 100), chance.uniform(-50, page.height - 100)
    x1, y1 = x0 + chance.uniform(120, 500), y0 + chance.uniform(40, 300)
    colour, step, slope = chance.colour((0, 0.5)), chance.spread(7, 45), chance.gauss(0, 0.12)
    kind, tall = chance.choice(["windows", "fence", "leaves", "wires"]), chance.uniform(0.4, 1.8)
    if kind == "windows":
        step += 5
        pane = np.array([(0, 0), (1, slope), (1, tall + slope), (0, tall)]) * step * 0.6
        for x in np.arange(x0, x1, step):
            for y in np.arange(y0, y1, step * (0.6 * tall + 0.4))[:8]:
                page.stroke(np.add(pane, (x, y + slope * (x - x0))), colour, 0)
    elif kind == "fence":
        width, lean = chance.uniform(1, step / 3), chance.choice([0, 0, 0.5]) * (y1 - y0)
        for x in np.arange(x0, x1, step):
            for side in {lean, -lean}:
                page.stroke([(x, y0 + slope * x), (x + side, y1 + slope * x)], colour, width)
        page.stroke([(x0, y0 + 9 + slope * x0), (x1, y0 + 9 + slope * x1)], colour, width)
    elif kind == "leaves":
        shape = int(y1 - y0), int(x1 - x0)
        blobs = chance.field(shape, step / 4) + chance.field(shape, 60) - 0.6
        page.paint((blobs * 500).clip(0, 255).astype(np.uint8), colour, int(x0), int(y0))
    else:
        for _ in range(chance.randint(2, 9)):
            steps = chance.array().normal(0, step, (8, 2)).cumsum(0).cumsum(0) / 2
            page.stroke(np.add(steps, (x0, y0)), colour, chance.randint(1, 4))


@lru_cache(300)
def _photograph(path: Path) -> np.ndarray:
    with Image.open(path) as image:
        image.thumbnail((800, 800))
        return np.asarray(image.convert("RGB"))


def _crop(chance: Chance, width: int, height: int, path: Path) -> np.ndarray:
    photo = _photograph(path)
    zoom = min(photo.shape[1] / width, photo.shape[0] / height) * chance.uniform(0.6, 1)
    across, down = max(int(width * zoom), 1), max(int(height * zoom), 1)
    x, y = chance.randint(0, photo.shape[1] - across), chance.randint(0, photo.shape[0] - down)
    return cv2.resize(photo[y : y + down, x : x + across], (width, height))


def busy(chance: Chance, width: int, height: int, photos: Sequence[Path] = ()) -> Page:
    """A crop of a photograph, or a made-up view full of edges."""
    if photos and chance.maybe(0.72):
        page = Page(width, height, _crop(chance, width, height, chance.choice(photos)))
        count = chance.choice([0, 0, 1])
    else:
        colours = [chance.colour((0, 0.7), (0.15, 1)) for _ in range(4)]
        colours += [BLACK, WHITE] * chance.choice([0, 0, 2])
        page = Page(width, height, wash(chance, width, height, colours, int(chance.spread(2, 50))))
        shapes(page, chance, int(chance.spread(3, 300)))
        count = chance.randint(0, 6)
    for _ in range(count):
        _clutter(page, chance)
    if chance.maybe(0.3):
        page.pixels = cv2.GaussianBlur(page.pixels, (0, 0), chance.uniform(0.6, 1.6))
    return page


def calm(chance: Chance, width: int, height: int) -> Page:
    """One colour, a gradient or a mild texture."""
    base = chance.choice([chance.colour(), chance.pale(), chance.vivid(), chance.colour((0, 0.1))])
    if chance.maybe(0.35):
        return Page(width, height, base)
    colours = [mixed(base, chance.colour(), chance.uniform(0, 0.35)) for _ in range(3)]
    page = Page(width, height, wash(chance, width, height, colours, chance.choice([2, 2, 3, 8])))
    if chance.maybe(0.35):
        grain = chance.field((height, width), chance.spread(1.5, 10), chance.choice([1, 1, 12]))
        page.pixels = shaded(page.pixels, chance.uniform(2, 12) * grain)
    return page
