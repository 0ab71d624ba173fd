"""`detect`, its options, and what a `Result` offers."""

import multiprocessing
import pickle
import re
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from by_hand import built, line
from hypothesis import given
from hypothesis import strategies as st
from memory import held_after
from numpy.testing import assert_array_equal
from pictures import encoded, numbered, page, text_of, tiny
from PIL import Image
from scipy import ndimage

import gputext
from gputext import detect
from gputext.images import resampling
from gputext.metrics.shapes import union_area

PAGE = page()
METHODS = ["contrast", "classic"]


def painted(xyxy, shape):
    inside = np.zeros(shape, bool)
    for x0, y0, x1, y1 in xyxy:
        inside[y0:y1, x0:x1] = True
    return inside


def test_importing_is_light():
    code = "import gputext, sys; assert 'numpy' not in sys.modules; from gputext import *"
    code += "; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    heavy = {"numba", "cupy", "cucim", "scipy", "pandas", "pyarrow", "distributed", "typer", "tqdm"}
    assert not heavy & set(loaded)


def test_a_result_imports_none_of_the_layers_above_it():
    for module in (Path(gputext.__file__).parent / "results").glob("*.py"):
        names = re.findall(r"^from gputext(?:\.| import )(\w+)", module.read_text(), re.MULTILINE)
        assert not {"sources", "formats", "plot", "batch"} & set(names), module


@pytest.mark.parametrize("method", METHODS)
def test_a_result_owns_its_data(method):
    image = PAGE.copy()
    result = detect(image, method=method)
    assert_array_equal(image, PAGE)
    image[:] = 0
    result.ink()[:] = 0
    result.crops()[0][:] = 0
    result.to_numpy().mask[:] = False
    assert result.mask.any()
    assert result == detect(PAGE, method=method) != detect(255 - PAGE[::-1], method=method)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", [(1, 1), (1, 1, 3), (1, 300), (40, 50, 4)])
def test_blank_images_have_no_text(method, shape):
    result = detect(np.full(shape, 200, np.uint8), method=method)
    assert result.lines.xyxy.shape == (0, 4)
    assert (result.coverage, result.crops(), result.error) == (0, [], None)
    assert not result.removal_mask().any()
    assert_array_equal(result.ink(), np.full(shape[:2], 255))


@pytest.mark.parametrize(
    "option",
    [
        {"method": "best"},
        {"method": gputext.Classic},
        {"mode": "word"},
        {"order": "columns"},
        {"backend": "gpu"},
        {"keep": ["masks"]},
        {"max_side": 0},
        {"max_pixels": None},
        {"dpi": float("nan")},
        {"page": 0},
    ],
)
def test_a_wrong_option_is_named(option):
    with pytest.raises(gputext.Error, match=next(iter(option))):
        detect(PAGE, **option)


def test_boxes_are_indexed():
    words = detect(PAGE).words
    assert_array_equal(words[words.parent == 1].xyxy, words.xyxy[words.parent == 1])
    assert list(words)[-1] == words[-1] == words[len(words) - 1 :]
    assert words[words.score > 2].xyxy.shape == (0, 4)


def test_keeping_only_boxes():
    whole, bare = text_of(PAGE), detect(PAGE, keep=())
    assert (bare.chars, bare.coverage) == (whole.chars, whole.coverage)
    assert bare.coverage == pytest.approx(painted(whole.lines.xyxy, PAGE.shape).mean(), rel=0.1)
    for read in (lambda: bare.mask, bare.ink, bare.crops, bare.removal_mask):
        with pytest.raises(gputext.Error, match="keep"):
            read()


@given(st.lists(st.tuples(*[st.integers(0, 12)] * 4), max_size=8))
def test_overlapping_boxes_count_once(boxes):
    xyxy = np.array([(x, y, x + w, y + h) for x, y, w, h in boxes], np.int32).reshape(-1, 4)
    assert union_area(xyxy) == painted(xyxy, (24, 24)).sum()


def test_pickles_are_compact():
    result = text_of(encoded(np.pad(PAGE, 300, constant_values=255), dpi=(254, 254)))
    data = pickle.dumps(result)
    assert len(data) < result.mask.size / 3
    again = pickle.loads(data)
    assert again == result
    assert (again.dpi, again.backend) == ((254, 254), result.backend)
    assert len(repr(again)) < 80


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("max_side", [280, 333, 601])
def test_max_side_keeps_the_inputs_coordinates(method, max_side):
    large = page(size=(841, 299), font_size=84)
    result = detect(large, method=method, max_side=max_side)
    assert result.mask.shape == result.ink().shape == large.shape
    assert (result.mask & (large < 128)).sum() > 0.6 * (result.mask | (large < 128)).sum()
    assert not (result.mask & ~painted(result.chars.xyxy, large.shape)).any()
    for x0, y0, x1, y1 in result.chars.xyxy:
        piece = result.mask[y0:y1, x0:x1]
        assert all(edge.any() for edge in (piece[0], piece[-1], piece[:, 0], piece[:, -1]))
    assert pickle.loads(pickle.dumps(result)) == result
    assert detect(PAGE, method=method, max_side=max_side) == detect(PAGE, method=method)


@pytest.mark.parametrize("method", METHODS)
def test_regions_are_in_the_inputs_coordinates(method):
    assert detect(PAGE, method=method).regions is None
    small = text_of(PAGE, method=method, explain=True)
    large = detect(PAGE.repeat(2, 0).repeat(2, 1), method=method, explain=True, max_side=280)
    assert_array_equal(large.regions["x1"], small.regions["x1"] * 2)
    assert_array_equal(large.regions["verdict"], small.regions["verdict"])
    assert large.stages[0].scale == 2 * small.stages[0].scale


@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 39))
def test_shrinking_averages_by_area(height, width, side):
    pixels = np.random.default_rng(side).integers(0, 256, (height, width, 3), np.uint8)
    small = resampling.shrink(pixels, side)
    rows, columns = small.shape[:2]
    assert max(rows, columns) == min(side, max(height, width))
    exact = pixels.repeat(rows, 0).reshape(rows, height, width, 3).mean(1)
    exact = exact.repeat(columns, 1).reshape(rows, columns, width, 3).mean(2)
    assert abs(small - exact).max() < 5


@pytest.mark.parametrize("grow", [0, 1, 2, 5, 400])
def test_removal_mask_grows_as_asked(grow):
    result = text_of(PAGE)
    assert_array_equal(result.removal_mask(grow), ndimage.maximum_filter(result.mask, 2 * grow + 1))


def test_removal_mask_grows_with_the_letters():
    both = np.vstack([page("Small print", (600, 60), 16), page("Heading", (600, 200), 120)])
    result = detect(both)
    reach = ndimage.distance_transform_cdt(~result.mask) * result.removal_mask()
    assert 2 <= reach[:60].max() <= 4
    assert 16 <= reach[60:].max() <= 26


@pytest.mark.parametrize("level", ["lines", "words", "chars"])
def test_level_crops_are_pieces_of_the_ink(level):
    result = built(line(100, 40), line(100, 70))
    for crop, (x0, y0, x1, y1) in zip(
        result.crops(level), getattr(result, level).xyxy, strict=True
    ):
        assert_array_equal(crop, result.ink()[y0:y1, x0:x1])
    framed = result.crops(level[:-1], margin=3)[0]
    assert_array_equal(framed, np.pad(result.crops(level)[0], 3, constant_values=255))


def test_a_found_slant_is_undone():
    text = Image.fromarray(np.pad(page("Quarterly report due", (330, 56)), 40, constant_values=255))
    (crop,) = detect(text.rotate(-10, Image.Resampling.BICUBIC, fillcolor=255)).crops()
    assert crop.shape == pytest.approx(detect(text).crops()[0].shape, abs=8)


def test_device_results_stay_on_the_device(cupy):
    large = tiny().repeat(2, 0).repeat(2, 1)
    options = {"method": "classic", "max_side": 80}
    there = detect(cupy.asarray(large), backend="cupy", **options)
    here = detect(large, backend="numpy", **options)
    assert len(here.lines)
    for read in (
        lambda result: result.mask,
        lambda result: result.chars[result.chars.score >= 0].xyxy,
        lambda result: result.chars[result.chars.xyxy[:, 0].argmax()].xyxy,
        lambda result: result.removal_mask(),
        lambda result: result.crops(margin=1)[0],
    ):
        assert_array_equal(read(there).get(), read(here), strict=True)
    assert there.coverage == here.coverage
    for copy in (there.to_numpy(), pickle.loads(pickle.dumps(there))):
        assert isinstance(copy.ink(), np.ndarray)
        assert copy == here


def test_many_threads():
    files = [encoded(numbered(number)) for number in range(16)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(detect, files)) == list(map(text_of, files))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("start", ["spawn", *["fork"] * (sys.platform == "linux")])
def test_worker_processes(start):
    file = encoded(PAGE)
    expected = text_of(file, backend="numpy")
    with multiprocessing.get_context(start).Pool(1) as pool:
        assert pool.apply_async(detect, [file], {"backend": "numpy"}).get(120) == expected


def test_calls_are_silent_and_leave_nothing_behind(capfd):
    call = partial(detect, encoded(tiny()), backend="numpy")
    held_after(20, call)
    capfd.readouterr()
    tracemalloc.start()
    try:
        assert -held_after(30, call) + held_after(100, call) < 100 * tiny().size / 10
    finally:
        tracemalloc.stop()
    assert capfd.readouterr() == ("", "")
