"""Text whose lines end where only their neighbours show it: narrow columns and close cells."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from training.drawing import damage, prose, tables
from training.drawing.chance import BLACK, WHITE, Chance, Colour, mixed
from training.drawing.page import Page
from training.drawing.prose import rows
from training.drawing.strips import Box, plain
from training.drawing.wording import SCRIPTS
from training.drawing.writer import Writer, any_script


def newspaper(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    """Columns whose gutters may be narrower than the spaces of their justified lines."""
    chance, size, (x0, y0, x1, y1) = writer.chance, writer.size, box
    gutter, count = size * chance.uniform(0.7, 2.2), (x1 - x0) / size / chance.uniform(11, 26)
    edges = np.linspace(x0, x1 + gutter, max(int(count), 2) + 1)
    leading = chance.uniform(1.05, 1.5) * writer.script.height
    justified, ruled, aligned = chance.maybe(0.7), chance.maybe(0.15), chance.maybe(0.7)
    for left, right in [*pairwise(edges)][:: -1 if writer.script.rtl else 1]:
        right, top = right - gutter, y0 + (0 if aligned else size * chance.random())
        if ruled and right < x1 - 1:
            page.panel((right + gutter / 2, y0, right + gutter / 2 + 1, y1), ink)
        for y in rows((left, top, right, y1), size, leading):
            last = chance.maybe(0.1)
            pieces = writer.pieces((right - left) * (chance.uniform(0.2, 0.8) if last else 1))
            if justified and not last and writer.script.spaced:
                pieces = prose.justified(pieces, right - left, 2.4 * size)
            align = float(writer.script.rtl)
            page.write(writer.set(pieces), left + align * (right - left), y, ink, align=align)


def close_cells(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    """A table whose cells nearly touch their rules or, if it has none, one another."""
    chance, size, (x0, y0, x1, y1) = writer.chance, writer.size, box
    ruled, thick = chance.maybe(0.65), chance.choice([1, 1, 1, 2])
    gap = size * (chance.uniform(0.3, 1) if ruled else chance.uniform(0.9, 1.6)) + thick + 1
    leading = chance.uniform(1.15, 1.8) * writer.script.height
    baselines = list(rows((x0, y0 + size / 2, x1, y1 - size / 2), size, leading))[:20]
    rule, x = mixed(ink, page.colour_at(box), chance.choice([0, 0, 0.5])), x0
    bounds = [y - size * (leading / 2 + 0.33) for y in baselines]
    bounds += [y + size * leading for y in bounds[-1:]]
    edges = [x]
    while baselines:
        digits, decimals = chance.randint(1, 6), chance.choice([0, 0, 1, 2])
        least = chance.choice([1, 10 ** (digits - 1)])
        numbers = (f"{chance.spread(least, 10**digits):,.{decimals}f}" for _ in baselines)
        cells = [plain(number, writer.font) for number in numbers]
        if chance.maybe(0.3):
            cells = [writer.label(size * 7) for _ in baselines]
        width, align = max(cell.advance for cell in cells), chance.choice([0, 0.5, 1, 1])
        if x + width + gap > x1:
            break
        for cell, y in zip(cells, baselines, strict=True):
            page.write(cell, x + (gap + thick) / 2 + align * width, y, ink, align=align)
        edges.append(x := x + width + gap)
    if ruled and len(edges) > 1:
        for x in edges:
            page.panel((x, bounds[0], x + thick, bounds[-1] + thick), rule)
        for y in chance.choice([bounds, bounds, [*bounds[:2], bounds[-1]]]):
            page.panel((x0, y, edges[-1], y + thick), rule)


def clauses(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    """Paragraphs, each with its number in the margin."""
    chance, size, (x0, _, x1, _) = writer.chance, writer.size, box
    form, section = chance.choice(["{}.{}", "{1}.", "({1})", "[{1}]", "{1}"]), chance.randint(1, 9)
    left = x0 + plain(form.format(section, 9), writer.font).advance + size * chance.uniform(1.6, 4)
    number, begins = 0, True
    for y in rows(box, size, chance.uniform(1.15, 1.7) * writer.script.height):
        if begins:
            page.write(plain(form.format(section, number % 9 + 1), writer.font), x0, y, ink)
        number, begins = number + begins, chance.maybe(0.45)
        page.write(writer.line((x1 - left) * chance.uniform(1 - 0.7 * begins, 1)), left, y, ink)


def columns(chance: Chance, photos: Sequence[Path]) -> Page:
    paper, ink = chance.pick({(WHITE, BLACK): 8, (chance.pale(), BLACK): 2, (BLACK, WHITE): 1})
    script = SCRIPTS["english"] if chance.maybe(0.65) else any_script(chance)
    writer = Writer.of(chance, chance.spread(10, 28), script, chance.pick({"text": 9, "mono": 1}))
    writer = replace(writer, marks=0.08)
    page = Page(round(writer.size * chance.uniform(30, 55)), chance.randint(300, 700), paper)
    top, right, bottom = 15.0, page.width - 15, page.height - 15
    if chance.maybe(0.4):
        top += writer.size * chance.uniform(3, 7)
        prose.paragraph(page, writer, (15, 15, right, top), ink)
    block = chance.pick({newspaper: 4, close_cells: 4, clauses: 1, tables.table: 1})
    block(page, writer, (15, top, right, bottom), ink)
    if chance.maybe(0.4):
        page = page.turned(chance.choice([chance.uniform(-3, 3), chance.uniform(-9, 9)]), paper)
    if chance.maybe(0.3):
        damage.scanned(page, chance)
    return page
