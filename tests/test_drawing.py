"""The truth that bench/cases and training/drawing give for what they draw."""

import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from bench.cases import KINDS, SETS, draw
from gputext.images.reading import read
from gputext.metrics import match_pixels
from training import drawing
from training.drawing import fonts
from training.drawing.chance import BLACK, WHITE
from training.drawing.glyphs import Font
from training.drawing.page import Page
from training.drawing.strips import pieces_of, plain, standing, typeset
from training.split import held_out

ROOT = Path(__file__).parents[1]
SANS = Font("DejaVuSans.ttf", 24)


@pytest.fixture(autouse=True)
def _fonts():
    try:
        fonts.require_all()
    except FileNotFoundError as error:
        pytest.skip(str(error))


@pytest.mark.parametrize("kind", ["slanted", "single-line", "vertical-cjk", "outline-font"])
def test_boxes_are_tight_and_hold_all_the_ink(kind):
    case = draw(kind)
    left_over = case.mask.copy()
    for line in case.lines:
        for x0, y0, x1, y1 in (each["box"] for each in line.get("words", [line])):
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


def test_every_reported_case_can_be_drawn_again():
    assert set(SETS["reported"]) == {path.stem for path in ROOT.glob("tests/reported/images/*")}


@pytest.mark.parametrize("kind", SETS["reported"])
def test_the_lines_of_a_reported_kind_are_tight_and_hold_all_the_ink(kind):
    case = draw(kind)
    left_over = case.mask.copy()
    for x0, y0, x1, y1 in (line["box"] for line in case.lines if not line["ignore"]):
        ink = case.mask[y0:y1, x0:x1]
        assert all(edge.any() for edge in (ink[0], ink[-1], ink[:, 0], ink[:, -1]))
        left_over[y0:y1, x0:x1] = False
    assert left_over.sum() <= 0.001 * case.mask.sum()


@pytest.mark.parametrize("number", range(34))
def test_the_polygons_of_a_training_image_hold_its_mask(number):
    page = drawing.draw(0, number)
    inside = np.zeros(page.mask.shape, np.uint8)
    for line in page.truth():
        cv2.fillPoly(inside, [np.int32(line["polygon"])], 1)
    assert page.mask.any() != drawing.name_of(0, number).startswith("textless")
    assert not (page.mask & (cv2.dilate(inside, np.ones((5, 5))) == 0)).any()


def written(strip, **how):
    page = Page(300, 300)
    page.write(strip, 150, 150, align=0.5, **how)
    return page


@pytest.mark.parametrize(
    ("degrees", "first", "second"),
    [(0, (-1, -1), (1, -1)), (90, (-1, 1), (-1, -1)), (180, (1, 1), (-1, 1))],
)
def test_a_polygon_starts_at_the_top_left_as_the_glyphs_stand(degrees, first, second):
    strip = plain("Tight band", SANS)
    for page in written(strip, angle=degrees), written(strip).turned(degrees):
        (line,) = page.truth()
        corners = np.array(line["polygon"])
        assert np.sign(corners[:2] - corners.mean(0)).tolist() == [[*first], [*second]]
        x, y, width, height = cv2.boundingRect(page.mask.view(np.uint8))
        assert np.allclose(line["box"], (x, y, x + width, y + height), atol=1)


def test_a_standing_column_starts_down_its_right_edge():
    (line,) = written(standing("山川草木", Font("NotoSansCJK-Regular.ttc", 24))).truth()
    x0, y0, x1, y1 = line["box"]
    assert line["standing"]
    assert "words" not in line
    assert line["polygon"] == [[x1, y0], [x1, y1], [x0, y1], [x0, y0]]


def test_the_first_word_of_a_right_to_left_line_is_on_the_right():
    (line,) = written(typeset(pieces_of("שלום עולם", SANS), rtl=True)).truth()
    first, second = line["words"]
    assert first["box"][0] > second["box"][2]


def test_an_outline_is_not_in_the_mask_but_decides_whether_the_fill_is_dark():
    strip = plain("Outlined", SANS)
    bare, outlined = written(strip), written(strip, ink=WHITE, outline=(BLACK, 2))
    assert (bare.mask == outlined.mask).all()
    assert [page.truth()[0]["dark"] for page in (bare, outlined)] == [True, False]


def test_a_line_that_is_cut_off_is_ignored():
    page = Page(100, 60)
    page.write(plain("Far too long to fit", SANS), 5, 40)
    assert page.truth()[0]["ignore"]


def test_the_command_writes_what_another_process_draws(tmp_path):
    command = [sys.executable, "-m", "training.drawing", tmp_path, "--count", "3", "--seed", "7"]
    subprocess.run(command, check=True, cwd=ROOT)
    for number in range(3):
        page, name = drawing.draw(7, number), drawing.name_of(7, number)
        (path,) = tmp_path.glob(f"images/{name}.*")
        assert np.allclose(np.int16(read(path)), page.pixels, atol=3)
        with Image.open(tmp_path / "masks" / f"{name}.png") as mask:
            assert (np.asarray(mask) == page.cover).all()
        assert json.loads((tmp_path / "boxes" / f"{name}.json").read_text("utf-8")) == page.truth()


def test_a_missing_font_names_its_package(monkeypatch):
    monkeypatch.setitem(fonts.PACKAGES, "fonts-absent", {"text": "Absent-*"})
    with pytest.raises(fonts.MissingFontsError, match=r"apt-get install fonts-absent$"):
        fonts.require_all.__wrapped__()


def test_a_third_of_a_set_is_held_out_and_all_of_some():
    names = [f"img_{number}.jpg" for number in range(300)]
    assert 80 < sum(held_out(Path("scene/images", name)) for name in names) < 120
    assert all(held_out(Path("forms/images", name)) for name in names)
