"""Write web pages, PDF pages and charts to OUT/images, OUT/masks and OUT/boxes."""

import argparse
import shutil
import sys
from functools import partial
from pathlib import Path

import cv2
from tqdm import trange

from training.drawing.chance import Chance
from training.drawing.fonts import MissingFontsError, require_all
from training.rendering.browser import open_tab, website
from training.rendering.charts import chart
from training.rendering.pdfs import MANUALS, PAPERS, manual, paper

# Kinds take turns in this order, so that any run of numbers has the same mixture.
_TURNS = "website", "paper", "chart", "paper", "paper", "manual", "paper", "paper"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.rendering", description=__doc__)
    parser.add_argument("out", type=Path, metavar="OUT")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    missing = [package for package, path in (MANUALS | PAPERS).items() if not path.exists()]
    if not shutil.which("chromium"):
        missing.append("chromium")
    if missing:
        sys.exit(f"Debian packages are missing. Run: apt-get install {' '.join(missing)}")
    try:
        require_all()
    except MissingFontsError as error:
        sys.exit(str(error))
    cv2.setNumThreads(1)
    with open_tab() as tab:
        sources = {
            "website": partial(website, tab),
            "manual": manual,
            "paper": paper,
            "chart": chart,
        }
        for number in trange(args.count, disable=None):
            kind = _TURNS[number % len(_TURNS)]
            page = sources[kind](Chance(f"{args.seed}/{number}"))
            page.save(args.out, f"{kind}-{args.seed}-{number:05}")


if __name__ == "__main__":
    main()
