"""The pictures, and what `why` says."""

import io
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import shapely
from by_hand import built, line
from numpy.testing import assert_array_equal
from pictures import document, encoded, page, text_of, tiny
from PIL import Image, ImageColor

import gputext
from gputext import detect, detect_many, plot
from gputext.methods import classic, contrast
from gputext.results import portrait as drawing
from gputext.results.why import VERDICTS, plane_name

PAGE = page()
either_method = pytest.mark.parametrize("method", ["contrast", "classic"])


def shown(thing):
    return np.asarray(Image.open(io.BytesIO(thing._repr_png_())).convert("RGB"))


def where(picture, colour):
    return (np.asarray(picture) == ImageColor.getrgb(colour)).all(axis=-1)


def panels(figure):
    return {axes.get_title("left"): axes.images[0].get_array() for axes in figure.axes}


def test_a_result_shows_its_ink_in_boxes():
    result = detect(PAGE)
    picture = shown(result)
    boxed = where(picture, drawing.WORDS) | where(picture, drawing.LINES)
    assert_array_equal(picture[~boxed, 0], result.ink()[~boxed])
    for boxes, colour, gap in (result.words, drawing.WORDS, 1), (result.lines, drawing.LINES, 3):
        x0, y0, x1, _ = boxes.xyxy[0]
        assert where(picture, colour)[y0 - gap, x0:x1].all()


@pytest.mark.parametrize(("angle", "bend"), [(40, 0), (-100, 90)])
def test_turned_and_bent_text_is_outlined_closely(angle, bend):
    result = built(line(200, 150, angle, bend))
    for picture in shown(result), plot.overlay(result, result.ink()):
        y, x = np.nonzero(where(picture, drawing.LINES))
        gaps = shapely.distance(shapely.Polygon(result.lines.polygons()[0]), shapely.points(x, y))
        assert len(gaps) > 200
        assert 0.5 < gaps.min() <= gaps.max() < 5


def test_a_result_shows_what_it_kept():
    result = text_of(PAGE, keep=["mask"])
    assert_array_equal(where(shown(result), "black"), result.mask)
    assert where(shown(detect(PAGE, keep=())), drawing.CHARS)[result.mask].mean() > 0.95


def test_a_large_result_shows_small():
    assert shown(detect(np.tile(PAGE, (1, 20)), keep=())).shape == (16, 900, 3)


def test_a_failure_shows_its_cause_as_plain_text():
    from IPython.core.formatters import DisplayFormatter

    (failed,) = detect_many({"<b>.png": b""})
    formats, _ = DisplayFormatter().format(failed)
    assert list(formats) == ["text/plain"]
    assert re.search("'<b>.png'.*ImageError: the file is empty", formats["text/plain"])


def test_the_overlay_marks_the_mask_on_the_same_page_at_the_same_resolution():
    pdf = document([tiny(), PAGE], "PDF")
    result = detect(pdf, page=2, dpi=100)
    assert result.mask.any()
    assert_array_equal(where(plot.overlay(result, pdf), drawing.MASK), result.mask)


@either_method
def test_the_stages_give_each_verdict_its_colour_and_count(method):
    result = detect(PAGE, method=method, explain=True)
    figure = plot.stages(result, PAGE)
    titles = dict.fromkeys(re.match(r"\w+", title)[0] for title in panels(figure))
    assert list(titles) == ["Image", "Layers", "Regions", "Verdicts", "Pooling", "Lines"]
    names, counts = np.unique(result.regions["verdict"], return_counts=True)
    legend = figure.legends[0]
    assert {text.get_text() for text in legend.texts} == set(map("{} ({:,})".format, names, counts))
    assert len({patch.get_facecolor() for patch in legend.get_patches()}) == len(names)
    assert shown(figure).shape[1] > 3 * PAGE.shape[1]


@pytest.mark.parametrize("which", [0, -1], ids=["regions", "parts"])
def test_a_pixel_has_the_colour_of_its_regions_verdict(which):
    result = detect(PAGE, explain=True)
    y, x = np.mgrid[10:50, 10:80]
    names, planes = np.append(result.regions["verdict"], ""), []
    for plane, stage in enumerate(result.stages):
        verdicts = names[stage.regions[y // int(stage.scale), x // int(stage.scale)]]
        if (verdicts == "text").any():
            planes.append((plane, verdicts))
    plane, verdicts = planes[which]
    assert (result.stages[plane].name == "ink") == (which == -1)
    drawn = panels(plot.stages(result, box=(10, 10, 80, 50), plane=plane))
    judged = drawn[f"Verdicts of {plane_name(result.stages, plane)}"]
    for name in set(verdicts.ravel()) - {""}:
        assert_array_equal(where(judged[4::8, 4::8], VERDICTS[name].colour), verdicts == name)
    winners = where(drawn["Pooling, with the winners in black"][4::8, 4::8], "black")
    assert winners.any()
    assert_array_equal(winners, verdicts == "text")


def test_the_inks_parts_do_not_change_the_layers_or_the_pooling():
    result = detect(PAGE, explain=True)
    drawn = panels(plot.stages(result, box=(10, 10, 80, 50)))
    (layers,) = (picture for title, picture in drawn.items() if title.startswith("Layers"))
    assert where(layers, "black").any()
    result.stages[-1].regions[:] = -1
    pooling = "Pooling, with the winners in black"
    assert_array_equal(panels(plot.stages(result, box=(10, 10, 80, 50)))[pooling], drawn[pooling])


@pytest.mark.parametrize("degrees", [0, 35])
def test_the_parts_that_are_text_are_the_mask(degrees):
    image = Image.fromarray(PAGE).rotate(degrees, Image.Resampling.BICUBIC, True, fillcolor="white")
    result = detect(image, explain=True)
    verdicts = np.append(result.regions["verdict"], "")[result.stages[-1].regions]
    assert result.mask.any()
    assert_array_equal(verdicts == "text", result.mask)


def test_why_names_what_dropped_a_part_and_what_counted_against_it():
    ruled = PAGE.copy()
    ruled[46:48] = 0
    result = detect(ruled, method=gputext.Contrast(min_score=1000), explain=True)
    verdicts = np.append(result.regions["verdict"], "")[result.stages[-1].regions]
    y, x = np.argwhere((verdicts == "low score") | (verdicts == "stray"))[0]
    head, first, *rest = result.why(x, y).splitlines()
    assert "is not text" in head
    assert re.match(rf"- {verdicts[y, x]}: -?\d+ < \d+ .*\(ink\)$", first)
    assert rest[0].startswith(("  For: ", "  Against: "))


def test_every_verdict_of_the_methods_can_be_drawn():
    assert {*classic.VERDICTS, *contrast.VERDICTS} == set(VERDICTS)
    for method in classic, contrast:  # the order says which region came furthest
        assert list(method.VERDICTS) == [name for name in VERDICTS if name in method.VERDICTS]


@pytest.mark.parametrize("max_side", [None, 60])
def test_why_gives_the_value_beside_the_threshold(max_side):
    image = np.full((120, 120), 255, np.uint8)
    image[20:40, 60:100] = 0
    strict = gputext.Classic(scale=1, max_resistance=500)
    result = detect(image, method=strict, explain=True, max_side=max_side)
    left = 720 if max_side else 855  # of 10 x 20 pixels 8 x 18, and of 20 x 40, 18 x 38
    assert result.why(99, 20).splitlines() == [
        "x=99, y=20 is not text, in no line's box.",
        f"- high erosion resistance: {left} > 500 (thousandths left by erosion). "
        "Region 1, box 60 20 100 40, layer 0",
    ]


def test_why_puts_the_most_successful_region_first():
    result = detect(PAGE, explain=True)
    y, x = np.argwhere(result.ink() == 0)[0]
    head, first, *rest = pickle.loads(pickle.dumps(result)).why(x, y).splitlines()
    assert head.endswith("is text, in the box of line 0.")
    assert first.startswith("- text.")
    assert rest[0].startswith("  For: ")
    assert "No region" in detect(0 * PAGE, explain=True).why(0, 0)


@either_method
@pytest.mark.parametrize("shape", [(1, 1), (2, 3000), (3000, 2)])
@pytest.mark.filterwarnings("error")
def test_any_shape_can_be_drawn(method, shape):
    image = np.zeros(shape, np.uint8)
    result = detect(image, method=method, explain=True, keep=())
    for thing in result, plot.stages(result, image), plot.contact_sheet([result], [image]):
        assert shown(thing).size
    assert "in no line's box" in result.why(shape[1] - 1, shape[0] - 1)


@pytest.mark.filterwarnings("error")
def test_a_contact_sheet_writes_names_as_they_are_and_shows_failures():
    files = {r"$\nosuch{$.png": encoded(PAGE), "海\n.png": encoded(PAGE), "cut": b""}
    figure = plot.contact_sheet(detect_many(files), files.values(), columns=2)
    texts = [text.get_text() for text in figure.texts]
    assert texts[:3] == [r"$\nosuch{$.png", "lines 2, words 5", r"\u6d77\n.png"]
    assert texts[4].startswith("ImageError")
    assert [len(axes.images) for axes in figure.axes] == [1, 1, 0]
    assert where(shown(figure), drawing.LINES).any()


@either_method
def test_device_results_draw_as_host_ones_do(cupy, method):
    def pictures(image):
        result = detect(image, method=method, backend="numpy", explain=True)
        sheet, stages = plot.contact_sheet([result], [image]), plot.stages(result, image)
        drawn = [shown(result), plot.overlay(result, image), *panels(stages).values()]
        return type(result.mask), [*drawn, shown(sheet), result.why(16, 20)]

    (kind, device), (_, host) = pictures(cupy.asarray(tiny())), pictures(tiny())
    assert kind is cupy.ndarray
    for one, other in zip(device, host, strict=True):
        assert_array_equal(one, other)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda result: plot.overlay(PAGE, result), "is no Result"),
        (lambda result: plot.overlay(result, tiny()), "pass the one of 280 x 100"),
        (lambda result: plot.stages(detect(PAGE)), "explain=True"),
        (lambda result: detect(PAGE).why(0, 0), "explain=True"),
        (lambda result: plot.stages(result, box=(300, 0, 400, 9)), "box must"),
        (lambda result: plot.stages(result, plane=-1), "plane must"),
        (lambda result: result.crops(margin=-1), "margin must"),
        (lambda result: result.why(-1, 0), "outside"),
        (lambda result: result.why(0, 100), "outside"),
        (lambda result: plot.contact_sheet([]), "1 to 200"),
        (lambda result: plot.contact_sheet(iter(lambda: result, None)), "1 to 200"),
        (lambda result: plot.contact_sheet([result] * 2, [PAGE]), "fewer images"),
        (lambda result: plot.contact_sheet([result], "scans"), "for each result"),
    ],
)
def test_wrong_use_is_named(call, message):
    with pytest.raises(gputext.Error, match=message):
        call(detect(PAGE, explain=True))


def test_only_figures_need_matplotlib():
    code = """if True:
        import sys, numpy, gputext
        sys.modules["matplotlib"] = None
        result = gputext.detect(image := numpy.eye(9), explain=True)
        result._repr_png_(), result.why(0, 0), gputext.plot.overlay(result, image)
        gputext.plot.stages(result)"""
    root = Path(gputext.__file__).parents[1]
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=root)
    assert done.stderr.endswith("pip install 'gputext[plot]'\n")
