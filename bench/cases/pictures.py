"""Cases with no text at all."""

import itertools

import numpy as np

from bench.cases.canvas import Canvas
from bench.cases.dice import Dice
from training.drawing.chance import BLACK


def _wave(dice: Dice, y: float, height: float) -> list[tuple[float, float]]:
    x = np.arange(-8, 736, 4)
    phase = x / dice.uniform(55, 120) + dice.uniform(0, 7)
    return list(zip(x, y + height * np.sin(phase), strict=True))


def _figure(page: Canvas, dice: Dice, x: float, y: float) -> None:
    radius, colour = dice.uniform(13, 44), dice.colour((0.5, 0.9), (0.4, 0.95))
    corners = dice.choice([0, 0, 3, 4, 5, 5, 10, 14])
    if not corners:
        page.shape("ellipse", (x - radius, y - radius, x + radius, y + radius), colour)
        return
    steps = np.arange(corners + 1)
    reach = radius * np.where((corners >= 10) & (steps % 2 == 1), 0.5, 1)  # stars
    points = complex(x, y) + reach * np.exp(2j * np.pi * (steps / corners + dice.random()))
    outline = np.column_stack([points.real, points.imag])
    page.shape("polygon", outline, colour)
    page.shape("line", outline, BLACK, width=2)


def no_text_shapes(dice: Dice) -> Canvas:
    page, hill = Canvas(720, 480, dice.pale()), dice.colour((0.4, 0.6), (0.65, 0.85))
    page.paint(page.ramp(270), dice.colour((0.25, 0.4), (0.9, 1)))
    for y, shade in (280, 1), (340, 0.8), (400, 0.6):
        ridge = [*_wave(dice, y, dice.uniform(15, 35)), (736, 480), (-8, 480)]
        page.shape("polygon", ridge, np.multiply(hill, shade))
    for _ in range(2):
        stroke = _wave(dice, dice.randint(80, 170), dice.uniform(25, 55))
        page.shape("line", stroke, dice.dark(), width=dice.uniform(2, 3))
    for x, y in dice.sample([*itertools.product(range(60, 720, 120), range(60, 480, 120))], 15):
        _figure(page, dice, x + dice.uniform(-16, 16), y + dice.uniform(-16, 16))
    return page


def no_text_noise(dice: Dice) -> Canvas:
    page = Canvas(480, 360, dice.colour((0.1, 0.35), (0.5, 0.65)))
    for grain in 1, dice.randint(3, 5), dice.randint(10, 20):
        page.pixels += dice.uniform(16, 26) * dice.noise(page.mask.shape, grain)
    return page


def blank(dice: Dice) -> Canvas:
    return Canvas(dice.randint(200, 700), dice.randint(200, 500), dice.colour((0, 0.5), (0, 1)))


def tiny_1x1(dice: Dice) -> Canvas:
    return Canvas(1, 1, dice.colour((0, 1), (0, 1)))


def tiny_3x2(dice: Dice) -> Canvas:
    page = Canvas(3, 2, dice.pale())
    page.pixels[dice.randrange(2), dice.randrange(3)] = dice.dark()
    return page
