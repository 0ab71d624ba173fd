"""Blocks whose rows hold several lines: tables, forms, lists and receipts."""

import numpy as np

from training.drawing import ornaments, wording
from training.drawing.chance import Chance, Colour, mixed
from training.drawing.page import Page
from training.drawing.prose import rows
from training.drawing.strips import Box, plain
from training.drawing.writer import Writer, any_font

MINUS_SIGNS = "-", "\N{MINUS SIGN}", "\N{EN DASH}", "- "


def signed(chance: Chance, digits: int, decimals: int, minus: str) -> str:
    number = f"{chance.spread(1, 10**digits) - 1:.{decimals}f}"
    return minus + number if chance.maybe(0.45) else number


def table(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    chance, size, (x0, y0, x1, _) = writer.chance, writer.size, box
    font = any_font(chance, chance.pick({"text": 4, "mono": 1}), size)
    ruling = chance.pick({"none": 4, "grid": 3, "rows": 2, "stripes": 1})
    gap, worded = size * chance.uniform(1.75, 3.2), chance.maybe(0.5)
    leading = chance.uniform(1.02, 1.6) if ruling == "none" else chance.uniform(1.3, 2)
    leading *= writer.script.height if worded else 1
    columns, x = [], x0 + gap / 4
    while True:
        form = chance.randint(1, 3), chance.choice([0, 0, 1, 2]), chance.choice(["", *MINUS_SIGNS])
        width = plain(f"{form[2]}{10 ** form[0] - 1:.{form[1]}f}", font).advance
        if worded and (not columns or chance.maybe(0.2)):
            form, width = None, min(size * chance.uniform(4, 9), x1 - x0 - gap)
        if x + width > x1:
            break
        columns.append((x, width, form, chance.choice([1, 1, 1, 0.5, 0])))
        x += width + gap
    paper, right = page.colour_at(box), min(x - gap / 2, x1)
    faint, thick = mixed(ink, paper, chance.choice([0, 0, 0.6])), chance.choice([1, 1, 2])
    top = y0
    for row, y in enumerate(rows((x0, y0 + size * (leading - 1) / 2, *box[2:]), size, leading)):
        bottom = y + size * (leading / 2 - 0.33)
        if ruling == "stripes" and row % 2:
            page.panel((x0, top, right, bottom), mixed(paper, ink, 0.12))
        if ruling in ("grid", "rows"):
            page.panel((x0, top, right, top + thick), faint)
            page.panel((x0, bottom, right, bottom + thick), faint)
        for left, width, form, align in columns:
            if ruling == "grid":
                for edge in max(left - gap / 2, x0), min(left + width + gap / 2, right):
                    page.panel((edge, top, edge + thick, bottom + thick), faint)
            if not form:
                page.write(writer.label(width), left, y, ink)
            elif not chance.maybe(0.04):
                dash = chance.choice("-\N{EN DASH}") if chance.maybe(0.05) else ""
                strip = plain(dash or signed(chance, *form), font)
                page.write(strip, left + align * width, y, ink, align=align)
        top = bottom


def form(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    """Labels with blanks to fill in, on rules or in boxes, and boxes to tick."""
    chance, size, (x0, _, x1, _) = writer.chance, writer.size, box
    filler = Writer.of(chance, size * 1.1, writer.script, chance.choice(["hand", "mono"]))
    pen = chance.choice([ink, chance.against(page.colour_at(box), 110)])
    for y in rows(box, 1.2 * size, chance.uniform(1.5, 2.2) * writer.script.height):
        x = x0
        while x1 - x > 7 * size:
            if chance.maybe(0.2):
                page.frame((x, y - 0.8 * size, x + 0.85 * size, y + 0.05 * size), ink)
                x = page.write(writer.label(5 * size), x + 1.5 * size, y, ink).box[2] + 2 * size
                continue
            start = page.write(writer.label(min(9 * size, x1 - x)), x, y, ink).box[2] + size / 2
            end = max(min(start + size * chance.uniform(5, 18), x1), start)
            if chance.maybe(0.25) and end - start > size:
                page.frame((start, y - 1.15 * size, end, y + 0.45 * size), ink)
            else:
                ornaments.rule(page, chance, start, end, y + chance.randint(0, 3), ink)
            if end - start > 4 * size and chance.maybe(0.7):
                page.write(filler.label(end - start - 2 * size), start + 1.5 * size, y, pen)
            x = end + 2 * size


def contents(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    """Entries, each with a row of dots that leads to a number."""
    chance, size, (x0, _, x1, _) = writer.chance, writer.size, box
    step, dot = max(size * chance.uniform(0.25, 0.6), 3), max(round(size / 10), 1)
    for y in rows(box, size, chance.uniform(1.25, 1.9) * writer.script.height):
        start = page.write(writer.line((x1 - x0) * chance.uniform(0.25, 0.6)), x0, y, ink).box[2]
        if x1 - start > 5 * size:
            number = page.write(
                plain(str(chance.randint(1, 300)), writer.font), x1, y, ink, align=1
            )
            for x in np.arange(number.box[0] - size / 2, start + size / 3, -step).round():
                page.panel((x, y - dot, x + dot, y), ink)


def receipt(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    chance, size, (x0, _, x1, y1) = writer.chance, writer.size, box
    writer = Writer.of(chance, size, writer.script, chance.choice(["mono", "mono", "text"]))
    divider, done = plain(chance.choice("--=*_") * 120, writer.font), 0.0
    for y in rows(box, size, chance.uniform(1.1, 1.5) * writer.script.height):
        kind = chance.pick({"item": 10, "middle": 3, "divider": 2, "bars": 0.6, "blank": 1})
        if y < done or kind == "blank":
            continue
        if kind == "divider":
            cover = divider.cover[:, : int(x1 - x0)]
            page.paint(cover, ink, round(x0), round(y - divider.pen[1]))
        elif kind == "bars" and y + 3 * size < y1:
            ornaments.bar_code(page, chance, (x0 + size, y - size / 2, x1, y + 2.5 * size), ink)
            done = y + 3.7 * size
        elif kind == "middle" or x1 - x0 < 12 * size:
            page.write(writer.line(0.8 * (x1 - x0), 5), (x0 + x1) / 2, y, ink, align=0.5)
        else:
            price = plain(signed(chance, 3, 2, chance.choice(["", "", "$", "-"])), writer.font)
            room = x1 - x0 - price.advance - 2 * size
            end = page.write(writer.line(room, chance.randint(1, 4)), x0, y, ink).box[2]
            count = plain(chance.choice(["1", "1", "2", wording.figure(chance)]), writer.font)
            if end + 2 * size + count.advance < x1 - 7.5 * size:
                page.write(count, x1 - 7.5 * size, y, ink, align=1)
            page.write(price, x1, y, ink, align=1)
