"""The command line: what it writes, what it refuses, and how it resumes."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from pictures import document, encoded, fill, numbered, page
from PIL import Image
from pycocotools.coco import COCO

import gputext
from gputext import cli, detect


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder that holds three pictures in `in`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(gputext.__file__).parents[1]))
    fill(tmp_path / "in", 3)

    def run(line, status=0):
        monkeypatch.setattr(sys, "argv", ["gputext", *line.split(" ")])
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit:
            cli.main()
        output = capsys.readouterr()
        assert (exit.value.code or 0) == status, output
        return output

    return run


def tree(folder="out"):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.stat().st_mtime_ns for path in files}


def counts(output):
    return [int(word) for word in output.out.split()[:6:2]]


def check_tables(sources):
    wanted = gputext.to_dataframes(gputext.detect_many(sources, keep=()))
    for name, frame in wanted._asdict().items():
        written = pd.read_parquet(f"out/{name}.parquet")[frame.columns].astype(frame.dtypes)
        assert sorted(written.to_csv(index=False).splitlines()) == sorted(
            frame.to_csv(index=False).splitlines()
        )


def test_the_tree_is_mirrored(run):
    fill(Path("in/a"), 1)
    fill(Path("more/b"), 1)
    Path("one.jpg").write_bytes(encoded(page(), "JPEG"))
    Path("in/book.tif").write_bytes(document([numbered(1), numbered(2)]))
    output = run("detect in more/**/*.png one.jpg ./one.jpg -o out")
    stems = ["0000.png", "0001.png", "0002.png", "a/0000.png", "b/0000.png", "one.jpg"]
    stems += ["book.tif.p0001", "book.tif.p0002"]
    assert set(tree()) == {stem + end for stem in stems for end in (".json", ".mask.png")}
    assert (counts(output), output.err) == ([8, 0, 0], "")
    assert "images a second" in output.out


def test_what_is_written_is_what_detect_gives(run):
    Path("a.png").write_bytes(encoded(page(), dpi=(254, 127)))
    run("detect a.png -o out --ink --removal-mask --overlay --coco --max-side 270")
    result, again = detect("a.png", max_side=270), gputext.read_json("out/a.png.json")
    assert again == result
    assert again.source == "a.png"
    assert_array_equal(Image.open("out/a.png.removal.png"), result.removal_mask())
    for kind in ("mask", "ink", "removal", "overlay"):
        with Image.open(f"out/a.png.{kind}.png") as image:
            assert (image.size, image.info["dpi"]) == ((280, 100), (254, 127))
    assert (np.asarray(Image.open("out/a.png.overlay.png"))[result.mask, 1] < 160).all()
    record = json.loads(Path("out/a.png.json").read_text())
    assert (record["format"], record["width"], record["height"]) == (1, 280, 100)
    assert (record["settings"]["method"], record["settings"]["max_side"]) == ("contrast", 270)
    assert record["lines"][-1]["words"][-1]["chars"][-1]["box"] == result.chars.xyxy[-1].tolist()
    assert len(COCO("out/coco.json").getAnnIds(catIds=3)) == len(result.chars)


def test_overlays_do_not_open_a_document_for_each_page(run, monkeypatch):
    books = {"a.tif": range(8), "b.tif": range(8, 12)}
    for name, numbers in books.items():
        Path(name).write_bytes(document([numbered(number) for number in numbers]))
    files, open_image = [], Image.open

    def watched(file, *arguments, **options):
        if getattr(file, "name", None) in books:
            files.append(file)
        return open_image(file, *arguments, **options)

    monkeypatch.setattr(Image, "open", watched)
    run("detect a.tif b.tif -o out --overlay --workers 1")
    assert sorted(file.name for file in files) == ["a.tif", "a.tif", "b.tif", "b.tif"]
    assert all(file.closed for file in files)
    for name, numbers in books.items():
        for at, number in enumerate(numbers, 1):
            wanted = gputext.plot.overlay(detect(numbered(number)), numbered(number))
            assert_array_equal(Image.open(f"out/{name}.p{at:04}.overlay.png"), wanted)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="there are no named pipes here")
def test_the_overlay_of_a_pipe_is_refused(run):
    os.mkfifo("pipe.png")
    feed = threading.Thread(target=Path("pipe.png").write_bytes, args=[encoded(page())])
    feed.start()
    error = run("detect pipe.png -o out --overlay", 1).err
    feed.join()
    assert "pipe.png: a pipe cannot be read again" in error


@pytest.mark.parametrize("text", ["", "[]", '{"format": 2}', '{"format": 1}'])
def test_json_that_cannot_be_read(tmp_path, text):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(gputext.Error, match=r"a\.json"):
        gputext.read_json(tmp_path / "a.json")


def test_failures_are_named_and_the_rest_is_done(run):
    run("detect in -o out")
    Path("in/0001.png").write_bytes(b"")
    Path("in/line\nbreak.png").write_text("no image")
    Path("nothing").mkdir()
    fill(Path("in/new"), 1)
    output = run("detect gone.png nothing in -o out", 1)
    assert counts(output) == [1, 2, 4]
    assert [line.split(": ")[1] for line in output.err.splitlines()] == [
        "gone.png",
        "nothing",
        "in/0001.png",
        r"in/line\nbreak.png",
    ]
    assert "1 x the file is empty" in output.out
    assert not any(name.startswith("0001") for name in tree())


@pytest.mark.parametrize(
    "line",
    [
        "detect in",
        "detect in -o out --mode word",
        "detect in -o out --colour",
        "detect in -o out --dpi 0",
        "detect in -o out --workers 0",
        "detect in -o out --set nonsense=1",
        "detect in -o out --tables-only --ink",
        "detect in -o in/0000.png",
        "detect in -o in/0000.png/below",
        "detect in twin -o out",
        "detect in/0000.png twin/0000.png -o out",
        "detect in paged -o out",
        "detect in nested -o out",
    ],
)
def test_wrong_usage_is_one_line_and_no_work(run, line):
    for name in ("twin/0000.png", "paged/0000.png.p0001", "nested/0000.png.json/a.png"):
        Path(name).parent.mkdir(parents=True)
        shutil.copy("in/0000.png", name)
    output = run(line, 2)
    assert (output.out, len(output.err.splitlines())) == ("", 1)
    assert not Path("out").exists()


def test_an_input_is_never_overwritten(run):
    shutil.copy("in/0001.png", "in/0000.png.mask.png")
    before = tree("in")
    assert "overwritten" in run("detect in -o in", 2).err
    assert tree("in") == before


def test_other_files_are_never_overwritten(run):
    fill(Path("other"), 1)
    run("detect other -o out")
    Path("out/0001.png.json").write_text('{"caption": "a label"}')
    Path("out/coco.json").write_text('{"images": []}')
    shutil.copy("in/0000.png", "out/0002.png.mask.png")
    before = tree()
    output = run("detect in -o out --coco", 1)
    assert (counts(output), len(output.err.splitlines())) == ([0, 0, 3], 4)
    assert tree() == before


@pytest.mark.parametrize(
    "data", [b'{"a": 1}\n{"a": 2}\n', b"[]", b"{}", b"null", '{"text": "中文"}'.encode("gbk")]
)
def test_a_sidecar_that_is_no_plain_json_stays(run, data):
    Path("in/0001.png.json").write_bytes(data)
    output = run("detect in -o in", 1)
    assert counts(output) == [2, 0, 1]
    assert "in the way" in output.err
    assert Path("in/0001.png.json").read_bytes() == data


@pytest.mark.parametrize("data", [b"", bytes(500), b'{"form', b'{"format": 1, "source": "in/0'])
def test_json_that_was_cut_off_is_replaced(run, data):
    Path("in/0001.png.json").write_bytes(data)
    assert counts(run("detect in -o in")) == [3, 0, 0]
    assert_array_equal(gputext.read_json("in/0001.png.json").mask, detect(numbered(1)).mask)


@pytest.mark.parametrize("name", ["images.parquet", "boxes.parquet/part.0.parquet"])
def test_other_tables_are_not_written_into(run, name):
    Path("out", name).parent.mkdir(parents=True)
    Path("out", name).write_text("a data set")
    assert "another program's" in run("detect in -o out --tables", 2).err
    assert list(tree()) == [name]


@pytest.mark.parametrize("line", ["in -o in/out", "in -o in", "in/**/*.png -o in/out", "in -o ."])
def test_outputs_among_the_inputs_are_not_read(run, line):
    assert counts(run(f"detect {line} --overlay")) == [3, 0, 0]
    assert counts(run(f"detect {line} --overlay")) == [0, 3, 0]


def test_only_what_is_missing_is_done(run):
    Path("in/book.tif").write_bytes(document([numbered(number) for number in range(3)]))
    run("detect in -o out")
    before = tree()
    assert counts(run("detect in -o out --workers 1 --backend numpy")) == [0, 6, 0]
    assert tree() == before
    os.remove("out/0000.png.mask.png")
    os.truncate("out/0001.png.mask.png", 100)
    os.truncate("out/book.tif.p0001.json", 900)
    assert counts(run("detect in -o out --coco")) == [3, 3, 0]
    assert {name for name, _ in tree().items() - before.items()} == {
        "0000.png.mask.png",
        "0001.png.mask.png",
        "book.tif.p0001.json",
        "book.tif.p0001.mask.png",
        "coco.json",
    }
    assert len(COCO("out/coco.json").imgs) == 6
    assert counts(run("detect in -o out --ink")) == [6, 0, 0]


def test_a_changed_file_or_setting_is_redone(run):
    Path("in/a.bmp").write_bytes(encoded(page(), "BMP"))
    Path("in/book.tif").write_bytes(document([numbered(number) for number in range(3)]))
    run("detect in -o out --ink")
    status = os.stat("in/a.bmp")
    Path("in/a.bmp").write_bytes(encoded(page("Other words"), "BMP"))
    os.utime("in/a.bmp", ns=(status.st_atime_ns, status.st_mtime_ns))
    Path("in/book.tif").write_bytes(document([numbered(4), numbered(5)]))
    assert counts(run("detect in -o out")) == [3, 3, 0]
    assert gputext.read_json("out/a.bmp.json") == detect("in/a.bmp", keep=["mask"])
    assert not any("p0003" in name for name in tree())
    for settings in ("--mode line", "--method classic", "--method classic --set scale=1"):
        assert counts(run(f"detect in -o out {settings}")) == [6, 0, 0]


def test_tables_alone_resume(run):
    Path("in/book.tif").write_bytes(document([numbered(1), numbered(2)]))
    Path("in/late.png").write_bytes(b"")
    assert counts(run("detect in -o out --tables-only", 1)) == [5, 0, 1]
    assert all(name.endswith(".parquet") for name in tree())
    check_tables("in")
    Path("in/late.png").write_bytes(encoded(page()))
    Path("in/0001.png").write_bytes(encoded(page("Other words")))
    assert counts(run("detect in -o out --tables-only")) == [2, 4, 0]
    check_tables("in")
    before = tree()
    assert counts(run("detect in/0000.png -o out --tables-only")) == [0, 1, 0]
    assert tree() == before
    max(Path("out/images.parquet").iterdir()).unlink()  # as if killed between a piece's two files
    assert counts(run("detect in -o out --tables-only"))[2] == 0
    check_tables("in")
    assert counts(run("detect in -o out --tables-only --mode line")) == [6, 0, 0]
    assert len(pd.read_parquet("out/images.parquet")) == 6


def test_tables_take_in_what_files_already_hold(run):
    run("detect in -o out")
    assert counts(run("detect in -o out --tables")) == [0, 3, 0]
    os.remove("out/0000.png.json")
    assert counts(run("detect in -o out --tables")) == [1, 2, 0]
    check_tables("in")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf8(run):
    os.rename(b"in/0000.png", b"in/caf\xe9.png")
    assert counts(run("detect in -o out --tables --coco")) == [3, 0, 0]
    assert counts(run("detect in -o out --tables-only")) == [0, 3, 0]


def test_a_full_disk_stops_the_run_and_loses_nothing(run, monkeypatch):
    fill(Path("in"), 12)
    room, save = iter(range(4)), Image.Image.save

    def failing(image, file, *arguments, **options):
        if next(room, None) is None:
            file.write(b"\x89PNG")
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        save(image, file, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Image.Image, "save", failing)
        output = run("detect in -o out --workers 1", 1)
    assert counts(output) == [4, 0, 1]
    assert "disk is full" in output.err
    assert len(tree()) == 8
    assert counts(run("detect in -o out")) == [8, 4, 0]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(("name", "status"), [("SIGKILL", -9), ("SIGINT", 130)])
def test_a_killed_run_resumes(run, name, status):
    fill(Path("in"), 80)
    line = "detect in -o out --tables --workers 1"
    command = [sys.executable, "-m", "gputext", *line.split()]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not Path("out/0003.png.json").exists():
            time.sleep(0.002)
        process.send_signal(getattr(signal, name))
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == status
    written = len(list(Path("out").glob("*.json")))
    assert counts(run(line)) == [80 - written, written, 0]
    assert not any(Path("out").rglob(".*"))
    check_tables("in")


def test_help(run):
    assert "--tables-only" in run("detect -h").out


def test_info(run):
    output = run("info").out
    assert f"gputext {gputext.__version__}" in output
    assert gputext.backend_info().reason in output


def test_explain_draws_the_stages_and_replaces_only_its_own_picture(run):
    said = run("explain in/0000.png -o new/a.png --method classic --at 0 0").out
    assert "high erosion resistance" in said
    first = Path("new/a.png").read_bytes()
    run("explain in/0000.png -o new/a.png --box 0 0 60 50")
    assert Path("new/a.png").read_bytes() != first
    assert Image.open("new/a.png").width > 1000


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("in/0000.png -o in/../in/0000.png", 2, "is the input"),
        ("in/0000.png -o in/0001.png", 2, "in the way"),
        ("in/0000.png -o a.jpg", 2, "a .png file"),
        ("in/0000.png -o a.png --at 900 0", 2, "outside"),
        ("in/0000.png -o a.png --set min_score=-1", 2, "min_score"),
        ("in/0000.png -o in/0001.png/a.png", 1, "in/0001.png"),
        ("nothing.png -o a.png", 1, "nothing.png"),
        ("in -o a.png", 1, "folder"),
    ],
)
def test_explain_refuses_in_one_line(run, line, status, message):
    before = tree(".")
    (complaint,) = run(f"explain {line}", status).err.splitlines()
    assert message in complaint
    assert tree(".") == before
