"""Cases in which the paper, the light or the ink is the difficulty."""

import numpy as np
from PIL import ImageFilter, ImageOps

from bench.cases.canvas import Canvas
from bench.cases.dice import Dice
from training.drawing.chance import BLACK, WHITE

_MARKERS = (255, 240, 40), (255, 120, 200), (90, 240, 80), (70, 215, 255), (255, 165, 50)


def _some_words(dice: Dice, line: dict) -> tuple[int, int]:
    """The left and right end of a whole line, or of three of its words."""
    words = line["words"]
    if dice.random() < 0.5:
        words = words[dice.randrange(len(words) - 2) :][:3]
    return words[0]["box"][0], words[-1]["box"][2]


def highlighter(dice: Dice) -> Canvas:
    page, font = Canvas(720, 400), dice.body(21, 27)
    for y in range(50, 370, round(font.size * dice.uniform(1.6, 1.9))):
        page.text(30, y, dice.line(font, 660), font)
        if dice.random() < 0.7:
            left, right = _some_words(dice, page.lines[-1])
            band = np.s_[y - font.size : y + font.size // 3, left - 3 : right + 3]
            page.pixels[band] *= np.divide(dice.choice(_MARKERS), 255)
    return page


def underlined(dice: Dice) -> Canvas:
    page, font = Canvas(680, 360), dice.body(19, 25)
    for y in range(42, 340, round(font.size * 1.65)):
        ink = dice.choice([BLACK, (20, 50, 200)])
        page.text(22, y, dice.line(font, 620), font, ink)
        left, right = _some_words(dice, page.lines[-1])
        top = y + dice.choice([0, 2, 2, 3])
        page.panel((left, top, right, top + dice.randint(1, 2)), ink)
    return page


def gradient_background(dice: Dice) -> Canvas:
    page = Canvas(720, 400, dice.pale())
    page.paint(page.ramp(dice.uniform(0, 360)), dice.colour((0.4, 0.65), (0.5, 0.65)))
    return page.paragraph(dice, dice.body(21, 27), dice.colour((0.3, 0.8), (0.05, 0.14)))


def uneven_light(dice: Dice) -> Canvas:
    page = Canvas(720, 480, (245, 242, 230)).paragraph(dice, dice.body(19, 24), (72, 72, 74))
    beyond_edge = page.ramp(dice.uniform(0, 360)) - dice.uniform(0.4, 0.6)
    shadow = (1 + np.tanh(beyond_edge * dice.uniform(25, 50))) / 2
    vignette = 1 - 0.3 * ((page.ramp(0) - 0.5) ** 2 + (page.ramp(90) - 0.5) ** 2)
    page.pixels *= vignette * (1 - dice.uniform(0.64, 0.71) * shadow)
    page.pixels += 1.5 * dice.noise(page.mask.shape)
    return page


def equal_luminance(dice: Dice) -> Canvas:
    red = dice.randint(190, 235), dice.randint(30, 65), dice.randint(15, 50)
    r, b = dice.randint(15, 50), dice.randint(10, 50)
    green = r, round(red[1] + (0.299 * (red[0] - r) + 0.114 * (red[2] - b)) / 0.587), b
    return Canvas(640, 320, green).paragraph(dice, dice.body(26, 35), red)


def low_contrast(dice: Dice) -> Canvas:
    paper = dice.randint(150, 235)
    ink = paper - dice.randint(20, 28)
    return Canvas(640, 320, (paper,) * 3).paragraph(dice, dice.body(22, 29), (ink,) * 3)


def show_through(dice: Dice) -> Canvas:
    font = dice.body(20, 24)
    back = ImageOps.mirror(Canvas(720, 480).paragraph(dice, font).image())
    back = back.filter(ImageFilter.GaussianBlur(dice.uniform(0.9, 1.3)))
    page = Canvas(720, 480, (238, 230, dice.randint(205, 225)))
    page.pixels *= 1 - dice.uniform(0.22, 0.32) * (1 - np.asarray(back) / 255)
    page.paragraph(dice, font, (32, 30, 28), (35, 24, 680, dice.randint(300, 380)))
    page.pixels += 1.5 * dice.noise(page.mask.shape)
    return page


def speckle(dice: Dice) -> Canvas:
    page = Canvas(720, 420).paragraph(dice, dice.body(21, 27))
    chance = dice.noise(page.mask.shape)[..., 0]
    one_percent = 2.326  # standard deviations
    page.pixels[chance > one_percent], page.pixels[chance < -one_percent] = BLACK, WHITE
    return page


def stains(dice: Dice) -> Canvas:
    page = Canvas(720, 420, (240, 230, 205)).paragraph(dice, dice.body(), (45, 38, 32))
    shape = page.mask.shape
    for tea in (0.22, 0.32, 0.5), (0.15, 0.2, 0.3):
        wet = dice.noise(shape, 110) + 0.15 * dice.noise(shape, 18) - 0.7
        tide_line = 0.4 * np.exp(-((wet * 14) ** 2))
        page.pixels *= 1 - ((wet * dice.uniform(3, 12)).clip(0, 1) + tide_line) * tea
    page.pixels += 2 * dice.noise(shape) + 2 * dice.noise(shape, 5)
    return page
