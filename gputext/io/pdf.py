"""PDF pages, rendered by PDFium."""

import contextlib
import math
import os
import threading
from collections.abc import Iterator
from typing import IO

import numpy as np

from gputext.errors import ImageError
from gputext.io.document import Document, Picture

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
        try:
            import pypdfium2
        except ImportError:
            raise ImageError("PDF needs pypdfium2: pip install 'gputext[pdf]'") from None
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

    def read(self, index: int) -> Picture:
        with (
            _pdfium(),
            contextlib.closing(self._pdf[index]) as page,
            contextlib.closing(page.render(self._scale, rev_byteorder=True)) as bitmap,
        ):
            pixels = np.array(bitmap.to_numpy()[..., :3], order="C")
        return Picture(pixels, (self._dpi, self._dpi))

    def close(self) -> None:
        with _lock:
            self._pdf.close()
            self._file.close()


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
