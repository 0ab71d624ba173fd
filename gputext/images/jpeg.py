"""JPEG data, decoded by libjpeg-turbo in one call that does not hold the GIL."""

import re

import simplejpeg

from gputext.images.document import damaged
from gputext.tables import Array

_END = b"\xff\xd9"
# The complaints after which the decoder makes up part of the picture.
_LOSS = re.compile("premature end of data|bad Huffman|bad arithmetic|instead of RST")


def decode(data: bytes, max_side: int | None = None) -> Array | None:
    """Grey or RGB pixels, shrunk by 2, 4 or 8 if that leaves them `max_side` long.

    None for what this strict decoder leaves to others: CMYK, odd sampling, and sloppy markers.
    """
    data = data if data.endswith(_END) else data + _END  # some writers leave it out
    try:
        height, width, space, _ = simplejpeg.decode_jpeg_header(data)
        if space in ("CMYK", "YCCK"):
            return None
        longest = max(height, width)
        factor = next((n for n in (8, 4, 2) if -(-longest // n) >= (max_side or longest)), 1)
        size = {"min_height": -(-height // factor), "min_width": -(-width // factor)}
        pixels = simplejpeg.decode_jpeg(
            data, "GRAY" if space == "Gray" else "RGB", **size if factor > 1 else {}
        )
    except (KeyError, ValueError) as error:
        if _LOSS.search(str(error)):
            raise damaged(error) from error
        return None
    return pixels[..., 0] if space == "Gray" else pixels
