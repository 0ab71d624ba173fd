"""Text that anyone can see is not lost, turned or inverted, however its picture is cut or saved."""

import io
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from test_contrast import detect, written

from bench import simple
from bench.cases.dice import ENGLISH, Dice
from gputext import metrics

SAMPLES = Path(__file__).parents[1] / "notebooks" / "samples"


@pytest.mark.parametrize(
    ("fault", "count", "most"),
    [
        (simple.short_line_is_turned, 60, 0),
        (simple.comic_is_turned, 20, 1),
        (simple.small_number_is_lost, 60, 0),
        (simple.tight_crop_is_wrong, 60, 2),
        (lambda dice: simple.tight_crop_is_wrong(dice, "line"), 60, 2),
    ],
)
def test_a_fault_is_rare(fault, count, most):
    try:
        assert sum(fault(Dice(f"test/{number}")) for number in range(count)) <= most
    except FileNotFoundError as error:
        pytest.skip(str(error))


def test_a_short_line_stays_level():
    card = written(((20, 20), "4111 1111 1111 1111", 0), size=(300, 70))
    for result in map(detect, (card, SAMPLES / "line.png")):
        assert [result.rotation, *result.lines.angle.tolist()] == [0, 0]


@pytest.mark.parametrize("size", [11, 13, 16])
def test_a_number_is_found_whatever_its_margin(size):
    for margin in range(2, 20):
        shape = 4 * size + 2 * margin, size + 2 * margin + 3
        assert (
            len(detect(written(((margin, margin), "54006", 0), size=shape, font_size=size)).lines)
            == 1
        )


def test_strokes_that_touch_the_top_of_a_scan_are_kept():
    image = np.asarray(written(((20, 40), "FRITZ ELSTER", 0), size=(420, 160), font_size=40))
    image = image[(image < 128).any(axis=1).argmax() :]
    assert metrics.match_pixels(detect(image).mask, image < 128).recall > 0.99


def test_a_decimal_point_is_no_speck():
    for size in range(12, 25):
        rows = [((20, 8 + 36 * row), text, 0) for row, text in enumerate(["3.14", "120.5", "0.07"])]
        image = np.asarray(written(*rows, font_size=size))
        assert detect(image).mask[image < 100].all()


def _resaved(image, _):
    Image.fromarray(image).save(file := io.BytesIO(), "JPEG", quality=90)
    return file.getvalue()


CHANGES = {
    "padded": lambda image, by: np.pad(image, by, constant_values=255),
    "shifted": lambda image, by: np.roll(image, (by % 16, by % 13), (0, 1)),
    "inverted": lambda image, _: 255 - image,
    "saved again": _resaved,
}


@settings(max_examples=40)
@given(st.integers(0, 999), st.integers(14, 30), st.sampled_from(list(CHANGES)), st.integers(1, 70))
def test_a_harmless_change_keeps_the_words_and_the_rotation(seed, size, change, by):
    words = np.random.default_rng(seed).choice(ENGLISH, (4, 4))
    rows = [((12, 10 + 1.5 * size * row), " ".join(own), 0) for row, own in enumerate(words)]
    image = np.asarray(written(*rows, size=(20 * size + 40, 6 * size + 40), font_size=size))
    plain, changed = detect(image), detect(CHANGES[change](image, by))
    assert changed.words.parent.tolist() == plain.words.parent.tolist()
    assert (len(changed.lines), changed.rotation) == (4, 0)
