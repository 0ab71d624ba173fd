"""Cases in which the size or shape of the characters is the difficulty."""

from bench.cases.canvas import Canvas
from bench.cases.dice import Dice
from training.drawing.chance import BLACK, WHITE


def _blocks(dice: Dice, sizes: tuple[int, int]) -> Canvas:
    page, ink = Canvas(420, 200, dice.pale()), dice.colour((0, 0.8), (0, 0.2))
    for top, size in zip((12, 106), sizes, strict=True):
        page.paragraph(dice, dice.font("sans", size, size), ink, (16, top, 404, top + 80))
    return page


def tiny_text(dice: Dice) -> Canvas:
    return _blocks(dice, (6, 7))


def small_text(dice: Dice) -> Canvas:
    return _blocks(dice, (8, 9))


def size_range(dice: Dice) -> Canvas:
    page, ink, y = Canvas(800, 640), dice.dark(), 10
    for size in dice.sample([10, 14, 20, 32, 52, 96, 200], 7):
        font = dice.font("sans" if size < 20 else "sans serif", size, size)
        y += round(0.9 * size) + 6
        page.text(dice.randint(20, 46), y, dice.line(font, min(730, 40 * size)), font, ink)
        y += round(0.3 * size) + 6
    return page


def hairline(dice: Dice) -> Canvas:
    return Canvas(640, 320).paragraph(dice, dice.font("thin", 23, 29))


def dots_and_punctuation(dice: Dice) -> Canvas:
    leading = dice.uniform(1.18, 1.28)
    return Canvas(720, 340).paragraph(dice, dice.body(20, 26), leading=leading, word=dice.dotted)


def lone_digit(dice: Dice) -> Canvas:
    page, digit = Canvas(640, 480), dice.choice("0123456789")
    page.text(dice.randint(40, 580), dice.randint(70, 440), digit, dice.body(22, 44))
    return page


def single_char(dice: Dice) -> Canvas:
    page, font = Canvas(260, 260, dice.pale()), dice.font("chinese chinese-bold", 90, 160)
    page.text(40, 190, dice.choice("湖桃静街晚村树散咖船情路林的"), font, dice.dark())
    return page.trimmed(dice.randint(3, 7))


def single_line(dice: Dice) -> Canvas:
    page, font = Canvas(640, 100), dice.body(22, 38)
    page.text(20, 60, dice.line(font, dice.randint(380, 580)), font)
    return page.trimmed(dice.randint(1, 2))


def bars(dice: Dice) -> Canvas:
    page, ink = Canvas(800, 560, dice.pale()), dice.dark()
    among = "".join(dice.chinese(1) + bar for bar in dice.sample("一二三", 3))
    rows = [
        ("".join(dice.sample("一二三", 3)), "chinese-bold"),
        (dice.chinese(1) + among, "chinese"),
        (" ".join(dice.sample(["11", "l", "Ill", "I", "1", "II", "ll"], 5)), "sans"),
        ("I {} {} 1 {}".format(*dice.sample(["will", "till", "fill", "lilt", "mill"], 3)), "sans"),
    ]
    for row, (text, style) in enumerate(rows):
        page.text(dice.randint(28, 70), 112 + 131 * row, text, dice.font(style, 60, 82), ink)
    return page


def counters(dice: Dice) -> Canvas:
    paper, ink = dice.pale(), dice.dark()
    page = Canvas(800, 600, paper)
    page.panel((0, 390, 800, 600), ink)
    latin, chinese = "O8BD069QR", "回国目园田品圆"
    rows = [
        (150, dice.sample(latin, 5), "bold", ink),
        (330, dice.sample(chinese, 4), "chinese-bold", ink),
        (545, dice.sample(chinese, 2) + dice.sample(latin, 3), "chinese-bold", paper),
    ]
    for y, chars, style, colour in rows:
        page.text(dice.randint(35, 110), y, "".join(chars), dice.font(style, 110, 145), colour)
    return page


def outline_font(dice: Dice) -> Canvas:
    page = Canvas(760, 420, dice.colour((0.4, 0.7), (0.55, 0.75)))
    page.paint(page.ramp(dice.uniform(0, 360)), dice.colour((0.4, 0.8), (0.4, 0.7)))
    page.pixels += 12 * dice.noise(page.mask.shape, 110)
    pairs = [(WHITE, BLACK), ((255, 225, 45), dice.dark()), (dice.dark(), WHITE)]
    for row, (fill, edge) in enumerate(dice.sample(pairs, 3)):
        font = dice.font("chinese-bold" if row == 1 else "bold", 50, 66)
        text = dice.chinese(dice.randint(6, 9)) if row == 1 else dice.line(font, 620)
        outline = edge, dice.uniform(2.5, 4)
        page.text(380, 105 + 128 * row, text, font, fill, align=0.5, outline=outline)
    return page
