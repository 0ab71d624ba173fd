"""Score gputext and its peers on labelled images, and print a Markdown table.

DATA holds a folder for each set, with images/NAME.EXT, masks/NAME.png (white is text) and
boxes/NAME.json (a list of {"box": [x0, y0, x1, y1], "text": "...", "ignore": false}).

pixel     F-measure of the mask, mean over images.
box       F-measure of one-to-one matches at IoU 0.5, pooled over the set.
area      F-measure of the pixels that boxes cover, mean over images.
ocr       F-measure of the words that Tesseract reads from the finder's ink, pooled over the set.
          In Tesseract's own column it reads the untouched image.
coverage  The share inside line boxes of a photograph with no text, from scikit-image. 0 is best.

Labels differ in how loosely they are drawn, so box and area are the best over a few margins, one
margin for a whole set. A finder that has no words is given no box figure on sets of words.
"""

import argparse
import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import mean

import numpy as np
from PIL import Image
from skimage import data
from tqdm import tqdm

import gputext
from bench.peers import PEERS, Found, tesseract
from gputext.boxes import union_area
from gputext.io.reading import read
from gputext.metrics import Tally, match_area, match_boxes, match_pixels

Finder = Callable[[np.ndarray], Found]

WORD_SETS = ("born-digital", "forms", "scene")
NO_TEXT = "no-text"
PHOTOGRAPHS = ("brick", "grass", "gravel", "chelsea", "coffee", "camera")
MARGINS = (0, -0.2, -0.1, 0.1, 0.2)  # added on every side, as a share of the box's shorter side
FIGURES = ("pixel", "box", "area", "ocr")
POOLED = ("box", "ocr")


def with_gputext(image: np.ndarray, method: str) -> Found:
    result = gputext.detect(image, method=method)
    return Found(result.mask, result.words.xyxy, result.lines.xyxy, result.ink())


FINDERS: dict[str, Finder] = {
    "gputext": partial(with_gputext, method="contrast"),
    "classic": partial(with_gputext, method="classic"),
    **PEERS,
}


def rgb(pixels: np.ndarray) -> np.ndarray:
    return pixels if pixels.ndim == 3 else np.dstack([pixels] * 3)


def grown(boxes: np.ndarray, margin: float) -> np.ndarray:
    shorter = (boxes[:, 2:] - boxes[:, :2]).min(axis=1)
    return boxes + np.outer((margin * shorter).round().astype(int), [-1, -1, 1, 1])


def match_words(found: str, wanted: str) -> Tally:
    ours, theirs = (Counter(re.findall(r"[^\W_]+", text.lower())) for text in (found, wanted))
    return Tally((ours & theirs).total(), ours.total(), theirs.total())


def tallies(path: Path, found: Found, words: bool, ocr: bool) -> Iterator[tuple[str, float, Tally]]:
    """The figure, margin and tally of all that one image has both labels and findings for."""
    mask_file = path.parents[1] / "masks" / f"{path.stem}.png"
    box_file = path.parents[1] / "boxes" / f"{path.stem}.json"
    rows = json.loads(box_file.read_text("utf-8")) if box_file.exists() else []
    labels = [row for row in rows if not row["ignore"]]
    wanted, ignore = [row["box"] for row in labels], [row["box"] for row in rows if row["ignore"]]

    if mask_file.exists() and found.mask is not None:
        with Image.open(mask_file) as mask:
            truth = np.asarray(mask.convert("L")) > 127
        yield "pixel", 0, match_pixels(found.mask, truth, ignore=ignore)
    if not box_file.exists():
        return
    boxes = found.words if words else found.lines
    covering = found.lines if boxes is None else boxes
    for margin in MARGINS:
        if boxes is not None:
            yield "box", margin, match_boxes(grown(boxes, margin), wanted, ignore=ignore)
        if covering is not None:
            yield "area", margin, match_area(grown(covering, margin), wanted, ignore=ignore)
    text = tesseract(found.ink).text if ocr and found.ink is not None else found.text
    if ocr and text is not None:
        yield "ocr", 0, match_words(text, " ".join(row["text"] for row in labels))


def score(folder: Path, find: Finder, *, words: bool, ocr: bool) -> dict[str, float]:
    """One finder's figures on one set."""
    collected: dict[str, dict[float, list[Tally]]] = defaultdict(lambda: defaultdict(list))
    for path in tqdm(sorted(folder.glob("images/[!.]*")), folder.name, leave=False, disable=None):
        for figure, margin, tally in tallies(path, find(rgb(read(path))), words, ocr):
            collected[figure][margin].append(tally)
    return {
        figure: max(
            sum(each, Tally()).f if figure in POOLED else mean(tally.f for tally in each)
            for each in by_margin.values()
        )
        for figure, by_margin in collected.items()
    }


def coverages(find: Finder) -> dict[str, float]:
    """One finder's coverage of each photograph."""
    shares = {}
    for name in PHOTOGRAPHS:
        image = rgb(getattr(data, name)())
        if (lines := find(image).lines) is not None:
            shares[f"coverage of {name}"] = union_area(lines) / image[..., 0].size
    return shares


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m bench.accuracy",
        description=__doc__,
        formatter_class=argparse.RawTextHelpFormatter,
    )
    add = partial(parser.add_argument, nargs="+")
    parser.add_argument("data", type=Path, metavar="DATA")
    add("--sets", help=f"folders of DATA, or {NO_TEXT} (default: all)")
    add("--finders", choices=FINDERS, default=list(FINDERS))
    add("--word-sets", default=WORD_SETS, help="sets whose boxes are words: %(default)s")
    parser.add_argument("--ocr", action="store_true", help="also give the ocr figure")
    args = parser.parse_args()
    labelled = {
        path.parent.name for part in ("boxes", "masks") for path in args.data.glob(f"*/{part}")
    }
    if not labelled:
        parser.error(f"no folder in {args.data} has boxes/ or masks/")
    known = [*sorted(labelled), NO_TEXT]
    if unknown := set(args.sets or ()) - set(known):
        parser.error(f"no set named {', '.join(sorted(unknown))}; there are {', '.join(known)}")

    print_row("Set", "Figure", *args.finders)
    print_row("---", "---", *["---:"] * len(args.finders))
    for name in args.sets or known:
        scorer = partial(score, args.data / name, words=name in args.word_sets, ocr=args.ocr)
        columns = [(coverages if name == NO_TEXT else scorer)(FINDERS[key]) for key in args.finders]
        for figure in (*FIGURES, *(f"coverage of {photograph}" for photograph in PHOTOGRAPHS)):
            cells = [f"{column[figure]:.3f}" if figure in column else "" for column in columns]
            if any(cells):
                print_row(name, figure, *cells)


if __name__ == "__main__":
    main()
