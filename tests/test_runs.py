"""Several runs into one folder: no row is lost or doubled, and all outputs agree."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest
from commands import check_tables, counts, rows, run, table, tree
from pictures import encoded, fill, numbered, page, text_of
from PIL import Image
from pycocotools.coco import COCO

import gputext
from gputext import detect_many
from gputext.formats import pieces

OLD = Path(__file__).parent / "fixtures" / "0.1.0"
READ = OLD.with_name("0.3.0")  # written with --read rapidocr --order rows --tables --coco
each_mode = pytest.mark.parametrize("mode", ["--tables-only", "--tables"])


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def put(name, number=0):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(encoded(numbered(number)))


def sources(folder):
    return [result.source for result in detect_many(folder)]


def coco_names():
    return sorted(image["file_name"] for image in COCO("out/coco.json").imgs.values())


@pytest.mark.parametrize("way", ["named", "entered", "linked"])
def test_rows_outlive_their_input(way, tmp_path, monkeypatch):
    for day in ("mon", "tue"):
        put(f"{day}/scan1.png")
        Path("today").unlink(missing_ok=True)
        Path("today").symlink_to(day)
        with monkeypatch.context() as patch:
            patch.chdir(day if way == "entered" else ".")
            path = {"named": day, "entered": ".", "linked": "today"}[way]
            assert counts(run(f"detect {path} -o {tmp_path}/out --tables-only")) == [1, 0, 0]
        os.rename(day, f"filed-{day}")
    assert [Path(path).parent.name for path in table().path] == ["mon", "tue"]
    assert table("boxes").path.nunique() == 2


def test_files_outlive_their_input():
    put("mon/scan1.png"), put("tue/scan1.png", 1)
    assert counts(run("detect mon tue -o both --tables-only")) == [2, 0, 0]
    run("detect mon -o out")
    shutil.rmtree("mon")
    before = tree()
    assert "its output is taken" in run("detect tue -o out", 1).err
    assert tree() == before


@each_mode
def test_an_input_is_the_same_however_it_is_named(mode, tmp_path):
    put("s/sub/a.png")
    Path("link").symlink_to("s/sub")
    run(f"detect s/sub -o out {mode}")
    for path in ("./s/sub/a.png", f"{tmp_path}/s/sub", "link s/sub", "link/../sub/*.png"):
        assert counts(run(f"detect {path} -o out {mode}")) == [0, 1, 0]
    assert counts(run(f"detect s -o out {mode}")) == [0, 1, 0]
    assert [name for name in tree() if "json" in name] == ["sub/a.png.json"] * (mode == "--tables")
    check_tables("s")
    put("s/sub/a.png", 1)
    assert counts(run(f"detect s/sub -o out {mode}")) == [1, 0, 0]
    check_tables("s")
    assert [name for name in tree() if "json" in name] == ["a.png.json"] * (mode == "--tables")


def test_files_follow_their_name_unless_it_is_taken():
    put("s/a.png"), put("s/sub/a.png", 1)
    run("detect s/sub -o out --ink")
    assert counts(run("detect s -o out")) == [1, 1, 0]
    assert gputext.read_json("out/sub/a.png.json") == text_of("s/sub/a.png")
    before = set(tree())
    assert "its output is taken" in run("detect s/sub -o out", 1).err
    assert set(tree()) == before


@each_mode
def test_a_moved_input_takes_its_results_along(mode):
    put("inbox/a.png"), put("inbox/b.png", 1)
    run(f"detect inbox -o out {mode}")
    os.rename("inbox", "done")
    assert counts(run(f"detect done -o out {mode}")) == [0, 2, 0]
    check_tables("done")
    os.rename("done/b.png", "done/c.png")
    run(f"detect done -o out {mode}")
    check_tables("done")
    assert not any(name.startswith("b.png") for name in tree())


@each_mode
def test_a_project_that_was_copied_elsewhere(mode, monkeypatch):
    put("old/in/a.png")
    monkeypatch.chdir("old")
    run(f"detect in -o out {mode}")
    monkeypatch.chdir(shutil.copytree(".", "../new"))
    shutil.rmtree("../old")
    assert counts(run(f"detect in -o out {mode}")) == [1, 0, 0]
    check_tables("in")


def test_a_second_run_is_refused_until_the_first_is_killed():
    put("in/a.png")
    code = "from gputext.batch.lock import hold\nwith hold('out'): print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    env = os.environ | {"PYTHONPATH": str(Path(gputext.__file__).parents[1])}
    with subprocess.Popen([sys.executable, "-c", code], env=env, **pipes) as first:
        first.stdout.readline()
        for _ in range(2):
            assert "another run is writing to out" in run("detect in -o out", 2).err
        first.kill()
    assert counts(run("detect in -o out")) == [1, 0, 0]
    assert set(tree()) == {"a.png.json", "a.png.mask.png"}


def test_all_of_an_output_agrees():
    put("one/a.png"), put("two/b.png", 1), put("three/c.png", 2)
    run("detect one -o out --coco")
    run("detect two -o out")
    assert coco_names() == ["a.png", "b.png"]
    from_files = json.loads(Path("out/coco.json").read_text())
    run("detect two -o out --tables")
    assert json.loads(Path("out/coco.json").read_text()) == from_files
    run("detect three -o out --tables-only")
    assert coco_names() == ["a.png", "b.png", "c.png"]
    put("one/a.png", 3), put("two/b.png", 4)
    run("detect one -o out")
    run("detect two -o out --tables-only")
    check_tables(["one", "two", "three"])
    assert [name for name in tree() if name.endswith(".png.json")] == ["a.png.json"]
    coco = COCO("out/coco.json")
    assert sorted(image["width"] for image in coco.imgs.values()) == sorted(table().width)


def test_an_output_within_another_is_its_own():
    put("in/a.png")
    run("detect in -o out/in --mode line")
    before = tree("out/in")
    assert counts(run("detect in -o out --tables --coco")) == [1, 0, 0]
    assert (tree("out/in"), coco_names()) == (before, ["a.png"])


@pytest.mark.parametrize("name", ["boxes", "images"])
@pytest.mark.parametrize("where", [slice(40, 60), slice(-60, -20), slice(300, None), slice(None)])
def test_a_damaged_piece_is_set_aside_and_done_again(name, where, monkeypatch, caplog):
    monkeypatch.setattr(pieces, "_PIECE_ROWS", 1)
    fill(Path("in"), 3)
    run("detect in -o out --tables-only")
    piece = sorted(Path(f"out/{name}.parquet").iterdir())[1]
    data = bytearray(piece.read_bytes())
    data[where] = b"\xff" * len(data[where]) if where.stop else b""
    piece.write_bytes(data)
    assert counts(run("detect in -o out --tables-only")) == [1, 2, 0]
    assert f"{piece} is damaged" in caplog.text
    assert piece.with_name(f".{piece.name}.damaged").read_bytes() == data
    check_tables("in")


def test_outputs_are_no_inputs_unless_they_are_named():
    put("in/a.png"), put("in/own.mask.png")
    run("detect in/a.png -o in/first --ink --overlay --removal-mask")
    assert counts(run("detect in in/**/*.png -o out")) == [2, 0, 0]
    for summary in [2, 0, 0], [0, 2, 0]:
        assert counts(run("detect in/**/* -o in --tables-only")) == summary
    assert sources("in") == ["in/a.png", "in/own.mask.png"]
    assert sources("in/*/*.ink.png") == sources("in/first/a.png.ink.png") != []


def test_links_in_a_loop_give_each_image_once():
    put("in/z/a.png"), put("other/b.png")
    for link, target in {"up": ".", "again": ".", "z/up": "..", "y": "z", "o": "../other"}.items():
        Path("in", link).symlink_to(target)
    Path("other/back").symlink_to("../in")
    for path in ("in", "in/**", "in/**/*.png"):
        assert sources(path) == ["in/o/b.png", "in/z/a.png"]


@pytest.mark.parametrize("path", ["in", "in/**/*.png"])
def test_a_drive_that_is_not_mounted_fails_aloud_and_keeps_its_rows(path):
    put("in/a.png"), put("mounted/b.png")
    Path("in/drive").symlink_to("../mounted")
    run(f"detect {path} -o out --tables")
    os.rename("mounted", "away")
    assert "in/drive" in run(f"detect {path} -o out", 1).err
    assert isinstance(list(detect_many(path))[1].error, FileNotFoundError)
    assert table().source.tolist() == ["in/a.png", "in/drive/b.png"]


def test_a_search_finds_every_format_that_is_read():
    picture, names = Image.fromarray(page()).convert("RGB"), ["a.pcx", "a.sgi", "a.dds", "pcx"]
    for name in names:
        picture.save(name, name[-3:])
    for name in ("a.psd", "a.qoi", "a.h5", "a.eps"):
        Path(name).touch()
    results = {os.path.basename(result.source): result for result in detect_many(".")}
    assert results.keys() == {*names, "a.psd", "a.qoi"}
    assert all(results[name] == text_of(picture) for name in names)


@pytest.mark.parametrize("length", [244, 246, 247, 255])
def test_long_names(length):
    names = [f"in/{'é' * 100}{letter * (length - 204)}.png" for letter in "ab"]
    for number, name in enumerate(names):
        put(name, number)
    assert counts(run("detect in -o out --ink --overlay")) == [2, 0, 0]
    assert counts(run("detect in -o out --ink --overlay")) == [0, 2, 0]
    written = {each.source: each for each in map(gputext.read_json, Path("out").glob("*.json"))}
    assert written == {name: text_of(name) for name in names}
    assert (f"{names[0][3:]}.json" in tree()) == (length <= 246)


@pytest.mark.parametrize(
    ("keys", "wanted"), [([7, 2**40], [7, 2**40]), ([7, "b"], ["7", "b"]), (["b", 7], ["b", "7"])]
)
def test_integer_keys_stay_integers(keys, wanted, monkeypatch):
    monkeypatch.setattr(pieces, "_PIECE_ROWS", 1)
    results = list(detect_many((key, page()) for key in keys))
    gputext.write_parquet(results, "out")
    for frame in (*gputext.to_dataframes(results), table("boxes"), table("images")):
        assert list(dict.fromkeys(frame.source)) == wanted


def test_a_run_adds_to_tables_from_python():
    put("in/a.png")
    gputext.write_parquet(detect_many([page()]), "out")
    run("detect in -o out --tables --coco")
    assert (table().source.tolist(), coco_names()) == (["0", "in/a.png"], ["0", "a.png"])


def test_what_0_1_0_wrote_still_opens():
    result = gputext.read_json(OLD / "written/a.png.json")
    assert (result.source, len(result.words), result.mask.shape) == ("scans/a.png", 2, (50, 130))
    assert (result.ink()[result.mask] < 255).all()
    shutil.copytree(OLD / "written", "out")
    before = json.loads(Path("out/coco.json").read_text())
    put("more/b.png")
    run("detect more -o out")
    after = json.loads(Path("out/coco.json").read_text())
    assert [image["file_name"] for image in after["images"][:-1]] == [
        image["file_name"] for image in before["images"]
    ]
    boxes = [[each["bbox"] for each in coco["annotations"]] for coco in (before, after)]
    assert boxes[0] == boxes[1][: len(boxes[0])]


@each_mode
def test_tables_of_0_1_0_become_one_table_with_new_rows(mode):
    shutil.copytree(OLD / "written", "out")
    put("more/b.png")
    assert counts(run(f"detect more -o out {mode}")) == [1, 0, 0]
    old = [gputext.read_json(path) for path in sorted(OLD.glob("written/*.*.json"))]
    for name, wanted in gputext.to_dataframes([*old, text_of("more/b.png")])._asdict().items():
        files = list(Path(f"out/{name}.parquet").iterdir())
        assert len({pq.read_schema(file).remove_metadata() for file in files}) == 1 < len(files)
        now, then = table(name), pd.read_parquet(OLD / f"written/{name}.parquet")
        same = then.columns.drop("coverage", errors="ignore")
        assert rows(now[same][: len(then)]) == rows(then[same])
        sound = now[now.source != "scans/empty.png"]
        assert rows(sound[wanted.columns].astype(wanted.dtypes)) == rows(wanted)


def test_the_command_of_0_1_0_replaces_its_own_outputs():
    shutil.copytree(OLD, ".", dirs_exist_ok=True)
    os.rename("written", "out")
    assert counts(run("detect scans -o out", 1)) == [3, 0, 1]
    check_tables("scans")
    assert coco_names() == ["a.png", "book.tif", "book.tif"]


def test_what_0_3_0_read_still_opens_with_its_text():
    result = gputext.read_json(READ / "written/a.png.json")
    assert f"{result.text}\n" == (READ / "written/a.png.txt").read_text()
    assert (result.lines.text[1], result.words.text, result.kept) == ("Card 4532", None, ("mask",))
    assert result.matching("4532", level="words") == result.select([1])


@each_mode
def test_tables_of_0_3_0_keep_their_text_beside_new_rows(mode):
    shutil.copytree(READ / "written", "out")
    put("more/b.png")
    assert counts(run(f"detect more -o out --read rapidocr {mode}")) == [1, 0, 0]
    for name in "images", "boxes":
        files = Path(f"out/{name}.parquet").iterdir()
        assert len({pq.read_schema(file).remove_metadata() for file in files}) == 1
        now, then = table(name), pd.read_parquet(READ / f"written/{name}.parquet")
        assert rows(now[then.columns][: len(then)]) == rows(then)
    assert set(now.cell[: len(then)]) == {-1}
    assert coco_names() == ["a.png", "b.png"]
    assert Path("out/a.png.txt").read_text() == (READ / "written/a.png.txt").read_text()


def test_the_command_of_0_3_0_replaces_its_own_outputs():
    shutil.copytree(READ, ".", dirs_exist_ok=True)
    os.rename("written", "out")
    assert counts(run("detect scans -o out --read rapidocr --order rows")) == [1, 0, 0]
    check_tables("scans", read="rapidocr", order="rows")
    assert gputext.read_json("out/a.png.json").words.text[:3] == ["Paid", "by", "Maria"]
