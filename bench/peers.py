"""The finders that gputext is compared with, each with its own defaults and on one thread.

Each takes a uint8 (H, W, 3) RGB array. They need the extra `bench`, and the `tesseract` program.
"""

import os
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from PIL import Image

SPARSE_TEXT = "--psm 11"  # Tesseract's mode for text anywhere in a picture
SAUVOLA_WINDOW = 75  # doxapy's default
_LINE = 4  # the level of a line in Tesseract's table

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
    is_word, is_line = np.array(texts) != "", np.array(table["level"]) == _LINE
    # A line's row comes before the rows of its words.
    with_words = np.unique(is_line.cumsum()[is_word]) - 1
    return Found(words=boxes[is_word], lines=boxes[is_line][with_words], text=" ".join(texts))


def tesseract_lines(image: np.ndarray) -> list[np.ndarray]:
    """The outline of each line's words, in the order of Tesseract's own page layout."""
    import pytesseract

    table, lines = pytesseract.image_to_data(image, output_type="dict"), []
    keys = "level", "text", "left", "top", "width", "height"
    for level, text, x, y, width, height in zip(*map(table.get, keys), strict=True):
        if level == _LINE:
            lines.append(([], []))
        elif str(text).strip():
            lines[-1][0].extend([(x, y), (x + width, y)])
            lines[-1][1].extend([(x, y + height), (x + width, y + height)])
    return [np.array(top + bottom[::-1]) for top, bottom in lines if top]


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


@cache
def _rapidocr(enlarges: bool) -> Any:
    import cv2

    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    from rapidocr import RapidOCR

    cv2.setNumThreads(1)
    params = {"Global.log_level": "error", "EngineConfig.onnxruntime.intra_op_num_threads": 1}
    return RapidOCR(params=params if enlarges else params | {"Det.limit_side_len": 32})


def ppocr(image: np.ndarray, side: int | None = None) -> Found:
    """PP-OCRv6's small detector, which gives lines only. Its score is that of its best line.

    With `side`, the image is shrunk to that length, and is not enlarged again.
    """
    import cv2
    from rapidocr.utils.process_img import ResizeImgError

    bgr, shape = np.ascontiguousarray(image[..., ::-1]), np.array(image.shape[1::-1])
    size = (shape * min((side or np.inf) / shape.max(), 1)).round().clip(1).astype(int)
    if side:
        bgr = cv2.resize(bgr, size.tolist(), interpolation=cv2.INTER_AREA)
    try:
        found = _rapidocr(side is None)(bgr, use_cls=False, use_rec=False)
    except ResizeImgError:  # it shrinks a long strip to no height, and so finds nothing in it
        found = None
    if found is None or found.boxes is None:
        return Found(lines=np.zeros((0, 4), int), polygons={"lines": []}, score=0.0)
    corners = found.boxes * (shape / size)
    return Found(
        lines=np.hstack([corners.min(axis=1), corners.max(axis=1)]).round().astype(int),
        polygons={"lines": list(corners)},
        score=float(max(found.scores)),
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


PEERS = {
    "tesseract": tesseract,
    "pp-ocr": ppocr,
    "pp-ocr-480": partial(ppocr, side=480),
    "isauvola": isauvola,
}
