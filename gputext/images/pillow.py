"""Files whose headers Pillow reads, and the caller's Pillow images."""

import contextlib
import os
import re
import threading
import warnings
from collections.abc import Callable, Iterator
from typing import IO, Any, TypeVar

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from gputext.errors import ImageError
from gputext.images import jpeg
from gputext.images.document import Document, PagePixels, decoding, oriented, too_large
from gputext.tables import Array

T = TypeVar("T")

_UNREAD = {
    rb"....ftypavi": "the AVIF is damaged, or needs a Pillow that was built with AVIF",
    rb"\s*<(svg|\?xml)": "SVG or other XML holds no pixels: pass the picture that it shows",
}
_DEEP_COLOUR_PNG = re.compile(rb"\x89PNG.{20}\x10[\2\4\6]", re.DOTALL)  # Pillow keeps 8 bits of it
_IDLE_ALPHA = ("TGA", "BMP", "DIB")  # whose writers often leave a fourth byte at zero
_QUIET: Any = ("ignore", None, Warning, re.compile(r"PIL\."), 0)

_limit_lock = threading.Lock()
if hasattr(os, "register_at_fork"):  # so that no child starts with the limit lifted
    os.register_at_fork(
        before=_limit_lock.acquire,
        after_in_parent=_limit_lock.release,
        after_in_child=_limit_lock.release,
    )


class ImageFile(Document):
    """The first frame of a file. `opener` is a plug-in's class, for a format that Pillow lacks."""

    def __init__(
        self, file: IO[bytes], max_pixels: int, opener: Callable[..., Image.Image] = Image.open
    ) -> None:
        self._file = file
        self._max_pixels = max_pixels
        self._lock = threading.Lock()
        with _decoding():
            try:
                self._image = _past_limit(lambda: opener(file), max_pixels)
            except UnidentifiedImageError:
                raise ImageError(_why_unknown(self._bytes(64))) from None
        if self._image.format == "EPS":  # Pillow would hand it to Ghostscript
            raise ImageError("PostScript is a program, and is not run: convert it to PDF")
        self.sizes = [self._image.size]

    def read(self, index: int, max_side: int | None = None) -> PagePixels:
        image = self._image
        with self._lock, _decoding():
            if (stored := self._by_better_decoder(max_side)) is None:
                return _decode(image, self._max_pixels)
            return oriented(stored, _orientation(image), _dpi(image), (image.height, image.width))

    def close(self) -> None:
        with self._lock:
            self._image.close()
            self._file.close()

    def _by_better_decoder(self, max_side: int | None) -> Array | None:
        if self._image.format in ("JPEG", "MPO"):
            return jpeg.decode(self._bytes(), max_side)
        if self._image.format == "PNG" and _DEEP_COLOUR_PNG.match(self._bytes(32)):
            return imagecodecs.png_decode(self._bytes())
        return None

    def _bytes(self, count: int = -1) -> bytes:
        self._file.seek(0)
        return self._file.read(count)


def frame_of(file: IO[bytes], frame: int, max_pixels: int) -> PagePixels:
    """One frame of a file that stays the caller's."""
    with _decoding():
        image = _past_limit(lambda: Image.open(file), max_pixels)
        image.seek(frame)
        return _decode(image, max_pixels)


class OpenImage(Document):
    """The caller's Pillow image. If they have moved it to a later frame, that is the one meant."""

    def __init__(self, image: Image.Image, max_pixels: int) -> None:
        self._image = image
        self._max_pixels = max_pixels
        with _decoding():
            pages = {image.tell(): image.size} if image.tell() else _pages(image)
        self._frames = list(pages)
        self.sizes = list(pages.values())
        self.paged = len(pages) > 1

    def read(self, index: int, max_side: int | None = None) -> PagePixels:
        with _decoding(), _at_rest(self._image), _unmapped(self._image):
            if self._image.tell() != self._frames[index]:
                self._image.seek(self._frames[index])
            return _decode(self._image, self._max_pixels)


@contextlib.contextmanager
def _at_rest(image: Image.Image) -> Iterator[None]:
    """Put the image back on its frame."""
    frame = image.tell()
    try:
        yield
    finally:
        if image.tell() != frame:
            image.seek(frame)


@contextlib.contextmanager
def _unmapped(image: Any) -> Iterator[None]:
    """Pillow maps a plain TIFF whose name it knows, and scrambles one that lies on its side."""
    if image.format != "TIFF":
        yield
        return
    name, image.filename = image.filename, ""
    try:
        yield
    finally:
        image.filename = name


def _pages(image: Any) -> dict[int, tuple[int, int]]:
    """The size of each frame that is a page. A TIFF's thumbnails are not."""
    pages = {}
    if image.format == "TIFF":
        with _at_rest(image):
            for frame in range(image.n_frames):
                image.seek(frame)
                if not image.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & 1:
                    pages[frame] = image.size
            if image.tag_v2.next:  # Pillow takes a cut-off directory for the last one
                raise EOFError(f"the directory of page {image.n_frames} breaks off")
    return pages or {image.tell(): image.size}


def _decode(image: Image.Image, max_pixels: int) -> PagePixels:
    turn = _orientation(image) if image.format == "TIFF" else 1  # undone by Pillow as it loads
    _past_limit(image.load, max_pixels)
    dpi = _dpi(image)
    return oriented(_array(image), _orientation(image), dpi[::-1] if turn >= 5 else dpi)


def _array(image: Image.Image) -> Array:
    clear = image.info.get("transparency")
    if image.mode[0] in "IF":  # Pillow would clip these to 8 bits
        grey = np.asarray(image)
        if clear is None:
            return grey
        return np.dstack([grey, (grey != clear).astype(grey.dtype) * 255])
    grey_only = image.mode in ("1", "L", "LA", "La")
    mode = ("L" if grey_only else "RGB") + "A" * image.has_transparency_data
    array = np.asarray(image if image.mode == mode else image.convert(mode))
    idle = image.format in _IDLE_ALPHA and mode.endswith("A") and not array[..., -1].any()
    return array[..., :-1] if idle else array


def _orientation(image: Image.Image) -> int:
    try:
        value = image.getexif().get(ExifTags.Base.Orientation, 1)
    except Exception:  # viewers show a picture whose metadata is broken, as it is stored
        return 1
    return int(value) if value in range(1, 9) else 1


def _dpi(image: Image.Image) -> tuple[float, float]:
    return image.info.get("dpi", (0, 0))


def _past_limit(step: Callable[[], T], max_pixels: int) -> T:
    """Take a step; if Pillow's own limit stops it, take it again under ours."""
    with contextlib.suppress(Image.DecompressionBombError):
        return step()
    with _limit_lock:
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, max_pixels
        try:
            return step()
        except Image.DecompressionBombError as error:
            raise too_large(int(re.findall(r"\d+", str(error))[0]), max_pixels) from None
        finally:
            Image.MAX_IMAGE_PIXELS = limit


@contextlib.contextmanager
def _decoding() -> Iterator[None]:
    """As `decoding`, and with Pillow's warnings silenced."""
    # Unlike `catch_warnings`, adding one filter and taking it out again is safe among threads.
    filters: Any = warnings.filters
    filters.insert(0, _QUIET)
    try:
        with decoding():
            yield
    finally:
        with contextlib.suppress(ValueError):
            filters.remove(_QUIET)


def _why_unknown(head: bytes) -> str:
    for signature, cause in _UNREAD.items():
        if re.match(signature, head, re.DOTALL):
            return f"{cause}; or convert the file to PNG"
    if head.startswith((b"\x89PNG", b"\xff\xd8", b"GIF8")):
        return "the header is truncated, damaged or of a kind that Pillow lacks: save it again"
    return "not an image in a known format: pass PNG, JPEG, TIFF, WebP, HEIC, GIF, BMP or PDF"
