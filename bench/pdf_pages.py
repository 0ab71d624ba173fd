"""The words of a PDF's text layer as PDFium finds them, and the page as a picture."""

import argparse
import io
import unicodedata
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pypdfium2 as pdfium
from PIL import Image, ImageFilter
from tqdm import tqdm

SKEW = 1.3  # degrees, anticlockwise, of a scan

_LEGIBLE = 3  # points, in the height of a font
_HYPHENS = "\x02\ufffe"  # what PDFium makes of one that ends a line
_PLAIN = str.maketrans("\u2212\u2013\u2014\u2018\u2019\u201c\u201d" + _HYPHENS, "---''\"\"--")


class Layer(NamedTuple):
    """Each character but for spaces, in the PDF's order."""

    signs: np.ndarray
    middles: np.ndarray  # x + yj in points, from the page's upper left corner
    word: np.ndarray  # the number of its word

    def words(self) -> list[np.ndarray]:
        """The rows of each word's characters."""
        return np.split(np.arange(len(self.word)), np.flatnonzero(np.diff(self.word)) + 1)

    def text(self, rows: np.ndarray) -> str:
        return plain("".join(self.signs[rows]))


def command(module: str, description: str | None) -> argparse.ArgumentParser:
    """The arguments that the benchmarks of reading take."""
    raw = argparse.RawTextHelpFormatter
    parser = argparse.ArgumentParser(f"python -m {module}", None, description, formatter_class=raw)
    parser.add_argument("data", type=Path, metavar="DOCUMENTS", help="a folder of one-page PDFs")
    parser.add_argument("--limit", type=int, metavar="N", help="at most N pages")
    parser.add_argument("--dpi", type=int, default=200)
    return parser


def pages(folder: Path, limit: int | None) -> list[Path]:
    """The PDFs below a folder. A `limit` spreads over them all."""
    if not (paths := sorted(folder.rglob("*.pdf"))):
        raise SystemExit(f"{folder} has no PDFs")
    count = min(limit or len(paths), len(paths))
    return tqdm([paths[at * len(paths) // count] for at in range(count)], leave=False, disable=None)


def layer_of(page: pdfium.PdfPage, seen: np.ndarray | None = None) -> Layer:
    """Given the page as it is `seen`, characters that cannot be read in it are left out."""
    text, (left, _, _, top) = page.get_textpage(), page.get_bbox()
    signs, middles, numbers, word = [], [], [], 0
    for index in range(text.count_chars()):
        sign = chr(min(pdfium.raw.FPDFText_GetUnicode(text, index), 0x10FFFF))
        x0, y0, x1, y1 = text.get_charbox(index)
        box = np.array([x0 - left, top - y1, x1 - left, top - y0])
        _, low, _, high = text.get_charbox(index, loose=True)
        shows = seen is None or (high - low >= _LEGIBLE and _shows(seen, box / page.get_width()))
        if shows and not sign.isspace():
            signs.append(sign)
            middles.append(complex(*(box[:2] + box[2:]) / 2))
            numbers.append(word)
        word += sign.isspace() or sign in _HYPHENS
    return Layer(np.array(signs, str), np.array(middles, complex), np.array(numbers, int))


def _shows(seen: np.ndarray, box: np.ndarray) -> bool:
    x0, y0, x1, y1 = (box * seen.shape[1] + (-1, -1, 2, 2)).astype(int).clip(0)
    return x0 < seen.shape[1] and y0 < len(seen) and x1 * y1 > 0 and np.ptp(seen[y0:y1, x0:x1]) > 0


def plain(text: str) -> str:
    """Without spaces and ligatures, and with one kind of dash and of quotation mark."""
    return "".join(unicodedata.normalize("NFKC", text).translate(_PLAIN).split())


def picture(path: Path, dpi: int, scan: bool) -> tuple[Image.Image, Layer]:
    """A file's first page, and its layer in pixels. A `scan` is skewed, blurred and noisy."""
    page = pdfium.PdfDocument(path)[0]
    image = page.render(scale=dpi / 72).to_pil().convert("RGB")
    layer = layer_of(page, np.asarray(image.convert("L")))
    middle, turn = complex(*image.size) / 2, np.exp(-1j * np.radians(SKEW * scan))
    if scan:
        image = image.rotate(SKEW, Image.Resampling.BICUBIC, fillcolor="white")
        pale = np.array(image.filter(ImageFilter.GaussianBlur(dpi / 300))) * 0.8 + 30
        noisy = pale + np.random.default_rng(0).normal(0, 7, (*pale.shape[:2], 1))
        Image.fromarray(np.uint8(noisy.clip(0, 255))).save(file := io.BytesIO(), "JPEG", quality=60)
        image = Image.open(file)
    return image, layer._replace(middles=(layer.middles * dpi / 72 - middle) * turn + middle)
