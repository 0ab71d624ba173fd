"""Real pages from Debian's manuals and journals' samples, with their text layers as the truth."""

import ctypes
import math
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from training.drawing import damage
from training.drawing.chance import Chance
from training.drawing.page import Page
from training.rendering.truth import Mark, Tracing
from training.split import held_out_pdf

MANUALS = {
    f"debian-reference-{tongue}": Path(f"/usr/share/debian-reference/debian-reference.{tongue}.pdf")
    for tongue in ("en", "de", "ja", "zh-cn")
} | {"developers-reference": Path("/usr/share/developers-reference/developers-reference.pdf")}
PAPERS = {"texlive-publishers-doc": Path("/usr/share/doc/texlive-doc/latex")}

_AREA = 800_000  # pixels in a window
_WIDEST_GAP = 1.1  # ems. TeX's spaces stay under it, and its tables' cells are further apart
_FEWEST_CHARS = 500
_TRIES = 6  # pages of a paper, of which the one with the most digits is taken: it has the tables
_LEADER = re.compile(r"(\. ?){5,}")  # the dots in a table of contents are not text
_SOURCE_LISTING = re.compile(r"\\(def|newcommand|let|fi)\b")


def manual(chance: Chance) -> Page:
    document = pdfium.PdfDocument(chance.choice(list(MANUALS.values())))
    return _shown(document[chance.randrange(len(document))], chance)


def paper(chance: Chance) -> Page:
    while True:
        document = pdfium.PdfDocument(chance.choice(_papers()))
        sheets = [document[chance.randrange(len(document))] for _ in range(_TRIES)]
        texts = {sheet: sheet.get_textpage().get_text_range() for sheet in sheets}
        usable = [
            sheet
            for sheet, text in texts.items()
            if len(text) >= _FEWEST_CHARS and len(_SOURCE_LISTING.findall(text)) < 3
            if not sheet.get_rotation() and sheet.get_bbox()[:2] == (0, 0)
        ]
        if usable:
            fullest = max(usable, key=lambda sheet: len(re.findall(r"\s\d", texts[sheet])))
            return _shown(chance.choice([fullest, usable[0]]), chance)


@cache
def _papers() -> list[Path]:
    files = (path for folder in PAPERS.values() for path in sorted(folder.rglob("*.pdf")))
    return [path for path in files if not held_out_pdf(path)]


def _shown(sheet: pdfium.PdfPage, chance: Chance) -> Page:
    """As print, as a screen shows it, or as a scan."""
    view = chance.pick({"print": 3, "screen": 4, "scan": 3})
    dpi = {"print": (110, 240), "screen": (66, 110), "scan": (110, 200)}[view]
    page = _window(sheet, chance.spread(*dpi) / 72, chance)
    if view != "scan":
        return page
    page = page.turned(chance.uniform(-2.5, 2.5), whole=False)
    if chance.maybe(0.3):
        damage.scanned(page, chance)
    else:
        damage.copied(page, chance)
    return page


def _window(sheet: pdfium.PdfPage, scale: float, chance: Chance) -> Page:
    """It is as wide as the text, so that few lines are cut."""
    width, height = (math.ceil(side * scale) for side in sheet.get_size())
    stretch = np.divide((width, -height), sheet.get_size())
    marks = list(_marks(sheet, stretch, height))
    boxes = np.array([mark.box for mark in marks] or [(0, 0, width, height)])
    left = int(np.clip(boxes[:, 0].min() - 30 * scale, 0, width // 4))
    columns = int(np.clip(boxes[:, 2].max() + 30 * scale, 3 * width // 4, width)) - left
    rows = min(_AREA // columns, height)
    top = int(np.clip(chance.choice(boxes[:, 1].tolist()) - rows / 2, 0, height - rows))

    def render() -> np.ndarray:
        bitmap = pdfium.PdfBitmap.new_native(columns, rows, raw.FPDFBitmap_BGR)
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, columns, rows)
        raw.FPDF_RenderPageBitmap(bitmap, sheet, -left, -top, width, height, 0, 0)
        return bitmap.to_numpy()[..., ::-1].copy()

    for figure in _unlabelled_figures(sheet):
        raw.FPDFPageObj_SetIsActive(figure, False)
    pixels = render()
    for item in sheet.get_objects([raw.FPDF_PAGEOBJ_TEXT]):
        raw.FPDFTextObj_SetTextRenderMode(item, raw.FPDF_TEXTRENDERMODE_INVISIBLE)
    tracing = Tracing(pixels, render())
    seen = [mark for mark in marks if top - mark.size < mark.baseline < top + rows + mark.size]
    tracing.add([mark for mark in seen if mark.level], -left, -top, widest=_WIDEST_GAP)
    for mark in seen:
        if not mark.level:
            tracing.ignore(np.subtract(mark.box, (left, top) * 2))
    for line in tracing.page.lines:  # a lone bracket or bullet may count either way
        line.ignore |= not any(map(str.isalnum, line.strip.text))
    tracing.ignore_overlaps()
    return tracing.page


def _marks(sheet: pdfium.PdfPage, stretch: np.ndarray, height: int) -> Iterator[Mark]:
    letters, x, y = sheet.get_textpage(), ctypes.c_double(), ctypes.c_double()
    codes = (raw.FPDFText_GetUnicode(letters, index) for index in range(letters.count_chars()))
    text = "".join(chr(min(code, 0x10FFFF)) for code in codes).replace("\x02", "-")
    text = _LEADER.sub(lambda dots: " " * len(dots[0]), text)
    matrix = raw.FS_MATRIX()
    for index, char in enumerate(text):
        if char.isspace():
            continue
        raw.FPDFText_GetCharOrigin(letters, index, x, y)
        raw.FPDFText_GetMatrix(letters, index, matrix)
        x0, y1, x1, y0 = np.tile(stretch, 2) * letters.get_charbox(index) + (0, height) * 2
        points = raw.FPDFText_GetFontSize(letters, index) * math.hypot(matrix.a, matrix.b)
        yield Mark(
            " " * text[index - 1].isspace() + (char if char.isprintable() else "\ufffd"),
            (x0, y0, x1, y1),
            height + y.value * stretch[1],
            max(points * stretch[0], (y1 - y0) / 2),
            level=matrix.a > 100 * abs(matrix.b),
        )


def _unlabelled_figures(sheet: pdfium.PdfPage) -> Iterator[pdfium.PdfObject]:
    """Those whose lettering, if they have any, is not in the text layer."""
    yield from sheet.get_objects([raw.FPDF_PAGEOBJ_IMAGE])
    for form in sheet.get_objects([raw.FPDF_PAGEOBJ_FORM], max_depth=1):
        if not any(sheet.get_objects([raw.FPDF_PAGEOBJ_TEXT], form=form.raw)):
            yield form
