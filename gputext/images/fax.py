"""Fax-coded TIFF pages, decoded by libvips: other decoders carry on past damage with no sign."""

import struct
from typing import Any

import numpy as np

from gputext.tables import Array

COMPRESSIONS = (2, 3, 4)

# Width, height, compression, fill order, rows a strip, the two codes' options, and a tile's size.
_CODING = (256, 257, 259, 266, 278, 292, 293, 322, 323)
_LONG = 4


def decode(page: Any) -> Array:
    """The stored bits of one of tifffile's pages, as bool (H, W)."""
    import pyvips

    image = pyvips.Image.tiffload_buffer(_alone(page), access="sequential", fail_on="warning")
    # A region is computed in this thread. The library's own threads would not survive a fork.
    pixels = pyvips.Region.new(image).fetch(0, 0, image.width, image.height)
    return np.frombuffer(pixels, np.uint8).reshape(image.height, image.width) > 0


def _alone(page: Any) -> bytes:
    """A TIFF of just this page's coded data.

    In the whole file libvips would walk every directory for each page, and would refuse a page
    for a warning about its metadata.
    """
    file = page.parent.filehandle
    body, starts, sizes = bytearray(8), [], []
    for offset, size in zip(page.dataoffsets, page.databytecounts, strict=True):
        file.seek(offset)
        starts.append(len(body))
        body += file.read(size)
        sizes.append(len(body) - starts[-1])
    tags = {code: [int(page.tags[code].value)] for code in _CODING if code in page.tags}
    tags |= {258: [1], 262: [1]}  # one bit a pixel, and a set bit is bright
    tags |= {324: starts, 325: sizes} if page.is_tiled else {273: starts, 279: sizes}
    entries = []
    for code, values in sorted(tags.items()):
        several = len(values) > 1  # these lie apart, and the entry says where
        entries.append(
            struct.pack("<2H2I", code, _LONG, len(values), len(body) if several else values[0])
        )
        body += struct.pack(f"<{len(values)}I", *values) * several
    body[:8] = struct.pack("<2sHI", b"II", 42, len(body))
    return b"".join([body, struct.pack("<H", len(entries)), *entries, bytes(4)])
