"""`fit` reads labels as tools export them, or says what is wrong."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from gputext.errors import LabelError
from gputext.fitting import datasets
from gputext.fitting.labels import from_entry

WORDS = [[10, 10, 50, 20], [70, 10, 60, 20]]
LINE, ELSEWHERE = [10, 10, 120, 20], [10, 60, 150, 4]


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def export(annotations=({},), image=(), categories=(), at="coco.json", files=("a.png",)):
    for path in map(Path, (*files, at)):
        path.parent.mkdir(parents=True, exist_ok=True)
    for level, name in enumerate(files):
        Image.new("L", (200, 100), level).save(name)
    coco = {
        "images": [{"id": 3, "file_name": "a.png", "width": 200, "height": 100} | dict(image)],
        "annotations": [{"image_id": 3, "bbox": LINE} | each for each in annotations],
        "categories": list(categories),
    }
    Path(at).write_text(json.dumps(coco))
    return at


def example(path):
    (labelled,) = datasets.find_labelled(path)
    datasets.level_of([labelled])
    return datasets.load(labelled, "lines")


def boxes(path):
    """As COCO gives them."""
    lines = [line for line in example(path).lines if not line.ignore]
    return [[*line.top[0], *(line.bottom[-1] - line.top[0])] for line in lines]


@pytest.mark.parametrize(
    "annotation",
    [
        {"image_id": "3"},
        {"image_id": 3.0},
        {"segmentation": [[]]},
        {"segmentation": {"counts": "0", "size": [100, 200]}},
        {"segmentation": [["10", "10", "130", "10", "130", "30", "10", "30"]], "bbox": None},
        {"segmentation": [[10, 10, 10, 30, 130, 30, 130, 10, 10, 10]]},
        {"text": 431},
        {"bbox": ["10", "10.0", "120", " 20"], "iscrowd": "0"},
        {"attributes": {"rotation": 0.0, "occluded": False}},
    ],
    ids=str,
)
def test_an_annotation_is_read_however_it_is_spelt(annotation):
    assert boxes(export([annotation], {"width": "200"})) == [LINE]


def test_a_label_of_no_size_is_left_out_aloud(caplog):
    assert boxes(export([{"bbox": [0, 0, 0, 0]}, {}, {"bbox": [5, 5, 9, 0]}])) == [LINE]
    assert "label 3 of a.png has no size" in caplog.text


def test_a_box_is_turned_clockwise_about_its_middle():
    (line,) = example(export([{"bbox": [50, 40, 100, 20], "attributes": {"rotation": 30}}])).lines
    assert_allclose(line.middle, [[56.7, 25], [143.3, 75]], atol=0.01)
    assert line.height == pytest.approx(20)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("start", [0, 1, 2, 3, 5, 6, 7])
def test_a_polygon_may_start_anywhere_and_run_either_way(start, step):
    top = np.array([[10, 40], [50, 20], [90, 20], [130, 40]])
    bottom = np.add(top, (0, 20))
    label = from_entry({"polygon": np.roll(np.vstack([top, bottom[::-1]]), -start, 0)[::step]})
    assert (label.top.tolist(), label.bottom.tolist()) == (top.tolist(), bottom.tolist())


def with_categories(labelled, marked=()):
    categories = [
        {"id": number, "name": name, "supercategory": "text" if name in marked else ""}
        for number, name in enumerate(labelled)
    ]
    annotations = [
        {"category_id": str(number), "bbox": box}
        for number, held in enumerate(labelled.values())
        for box in held
    ]
    return export(annotations, categories=categories)


@pytest.mark.parametrize(
    ("labelled", "marked", "wanted"),
    [
        ({"text": WORDS, "Logo": [ELSEWHERE]}, (), WORDS),
        ({"text": WORDS, "line": [ELSEWHERE]}, (), WORDS),
        ({"word": WORDS, "line": [LINE]}, (), [LINE]),
        ({"line": [LINE], "logo": [ELSEWHERE]}, (), [LINE]),
        ({"word": WORDS, "char": [[10, 10, 9, 20]]}, (), WORDS),
        ({"plate": WORDS}, (), WORDS),
        ({"text": WORDS, "no_text": [ELSEWHERE], "non-text": [ELSEWHERE]}, (), WORDS),
        ({"text": WORDS, "NonText": [ELSEWHERE], "text free": [ELSEWHERE]}, (), WORDS),
        ({"text": WORDS, "not text": [ELSEWHERE]}, ("text", "not text"), WORDS),
        ({"TextRegion": WORDS, "ImageRegion": [ELSEWHERE]}, (), WORDS),
        ({"textblock": WORDS, "notext": [ELSEWHERE]}, (), WORDS),
        ({"TextLine": [LINE], "Word": WORDS}, (), [LINE]),
        ({"date": WORDS[:1], "total": WORDS[1:], "car": [LINE]}, ("date", "total"), WORDS),
        ({"line": [LINE], "word": WORDS, "char": WORDS}, ("line", "word", "char"), [LINE]),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, dict) else "",
)
def test_only_the_categories_of_text_count(labelled, marked, wanted):
    assert boxes(with_categories(labelled, marked)) == wanted


def test_a_category_that_may_be_anything_is_asked_about():
    with pytest.raises(LabelError, match="whether 'car' is text"):
        boxes(with_categories({"text": WORDS, "car": [LINE]}))
    with pytest.raises(LabelError, match="whether 'no_text' is text"):
        boxes(with_categories({"no_text": WORDS}))


@pytest.mark.parametrize(
    ("at", "name", "files"),
    [
        ("annotations/coco.json", "a.png", ["images/a.png", "masks/a.png"]),
        ("annotations/instances_default.json", "a.png", ["images/default/a.png", "images/b/a.png"]),
        ("annotations/instances_val2017.json", "a.png", ["val2017/a.png", "train2017/a.png"]),
        ("coco.json", "images\\x\\a.png", ["images/x/a.png", "images/a.png"]),
        ("coco.json", "C:\\work\\x\\a.png", ["x/a.png", "y/a.png"]),
        ("result.json", "/data/upload/7/0a1b2c3d-a.png", ["images/0a1b2c3d-a.png", "images/a.png"]),
        ("result.json", "/data/upload/7/0a1b2c3d-a.png", ["images/a.png"]),
        ("result.json", "/data/local-files/?d=x/a%20b.png", ["x/a b.png"]),
    ],
)
def test_an_image_is_found_where_tools_put_it(at, name, files):
    assert example(export(image={"file_name": name}, at=at, files=files)).pixels.max() == 0


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"image": {"width": 400, "height": 200}}, "for 400 x 200 pixels, but .* 200 x 100"),
        ({"image": {"width": 100, "height": 200}}, "for 100 x 200 pixels"),
        ({"annotations": [{}, {"image_id": 4}]}, "image_id 4, which no image has"),
        ({"annotations": [{"bbox": [50, 50, -20, 10]}]}, r"\[x, y, width, height\]"),
        ({"annotations": [{"bbox": ["1,5", 1, 1, 1]}]}, "has the bbox .*1,5"),
        ({"annotations": [{"bbox": [None, 1, 1, 1]}]}, "image 3 has the bbox"),
        ({"files": ["x/a.png", "y/a.png"]}, "a.png may be"),
        ({"files": ["b.png"]}, "a.png is nowhere in"),
    ],
)
def test_what_cannot_be_right_is_refused(changes, message):
    with pytest.raises(LabelError, match=rf"coco\.json.*{message}"):
        boxes(export(**changes))
