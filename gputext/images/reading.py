"""Any accepted input to pixels."""

import contextlib
import io
import os
import re
from collections.abc import Iterator
from typing import IO, Any

from PIL import Image

from gputext.errors import ImageError
from gputext.images.arrays import adopt, channels_last, is_array, to_pixels
from gputext.images.dicom import Dicom
from gputext.images.document import Document, PagePixels, too_large
from gputext.images.handles import handle_name, resolve
from gputext.images.jpegxl import JpegXl
from gputext.images.kinds import DICOM, shard_kind
from gputext.images.pdf import Pdf
from gputext.images.pillow import ImageFile, OpenImage
from gputext.remote.credentials import public
from gputext.support.extras import require
from gputext.tables import Array

DPI = 200
MAX_PIXELS = 250_000_000

_PDF = re.compile(rb"[\t-\r -~\xef\xbb\xbf]*%PDF-")  # perhaps after a mail's or a server's lines
_TIFF = re.compile(rb"II[*+]\0|MM\0[*+]")
_JPEG_XL = re.compile(rb"\xff\x0a|\0\0\0\x0cJXL ")
# AVIF may have the same general brand, and then names itself among the next ones.
_HEIF = re.compile(rb"....ftyp(he[iv]|m[is]f1(?!.{0,32}avi[fs]))", re.DOTALL)


class Raster(Document):
    def __init__(self, array: Array) -> None:
        self.array = channels_last(adopt(array))
        self.sizes = [(self.array.shape[1], self.array.shape[0])]

    def read(self, index: int, max_side: int | None = None) -> PagePixels:
        return PagePixels(self.array)


def read(
    image: Any, *, page: int | None = None, dpi: float = DPI, max_pixels: int = MAX_PIXELS
) -> Array:
    """The pixels of anything that `detect` takes: uint8 (H, W) or (H, W, 3), where it lay."""
    samples = read_samples(image, page, dpi, max_pixels)
    with naming(name_of(image), page):
        return to_pixels(samples)


def read_samples(image: Any, page: int | None, dpi: float, max_pixels: int) -> Array:
    """The same, upright, but in its own depth and with its alpha."""
    with naming(name_of(image), page):
        document = open_document(image, dpi, max_pixels)
        try:
            index = page_index(document, page)
            _check_size(*document.sizes[index], max_pixels)
            return document.read(index).pixels
        finally:
            if document is not image:
                document.close()


def name_of(image: Any) -> str | None:
    """A URL's has no secrets."""
    names = image, getattr(image, "filename", None) or getattr(image, "name", None)
    name = next((each for each in names if isinstance(each, str | os.PathLike)), handle_name(image))
    return None if name is None else public(os.fsdecode(name))


@contextlib.contextmanager
def naming(source: object, page: int | None = None) -> Iterator[None]:
    """Start each `ImageError` with the input that it is about."""
    try:
        yield
    except ImageError as error:
        if source is not None:
            name = f"image {source}" if isinstance(source, int) else source
            error.args = (f"{name}{f', page {page}' if page else ''}: {error}",)
        raise


def open_document(image: Any, dpi: float, max_pixels: int) -> Document:
    """Read no more than the headers."""
    image = resolve(image)
    if isinstance(image, Document):
        return image
    if isinstance(image, Image.Image):
        return OpenImage(image, max_pixels)
    if isinstance(image, str | os.PathLike):
        if os.path.isdir(image):
            os.scandir(os.fsdecode(image)).close()  # one that cannot be listed says that instead
            raise ImageError("this is a folder: pass it to detect_many")
        if shard_kind(os.fsdecode(image)):
            raise ImageError("this is an archive, a table or a video: pass it to detect_many")
        return _open_file(open(image, "rb"), dpi, max_pixels)
    if isinstance(image, bytes | bytearray | memoryview):
        return _open_file(io.BytesIO(image), dpi, max_pixels)
    if is_array(image):
        return Raster(image)
    if hasattr(image, "read"):
        return _open_file(io.BytesIO(contents(image)), dpi, max_pixels)
    raise ImageError(
        f"a {type(image).__name__} is no image: pass a path, bytes, a binary file, a Pillow image "
        "or an array, or several of them to detect_many"
    )


def contents(file: Any) -> bytes:
    """All of the caller's file. As with Pillow, it is read from its start; it is left as it was."""
    if isinstance(file, io.TextIOBase):
        raise ImageError("the file is open as text: open it with mode 'rb'")
    if getattr(file, "closed", False):
        raise ImageError("the file is closed: pass it while it is open, or pass its path")
    try:
        position = file.tell()
        file.seek(0)
    except (AttributeError, OSError):  # a pipe, or a response
        return file.read()
    data = file.read()
    file.seek(position)
    return data


def page_index(document: Document, page: int | None) -> int:
    count = len(document.sizes)
    if page is None and count > 1:
        raise ImageError(f"it has {count} pages: pass page=1 to {count}, or use detect_many")
    if page is not None and not 1 <= page <= count:
        raise ImageError(f"there is no page {page}: pages are counted from 1, and it has {count}")
    return 0 if page is None else page - 1


def read_page(
    document: Document, index: int, max_pixels: int, max_side: int | None = None
) -> PagePixels:
    """A page whose pixels are C-contiguous uint8 (H, W) or (H, W, 3)."""
    _check_size(*document.decoded_size(index, max_side), max_pixels)
    picture = document.read(index, max_side)
    return picture._replace(pixels=to_pixels(picture.pixels))


def _check_size(width: int, height: int, max_pixels: int) -> None:
    if width * height > max_pixels:
        raise too_large(width * height, max_pixels, f"{width} x {height} = ")
    if width * height == 0:
        raise ImageError(f"{width} x {height} is empty: pass at least one pixel")


def _open_file(file: IO[bytes], dpi: float, max_pixels: int) -> Document:
    try:
        if not file.seekable():
            with file as pipe:
                file = io.BytesIO(pipe.read())
        head = file.read(1024)
        file.seek(0)
        if not head:
            raise ImageError("the file is empty: fetch or save it again")
        if DICOM.match(head):  # first, as its preamble may be another format's header
            return Dicom(file)
        if _PDF.match(head):
            return Pdf(file, dpi)
        if _TIFF.match(head):
            from gputext.images.tiff import Tiff  # tifffile is slow to import

            return Tiff(file, max_pixels)
        if _JPEG_XL.match(head):
            return JpegXl(file)
        if _HEIF.match(head):
            heif = require("pillow_heif", "heic", ImageError)
            return ImageFile(file, max_pixels, heif.HeifImageFile)
        return ImageFile(file, max_pixels)
    except BaseException:
        file.close()
        raise
