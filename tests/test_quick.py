"""A quick look: what it gives, what it refuses, and how it is stored."""

import json
import pickle
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import simplejpeg
from commands import check_tables, counts, run, table, tree
from pictures import encoded
from PIL import Image, ImageDraw

import gputext
from gputext import metrics
from gputext.errors import NotKept, OptionError

WHY = "a quick look stops before any ink is cut"


def poster(size=(901, 603)):
    image = Image.new("RGB", size, "ivory")
    words = "Open house on Sunday,\nfrom ten until four.\nBring a friend!"
    ImageDraw.Draw(image).text((60, 90), words, "navy", font_size=64, spacing=30)
    return image


@pytest.fixture(scope="module")
def result():
    return gputext.detect(poster(), quick=True)


@pytest.fixture
def _beside_a_poster(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    poster().save("a.jpg")


def test_it_finds_the_lines_in_order_and_in_the_inputs_coordinates(result):
    full = gputext.detect(poster())
    assert (result.quick, full.quick, result.shape) == (True, False, full.shape)
    assert len(result.lines) == len(full.lines) == 3
    for ours, theirs in zip(result.lines, full.lines, strict=True):
        assert metrics.match_boxes(ours, theirs.xyxy).f == 1
    assert result.coverage == pytest.approx(full.coverage, rel=0.35)
    assert result.score > 0.9
    assert result != full
    assert repr(result) == "<Result: 901 x 603, 3 lines, quick>"


@pytest.mark.parametrize("shape", [(1, 1), (600, 700), (1, 300_000)])
def test_a_blank_image_has_no_text(shape):
    result = gputext.detect(np.zeros(shape, np.uint8), quick=True)
    assert (len(result.lines), result.coverage, result.score < 0.1) == (0, 0, True)


def test_a_result_on_the_device_is_the_same(result, cupy):
    assert gputext.detect(cupy.asarray(poster()), quick=True, backend="cupy") == result


@pytest.mark.parametrize(("max_side", "decoded"), [(None, (451, 651)), (200, (226, 326))])
def test_a_jpeg_is_decoded_small(max_side, decoded):
    shapes, decode = [], simplejpeg.decode_jpeg

    def spy(*arguments, **options):
        shapes.append((pixels := decode(*arguments, **options)).shape[:2])
        return pixels

    file = encoded(poster((1301, 901)), "JPEG")
    with mock.patch.object(simplejpeg, "decode_jpeg", spy):
        result = gputext.detect(file, quick=True, max_side=max_side)
    assert (shapes, result.shape) == ([decoded], (901, 1301))


def test_lines_are_cropped_and_read_at_full_size(result):
    def heights(crops):
        return [(str(len(crop)), 1.0) for crop in crops]

    read = gputext.detect(poster(), quick=True, read=heights)
    np.testing.assert_array_equal(read.lines.band, result.lines.band)
    crops = result.crops(image=poster())
    np.testing.assert_allclose(list(map(len, crops)), result.lines.band[:, 3], atol=3)
    assert all(int(text) > len(crop) for text, crop in zip(read.lines.text, crops, strict=True))


def test_a_part_of_it_and_its_pictures(result):
    part = result.select([1])
    assert (part.quick, len(part.lines), part.coverage < result.coverage) == (True, 1, True)
    assert gputext.plot.overlay(result, poster()).size == poster().size
    assert result._repr_png_().startswith(b"\x89PNG")
    assert len(gputext.plot.contact_sheet([result]).axes) == 1


@pytest.mark.parametrize(
    "ask",
    [
        lambda result, _: result.words,
        lambda result, _: result.chars,
        lambda result, _: result.mask,
        lambda result, _: result.ink(),
        lambda result, _: result.crops(),
        lambda result, _: result.crops("words", image=poster()),
        lambda result, _: result.removal_mask(),
        lambda result, _: gputext.redact(poster(), result, "inpaint"),
        lambda result, folder: gputext.write_page_xml(result, folder / "a.xml"),
    ],
)
def test_it_says_why_it_has_no_ink(result, ask, tmp_path):
    with pytest.raises(NotKept, match=WHY):
        ask(pickle.loads(pickle.dumps(result)), tmp_path)


@pytest.mark.parametrize(
    "options", [{"method": "classic"}, {"mode": "line"}, {"explain": True}, {"keep": ["mask"]}]
)
def test_what_needs_ink_is_refused_before_any_work(options):
    with pytest.raises(OptionError, match=WHY):
        gputext.detect_many([], quick=True, **options)


@pytest.mark.usefixtures("_beside_a_poster")
@pytest.mark.parametrize("option", ["--ink", "--removal-mask", "--redact inpaint", "--page-xml"])
def test_the_command_refuses_the_same(option):
    assert WHY in run(f"detect a.jpg -o out --quick {option}", 2).err
    assert not Path("out").exists()


@pytest.mark.usefixtures("_beside_a_poster")
def test_a_run_tells_quick_results_from_full_ones():
    run("detect a.jpg -o out")
    assert '"quick"' not in Path("out/a.jpg.json").read_text()
    assert counts(run("detect a.jpg -o out --quick --overwrite")) == [1, 0, 0]
    assert set(tree()) == {"a.jpg.json"}
    assert gputext.read_json("out/a.jpg.json") == gputext.detect("a.jpg", quick=True)
    assert counts(run("detect a.jpg -o out --quick --tables")) == [0, 1, 0]
    check_tables(["a.jpg"], quick=True)
    assert counts(run("detect a.jpg -o out")) == [1, 0, 0]
    check_tables(["a.jpg"])


@pytest.mark.usefixtures("_beside_a_poster")
def test_tables_and_coco_hold_both_kinds():
    poster().save("b.jpg")
    run("detect a.jpg -o out --quick --tables-only")
    run("detect b.jpg -o out --coco")
    images, boxes = table().sort_values("source"), table("boxes")
    assert (images.lines.tolist(), images.words.isna().tolist()) == ([3, 3], [True, False])
    assert boxes[boxes.source == "a.jpg"].level.tolist() == ["line"] * 3
    coco = json.loads(Path("out/coco.json").read_text())
    assert [image.get("quick") for image in coco["images"]] == [True, None]
    assert [each["category_id"] for each in coco["annotations"] if each["image_id"] == 1] == [1] * 3


@pytest.mark.parametrize("type_size", [13, 16])
@pytest.mark.parametrize("size", [(1920, 1080), (2560, 1440), (3840, 2160)])
def test_small_print_on_a_large_screen_scores_as_text(size, type_size):
    image = Image.new("RGB", size, "white")
    lines = "\n".join(
        f"{row} The quick look sorts many pictures by their text" for row in range(30)
    )
    ImageDraw.Draw(image).text((200, 150), lines, "black", font_size=type_size, spacing=8)
    assert gputext.detect(image, quick=True).score > 0.5
