"""Cases whose text is not level. Truth is in reading order."""

import itertools
from dataclasses import replace

from bench.cases.canvas import Canvas
from bench.cases.dice import Dice
from bench.cases.sheets import fill, finished, ordinary, writer
from training.drawing.chance import BLACK
from training.drawing.page import Page
from training.drawing.strips import plain


def _paragraph(dice: Dice, degrees: float) -> Canvas:
    page = Page(620, 620)
    fill(page, writer(dice, 18, 24), (105, 190, 515, 430), dice.uniform(1.35, 1.55))
    return finished(page.turned(degrees, whole=False))


def sideways_page(dice: Dice) -> Canvas:
    return _paragraph(dice, dice.choice([90, -90]))


def upside_down_page(dice: Dice) -> Canvas:
    return _paragraph(dice, 180)


def steep_paragraph(dice: Dice) -> Canvas:
    return _paragraph(dice, dice.choice([-1, 1]) * dice.uniform(28, 60))


def skewed_columns(dice: Dice) -> Canvas:
    page, pen, leading = Page(760, 760), writer(dice, 15, 19), dice.uniform(1.45, 1.65)
    page.write(pen.resized(dice.randint(27, 33)).line(460), 380, 80, align=0.5)
    for box in (60, 115, 360, 530), (400, 115, 700, 530), (60, 570, 700, 685):
        fill(page, pen, box, leading)
    return finished(page.turned(dice.choice([-1, 1]) * dice.uniform(2, 4), whole=False))


def sideways_labels(dice: Dice) -> Canvas:
    page, font = Page(720, 420), ordinary(dice, "text", 15, 20)
    for y, x in itertools.product(range(80, 400, 135), range(85, 700, 137)):
        label = plain(f"{dice.choice('CDLRU')}{dice.randint(10, 499)}", font)
        if dice.maybe(0.4):
            page.write(label, x, y - 5, align=0.5, angle=90)
            page.frame((x + 11, y - 32, x + 35, y + 22), BLACK, dice.randint(1, 2))
        else:
            page.write(label, x, y, align=0.5)
            page.frame((x - 27, y + 13, x + 27, y + 37), BLACK, dice.randint(1, 2))
    case = finished(page)
    case.lines[0]["any order"] = True
    return case


def arcs(dice: Dice) -> Canvas:
    page, ink, pen = Page(520, 520, dice.pale()), dice.dark(), writer(dice, 28, 36)
    face = dice.choice(["DejaVuSans-Bold.ttf", "LiberationSans-Bold.ttf", "NotoSerif-Bold.ttf"])
    pen = replace(pen, stock=[word.upper() for word in pen.stock if len(word) > 3])
    pen, inner = pen.with_font(face=face), dice.randint(175, 200)
    for radius in inner, -inner - 0.73 * pen.size:
        page.write(pen.line(2.1 * abs(radius)), 260, 260 - radius, ink, align=0.5, radius=radius)
    return finished(page)
