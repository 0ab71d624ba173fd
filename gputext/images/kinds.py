"""What a file is, by its name or its first bytes."""

import functools
import os
import re

from PIL import Image

from gputext.remote.credentials import without_query

HEAD = 132  # the bytes that `starts_like_image` needs

_HIDDEN = re.compile(r"(\A|/)\.(?!\.?[/\\])")  # such as what macOS adds, but not "./" or "../"
# Its mark follows a preamble. Old files have neither, and start with their first element.
DICOM = re.compile(rb".{128}DICM|\x08\0[\0\1\5\x08\x10\x16]\0(..\0\0|UL|CS|SH|UI)", re.DOTALL)
_SHARD = re.compile(
    r"\.(?:(?P<tar>tar(?:\.(?:gz|bz2|xz))?|t[gx]z|tbz2?)|(?P<zip>zip|cbz)|(?P<table>parquet|pq)"
    r"|(?P<video>mp4|m4v|mov|mkv|webm|avi|mpe?g|m2?ts|ts|wmv|flv|ogv|3gp))\Z",
    re.IGNORECASE,
)
# Pillow may lack these. They should then fail, rather than go unseen.
_MORE_EXTENSIONS = {".pdf", ".mpo", ".avif", ".heic", ".heif", ".jxl", ".webp", ".dcm", ".dicom"}
# Pillow knows these by name, but does not draw them, or is not allowed to.
_NO_IMAGES = {"BUFR", "EPS", "GRIB", "HDF5", "IPTC", "MPEG", "PALM", "WMF"}
_SIGNATURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|II[*+]\0|MM\0[*+]|GIF8[79]a|RIFF....WEBP|BM....\0{4}|%PDF-"
    rb"|....ftyp(hei|hev|mif1|avi)|....(JXL |jP  )|\xff\x0a|\xff\x4f\xff\x51|8BPS\0|qoif|DDS \x7c\0"
    rb"|P[1-7]\s[\s#\d]|\x0a[\0\2-\5]\x01[\1\2\4\x08]",
    re.DOTALL,
)


def shard_kind(name: str) -> str | None:
    """For a file that holds many images: "tar", "zip", "table" or "video"."""
    match = _SHARD.search(without_query(name))
    return match and match.lastgroup


def named_like_image(name: str) -> bool:
    _, dot, extension = without_query(name).rpartition(".")
    return dot + extension.lower() in _extensions()


def starts_like_image(head: bytes) -> bool:
    return bool(_SIGNATURE.match(head) or DICOM.match(head))


def is_hidden(name: str) -> bool:
    return bool(_HIDDEN.search(name))


def kind_of(name: str) -> str:
    """For the count of the files that are passed over."""
    extension = os.path.splitext(without_query(name))[1].lower()
    if is_hidden(name):
        return "hidden"
    # Numbers, as at the end of a UID, would make each file a kind of its own.
    return extension if extension.strip(".0123456789") else "without an extension"


@functools.cache
def _extensions() -> set[str]:
    known = Image.registered_extensions()
    return _MORE_EXTENSIONS | {end for end, kind in known.items() if kind not in _NO_IMAGES}
