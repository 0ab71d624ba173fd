"""Cases in which the arrangement of the lines is the difficulty. Truth is in reading order."""

import itertools

from bench.cases.canvas import Canvas
from bench.cases.dice import Dice
from training.drawing.chance import BLACK


def plain(dice: Dice) -> Canvas:
    return Canvas(720, 420).paragraph(dice, dice.body(17, 25))


def wide_strip(dice: Dice) -> Canvas:
    page, font = Canvas(dice.randint(5800, 6100), 40, dice.pale()), dice.body(19, 24)
    page.text(12, 27, dice.line(font, page.width - 24), font, dice.dark())
    return page


def two_columns(dice: Dice) -> Canvas:
    page, font, leading = Canvas(800, 480), dice.body(14, 19), dice.uniform(1.3, 1.55)
    for left, right in (40, 400 - font.size), (400 + font.size, 760):
        page.paragraph(dice, font, box=(left, 22, right, 460), leading=leading)
    return page


def titled_columns(dice: Dice) -> Canvas:
    page, font, heading = Canvas(900, 560), dice.body(13, 17), dice.font("bold", 30, 42)
    page.text(450, 62, dice.line(heading, 760), heading, align=0.5)
    count, gutter = dice.randint(2, 3), font.size * dice.uniform(1.8, 3)
    width = (820 + gutter) / count - gutter
    pitch = round(font.size * dice.uniform(1.3, 1.5))
    for column in range(count):
        left, y = 40 + column * (width + gutter), 112
        while y + 3 * pitch < 540:
            rows = min(dice.randint(3, 8), (540 - y) // pitch)
            for row in range(rows):
                indent = 1.5 * font.size * (row == 0)
                room = width * dice.uniform(0.3, 0.8) if row == rows - 1 else width - indent
                page.text(left + indent, y + row * pitch, dice.line(font, room), font)
            y += (rows + 1) * pitch
    return page


def skewed(dice: Dice) -> Canvas:
    angle = dice.choice([-4, 4])
    return Canvas(720, 460).paragraph(dice, dice.body(), box=(50, 45, 670, 415), angle=angle)


def slanted(dice: Dice) -> Canvas:
    angle = dice.choice([-1, 1]) * dice.uniform(8, 15)
    page = Canvas(720, 520, dice.pale())
    return page.paragraph(dice, dice.body(), dice.dark(), (70, 100, 650, 420), angle=angle)


def vertical_cjk(dice: Dice) -> Canvas:
    page, font, ink = Canvas(480, 600, dice.pale()), dice.font("chinese", 26, 38), dice.dark()
    most = int(540 // font.size)
    for x in range(445 - round(font.size), 25, -round(font.size * dice.uniform(1.6, 1.9))):
        text = dice.chinese(most - dice.choice([0, 0, 2, 4]))
        page.text(x, 25 + font.size, text, font, ink, vertical=True)
    return page


def chinese_paragraph(dice: Dice) -> Canvas:
    def phrase() -> str:
        marks = (
            "\N{FULLWIDTH COMMA}" * 3 + "。。、\N{FULLWIDTH SEMICOLON}\N{FULLWIDTH QUESTION MARK}"
        )
        return dice.chinese(dice.randint(2, 5)) + dice.choice([*marks, *[""] * 6])

    font, leading = dice.font("chinese", 18, 30), dice.uniform(1.45, 1.8)
    page = Canvas(720, 400, dice.pale())
    return page.paragraph(dice, font, dice.dark(), leading=leading, word=phrase, space="")


def mixed_scripts(dice: Dice) -> Canvas:
    def phrase() -> str:
        latin = dice.choice([dice.word(), dice.word().upper(), str(dice.randint(2, 2999))])
        return dice.chinese(dice.randint(2, 5)) + dice.choice(["{}", " {} "]).format(latin)

    font, leading = dice.font("chinese", 20, 30), dice.uniform(1.5, 1.8)
    page = Canvas(720, 400, dice.pale())
    return page.paragraph(dice, font, dice.dark(), leading=leading, word=phrase, space="")


def ruled_table(dice: Dice) -> Canvas:
    page, font, rule = Canvas(720, 400), dice.body(15, 19), dice.randint(1, 2)
    heading = dice.font("bold", font.size, font.size)
    edges, pitch = [36, 90, 320, 404, 530, 660], dice.randint(29, 36)
    rows = [["No", "Item", "Qty", "Each", "Total"]]
    for number in range(1, 10):
        count, price = dice.randint(1, 9), dice.randint(100, 9999) / 100
        item = dice.line(font, 205)
        rows.append([str(number), item, str(count), f"{price:.2f}", f"{count * price:.2f}"])
    for row, cells in enumerate(rows):
        y = 24 + round((row + 0.5) * pitch + 0.35 * font.size)
        columns = zip(cells, itertools.pairwise(edges), (0.5, 0, 0.5, 1, 1), strict=True)
        for text, (left, right), align in columns:
            x = left + 7 + align * (right - left - 12)
            page.text(x, y, text, font if row else heading, align=align)
    bottom = 24 + len(rows) * pitch + rule
    for x in edges:
        page.panel((x, 24, x + rule, bottom), BLACK)
    for y in range(24, bottom, pitch):
        page.panel((edges[0], y, edges[-1], y + rule), BLACK)
    return page
