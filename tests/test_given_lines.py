"""`lines=` cuts, orders and reads the caller's lines in place of finding any."""

import json

import numpy as np
import pytest
from pictures import fill, page
from PIL import Image
from test_contrast import drawn
from test_pipeline import plain

import gputext
from gputext import Contrast, metrics
from gputext.backends import choose
from gputext.cli import app
from gputext.detection import pipeline
from gputext.errors import OptionError
from gputext.found import Request
from gputext.results.polygons import band_around, corners_of

UPPER, LOWER, BLANK = [8, 10, 250, 48], [8, 48, 250, 86], [200, 87, 270, 99]


def test_each_gives_one_line_in_reading_order_with_its_words_and_ink():
    found, given = gputext.detect(page()), gputext.detect(page(), lines=[LOWER, UPPER])
    assert given.lines.xyxy.tolist() == found.lines.xyxy.tolist()
    assert given.words.parent.tolist() == [0, 0, 1, 1, 1]
    assert metrics.match_pixels(given.mask, found.mask).f > 0.98


@pytest.mark.parametrize(
    "form", [corners_of, lambda box: corners_of(box)[::-1], lambda box: corners_of(box).ravel()]
)
def test_a_polygon_is_as_good_as_its_box(form):
    assert gputext.detect(page(), lines=[form(UPPER)]) == gputext.detect(
        page(), lines=np.array([UPPER])
    )


def test_text_outside_the_lines_is_left_alone():
    word = gputext.detect(page()).words.xyxy[2] + (-2, -2, 2, 2)
    result = gputext.detect(page(), lines=[word])
    x0, y0, x1, y1 = word
    assert len(result.chars) == len("Due")
    assert result.mask.sum() == result.mask[y0:y1, x0:x1].sum()


def test_a_line_with_no_ink_keeps_its_outline_and_can_be_stored(tmp_path):
    result = gputext.detect(
        page(), lines=[BLANK, UPPER, UPPER], read=lambda crops: [("x", 1)] * len(crops)
    )
    assert len(result.lines) == 3
    assert result.lines.xyxy[-1].tolist() == BLANK
    assert len(result.chars) == len("Quarterlyreport")
    assert len(result.select([2]).words) == 0
    gputext.write_page_xml(result, tmp_path / "page.xml", image_name="page.png")
    assert (tmp_path / "page.xml").read_text().count("<TextLine") == 3


def test_no_lines_give_an_empty_result():
    assert not gputext.detect(page(), lines=[]).mask.any()


@pytest.mark.parametrize("kind", ["arcs", "upside-down-page", "vertical-cjk", "steep-paragraph"])
def test_a_result_s_own_lines_give_the_same_words(kind):
    found = gputext.detect(image := drawn(kind).image())
    given = gputext.detect(image, lines=found.lines.polygons())
    assert abs((given.lines.angle - found.lines.angle + 180) % 360 - 180).max() < 3
    assert given.lines.standing.tolist() == found.lines.standing.tolist()
    assert metrics.match_pixels(given.mask, found.mask).f > 0.95


def test_polygons_are_in_the_input_s_coordinates_if_it_is_shrunk():
    large = Image.fromarray(page()).resize((840, 300), Image.Resampling.BICUBIC)
    result = gputext.detect(large, lines=[np.multiply(LOWER, 3)], max_side=280)
    assert abs(result.lines.xyxy - 3 * gputext.detect(page()).lines.xyxy[1]).max() <= 3


def test_each_image_of_a_stream_gets_its_own_lines_from_a_function():
    def detector(rgb):
        assert (rgb.dtype, rgb.shape[2]) == (np.uint8, 3)
        return [UPPER, LOWER][: rgb.shape[1] % 3]

    results = gputext.detect_many([page(size=(279 + n, 100)) for n in range(6)], lines=detector)
    assert [len(result.words) for result in results] == [0, 2, 5] * 2


def test_the_backends_agree_even_if_a_batch_is_split(cupy, monkeypatch):
    images = [page()[:50, :130].copy(), page()[45:, :90].copy()]
    tables = [band_around(corners_of(box)).table() for box in ([8, 10, 129, 48], [8, 3, 70, 41])]
    wanted = pipeline.find(images, Contrast(), choose("numpy"), Request(lines=tables))
    monkeypatch.setattr(type(choose("cupy")), "capacity", lambda _: 11_000)
    assert plain(pipeline.find(images, Contrast(), choose("cupy"), Request(lines=tables))) == plain(
        wanted
    )


def test_the_command_takes_pp_ocr_s_lines(tmp_path):
    fill(tmp_path / "in", 1)
    app(
        ["detect", str(tmp_path / "in"), "-o", str(tmp_path), "--lines", "rapidocr"],
        standalone_mode=False,
    )
    record = json.loads((tmp_path / "0000.png.json").read_text())
    assert record["settings"]["lines"] == "rapidocr"
    assert sum(len(line["words"]) for line in record["lines"]) == 4


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([[]], r"lines\[0\] must be"),
        ([UPPER, [5, 5, 5, 40]], r"lines\[1\] is empty"),
        ([[[0, 0], [9, 9], [20, 20]]], "empty"),
        ([[0, 0, np.nan, 9]], "not finite"),
        ([[300, 10, 340, 30]], "outside the image, which is 280 x 100"),
        ([[0, 0, 1e9, 20]], "outside"),
        ([[50, 10, 20, 30]], "x0 < x1"),
        (UPPER, "must be"),
        (7, "list of polygons"),
        ("paddle", "'rapidocr'"),
    ],
)
def test_wrong_lines_are_refused_with_the_cause(lines, cause):
    with pytest.raises(OptionError, match=cause):
        gputext.detect(page(), lines=lines)


@pytest.mark.parametrize(
    "option", [{"quick": True}, {"method": "classic"}, {"mode": "line"}, {"explain": True}]
)
def test_options_about_finding_are_refused(option):
    with pytest.raises(OptionError, match="leave out lines"):
        gputext.detect(page(), lines=[UPPER], **option)


def test_a_stream_takes_no_list_of_polygons():
    with pytest.raises(OptionError, match="only one image"):
        gputext.detect_many([page()], lines=[UPPER])
