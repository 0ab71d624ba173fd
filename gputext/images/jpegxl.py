"""JPEG XL files, decoded by libjxl."""

from typing import IO

import imagecodecs

from gputext.images.document import Document, PagePixels, decoding

# The width's ratio to the height, where the header gives one in place of the width.
_RATIOS = (1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1)


class JpegXl(Document):
    def __init__(self, file: IO[bytes]) -> None:
        with file:
            self._data = file.read()
        with decoding():
            self.sizes = [_size(_codestream_start(self._data))]

    def read(self, index: int, max_side: int | None = None) -> PagePixels:
        with decoding():
            return PagePixels(imagecodecs.jpegxl_decode(self._data, index=0, numthreads=1))


def _codestream_start(data: bytes) -> bytes:
    """Its first bytes after the signature, which may lie in a box of a container."""
    at = 0
    while not data.startswith(b"\xff\x0a", at):
        length, kind, head = int.from_bytes(data[at : at + 4]), data[at + 4 : at + 8], 8
        if length == 1:
            length, head = int.from_bytes(data[at + 8 : at + 16]), 16
        if kind in (b"jxlc", b"jxlp"):
            at += head + 4 * (kind == b"jxlp")
        elif length >= head:
            at += length
        else:
            raise EOFError("it holds no picture")
    return data[at + 2 : at + 12]


def _size(header: bytes) -> tuple[int, int]:
    """The stored width and height. The decoder tells them only after it has done all its work."""
    bits = int.from_bytes(header, "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 1 << count)
        return value

    def side() -> int:
        return 8 * (take(5) + 1) if in_eighths else take((9, 13, 18, 30)[take(2)]) + 1

    in_eighths = take(1)
    height, ratio = side(), take(3)
    if not ratio:
        return side(), height
    across, down = _RATIOS[ratio - 1]
    return height * across // down, height
