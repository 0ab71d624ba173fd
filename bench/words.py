"""Read real PDF pages, whose own text layer is the truth, and print a Markdown table.

Read    The share of the layer's runs of letters and digits that are in the text, in any case.
Exact   The same of what stands between its spaces, with case and punctuation.
Placed  On the median page, the share of the words that have just the text that lies in their box.
Leaked  Of the characters in the matches of some patterns, the share that `redact` leaves.
Spared  Of the words just before and after those, the share that it leaves untouched.

Times are CPU time on one thread, for finding and reading a page.
"""

import os
import re
import time
from collections import Counter
from pathlib import Path

import numpy as np

import gputext
from bench import pdf_pages
from bench.figures import match_tokens, match_words
from bench.pdf_pages import Layer, plain
from bench.speed.measuring import hardware, print_table
from gputext.results.boxes import bands_of

PATTERN = r"\d{2,}|\bthe\b|tion"
_SLACK = 0.15  # of a word's height, by which a character's middle may lie outside it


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
    args = parser.parse_args()
    options = {"backend": "numpy", "keep": (), "read": args.read, "workers": 1}
    gputext.detect(Path(__file__).parents[1] / "notebooks/samples/receipt.png", **options)

    total, placed = Counter(), []
    for path in pdf_pages.pages(args.data, args.limit):
        image, layer = pdf_pages.picture(path, args.dpi, args.scan)
        pixels, start = np.asarray(image), cpu_seconds()
        result = gputext.detect(pixels, **options)
        total.update(pages=1, seconds=cpu_seconds() - start)
        total.update(count_read(result.text, layer))
        if result.words.text:
            placed.append(share_placed(result.words, layer))
            total.update(count_redacted(result, layer))

    shares = [total["read"] / total["runs"], total["exact"] / total["words"], np.median(placed)]
    shares += total["leaked"] / max(total["matched"], 1), total["spared"] / max(total["beside"], 1)
    row = [total["pages"], *(f"{share:.4f}" for share in shares), total["seconds"] / total["pages"]]
    print(hardware())
    print_table(["Pages", "Read", "Exact", "Placed", "Leaked", "Spared", "Seconds"], [row])


if __name__ == "__main__":
    main()
