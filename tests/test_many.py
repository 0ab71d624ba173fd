"""`detect_many` on one machine, and the tables and COCO that its results go into."""

import errno
import io
import itertools
import json
import os
import pickle
import shutil
import sys
import tarfile
import threading
import time
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from pictures import document, encoded, fill, numbered, page, text_of, tiny
from PIL import Image, ImageSequence
from pycocotools.coco import COCO

import gputext
from gputext import ImageError, detect, detect_many
from gputext.batch import ahead, local
from gputext.detection import pages, pipeline
from gputext.formats import pieces
from gputext.sources.folders import search

PICTURES = [numbered(number) for number in range(6)]


@pytest.fixture(scope="module")
def expected():
    return [text_of(picture) for picture in PICTURES]


def our_threads():
    return [thread for thread in threading.enumerate() if thread.name.startswith("gputext")]


def test_a_folder_is_searched_in_order(tmp_path, expected):
    root = tmp_path / "scans [2020]"
    names = ["a/1.PNG", "a/b/2.jpg", "a.png", "b", "c.dat", "扫描.png"]
    for name, picture in zip(names, PICTURES, strict=True):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(encoded(picture))
    (root / "notes.txt").write_text("no image")
    (root / "._a.png").write_text("what macOS leaves on other disks")
    (root / "a/loop").symlink_to(root)
    results = list(detect_many(root))
    assert [result.source for result in results] == [str(root / name) for name in names]
    assert results == expected == list(detect_many([root]))
    (root / "a/loop").unlink()
    assert list(detect_many(f"{root}/**/*")) == list(detect_many(f"{root}/*")) == expected
    assert list(detect_many(f"{root}/*.png")) == [expected[2], expected[5]]


@pytest.mark.parametrize("name", ["gone", "gone/*.png", "*.png"])
def test_a_path_that_names_nothing_fails_at_once(tmp_path, name):
    with pytest.raises(FileNotFoundError):
        detect_many(tmp_path / name)


def test_every_kind_of_item(tmp_path, expected):
    files = [encoded(picture) for picture in PICTURES]
    path = fill(tmp_path, 1)[0]
    items = [path, files[1], io.BytesIO(files[2]), Image.fromarray(PICTURES[3]), PICTURES[4] / 255]
    results = list(detect_many([*items, (("shard", 7), files[5])], workers=3))
    assert results == expected
    assert [result.source for result in results] == [str(path), 1, 2, 3, 4, ("shard", 7)]


def test_a_stack():
    stack = np.stack([picture[:56, :260] for picture in PICTURES])
    options = {"method": "classic", "mode": "line", "max_side": 200, "keep": ["ink"]}
    each = [text_of(picture, **options) for picture in stack]
    for batch in (stack, stack[..., None], stack[:, None]):
        assert list(detect_many(batch, **options)) == each
    with pytest.raises(ImageError, match="one image"):
        detect_many(stack.transpose(1, 2, 0)[..., :3])


def test_sources_that_reuse_or_close_what_they_gave():
    pictures = [picture[:56, :260] for picture in PICTURES]

    def frames():
        frame = np.empty_like(pictures[0])
        for picture in pictures:
            frame[:] = picture
            yield frame

    def opened():
        for picture in pictures:
            with Image.open(io.BytesIO(encoded(picture))) as image:
                yield image

    shard = io.BytesIO()
    with tarfile.open(fileobj=shard, mode="w") as tar:
        for data in map(encoded, pictures):
            member = tarfile.TarInfo("picture.png")
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    shard.seek(0)
    sequence = ImageSequence.Iterator(Image.open(io.BytesIO(document(pictures))))
    with tarfile.open(fileobj=shard, mode="r|") as tar:
        members = ((member.name, tar.extractfile(member)) for member in tar)
        for sources in (frames(), opened(), members, sequence):
            assert list(detect_many(sources)) == list(map(text_of, pictures))


@pytest.mark.parametrize("kind", ["TIFF", "PDF"])
def test_each_page_has_a_result(kind):
    file = document(PICTURES, kind, resolution=200)
    results = list(detect_many([file, PICTURES[0], file], workers=4))
    assert [result.page for result in results] == [*range(1, 7), None, *range(1, 7)]
    assert results[:6] == results[7:] == [text_of(file, page=number) for number in range(1, 7)]


def test_a_bad_file_costs_only_its_own_result(tmp_path, expected):
    paths = fill(tmp_path, 6)
    paths[1].write_bytes(paths[1].read_bytes()[:300])
    paths[4].unlink()
    results = list(detect_many([*paths, None]))
    assert [at for at, result in enumerate(results) if result.error] == [1, 4, 6]
    assert all(results[at] == expected[at] for at in (0, 2, 3, 5))
    assert isinstance(results[4].error, FileNotFoundError)
    for failed in (results[1], pickle.loads(pickle.dumps(results[1])), results[1].to_numpy()):
        for name in ("mask", "lines", "words", "chars", "coverage", "ink", "crops", "removal_mask"):
            with pytest.raises(ImageError, match=r"0001\.png"):
                getattr(failed, name)()
    strict = detect_many(paths, on_error="raise")
    assert next(strict) == expected[0]
    with pytest.raises(ImageError, match=r"0001\.png"):
        next(strict)
    assert not our_threads()


def test_a_bad_folder_costs_only_its_own_result(tmp_path, monkeypatch, expected):
    folders = [tmp_path / name for name in "abc"]
    for folder in folders:
        fill(folder, 1)
    scandir = os.scandir

    def locked(path):
        if os.path.basename(os.path.normpath(path)) == "b":
            raise PermissionError(errno.EACCES, "Permission denied", path)
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", locked)
        for sources in (tmp_path, folders):
            first, failed, last = detect_many(sources)
            assert first == last == expected[0]
            assert (failed.source, type(failed.error)) == (str(folders[1]), PermissionError)

    names = (found.name for found in search(str(tmp_path)))
    next(names)
    shutil.rmtree(folders[1])
    assert list(names) == ["b", os.path.join("c", "0000.png")]


def test_a_source_that_breaks_gives_what_it_had(expected):
    def broken():
        yield from PICTURES
        raise EOFError

    results = detect_many(broken())
    assert list(itertools.islice(results, 6)) == expected
    with pytest.raises(EOFError):
        next(results)


def test_the_look_ahead_is_bounded_in_pixels_and_in_number(monkeypatch):
    def drawn_for_one_result():
        counter = itertools.count()
        results = detect_many((PICTURES[0] for _ in counter), workers=2, backend="numpy")
        assert not our_threads()
        next(results)
        results.close()
        return next(counter)

    monkeypatch.setattr(ahead, "_SLOW", 60)  # or a busy machine would pass for a slow source
    assert 4 <= drawn_for_one_result() <= 32
    monkeypatch.setattr(local, "_PIXELS_A_THREAD", PICTURES[0].size)
    assert drawn_for_one_result() == 2


def test_a_slow_source_does_not_hold_results_back(tmp_path, monkeypatch, backend):
    monkeypatch.setattr(local, "_BATCH_SECONDS", 0.1)
    monkeypatch.setattr(
        local.pages, "examine", lambda batch, *_: [gputext.Result(None, p.source) for p in batch]
    )
    paths, drawn = fill(tmp_path, 6), []

    def camera():
        for path in paths:
            time.sleep(0.2)
            drawn.append(path)
            yield path

    results = detect_many(camera(), workers=4, backend=backend)
    seen = [(result.source, len(drawn) - count) for count, result in enumerate(results, 1)]
    assert [source for source, _ in seen] == list(map(str, paths))
    assert max(lag for _, lag in seen) <= 2  # none, but on a busy machine


@pytest.mark.skipif(sys.platform == "win32", reason="has no limit to read")
def test_the_look_ahead_takes_half_the_files_that_may_be_open(monkeypatch):
    monkeypatch.setattr(os, "sysconf", {"SC_OPEN_MAX": 20}.get)
    drawn, examine = [], pages.examine
    monkeypatch.setattr(local.pages, "examine", lambda *a: (time.sleep(0.02), examine(*a))[1])
    results = detect_many(
        (drawn.append(_) or tiny() for _ in range(60)), workers=8, backend="numpy"
    )
    assert max(len(drawn) - given for given, _ in enumerate(results)) <= 10


def test_memory_is_flat(tmp_path):
    (tmp_path / "one.png").write_bytes(encoded(np.pad(tiny(), 150, constant_values=255)))

    def peak(count):
        tracemalloc.start()
        try:
            paths = itertools.repeat(tmp_path / "one.png", count)
            assert sum(1 for _ in detect_many(paths, workers=1, backend="numpy")) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)
    assert peak(600) < 1.2 * peak(120)  # by then, tasks have grown to their full length


def test_tasks_grow_slowly_to_their_full_length():
    lengths = list(itertools.islice(local._task_lengths(3, 16), 80))
    assert lengths[:12] == [1] * 12
    assert lengths[-1] == 16
    assert all(length <= sum(lengths[:at]) / 12 + 1 for at, length in enumerate(lengths))


def test_threads_work_at_once(monkeypatch):
    meeting, examine = threading.Barrier(3, timeout=30), pages.examine
    monkeypatch.setattr(local.pages, "examine", lambda *a: (meeting.wait(), examine(*a))[1])
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1, 2}, raising=False)
    assert not any(result.error for result in detect_many(PICTURES[:3], backend="numpy"))


@pytest.mark.skipif(sys.platform != "linux", reason="counts open files in /proc")
@pytest.mark.parametrize("interrupt", [False, True])
def test_leaving_early_stops_threads_and_closes_files(tmp_path, interrupt):
    (tmp_path / "book.tif").write_bytes(document(PICTURES))
    before = os.listdir("/proc/self/fd")
    results = detect_many(itertools.repeat(tmp_path / "book.tif"), backend="numpy")
    next(results)
    assert our_threads()
    if interrupt:
        with pytest.raises(KeyboardInterrupt):
            results.throw(KeyboardInterrupt)
    del results
    assert not our_threads()
    assert len(os.listdir("/proc/self/fd")) <= len(before)


@pytest.mark.parametrize(
    ("terminal", "progress", "shown"),
    [(False, None, False), (True, None, True), (False, True, True), (True, False, False)],
)
def test_progress(monkeypatch, terminal, progress, shown):
    stream = type("Stream", (io.StringIO,), {"isatty": lambda _: terminal})()
    monkeypatch.setattr(sys, "stderr", stream)
    list(detect_many(PICTURES[:2], progress=progress))
    assert "2/2" in stream.getvalue() if shown else not stream.getvalue()


def test_the_gpu_takes_batches(cupy, monkeypatch):
    batches, find = [], pipeline.find

    def spy(arrays, *options):
        batches.append(len(arrays))
        if any(array.shape == (7, 7) for array in arrays):
            raise MemoryError
        return find(arrays, *options)

    pictures = [tiny(), tiny()[:, :60], 255 - tiny()]
    each = [detect(picture, method="classic", backend="numpy") for picture in pictures]
    monkeypatch.setattr(pipeline, "find", spy)
    sources = [pictures[0], b"bad", *pictures[1:], cupy.asarray(pictures[0])]
    results = list(detect_many(sources, method="classic", backend="cupy"))
    assert batches == [3, 1]
    assert results.pop(1).error
    assert results == [*each, each[0]]
    assert [type(result.mask) for result in results] == [np.ndarray] * 3 + [cupy.ndarray]
    large, fine = detect_many([np.zeros((7, 7)), pictures[0]], method="classic", backend="cupy")
    assert isinstance(large.error, MemoryError)
    assert fine == each[0]


@pytest.fixture(scope="module")
def mixed():
    return list(
        detect_many({"a": page(), "bad": b"", "blank": page(""), "book": document(PICTURES[:2])})
    )


def test_dataframes(mixed):
    boxes, images = gputext.to_dataframes(iter(mixed))
    assert images.source.tolist() == ["a", "bad", "blank", "book", "book"]
    assert images.error.notna().tolist() == images.coverage.isna().tolist() == [0, 1, 0, 0, 0]
    for name in ("coverage", "score", "rotation"):
        assert images[name][0] == getattr(mixed[0], name)
    for level in ("line", "word", "char"):
        rows = boxes.query("source == 'book' and page == 2 and level == @level")
        found = getattr(mixed[4], f"{level}s")
        assert rows.number.tolist() == list(range(len(found)))
        assert_array_equal(rows[["x0", "y0", "x1", "y1"]], found.xyxy)
        assert_array_equal(rows.parent, found.parent)
        for name in ("score", "angle", "block", "standing"):
            assert_array_equal(rows[name], getattr(found, name))
        assert_array_equal(rows[["x", "y", "length", "height", "bend"]], found.band)
        polygons = [] if level == "char" else [list(each.flat) for each in found.polygons()]
        assert [list(each) for each in rows.polygon.dropna()] == polygons


@pytest.mark.parametrize("count", [0, 5])
def test_parquet_in_pieces(mixed, tmp_path, monkeypatch, count):
    monkeypatch.setattr(pieces, "_PIECE_ROWS", 10)
    gputext.write_parquet(mixed[:count], tmp_path)
    assert len(os.listdir(tmp_path / "boxes.parquet")) == max(count, 1)
    for name, frame in gputext.to_dataframes(mixed[:count])._asdict().items():
        written = pd.read_parquet(tmp_path / f"{name}.parquet")
        assert written.astype(frame.dtypes).to_csv() == frame.to_csv()
    with pytest.raises(gputext.Error, match="already holds"):
        gputext.write_parquet(mixed, tmp_path)


def test_rows_that_were_set_down_apart_make_one_table(mixed, tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "_LOOSE_ROWS", 1)
    results = [*detect_many([page()]), *mixed]
    gputext.write_parquet(results, tmp_path)
    for name, frame in gputext.to_dataframes(results)._asdict().items():
        written = pd.read_parquet(tmp_path / f"{name}.parquet")
        assert written.astype(frame.dtypes).to_csv() == frame.to_csv()


def test_coco(mixed, tmp_path):
    assert gputext.write_coco(iter(mixed), tmp_path / "coco.json") == [mixed[1]]
    coco = COCO(tmp_path / "coco.json")
    assert [image["file_name"] for image in coco.imgs.values()] == ["a", "blank", "book", "book"]
    words = coco.loadAnns(coco.getAnnIds(4, coco.getCatIds(["word"])))
    xyxy = mixed[4].words.xyxy
    assert_array_equal(
        [word["bbox"] for word in words], np.c_[xyxy[:, :2], xyxy[:, 2:] - xyxy[:, :2]]
    )
    for word in words:
        line = coco.anns[word["parent_id"]]
        assert (line["image_id"], line["category_id"]) == (4, 1)
    gputext.write_coco([], tmp_path / "none.json")
    assert json.loads((tmp_path / "none.json").read_text())["images"] == []
