"""Fax-coded pages, in TIFF and PDF, decoded by libtiff.

Every decoder carries on past damage, but libtiff warns of it. Those warnings are made errors here.
"""

import logging
import struct
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import imagecodecs

from gputext.tables import Array

RUN_LENGTHS, GROUP_3, GROUP_4 = COMPRESSIONS = 2, 3, 4

# Width, height, compression, fill order, rows a strip, the two codes' options, and a tile's size.
_CODING = (256, 257, 259, 266, 278, 292, 293, 322, 323)
_LONG = 4

_logger, _this_thread = logging.getLogger("imagecodecs"), threading.local()


def _warn(message: str, *values: Any, **options: Any) -> None:
    if (heard := getattr(_this_thread, "heard", None)) is None:
        logging.Logger.warning(_logger, message, *values, **options)
    else:
        heard.append(message % values if values else message)


# imagecodecs only logs them. A handler would hear nothing in a program that has turned logging off.
_logger.warning = _warn  # type: ignore[method-assign, assignment]


def decode(page: Any) -> Array:
    """The stored bits of one of tifffile's pages, as bool (H, W)."""
    strips = page.parent.filehandle.read_segments(page.dataoffsets, page.databytecounts, sort=False)
    coding = {code: int(page.tags[code].value) for code in _CODING if code in page.tags}
    return _decode([strip or b"" for strip, _ in strips], coding)


def check(data: bytes, width: int, height: int, compression: int, two_dimensional: bool) -> None:
    """Raise if a bare stream is damaged."""
    coding = {256: width, 257: height, 259: compression}
    _decode([data], coding | ({292: int(two_dimensional)} if compression == GROUP_3 else {}))


def _decode(strips: Sequence[bytes], coding: Mapping[int, int]) -> Array:
    _this_thread.heard = heard = list[str]()
    try:
        bits = imagecodecs.tiff_decode(_tiff(strips, coding), verbose=1)
    finally:
        _this_thread.heard = None
    if heard:
        raise ValueError(heard[0])
    return bits.reshape(coding[257], coding[256])


def _tiff(strips: Sequence[bytes], coding: Mapping[int, int]) -> bytes:
    """A file of just the coded data, so that no warning can be about metadata."""
    body, starts, sizes = bytearray(8), [], [len(strip) for strip in strips]
    for strip in strips:
        starts.append(len(body))
        body += strip
    tags = {code: [value] for code, value in coding.items()}
    tags |= {258: [1], 262: [1]}  # one bit a pixel, and a set bit is bright
    tags |= {324: starts, 325: sizes} if 322 in coding else {273: starts, 279: sizes}
    entries = []
    for code, values in sorted(tags.items()):
        several = len(values) > 1  # these lie apart, and the entry says where
        entries.append(
            struct.pack("<2H2I", code, _LONG, len(values), len(body) if several else values[0])
        )
        body += struct.pack(f"<{len(values)}I", *values) * several
    body[:8] = struct.pack("<2sHI", b"II", 42, len(body))
    return b"".join([body, struct.pack("<H", len(entries)), *entries, bytes(4)])
