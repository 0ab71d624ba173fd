"""A searchable copy of a PDF or of an image, which OCRmyPDF writes."""

import tempfile
from contextlib import closing
from pathlib import Path

import img2pdf
import ocrmypdf
import pikepdf
from ocrmypdf.pdfinfo import PdfInfo

from gputext.errors import ImageError
from gputext.formats.atomic import replacing
from gputext.images.pdf import Pdf
from gputext.images.reading import DPI, MAX_PIXELS, naming, open_document, read_page

_GLIMPSE = 64  # pixels, to which a page is shrunk that is only checked for damage


def write_searchable(
    source: str, path: str, read: str, workers: int, progress: bool
) -> tuple[int, int]:
    """Gives how many pages were read, and how many were left as they already have text."""
    with naming(source), tempfile.TemporaryDirectory() as folder:
        (original := Path(folder, "original.pdf")).write_bytes(_as_pdf(Path(source).read_bytes()))
        try:
            with pikepdf.open(original) as pdf:
                if pdf.is_encrypted:
                    raise ImageError("the PDF is encrypted: save an open copy of it")
            has_text = [bool(page and page.has_text) for page in PdfInfo(original).pages]
            with replacing(path) as file:
                ocrmypdf.ocr(
                    original,
                    file,
                    plugins=[__package__],
                    gputext_read=read,
                    mode="skip",
                    output_type="pdf",  # PDF/A and optimising may both recode the images
                    optimize=0,
                    jobs=workers,
                    max_image_mpixels=MAX_PIXELS / 1e6,
                    progress_bar=progress,
                )
        except (ocrmypdf.ExitCodeException, pikepdf.PdfError) as error:
            cause = " ".join(str(error).removeprefix(str(original)).split()).lstrip(": ")
            raise ImageError(f"OCRmyPDF cannot go on with it: {cause or 'it is damaged'}") from None
    return has_text.count(False), has_text.count(True)


def _as_pdf(data: bytes) -> bytes:
    """Each page is decoded first, since OCRmyPDF would take a damaged one for blank."""
    with closing(open_document(data, DPI, MAX_PIXELS)) as document:
        for index in range(len(document.sizes)):
            read_page(document, index, MAX_PIXELS, _GLIMPSE)
    if isinstance(document, Pdf):
        return data
    try:
        return img2pdf.convert(data, rotation=img2pdf.Rotation.ifvalid)
    except Exception as error:  # its errors have no common base
        raise ImageError(f"a PDF cannot hold this image ({error}): save it as a PNG") from None
