"""What holds of every result, whatever the picture."""

import tracemalloc
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from memory import held_after
from PIL import Image, ImageDraw

import gputext
from bench.speed import hard
from gputext import metrics
from gputext.backends import choose
from gputext.detection import pipeline
from gputext.detection.settings import METHODS
from gputext.found import Request

methods, modes = st.sampled_from(sorted(METHODS)), st.sampled_from(["page", "line", "char"])


@st.composite
def any_arrays(draw):
    # Three or four rows could be channels, which is refused as ambiguous.
    shape = draw(st.integers(1, 40).filter(lambda n: n not in (3, 4))), draw(st.integers(1, 40))
    channels = draw(st.sampled_from([(), (1,), (2,), (3,), (4,)]))
    dtype = np.dtype(draw(st.sampled_from(["?", "u1", "i1", ">u2", "i4", "u8", "f2", ">f4", "f8"])))
    elements = st.floats(0, 1, width=16) if dtype.kind == "f" else None
    return draw(arrays.arrays(dtype, shape + channels, elements=elements))


@st.composite
def scribbles(draw):
    """Words and rules of any size, colour and slant, which overlap and run off the edges."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    size = random.integers(8, 260, 2).tolist()

    def colour():
        return tuple(random.integers(0, 256, 3).tolist())

    image = Image.new("RGB", size, ground := colour())
    for _ in range(random.integers(1, 7)):
        pen, place = ImageDraw.Draw(image), random.integers(-20, size).tolist()
        text = "".join(random.choice(list("agjiB8%. lW"), random.integers(1, 14)))
        pen.text(place, text, colour(), font_size=int(random.integers(7, 70)))
        if random.random() < 0.3:
            pen.line(random.integers(0, 260, 4).tolist(), colour(), int(random.integers(1, 5)))
    return np.array(image.rotate(random.choice([0, 0, 8, -14, 45, 90]), fillcolor=ground))


def check(result, shape):
    assert result.mask.shape == result.ink().shape == shape
    unboxed = result.mask.copy()
    for x0, y0, x1, y1 in result.chars.xyxy:
        ink = result.mask[y0:y1, x0:x1]
        assert all(edge.any() for edge in (ink[0], ink[-1], ink[:, 0], ink[:, -1]))
        unboxed[y0:y1, x0:x1] = False
    assert not unboxed.any()
    for children, parents in ((result.chars, result.words), (result.words, result.lines)):
        assert sorted(set(children.parent)) == list(range(len(parents)))
        assert (np.diff(children.parent) >= 0).all()
        around = parents.xyxy[children.parent]
        assert (children.xyxy[:, :2] >= around[:, :2]).all()
        assert (children.xyxy[:, 2:] <= around[:, 2:]).all()
        assert ((children.score >= 0) & (children.score <= 1)).all()
    assert (result.lines.xyxy >= 0).all()
    assert (result.lines.xyxy[:, 2:] <= shape[::-1]).all()


@settings(max_examples=150)
@given(any_arrays() | scribbles(), methods, modes)
def test_any_array_gives_a_valid_result(image, method, mode):
    check(gputext.detect(image, method=method, mode=mode, backend="numpy"), image.shape[:2])


@settings(max_examples=25)
@given(st.lists(scribbles(), min_size=2, max_size=4), methods, modes)
def test_an_image_gives_the_same_in_a_batch_as_alone(images, method, mode):
    options = METHODS[method], choose("numpy"), Request(mode)
    for image, found in zip(images, pipeline.find(images, *options), strict=True):
        (alone,) = pipeline.find([image], *options)
        np.testing.assert_equal(vars(found), vars(alone))


@given(st.integers(11, 60), st.integers(0, 110), st.integers(150, 255), st.integers(0, 2**32))
def test_inverting_a_grey_image_leaves_the_mask(size, ink, paper, seed):
    image = Image.new("L", (9 * size, 4 * size), paper)
    ImageDraw.Draw(image).text((9, 9), "Market garden\nopen 9 to 17", ink, font_size=size)
    grey = (image + np.random.default_rng(seed).normal(0, 1, image.size[::-1])).clip(0, 255)
    one, other = (gputext.detect(a.astype("u1"), backend="numpy") for a in (grey, 255 - grey))
    assert one.mask.any()
    assert metrics.match_pixels(one.mask, other.mask).f > 0.95


def peak_bytes(image, method):
    image = np.ascontiguousarray(image, np.uint8)
    gputext.detect(image, method=method, backend="numpy")
    tracemalloc.start()
    try:
        gputext.detect(image, method=method, backend="numpy")
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("method", sorted(METHODS))
@pytest.mark.parametrize("draw", hard.PICTURES)
def test_memory_grows_with_the_pixels_and_no_faster(draw, method):
    assert peak_bytes(draw(1580), method) < 13 * peak_bytes(draw(500), method)


def test_a_page_takes_under_32_bytes_a_pixel():
    assert peak_bytes(hard.page(1000), "contrast") < 32e6


def test_calls_leave_no_memory_behind():
    call = partial(gputext.detect, hard.page(90), backend="numpy")
    tracemalloc.start()
    try:
        warm = held_after(100, call)
        assert held_after(300, call) - warm < 300 * 100
    finally:
        tracemalloc.stop()
