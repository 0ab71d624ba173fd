"""A result's pictures as PNG files."""

import os
import re
from typing import Literal

from PIL import Image, PngImagePlugin

from gputext.io.atomic import replacing
from gputext.tables import Array

KINDS = ("mask", "ink", "removal", "overlay", "redacted")
NAME = re.compile(rf"\.({'|'.join(KINDS)})\.png\Z")

_SIGNATURE = b"tEXtSoftware\0gputext"
_END = b"IEND\xaeB`\x82"
_HEAD = 80  # bytes, which take in the signature and its note

State = Literal["missing", "whole", "outdated", "foreign"]


def write_png(pixels: Array, path: str, dpi: tuple[float, float] | None, note: str = "") -> None:
    """`note` is a word on how the picture was made, where its name does not say."""
    info = PngImagePlugin.PngInfo()
    info.add_text("Software", f"gputext {note}".strip())
    with replacing(path) as file:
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
