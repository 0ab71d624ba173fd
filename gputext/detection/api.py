"""Finding the text of one image."""

from collections.abc import Collection
from contextlib import closing
from typing import Any

from gputext import backends
from gputext.detection import pages
from gputext.detection.pipeline import Method
from gputext.detection.settings import Settings, check_count
from gputext.found import Mode, Order
from gputext.images.reading import DPI, MAX_PIXELS, name_of, naming, open_document, page_index
from gputext.ocr.detectors import GivenLines
from gputext.ocr.doubts import Doubts
from gputext.ocr.engines import Read
from gputext.results.result import Result
from gputext.support.machine import cores


def detect(
    image: Any,
    *,
    method: str | Method = "contrast",
    mode: Mode = "page",
    order: Order = "auto",
    backend: str = "auto",
    explain: bool = False,
    page: int | None = None,
    dpi: float = DPI,
    max_pixels: int = MAX_PIXELS,
    max_side: int | None = None,
    keep: Collection[str] | None = None,
    read: Read = None,
    quick: bool = False,
    lines: GivenLines = None,
    workers: int | None = None,
) -> Result:
    """Find the text in an image.

    Args:
        image: A path, a file's bytes, an open binary file, a Pillow image, or an array (NumPy,
            CuPy or DLPack) of shape (H, W) or (H, W, 1 to 4) in RGB order. It is never changed.
        method: "contrast", "classic", or a `Contrast` or `Classic` with other parameters.
        mode: What the image shows: a "page", one "line" or one "char".
        order: "auto" reads columns of prose down and all else across, in the direction of the
            page's script; "ltr" and "rtl" in that direction; and "rows" reads everything across.
        backend: "cupy", "numpy", or "auto" for the GPU where one works. The results are the same.
        explain: Also fill `Result.regions` with every region and why it was kept or dropped.
        page: The page of a TIFF or PDF, counted from 1.
        dpi: The resolution at which a PDF is drawn.
        max_pixels: Refuse a larger image, before decoding it.
        max_side: Work on a copy no longer than this. The result keeps the input's coordinates.
        keep: Which of "mask" and "ink" the result holds beside its boxes. By default, both.
        read: Also read the lines and words: with "rapidocr" (extra `read`), a `RapidOCR` of your
            own, "tesseract", "tesseract:deu+fra", or a function from a list of RGB crops to a
            (text, confidence) for each.
        quick: Look at a smaller copy, and stop before any ink is cut. The result has its lines,
            score and coverage, but no words, characters, mask or ink.
        lines: Cut, order and read these lines in place of finding any: polygons, upright boxes, a
            function from an RGB array to those, or "rapidocr" for PP-OCR's detector.
        workers: The number of threads that read. By default, one for each core.

    Raises:
        ImageError: The input is no image, is damaged or too large, or needs `page`.
        BackendUnavailable: The backend that was named cannot run here.

    >>> from PIL import Image, ImageDraw
    >>> image = Image.new("L", (260, 60), "white")
    >>> ImageDraw.Draw(image).text((12, 12), "Open house", font_size=32)
    >>> result = detect(image)
    >>> len(result.lines), len(result.words)
    (1, 2)
    """
    settings = Settings(
        method, mode, backend, explain, dpi, max_pixels, max_side, keep, order, read, quick, lines
    )
    check_count("page", page)
    check_count("workers", workers)
    source = name_of(image)
    with naming(source):
        document = open_document(image, dpi, max_pixels)
    with closing(document):
        with naming(source):
            index = page_index(document, page)
        loaded = pages.load(document, index, source, settings)
    result = pages.examine([loaded], settings, backends.choose(backend), workers or cores())[0]
    Doubts.of(result, settings.engine).warn()
    return result
