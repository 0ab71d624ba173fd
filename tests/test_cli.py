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
from unittest import mock

import imagecodecs
import numpy as np
import pandas as pd
import pytest
import tifffile
from commands import check_tables, counts, run, tree
from numpy.testing import assert_array_equal
from pictures import document, encoded, fill, numbered, page, text_of
from PIL import Image
from pycocotools.coco import COCO

import gputext
from gputext.images import reading


@pytest.fixture(autouse=True)
def _among_pictures(tmp_path, monkeypatch):
    """Each test runs in a folder that holds three pictures in `in`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(gputext.__file__).parents[1]))
    fill(tmp_path / "in", 3)


def test_the_tree_is_mirrored():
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


def test_what_is_written_is_what_detect_gives():
    Path("a.png").write_bytes(encoded(page(), dpi=(254, 127)))
    run("detect a.png -o out --ink --removal-mask --overlay --coco --max-side 270")
    result, again = text_of("a.png", max_side=270), gputext.read_json("out/a.png.json")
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


def test_the_order_is_a_setting():
    Path("a.png").write_bytes(encoded(page()))
    run("detect a.png -o out")
    assert counts(run("detect a.png -o out --order rtl")) == [1, 0, 0]
    result = gputext.read_json("out/a.png.json")
    assert result == text_of("a.png", order="rtl", keep=["mask"])
    assert result.words.xyxy[0, 0] > result.words.xyxy[1, 0]


def test_page_xml_is_kept_like_the_pictures():
    Path("out").mkdir()
    Path("out/0002.png.page.xml").write_text("<PcGts>corrected by hand</PcGts>")
    assert "in the way" in run("detect in -o out --page-xml", 1).err
    os.remove("out/0002.png.page.xml")
    os.rename("in", "moved")
    assert counts(run("detect moved -o out --page-xml")) == [1, 2, 0]
    text = Path("out/0000.png.page.xml").read_text()
    assert 'imageFilename="../moved/0000.png"' in text
    assert text.count("<Word ") == len(text_of(numbered(0)).words)
    run("detect moved -o out --mode line --overwrite")
    assert not list(Path("out").glob("*.xml"))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_redacted_picture_keeps_its_depth_and_alpha(dtype):
    picture = np.dstack([page()] * 3 + [np.full_like(page(), 200)]).astype(dtype)
    picture *= np.iinfo(dtype).max // 255
    tifffile.imwrite("a.tif", picture, resolution=(254, 254), extrasamples=["unassalpha"])
    for how, done in ("blur", 1), ("blur", 0), ("fill", 1), ("inpaint", 1):
        assert counts(run(f"detect a.tif -o out --redact {how}")) == [done, 1 - done, 0]
        written = imagecodecs.png_decode(Path("out/a.tif.redacted.png").read_bytes())
        assert_array_equal(written, gputext.redact(picture, text_of(picture), how), strict=True)
    with Image.open("out/a.tif.redacted.png") as image:
        assert image.info["dpi"] == (254, 254)


@pytest.mark.parametrize(("dtype", "channels"), [("f4", 4), ("u4", 2), ("i2", 1), ("f8", 3)])
def test_a_redacted_picture_that_png_cannot_hold_is_a_tiff(dtype, channels):
    planes = [page()] * (3 if channels > 2 else 1) + [np.full_like(page(), 200)] * (
        1 - channels % 2
    )
    picture = np.dstack(planes).astype(dtype).squeeze() * 100
    form = {"extrasamples": ["unassalpha"] * (1 - channels % 2), "resolution": (254, 254)}
    os.mkdir("deep")
    tifffile.imwrite("deep/a.tif", picture, photometric="rgb" if channels > 2 else 1, **form)
    path = "deep/a.tif.redacted.tif"
    for how, done in ("blur", 1), ("blur", 0), ("fill", 1):
        assert counts(run(f"detect deep -o deep --redact {how}")) == [done, 1 - done, 0]
        written = reading.read_samples(path, None, 200, 10**8)
        assert_array_equal(written, gputext.redact(picture, text_of(picture), how), strict=True)
    assert gputext.detect(path).dpi == (254, 254)
    os.truncate(path, 1000)
    assert counts(run("detect deep/a.tif -o deep --redact fill")) == [1, 0, 0]
    shutil.copy("deep/a.tif", path)
    assert "in the way" in run("detect deep/a.tif -o deep --redact fill", 1).err


def test_overlays_do_not_open_a_document_for_each_page(monkeypatch):
    books = {"a.tif": range(8), "b.tif": range(8, 12)}
    for name, numbers in books.items():
        Path(name).write_bytes(document([numbered(number) for number in numbers]))
    files, open_file = [], reading._open_file
    monkeypatch.setattr(
        reading, "_open_file", lambda file, *more: files.append(file) or open_file(file, *more)
    )
    run("detect a.tif b.tif -o out --overlay --workers 1")
    assert sorted(file.name for file in files) == ["a.tif", "a.tif", "b.tif", "b.tif"]
    assert all(file.closed for file in files)
    for name, numbers in books.items():
        for at, number in enumerate(numbers, 1):
            wanted = gputext.plot.overlay(text_of(numbered(number)), numbered(number))
            assert_array_equal(Image.open(f"out/{name}.p{at:04}.overlay.png"), wanted)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="there are no named pipes here")
def test_the_overlay_of_a_pipe_is_refused():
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


def test_failures_are_named_and_the_rest_is_done():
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
        "detect in -o out --tables-only --redact fill",
        "detect in -o out --every -1",
        "detect in -o in/0000.png",
        "detect in -o in/0000.png/below",
        "detect in twin -o out",
        "detect in/0000.png twin/0000.png -o out",
        "detect in paged -o out",
        "detect in nested -o out",
    ],
)
def test_wrong_usage_is_one_line_and_no_work(line):
    for name in ("twin/0000.png", "paged/0000.png.p0001", "nested/0000.png.json/a.png"):
        Path(name).parent.mkdir(parents=True)
        shutil.copy("in/0000.png", name)
    output = run(line, 2)
    assert (output.out, len(output.err.splitlines())) == ("", 1)
    assert not Path("out").exists()


def test_an_input_is_never_overwritten():
    shutil.copy("in/0001.png", "in/0000.png.mask.png")
    before = tree("in")
    assert "overwritten" in run("detect in -o in", 2).err
    assert tree("in") == before


def test_other_files_are_never_overwritten():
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
def test_a_sidecar_that_is_no_plain_json_stays(data):
    Path("in/0001.png.json").write_bytes(data)
    output = run("detect in -o in", 1)
    assert counts(output) == [2, 0, 1]
    assert "in the way" in output.err
    assert Path("in/0001.png.json").read_bytes() == data


@pytest.mark.parametrize("data", [b"", bytes(500), b'{"form', b'{"format": 1, "source": "in/0'])
def test_json_that_was_cut_off_is_replaced(data):
    Path("in/0001.png.json").write_bytes(data)
    assert counts(run("detect in -o in")) == [3, 0, 0]
    assert_array_equal(gputext.read_json("in/0001.png.json").mask, text_of(numbered(1)).mask)


@pytest.mark.parametrize("name", ["images.parquet", "boxes.parquet/part.0.parquet"])
def test_other_tables_are_not_written_into(name):
    Path("out", name).parent.mkdir(parents=True)
    Path("out", name).write_text("a data set")
    assert "another program's" in run("detect in -o out --tables", 2).err
    assert list(tree()) == [name]


@pytest.mark.parametrize("line", ["in -o in/out", "in -o in", "in/**/*.png -o in/out", "in -o ."])
def test_outputs_among_the_inputs_are_not_read(line):
    assert counts(run(f"detect {line} --overlay")) == [3, 0, 0]
    assert counts(run(f"detect {line} --overlay")) == [0, 3, 0]


def test_only_what_is_missing_is_done():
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


def test_a_stopped_run_leaves_no_stale_coco_file(monkeypatch):
    run("detect in -o out --coco")
    Path("in/0000.png").write_bytes(encoded(page()))
    with monkeypatch.context() as patch:
        patch.setattr("gputext.batch.run.Run._count", mock.Mock(side_effect=KeyboardInterrupt))
        run("detect in -o out", 130)
    assert not Path("out/coco.json").exists()
    run("detect in -o out")
    assert COCO("out/coco.json").imgs[1]["width"] == page().shape[1]
    assert not [name for name in tree() if name.startswith(".")]


def test_a_changed_file_or_setting_is_redone():
    Path("in/a.bmp").write_bytes(encoded(page(), "BMP"))
    Path("in/book.tif").write_bytes(document([numbered(number) for number in range(3)]))
    run("detect in -o out --ink")
    status = os.stat("in/a.bmp")
    Path("in/a.bmp").write_bytes(encoded(page("Other words"), "BMP"))
    os.utime("in/a.bmp", ns=(status.st_atime_ns, status.st_mtime_ns))
    Path("in/book.tif").write_bytes(document([numbered(4), numbered(5)]))
    assert counts(run("detect in -o out")) == [3, 3, 0]
    assert gputext.read_json("out/a.bmp.json") == text_of("in/a.bmp", keep=["mask"])
    assert not any("p0003" in name for name in tree())
    for settings in ("--mode line", "--method classic", "--method classic --set scale=1"):
        assert counts(run(f"detect in -o out --overwrite {settings}")) == [6, 0, 0]


def test_tables_alone_resume():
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


def test_tables_take_in_what_files_already_hold():
    run("detect in -o out")
    assert counts(run("detect in -o out --tables")) == [0, 3, 0]
    os.remove("out/0000.png.json")
    assert counts(run("detect in -o out --tables")) == [1, 2, 0]
    check_tables("in")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf8():
    os.rename(b"in/0000.png", b"in/caf\xe9.png")
    assert counts(run("detect in -o out --tables --coco")) == [3, 0, 0]
    assert counts(run("detect in -o out --tables-only")) == [0, 3, 0]


def test_a_full_disk_stops_the_run_and_loses_nothing(monkeypatch):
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
def test_a_killed_run_resumes(name, status):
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


def test_help():
    assert "--tables-only" in run("detect -h").out


def test_info():
    output = run("info").out
    assert f"gputext {gputext.__version__}" in output
    assert gputext.backend_info().reason in output


def test_explain_draws_the_stages_and_replaces_only_its_own_picture():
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
def test_explain_refuses_in_one_line(line, status, message):
    before = tree(".")
    (complaint,) = run(f"explain {line}", status).err.splitlines()
    assert message in complaint
    assert tree(".") == before
