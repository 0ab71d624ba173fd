"""Windows on the pages of Debian's manuals, rendered by PDFium."""

import ctypes
import math
import re
from functools import cache
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from training.drawing.chance import Chance
from training.drawing.page import Page
from training.rendering.truth import Mark, Tracing

MANUALS = {
    f"debian-reference-{tongue}": Path(f"/usr/share/debian-reference/debian-reference.{tongue}.pdf")
    for tongue in ("en", "de", "ja", "zh-cn")
} | {"developers-reference": Path("/usr/share/developers-reference/developers-reference.pdf")}
AREA = 450_000  # in pixels
MARGIN = 25  # of the paper that is left out on each side, in points
_LEADER = re.compile(r"(\. ?){5,}")  # the dots in a table of contents are not text
_document = cache(pdfium.PdfDocument)


def manual(chance: Chance) -> Page:
    """A window as wide as the text, so that few lines are cut."""
    document = _document(chance.choice(list(MANUALS.values())))
    sheet = document[chance.randrange(len(document))]
    scale = chance.spread(55, 200) / 72
    width, height = (math.ceil(side * scale) for side in sheet.get_size())
    across, down = width / sheet.get_width(), height / sheet.get_height()
    left = round(MARGIN * scale)
    rows = min(AREA // (width - 2 * left), height)
    top = round(chance.triangular(0, 1, 0.2) * (height - rows))

    def render() -> np.ndarray:
        bitmap = pdfium.PdfBitmap.new_native(width - 2 * left, rows, raw.FPDFBitmap_BGR)
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, bitmap.width, rows)
        raw.FPDF_RenderPageBitmap(bitmap, sheet, -left, -top, width, height, 0, 0)
        return bitmap.to_numpy()[..., ::-1].copy()

    def in_pixels(x0: float, y0: float, x1: float, y1: float) -> tuple[float, ...]:
        floor = height - top
        return x0 * across - left, floor - y1 * down, x1 * across - left, floor - y0 * down

    letters, marks = sheet.get_textpage(), []
    text = "".join(chr(raw.FPDFText_GetUnicode(letters, i)) for i in range(letters.count_chars()))
    text = _LEADER.sub(lambda dots: " " * len(dots[0]), text.replace("\x02", "-"))
    x, y = ctypes.c_double(), ctypes.c_double()
    for index, char in enumerate(text):
        if char.isspace():
            continue
        raw.FPDFText_GetCharOrigin(letters, index, x, y)
        baseline = height - top - y.value * down
        size = raw.FPDFText_GetFontSize(letters, index) * scale
        if -size < baseline < rows + size:
            word = " " * text[index - 1].isspace() + (char if char.isprintable() else "\ufffd")
            marks.append(Mark(word, in_pixels(*letters.get_charbox(index)), baseline, size))
    pixels = render()
    for item in sheet.get_objects([raw.FPDF_PAGEOBJ_TEXT]):
        raw.FPDFTextObj_SetTextRenderMode(item, raw.FPDF_TEXTRENDERMODE_INVISIBLE)
    tracing = Tracing(pixels, render())
    tracing.add(marks)
    for picture in sheet.get_objects([raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_FORM], max_depth=1):
        tracing.ignore(in_pixels(*picture.get_bounds()))
    sheet.close()
    return tracing.page
