"""Draws cases on a `Page`, for scripts that need shaping and for bent and turned lines."""

import re
from collections.abc import Iterable, Sequence

from bench.cases.canvas import Canvas
from bench.cases.dice import ENGLISH, Dice
from training.drawing.chance import BLACK, Colour
from training.drawing.fonts import characters, faces
from training.drawing.glyphs import Font
from training.drawing.page import Line, Page
from training.drawing.prose import rows
from training.drawing.strips import Box
from training.drawing.wording import SCRIPTS, vocabulary
from training.drawing.writer import Writer

_UNUSUAL = re.compile(
    "Bold|Italic|Oblique|Light|Narrow|Smiley|Purisa|Garamond|OldSt|FreeMono|MonoPS"
)


def ordinary(dice: Dice, style: str, smallest: int, largest: int) -> Font:
    """An upright face of regular weight."""
    face = dice.choice([face for face in faces(style) if not _UNUSUAL.search(face)])
    return Font(face, dice.randint(smallest, largest), scale=3)


def writer(
    dice: Dice, smallest: int, largest: int, script: str = "english", words: Sequence[str] = ()
) -> Writer:
    """Plain words of a script, in an ordinary font."""
    system = SCRIPTS[script]
    font = ordinary(dice, system.style, smallest, largest)
    words = words or (ENGLISH if script == "english" else vocabulary(system.locales.split()[0]))
    stock = [word for word in words if characters(font.face).issuperset(word)]
    return Writer(dice, system, font, stock, marks=0, figures=0)


def fill(page: Page, pen: Writer, box: Box, leading: float, ink: Colour = BLACK) -> list[Line]:
    """Fill a box with lines that start at the side on which the script starts."""
    align = int(pen.script.rtl)
    return [
        page.write(pen.line(box[2] - box[0]), box[2 * align], y, ink, align=align)
        for y in rows(box, pen.size, leading)
    ]


def finished(page: Page, ignored: Iterable[Box] = ()) -> Canvas:
    """The page as a case, with boxes that are tight around the mask."""
    case = Canvas(page.width, page.height)
    case.pixels[:] = page.pixels
    case.record(page)
    case.lines += [{"box": [*map(round, box)], "text": "", "ignore": True} for box in ignored]
    return case
