"""Text at any angle, and the order in which it is read."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from test_contrast import detect, drawn, written

from gputext import metrics

PROSE = [
    "Seven lemons hang in the garden today",
    "while the old kettle whistles quietly by",
    "and every yellow kite drifts up the hill",
    "past the harbour bridge and the market",
]


def paragraph(size=20, side=480):
    rows = [((40, 170 + 1.5 * size * row), text, 0) for row, text in enumerate(PROSE)]
    return written(*rows, size=(side, side), font_size=size)


def turned(image, degrees):
    return image.rotate(-degrees, Image.Resampling.BICUBIC, fillcolor=255)


def apart(angle, other):
    return np.abs((angle - other + 180) % 360 - 180)


@settings(max_examples=12)
@given(
    st.sampled_from(["plain", "two-columns", "chat-bubbles"]),
    st.integers(0, 50),
    st.integers(1, 3),
)
def test_a_page_turned_by_a_quarter_gives_the_turned_result(kind, variation, quarters):
    check_turned(kind, variation, quarters)


def check_turned(kind, variation, quarters):
    image = np.asarray(drawn(kind, variation).image())
    level, result = detect(image), detect(np.rot90(image, -quarters))
    assert metrics.match_pixels(np.rot90(result.mask, quarters), level.mask).f > 0.95
    assert abs(len(result.lines) - len(level.lines)) <= 1
    assert apart(result.rotation, 90 * quarters) <= 1


@pytest.mark.parametrize(("variation", "quarters"), [(10, 3), (28, 2)])
def test_so_does_a_page_of_many_sizes(variation, quarters):
    check_turned("size-range", variation, quarters)


@pytest.mark.parametrize("degrees", [2, 35, 45, -60, 90, 135, 180, -100])
def test_a_turned_paragraph_is_found_as_the_level_one_is(degrees):
    level, result = detect(paragraph()), detect(turned(paragraph(), degrees))
    assert apart(result.rotation, degrees) <= 1
    assert apart(result.lines.angle, degrees).max() <= 1
    assert result.lines.band[:, 2] == pytest.approx(level.lines.band[:, 2], abs=4)
    assert abs(len(result.words) - len(" ".join(PROSE).split())) <= 1
    assert result.coverage == pytest.approx(level.coverage, rel=0.15)
    assert len(result.blocks) == 1


@pytest.mark.parametrize("degrees", [0, 17, 45, 90])
def test_the_mask_of_a_turned_line_has_no_holes(degrees):
    image = np.asarray(
        turned(written(((40, 170), "BOLD HEAD", 0), size=(420, 420), font_size=64), degrees)
    )
    assert detect(image).mask[image < 60].all()


def test_upright_columns_of_chinese_are_no_turned_page():
    result = detect(drawn("vertical-cjk").image())
    assert result.rotation == 0
    assert result.lines.standing.all()


def test_an_arc_is_one_bent_line():
    result = detect(drawn("arcs").image())
    assert (abs(result.lines.band[:, 4]) > 30).tolist() == [True, True]
    assert all(len(outline) > 4 for outline in result.lines.polygons())


def test_the_words_of_arabic_are_read_from_the_right_unless_told_otherwise():
    image = drawn("right-to-left").image()
    for order, sign in (("auto", -1), ("rtl", -1), ("ltr", 1)):
        result = detect(image, order=order)
        first_line = result.words.xyxy[result.words.parent == 0, 0]
        assert (np.sign(np.diff(first_line)) == sign).all()
        assert np.sign(result.lines.xyxy[-1, 0] - result.lines.xyxy[0, 0]) == sign


@pytest.mark.parametrize("order", ["auto", "rows"])
@pytest.mark.parametrize("degrees", [0, 3, 90])
def test_an_item_stays_beside_its_price(degrees, order):
    image = written(size=(420, 420))
    for row, item in enumerate(["Green apples", "Brown bread", "Orange juice", "Fresh butter"]):
        ImageDraw.Draw(image).text((40, 140 + 32 * row), item, 0, font_size=22)
        ImageDraw.Draw(image).text((310, 140 + 32 * row), f"1{row}.50", 0, font_size=22)
    lines = detect(turned(image, degrees), order=order).lines
    assert (lines.band[:, 2] > 90).tolist() == [True, False] * 4
    assert lines.block.tolist() == [0, 0, 1, 1, 2, 2, 3, 3]


def test_a_space_between_paragraphs_begins_a_block():
    rows = [
        ((20, 10 + 26 * row + 24 * (row > 2)), text, 0) for row, text in enumerate((PROSE * 2)[:6])
    ]
    result = detect(written(*rows, size=(420, 210), font_size=20))
    assert result.lines.block.tolist() == [0, 0, 0, 1, 1, 1]
    assert result.blocks.xyxy[1, 1] == result.lines.xyxy[3, 1]
