"""Draws cases with the training images' typesetter, which shapes, turns and bends text."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import cv2
import numpy as np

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
    case.pixels[:], case.mask = page.pixels, page.mask
    for row in page.truth():
        case.lines.append(_tight(row, case.mask))
        if "words" in row:
            case.lines[-1]["words"] = [_tight(word, case.mask) for word in row["words"]]
    case.lines += [{"box": [*map(round, box)], "text": "", "ignore": True} for box in ignored]
    return case


def _tight(row: dict[str, Any], mask: np.ndarray) -> dict[str, Any]:
    x0, y0, x1, y1 = row["box"]
    inside = np.zeros((y1 - y0, x1 - x0), np.uint8)
    cv2.fillPoly(
        inside, [np.int32(16 * np.subtract(row["polygon"], (x0 + 0.5, y0 + 0.5)))], 1, 8, 4
    )
    x, y, width, height = cv2.boundingRect(inside & mask[y0:y1, x0:x1])
    box = [x0 + x, y0 + y, x0 + x + width, y0 + y + height] if width else row["box"]
    return {"box": box, "text": row["text"], "ignore": False}
