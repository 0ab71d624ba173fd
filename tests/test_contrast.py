"""What the default method finds, and what it leaves alone. cases/ has forty more pictures."""

import itertools
from pathlib import Path

import numpy as np
import pytest
import skimage.data
from pictures import page
from PIL import Image, ImageDraw
from scipy import ndimage

import gputext
from bench import cases
from bench.cases.canvas import Canvas
from bench.cases.dice import Dice
from bench.speed import hard
from gputext import Contrast, metrics
from gputext.backends import choose
from gputext.backends.columns import Picture
from gputext.methods.contrast.features import LineFeature
from training.drawing.glyphs import tile

SAMPLES = Path(__file__).parents[1] / "notebooks" / "samples"


def detect(image, **options):
    return gputext.detect(image, backend="numpy", **options)


def written(*texts, size=(420, 160), font_size=24):
    image = Image.new("L", size, 255)
    for place, text, grey in texts:
        ImageDraw.Draw(image).text(place, text, grey, font_size=font_size)
    return image


def drawn(kind, variation=0):
    try:
        return cases.draw(kind, variation)
    except FileNotFoundError as error:
        pytest.skip(str(error))


@pytest.mark.parametrize("name", ["brick", "grass", "gravel", "chelsea", "coffee", "camera"])
def test_photographs_stay_empty(name):
    photograph = getattr(skimage.data, name)()
    for view in (photograph, np.rot90(photograph), photograph[::2, ::2]):
        assert detect(view).coverage < 0.005


@pytest.mark.parametrize("share", [0.02, 0.05, 0.1])
def test_specks_are_no_text(share):
    assert detect(np.random.default_rng(1).random((600, 600)) > share).coverage < 0.005


@pytest.mark.parametrize("draw", [hard.noise, hard.checkerboard, hard.spiral, hard.strip])
def test_patterns_are_no_text(draw):
    assert len(detect(draw(400).astype(np.uint8)).lines) == 0


@pytest.mark.parametrize("degrees", [-15, -6, 9, 15])
def test_a_slanted_line_is_one_line_at_its_angle(degrees):
    image = written(((30, 130), "Seven lemons in the garden", 0), size=(380, 280))
    result = detect(image.rotate(-degrees, Image.Resampling.BICUBIC, fillcolor=255))
    assert result.lines.angle.tolist() == [pytest.approx(degrees, abs=1.5)]
    assert len(result.words) == 5


def test_a_diagonal_ribbon_is_one_line():
    image = written(((70, 150), "B 8 R 6 G 9 B", 0), size=(360, 360), font_size=36)
    result = detect(image.rotate(45, Image.Resampling.BICUBIC, fillcolor=255))
    assert result.lines.angle.tolist() == [pytest.approx(-45, abs=3)]


@pytest.mark.parametrize("kind", ["slanted", "chinese-paragraph", "stains", "titled-columns"])
def test_lines_are_found_in_reading_order(kind):
    canvas = drawn(kind)
    result, wanted = detect(canvas.image()), np.array([line["box"] for line in canvas.lines])
    assert metrics.match_pixels(result.mask, canvas.mask).f >= 0.85
    assert result.lines.xyxy.shape == wanted.shape
    assert np.abs(result.lines.xyxy - wanted)[:, :2].max() <= 4


def test_columns_of_chinese_are_read_from_the_right():
    lines = detect(drawn("vertical-cjk").image()).lines
    assert len(lines) > 2
    assert np.abs(lines.angle - 90).max() < 1
    assert (np.diff(lines.xyxy[:, 0]) < 0).all()


@pytest.mark.parametrize("kind", ["chinese-paragraph", "vertical-cjk", "plain"])
def test_a_character_of_several_parts_is_one_character(kind):
    """Each is drawn by itself, so that its own box is known."""
    texts, canvas = [line["text"] for line in drawn(kind).lines], Canvas(600, 600)
    font = Dice(kind).font("sans serif" if kind == "plain" else "chinese", 22, 26)
    for row, text in enumerate(texts[:6]):
        along, across = 40, 60 + 44 * row
        for char in text[:20]:
            if char != " ":
                place = (across, along) if kind == "vertical-cjk" else (along, across)
                canvas.text(*place, char, font)
            along += tile(font, char).advance
    wanted = [line["box"] for line in canvas.lines]
    assert metrics.match_boxes(detect(canvas.image()).chars, wanted).f >= 0.85


def test_small_letters_are_found():
    canvas = drawn("small-text")
    wanted = [line["box"] for line in canvas.lines]
    assert metrics.match_boxes(detect(canvas.image()).lines, wanted).f >= 0.95


def test_tiny_lines_stay_whole():
    canvas = drawn("tiny-text")
    wanted = [line["box"] for line in canvas.lines]
    assert metrics.match_boxes(detect(canvas.image()).lines, wanted).f >= 0.9


def cursive(seed):
    """Rows of slanted loops from a pen of uneven pressure, and their mask."""
    rng = np.random.default_rng(seed)
    image = Image.new("L", (2400, 1050))
    for row, word in np.ndindex(4, 4):
        t = np.linspace(0, rng.integers(4, 7), 400)
        rise = rng.choice([45, 45, 60, 170, -130], 8)[t.astype(int)] * np.sin(np.pi * t) ** 2
        x = 100 + 560 * word + 75 * t + 25 * np.sin(2 * np.pi * t) + 0.9 * rise
        path = np.column_stack([x, 240 + 220 * row - rise])
        ImageDraw.Draw(image).line(path.ravel().tolist(), 255, 9, "curve")
    cover = np.asarray(image.reduce(3)) / 255
    pressure = ndimage.zoom(rng.uniform(60, 210, (35, 80)), 10, order=1)
    return (225 - ndimage.gaussian_filter(cover, 0.7) * pressure).astype(np.uint8), cover > 0.5


@pytest.mark.parametrize("seed", range(4))
def test_joined_handwriting_is_found(seed):
    image, mask = cursive(seed)
    assert metrics.match_pixels(detect(image).mask, mask).f >= 0.85


def test_a_bar_code_is_no_text_but_its_number_is():
    image = np.array(written(((60, 110), "4006381 333931", 0)))
    widths = np.random.default_rng(0).integers(1, 4, 61) * 2
    bars = np.repeat(np.arange(61) % 2 * 255, widths)
    image[50:90, 40 : 40 + len(bars)] = bars
    result = detect(image)
    assert len(result.lines) == 1
    assert not result.mask[:100].any()


@pytest.mark.parametrize("seed", range(3))
def test_a_graph_is_no_text_but_its_title_is(seed):
    image = written(((20, 8), "MINIMUM UNITY", 0), size=(640, 160))
    heights = np.random.default_rng(seed).uniform(80, 130, 60)
    ImageDraw.Draw(image).line([*zip(range(20, 620, 10), heights, strict=True)], 0, 2)
    result = detect(image)
    assert len(result.words) == 2
    assert not result.mask[60:].any()


@pytest.mark.xfail(reason="a dark stain between two words is taken for a mark", strict=True)
def test_a_stain_beside_bold_letters_is_left_out():
    image = Image.new("L", (520, 110), 230)
    ImageDraw.Draw(image).text((20, 20), "Grand    Hotel", 20, font_size=64, stroke_width=1)
    y, x = np.ogrid[:110, :520]
    stain = 135 * np.exp(-((x - 228) ** 2 + (y - 60) ** 2) / 50)
    result = detect((image - stain).clip(0).astype(np.uint8))
    assert len(result.chars) == 10


def test_bold_letters_in_a_shadow_are_kept():
    assert len(detect(SAMPLES / "sign.jpg").chars) == len("RiverWalkOldMill1.5kmPleaseclosethegate")


def test_prices_in_type_of_fixed_pitch_are_single_words():
    result = detect(SAMPLES / "receipt.png")
    prices = result.lines.xyxy[:, 0] > 280
    assert np.bincount(result.words.parent)[prices].tolist() == [1] * 6


@pytest.mark.parametrize("size", [14, 18, 28])
@pytest.mark.parametrize("text", ["a minimum increase in size", "Only this jigsaw is missing"])
def test_every_i_keeps_its_dot(text, size):
    image = np.asarray(written(((10, 40), text, 0), font_size=size))
    marks, count = ndimage.label(image < 128, np.ones((3, 3)))
    assert len(np.unique(marks[detect(image).mask & (marks > 0)])) == count


@pytest.mark.parametrize("side", [24, 28, 32])
def test_the_letters_of_a_keypad_are_found_and_not_its_keys(side):
    image = Image.new("L", (6 * side + 12, 4 * side), 255)
    draw = ImageDraw.Draw(image)
    for row, column in np.ndindex(4, 5):
        x, y, width = column * (side + 7), row * side, side + 4
        draw.rectangle((x, y, x + width, y + side - 3), 150)
        letter = chr(ord("A") + 5 * row + column)
        draw.text((x + width / 2, y + side / 2), letter, 255, anchor="mm", font_size=side // 2)
    mask, pixels = detect(image).mask, np.asarray(image)
    inside_keys = ndimage.binary_erosion(ndimage.binary_fill_holes(pixels == 150), iterations=2)
    assert mask[inside_keys & (pixels > 215)].mean() > 0.8
    assert not mask[pixels == 150].any()


@pytest.mark.parametrize("size", [16, 20, 28])
def test_underscores_are_kept(size):
    image = np.asarray(written(((10, 40), "max_line_gap = user_name", 0), font_size=size))
    result = detect(image)
    assert len(result.words) == 3
    assert not ((image < 128) & ~ndimage.binary_dilation(result.mask)).any()


MERGING = pytest.mark.xfail(reason="the text kernels of two lines merge", strict=True)


@pytest.mark.parametrize("size", [11, pytest.param(12, marks=MERGING), 13, 14])
def test_no_line_is_lost_from_text_set_solid(size):
    rows = ["Quietly typing (page 103)", "08036 BARCELONA, HILL 70"] * 4
    texts = [((10, 10 + size * k), row, 0) for k, row in enumerate(rows)]
    image = np.asarray(written(*texts, font_size=size))
    assert ndimage.binary_dilation(detect(image).mask)[image < 128].mean() > 0.98


@pytest.mark.parametrize("size", [36, 44])
def test_neighbouring_lines_do_not_share_letters(size):
    image = written(size=(420, 170))
    for y in 10, 60, 110:
        ImageDraw.Draw(image).text((10, y + size - 16), "Weekend offer this week", 0, font_size=16)
        ImageDraw.Draw(image).text((196, y), "Half price", 0, font_size=size)
    assert len(detect(image).chars) == 3 * len("WeekendofferthisweekHalfprice")


def test_both_strokes_of_a_chinese_two_are_kept_among_simple_characters():
    image = written(size=(300, 80))
    draw = ImageDraw.Draw(image)
    draw.text((10, 10), "ROOM       OUT", 0, font_size=32)
    draw.rectangle((113, 22, 130, 24), 0)
    draw.rectangle((110, 39, 133, 41), 0)
    assert detect(image).mask[[23, 40], 120].all()


def test_a_tall_picture_does_not_make_one_line_of_the_two_beside_it():
    image = written(((90, 20), "Opening hours today", 0), ((90, 54), "Closed on Monday", 0))
    ImageDraw.Draw(image).ellipse((14, 18, 80, 84), None, 0, 4)
    lines = detect(image).lines.xyxy
    assert (lines[:, 2] > 250).sum() == 2
    assert np.ptp(lines[lines[:, 2] > 250][:, 1::2]) < 70


@pytest.mark.parametrize("reach", [9, 12, 15])
def test_a_tail_that_leaves_its_line_stays_with_its_letter(reach):
    image = written(((20, 40), "TRIM MINUTE NUT", 0), font_size=40)
    letters = np.asarray(image) < 128
    foot = np.flatnonzero(letters.any(axis=1))[-1]
    x = np.flatnonzero(letters[foot])[0] + 1
    ImageDraw.Draw(image).line([(x, foot), (x, foot + reach), (x - 8, foot + reach)], 0, 3)
    result = detect(image)
    assert result.mask[np.asarray(image) < 60].all()
    assert len(result.chars) == len("TRIMMINUTENUT")


def test_fine_strokes_of_large_type_are_darkened_for_ocr():
    fine = Image.new("L", (1680, 240), 255)
    for x in range(40, 1600, 90):
        ImageDraw.Draw(fine).arc((x, 60, x + 64, 180), 40, 320, 0, 7)
    image = np.asarray(fine.reduce(4))
    edges = (image > 60) & (image < 160)
    assert np.median(detect(image).ink()[edges] / image[edges]) < 0.7


def test_crisp_grey_text_is_not_taken_for_show_through():
    rows = [((10, 10 + 36 * k), "Black words on white paper", 0) for k in range(3)]
    assert len(detect(written(*rows, ((10, 120), "and a note in light grey", 170))).lines) == 4


def test_text_scores_above_a_stray_mark():
    result = detect(written(((10, 20), "Opening hours today", 0), ((300, 110), "&", 0)))
    assert len(result.lines) == 2
    assert 1 >= result.lines.score[0] > result.lines.score[1] > 0


def test_line_mode_gives_one_line_across_any_gap():
    image = written(((4, 2), "Total", 0), ((300, 2), "17.50", 0), size=(380, 32))
    assert len(detect(image).lines) == 2
    result = detect(image, mode="line")
    assert (len(result.lines), len(result.words)) == (1, 2)


@pytest.mark.parametrize(("text", "negative"), [*itertools.product("B%7i", [False, True])])
def test_char_mode_gives_one_character_with_all_its_parts(text, negative):
    image = np.array(written(((8, -4), text, 0), size=(60, 60), font_size=54))
    result = detect(255 - image if negative else image, mode="char")
    assert len(result.chars) == 1
    assert metrics.match_pixels(result.mask, image < 128).f > 0.9


@pytest.mark.parametrize("mode", ["line", "char"])
def test_a_blank_crop_has_no_text(mode):
    assert len(detect(np.full((40, 90), 200, np.uint8), mode=mode).lines) == 0


def test_each_parameter_has_its_effect():
    image = written(((10, 20), "Faint words", 243), ((10, 100), "two     cells", 243))
    assert len(detect(image).lines) == 0
    keen = {"min_contrast": 6}
    found = detect(image, method=Contrast(**keen))
    assert len(found.lines) == 3
    assert len(detect(image, method=Contrast(**keen, max_gap=4000)).lines) == 2
    thin = detect(image, method=Contrast(**keen, ink_threshold=700))
    assert 0 < thin.mask.sum() < found.mask.sum()


def test_min_score_parts_the_lines_by_their_scores():
    image = Path(__file__).parent / "cases" / "images" / "poster.png"
    every = detect(image, method=Contrast(min_score=1)).lines
    thousandths = (1000 * every.score).round().astype(int)
    assert len(set(thousandths)) > 2
    for least in sorted(set(thousandths.tolist())):
        kept = detect(image, method=Contrast(min_score=least)).lines
        assert sorted(kept.xyxy.tolist()) == sorted(every.xyxy[thousandths >= least].tolist())


@pytest.mark.parametrize("wrong", [{"min_score": 0}, {"min_contrast": 0.5}, {"max_gap": "wide"}])
def test_wrong_parameters_are_refused_by_name(wrong):
    with pytest.raises(gputext.Error, match=next(iter(wrong))):
        Contrast(**wrong)


def channels_of(image):
    backend = choose("numpy")
    return backend.contrast.pyramids(backend.load([image])).pictures[0, Picture.channels]


@pytest.mark.parametrize("place", [0, 20, 21, -1])
def test_grey_given_as_rgb_is_grey_unless_one_pixel_has_colour(place):
    grey = np.array(written(((10, 20), "Opening hours", 0), size=(201, 61)))
    rgb = np.dstack([grey] * 3)
    assert detect(rgb) == detect(grey)
    assert channels_of(rgb) == 1
    rgb.reshape(-1, 3)[place, 2] = 0
    assert channels_of(rgb) == 3


def test_a_lower_min_score_only_ever_adds_lines():
    image = np.hstack([skimage.data.page(), skimage.data.coins()[:191], skimage.data.brick()[:191]])
    found = [
        {*map(tuple, detect(image, method=Contrast(min_score=least)).lines.xyxy.tolist())}
        for least in (990, 550, 150, 10)
    ]
    assert all(fewer <= more for fewer, more in itertools.pairwise(found))
    assert len(found[-1]) > len(found[1]) > 0


def test_the_score_of_an_image_says_whether_it_has_text():
    assert detect(page()).score > 0.9
    assert detect(skimage.data.chelsea()).score < 0.3
    assert detect(np.full((50, 50), 200, np.uint8)).score == 0


def test_explaining_changes_nothing_and_names_the_rules():
    plain, explained = detect(page()), detect(page(), explain=True)
    assert plain == explained
    regions = explained.regions
    assert {"text", "repeated"} <= set(regions["verdict"])
    repeats = regions["verdict"] == "repeated"
    assert (regions["value"][repeats] > regions["limit"][repeats]).all()
    ink = explained.stages[-1].regions
    assert np.array_equal((ink >= 0) & (regions["verdict"][ink] == "text"), plain.mask)


def test_why_names_the_measures_that_counted():
    result = detect(page(), method=Contrast(min_score=1000), explain=True)
    y, x = np.argwhere(page() == 0)[0]
    _, verdict, reason, *_ = result.why(x, y).splitlines()
    assert verdict.startswith("- low score: ")
    assert any(column.meaning in reason for column in LineFeature)


def test_why_at_a_dropped_piece_names_what_dropped_it():
    image = written(((20, 40), "Opening hours today", 0))
    ImageDraw.Draw(image).line((0, 72, 420, 72), 0, 2)
    first, verdict, *others = detect(image, explain=True).why(100, 72).splitlines()
    assert "not text" in first
    assert verdict.startswith(("- stray: ", "- next line: "))
    assert not any(line.startswith("- text") for line in others)
