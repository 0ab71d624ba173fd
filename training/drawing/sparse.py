"""Pages with little text: lone characters, short numbers, and labels on what is not text."""

import re
from collections.abc import Sequence
from itertools import pairwise, product
from pathlib import Path

import numpy as np

from training.drawing import controls, damage, ornaments, tables
from training.drawing.chance import BLACK, WHITE, Chance, Colour
from training.drawing.documents import any_size, divided
from training.drawing.lettering import Room
from training.drawing.lookalikes import qr_code
from training.drawing.page import Page
from training.drawing.prose import rows
from training.drawing.strips import Box, Strip, plain
from training.drawing.wording import SCRIPTS
from training.drawing.writer import Writer, any_font

_SHORT = "# # # ## ## ### @ @ @ #.# -# @- @+ @# #% @@".split()  # noqa: SIM905
_SIGNS = [*"=====-+*:~_–—", "...", "...", "->", "=>", "==", "+=", "<="]  # noqa: RUF001
_ATOMS = ["O", "N", "H", "C", "S", "OH", "HO", "NH", "Cl", "F", "Br", "CH3", "NH2"]


def short(writer: Writer, patterns: Sequence[str] = _SHORT) -> Strip:
    """A pattern with digits for # and letters for @."""
    chance, signs = writer.chance, {"#": "0123456789", "@": "AABBOOCDEFGHIJKLMNPQRSTUVWXYZabegkmnx"}
    text = re.sub("[#@]", lambda sign: chance.choice(signs[sign[0]]), chance.choice(patterns))
    return plain(text, writer.font)


def _centred(page: Page, strip: Strip, x: float, y: float, ink: Colour) -> None:
    page.write(strip, x, y + 0.35 * strip.size, ink, align=0.5)


def _cells(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    chance, size = writer.chance, writer.size
    xs = np.arange(box[0], box[2], size * chance.uniform(2.8, 7))
    ys = np.arange(box[1], box[3], size * chance.uniform(1.5, 3.2))
    for (x0, x1), (y0, y1) in product(pairwise(xs), pairwise(ys)):
        page.frame((x0, y0, x1, y1), ink)
        if chance.maybe(0.8):
            _centred(page, short(writer), (x0 + x1) / 2, (y0 + y1) / 2, ink)


def _molecule(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    chance, size = writer.chance, writer.size
    bond, width = size * chance.uniform(2.6, 3.8), chance.choice([1, 1, 2])
    xs, ys = (np.arange(box[i] + 2.2 * bond, box[i + 2] - 2 * bond, 5 * bond) for i in (0, 1))
    for x, y in product(xs, ys):
        atoms = ornaments.ring(x, y, bond, chance.choice([5, 6, 6]), chance.choice([0, 0.25]))
        page.stroke(atoms, ink, width)
        for one, other in pairwise(atoms):
            out = (one - (x, y)) / bond
            if chance.maybe(0.4):
                page.stroke(0.8 * np.array([one, other]) + (0.2 * x, 0.2 * y), ink, width)
            if chance.maybe(0.7):
                label = short(writer, _ATOMS)
                clear = 0.65 * size + abs(out[0]) * (label.advance / 2 - 0.35 * size)
                for side in np.outer(chance.choice([[0], [0], [-2, 2]]), (out[1], -out[0])):
                    page.stroke([one + side, one + side + out * (bond - clear)], ink, width)
                _centred(page, label, *one + out * bond, ink)


def _dimensions(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    chance, size = writer.chance, writer.size
    x0, y0, x1, y1 = np.add(box, (3 * size, 3 * size, -size, -size))
    if min(x1 - x0, y1 - y0) < 5 * size:
        return
    page.frame((x0, y0, x1, y1), ink, 2)
    page.stroke(ornaments.ring((x0 + x1) / 2, (y0 + y1) / 2, min(x1 - x0, y1 - y0) / 4), ink)
    for angle, along, out, length in (0, (1, 0), (0, -1), x1 - x0), (90, (0, 1), (-1, 0), y1 - y0):
        along, out = np.array(along), np.array(out)
        stops = np.linspace(0, length, chance.randint(1, max(int(length / size / 6), 1)) + 1)
        for one, other in pairwise((x0, y0) + size * out + np.outer(stops, along)):
            page.stroke([one, other], ink)
            for tip, back in (one, 9 * along), (other, -9 * along):
                page.stroke([tip, tip + back + 3 * out, tip + back - 3 * out], ink, 0)
                page.stroke([tip + 6 * out, tip - size * out], ink)
            label = short(writer, ["##", "###", "#.#", "R#", "Ø##", "## mm", "##°"])
            page.write(label, *(one + other) / 2 + 4 * out, ink, align=0.5, angle=angle)


def _plan(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    """Frames and icons, each with a short label above it or turned to run up or down its side."""
    chance, size = writer.chance, writer.size
    step = size * chance.uniform(6.5, 10)
    xs, ys = (np.arange(box[i] + step / 2, box[i + 2] - step / 3, step) for i in (0, 1))
    for x, y in product(xs, ys):
        angle, long, wide = chance.choice([0, 0, 90, 90, -90]), *size * chance.array().random(2)
        long, wide = size + long, (size + wide) / 2
        across, down = (wide, long) if angle else (long, wide)
        if chance.maybe(0.75):
            page.frame((x - across, y - down, x + across, y + down), ink, chance.choice([1, 1, 2]))
        else:
            ornaments.icon(page, chance, x, y, wide, ink)
        away = wide + size * chance.uniform(0.35, 0.8)
        label = short(writer, ["@#", "@##", "@###", "@@#", "###", "##.#"])
        spot = (x - away * np.sign(angle), y) if angle else (x, y - away)
        page.write(label, *spot, ink, align=0.5, angle=angle)


def _callouts(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    """Numbers in rings, discs or squares, as on a drawing of parts, a map or a list of steps."""
    chance, size, paper = writer.chance, writer.size, page.colour_at(box)
    radius, corners = size * chance.uniform(0.72, 1.3), chance.choice([32, 32, 32, 4])
    radius, step = radius * (1.3 if corners == 4 else 1), radius * chance.uniform(3, 8)
    fill, width = chance.choice([paper, chance.against(paper, 90)]), chance.choice([1, 1, 2, 3])
    lettering = ink if fill == paper else chance.against(fill, 110)
    xs, ys = (np.arange(box[i] + radius, box[i + 2] - radius, step) for i in (0, 1))
    for x, y in product(xs, ys):
        if chance.maybe(0.7):
            way = chance.array().normal(size=2)
            if chance.maybe(0.5):
                page.stroke([(x, y), (x, y) + way / np.hypot(*way) * (step - radius)], ink)
            outline = ornaments.ring(x, y, radius, corners, 1 / 8)
            page.stroke(outline, fill, 0)
            if fill == paper:
                page.stroke(outline, ink, width)
            _centred(page, short(writer, ["#", "#", "##", "##", "@"]), x, y, lettering)


def _signs(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    """Short lines that begin or end with a sign or a number, as in a program."""
    chance, font = (
        writer.chance,
        any_font(writer.chance, writer.chance.choice(["mono", "text"]), writer.size),
    )
    for y in rows(box, writer.size, chance.uniform(1.3, 2.2)):
        name = chance.choice(["{}", "{}", "{}_{}", "__{}__", "_{}"]).format(
            *chance.choices(writer.stock, k=2)
        )
        sign, number = chance.choice(_SIGNS), str(chance.randrange(100))
        words = chance.choice(
            [(name, sign), (sign, name), (name, sign, number), (name, sign, name)]
        )
        page.write(plain(" ".join(words), font), box[0], y, ink)


def _captioned(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    """Codes and icons, each with a few words beside it."""
    chance, size, (x, y, x1, y1) = writer.chance, writer.size, box
    while y + (side := chance.choice([1.3 * size, chance.uniform(45, 130)])) < y1:
        if side < 45 or chance.maybe(0.2):
            ornaments.icon(page, chance, x + side / 2, y + side / 2, side / 2, ink)
        elif chance.maybe(0.6):
            qr_code(page, chance, x, y, side)
        else:
            ornaments.bar_code(page, chance, (x, y, x + side, y + side), ink)
        left = x + side + size * chance.uniform(0.4, 1.2)
        page.write(writer.label(x1 - left), left, y + side / 2 + 0.35 * size, ink)
        y += side + size


def _strewn(page: Page, chance: Chance, ink: Colour) -> None:
    room = Room(page)
    for size in chance.spread(16, 300), chance.spread(8, 50), chance.uniform(11, 16):
        chinese = chance.maybe(0.25)
        writer = Writer.of(chance, size, SCRIPTS["chinese" if chinese else "english"])
        for _ in range(chance.randint(1, 2 + int(160 / size))):
            if chinese or chance.maybe(0.1):
                strip = writer.label(size * chance.spread(1.1, 8))
            else:
                strip = short(writer, [*_SHORT, "####", "######", "#### #### #### ####"])
            if place := room.find(chance, strip):
                page.write(strip, *place[:2], ink, align=0.5)


def marked(chance: Chance, photos: Sequence[Path]) -> Page:
    """Signs that are easily lost, and rings and boxes that are easily taken for letters."""
    paper, ink = chance.pick(
        {(WHITE, BLACK): 7, (chance.pale(), BLACK): 2, (chance.dark(), WHITE): 1}
    )
    page = Page(chance.randint(400, 800), chance.randint(250, 500), paper)
    blocks = {controls.choices: 4, _callouts: 4, _molecule: 2, _signs: 3}
    writer = Writer.of(chance, chance.spread(12, 26), SCRIPTS["english"])
    chance.pick(blocks)(page, writer, (15, 15, page.width - 15, page.height - 15), ink)
    if chance.maybe(0.2):
        damage.copied(page, chance)
    return page


def sparse(chance: Chance, photos: Sequence[Path]) -> Page:
    paper = chance.pick({WHITE: 7, chance.pale(): 1.5, chance.colour(): 1.5})
    ink = BLACK if paper == WHITE else chance.against(paper, 110)
    page = Page(*any_size(chance), paper)
    if chance.maybe(0.35):
        _strewn(page, chance, ink)
    else:
        blocks = {_cells: 4, _molecule: 3, _dimensions: 2, _captioned: 2, _plan: 2}
        blocks |= {tables.contents: 1, tables.table: 2, _callouts: 4, controls.choices: 1}
        for box in divided(chance, (15, 15, page.width - 15, page.height - 15), 20, 2):
            writer = Writer.of(chance, chance.spread(10, 26), SCRIPTS["english"])
            chance.pick(blocks)(page, writer, box, ink)
    if chance.maybe(0.2):
        damage.photographed(page, chance)
    return page
