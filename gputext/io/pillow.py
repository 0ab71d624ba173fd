"""Image files, decoded by Pillow."""

import contextlib
import math
import os
import re
import threading
import warnings
from collections.abc import Callable, Iterator
from typing import IO, Any, TypeVar

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from gputext.errors import ImageError
from gputext.io.arrays import to_pixels
from gputext.io.document import Document, Picture, too_large
from gputext.tables import Array

T = TypeVar("T")

_PLUG_INS = {
    rb"....ftyp(hei|hev|mif1|msf1)": "HEIC needs a plug-in: install pillow-heif and register it",
    rb"....ftypavi": "the AVIF is damaged, or needs a Pillow that was built with AVIF",
    rb"\xff\x0a|....JXL ": "JPEG XL needs a plug-in: install and import pillow-jxl-plugin",
    rb"\s*<(svg|\?xml)": "SVG or other XML holds no pixels",
}
_QUIET: Any = ("ignore", None, Warning, re.compile(r"PIL\."), 0)

_limit_lock = threading.Lock()
if hasattr(os, "register_at_fork"):  # so that no child starts with the limit lifted
    os.register_at_fork(
        before=_limit_lock.acquire,
        after_in_parent=_limit_lock.release,
        after_in_child=_limit_lock.release,
    )


class ImageFile(Document):
    """The pages of a TIFF, or the first frame of any other file."""

    def __init__(self, file: IO[bytes], max_pixels: int) -> None:
        self._file = file
        self._max_pixels = max_pixels
        self._lock = threading.Lock()
        with _decoding():
            try:
                self._image = _past_limit(lambda: Image.open(file), max_pixels)
            except UnidentifiedImageError:
                file.seek(0)
                raise ImageError(_why_unknown(file.read(64))) from None
            if self._image.format == "EPS":  # Pillow would hand it to Ghostscript
                raise ImageError("PostScript is a program, and is not run: convert it to PDF")
            pages = _pages(self._image)
        self._frames = list(pages)
        self.sizes = list(pages.values())
        self.paged = len(pages) > 1

    def read(self, index: int) -> Picture:
        with self._lock, _decoding():
            self._image.seek(self._frames[index])
            return _decode(self._image, self._max_pixels)

    def close(self) -> None:
        with self._lock:
            self._image.close()
            self._file.close()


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

    def read(self, index: int) -> Picture:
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


def _decode(image: Image.Image, max_pixels: int) -> Picture:
    turn = _orientation(image) if image.format == "TIFF" else 1  # undone by Pillow as it loads
    _past_limit(image.load, max_pixels)
    left = _orientation(image)
    array = _array(image)
    if left >= 5:
        array = array.swapaxes(0, 1)
    array = array[:: -1 if left in (3, 4, 7, 8) else 1, :: -1 if left in (2, 3, 6, 7) else 1]
    dpi = _dpi(image)
    return Picture(to_pixels(array), dpi[::-1] if dpi and max(turn, left) >= 5 else dpi)


def _array(image: Image.Image) -> Array:
    clear = image.info.get("transparency")
    if image.mode[0] in "IF":  # Pillow would clip these to 8 bits
        grey = np.asarray(image)
        if clear is None:
            return grey
        return np.dstack([grey, (grey != clear).astype(grey.dtype) * 255])
    grey_only = image.mode in ("1", "L", "LA", "La")
    mode = ("L" if grey_only else "RGB") + "A" * image.has_transparency_data
    return np.asarray(image if image.mode == mode else image.convert(mode))


def _orientation(image: Image.Image) -> int:
    try:
        value = image.getexif().get(ExifTags.Base.Orientation, 1)
    except Exception:  # viewers show a picture whose metadata is broken, as it is stored
        return 1
    return int(value) if value in range(1, 9) else 1


def _dpi(image: Image.Image) -> tuple[float, float] | None:
    x, y = map(float, image.info.get("dpi", (0, 0)))
    # Pillow gives 1 for a TIFF that states none.
    return (x, y) if math.isfinite(x + y) and min(x, y) > 1 and max(x, y) < 1e7 else None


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
    """Silence Pillow's warnings, and turn its many kinds of error into one."""
    # Unlike `catch_warnings`, adding one filter and taking it out again is safe among threads.
    filters: Any = warnings.filters
    filters.insert(0, _QUIET)
    try:
        yield
    except (ImageError, MemoryError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split()) or type(error).__name__
        raise ImageError(
            f"the image is truncated or damaged ({cause}): fetch or save it again"
        ) from error
    finally:
        with contextlib.suppress(ValueError):
            filters.remove(_QUIET)


def _why_unknown(head: bytes) -> str:
    for signature, cause in _PLUG_INS.items():
        if re.match(signature, head, re.DOTALL):
            return f"{cause}; or convert the file to PNG"
    if head.startswith((b"\x89PNG", b"\xff\xd8", b"II*\0", b"MM\0*", b"GIF8")):
        return "the header is truncated, damaged or of a kind that Pillow lacks: save it again"
    return "not an image in a format that Pillow reads: pass PNG, JPEG, TIFF, WebP, GIF, BMP or PDF"
