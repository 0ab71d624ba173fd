"""Turn scanned pages, and compare what is found with what is found on the level page.

Ink kept     Of the level page's mask, the share that nine pages in ten still have, within a pixel.
Lines, Area  The share of pages whose number of lines, or covered area, stays within 15%.
Rotation     The share of pages whose `rotation` is right to 1 degree. A scan's own skew is not
             labelled, so it is taken from the level page, where that finds less than 5 degrees.
--psm 0      The share for which Tesseract gives the nearest quarter turn, which is all it offers.
Words        The F-measure of the words that Tesseract reads from `ink(upright=True)`.
"""

import math
import random
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

import gputext
from bench import labels
from bench.figures import match_words
from bench.peers import tesseract, tesseract_turn
from bench.speed.measuring import print_table
from gputext.metrics import Tally

TURNS = {"level": 0, "90": 90, "180": 180, "270": 270, "any": None}  # degrees, clockwise
ALIKE = 0.15
MOST_SKEW = 5


@dataclass(frozen=True)
class Outcome:
    """How one turned page compares with the level one."""

    kept: float
    lines_alike: bool
    area_alike: bool
    rotation_right: bool
    tesseract_right: bool
    words: Tally


def turned(pixels: np.ndarray, degrees: float, ground: object) -> np.ndarray:
    picture = Image.fromarray(pixels)
    return np.asarray(picture.rotate(-degrees, Image.Resampling.BICUBIC, True, fillcolor=ground))


def _apart(one: float, other: float) -> float:
    return abs(math.remainder(one - other, 360))


def compare(image: np.ndarray, level: gputext.Result, degrees: float, written: str) -> Outcome:
    paper = tuple(np.median(image, axis=(0, 1)).astype(int).tolist())
    page = turned(image, degrees, paper)
    result = gputext.detect(page).to_numpy()
    wanted = turned(np.uint8(255) * level.mask, degrees, 0) > 127
    near = ndimage.binary_dilation(result.mask, np.ones((3, 3)))
    area, level_area = (each.coverage * each.mask.size for each in (result, level))
    skew = level.rotation if abs(level.rotation) < MOST_SKEW else 0
    quarter = tesseract_turn(page)
    return Outcome(
        kept=near[wanted].mean() if wanted.any() else 0,
        lines_alike=abs(len(result.lines) - len(level.lines)) <= ALIKE * len(level.lines),
        area_alike=abs(area - level_area) <= ALIKE * level_area,
        rotation_right=_apart(result.rotation, degrees + skew) <= 1,
        tesseract_right=quarter is not None and _apart(quarter, degrees) <= 45,
        words=match_words(tesseract(result.ink(upright=True)).text, written),
    )


def outcomes(path: Path) -> dict[str, Outcome]:
    image = labels.rgb(path)
    level = gputext.detect(image).to_numpy()
    written = " ".join(row["text"] for row in labels.boxes_of(path) or () if not row["ignore"])
    any_angle = random.Random(path.stem).uniform(0, 360)
    return {
        name: compare(image, level, any_angle if degrees is None else degrees, written)
        for name, degrees in TURNS.items()
    }


def summary(pages: list[Outcome]) -> list[str]:
    checks = "lines_alike", "area_alike", "rotation_right", "tesseract_right"
    shares = [np.mean([getattr(page, check) for page in pages]) for check in checks]
    kept = np.percentile([page.kept for page in pages], 10)
    words = sum((page.words for page in pages), Tally()).f
    return [f"{figure:.3f}" for figure in (kept, *shares, words)]


def main() -> None:
    parser = labels.command("bench.turning", __doc__)
    parser.add_argument("--sets", nargs="+", default=["forms", "receipts"])
    args = parser.parse_args()
    by_turn = defaultdict(list)
    for name in args.sets:
        for path in labels.images(args.data / name, args.limit, fitted=args.all):
            for turn, outcome in outcomes(path).items():
                by_turn[turn].append(outcome)
    head = ["Turn", "Pages", "Ink kept", "Lines", "Area", "Rotation", "--psm 0", "Words"]
    print_table(head, [(turn, len(pages), *summary(pages)) for turn, pages in by_turn.items()])


if __name__ == "__main__":
    main()
