"""The truth that bench/cases gives for what it draws."""

import numpy as np
import pytest

from bench.cases import KINDS, draw
from bench.cases.fonts import STYLES, installed
from gputext.io.reading import read
from gputext.metrics import match_pixels


@pytest.fixture(autouse=True)
def _fonts():
    try:
        for style in STYLES:
            installed(style)
    except FileNotFoundError as error:
        pytest.skip(str(error))


@pytest.mark.parametrize("kind", ["slanted", "single-line", "vertical-cjk", "outline-font"])
def test_character_boxes_are_tight_and_hold_all_the_ink(kind):
    case = draw(kind)
    left_over = case.mask.copy()
    for line in case.lines:
        assert len(line["chars"]) == len(line["text"].replace(" ", ""))
        for x0, y0, x1, y1 in line["chars"]:
            ink = case.mask[y0:y1, x0:x1]
            assert all(edge.any() for edge in (ink[0], ink[-1], ink[:, 0], ink[:, -1]))
            left_over[y0:y1, x0:x1] = False
    assert case.mask.any()
    assert not left_over.any()


@pytest.mark.parametrize("kind", ["plain", "exif-rotated", "grey-16bit", "alpha-only"])
def test_the_mask_is_the_dark_half_of_the_saved_file(kind, tmp_path):
    case = draw(kind)
    grey = np.atleast_3d(read(case.save(tmp_path / kind))).mean(axis=2)
    midpoint = (np.median(grey) + np.percentile(grey, 0.5)) / 2
    assert match_pixels(grey < midpoint, case.mask).f > 0.95


def test_the_seed_and_the_variation_decide_the_drawing():
    first, again, *others = (draw("bars", *key) for key in [(0, 0), (0, 0), (1, 0), (0, 1)])
    assert np.array_equal(first.pixels, again.pixels)
    assert all(other.lines != first.lines for other in others)


def test_every_stored_case_can_be_drawn_again(request):
    stored = {path.stem for path in request.path.parent.glob("cases/images/*")}
    assert stored
    assert stored <= set(KINDS)
