"""PDF pages, rendered by PDFium."""

import contextlib
import io
import math
import os
import re
import threading
import zlib
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from gputext.errors import ImageError
from gputext.images import fax, jpeg
from gputext.images.document import Document, PagePixels, decoding
from gputext.support.extras import require

_LEAST_SCAN = 64 * 64  # pixels; a smaller image is an ornament, whose loss costs no text
_FAX_WIDTH = 1728  # pixels, unless it is stated
_MIXED = re.compile(rb"/K [1-9]")  # rows that are coded against the one above, among plain ones
_CHUNK = 1 << 14  # bytes, which inflate to 16 MB at most

# PDFium may be entered by one thread at a time, even for different documents.
_lock = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire,
        after_in_parent=_lock.release,
        after_in_child=_lock._at_fork_reinit,  # type: ignore[attr-defined]
    )


class Pdf(Document):
    paged = True

    def __init__(self, file: IO[bytes], dpi: float) -> None:
        pypdfium2 = require("pypdfium2", "pdf", ImageError)
        self._file = file
        self._dpi = float(dpi)
        # Rendering rounds sizes up: keep a rounding error from adding a row of pixels.
        self._scale = dpi / 72 * (1 - 2e-7)
        with _pdfium():
            self._pdf = pypdfium2.PdfDocument(file)
            try:
                self._pdf.init_forms()  # or what was typed into a form is not drawn
                points = [self._pdf.get_page_size(index) for index in range(len(self._pdf))]
            except BaseException:
                self._pdf.close()
                raise
        self.sizes = [(math.ceil(w * self._scale), math.ceil(h * self._scale)) for w, h in points]

    def read(self, index: int, max_side: int | None = None) -> PagePixels:
        width, height = self.sizes[index]
        scale = self._scale * self._share(index, max_side)
        with _pdfium(), contextlib.closing(self._pdf[index]) as page:
            _check_images(page, index)
            with contextlib.closing(page.render(scale, rev_byteorder=True)) as bitmap:
                pixels = np.array(bitmap.to_numpy()[..., :3], order="C")
        return PagePixels(pixels, (self._dpi, self._dpi), (height, width))

    def decoded_size(self, index: int, max_side: int | None) -> tuple[int, int]:
        (width, height), share = self.sizes[index], self._share(index, max_side)
        return math.ceil(width * share), math.ceil(height * share)

    def _share(self, index: int, max_side: int | None) -> float:
        return min(max_side / max(*self.sizes[index], 1), 1) if max_side else 1

    def close(self) -> None:
        with _lock:
            self._pdf.close()
            self._file.close()


def _check_images(page: Any, index: int) -> None:
    """Decode the page's images, since PDFium draws a damaged one as blank, or in part."""
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    for image in page.get_objects([FPDF_PAGEOBJ_IMAGE]):
        if math.prod(image.get_px_size()) < _LEAST_SCAN:
            continue
        filters = image.get_filters()
        if filters == ["FlateDecode"]:
            _inflate(bytes(image.get_data()))
        elif filters[-1:] == ["CCITTFaxDecode"]:
            _check_fax(image, _dictionary(image, page.pdf, index))
        elif filters != ["DCTDecode"] or jpeg.decode(bytes(image.get_data()), 1) is None:
            image.get_bitmap()


def _dictionary(image: Any, pdf: Any, index: int) -> bytes:
    """The text before an image's data. PDFium tells a filter's parameters only by saving them."""
    with contextlib.closing(pdf.new()) as alone:
        alone.import_pages(pdf, [index])
        alone.save(file := io.BytesIO())
    before, found, _ = file.getvalue().partition(b"stream\r\n" + bytes(image.get_data()))
    return before.rpartition(b" obj")[2] if found else b""


def _check_fax(image: Any, dictionary: bytes) -> None:
    """In the codings that TIFF has too, which are those that scanners write."""
    if not dictionary or re.search(rb"/(DecodeParms|Columns|K)\W*\d+ \d+ R", dictionary):
        return  # the parameters lie elsewhere
    columns = re.search(rb"/Columns (\d+)", dictionary)
    data, aligned = bytes(image.get_data(decode_simple=True)), b"ByteAlign true" in dictionary
    if re.search(rb"/K -", dictionary):
        compression = None if aligned else fax.GROUP_4
    elif data.startswith(b"\0"):  # the code for the end of a line
        compression = fax.GROUP_3
    else:
        compression = fax.RUN_LENGTHS if aligned and not _MIXED.search(dictionary) else None
    if compression:
        size = int(columns[1]) if columns else _FAX_WIDTH, image.get_px_size()[1]
        with decoding():
            fax.check(data, *size, compression, bool(_MIXED.search(dictionary)))


def _inflate(data: bytes) -> None:
    stream = zlib.decompressobj()
    with decoding():
        for start in range(0, len(data), _CHUNK):
            stream.decompress(data[start : start + _CHUNK])


@contextlib.contextmanager
def _pdfium() -> Iterator[None]:
    from pypdfium2 import PdfiumError

    with _lock:
        try:
            yield
        except PdfiumError as error:
            raise ImageError(
                f"the PDF is truncated, damaged or locked ({error}): save an open copy of it"
            ) from error
