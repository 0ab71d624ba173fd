"""Charts of any size, with or without labels. Their bars, curves and grids are not text."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from training.drawing import damage, ornaments
from training.drawing.chance import BLACK, WHITE, Chance, Colour, mixed
from training.drawing.page import Page
from training.drawing.strips import Box, plain
from training.drawing.wording import SCRIPTS
from training.drawing.writer import Writer, any_font


def _bars(page: Page, chance: Chance, box: Box, colours: list[Colour], groups: int) -> None:
    """Alone, in groups or stacked; solid or hollow; standing or lying."""
    x0, y0, x1, y1 = box
    lying, stacked, hollow = chance.maybe(0.2), chance.maybe(0.2), chance.maybe(0.15)
    length, reach = (y1 - y0, x1 - x0) if lying else (x1 - x0, y1 - y0)
    filled, lowest = chance.choice([1, 0.8, 0.8, 0.65, 0.5]), chance.uniform(0.05, 0.6)
    width = filled * length / groups / (1 if stacked else len(colours))
    for group in range(groups):
        start, foot = (group + (1 - filled) / 2) * length / groups, 0.0
        for colour in colours:
            head = foot + reach * chance.uniform(lowest, 1) / (len(colours) if stacked else 1)
            bar = x0 + start, y1 - head, x0 + start + max(width, 1), y1 - foot
            if lying:
                bar = x0 + foot, y0 + start, x0 + head, y0 + start + max(width, 1)
            (page.frame if hollow else page.panel)(bar, colour)
            start, foot = (start, head) if stacked else (start + width, foot)


def _heights(chance: Chance, count: int) -> np.ndarray:
    """From 0 to 1: noise, a random walk, a wave, or spikes as of a heartbeat."""
    noise, turns = chance.array().normal(size=count), np.linspace(0, chance.spread(4, 90), count)
    wave = np.sin(turns) * (1 + chance.random() * np.sin(turns / 7))
    spikes = np.sin(turns / 2) ** 40 + noise / 20
    heights = chance.choice([noise, np.tanh(noise), noise.cumsum(), wave, wave + noise / 3, spikes])
    return (heights - heights.min()) / np.ptp(heights)


def _dashes(page: Page, points: np.ndarray, colour: Colour, width: int, dash: float) -> None:
    reached = np.append(0, np.hypot(*np.diff(points, axis=0).T).cumsum())
    places = np.arange(0, reached[-1], dash)
    ends = np.column_stack([np.interp(places, reached, axis) for axis in points.T])
    for pair in zip(ends[::2], ends[1::2], strict=False):
        page.stroke(pair, colour, width)


def _curves(page: Page, chance: Chance, box: Box, colours: list[Colour], groups: int) -> None:
    x0, y0, x1, y1 = box
    xs = np.linspace(x0, x1, int((x1 - x0) / chance.spread(2, 40)) + 4)
    span, width = min(chance.spread(14, 500), y1 - y0), chance.choice([1, 1, 2, 2, 3])
    kind = chance.pick({"line": 6, "marked": 4, "area": 1, "steps": 1, "dots": 2})
    for colour in colours:
        ys = chance.uniform(y0 + span, y1) - span * _heights(chance, len(xs))
        points = np.column_stack([xs, ys])
        if kind == "steps":
            points = np.column_stack([xs.repeat(2)[1:], ys.repeat(2)[:-1]])
        if kind == "area":
            page.stroke([*points, (x1, y1), (x0, y1)], colour, 0)
        elif kind != "dots" and chance.maybe(0.3):
            _dashes(page, points, colour, width, chance.uniform(2, 9))
        elif kind != "dots":
            page.stroke(points, colour, width)
        radius, corners = chance.uniform(2, 7), chance.choice([3, 4, 16, 16])
        filled = chance.maybe(0.6)
        for x, y in points[:: 1 + len(xs) // 50] if kind in ("marked", "dots") else ():
            page.stroke(ornaments.ring(x, y, radius, corners), colour, 0 if filled else 1)


def _label_axes(page: Page, writer: Writer, box: Box, ink: Colour, groups: int) -> None:
    chance, size, (left, top, right, bottom) = writer.chance, writer.size, box
    font, step = any_font(chance, "text", 0.9 * size), chance.choice([1, 5, 10, 0.5, -2])
    rule, end = mixed(ink, page.colour_at(box), 0.5), chance.choice([left, right])
    tick, rule = size * chance.uniform(0.25, 0.7), chance.choice([rule, ink])
    pitch = max(size * chance.uniform(1.8, 4), (bottom - top) / chance.randint(4, 12))
    for count, y in enumerate(np.arange(bottom, top + size / 2, -pitch)):
        page.panel((left - tick, y, end, y + 1), rule)
        page.write(plain(f"{count * step:g}", font), left - tick - 4, y + size / 3, ink, align=1)
    room, named = (right - left) / groups, chance.maybe(0.5)
    for group in range(0, groups, int(3.2 * size / room) + 1):
        named &= room > 5 * size
        label = writer.line(room - 2 * size, 1) if named else plain(str(group + 1), font)
        x = left + (group + 0.5) * room
        page.panel((x, bottom, x + 1, bottom + tick), rule)
        page.write(label, x, bottom + tick + 1.1 * size, ink, align=0.5)
    if chance.maybe(0.5):
        title, middle = writer.label(bottom - top), (top + bottom) / 2
        page.write(title, left - 4.5 * size, middle, ink, align=0.5, angle=90)


def chart(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    chance, size, (x0, y0, x1, y1) = writer.chance, writer.size, box
    left, top, right, bottom = inner = x0 + 5.5 * size, y0, x1, y1 - 2 * size
    if right - left < 6 * size or bottom - top < 3 * size:
        return
    paper, groups = page.colour_at(box), int(chance.spread(2, 16))
    palette = [
        chance.against(paper, 50),
        *(chance.colour((0.3, 0.9), (0.5, 0.9)) for _ in range(4)),
    ]
    colours = chance.sample(palette, chance.choice([1, 1, 2, 3, 4]))
    if chance.maybe(0.7):
        _label_axes(page, writer, inner, ink, groups)
        page.stroke([(left, top), (left, bottom), (right, bottom)], ink)
    chance.choice([_bars, _curves])(page, chance, inner, colours, groups)


def charts(chance: Chance, photos: Sequence[Path]) -> Page:
    """A slide or a figure: a title, and a grid of charts."""
    paper, ink = chance.pick({(WHITE, BLACK): 7, (chance.pale(), BLACK): 2, (BLACK, WHITE): 1})
    width = round(chance.spread(400, 2200))
    page = Page(width, round(min(width / chance.spread(1, 4), 1.5e6 / width)) + 60, paper)
    writer = Writer.of(chance, chance.spread(10, 16) * max(width / 900, 1), SCRIPTS["english"])
    titled = chance.maybe(0.5)
    if titled:
        page.write(writer.label(width / 2), width * chance.uniform(0.03, 0.4), 2 * writer.size, ink)
    xs = np.linspace(5, width - 10, chance.choice([2, 2, 3, 3, 4]))
    ys = np.linspace(10 + 2.5 * writer.size * titled, page.height - 5, chance.choice([2, 2, 2, 3]))
    for column, row in np.ndindex(len(xs) - 1, len(ys) - 1):
        chart(page, writer, (xs[column], ys[row], xs[column + 1], ys[row + 1]), ink)
    if chance.maybe(0.2):
        damage.jpeg(page, chance.randint(50, 95))
    return page
