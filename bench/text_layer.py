"""The truth of a PDF page: the runs of its text layer, in the order in which it draws them.

A run is the characters that follow one another on a baseline, up to a gap of one em or a rule.
Places are complex numbers, x + yj, in points from the page's upper left corner.
"""

import ctypes
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

_ZOOM = 2  # pixels a point, in which letters and rules are looked for
_VISIBLE, _RULE = 40, 60  # grey levels of contrast
_LEGIBLE = 4  # points in the tallest letter of a run that counts


class Char(NamedTuple):
    index: int
    counts: bool  # a letter or a digit
    after_space: bool
    left: float
    right: float
    baseline: float
    em: float
    middle: complex
    height: float


@dataclass
class Run:
    chars: list[Char] = field(default_factory=list)

    def __len__(self) -> int:
        return self.chars[-1].index - self.chars[0].index + 1

    @property
    def start(self) -> Char:
        return self.chars[0]

    @property
    def right(self) -> float:
        return max(char.right for char in self.chars)

    def words(self) -> list[list[complex]]:
        """The middles of each word's letters and digits."""
        words: list[list[complex]] = [[]]
        for char in self.chars:
            words += [[]] if char.after_space else []
            words[-1] += [char.middle] if char.counts else []
        return [*filter(None, words)]

    def leads_to(self, char: Char) -> bool:
        """Whether a character lies further along the same row."""
        level = abs(char.baseline - self.start.baseline) < 0.55 * self.start.em
        return level and char.left > self.right - self.start.em


class TextLayer:
    """The `runs` of a PDF's first page, and the `middles` of all its characters, level or not."""

    def __init__(self, path: Path) -> None:
        page = pdfium.PdfDocument(path)[0]
        text, (left, _, _, top) = page.get_textpage(), page.get_bbox()
        boxes = np.reshape([*map(text.get_charbox, range(text.count_chars()))], (-1, 4))
        boxes = (boxes[:, [0, 3, 2, 1]] - [left, top] * 2) * ([1, -1] * 2)
        self.middles = (boxes[:, :2] + boxes[:, 2:]) @ [0.5, 0.5j]
        chars = [*self._level_chars(text, boxes, top, _grey(page))]
        for item in page.get_objects([raw.FPDF_PAGEOBJ_TEXT]):
            raw.FPDFTextObj_SetTextRenderMode(item, raw.FPDF_TEXTRENDERMODE_INVISIBLE)
        self._without_text, runs = _grey(page), [Run()]
        for char in chars:
            last = runs[-1]
            near = last.chars and last.leads_to(char) and char.left - last.right < char.em
            if not near or self.is_ruled(last, char):
                runs.append(Run())
            runs[-1].chars.append(char)
        self.runs = [
            run for run in runs if any(own.counts and own.height >= _LEGIBLE for own in run.chars)
        ]

    def is_ruled(self, run: Run, char: Char) -> bool:
        """Whether an upright rule stands between a run and a later character."""
        foot, em = run.start.baseline, run.start.em
        gap = _window(self._without_text, (run.right, foot - 0.8 * em, char.left, foot), 0)
        return bool(gap.size) and gap.max(axis=0).min() < np.median(gap) - _RULE

    def _level_chars(
        self, text: pdfium.PdfTextPage, boxes: np.ndarray, top: float, grey: np.ndarray
    ) -> Iterator[Char]:
        x, y, spaced = ctypes.c_double(), ctypes.c_double(), False
        for index, box in enumerate(boxes.tolist()):
            sign = chr(min(raw.FPDFText_GetUnicode(text, index), 0x10FFFF))
            spaced |= sign.isspace()
            ink = _window(grey, box, 1)
            shows = ink.size and (np.ptp(ink) > _VISIBLE or not sign.isalnum())
            level = math.cos(raw.FPDFText_GetCharAngle(text, index)) > 0.999
            if shows and level and not sign.isspace():
                raw.FPDFText_GetCharOrigin(text, index, x, y)
                (_, low, _, high), height = text.get_charbox(index, loose=True), box[3] - box[1]
                em = min(max(high - low, _LEGIBLE), 3 * height + 6)  # some fonts claim too much
                place = box[0], box[2], top - y.value, em, self.middles[index], height
                yield Char(index, sign.isalnum(), spaced, *place)
                spaced = False


def _grey(page: pdfium.PdfPage) -> np.ndarray:
    return np.array(page.render(_ZOOM).to_pil().convert("L"), int)


def _window(grey: np.ndarray, box: tuple[float, ...], more: int) -> np.ndarray:
    x0, y0, x1, y1 = (max(round(_ZOOM * each), 0) for each in box)
    return grey[y0 : y1 + more, x0 : x1 + more]
