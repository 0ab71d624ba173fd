"""A result's pictures as PNG files."""

import os
import re
import struct
from typing import IO, Literal

import imagecodecs
import numpy as np
from PIL import Image, PngImagePlugin

from gputext.formats.atomic import replacing
from gputext.images.arrays import to_pixels
from gputext.tables import Array

KINDS = ("mask", "ink", "removal", "overlay", "redacted")
NAME = re.compile(rf"\.({'|'.join(KINDS)})\.png\Z")

_SIGNATURE = b"tEXtSoftware\0gputext"
_END = b"IEND\xaeB`\x82"
_HEAD = 80  # bytes, which take in the signature and its note
_AFTER_HEADER = 33  # bytes
_INCH = 0.0254  # metres

State = Literal["missing", "whole", "outdated", "foreign"]


def write_png(pixels: Array, path: str, dpi: tuple[float, float] | None, note: str = "") -> None:
    """`note` is a word on how the picture was made, where its name does not say."""
    software = f"gputext {note}".strip()
    with replacing(path) as file:
        if pixels.dtype.kind == "u" and pixels.itemsize == 2:
            _write_deep(pixels, file, dpi, software)
            return
        if pixels.dtype not in (np.bool_, np.uint8):  # PNG has no other depths
            pixels = to_pixels(pixels)
        info = PngImagePlugin.PngInfo()
        info.add_text("Software", software)
        Image.fromarray(pixels).save(file, "PNG", pnginfo=info, dpi=dpi, compress_level=1)


def state_of(path: str, note: str = "") -> State:
    """Whether `write_png` wrote this file. It is outdated if it is cut off, or lacks the note."""
    try:
        with open(path, "rb") as file:
            head = file.read(_HEAD)
            if _SIGNATURE not in head:
                return "foreign" if len(head) == _HEAD or head.endswith(_END) else "outdated"
            file.seek(-len(_END), os.SEEK_END)
            return "whole" if file.read() == _END and note.encode() in head else "outdated"
    except (FileNotFoundError, NotADirectoryError):
        return "missing"


def _write_deep(
    pixels: Array, file: IO[bytes], dpi: tuple[float, float] | None, software: str
) -> None:
    """Pillow cannot write 16-bit colour, and imagecodecs writes no metadata."""
    data = imagecodecs.png_encode(np.ascontiguousarray(pixels, np.uint16), level=1)
    file.write(data[:_AFTER_HEADER])
    PngImagePlugin.putchunk(file, b"tEXt", b"Software\0" + software.encode())
    if dpi:
        x, y = (round(each / _INCH) for each in dpi)
        PngImagePlugin.putchunk(file, b"pHYs", struct.pack(">IIB", x, y, 1))
    file.write(data[_AFTER_HEADER:])
