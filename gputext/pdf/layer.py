"""A result as the elements from which OCRmyPDF draws a page's hidden text.

Points and directions are complex numbers, x + yj in pixels.
"""

import cmath
import math

from ocrmypdf import Baseline, BoundingBox, OcrClass, OcrElement

from gputext.results.boxes import Boxes, bands_of
from gputext.results.geometry import grouped
from gputext.results.result import Result

_BASELINE = 0.3  # of a line's height, under its middle
_LEVEL = 0.005  # the slope under which OCRmyPDF draws a line level
_STRAIGHT = 0.25  # of its height, by which a line may sag and still be drawn straight


def text_layer(result: Result) -> OcrElement:
    """The lines in reading order. One that bends is drawn word by word."""
    elements: list[OcrElement] = []
    members = grouped(result.words.parent, len(result.lines))
    for line, own in zip(result.lines, members, strict=True):
        words, (_, _, length, height, bend) = result.words[own], line.band[0]
        is_straight = abs(math.radians(bend)) * length / 8 < _STRAIGHT * height
        elements += [_line(line, words)] if is_straight else map(_line, words, words)
    page = BoundingBox(0, 0, *result.shape[::-1])
    return OcrElement(OcrClass.PAGE, page, children=elements, dpi=result.dpi and result.dpi[0])


def _line(line: Boxes, words: Boxes) -> OcrElement:
    """OCRmyPDF takes its font's size from a box, so each box is given as it is before the skew."""
    x, y, length, height, _ = line.band[0].tolist()
    quarters = round(line.angle.item() / 90)
    slope = math.tan(math.radians(line.angle.item() - 90 * quarters))
    slope = slope if abs(slope) >= _LEVEL else 0
    axis = 1j**quarters
    direction = axis * cmath.exp(1j * math.atan(slope))

    def box(start: float, end: float, rise: float) -> BoundingBox:
        foot = complex(x, y) + direction * complex(start, _BASELINE * height)
        far = foot + axis * complex(end - start, -rise)
        (left, right), (top, bottom) = sorted([foot.real, far.real]), sorted([foot.imag, far.imag])
        return BoundingBox(left, top, right, bottom)

    return OcrElement(
        OcrClass.LINE,
        box(-length / 2, length / 2, height),
        children=[
            OcrElement(OcrClass.WORD, box(start, end, 0), text=text)
            for text, start, end in _spaced_words(line, words)
        ],
        baseline=Baseline(slope),
        textangle=-90 * quarters,
    )


def _spaced_words(line: Boxes, words: Boxes) -> list[tuple[str, float, float]]:
    """Each one's text and ends along the line. Those with no space between them are made one."""
    middles, _ = bands_of(line).locate(*words.band[:, :2].T)
    spaced: list[tuple[str, float, float]] = []
    (rest,) = line.text or [""]
    for text, middle, length in zip(words.text or (), middles, words.band[:, 2], strict=True):
        if not text:
            continue
        start, end = float(middle - length / 2), float(middle + length / 2)
        if spaced and rest.startswith(text):
            first, left, right = spaced[-1]
            spaced[-1] = first + text, min(left, start), max(right, end)
        else:
            spaced.append((text, start, end))
        rest = rest.lstrip().removeprefix(text)
    return spaced
