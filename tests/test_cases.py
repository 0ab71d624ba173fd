"""Each kind of input that text finders get wrong, as listed in cases/README.md."""

import functools
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import gputext
from gputext.metrics import match_boxes, match_pixels

CASES = Path(__file__).parent / "cases"
IMAGES = sorted(CASES.glob("images/*"))
LEAST_PIXEL, USUAL_PIXEL, LEAST_BOX = 0.88, 0.97, 1


@functools.cache
def tallies(path):
    lines = json.loads((CASES / "boxes" / f"{path.stem}.json").read_text("utf-8"))
    with Image.open(CASES / "masks" / f"{path.stem}.png") as file:
        mask = np.asarray(file)
    result = gputext.detect(path, backend="numpy")
    return match_pixels(result.mask, mask), match_boxes(
        result.lines, [line["box"] for line in lines]
    )


def test_no_case_is_missing():
    assert len(IMAGES) == 40


@pytest.mark.parametrize("path", IMAGES, ids=lambda path: path.stem)
def test_the_default_finds_the_ink_and_the_lines(path):
    pixels, boxes = tallies(path)
    assert pixels.f >= LEAST_PIXEL, pixels
    assert boxes.f >= LEAST_BOX, boxes


def test_the_usual_case_is_far_above_the_floor():
    assert np.mean([tallies(path)[0].f for path in IMAGES]) >= USUAL_PIXEL
