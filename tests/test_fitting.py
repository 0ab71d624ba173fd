"""`gputext.fit`, the files that it writes, and its errors."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw
from typer.testing import CliRunner

import gputext
from gputext import Contrast, metrics
from gputext.backends import trees
from gputext.backends.trees import FEATURE_BITS, LEAVES
from gputext.cli import app
from gputext.errors import FormatError, LabelError
from gputext.fitting import adapting, boosting, labels, last_layer
from gputext.fitting.sampling import logits_of, run_until
from gputext.fitting.targets import share_on_lines
from gputext.layout.joins import JoinFeature
from gputext.methods.contrast.find.text_kernels import Sums
from gputext.methods.contrast.model import shipped

WORDS = [
    "amber",
    "basket",
    "copper",
    "garden",
    "harbour",
    "kettle",
    "lantern",
    "meadow",
    "pencil",
    "ribbon",
    "timber",
]


def ticket(seed):
    """Its owner wants each row as one line, however far apart its two fields are."""
    rng, image, boxes = np.random.default_rng(seed), Image.new("L", (330, 190), 255), []
    draw = ImageDraw.Draw(image)
    for y in range(10, 170, 34):
        left, right = rng.choice(WORDS).upper(), str(rng.integers(1000, 99999))
        first = draw.textbbox((12, y), left, font_size=20)
        x = first[2] + rng.integers(34, 44)
        draw.text((12, y), left, 0, font_size=20)
        draw.text((x, y), right, 0, font_size=20)
        boxes.append({"box": [*first[:2], draw.textbbox((x, y), right, font_size=20)[2], first[3]]})
    return image, json.loads(json.dumps(boxes, default=int))


def write(folder, count=12, change=lambda boxes: boxes, draw=ticket):
    for part in ("images", "boxes"):
        (folder / part).mkdir(parents=True)
    for seed in range(count):
        image, boxes = draw(seed)
        image.save(folder / "images" / f"{seed}.png")
        (folder / "boxes" / f"{seed}.json").write_text(json.dumps(change(boxes)))
    return folder


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    return gputext.fit(write(tmp_path_factory.mktemp("tickets"), 20))


def test_twenty_images_improve_their_kind(fitted):
    assert (fitted.level, fitted.fitted_on, fitted.held_out) == ("lines", 15, 5)
    assert fitted.after["box"] > max(fitted.before["box"] + 0.2, 0.85)
    image, _ = ticket(99)
    assert len(gputext.detect(image, method=Contrast(model=fitted.model)).lines) < len(
        gputext.detect(image).lines
    )


def test_a_saved_or_pickled_model_gives_the_same(fitted, tmp_path):
    fitted.save(tmp_path / "tickets.npz")
    from_file = Contrast(model=tmp_path / "tickets.npz")
    methods = Contrast(model=fitted.model), from_file, pickle.loads(pickle.dumps(from_file))
    first, *others = (gputext.detect(ticket(99)[0], method=method) for method in methods)
    assert others == [first, first]


def test_the_commands_fit_on_coco_and_use_the_file(tmp_path):
    folder, images, annotations = write(tmp_path / "data"), [], []
    for seed in range(12):
        images.append({"id": seed, "file_name": f"{seed}.png"})
        for x0, y0, x1, y1 in (entry["box"] for entry in ticket(seed)[1]):
            annotations.append({"image_id": seed, "bbox": [x0, y0, x1 - x0, y1 - y0]})
    (folder / "coco.json").write_text(json.dumps({"images": images, "annotations": annotations}))
    model, out = tmp_path / "model.npz", tmp_path / "out"
    done = CliRunner().invoke(app, ["fit", str(folder / "coco.json"), "-o", str(model)])
    assert (done.exit_code, done.output[:20]) == (0, "Fitted on 9 images. ")
    image = str(folder / "images" / "0.png")
    assert (
        CliRunner()
        .invoke(app, ["detect", image, "-o", str(out), "--set", f"model={model}"])
        .exit_code
        == 0
    )
    record = json.loads((out / "0.png.json").read_text())
    assert record["settings"]["parameters"]["model"] == Contrast(model=model).model.digest()
    assert len(record["lines"]) == len(gputext.detect(image, method=Contrast(model=model)).lines)


def test_fit_replaces_no_file_but_a_model(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    done = CliRunner().invoke(
        app, ["fit", str(write(tmp_path / "data")), "-o", str(tmp_path / "notes.txt")]
    )
    assert done.exit_code == 2
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda boxes: [], "no image has a label"),
        (lambda boxes: {"lines": boxes}, "must hold a list"),
        (lambda boxes: [{"text": "a"}], 'label 1 of 0.png: it has no "box"'),
        (lambda boxes: [{"box": [12, 80, 200, 15]}], "x0 < x1 and y0 < y1"),
        (lambda boxes: [{"box": [0.1, 0.1, 0.6, 0.2]}], "shares of the image"),
        (lambda boxes: [{"box": [10, 10, 900, 30]}], "outside the image, which is 330 x 190"),
        (lambda boxes: [{"polygon": [[1, 2], [3, 4]]}], "three or more"),
        (lambda boxes: [{"box": [270, 170, 328, 186]}], "not where any text is found"),
    ],
)
def test_bad_labels_get_a_clear_error(tmp_path, change, message):
    with pytest.raises(LabelError, match=message):
        gputext.fit(write(tmp_path, 4, change))


def test_a_missing_label_file_is_not_taken_for_no_text(tmp_path):
    (write(tmp_path, 4) / "boxes" / "2.json").unlink()
    with pytest.raises(LabelError, match=r"2\.json is missing"):
        gputext.fit(tmp_path)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("format", lambda old: old * 0 + 1, "its format is 1"),
        ("line.trees", lambda old: old | 255, "out of bounds"),
        ("line.features", lambda old: np.char.add(old, "s"), "proposals"),
        ("component.trees", lambda old: old[:, :9], "wrong shape"),
        (
            "component.trees",
            lambda old: old | np.where(np.arange(64) < 32, 0, 1 << 30),
            "too large",
        ),
        ("detector.weights", lambda old: old[:-1], "wrong shape"),
        ("segmenter.shifts", lambda old: old + 40, "too far"),
        ("segmenter.layers", lambda old: old + 1, "other layers"),
        ("detector.biases", lambda old: np.array([print], object), "allow_pickle"),
    ],
)
def test_a_damaged_model_is_refused(fitted, tmp_path, name, change, message):
    fitted.save(path := tmp_path / "model.npz")
    with np.load(path) as file:
        arrays = dict(file)
    np.savez(path, **arrays | {name: change(arrays[name])})
    with pytest.raises(FormatError, match=message):
        Contrast(model=path)


@pytest.mark.parametrize(
    ("after", "offset", "damage"),
    [
        (b".npy", 24, b"\xff" * 9),
        (b"PK\1\2", 8, b"\1"),
        (b"PK\1\2", 10, b"\xff"),
        (b"PK\1\2", 10, b"\x0c"),
    ],
    ids=["stream", "locked", "unknown method", "other method"],
)
def test_a_damaged_zip_is_no_model(tmp_path, after, offset, damage):
    data = bytearray((Path(gputext.__file__).parent / "methods/contrast/model.npz").read_bytes())
    at = data.index(after) + offset
    data[at : at + len(damage)] = damage
    (path := tmp_path / "model.npz").write_bytes(data)
    with pytest.raises(FormatError, match="not a model"):
        Contrast(model=path)


def test_a_file_finds_its_features_by_name(fitted, tmp_path):
    fitted.save(path := tmp_path / "model.npz")
    with np.load(path) as file:
        arrays = dict(file)
    names, moved = arrays["line.features"], arrays["line.trees"].copy()
    moved[:, :LEAVES] += len(names) - 1 - 2 * (moved[:, :LEAVES] & ((1 << FEATURE_BITS) - 1))
    np.savez(path, **arrays | {"line.features": names[::-1], "line.trees": moved})
    assert Contrast(model=path).model.digest() == fitted.model.digest()


def test_a_model_of_0_2_0_keeps_what_it_learnt(caplog):
    """It was fitted on twenty of these tickets."""
    method = Contrast(model=Path(__file__).parent / "fixtures" / "0.2.0" / "tickets.npz")
    assert caplog.text.count("fitted with gputext 0.2.0") == 1
    added = {
        name: len(own) - len(shipped().trees[name]) for name, own in method.model.trees.items()
    }
    assert {name: count for name, count in added.items() if count} == {"join": 40, "end": 40}
    joins = run_until(shipped(), "join", labels.Example(np.asarray(ticket(99)[0]), [])).joins
    gaps = joins.features[joins.features[..., JoinFeature.heights] > 0]
    adapted, plain = (logits_of(each.trees["join"], gaps) for each in (method.model, shipped()))
    assert len(gaps) == 5
    assert (adapted > plain).all()


def test_a_model_of_0_3_0_keeps_what_it_learnt(caplog):
    """It was fitted on twenty of these tickets too."""
    path = Path(__file__).parent / "fixtures" / "0.3.0" / "tickets.npz"
    method, (image, boxes) = Contrast(model=path), ticket(99)
    assert not caplog.text
    with np.load(path) as stored:
        np.testing.assert_array_equal(method.model.segmenter.weights, stored["inker.weights"])
        np.testing.assert_array_equal(method.model.expected["line"], stored["line.expected"])
    wanted = [entry["box"] for entry in boxes]
    adapted, plain = (gputext.detect(image, method=each).lines for each in (method, "contrast"))
    assert metrics.match_boxes(adapted, wanted).f == 1 > metrics.match_boxes(plain, wanted).f


def test_a_question_about_a_lost_feature_gives_what_was_expected():
    features = np.random.default_rng(0).integers(-50, 50, (4000, 2))
    samples = boosting.TrainingSet(features, (features > 0).all(axis=1), np.ones(4000))
    grown, expected = boosting.grow(samples, 5, 0.5, feature_fraction=1)
    without = trees.renumbered(grown, expected, [1, -1])
    logit = logits_of(without, np.array([[-9, -9], [9, -9], [-9, 9], [9, 9]]))
    assert logit[0] == logit[1] < logit[2] == logit[3]


def test_a_model_that_does_worse_on_the_held_out_images_is_not_handed_back(tmp_path):
    """Those alone are labelled as the shipped model sees them."""
    folder = write(tmp_path, 12)
    names = sorted(path.stem for path in (folder / "images").iterdir())
    for index in np.random.default_rng(0).permutation(12)[: 12 // adapting._HELD_OUT]:
        found = gputext.detect(folder / "images" / f"{names[index]}.png").lines.xyxy.tolist()
        (folder / "boxes" / f"{names[index]}.json").write_text(
            json.dumps([{"box": box} for box in found])
        )
    fitted = gputext.fit(folder, level="lines")
    assert fitted.after["box"] < fitted.before["box"]
    assert fitted.model is shipped()
    assert "left as it was shipped" in str(fitted)


def coded(seed):
    """Zigzags, which are text only to their owner, under a heading."""
    rng, image = np.random.default_rng(seed), Image.new("L", (330, 190), 255)
    draw = ImageDraw.Draw(image)
    draw.text((12, 6), heading := " ".join(rng.choice(WORDS, 3)), 0, font_size=22)
    boxes = [draw.textbbox((12, 6), heading, font_size=22)]
    for y in range(56, 170, 44):
        end = 12 + 12 * int(rng.integers(12, 24))
        draw.line([(x, y + int(rng.integers(18))) for x in range(12, end + 1, 6)], 0, 2)
        boxes.append((12, y, end, y + 19))
    return image, [{"box": list(map(int, box))} for box in boxes]


def test_fitting_finds_text_that_was_missed(tmp_path):
    fitted = gputext.fit(write(tmp_path, 12, draw=coded), level="lines")
    assert fitted.before["box"] < 0.6 < 0.9 < fitted.after["box"]


def test_the_last_layer_learns_to_see_the_labelled_text_kernels():
    def example(seed):
        image, boxes = coded(seed)
        return labels.Example(np.asarray(image), [*map(labels.from_entry, boxes)])

    def mask_logit(model):
        state = run_until(model, "text_kernel", example(99))
        on_line, _ = share_on_lines(state.bands, example(99))
        return state.text_kernels.sums[on_line > 0.5, Sums.weight].sum()

    assert mask_logit(last_layer.adjusted(shipped(), [*map(example, range(6))], 0)) > mask_logit(
        shipped()
    )


def test_the_shipped_tables_are_integers_and_under_a_megabyte():
    model = shipped()
    tables = [
        *model.trees.values(),
        *model.expected.values(),
        *model.detector,
        *model.classifier,
        *model.segmenter,
    ]
    assert all(table.dtype.kind == "i" for table in tables)
    assert sum(table.nbytes for table in tables) < 1_000_000


def test_trees_learn_a_rule_and_credit_its_features():
    features = np.random.default_rng(0).integers(-50, 50, (4000, 3))
    targets = (features[:, 0] > 7) & (features[:, 2] < -3)
    grown, expected = boosting.grow(
        boosting.TrainingSet(features, targets, np.ones(4000)), 20, 0.5, max_bin=255
    )
    logit = logits_of(grown, features)
    assert np.array_equal(logit >= 0, targets)
    given = trees.credit(grown, expected, features)
    assert np.array_equal(given.sum(axis=1) + expected[:, 1].sum(), logit)
    assert abs(given[:, 1]).mean() < abs(given[:, 0]).mean() / 10


def test_words_in_a_row_are_pieced_into_one_line():
    boxes = [10, 10, 60, 30], [70, 12, 130, 30], [200, 10, 260, 30], [10, 40, 60, 60]
    lines = labels.lines_of([labels.from_entry({"box": box}) for box in boxes])
    assert sorted(len(line.words) for line in lines) == [1, 1, 2]
