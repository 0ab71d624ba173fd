"""`redact` takes out what was found, and leaves the rest as it was."""

import io
import shutil

import imagecodecs
import numpy as np
import pytest
from by_hand import built, line
from numpy.testing import assert_allclose, assert_array_equal
from pictures import document, encoded, page
from PIL import Image, ImageDraw
from scipy import ndimage

import gputext
from gputext import detect, redact

RESULT = built(line(110, 60, 20), line(120, 130, -10, 60), shape=(200, 240))
INK = RESULT.ink()
FAR = ndimage.distance_transform_edt(~RESULT.mask) > 24
COLOUR = np.dstack([INK // 2, INK, INK // 4 + 90])
any_way = pytest.mark.parametrize("how", ["fill", "blur", "inpaint"])


def sharpest_step(image):
    """Between a pixel of the text and its neighbours."""
    image = np.asarray(image, float)
    steps = (image - np.roll(image, step, axis) for step in (-1, 1) for axis in (0, 1))
    return max(abs(step[RESULT.mask]).max() for step in steps)


@any_way
@pytest.mark.parametrize(
    "image",
    [
        INK,
        INK[..., None],
        COLOUR,
        COLOUR.transpose(2, 0, 1),
        COLOUR * np.uint16(257),
        COLOUR / np.float32(255),
        INK.astype(np.int16) - 300,
    ],
    ids=lambda image: f"{image.dtype}{image.shape}",
)
def test_the_text_goes_and_the_form_stays(image, how):
    before = image.copy()
    clean = redact(image, RESULT, how)
    assert_array_equal(image, before)
    assert (clean.shape, clean.dtype) == (image.shape, image.dtype)
    if len(image) == 3:
        clean, image = clean.transpose(1, 2, 0), image.transpose(1, 2, 0)
    assert_array_equal(clean[FAR], image[FAR])
    if how == "blur":
        assert sharpest_step(clean) < 0.05 * sharpest_step(image)
    else:
        assert_allclose(clean, np.broadcast_to(image[0, 0], image.shape), rtol=0.01)


@any_way
@pytest.mark.parametrize("colours", [INK, COLOUR], ids=["grey", "rgb"])
@pytest.mark.parametrize(("panel", "letters"), [(250, 255), (254, 255), (255, 254), (0, 255)])
def test_alpha_keeps_no_trace_of_the_text(how, colours, panel, letters):
    alpha = np.where(RESULT.mask, letters, panel).astype(np.uint8)
    assert (redact(np.dstack([colours, alpha]), RESULT, how)[..., -1] == panel).all()


@any_way
@pytest.mark.parametrize("alpha", [0, 3])
def test_what_cannot_be_seen_is_cleared(how, alpha):
    opacity = np.full((100, 280), 255, np.uint8)
    opacity[48:] = alpha
    clean = redact(image := np.dstack([page(), opacity]), detect(image), how)
    assert not clean[60:].any()


def framed(gap, width, turn=0, colour="red"):
    """A sign with its text, the same without, and the text's result."""
    sign = Image.new("RGB", (240, 200), "white")
    box = np.array([58, 90, 181, 109]) + np.array([-1, -1, 1, 1]) * (gap + width)
    ImageDraw.Draw(sign).rounded_rectangle(box.tolist(), 4, outline=colour, width=width)
    result = built(line(120, 100, -turn), shape=(200, 240))
    bare = np.asarray(sign.rotate(turn, fillcolor="white"))
    return np.minimum(bare, result.ink()[..., None]), bare, result


@pytest.mark.parametrize(("gap", "width", "turn"), [(3, 1, 0), (3, 6, 0), (4, 3, 20), (3, 9, 0)])
def test_inpainting_keeps_a_frame_and_takes_no_colour_from_it(gap, width, turn):
    image, bare, result = framed(gap, width, turn)
    assert_allclose(redact(image, result, "inpaint").astype(int), bare, atol=8)


def test_inpainting_takes_an_outline_and_a_shadow_for_no_frame():
    outline = ndimage.binary_dilation(RESULT.mask, iterations=3)
    for dark in outline, np.roll(RESULT.mask, (3, 3), (0, 1)):
        image = np.select([RESULT.mask, dark], [255, 0], 140).astype(np.uint8)
        assert (redact(image, RESULT, "inpaint") == 140).all()


def test_inpainting_takes_a_soft_shade_for_no_frame():
    result = built(line(120, 100), shape=(200, 240))
    outline = ndimage.binary_dilation(result.mask, iterations=2)
    ground = np.interp(np.mgrid[:200, :240][0], [104, 134], [60, 160])
    clean = redact(np.select([result.mask, outline], [200, 60], ground), result, "inpaint")
    assert abs(np.diff(clean)).max() < 17


@pytest.mark.parametrize("gap", [3, 4])
def test_fill_between_tight_rules_has_the_colour_of_the_paper(gap):
    image, _, result = framed(gap, 2, colour="black")
    scan = ndimage.gaussian_filter(image[..., 0].astype(float), 0.8) * 0.96
    scan += np.random.default_rng(0).normal(0, 2, scan.shape)
    assert_allclose(redact(scan, result)[result.mask], 245, atol=5)


@any_way
def test_alpha_stays_away_from_the_text(how):
    ramp = np.broadcast_to(np.linspace(100, 255, 240).astype(np.uint8), INK.shape)
    assert_array_equal(redact(np.dstack([COLOUR, ramp]), RESULT, how)[FAR, 3], ramp[FAR])


@pytest.mark.parametrize("how", ["fill", "inpaint"])
def test_what_is_left_does_not_depend_on_what_was_there(how):
    ground = np.random.default_rng(0).random((*INK.shape, 4), np.float32)
    dark, bright = (np.where(RESULT.mask[..., None], level, ground) for level in (-1, 2))
    assert_array_equal(redact(dark, RESULT, how), redact(bright, RESULT, how))


@pytest.mark.parametrize("mode", ["1", "L", "LA", "RGB", "RGBA", "I", "F"])
def test_a_pillow_image_gives_one_of_its_mode(mode):
    image = Image.fromarray(INK).convert(mode)
    clean = redact(image, RESULT)
    assert (clean.mode, clean.size) == (mode, image.size)
    assert sharpest_step(clean) == 0


def test_a_file_gives_its_page_upright_and_in_its_depth():
    deep = np.dstack([COLOUR, np.full_like(INK, 200)]) * np.uint16(16)
    assert_array_equal(redact(imagecodecs.png_encode(deep), RESULT), redact(deep, RESULT))
    book = document([page(), page("Second page")])
    assert (redact(book, detect(book, page=2)) == 255).all()
    turned = encoded(np.rot90(INK), "TIFF", tiffinfo={274: 6})
    assert_array_equal(redact(io.BytesIO(turned), RESULT, "blur"), redact(INK, RESULT, "blur"))


def test_only_the_selected_lines_go():
    assert_array_equal(redact(INK, RESULT.select([0])), RESULT.select([1]).ink())
    for how in ("fill", "blur", "inpaint"):
        assert_array_equal(redact(INK, RESULT.select([]), how), INK)


def test_what_lies_outside_a_band_goes_too():
    narrow = built(line(110, 60, 20), shape=(200, 240))
    narrow.lines.band[:, 2:4] /= 3
    assert (redact(narrow.ink(), narrow)[narrow.mask] == 255).all()


def test_boxes_are_enough_even_where_text_fills_the_image():
    assert (redact(page(), detect(page(), keep=())) == 255).all()
    tight = built(line(62, 10), shape=(20, 124))
    assert (redact(tight.ink(), tight) == 255).all()


@pytest.mark.skipif(not shutil.which("tesseract"), reason="Tesseract is not installed")
@any_way
def test_tesseract_reads_none_of_the_words_that_were_found(how):
    from pytesseract import image_to_string

    ground = np.linspace((250, 235, 180), (170, 210, 250), 520).astype(np.uint8)
    image = Image.fromarray(np.tile(ground, (170, 1, 1)))
    draw = ImageDraw.Draw(image)
    draw.text((20, 15), "Margaret Holloway", fill="navy", font_size=48)
    draw.text((20, 90), "Account 48151623\nborn 14 March 1971", fill="black", font_size=24)
    words = {"Margaret", "Holloway", "Account", "48151623", "born", "March", "1971"}
    assert words <= set(image_to_string(image, config="--psm 11").split())
    clean = redact(image, detect(image), how)
    assert not words & set(image_to_string(clean, config="--psm 11").split())


@pytest.mark.parametrize(
    ("image", "bar"),
    [
        (COLOUR, (255, 128, 0)),
        (INK, 151),
        (np.dstack([COLOUR, np.full_like(INK, 200)]), (255, 128, 0, 255)),
        (COLOUR * np.uint16(250), (65535, 128 * 257, 0)),
        (COLOUR / np.float32(300), (1, 128 / 255, 0)),
        (INK > 0, True),
    ],
)
def test_a_bar_has_its_colour_in_any_form_of_image(image, bar):
    clean = redact(image, RESULT, color="#ff800040")
    assert_allclose(clean[RESULT.mask], np.broadcast_to(bar, image[RESULT.mask].shape), rtol=1e-6)
    assert_array_equal(clean[FAR], image[FAR], strict=True)


@any_way
def test_grow_widens_the_margin_by_so_many_pixels(how):
    result = built(line(120, 100), shape=(200, 240))
    noise = np.random.default_rng(0).random(INK.shape)
    tight, wide = (redact(noise, result, how, grow=grow) != noise for grow in (0, 3))
    assert np.subtract(*(np.ptp(each.nonzero(), axis=1) for each in (wide, tight))).tolist() == [
        6,
        6,
    ]


@pytest.mark.parametrize(
    "options", [{"color": "reddish"}, {"color": 3}, {"grow": -1}, {"grow": 0.5}]
)
def test_a_wrong_colour_or_margin_is_named(options):
    with pytest.raises(gputext.Error, match=f"{next(iter(options))} must be"):
        redact(INK, RESULT, **options)


def test_a_quick_look_is_enough_to_fill_and_blur():
    quick = detect(page(), quick=True)
    assert (redact(page(), quick) == 255).all()
    assert redact(page(), quick, "blur").min() > 128


@pytest.mark.parametrize("how", ["fill", "blur"])
def test_a_device_image_stays_on_the_device(cupy, counting, how):
    small = line(30, 20, 15, words=[2])
    here, there = (built(small, shape=(40, 60), xp=xp) for xp in (np, cupy))
    image = np.dstack([here.ink(), ~here.ink()])
    on_device = cupy.asarray(image)
    with counting() as counted:
        clean = redact(on_device, there, how)
    assert counted.download_bytes < 200
    assert_array_equal(clean.get(), redact(image, here, how), strict=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((INK, RESULT, "erase"), "how must be one of"),
        ((RESULT, INK), "pass the image, then its result"),
        ((INK[1:], RESULT), "pass the one of 240 x 200"),
        ((INK.astype(complex), RESULT), "complex"),
    ],
)
def test_wrong_use_is_named(arguments, message):
    with pytest.raises(gputext.Error, match=message):
        redact(*arguments)
