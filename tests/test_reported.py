"""Each kind of input in reported/README.md and everyday/README.md, and the first drawn again."""

from pathlib import Path

import numpy as np
import pytest

import gputext
from bench import labels
from bench.cases import SETS, draw
from bench.figures import match_marks, match_order
from gputext.metrics import match_boxes, match_pixels
from training.drawing.fonts import MissingFontsError

IMAGES = sorted(Path(__file__).parent.glob("reported/images/*"))
EVERYDAY = sorted(Path(__file__).parent.glob("everyday/images/*"))
LEAST = {"pixel": 0.85, "box": 0.85, "marks": 0.99, "order": 1}
# Faults that are still there, and how far they may lower each figure.
OPEN_FAULTS = {
    "operators": ("signs past a line's end are lost or cut off", {"box": 0.8, "marks": 0.97}),
    "sideways-labels": ("a short label is missed", {"marks": 0.95}),
    "busy-subtitles": ("a mark is lost", {"marks": 0.98}),
    "dot-matrix": ("a column of dots is a line of its own", {"box": 0.75}),
    "fractions": ("their bars are taken for ruled lines", {"marks": 0.95}),
    "molecule": ("lone letters are dropped", {"pixel": 0.8, "box": 0.6, "marks": 0.75}),
}


def shortfalls(image, mask, lines):
    """The figures that fall short, by name."""
    result = gputext.detect(image, backend="numpy")
    wanted = [line["box"] for line in lines if not line["ignore"]]
    ignore = [line["box"] for line in lines if line["ignore"]]
    tallies = {
        "pixel": match_pixels(result.mask, mask, ignore=ignore),
        "box": match_boxes(result.lines.xyxy, wanted, ignore=ignore),
        "marks": match_marks(result.mask, mask),
    }
    if "any order" not in lines[0]:
        tallies["order"] = match_order(result.lines.xyxy, wanted)
    return {name: round(tally.f, 3) for name, tally in tallies.items() if tally.f < LEAST[name]}


def check(kind, short):
    fault, floors = OPEN_FAULTS.get(kind, ("", {}))
    if short and all(value >= floors.get(name, 1) for name, value in short.items()):
        pytest.xfail(f"{fault}: {short}")
    assert short == {}


def test_no_case_is_missing():
    assert (len(IMAGES), len(EVERYDAY)) == (23, 15)


@pytest.mark.parametrize("path", IMAGES + EVERYDAY, ids=lambda path: path.stem)
def test_a_reported_case_passes(path):
    check(path.stem, shortfalls(path, labels.mask_of(path), labels.boxes_of(path)))


@pytest.mark.parametrize("kind", SETS["reported"])
def test_it_passes_with_other_words_fonts_and_sizes(kind):
    try:
        case = draw(kind)
    except MissingFontsError as error:
        pytest.skip(str(error))
    check(kind, shortfalls(np.asarray(case.image()), case.mask, case.lines))


@pytest.mark.parametrize("path", EVERYDAY, ids=lambda path: path.stem)
def test_an_everyday_page_is_level(path):
    assert gputext.detect(path, backend="numpy", keep=()).rotation == 0
