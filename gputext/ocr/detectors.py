"""Other detectors, whose lines `lines=` takes in place of ours."""

import threading
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from PIL import Image

from gputext.errors import OptionError, ReadError
from gputext.ocr.engines import ONE_CALLER
from gputext.ocr.rapid import new_detector
from gputext.support.extras import require
from gputext.tables import Array, on_host

GivenLines: TypeAlias = Any  # what `lines=` takes: polygons, a function, "rapidocr" or None

_threads = threading.local()


def is_detector(lines: GivenLines) -> bool:
    """Whether it finds lines, rather than lists them. Raise if it names one that cannot run."""
    if isinstance(lines, str):
        if lines != "rapidocr":
            raise OptionError(f"lines must be polygons, a function or 'rapidocr', not {lines!r}")
        require("rapidocr", "read")
    return isinstance(lines, str) or callable(lines)


def polygons_from(detector: str | Callable[[Array], Any], pixels: Array) -> Any:
    """What a detector finds in an image, which it is given as RGB on the host."""
    rgb = np.array(Image.fromarray(on_host(pixels)).convert("RGB"))
    if isinstance(detector, str):
        return _pp_ocr(rgb)
    with ONE_CALLER:
        polygons = detector(rgb)
    return [] if polygons is None else polygons


def _pp_ocr(rgb: Array) -> Any:
    if not hasattr(_threads, "model"):  # RapidOCR's detector keeps the state of each call
        _threads.model = new_detector()
    try:
        boxes = _threads.model(rgb[..., ::-1].copy(), use_cls=False, use_rec=False).boxes
    except require("rapidocr.utils.process_img", "read").ResizeImgError:
        raise ReadError("the image is too thin for RapidOCR's detector: leave out lines") from None
    return [] if boxes is None else boxes
