"""A result's pictures as PNG files."""

import os
from typing import Literal

import numpy as np
from PIL import Image, ImageDraw, PngImagePlugin

from gputext.io.atomic import replacing
from gputext.result import Result
from gputext.tables import Array

_SIGNATURE = b"tEXtSoftware\0gputext"
_END = b"IEND\xaeB`\x82"
_HEAD = 80  # bytes, which take in the signature


def write_png(pixels: Array, path: str, dpi: tuple[float, float] | None) -> None:
    info = PngImagePlugin.PngInfo()
    info.add_text("Software", "gputext")
    with replacing(path) as file:
        Image.fromarray(pixels).save(file, "PNG", pnginfo=info, dpi=dpi, compress_level=1)


def state_of(path: str) -> Literal["missing", "whole", "cut off", "foreign"]:
    """Whether `write_png` wrote this file, and to its end."""
    try:
        with open(path, "rb") as file:
            head = file.read(_HEAD)
            if _SIGNATURE not in head:
                return "foreign" if len(head) == _HEAD or head.endswith(_END) else "cut off"
            file.seek(-len(_END), os.SEEK_END)
            return "whole" if file.read() == _END else "cut off"
    except (FileNotFoundError, NotADirectoryError):
        return "missing"


def overlay(pixels: Array, result: Result) -> Array:
    """The image, paled, with the mask in red, words in blue and lines in green."""
    pale = pixels // 2 + 128
    picture = Image.fromarray(pale).convert("RGB")
    picture.paste((220, 30, 30), mask=Image.fromarray(result.mask))
    draw = ImageDraw.Draw(picture)
    pen = 1 + max(result.shape) // 1500
    for boxes, colour, gap in (
        (result.words, (0, 90, 255), pen),
        (result.lines, (0, 150, 0), 2 * pen),
    ):
        for x0, y0, x1, y1 in boxes.xyxy.tolist():
            draw.rectangle((x0 - gap, y0 - gap, x1 - 1 + gap, y1 - 1 + gap), None, colour, pen)
    return np.asarray(picture)
