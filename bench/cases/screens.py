"""Cases with text on panels, among controls and pictures."""

import numpy as np

from bench.cases.canvas import Canvas
from bench.cases.dice import Dice
from training.drawing.chance import BLACK, WHITE
from training.drawing.strips import width_of

_GOLD = 255, 232, 130


def mixed_polarity(dice: Dice) -> Canvas:
    page, font, heading = Canvas(720, 480), dice.body(17, 21), dice.font("bold", 28, 34)
    page.panel((0, 0, 720, 76), dice.dark())
    page.text(30, 50, dice.line(heading, 650), heading, WHITE)
    page.paragraph(dice, font, box=(30, 94, 690, 215))
    page.paragraph(dice, font, box=(30, 262, 320, 385))
    page.panel((44, 410, 114, 448), BLACK)
    page.text(79, 437, str(dice.randint(10, 99)), dice.font("bold", 19, 23), WHITE, align=0.5)
    page.panel((360, 250, 696, 455), dice.choice([BLACK, dice.dark()]))
    return page.paragraph(dice, font, WHITE, (378, 262, 680, 442))


def chat_bubbles(dice: Dice) -> Canvas:
    page, font, accent = Canvas(440, 600), dice.font("sans", 15, 19), dice.vivid()
    top, pitch, mine = 16, round(1.35 * font.size), dice.random() < 0.5
    while top + 3 * pitch + 30 < page.height:
        texts = [dice.line(font, dice.randint(170, 280)) for _ in range(dice.randint(1, 3))]
        width = max(width_of(text, font) for text in texts) + 28
        bottom = top + len(texts) * pitch + 18
        left, tail, out = (422 - width, 422, 1) if mine else (18, 18, -1)
        fill, ink = (accent, WHITE) if mine else ((230, 230, 235), BLACK)
        page.shape("rounded_rectangle", (left, top, left + width, bottom), fill, radius=16)
        corners = [(tail - 20 * out, bottom - 3), (tail, bottom - 16), (tail + 7 * out, bottom)]
        page.shape("polygon", corners, fill)
        for row, text in enumerate(texts):
            page.text(left + 14, top + 9 + font.size + row * pitch, text, font, ink)
        top, mine = bottom + 14, not mine
    return page


def dark_mode_ui(dice: Dice) -> Canvas:
    base, accent, label = dice.randint(18, 36), dice.vivid(), dice.font("sans", 13, 13)
    ground, side, control = ((base + up, base + up + 1, base + up + 4) for up in (0, 11, 34))
    page, note, bright = Canvas(760, 460, ground), label.resized(12), (228, 228, 232)
    page.panel((0, 0, 188, 460), side)
    chosen = 34 * dice.randint(1, 12)
    page.shape("rounded_rectangle", (8, chosen - 18, 180, chosen + 9), control, radius=5)
    for y in range(34, 420, 34):
        page.text(22, y, dice.line(label, dice.randint(70, 140)), label, bright)
    for y in range(34, 370, 62):
        page.text(212, y, dice.words(dice.randint(2, 4)), label, bright)
        page.text(212, y + 20, dice.line(note, dice.randint(230, 410)), note, (155, 157, 163))
        on = dice.random() < 0.5
        page.shape(
            "rounded_rectangle", (696, y - 4, 734, y + 16), accent if on else control, radius=10
        )
        page.shape("ellipse", (698 + 18 * on, y - 2, 714 + 18 * on, y + 14), bright)
        page.panel((212, y + 36, 736, y + 37), control)
    for left, fill in (500, control), (626, accent):
        page.shape("rounded_rectangle", (left, 406, left + 110, 438), fill, radius=6)
        page.text(left + 55, 426, dice.line(label, 90), label, WHITE, align=0.5)
    return page


def _bottle(page: Canvas, dice: Dice) -> None:
    page.shape("ellipse", (30, 165, 360, 495), (248, 250, 252))
    page.shape("ellipse", (98, 474, 304, 506), (130, 150, 155), blur=6)
    light = 0.5 + 0.55 * np.exp(-(((page.ramp(0) * page.width - 175) / 60) ** 2))
    body = light * dice.colour((0.45, 0.8), (0.8, 0.95))
    page.shape("rectangle", (171, 225, 219, 260), body)
    page.shape("rounded_rectangle", (129, 250, 261, 490), body, radius=34)
    page.shape("rounded_rectangle", (162, 185, 228, 229), light * 235, radius=8)
    page.shape("rounded_rectangle", (145, 290, 156, 440), (245, 235, 240), blur=2, radius=5)


def poster(dice: Dice) -> Canvas:
    page, theme = Canvas(800, 600, dice.pale()), dice.colour((0.7, 0.9), (0.3, 0.5))
    page.paint(page.ramp(90), dice.colour((0.2, 0.3), (0.92, 1)))
    _bottle(page, dice)
    page.panel((0, 0, 800, 128), theme)
    title = dice.chinese(dice.randint(6, 9))
    page.text(400, 88, title, dice.font("chinese-bold", 56, 70), WHITE, align=0.5)
    font = dice.font("chinese", 24, 28)
    for y in 184, 248, 312:
        text = dice.chinese(dice.randint(6, 9))
        pill = 400, y - 24, 470 + width_of(text, font), y + 24
        page.shape("rounded_rectangle", pill, WHITE, radius=24)
        page.shape("ellipse", (414, y - 9, 432, y + 9), np.add(theme, 100))
        page.text(448, y + 10, text, font, theme)
    page.shape(
        "rounded_rectangle", (400, 362, 740, 508), (dice.randint(195, 235), 25, 38), radius=16
    )
    page.text(422, 398, dice.chinese(5), font.resized(22), WHITE)
    page.text(422, 486, f"¥{dice.randint(99, 3999) / 10}", dice.font("bold", 60, 72), _GOLD)
    page.panel((0, 536, 800, 600), theme)
    font = dice.font("chinese-bold", 22, 26)
    for x in 140, 400, 660:
        page.text(x, 577, dice.chinese(4), font, _GOLD, align=0.5)
    return page
