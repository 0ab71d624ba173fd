"""A result's pictures as PNG files, or as TIFF where PNG cannot hold their numbers."""

import os
import re
import struct
from typing import IO, Literal

import imagecodecs
import numpy as np
from PIL import Image, PngImagePlugin

from gputext.formats.atomic import replacing
from gputext.tables import Array

REDACTED_PNG, REDACTED_TIFF = "redacted.png", "redacted.tif"
ENDINGS = ("mask.png", "ink.png", "removal.png", "overlay.png", REDACTED_PNG, REDACTED_TIFF)
NAME = re.compile(rf"\.({'|'.join(map(re.escape, ENDINGS))})\Z")

_SIGNATURE = b"tEXtSoftware\0gputext"
_END = b"IEND\xaeB`\x82"
_HEAD = 80  # bytes, which take in the signature and its note
_AFTER_HEADER = 33  # bytes
_INCH = 0.0254  # metres

State = Literal["missing", "whole", "outdated", "foreign"]


def fits_png(pixels: Array) -> bool:
    return pixels.dtype.kind in "bu" and pixels.itemsize <= 2


def write(pixels: Array, path: str, dpi: tuple[float, float] | None, note: str = "") -> None:
    """`note` is a word on how the picture was made, where its name does not say."""
    software = f"gputext {note}".strip()
    with replacing(path) as file:
        if not fits_png(pixels):
            _write_tiff(pixels, file, dpi, software)
        elif pixels.itemsize == 2:
            _write_deep(pixels, file, dpi, software)
        else:
            info = PngImagePlugin.PngInfo()
            info.add_text("Software", software)
            Image.fromarray(pixels).save(file, "PNG", pnginfo=info, dpi=dpi, compress_level=1)


def state_of(path: str, note: str = "") -> State:
    """Whether `write` wrote this file. It is outdated if it is cut off, or lacks the note."""
    try:
        with open(path, "rb") as file:
            if path.endswith(REDACTED_TIFF):
                return _state_of_tiff(file, note)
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


def _write_tiff(
    pixels: Array, file: IO[bytes], dpi: tuple[float, float] | None, software: str
) -> None:
    import tifffile

    channels = np.atleast_3d(pixels).shape[2]
    tifffile.imwrite(
        file,
        pixels,
        photometric="rgb" if channels > 2 else "minisblack",
        extrasamples=None if channels % 2 else ["unassalpha"],
        resolution=dpi,
        software=software,
    )


def _state_of_tiff(file: IO[bytes], note: str) -> State:
    import tifffile

    try:
        page = tifffile.TiffFile(file).pages.first
    except Exception:  # a header that breaks off raises errors of many kinds
        return "foreign" if file.seek(0, os.SEEK_END) else "outdated"
    if not page.software.startswith("gputext"):
        return "foreign"
    whole = page.dataoffsets[-1] + page.databytecounts[-1] <= file.seek(0, os.SEEK_END)
    return "whole" if whole and note in page.software else "outdated"
