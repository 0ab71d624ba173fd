"""Read real PDF pages, whose own text layer is the truth, and print a Markdown table.

Read    The share of the layer's runs of letters and digits that are in the text, in any case.
Exact   The same of what stands between its spaces, with case and punctuation.
Placed  On the median page, the share of the words that have just the text that lies in their box.
Leaked  Of the characters in the matches of some patterns, the share that `redact` leaves.
Spared  Of the words just before and after those, the share that it leaves untouched.

Times are CPU time on one thread, for finding and reading a page.
"""

import importlib.util
import os
import re
import sys
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from unittest import mock

import numpy as np

import gputext
from bench import pdf_pages
from bench.figures import match_tokens, match_words
from bench.pdf_pages import Layer, plain
from bench.speed.measuring import hardware, print_table
from gputext.ocr import engines, lines
from gputext.results.boxes import bands_of

Reader = Callable[[gputext.Result, np.ndarray], gputext.Result]

PATTERN = r"\d{2,}|\bthe\b|tion"
_SLACK = 0.15  # of a word's height, by which a character's middle may lie outside it


def reader(engines: ModuleType, lines: ModuleType, name: str) -> Reader:
    engine = engines.engine_of(name)

    def read(result: gputext.Result, image: np.ndarray) -> gputext.Result:
        lines.read_lines([contents := replace(result._found)], [image], engine)
        return gputext.Result(contents)

    return read


def earlier_reader(checkout: Path, name: str) -> Reader:
    """The reading code of a checkout of 0.3.0, to be given the lines that this one finds."""
    modules = []
    with mock.patch.dict(sys.modules):
        for part in "engines", "lines":
            path = checkout / "gputext" / "ocr" / f"{part}.py"
            spec = importlib.util.spec_from_file_location(f"gputext.ocr.{part}", path)
            modules.append(importlib.util.module_from_spec(spec))
            sys.modules[spec.name] = modules[-1]
            spec.loader.exec_module(modules[-1])
    return reader(*modules, name)


def share_placed(words: gputext.Boxes, layer: Layer) -> float:
    """Words that hold nothing of the layer, as in a picture, do not count."""
    bands = bands_of(words)
    u, v = bands.locate(layer.middles.real[:, None], layer.middles.imag[:, None])
    outside = np.maximum(abs(u) - bands.length / 2, abs(v) - bands.height / 2)
    nearest = outside.argmin(axis=1)
    owner = np.where(outside.min(axis=1) < _SLACK * bands.height[nearest], nearest, -1)
    held = np.unique(owner[owner >= 0])
    return np.mean([plain(words.text[row]) == layer.text(owner == row) for row in held])


def count_redacted(result: gputext.Result, layer: Layer) -> Counter:
    """A character is covered if its middle is. Matches that were misread count as leaks."""
    white = np.full(result.shape, 255, np.uint8)
    bars = gputext.redact(white, result.matching(PATTERN, level="words"), color="black") == 0
    x, y = layer.middles.real.astype(int), layer.middles.imag.astype(int)
    covered = bars[y.clip(0, len(bars) - 1), x.clip(0, bars.shape[1] - 1)]
    words, counts = layer.words(), Counter()
    matches = [list(re.finditer(PATTERN, "".join(layer.signs[rows]))) for rows in words]
    for at, rows in enumerate(words):
        for match in matches[at]:
            counts.update(
                matched=len(match[0]), leaked=(~covered[rows[slice(*match.span())]]).sum()
            )
        if not matches[at] and any(matches[max(at - 1, 0) : at + 2]):
            counts.update(beside=1, spared=int(not covered[rows].any()))
    return counts


def count_read(text: str, layer: Layer) -> Counter:
    written = [layer.text(rows) for rows in layer.words()]
    read = match_words(" ".join(map(plain, text.split())), " ".join(written))
    exact = match_tokens(map(plain, text.split()), written)
    return Counter(runs=read.wanted, read=read.hits, words=exact.wanted, exact=exact.hits)


def cpu_seconds() -> float:
    """Of this process, and of the programs that it has run."""
    return time.process_time() + sum(os.times()[2:4])


def main() -> None:
    parser = pdf_pages.command("bench.words", __doc__)
    parser.add_argument("--scan", action="store_true", help="as a cheap scanner gives the pages")
    parser.add_argument("--read", default="rapidocr", metavar="ENGINE")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="of 0.3.0, to take turns")
    args = parser.parse_args()
    readers = {"This": reader(engines, lines, args.read)}
    if args.against:
        readers["0.3.0"] = earlier_reader(args.against, args.read)
    keep = ["ink"] * engines.engine_of(args.read).takes_ink
    gputext.detect(Path(__file__).parents[1] / "notebooks/samples/receipt.png", backend="numpy")

    totals, placed = {name: Counter() for name in readers}, []
    for path in pdf_pages.pages(args.data, args.limit):
        image, layer = pdf_pages.picture(path, args.dpi, args.scan)
        pixels, start = np.asarray(image), cpu_seconds()
        found = gputext.detect(pixels, backend="numpy", keep=keep)
        finding = cpu_seconds() - start
        for name, read in readers.items():
            start = cpu_seconds()
            result = read(found, pixels)
            totals[name].update(pages=1, seconds=finding + cpu_seconds() - start)
            totals[name].update(count_read(result.text, layer))
            if result.words.text:
                placed.append(share_placed(result.words, layer))
                totals[name].update(count_redacted(result, layer))

    rows = []
    for name, total in totals.items():
        shares = [total["read"] / total["runs"], total["exact"] / total["words"]]
        if total["matched"]:
            shares += np.median(placed), total["leaked"] / total["matched"]
            shares.append(total["spared"] / total["beside"])
        cells = [f"{share:.4f}" for share in shares] + [""] * (5 - len(shares))
        rows.append([name, total["pages"], *cells, total["seconds"] / total["pages"]])
    print(hardware())
    print_table(["Code", "Pages", "Read", "Exact", "Placed", "Leaked", "Spared", "Seconds"], rows)


if __name__ == "__main__":
    main()
