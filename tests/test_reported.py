"""The kinds of input in reported/, everyday/ and ordinary/, and the first drawn again."""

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
ORDINARY = sorted(Path(__file__).parent.glob("ordinary/images/*"))
LEAST = {"pixel": 0.85, "box": 0.85, "marks": 0.99, "order": 1}
# Faults that are still there, and the figures that they may lower, and how far.
OPEN_FAULTS = {
    "busy-subtitles": ("a mark is lost", {"marks": 0.98}),
    "fractions": ("their bars are taken for ruled lines", {"marks": 0.95}),
    "circled-numbers": ("one number is dropped with its ring", {"marks": 0.86}),
    "tick-boxes": ("boxes pass for letters", {"box": 0.38}),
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


def test_no_case_is_missing():
    assert (len(IMAGES), len(EVERYDAY), len(ORDINARY)) == (23, 15, 11)


@pytest.mark.parametrize("path", IMAGES + EVERYDAY + ORDINARY, ids=lambda path: path.stem)
def test_a_reported_case_passes(path, request):
    short = shortfalls(path, labels.mask_of(path), labels.boxes_of(path))
    if path.stem in OPEN_FAULTS:
        fault, floors = OPEN_FAULTS[path.stem]
        assert all(value >= floors.get(name, 1) for name, value in short.items()), short
        request.applymarker(pytest.mark.xfail(reason=fault, strict=True))
    assert short == {}


@pytest.mark.parametrize("kind", SETS["reported"])
def test_it_passes_with_other_words_fonts_and_sizes(kind):
    try:
        case = draw(kind)
    except MissingFontsError as error:
        pytest.skip(str(error))
    assert shortfalls(np.asarray(case.image()), case.mask, case.lines) == {}


@pytest.mark.parametrize("path", EVERYDAY + ORDINARY, ids=lambda path: path.stem)
def test_an_everyday_page_is_level(path):
    assert gputext.detect(path, backend="numpy", keep=()).rotation == 0
