"""Cases of things that pass for text, and of text that is hard to tell from its neighbours."""

import string

import numpy as np
from PIL import Image, ImageDraw

from bench.cases.canvas import Canvas
from bench.cases.dice import Dice
from training.drawing.chance import BLACK, WHITE
from training.drawing.strips import width_of


def graph(dice: Dice) -> Canvas:
    page, ink = Canvas(640, 240), dice.choice([BLACK, dice.dark()])
    page.text(dice.randint(10, 90), 34, dice.words(2).upper(), dice.body(14, 26), ink)
    for middle in (100, 190):
        swing, step = dice.uniform(12, 36), dice.randint(6, 22)
        points = [(x, middle + dice.uniform(-swing, swing)) for x in range(20, 620, step)]
        page.shape("line", points, ink, width=dice.uniform(1, 3))
    return page


def stained_title(dice: Dice) -> Canvas:
    page, (y, x) = Canvas(700, 330, dice.pale()), np.ogrid[:330, :700]
    for foot in (90, 190, 290):
        font, left = dice.font("bold sans", 40, 66), dice.word().title()[:6]
        end, gap = 20 + width_of(left, font), font.size * dice.uniform(0.6, 1.1)
        away = (x - end - gap / 2) ** 2 + (y - foot + font.size * dice.uniform(0, 0.6)) ** 2
        page.paint(dice.uniform(0.4, 0.7) * np.exp(-away / dice.uniform(20, 80)), BLACK)
        spaces = " " * round(gap / width_of(" ", font))
        page.text(20, foot, f"{left}{spaces}{dice.word().title()[:6]}", font, (20, 20, 20))
    return page


def keypad(dice: Dice) -> Canvas:
    side, grey = dice.randint(22, 44), dice.randint(40, 160)
    page, font = Canvas(8 * side, 5 * side), dice.font("sans bold", side // 2, side * 3 // 5)
    across = side + dice.randint(6, 12)
    for row, column in np.ndindex(4, 5):
        x, y = column * across, row * side + 4
        page.panel((x, y, x + side + 4, y + side - 3), (grey, grey, grey))
        sign = dice.choice(string.ascii_uppercase + string.digits)
        page.text(x + side / 2 + 2, y + side * 0.68, sign, font, WHITE, align=0.5)
    return page


def set_solid(dice: Dice) -> Canvas:
    def word() -> str:
        plain = dice.word()
        return dice.choice(
            [plain, plain, plain.upper(), f"({plain})", f"{dice.randint(1, 99999)},"]
        )

    page = Canvas(dice.randint(220, 420), 190)
    return page.paragraph(dice, dice.body(10, 16), leading=dice.uniform(0.98, 1.1), word=word)


def two_sizes_in_a_row(dice: Dice) -> Canvas:
    page, small, large = Canvas(640, 230), dice.body(13, 18), dice.body(34, 48)
    for foot in (50, 106, 162, 218):
        words = dice.line(small, 190)
        page.text(10, foot, words, small)
        start = 10 + width_of(words, small) + dice.uniform(6, 24)
        page.text(start, foot, dice.line(large, 620 - start), large)
    return page


def dashes_in_cells(dice: Dice) -> Canvas:
    page, font = Canvas(560, 300), dice.body(14, 24)
    for row, column in np.ndindex(7, 4):
        cell = (
            dice.choice(["\u2013", "\u2014", "-"])
            if dice.random() < 0.25
            else f"{dice.uniform(0, 900):.1f}"
        )
        page.text(120 + 130 * column, 40 + 38 * row, cell, font, align=1)
    return page


def loops_of_a_pen(dice: Dice) -> Canvas:
    """Joined strokes of uneven pressure, with none of any script's letters."""
    page, size, slant = Canvas(800, 360, dice.pale()), dice.uniform(11, 20), dice.uniform(0.2, 1)
    pressure = (0.65 + 0.2 * dice.noise(page.mask.shape, 10)).clip(0.3, 1)
    for foot in np.arange(5 * size, 360 - 3 * size, size * dice.uniform(4.6, 6)):
        sheet, x = Image.new("L", (2400, 1080)), dice.uniform(10, 50)
        while x < 800 - 12 * size:
            t = np.linspace(0, dice.randint(3, 6), 300)
            heights = np.array(dice.choices([1, 1, 1, 1.3, 3.5, -2.7], k=7))
            rise = size * heights[t.astype(int)] * np.sin(np.pi * t) ** 2
            along = x + size * (1.6 * t + dice.uniform(0.3, 0.6) * np.sin(2 * np.pi * t))
            path = 3 * np.column_stack([along + slant * rise, foot - rise])
            ImageDraw.Draw(sheet).line(path.ravel().tolist(), 255, round(size * 0.55), "curve")
            x = along[-1] + size * dice.uniform(1.5, 4)
        cover = np.asarray(sheet.reduce(3), np.float32) / 255
        page.paint(cover * pressure[..., 0], BLACK)
        page.mask |= cover >= 0.5
        box = Image.fromarray(cover >= 0.5).getbbox()
        page.lines.append({"box": list(box), "text": "", "ignore": False})
    return page
