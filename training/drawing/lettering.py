"""Display text: large, coloured, outlined, shadowed, turned or bent, wherever there is room."""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from training.drawing import backdrops
from training.drawing.chance import Chance, Colour, grey, mixed
from training.drawing.page import Page
from training.drawing.placing import Placing, band
from training.drawing.strips import Strip
from training.drawing.wording import Script
from training.drawing.writer import Writer


def display_writer(chance: Chance, size: float, script: Script) -> Writer:
    style = chance.pick({"display": 5, "text": 4, "hand": 0.5 * (size > 24)})
    writer = replace(Writer.of(chance, size, script, style), marks=0.06, figures=0.12)
    if not script.shaped and style != "hand" and chance.maybe(0.1):
        return writer.with_font(tracking=chance.spread(0.12, 0.8), shaped=False)
    return writer


def effects(chance: Chance, size: float, paper: Colour, plainness: float = 0.55) -> dict[str, Any]:
    """An ink, and perhaps an outline or a shadow, as arguments for `Page.write`."""
    ink = chance.against(paper, chance.choice([45, 80, 110]))
    if size < 15 or chance.maybe(plainness):
        return {"ink": ink}
    kind = chance.pick({"outline": 4, "shadow": 3, "gradient": 2, "colours": 1.5, "texture": 1})
    if kind == "outline":
        ink = chance.choice([ink, chance.colour(), paper])
        width = max(size * chance.uniform(0.03, 0.1), 1.2)
        return {"ink": ink, "outline": (chance.against(ink, 100), width)}
    if kind == "shadow":
        step, soft = max(round(size * chance.uniform(0.02, 0.07)), 1), chance.choice([0, size / 25])
        colour = mixed(paper, chance.against(ink, 100), chance.uniform(0.5, 1))
        return {"ink": ink, "shadow": (colour, chance.choice([-step, step, step]), step, soft)}
    inks = [chance.against(paper, 55) for _ in range(12)]
    inks = [ink, *(one for one in inks if (grey(one) > grey(paper)) == (grey(ink) > grey(paper)))]
    if kind == "colours":
        return {"ink": np.uint8([chance.choices(inks, k=chance.randint(2, 9))]).repeat(24, 1)}
    return {"ink": backdrops.wash(chance, 160, 40, inks[:2], 2 if kind == "gradient" else 20)}


class Room:
    """Keeps track of which parts of a page are taken."""

    _CELL = 4

    def __init__(self, page: Page) -> None:
        self._page = page
        self._taken = np.zeros((page.height // self._CELL, page.width // self._CELL), np.uint8)

    def claim(self, polygon: np.ndarray) -> bool:
        """Take a polygon's area, if all of it is free."""
        wanted = np.zeros_like(self._taken)
        cv2.fillPoly(wanted, [np.int32(polygon / self._CELL)], 1)
        if (wanted & self._taken).any():
            return False
        self._taken |= wanted
        return True

    def find(
        self, chance: Chance, strip: Strip, angle: float = 0, radius: float = 0
    ) -> tuple[float, float, np.ndarray] | None:
        """Claim a place for a strip's middle; return it with the outline of the strip there."""
        height, width = strip.cover.shape
        placing = Placing(strip, 0, 0, 0.5, angle - 90 * strip.standing, radius)
        outline = placing.points(band((0, 0, width, height), radius))
        ends, sides = strip.size, 0.15 * strip.size + 2
        clear = placing.points(band((-ends, -sides, width + ends, height + sides), radius))
        least, most = 3 - outline.min(0), np.subtract(self._page.size, 3) - outline.max(0)
        for _ in range(12 * (least < most).all()):
            x, y = map(chance.uniform, least, most)
            if self.claim(np.add(clear, (x, y))):
                return x, y, np.add(outline, (x, y))
        return None


def scatter(page: Page, room: Room, writer: Writer, *, tilted: float, backed: float) -> None:
    """Write a line where there is room, with some chances of being tilted and of a panel."""
    chance, size, angle, radius = writer.chance, writer.size, 0.0, 0.0
    if writer.script.square and chance.maybe(0.18):
        strip = writer.column(min(size * chance.uniform(2.5, 10), 0.9 * page.height))
    else:
        strip = writer.line(page.width * chance.uniform(0.4, 0.92), chance.randint(1, 5))
        if chance.maybe(tilted):
            angle = chance.choice([chance.uniform(-25, 25), chance.uniform(-90, 90), 90, -90])
        if chance.maybe(0.7 * tilted) and strip.advance > 3 * size:
            radius = max(strip.advance / chance.uniform(0.6, 3), 2.5 * size)
            angle, radius = chance.gauss(0, 15), radius * chance.choice([1, 1, -1])
    if not (place := room.find(chance, strip, angle, radius)):
        return
    x, y, outline = place
    (x0, y0), (x1, y1) = outline.min(0), outline.max(0)
    if not (angle or radius) and chance.maybe(backed):
        across, down = size * (0.12 if strip.standing else 0.5), 0.15 * size + 2
        panel = x0 - across, y0 - down, x1 + across, y1 + down
        page.panel(panel, chance.colour(), chance.choice([0, 0, size / 4, size / 2]))
    look = effects(chance, size, page.colour_at((x0, y0, x1, y1)))
    under = page.pixels[int(y0) : int(y1) : 2, int(x0) : int(x1) : 2]
    if under.size and under[..., 1].std() > 32 and "outline" not in look:
        ink = chance.against(page.colour_at((x0, y0, x1, y1)), 110)
        look = {"ink": ink, "outline": (chance.against(ink, 120), max(size / 16, 1.2))}
    page.write(strip, x, y, align=0.5, angle=angle, radius=radius, **look)
