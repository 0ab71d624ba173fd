"""Compare `gputext pdf` with OCRmyPDF and Tesseract on scans of real pages, as a Markdown table.

The scans go into one PDF. PDFium reads the hidden text, and the pages' own layers are the truth.

Found     The share of the true runs of letters and digits that are in the text, in any case.
In order  The share of the pairs of those, one right after the other, that are so in the text too.
Selected  Of the hidden words that the page has, the share whose middle lies on such a word.

Times are the whole command's CPU time, for a page.
"""

import io
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

import img2pdf
import numpy as np
import pypdfium2 as pdfium

from bench import pdf_pages
from bench.figures import match_tokens
from bench.pdf_pages import Layer
from bench.speed.measuring import hardware, print_table

COMMANDS = {
    "gputext": "gputext pdf {} -o {}",
    "Tesseract": "ocrmypdf --quiet --output-type pdf --optimize 0 {} {}",
}
_NEAR = 4  # points, between the middles of a hidden word and of the word that shows


def scanned(paths: list[Path], dpi: int, turn: int) -> tuple[bytes, list[Layer]]:
    """A PDF of the scans, turned anticlockwise, and each one's true layer in points."""
    images, layers = [], []
    for path in paths:
        image, layer = pdf_pages.picture(path, dpi, scan=True)
        turned = image.rotate(turn, expand=True)
        turned.save(file := io.BytesIO(), "JPEG", quality=90, dpi=(dpi, dpi))
        images.append(file.getvalue())
        middles = (layer.middles - complex(*image.size) / 2) * np.exp(-1j * np.radians(turn))
        layers.append(layer._replace(middles=(middles + complex(*turned.size) / 2) * 72 / dpi))
    return img2pdf.convert(images), layers


def compare(hidden: Layer, true: Layer) -> Counter:
    ours, theirs = (
        re.findall(r"[^\W_]+", " ".join(map(layer.text, layer.words())).lower())
        for layer in (hidden, true)
    )
    found, ordered = match_tokens(ours, theirs), match_tokens(pairwise(ours), pairwise(theirs))
    counts = Counter(
        runs=found.wanted, found=found.hits, pairs=ordered.wanted, ordered=ordered.hits
    )
    places = defaultdict(list)
    for rows in true.words():
        places[true.text(rows)].append(true.middles[rows].mean())
    for rows in hidden.words():
        if rows.size and (shown := places.get(hidden.text(rows))):
            distance = abs(np.array(shown) - hidden.middles[rows].mean()).min()
            counts.update(known=1, selected=int(distance < _NEAR))
    return counts


def main() -> None:
    parser = pdf_pages.command("bench.pdf", __doc__)
    parser.add_argument("--turn", type=int, choices=[0, 90, 180, 270], default=0)
    parser.add_argument("--engines", nargs="+", choices=COMMANDS, default=list(COMMANDS))
    args = parser.parse_args()
    data, layers = scanned(pdf_pages.pages(args.data, args.limit), args.dpi, args.turn)

    rows = []
    with tempfile.TemporaryDirectory() as folder:
        (scan := Path(folder, "scan.pdf")).write_bytes(data)
        for name in args.engines:
            out, start = Path(folder, f"{name}.pdf"), sum(os.times()[2:4])
            command = COMMANDS[name].format(scan.name, out.name).split()
            subprocess.run(
                [sys.executable, "-m", *command], cwd=folder, check=True, capture_output=True
            )
            seconds = (sum(os.times()[2:4]) - start) / len(layers)
            hidden = map(pdf_pages.layer_of, pdfium.PdfDocument(out.read_bytes()))
            total = sum(map(compare, hidden, layers), Counter())
            shares = ("found", "runs"), ("ordered", "pairs"), ("selected", "known")
            cells = (f"{total[part] / total[whole]:.3f}" for part, whole in shares)
            rows.append([name, len(layers), *cells, seconds])
    print(hardware())
    print_table(["Engine", "Pages", "Found", "In order", "Selected", "Seconds"], rows)


if __name__ == "__main__":
    main()
