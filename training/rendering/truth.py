"""From a renderer's boxes, and its picture with and without the text, to a page with truth."""

import re
from collections.abc import Iterable, Iterator
from itertools import combinations, pairwise
from typing import NamedTuple

import cv2
import numpy as np

from training.drawing.page import Line, Page
from training.drawing.placing import band
from training.drawing.strips import EDGE, Box, Strip, ink_box

WIDEST_GAP = 1.5  # in ems; a wider one ends a line
LEAST_HEIGHT = 5
_RULE_CONTRAST = 50
_SQUARE = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
_RTL = re.compile("[\u0590-\u06ff]")
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")
_NO_COVER = np.zeros((0, 0), np.uint8)


class Mark(NamedTuple):
    """A character or more, in pixels. Its text starts with a space if it starts a word."""

    text: str
    box: Box
    baseline: float
    size: float
    level: bool = True


class Tracing:
    """Builds a `page` from RGB `pixels`, and the same picture `bare` of text."""

    def __init__(self, pixels: np.ndarray, bare: np.ndarray) -> None:
        self.page = Page(pixels.shape[1], pixels.shape[0], pixels)
        inked, paper = (cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in (pixels, bare))
        self._change, self._paper = inked.astype(np.float32) - paper, paper

    def add(
        self,
        marks: Iterable[Mark],
        x: float = 0,
        y: float = 0,
        angle: float = 0,
        widest: float = WIDEST_GAP,
    ) -> None:
        """Add marks in reading order, whose axes start at x, y and are turned anticlockwise."""
        frame = cv2.getRotationMatrix2D((0, 0), angle, 1)
        frame[:, 2] = x, y
        for line in _lines(marks, widest):
            ruled = [
                at for at in range(1, len(line)) if self._is_ruled(*line[at - 1 : at + 1], x, y)
            ]
            for start, end in pairwise([0, *ruled * (angle == 0), len(line)]):
                self._trace(line[start:end], frame)

    def ignore_overlaps(self) -> None:
        """Where lines lie over one another, as in a formula, neither is truth enough."""
        for one, other in combinations(self.page.lines, 2):
            polygons = np.float32(one.polygon), np.float32(other.polygon)
            if cv2.intersectConvexConvex(*polygons)[0] > min(map(cv2.contourArea, polygons)) / 3:
                one.ignore = other.ignore = True

    def _is_ruled(self, before: Mark, after: Mark, x: float, y: float) -> bool:
        """Whether an upright rule stands between two marks."""
        edges = before.box[2] + x, after.baseline - after.size + y, after.box[0] + x
        left, top, right = (max(round(edge), 0) for edge in edges)
        between = self._paper[top : top + round(after.size), left:right].astype(int)
        return between.size > 0 and bool((between.max(0) < between.max() - _RULE_CONTRAST).any())

    def ignore(self, box: Box) -> None:
        """Mark an area whose truth is unknown."""
        strip = Strip(_NO_COVER, (0, 0), 0, "", 0, None)
        self.page.lines.append(Line(strip, band(box), [], 0, 0, ignore=True))

    def _trace(self, marks: list[Mark], frame: np.ndarray) -> None:
        whole = _union(mark.box for mark in marks)
        corner = np.floor(whole[:2])
        extent = np.maximum(np.ceil(whole[2:]) - corner, 1).astype(int).tolist()
        frame = np.column_stack([frame[:, :2], frame @ (*corner, 1)])

        def placed(box: Box) -> np.ndarray:
            return band(box) @ frame[:, :2].T + frame[:, 2]

        # OpenCV counts from the middle of the first pixel, and polygons from its corner.
        centred = np.column_stack([frame[:, :2], frame @ (0.5, 0.5, 1) - 0.5])
        how = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
        level = cv2.warpAffine(self._change, centred, extent, flags=how)
        contrast = float(level.flat[np.abs(level).argmax()])
        if not contrast:  # it is hidden, or is in a font that the renderer cannot hide
            self.ignore((*placed((0, 0, *extent)).min(0), *placed((0, 0, *extent)).max(0)))
            return
        cover = (255 * level / contrast).clip(0, 255).astype(np.uint8)
        self._keep_ink(placed((0, 0, *extent)), contrast)
        words = []
        for text, box in _words(marks):
            start, stop = (max(round(x - corner[0]), 0) for x in box[::2])
            if cover[:, start:stop].any():
                words.append((text, ink_box(cover[:, start:stop], start)))
        text = "".join(mark.text for mark in marks).strip()
        box = _union([ink_box(cover), *(box for _, box in words)])
        square = len(_SQUARE.findall(text)) > len(text) / 4
        if _SQUARE.search(text) or _UNSPACED.search(text):
            words = []
        size, polygon = max(mark.size for mark in marks), placed(box)
        strip = Strip(cover, (0, 0), 0, text, size, words, (), bool(_RTL.search(text)), square)
        expected = placed(whole - np.tile(corner, 2))
        cut = expected.min() < -1 or (expected - 1 > self.page.size).any()
        ignore = bool(cut or box[3] - box[1] < LEAST_HEIGHT)
        polygons = [placed(box) for _, box in words]
        self.page.lines.append(Line(strip, polygon, polygons, size, contrast, ignore))

    def _keep_ink(self, polygon: np.ndarray, contrast: float) -> None:
        x0, y0 = np.floor(polygon.min(0)).clip(0).astype(int)
        x1, y1 = np.ceil(polygon.max(0)).clip(0).astype(int)
        window = np.s_[y0:y1, x0:x1]
        self.page.cover[window][255 * self._change[window] / contrast >= EDGE] = 255


def _union(boxes: Iterable[Box]) -> Box:
    x0, y0, x1, y1 = zip(*boxes, strict=True)
    return min(x0), min(y0), max(x1), max(y1)


def _lines(marks: Iterable[Mark], widest: float) -> Iterator[list[Mark]]:
    """Superscripts and subscripts stay in their line, whose baseline is its largest mark's."""
    line: list[Mark] = []
    left = right = 0.0
    for mark in marks:
        if line:
            largest = max(line, key=lambda each: round(each.size))
            size, step = max(mark.size, largest.size), abs(mark.baseline - largest.baseline)
            if max(mark.box[0] - right, left - mark.box[2]) > widest * size or step > 0.6 * size:
                yield line
                line = []
        if not line:
            left, right = mark.box[::2]
        left, right = min(left, mark.box[0]), max(right, mark.box[2])
        line.append(mark)
    if line:
        yield line


def _words(marks: list[Mark]) -> list[tuple[str, Box]]:
    words: list[tuple[str, Box]] = []
    for mark in marks:
        if words and not mark.text.startswith(" "):
            text, box = words[-1]
            words[-1] = text + mark.text, _union([box, mark.box])
        else:
            words.append((mark.text.strip(), mark.box))
    return words
