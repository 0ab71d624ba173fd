"""Cases whose meaning hangs on small or separate pieces of ink. Truth is in reading order."""

# ruff: noqa: RUF001

from dataclasses import replace

from bench.cases.canvas import Canvas
from bench.cases.dice import CHINESE, Dice
from bench.cases.sheets import fill, finished, ordinary, writer
from training.drawing.chance import mixed
from training.drawing.controls import segments
from training.drawing.fonts import faces
from training.drawing.glyphs import Font
from training.drawing.page import Page
from training.drawing.prose import rows, with_indices
from training.drawing.strips import pieces_of, plain, typeset
from training.drawing.tables import MINUS_SIGNS, signed

_LEVEL_STROKES = (
    "그 그늘 그릇 그림 드디어 느낌 스물 쓰기 크기 흐름 노을 구름 모든 오후 소식 나무 으뜸 음식"
)
_OPERATORS = (
    '{} {} ...|__{}__ -> {}|{} – {} —|"{}", {};|{} = {} - 1|- {} {}|{} ≈ 3 ÷ 4|if {} == 0|'
    "{} += {}|* {} != {}|{} <= {} :|-{} ~ {} _|'{}' => {},"
)
_PROGRAM = """\
function {}_{}(_{}) {{
  const {} = [
    "{}",
    -{number},
  ];
  for (const i of {}) {{
    if (i >= _{}) {{
      return i;
    }}
  }}
}}"""


def right_to_left(dice: Dice) -> Canvas:
    page, pen, leading = Page(720, 340), writer(dice, 21, 28, "arabic"), dice.uniform(1.7, 1.9)
    for left, right in (390, 685), (35, 325):
        fill(page, pen, (left, 22, right, 328), leading)
    return finished(page)


def thai_marks(dice: Dice) -> Canvas:
    page, pen = Page(720, 340), writer(dice, 20, 28, "thai")
    marked = [word for word in pen.stock if any("\u0e47" <= char <= "\u0e4c" for char in word)]
    pen = replace(pen, stock=marked, script=replace(pen.script, spaced=True))
    fill(page, pen, (35, 28, 685, 325), dice.uniform(1.7, 1.9), dice.dark())
    return finished(page)


def korean_strokes(dice: Dice) -> Canvas:
    page, pen = Page(720, 320), writer(dice, 22, 32, "korean", _LEVEL_STROKES.split())
    fill(page, pen, (35, 28, 685, 305), dice.uniform(1.6, 1.9))
    return finished(page)


def minus_signs(dice: Dice) -> Canvas:
    page, font = Page(640, 340), ordinary(dice, "text", 17, 24)
    signs = dice.sample(MINUS_SIGNS, 3)
    for y in rows((0, 22, 0, 325), font.size, dice.uniform(1.6, 1.9)):
        for right, minus in zip((150, 360, 570), signs, strict=True):
            page.write(plain(signed(dice, 3, dice.randint(1, 2), minus), font), right, y, align=1)
    return finished(page)


def number_columns(dice: Dice) -> Canvas:
    page, font = Page(620, 420), ordinary(dice, "text", 14, 18)
    columns = {right: dice.choice([1, 1, 2, 2, 3]) for right in range(90, 570, 95)}
    for y in rows((0, 28, 0, 290), font.size, dice.uniform(1.1, 1.25)):
        for right, digits in columns.items():
            page.write(plain(str(dice.randrange(1, 10**digits)), font), right, y, align=1)
    page.write(plain(str(dice.randint(2, 99)), font), 310, 400, align=0.5)
    return finished(page)


def operators(dice: Dice) -> Canvas:
    page, font = Page(640, 360), ordinary(dice, "mono", 17, 24)
    for row, pattern in enumerate(dice.sample(_OPERATORS.split("|"), 8)):
        page.write(plain(pattern.format(dice.word(), dice.word()), font), 40, 45 + 41 * row)
    return finished(page)


def code_braces(dice: Dice) -> Canvas:
    page, font = Page(560, 340, dice.colour((0, 0.3), (0.1, 0.16))), ordinary(dice, "mono", 14, 18)
    inks = [dice.colour((0.2, 0.55), (0.8, 0.95)) for _ in range(3)] + [(212, 212, 212)] * 3
    program = _PROGRAM.format(*(dice.word() for _ in range(7)), number=dice.randint(2, 99))
    for row, text in enumerate(program.splitlines()):
        pieces = [piece._replace(colour=dice.choice(inks)) for piece in pieces_of(text, font)]
        indent = 0.6 * font.size * (len(text) - len(text.lstrip()))
        page.write(typeset(pieces), 30 + indent, 38 + row * round(1.45 * font.size), inks[-1])
    return finished(page)


def superscripts(dice: Dice) -> Canvas:
    page, font = Page(720, 320), ordinary(dice, "text", 19, 24)
    for y in rows((0, 26, 0, 305), font.size, dice.uniform(1.65, 1.85)):
        notes = (f"{dice.words(2)}{dice.choice('^^^_')}{dice.randint(1, 15)}" for _ in range(3))
        page.write(typeset(with_indices(" ".join(notes), font)), 35, y)
    return finished(page)


def seven_segment(dice: Dice) -> Canvas:
    page = Page(560, 380, dice.pale())
    face = dice.choice([face for face in faces("segments") if "7" in face and "Light" not in face])
    glow = dice.choice([(60, 255, 90), (255, 60, 40), (255, 180, 40), (90, 200, 255)])
    for top, paper, ink in (25, (168, 178, 160), (28, 32, 28)), (200, (14, 10, 10), glow):
        page.panel((30, top, 530, top + 155), paper, 10)
        font, text = Font(face, dice.randint(70, 98)), f"{dice.uniform(100, 999):.2f}"
        segments(page, text, font, (62, top + 125), ink, mixed(paper, ink, 0.06))
    return finished(page)


def dot_matrix(dice: Dice) -> Canvas:
    page, ink = Page(720, 300, dice.pale()), dice.dark()
    time = f"{dice.randint(10, 23)}:{dice.randint(10, 59)}"
    texts = [
        f"{dice.word()[:4].upper()} {dice.randint(10, 99)} {time}",
        f"USE BY {dice.randint(1, 12):02}/{dice.randint(24, 39)}",
        f"LOT {dice.randint(10000, 99999)}",
    ]
    for y, size, text in zip((58, 135, 235), (38, 50, 74), texts, strict=True):
        size += dice.randint(-4, 6)
        font = Font("DejaVuSansMono.ttf", size, 2, 0.05, False, 10, dice.uniform(0.65, 0.85))
        page.write(plain(text, font), dice.randint(30, 55), y, ink)
    return finished(page)


def letter_spaced(dice: Dice) -> Canvas:
    page, ink, pen = Page(720, 400), dice.dark(), writer(dice, 16, 20)
    capitals = replace(pen, stock=[word.upper() for word in pen.stock if len(word) > 4])
    chinese = writer(dice, 26, 32, "chinese", CHINESE)
    titles = (capitals, 1, 1), (capitals, 0.35, 2), (chinese, 1.2, 2), (chinese, 0.5, 1)
    for row, (title, tracking, count) in enumerate(titles):
        tracking *= dice.uniform(0.8, 1.1)
        title = title.with_font(size=dice.randint(27, 33), tracking=tracking, shaped=False)
        page.write(title.line(640, count), dice.randint(35, 52), 60 + 65 * row, ink)
    fill(page, pen, (40, 295, 680, 385), 1.5, ink)
    return finished(page)
