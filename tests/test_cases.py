"""Each kind of input that text finders get wrong, as listed in cases/README.md."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import gputext
from gputext.metrics import match_boxes, match_pixels

CASES = Path(__file__).parent / "cases"
IMAGES = sorted(CASES.glob("images/*"))
GOOD_ENOUGH = 0.85


def _marked(path):
    star = pytest.mark.xfail(reason="a star is taken for a character", strict=True)
    return pytest.param(path, marks=[star] * (path.stem == "no-text-shapes"), id=path.stem)


def test_no_case_is_missing():
    assert len(IMAGES) == 40


@pytest.mark.parametrize("path", [*map(_marked, IMAGES)])
def test_the_default_finds_the_ink_and_the_lines(path):
    lines = json.loads((CASES / "boxes" / f"{path.stem}.json").read_text("utf-8"))
    with Image.open(CASES / "masks" / f"{path.stem}.png") as file:
        mask = np.asarray(file)

    result = gputext.detect(path, backend="numpy")

    pixels = match_pixels(result.mask, mask)
    boxes = match_boxes(result.lines, [line["box"] for line in lines])
    assert min(pixels.f, boxes.f) >= GOOD_ENOUGH, f"pixels: {pixels}, lines: {boxes}"
