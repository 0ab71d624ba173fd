"""Score lines and their order on real PDF pages, against each page's own text layer.

DATA/documents holds PDFs in any folders; the first page of each is shown as print (200 dpi), as a
scan (150 dpi, skewed, blurred, noisy, JPEG) and as a screen shows it (80 dpi).

lost    Words in a thousand that have a letter or digit in no line.
lone    The same, of the runs of up to three characters: cells, page numbers, labels.
joined  Lines in a thousand that cross a ruled line, or reach into another column.
extra   Lines in a thousand that hold nothing of the text layer, as text in a picture does not.
down    The share of the lines of prose after which the line under them is read.
across  The share of the runs after which the next in their row is read.
clean   The share of the pages with nothing lost or joined, and no fault in `down`.

A PDF does not always draw in the order of reading, so no finder can reach 1.
"""

import argparse
import io
from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from statistics import mode

import numpy as np
import pypdfium2 as pdfium
from PIL import Image, ImageDraw, ImageFilter
from tqdm import tqdm

import gputext
from bench import peers
from bench.accuracy import print_row
from bench.text_layer import Run, TextLayer

Finder = Callable[[np.ndarray], list[np.ndarray]]  # gives the lines' polygons, in reading order

VIEWS = {"print": 200, "scan": 150, "screen": 80}  # dpi
FINDERS: dict[str, Finder] = {
    "gputext": lambda image: gputext.detect(image, keep=()).to_numpy().lines.polygons(),
    "tesseract": peers.tesseract_lines,
    "pp-ocr": lambda image: peers.ppocr(image).polygons["lines"],
}
FAULTS = {"lost": "words", "lone": "lone runs", "joined": "lines", "extra": "found"}
SHARES = {"down": "stacked", "across": "in a row", "clean": "pages"}

_SKEW = 1.3  # degrees
_LONE, _PROSE = 3, 25  # characters
_ELSEWHERE = 40  # characters between two runs in the file, from which they are of two columns


def shown(path: Path, view: str) -> np.ndarray:
    image = pdfium.PdfDocument(path)[0].render(VIEWS[view] / 72).to_pil().convert("RGB")
    if view == "scan":
        skewed = image.rotate(_SKEW, Image.Resampling.BICUBIC, fillcolor="white")
        faded = 30 + 0.8 * np.asarray(skewed.filter(ImageFilter.GaussianBlur(0.5)))
        faded += np.random.default_rng(0).normal(0, 7, faded.shape[:2])[..., None]
        Image.fromarray(np.uint8(faded.clip(0, 255))).save(file := io.BytesIO(), "JPEG", quality=60)
        image = Image.open(file)
    return np.asarray(image)


def line_finder(polygons: list[np.ndarray], shape: tuple[int, ...], view: str) -> Callable:
    """A function from places on the page to the numbers of the lines there, or -1."""
    numbers = Image.new("I", (shape[1], shape[0]), -1)
    areas = [np.ptp(polygon, axis=0).prod() for polygon in polygons]
    for number in np.argsort(np.negative(areas), kind="stable").tolist():  # small ones on top
        ImageDraw.Draw(numbers).polygon(np.ravel(polygons[number]).tolist(), number)
    painted, middle = np.asarray(numbers), complex(*numbers.size) / 2
    turn = np.exp(-1j * np.radians(_SKEW)) if view == "scan" else 1

    def lines_at(places: list[complex]) -> list[int]:
        at = (np.multiply(places, VIEWS[view] / 72) - middle) * turn + middle
        x, y = at.real.clip(0, shape[1] - 1), at.imag.clip(0, shape[0] - 1)
        return painted[y.astype(int), x.astype(int)].tolist()

    return lines_at


def count_page(truth: TextLayer, found: int, lines_at: Callable) -> Counter:
    counts = Counter(pages=1, found=found, extra=found - len({*lines_at(truth.middles)} - {-1}))
    placed: list[tuple[Run, int]] = []  # with the line in which each starts
    runs_of = defaultdict(list)
    for run in truth.runs:
        words = [*map(lines_at, run.words())]
        lost = sum(min(word) < 0 for word in words)
        counts.update({"words": len(words), "lost": lost})
        if len(run) <= _LONE:
            counts.update({"lone runs": 1, "lone": lost > 0})
        if lines := [line for word in words for line in word if line >= 0]:
            third = (len(lines) + 2) // 3
            placed.append((run, mode(lines[:third])))
            for line in {placed[-1][1], mode(lines[-third:])}:
                runs_of[line].append(run)
    counts.update(
        lines=len(runs_of), joined=sum(_is_joined(truth, own) for own in runs_of.values())
    )
    counts += _count_order(placed)
    counts["clean"] = counts["lost"] + counts["joined"] + counts["stacked"] - counts["down"] == 0
    return counts


def _is_joined(truth: TextLayer, runs: list[Run]) -> bool:
    for one, other in pairwise(sorted(runs, key=lambda run: run.start.left)):
        elsewhere = abs(other.start.index - one.chars[-1].index) > _ELSEWHERE
        gutter = elsewhere and other.start.left - one.right > one.start.em / 2
        if one.leads_to(other.start) and (gutter or truth.is_ruled(one, other.start)):
            return True
    return False


def _count_order(placed: list[tuple[Run, int]]) -> Counter:
    """Of the runs that the file draws one after the other, count those that are read so too."""
    turns = np.lexsort(np.reshape([(run.start.left, line) for run, line in placed], (-1, 2)).T)
    counts = Counter()
    for ((one, _), (other, _)), step in zip(
        pairwise(placed), np.diff(turns.argsort()), strict=True
    ):
        first, second = one.start, other.start
        under = 0.6 < (second.baseline - first.baseline) / first.em < 1.8
        under &= abs(second.left - first.left) < 3 * first.em
        if under and min(len(one), len(other)) >= _PROSE:
            counts.update({"stacked": 1, "down": int(step == 1)})
        elif one.leads_to(second):
            counts.update({"in a row": 1, "across": int(step == 1)})
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m bench.documents",
        description=__doc__,
        formatter_class=argparse.RawTextHelpFormatter,
    )
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--views", nargs="+", choices=VIEWS, default=[*VIEWS])
    parser.add_argument("--finders", nargs="+", choices=FINDERS, default=[*FINDERS])
    args = parser.parse_args()
    truths = {path: TextLayer(path) for path in sorted(args.data.glob("documents/**/*.pdf"))}
    if not truths:
        parser.error(f"{args.data / 'documents'} has no PDF")
    print_row("View", "Finder", *FAULTS, *SHARES)
    print_row("---", "---", *["---:"] * (len(FAULTS) + len(SHARES)))
    for view in args.views:
        totals = {name: Counter() for name in args.finders}
        for path, truth in tqdm(truths.items(), view, leave=False, disable=None):
            image = shown(path, view)
            for name, total in totals.items():
                polygons = FINDERS[name](image)
                total += count_page(truth, len(polygons), line_finder(polygons, image.shape, view))
        for name, total in totals.items():
            faults = (f"{1000 * total[key] / max(total[of], 1):.1f}" for key, of in FAULTS.items())
            shares = (f"{total[key] / max(total[of], 1):.3f}" for key, of in SHARES.items())
            print_row(view, name, *faults, *shares)


if __name__ == "__main__":
    main()
