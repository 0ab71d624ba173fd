"""Score gputext and its peers on labelled images, and print a Markdown table.

DATA holds a folder for each set, with images/NAME.EXT, masks/NAME.png (white is text) and
boxes/NAME.json (a list of {"box": [x0, y0, x1, y1], "text": "...", "ignore": false}). Where the
labels also have a "polygon", polygons are compared. More of a set may lie in DATA/more/SET.
Only those that `training.split` holds out from fitting are scored, unless --all is given.

pixel  F-measure of the mask, mean over images.
marks  Share of the true ink's pieces that are a third or more in the mask. Drawn sets only.
box    F-measure of one-to-one matches at IoU 0.5, pooled over the set.
area   F-measure of the pixels that boxes cover, mean over images.
order  Share of the neighbours among the lines found that are in the true order, if it is known.
empty  Share of the images in which no line is found. `no-text` only.
ocr    F-measure of the words that Tesseract reads from the finder's ink, pooled over the set.
       In Tesseract's own column it reads the untouched image.

Labels differ in how loosely they are drawn, so box and area are the best over a few margins, one
margin for a whole set. A finder that has no words is given no box figure on sets of words.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np

import gputext
from bench import labels
from bench.figures import match_marks, match_order, match_words, share
from bench.peers import PEERS, Found, tesseract
from gputext.metrics import MARGINS, Tally, match_area, match_boxes, match_pixels

Finder = Callable[[np.ndarray], Found]
Scored = Iterator[tuple[str, float, Tally]]  # a figure's name, a margin and the tally

WORD_SETS = ("born-digital", "forms", "scene", "curved", "street", "indic")
DRAWN_SETS = ("cases", "reported", "everyday", "ordinary")
ORDERED_SETS = ("reported", "everyday", "ordinary")
FIGURES = ("pixel", "marks", "box", "area", "order", "empty", "ocr")
AVERAGED = ("pixel", "area")  # over images; the others are pooled


def with_gputext(image: np.ndarray, **options: Any) -> Found:
    result = gputext.detect(image, **options).to_numpy()
    polygons = {"words": result.words.polygons(), "lines": result.lines.polygons()}
    return Found(result.mask, result.words.xyxy, result.lines.xyxy, result.ink(), polygons=polygons)


def with_quick_look(image: np.ndarray) -> Found:
    lines = gputext.detect(image, quick=True).to_numpy().lines
    return Found(lines=lines.xyxy, polygons={"lines": lines.polygons()})


FINDERS: dict[str, Finder] = {
    "gputext": with_gputext,
    "quick": with_quick_look,
    "classic": partial(with_gputext, method="classic"),
    "pp-ocr-lines": partial(with_gputext, lines="rapidocr"),
    **PEERS,
}


def _shape_tallies(found: Found, rows: list[dict[str, Any]], words: bool) -> Scored:
    level = "words" if words and found.words is not None else "lines"
    shapes, key = getattr(found, level), "box"
    if rows and "polygon" in rows[0]:
        shapes, key = found.polygons[level] if found.polygons else labels.corners(shapes), "polygon"
    wanted, ignore = ([row[key] for row in rows if row["ignore"] == flag] for flag in (False, True))
    for margin in MARGINS:
        if words == (level == "words"):
            yield "box", margin, match_boxes(shapes, wanted, ignore=ignore, margin=margin)
        yield "area", margin, match_area(shapes, wanted, ignore=ignore, margin=margin)


def tallies(path: Path, found: Found, *, words: bool = False, ocr: bool = False) -> Scored:
    """All that one image has both labels and findings for."""
    name, rows, mask = path.parents[1].name, labels.boxes_of(path), labels.mask_of(path)
    if mask is not None and found.mask is not None:
        ignore = [row["box"] for row in rows or () if row["ignore"]]
        yield "pixel", 0, match_pixels(found.mask, mask, ignore=ignore)
        if name in DRAWN_SETS:
            yield "marks", 0, match_marks(found.mask, mask)
    if found.lines is None:
        return
    if name == labels.NO_TEXT:
        yield "empty", 0, share(len(found.lines) == 0, 1)
    elif rows is not None:
        yield from _shape_tallies(found, rows, words)
        wanted = [row for row in rows if not row["ignore"]]
        if name in ORDERED_SETS and "any order" not in rows[0]:
            yield "order", 0, match_order(found.lines, [row["box"] for row in wanted])
        written = " ".join(row.get("text", "") for row in wanted)
        if ocr and (found.ink is not None or found.text is not None):
            read = found.text if found.ink is None else tesseract(found.ink).text
            yield "ocr", 0, match_words(read, written)


def score(paths: Iterable[Path], find: Finder, *, words: bool, ocr: bool) -> dict[str, float]:
    """One finder's figures on some images of one set."""
    collected: dict[str, dict[float, list[Tally]]] = defaultdict(lambda: defaultdict(list))
    for path in paths:
        for figure, margin, tally in tallies(path, find(labels.rgb(path)), words=words, ocr=ocr):
            collected[figure][margin].append(tally)
    if not any(tally.wanted for tally in collected["ocr"][0]):  # the set has no transcriptions
        del collected["ocr"]
    return {
        figure: max(
            mean(tally.f for tally in each) if figure in AVERAGED else sum(each, Tally()).f
            for each in by_margin.values()
        )
        for figure, by_margin in collected.items()
    }


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = labels.command("bench.accuracy", __doc__)
    add = partial(parser.add_argument, nargs="+")
    add("--sets", help="folders of DATA (default: all)")
    add("--finders", choices=FINDERS, default=list(FINDERS))
    add("--word-sets", default=WORD_SETS, help="sets whose boxes are words: %(default)s")
    parser.add_argument("--ocr", action="store_true", help="also give the ocr figure")
    args = parser.parse_args()
    parts = "*/boxes", "*/masks", f"{labels.NO_TEXT}/images"
    known = sorted({path.parent.name for part in parts for path in args.data.glob(part)})
    if not known:
        parser.error(f"no folder in {args.data} has boxes/ or masks/")
    if unknown := set(args.sets or ()) - set(known):
        parser.error(f"no set named {', '.join(sorted(unknown))}; there are {', '.join(known)}")

    print_row("Set", "Figure", *args.finders)
    print_row("---", "---", *["---:"] * len(args.finders))
    for name in args.sets or known:
        paths = partial(labels.images, args.data / name, args.limit, fitted=args.all)
        scorer = partial(score, words=name in args.word_sets, ocr=args.ocr)
        columns = [scorer(paths(), FINDERS[key]) for key in args.finders]
        for figure in FIGURES:
            cells = [f"{column[figure]:.3f}" if figure in column else "" for column in columns]
            if any(cells):
                print_row(name, figure, *cells)


if __name__ == "__main__":
    main()
