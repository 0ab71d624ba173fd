"""Chart accuracy against time, for both of gputext's settings and for PP-OCR at several sizes.

Accuracy is `area`, as bench.accuracy gives it, and time is on one thread without reading the files.
Both are means over the sets.
"""

import time
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

from bench import accuracy, labels
from bench.peers import Found, ppocr
from bench.speed.measuring import megapixels, print_table

SETS = "born-digital", "posters", "receipts", "forms", "scene", "slanted", "street", "indic"
SIDES = 160, 240, 320, 480, 720, 1080  # to which PP-OCR's images are shrunk
FINDERS = {
    "gputext": {name: accuracy.FINDERS[name] for name in ("quick", "gputext")},
    "PP-OCRv6 small": {f"{side} px": partial(ppocr, side=side) for side in SIDES}
    | {"its defaults": ppocr},
}


def measure(find: accuracy.Finder, folder: Path, limit: int | None) -> tuple[float, float]:
    """A set's `area`, and its milliseconds a megapixel."""
    seconds, sizes = [], []

    def timed(image: np.ndarray) -> Found:
        if not seconds:
            find(image)  # the first call compiles or loads
        start = time.perf_counter()
        found = find(image)
        seconds.append(time.perf_counter() - start)
        sizes.append(megapixels([image]))
        return found

    words = folder.name in accuracy.WORD_SETS
    area = accuracy.score(labels.images(folder, limit), timed, words=words, ocr=False)["area"]
    return area, 1e3 * sum(seconds) / sum(sizes)


def draw(points: dict[str, dict[str, np.ndarray]], path: Path) -> None:
    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    for (family, own), colour in zip(points.items(), ("#1f6feb", "#80868b"), strict=True):
        areas, times = np.transpose(list(own.values()))
        axes.plot(times, areas, "o-", color=colour, label=family)
        for name, area, spent in zip(own, areas, times, strict=True):
            text = "default" if name == family else name
            offset = (-8, 7) if area == areas.max() else (4, -12)
            axes.annotate(text, (spent, area), offset, textcoords="offset points", color=colour)
    axes.set(xscale="log", xlabel="Milliseconds a megapixel, on one core", ylabel="Area of text")
    axes.xaxis.set_major_formatter(ScalarFormatter())
    axes.margins(0.14)
    axes.legend(loc="lower right", frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = labels.command("bench.tradeoff", __doc__)
    parser.add_argument("--chart", type=Path, help="a PNG or SVG to draw")
    args = parser.parse_args()
    rows, points = [], {family: {} for family in FINDERS}
    for family, finders in FINDERS.items():
        for name, find in finders.items():
            measured = np.array([measure(find, args.data / each, args.limit) for each in SETS])
            points[family][name] = area, spent = measured.mean(axis=0)
            rows.append((family, name, spent, area, *measured[:, 0]))
    print_table(["Finder", "Setting", "ms/Mpx", "Mean area", *SETS], rows)
    if args.chart:
        draw(points, args.chart)


if __name__ == "__main__":
    main()
