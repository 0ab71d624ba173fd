"""The classic method against its slow reference, and at the exact edge of each rule."""

from dataclasses import replace

import classic_reference as reference
import numpy as np
import pytest
import sampler
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from PIL import Image, ImageDraw
from small_images import blotches, host, layer_maps, lettering

import gputext
from gputext import classic
from gputext.methods.classic import Classic

MODES = ["page", "line", "char"]
LENIENT = Classic(min_resistance=0, max_resistance=1000, min_density=0, max_isolated_fill=1000)

methods = st.builds(
    Classic,
    min_resistance=st.sampled_from([100, 0, 250]),
    max_resistance=st.sampled_from([900, 400, 600]),
    min_density=st.sampled_from([16, 0, 4]),
    neighbourhood=st.sampled_from([3000, 1000, 1700]),
    max_isolated_fill=st.sampled_from([750, 500]),
)


def examples(backend):
    return settings(max_examples=150 if backend == "numpy" else 15)


def canvas(shape, *boxes):
    """Layer 9, with boxes (layer, x0, y0, x1, y1) laid over it in turn."""
    layers = np.full(shape, 9, np.uint8)
    for layer, x0, y0, x1, y1 in boxes:
        layers[y0:y1, x0:x1] = layer
    return layers


def survivors(xp, layers, mode="page", method=reference.PUBLISHED):
    """The layers that are left in the mask, which must also be the reference's."""
    mask = host(classic.text_mask(xp.asarray(layers), mode, method))
    assert_array_equal(mask, reference.text_mask(layers, mode, method))
    return set(layers[mask].tolist())


def test_text_mask_matches_the_reference(backend, xp):
    @examples(backend)
    @given(layer_maps, st.sampled_from(MODES), methods)
    def check(layers, mode, method):
        mask = classic.text_mask(xp.asarray(layers), mode, method)
        assert isinstance(mask, xp.ndarray)
        assert_array_equal(host(mask), reference.text_mask(layers, mode, method), strict=True)

    check()


@pytest.mark.parametrize("mode", MODES)
def test_the_steps_compose_to_detect(backend, xp, mode):
    image = lettering()
    layers = classic.split_layers(classic.prepare(xp.asarray(image)))
    mask = classic.pool(layers, classic.filter_erosion(layers, mode))
    mask = classic.filter_density(mask) if mode == "page" else mask
    mask = classic.filter_isolated(mask) if mode != "char" else mask
    wanted = reference.detect(image, mode)
    assert wanted.any()
    assert_array_equal(host(classic.shrink(mask)), wanted)
    result = gputext.detect(image, method="classic", mode=mode, backend=backend)
    assert_array_equal(result.mask, wanted)
    assert_array_equal(result.ink(), np.where(wanted, 0, 255))


@pytest.mark.parametrize("method", [Classic(), Classic(scale=1, power=1), Classic(power=4)])
@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (12, 35, 3)])
def test_prepare(xp, shape, method):
    image = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    found = classic.prepare(xp.asarray(image), method)
    assert_array_equal(host(found), reference.prepare(image, method), strict=True)


@given(st.integers(0, 2**32), st.integers(1, 5), st.sampled_from([200, 50]))
@settings(max_examples=30)
def test_split_layers(seed, peaks, smoothing):
    rng, method = np.random.default_rng(seed), Classic(smoothing=smoothing)
    grey = rng.normal(rng.choice(rng.integers(0, 256, peaks), (20, 20)), 9).clip(0, 255)
    grey = grey.astype(np.uint8)
    assert_array_equal(classic.split_layers(grey, method), reference.split_layers(grey, method))


@pytest.mark.parametrize(
    ("counts", "smoothing", "wanted"),
    [
        ({77: 5}, 200, [0]),
        (dict.fromkeys(range(256), 3), 200, [0] * 256),  # a plateau has no valley
        ({0: 1, 255: 9999}, 200, [0, 1]),  # the Gaussians underflow between these
        ({10: 5, 11: 1, 12: 5}, 200, [0, 1, 1]),  # the valley starts the upper layer
        ({10: 5, 11: 1, 12: 1, 13: 5}, 200, [0, 0, 1, 1]),
        ({10: 5, 11: 1, 12: 1, 13: 1, 14: 5}, 0, [0, 0, 1, 1, 1]),
    ],
)
def test_valleys(counts, smoothing, wanted):
    grey = np.repeat(list(counts), list(counts.values())).astype(np.uint8)[None]
    layers = classic.split_layers(grey, Classic(smoothing=smoothing))
    assert [layers[grey == level][0] for level in counts] == wanted


def test_erosion_edges(xp):
    method = replace(LENIENT, min_resistance=100, max_resistance=900)
    tenth = canvas((5, 7), (0, 1, 1, 4, 4), (0, 4, 1, 5, 2))  # 1 of 10 survives
    assert 0 in survivors(xp, tenth, method=method)
    tenth[1, 5] = 0
    assert 0 not in survivors(xp, tenth, method=method)
    nine_tenths = canvas((42, 42), (0, 1, 1, 41, 39))  # 38 x 36 of 40 x 38
    assert survivors(xp, nine_tenths, method=method) == {0}
    nine_tenths[39, 1:41] = 0
    assert survivors(xp, nine_tenths, method=method) == set()
    assert survivors(xp, nine_tenths, "char", method) == {0}


def test_density_edges(xp):
    method = Classic(max_isolated_fill=1000)
    corner = (0, 2, 2, 10, 10), (9, 5, 5, 10, 10), (0, 5, 5, 6, 6)  # 40 of 64
    sparse = (0, 2, 2, 5, 5), (0, 5, 2, 10, 3), (0, 2, 5, 3, 10), (0, 5, 3, 6, 5)
    assert reference.regions_of(canvas((12, 12), *sparse))[1].area == 21
    loose = replace(method, min_resistance=50, max_resistance=600)
    assert survivors(xp, canvas((40, 79), *sparse), method=loose) == {0}  # 21 T >= 16 x 64 x 64
    assert survivors(xp, canvas((40, 78), *sparse), method=loose) == set()
    assert survivors(xp, canvas((23, 114), *corner), method=loose) == {0}  # 25 T >= 16 x 64 x 64
    assert survivors(xp, canvas((20, 131), *corner), method=loose) == set()
    square = (0, 2, 2, 6, 6)  # exactly 16: T = 16 x 16 x 16
    assert survivors(xp, canvas((64, 64), square), method=method) == {0}
    assert survivors(xp, canvas((63, 65), square), method=method) == set()


def test_low_density_edge(xp):
    method = replace(LENIENT, min_density=16, max_resistance=0)
    diagonal = [(0, i, i, i + 1, i + 1) for i in range(4)]  # exactly 16: 4 T = 16 x 16 x 16
    assert survivors(xp, canvas((32, 32), *diagonal), method=method) == {0}
    assert survivors(xp, canvas((31, 33), *diagonal), method=method) == set()


def test_isolation_edges(xp):
    block = (0, 10, 10, 18, 18)
    three_quarters = canvas((30, 40), block, (9, 14, 14, 18, 18))
    assert survivors(xp, three_quarters, "line") == {0}
    three_quarters[14, 14] = 0
    assert survivors(xp, three_quarters, "line") == set()
    assert survivors(xp, three_quarters, "char") == {0}
    assert survivors(xp, canvas((30, 40), block, (1, 25, 25, 28, 28)), "line") == {0}
    assert survivors(xp, canvas((30, 40), block, (1, 26, 25, 29, 28)), "line") == set()
    # The hook's box covers the block, but its pixels are out of reach.
    hook = (1, 27, 1, 30, 30), (1, 1, 27, 30, 30)
    assert survivors(xp, canvas((32, 40), block, *hook), "line") == {1}


def test_pooling_ties_go_to_the_lowest_layer(xp):
    left, right = (2, 1, 1, 5, 5), (1, 5, 5, 9, 9)  # they touch at a corner
    assert survivors(xp, canvas((12, 12), left, right), "char") == {1}
    assert survivors(xp, canvas((12, 12), left, right, (2, 1, 5, 2, 6)), "char") == {2}


def test_background_ties_go_to_the_lowest_layer(xp):
    halves = canvas((8, 12), (3, 6, 0, 12, 8))
    assert survivors(xp, halves, "char") == {9}
    halves[0, 6] = 9
    assert survivors(xp, halves, "char") == {3}


@pytest.mark.parametrize(
    "values",
    [
        np.array([0, 1, 255], np.uint8),
        np.array([-128, 0, 126], np.int8),
        np.array([-(2**62), 256, 2**62], np.int64),
        np.array([2**64 - 3, 2**64 - 2, 2**64 - 1], np.uint64),
    ],
    ids=lambda values: values.dtype.name,
)
def test_any_integers_make_a_layer_map(xp, values):
    layers = blotches(np.random.default_rng(3), 30, 40)
    table = classic.measure_regions(xp.asarray(values[layers]))
    regions = reference.regions_of(values[layers])
    names = "layer", "x0", "y0", "x1", "y1", "area", "eroded"
    assert list(zip(*(table[name].tolist() for name in names), strict=True)) == [
        (r.layer, *r.box, r.area, r.eroded) for r in regions
    ]
    assert table["erosion_resistance"].tolist() == [r.eroded / r.area for r in regions]
    wanted = [r.area * layers.size / r.box_area**2 for r in regions]
    assert table["density"].tolist() == pytest.approx(wanted)
    mask = classic.text_mask(xp.asarray(values[layers]), "char")
    assert_array_equal(host(mask), reference.text_mask(layers, "char"))


def test_more_layers_than_a_byte_holds(xp):
    layers = np.arange(600).reshape(2, 300).T.repeat(2, 1)
    assert classic.measure_regions(xp.asarray(layers))["layer"].tolist() == [*layers[:, ::2].flat]
    assert_array_equal(
        host(classic.label_regions(xp.asarray(layers))).ravel(), np.arange(1200) // 2
    )


def test_a_stack_is_its_maps_one_by_one(xp):
    rng = np.random.default_rng(5)
    stack = np.stack([blotches(rng, 21, 35) for _ in range(4)])
    wanted = [reference.text_mask(layers, "line") for layers in stack]
    assert np.any(wanted)
    assert_array_equal(host(classic.text_mask(xp.asarray(stack), "line")), wanted)


def test_explain_gives_every_verdict(backend):
    rng, seen = np.random.default_rng(11), set()
    method = Classic(scale=1, power=1, min_density=6, max_resistance=600)
    for mode in ["page", "page", "page", "page", "line"]:
        image = blotches(rng, 30, 40) * 100
        wanted = reference.judge(reference.split_layers(image), mode, method)
        found = gputext.detect(image, method=method, mode=mode, backend=backend, explain=True)
        columns = [found.regions[name] for name in ("verdict", "layer", "x0", "y0", "x1", "y1")]
        assert list(zip(*columns, strict=True)) == [(r.verdict, r.layer, *r.box) for r in wanted]
        seen |= {region.verdict for region in wanted}
    assert len(seen) >= 7


def test_explain_is_in_the_inputs_coordinates(backend):
    image = canvas((20, 30), (200, 4, 6, 12, 14))  # enlarged, 14 x 14 pixels stay at 200
    method = Classic(max_resistance=500, smoothing=0)
    regions = gputext.detect(image, method=method, backend=backend, explain=True).regions
    square = {name: column[regions["layer"].argmax()] for name, column in regions.items()}
    assert [square[name] for name in ("x0", "y0", "x1", "y1", "area")] == [4, 6, 12, 14, 49]
    assert square["erosion_resistance"] == 144 / 196
    assert square["verdict"] == "high erosion resistance"
    assert (square["value"], square["limit"]) == (735, 500)


def test_lines_words_and_marks_are_grouped():
    image = Image.new("L", (900, 500), 255)
    text = "Cheap rooms, sea breeze\nOpen every day"
    ImageDraw.Draw(image).text((40, 40), text, 0, font_size=40, spacing=24, stroke_width=0.5)
    result = gputext.detect(image, method="classic", backend="numpy")
    assert np.bincount(result.words.parent).tolist() == [4, 3]
    assert len(result.blocks) == 1
    assert not result.lines.angle.any()


def test_a_slanted_line_keeps_its_angle():
    image = np.pad(sampler.turned(13), 200, constant_values=255)
    lines = gputext.detect(image, method="classic", backend="numpy").lines
    assert lines.angle.tolist() == [pytest.approx(-13, abs=3)]


def test_columns_of_chinese_stand_and_are_read_from_the_right():
    image = np.pad(sampler.COLUMNS, 200, constant_values=255)
    result = gputext.detect(image, method="classic", backend="numpy")
    assert result.lines.standing.tolist() == [True, True]
    assert result.lines.xyxy[0, 0] > result.lines.xyxy[1, 0]
    assert len(result.chars) == 10


def test_sweep_labels_once_and_equals_detect(monkeypatch):
    from gputext.backends.numpy import NumpyBackend

    image = lettering()
    tried = [Classic(min_resistance=n, min_votes=v) for n in (0, 200, 400) for v in (1, 3)]
    tried.append(Classic(power=1))
    wanted = [gputext.detect(image, method=method, backend="numpy").mask for method in tried]
    assert len({mask.tobytes() for mask in wanted}) > 3
    calls, label = [], NumpyBackend.label
    monkeypatch.setattr(NumpyBackend, "label", lambda _, planes: calls.append(1) or label(planes))
    assert_array_equal(list(classic.sweep(image, tried)), wanted)
    assert len(calls) == 2


@pytest.mark.parametrize(
    "wrong", [{"min_resistance": 0.1}, {"scale": 3}, {"min_votes": 0}, {"max_resistance": 50}]
)
def test_wrong_parameters_are_named(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        Classic(**wrong)


@pytest.mark.parametrize("layers", [np.zeros((3, 3)), np.zeros(3, int), np.zeros((0, 3), int), "a"])
def test_what_is_no_layer_map_is_refused(layers):
    with pytest.raises(gputext.ImageError, match="pass"):
        classic.text_mask(layers)
