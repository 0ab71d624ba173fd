"""Show how well gputext and PP-OCR sort a data set by its text, and how fast.

AUC       The chance that an image with text gets a higher score than one of `no-text`.
Caught    The share of images with text that score above 95% of `no-text`.
Spearman  The rank correlation of coverage with the labelled share of an image, where there is text.
Error     The mean difference between the two, as a share of the image.
Images/s  On one thread, without reading the files.

PP-OCR's score is that of its best line. Labels marked `ignore` count as text here.
"""

import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
import shapely
from scipy import stats

import gputext
from bench import labels
from bench.peers import ppocr
from bench.speed.measuring import print_table

SETS = "born-digital", "posters", "scene", "slanted", "curved", "street", "indic"
Rater = Callable[[np.ndarray], tuple[float, float]]  # gives an image's score and coverage


def covered(polygons: Iterable[Any], image: np.ndarray) -> float:
    """The share of an image that lies inside any of some polygons."""
    whole = shapely.box(0, 0, image.shape[1], image.shape[0])
    union = shapely.union_all([shapely.make_valid(shapely.Polygon(ring)) for ring in polygons])
    return shapely.intersection(union, whole).area / whole.area


def with_gputext(image: np.ndarray, quick: bool = False) -> tuple[float, float]:
    result = gputext.detect(image, backend="numpy", keep=(), quick=quick)
    return result.score, result.coverage


def with_ppocr(image: np.ndarray) -> tuple[float, float]:
    found = ppocr(image)
    return found.score, covered(found.polygons["lines"], image)


RATERS: dict[str, Rater] = {
    "gputext": with_gputext,
    "quick": partial(with_gputext, quick=True),
    "pp-ocr": with_ppocr,
}


def summary(rated: np.ndarray, labelled: np.ndarray) -> list[float]:
    """The figures from each image's score, coverage and seconds, and its labelled share."""
    (score, coverage, seconds), text = rated.T, labelled > 0
    wins = stats.mannwhitneyu(score[text], score[~text]).statistic
    return [
        float(wins / text.sum() / (~text).sum()),
        float((score[text] > np.quantile(score[~text], 0.95, method="higher")).mean()),
        float(stats.spearmanr(coverage[text], labelled[text]).statistic),
        float(np.abs(coverage - labelled)[text].mean()),
        float(1 / seconds.mean()),
    ]


def main() -> None:
    parser = labels.command("bench.filtering", __doc__)
    parser.add_argument("--sets", nargs="+", default=SETS, help="those with text: %(default)s")
    parser.add_argument("--finders", nargs="+", choices=RATERS, default=list(RATERS))
    args = parser.parse_args()
    labelled, rated = [], {name: [] for name in args.finders}
    for name in *args.sets, labels.NO_TEXT:
        for path in labels.images(args.data / name, args.limit, fitted=args.all):
            image, rows = labels.rgb(path), labels.boxes_of(path) or ()
            if not rows and name != labels.NO_TEXT:
                continue
            rings = (row.get("polygon") or labels.corners(row["box"])[0] for row in rows)
            labelled.append(covered(rings, image))
            for finder, results in rated.items():
                if not results:
                    RATERS[finder](image)  # the first call compiles or loads
                start = time.perf_counter()
                results.append((*RATERS[finder](image), time.perf_counter() - start))
    with_text = np.count_nonzero(labelled)
    print(f"{with_text} images with text, and {len(labelled) - with_text} without.")
    rows = [(name, *summary(np.array(each), np.array(labelled))) for name, each in rated.items()]
    print_table(["Finder", "AUC", "Caught", "Spearman", "Error", "Images/s"], rows)


if __name__ == "__main__":
    main()
