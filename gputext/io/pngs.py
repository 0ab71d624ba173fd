"""A result's pictures as PNG files."""

import os
from typing import Literal

from PIL import Image, PngImagePlugin

from gputext.io.atomic import replacing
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
