"""Cases in which the ink changes, or something else crosses it. Truth is in reading order."""

import itertools

from bench.cases.canvas import Canvas
from bench.cases.dice import CHINESE, Dice
from bench.cases.sheets import fill, finished, writer
from training.drawing import backdrops, ornaments
from training.drawing.chance import BLACK, WHITE, mixed
from training.drawing.glyphs import Font
from training.drawing.page import Page
from training.drawing.prose import rows
from training.drawing.strips import Piece, ink_box, plain, typeset

_BOLD = "DejaVuSans-Bold.ttf", "LiberationSans-Bold.ttf", "NotoSans-Bold.ttf"
_SUBTITLE = "DejaVuSans.ttf", "LiberationSans-Regular.ttf", "Roboto-Medium.ttf", *_BOLD


def outlined_subtitles(dice: Dice) -> Canvas:
    page = Page(640, 300, (dice.randint(110, 180),) * 3)
    page.pixels[150:] = backdrops.wash(dice, 640, 150, [dice.pale(), dice.dark()], 12)
    pen = writer(dice, 26, 34).with_font(face=dice.choice(_SUBTITLE))
    outline = BLACK, dice.uniform(1.8, 3)
    for y in 60, 108, 212, 260:
        page.write(pen.line(570), 320, y, WHITE, align=0.5, outline=outline)
    return finished(page)


def busy_subtitles(dice: Dice) -> Canvas:
    page = Page(560, 280, dice.colour())
    backdrops.shapes(page, dice, 250)
    behind = plain(dice.word().upper(), Font(dice.choice(_BOLD), dice.randint(48, 60)))
    left, top = 280 - behind.cover.shape[1] // 2, 188
    page.paint(behind.cover, dice.vivid(), left, top)
    chinese = writer(dice, 21, 26, "chinese", CHINESE).with_font(face="NotoSansCJK-Bold.ttc")
    english = writer(dice, 19, 24).with_font(face=dice.choice(_SUBTITLE))
    for pen, y, width in (chinese, 228, 320), (english, 261, 470):
        page.write(pen.line(width), 280, y, WHITE, align=0.5, outline=(BLACK, 2))
    return finished(page, [(*ink_box(behind.cover, left, top)[:3], page.lines[0].box[1])])


def coloured_words(dice: Dice) -> Canvas:
    def bright() -> tuple[int, int, int]:
        return dice.colour((0.55, 0.8), (0.95, 1))

    page, font = Page(720, 320, dice.colour((0.3, 0.7), (0.1, 0.17))), Font(dice.choice(_BOLD), 40)
    title = [
        Piece(char, font, 14 * (not place), colour=bright())
        for word in dice.words(2).title().split()
        for place, char in enumerate(word)
    ]
    page.write(typeset(title), 35, 66, WHITE)
    english, chinese = writer(dice, 22, 28), writer(dice, 24, 29, "chinese", CHINESE)
    for pen, y in (english, 125), (english, 171), (english, 217), (chinese, 275):
        pieces = pen.pieces(650, 9)
        place = dice.randrange(1, len(pieces) - 1)
        pieces[place] = pieces[place]._replace(colour=bright())
        page.write(pen.set(pieces), 35, y, WHITE)
    return finished(page)


def strikethrough(dice: Dice) -> Canvas:
    page, pen = Page(680, 360), writer(dice, 20, 25)
    for row, y in enumerate(rows((0, 22, 0, 350), pen.size, 42 / pen.size)):
        price = plain(f"${dice.uniform(100, 999):.2f}", pen.font)
        ink = (130, 130, 130) if row == 7 else BLACK
        line = page.write(price if row > 5 else pen.line(620), 28, y, ink)
        if row not in (2, 5):
            ornaments.strike(page, dice, line, y, (210, 30, 30) if row == 3 else ink)
    return finished(page)


def stamp_over_text(dice: Dice) -> Canvas:
    page, pen = Page(640, 360), writer(dice, 19, 24, "chinese", CHINESE)
    lines = fill(page, pen, (40, 28, 590, 345), dice.uniform(1.7, 1.9), (25, 25, 25))
    x, y, radius = dice.randint(230, 400), dice.randint(150, 210), dice.randint(85, 110)
    ornaments.seal(page, pen, x, y, radius)
    # Between the lines, the seal's own lettering may fairly be taken for text.
    gaps = [(above.box[3], below.box[1]) for above, below in itertools.pairwise(lines)]
    near = [(top, bottom) for top, bottom in gaps if y - radius < bottom and top < y + radius]
    return finished(page, [(x - radius, top, x + radius, bottom) for top, bottom in near])


def watermark(dice: Dice) -> Canvas:
    page, pen = Page(720, 420), writer(dice, 16, 21)
    fill(page, pen, (40, 28, 680, 405), dice.uniform(1.45, 1.65), mixed(BLACK, WHITE, 0.05))
    large = Font(dice.choice(_BOLD), dice.randint(85, 110))
    word = dice.choice([word for word in pen.stock if 5 <= len(word) <= 7])
    ornaments.watermark(page, dice, plain(word.upper(), large))
    return finished(page)
