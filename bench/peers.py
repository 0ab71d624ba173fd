"""The finders that gputext is compared with, each with its own defaults and on one thread.

Each takes a uint8 (H, W, 3) RGB array. They need the extra `bench`, and the `tesseract` program.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from PIL import Image

SPARSE_TEXT = "--psm 11"  # Tesseract's mode for text anywhere in a picture
SAUVOLA_WINDOW = 75  # doxapy's default

os.environ["OMP_THREAD_LIMIT"] = "1"  # Tesseract has no option for it


@dataclass
class Found:
    """What a finder returns; None for whatever it does not offer. `ink` is its image for OCR."""

    mask: np.ndarray | None = None
    words: np.ndarray | None = None
    lines: np.ndarray | None = None
    ink: np.ndarray | None = None
    text: str | None = None
    polygons: dict[str, Any] | None = None  # of the "words" and the "lines"
    score: float | None = None  # how surely the image holds any text


def tesseract(image: np.ndarray) -> Found:
    """Tesseract's English model: the words that it could read, their lines, and the text."""
    import pytesseract

    table = pytesseract.image_to_data(image, config=SPARSE_TEXT, output_type="dict")
    x, y, width, height = np.array([table[key] for key in ("left", "top", "width", "height")])
    boxes = np.column_stack([x, y, x + width, y + height])
    texts = [str(text).strip() for text in table["text"]]
    is_word, is_line = np.array(texts) != "", np.array(table["level"]) == 4
    # A line's row comes before the rows of its words.
    with_words = np.unique(is_line.cumsum()[is_word]) - 1
    return Found(words=boxes[is_word], lines=boxes[is_line][with_words], text=" ".join(texts))


def tesseract_reads(image: np.ndarray, language: str) -> str:
    """The text of a page that is one block, in a language as Tesseract names it."""
    import pytesseract

    return pytesseract.image_to_string(image, language, config="--psm 6")


def tesseract_turn(image: np.ndarray) -> int | None:
    """The quarter turn of a page, in degrees clockwise, by `--psm 0`; None if it cannot tell."""
    import pytesseract

    try:
        return -pytesseract.image_to_osd(image, output_type="dict")["rotate"] % 360
    except pytesseract.TesseractError as error:
        if "Too few characters" not in error.message:
            raise
        return None


class _Scores:
    """Stands in for the last step of RapidOCR's detector, to keep the scores that it drops."""

    def __init__(self, step: Callable[..., Any]) -> None:
        self._step = step
        self.highest = 0.0

    def __call__(self, *arguments: Any) -> Any:
        boxes, scores = self._step(*arguments)
        self.highest = max(scores, default=0.0)
        return boxes, scores


@cache
def _rapidocr() -> Any:
    import cv2
    from rapidocr_onnxruntime import RapidOCR

    cv2.setNumThreads(1)
    engine = RapidOCR(intra_op_num_threads=1, inter_op_num_threads=1)
    engine.text_det.postprocess_op = _Scores(engine.text_det.postprocess_op)
    return engine


def ppocr(image: np.ndarray) -> Found:
    """PP-OCRv4's trained detector, which gives lines only. Its score is that of its best line."""
    from rapidocr_onnxruntime.utils.process_img import ResizeImgError

    bgr = np.ascontiguousarray(image[..., ::-1])
    try:
        quadrilaterals, _ = _rapidocr()(bgr, use_cls=False, use_rec=False)
    except ResizeImgError:  # it shrinks a long strip to no height, and so finds nothing in it
        quadrilaterals = []
    corners = np.reshape(quadrilaterals or [], (-1, 4, 2))
    return Found(
        lines=np.hstack([corners.min(axis=1), corners.max(axis=1)]).round().astype(int),
        polygons={"lines": list(corners)},
        score=_rapidocr().text_det.postprocess_op.highest if len(corners) else 0.0,
    )


def isauvola(image: np.ndarray) -> Found:
    """The ISauvola binarisation of documents, which gives a mask only."""
    from doxapy import Binarization

    height, width = image.shape[:2]
    # doxapy writes out of bounds on an image much smaller than its window.
    padding = [(0, max(SAUVOLA_WINDOW - side, 0)) for side in (height, width)]
    grey = np.pad(np.asarray(Image.fromarray(image).convert("L")), padding, "edge")
    binary = np.empty_like(grey)
    method = Binarization(Binarization.Algorithms.ISAUVOLA)
    method.initialize(grey)
    method.to_binary(binary, {})
    return Found(mask=binary[:height, :width] == 0)


PEERS = {"tesseract": tesseract, "pp-ocr": ppocr, "isauvola": isauvola}
