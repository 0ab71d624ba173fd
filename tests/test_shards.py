"""Archives, tables and videos as sources, and other libraries' ways to hand over an image."""

import os
import tarfile
import tracemalloc
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import av
import fsspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from commands import check_tables, counts, run, table, tree
from numpy.testing import assert_array_equal
from pictures import document, encoded, numbered, page, text_of
from PIL import Image
from pycocotools.coco import COCO
from shards import WRITERS, members, write_table, write_tar, write_video, write_zip

import gputext
from gputext import ImageError, detect, detect_many
from gputext.batch.shards import Sampling, Shard
from gputext.detection import pages
from gputext.formats import pieces
from gputext.remote import urls

FILES = members(7)
each_kind = pytest.mark.parametrize("name", WRITERS)
each_archive = pytest.mark.parametrize("name", ["a.tar", "a.zip"])


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def expected():
    return [text_of(data) for _, data in FILES]


@pytest.fixture
def opened(monkeypatch):
    """The shards that were opened."""
    names, open_file = [], urls.open_file
    monkeypatch.setattr(urls, "open_file", lambda f, **how: names.append(f) or open_file(f, **how))
    return names


def frames(name, **options):
    shard = Shard(name, "video", Sampling(**options))
    return [(place.time, image) for place, image in shard.images(name)]


def grey(level):
    return np.full((32, 48), level, np.uint8)


@each_kind
def test_a_shard_gives_its_images_in_order(name, expected):
    WRITERS[name](name, FILES)
    results = list(detect_many(name))
    assert results == expected
    assert [(r.source, r.member) for r in results] == [(name, member) for member, _ in FILES]
    assert list(detect_many([Path(name), "*" + name[1:]])) == expected * 2
    assert list(detect_many(".")) == []
    with pytest.raises(ImageError, match="pass it to detect_many"):
        detect(name)
    assert os.listdir() == [name]


@pytest.mark.parametrize("packing", ["gz", "bz2", "xz"])
def test_compressed_tars(packing, expected):
    assert list(detect_many(write_tar(f"a.tar.{packing}", FILES, f"w:{packing}"))) == expected


@each_archive
def test_webdataset_members(name, expected):
    files = [("./x/1.json", b"{}"), ("./x/1.left.png", FILES[0][1]), ("./x/1.cls", b"")]
    files += [("__MACOSX/._2.png", b"junk"), ("2.img", FILES[1][1])]
    files += [("3.tif", document([numbered(2), numbered(3)]))]
    results = list(detect_many(WRITERS[name](name, files)))
    assert results == expected[:4]
    assert [(r.key, r.page) for r in results] == [("./x/1", None), ("2", None), ("3", 1), ("3", 2)]


@each_kind
def test_a_damaged_member_costs_only_its_own_result(name, expected):
    files = [*FILES[:2], ("cut.png", FILES[2][1][:300]), *FILES[3:]]
    results = list(detect_many(WRITERS[name](name, files)))
    failed = results.pop(2)
    assert results == expected[:2] + expected[3:]
    assert (failed.source, failed.member) == (name, "cut.png")
    assert str(failed.error).startswith((f"{name}, member cut.png: ", f"{name}, row 2: "))


@each_archive
@pytest.mark.parametrize("offset", [0, 60], ids=["name", "near the name"])
def test_damage_to_the_archive_itself_costs_one_result(name, offset, expected):
    data = bytearray(Path(WRITERS[name](name, FILES)).read_bytes())
    data[data.index(b"0002.png") + offset] ^= 0x55
    Path(name).write_bytes(data)
    results = list(detect_many(name))
    assert "damaged" in str(results.pop(2).error)
    assert results == expected[:2] + expected[3:]


@pytest.mark.parametrize("extra", [0, 100, 512, 700])
def test_a_tar_that_breaks_off_is_an_error_after_what_was_read(extra, expected):
    data = Path(write_tar("a.tar", FILES)).read_bytes()
    Path("a.tar").write_bytes(data[: data.index(b"0004.png") + extra])
    *results, failed = detect_many("a.tar")
    assert results == expected[:4]
    assert str(failed.error).startswith("a.tar: it breaks off after 4 images")
    with pytest.raises(ImageError, match="breaks off"):
        list(detect_many("a.tar", on_error="raise"))


def test_joined_tars_and_links(expected):
    with tarfile.open(write_tar("b.tar", FILES[3:]), "a") as tar:
        link = tarfile.TarInfo("link.png")
        link.type, link.linkname = tarfile.SYMTYPE, "0003.png"
        tar.addfile(link)
    parts = write_tar("a.tar", FILES[:3]), "b.tar"
    Path("c.tar").write_bytes(b"".join(Path(part).read_bytes() for part in parts))
    *results, failed = detect_many("c.tar")
    assert results == expected
    assert "link.png: it is a link" in str(failed.error)


@pytest.mark.parametrize("name", [*WRITERS, "a.mp4"])
@pytest.mark.parametrize("data", [b"", b"something else " * 100], ids=["empty", "text"])
def test_a_file_that_is_no_shard_fails_alone(name, data, expected):
    Path(name).write_bytes(data)
    *failed, fine = detect_many([name, "gone.tar", FILES[0][1]])
    errors = [(result.source, type(result.error)) for result in failed]
    assert errors == [(name, ImageError), ("gone.tar", FileNotFoundError)]
    assert fine == expected[0]


@each_archive
def test_a_member_past_the_limit_is_not_unpacked(name, expected):
    WRITERS[name](name, [("large.png", bytes(30_000_000)), FILES[0]])
    tracemalloc.start()
    try:
        failed, fine = detect_many(name, max_pixels=100_000)
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()
    assert "30,000,000 bytes is more than the limit" in str(failed.error)
    assert fine == expected[0]


def test_a_parquet_file_names_its_rows_and_keys(expected):
    data = [data for _, data in FILES[:2]]
    columns = {"id": [41, 42, 43], "large": [*data, None], "small": [*data[::-1], None]}
    pq.write_table(pa.table(columns), "a.parquet")
    *results, failed = detect_many("a.parquet", column="large", key="id")
    assert results == expected[:2]
    assert [(r.row, r.key) for r in [*results, failed]] == [(0, 41), (1, 42), (2, 43)]
    assert "row 2: the cell holds no bytes" in str(failed.error)
    for options, cure in [
        ({}, "one of large, small as the column"),
        ({"column": "id"}, "one of large, small as the column"),
        ({"column": "large", "key": "url"}, "one of id, large, small as the key"),
    ]:
        (failed,) = detect_many("a.parquet", **options)
        assert cure in str(failed.error)


def test_a_column_may_hold_lists_of_images(expected):
    cells = [{"bytes": data, "path": None} for _, data in FILES]
    data = pa.table({"images": [cells[:2], [], cells[2:3], cells[3:6]]})
    pq.write_table(data, "a.parquet")
    places = [(0, "0"), (0, "1"), (2, "0"), (3, "0"), (3, "1"), (3, "2")]
    results = list(detect_many("a.parquet"))
    assert (results, [(r.row, r.member) for r in results]) == (expected[:6], places)
    for column in data["images"], data["images"].to_pylist():
        results = list(detect_many(column))
        assert (results, [(r.source, r.member) for r in results]) == (expected[:6], places)
    assert [counts(run("detect a.parquet -o out")) for _ in "12"] == [[6, 0, 0], [0, 6, 0]]


def test_the_summary_counts_what_was_passed_over():
    os.mkdir("in")
    for name in "a.txt", "b.TXT", "c.tar", "1.2.840", ".DS_Store":
        Path("in", name).write_text("no image")
    Path("in/a.png").write_bytes(FILES[0][1])
    write_zip("a.zip", [("a.cls", b"3"), FILES[0], ("b.txt", b"a caption"), ("._a.png", b"")])
    summary = run("detect in a.zip -o out").out.splitlines()[-1]
    assert summary == "8 passed over: 3 .txt, 2 hidden, 1 without an extension, 1 .tar, 1 .cls"


def test_the_tables_join_back_to_the_data():
    run(f"detect {write_table('a.parquet', FILES)} -o out --tables-only --key id")
    data = pq.read_table("a.parquet").to_pandas()
    joined = data.merge(table(), left_on="id", right_on="key")
    assert joined.row.tolist() == list(range(7))
    assert joined.width.tolist() == [numbered(number).shape[1] for number in range(7)]
    assert table("boxes").groupby("key").size().tolist() == (
        (joined.lines + joined.words + joined.chars).tolist()
    )
    assert counts(run(f"detect {write_tar('a.tar', FILES[:1])} -o out --tables-only")) == [1, 0, 0]
    assert sorted(table().key) == ["0000", *map(str, data.id)]


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "libx264"), ("a.mkv", "ffv1")])
def test_a_video_gives_what_is_on_the_screen_at_each_time(name, codec):
    times = [0, 100, 200, 2500, 2600, 3000, 3100]
    write_video(name, {time: grey(30 * at) for at, time in enumerate(times)}, codec)

    def shown(**options):
        return [(time, round(image.mean() / 30)) for time, image in frames(name, **options)]

    assert shown() == [(0, 0), (1, 2), (2, 2), (3, 5)]
    assert shown(every=1.3) == [(0, 0), (1.3, 2), (2.6, 4)]
    assert shown(every=0) == [(time / 1000, at) for at, time in enumerate(times)]
    assert [(r.source, r.time) for r in detect_many(name, every=2)] == [(name, 0), (name, 2)]
    assert "more than the limit" in str(next(detect_many(name, max_pixels=100)).error)
    with pytest.raises(gputext.Error, match="every"):
        detect_many(name, every=-1)


@pytest.mark.parametrize("starts", [(0, 0, 0), (0, 3600, 7200), (3600, 0, 60)], ids=str)
def test_joined_clips_follow_one_another(starts):
    name, clips = "a.ts", []
    for level, start in enumerate(starts, 1):
        clip = {1000 * start + time: grey(60 * level) for time in range(0, 2000, 40)}
        clips.append(Path(write_video(name, clip, rate=25)).read_bytes())
    Path(name).write_bytes(b"".join(clips))
    shown = [(time, round(image.mean() / 60)) for time, image in frames(name, every=0.9)]
    assert shown == [(0, 1), (0.9, 1), (1.8, 1), (2.7, 2), (3.6, 2), (4.5, 3), (5.4, 3)]
    times = [time for time, _ in frames(name, every=0)]
    assert times == pytest.approx(np.arange(150) / 25)


def test_a_joined_clip_may_number_its_stream_otherwise():
    clip = {time: grey(0) for time in range(0, 8000, 100)}
    clips = write_video("a.ts", clip), write_video("b.ts", clip, mpegts_start_pid="300")
    Path("c.ts").write_bytes(b"".join(Path(name).read_bytes() for name in clips))
    assert [result.error for result in detect_many("c.ts", every=4.5)] == [None] * 4


def test_a_long_still_is_no_splice():
    write_video("a.mkv", {0: grey(0), 60_000: grey(255)})
    assert [image.mean() > 128 for _, image in frames("a.mkv", every=30)] == [False, False, True]


@pytest.mark.parametrize(
    ("aspect", "shape"), [(Fraction(2), (48, 32)), (Fraction(1, 2), (24, 64))], ids=str
)
def test_pixels_that_are_not_square_are_stretched(aspect, shape):
    stored = np.zeros((32, 24), np.uint8)
    write_video("a.mp4", {0: stored}, rotation=90, tags={"sample_aspect_ratio": aspect})
    assert [result.shape for result in detect_many("a.mp4")] == [shape]
    assert "more than the limit" in str(next(detect_many("a.mp4", max_pixels=1000)).error)


@pytest.mark.parametrize(
    ("matrix", "stored", "shown"),
    [(8, (125, 78, 168), (232, 69, 139)), *((n, (125, 128, 128), 127) for n in (3, 10, 14))],
)
def test_any_matrix_of_colour_is_read(matrix, stored, shown):
    planes = np.array(stored, np.uint8)[:, None, None] + grey(0)
    write_video("a.mkv", {0: planes}, "ffv1", tags={"colorspace": matrix})
    ((_, image),) = frames("a.mkv")
    assert np.abs(image - np.array(shown, int)).max() <= 4


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", [0, 1, 2, 3])
def test_a_video_is_turned_upright(turns, mirrored):
    stored = np.rot90(page()[:, ::-1] if mirrored else page(), -turns)
    write_video("a.mp4", {0: stored}, rotation=90 * turns, mirrored=mirrored)
    ((_, image),) = frames("a.mp4")
    assert np.abs(image[..., 0] - page().astype(int)).mean() < 3
    assert [result.shape for result in detect_many("a.mp4")] == [page().shape]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_video_that_breaks_off(name):
    noise = np.random.default_rng(0).integers(0, 256, (60, 32, 48), np.uint8)
    options = {"movflags": "faststart"} if name == "a.mp4" else {}
    write_video(name, dict(zip(range(0, 6000, 100), noise, strict=True)), **options)
    os.truncate(name, os.path.getsize(name) * 6 // 10)
    *results, failed = detect_many(name)
    assert [(r.time, r.error) for r in results[:3]] == [(0, None), (1, None), (2, None)]
    assert "breaks off" in str(failed.error)


def test_damage_in_a_video_costs_only_the_frames_up_to_the_next_key_frame():
    write_video("a.mp4", {100 * at: np.roll(page(), at, axis=1) for at in range(30)})
    with av.open("a.mp4") as container:
        packet = list(container.demux())[11]
        start, size = packet.pos, packet.size
    with open("a.mp4", "r+b") as file:
        file.seek(start)
        file.write(b"\xff" * size)
    results = list(detect_many("a.mp4", every=0.1))
    assert len(results) == 30
    failed = {round(10 * r.time) for r in results if r.error}
    assert {13, 14} <= failed <= set(range(8, 15))


def test_a_playlist_under_the_name_of_a_video_opens_no_other_file():
    write_video("other.mkv", {0: grey(0)})
    Path("a.mp4").write_text("ffconcat version 1.0\nfile other.mkv\n")
    (failed,) = detect_many("a.mp4")
    assert isinstance(failed.error, ImageError)


def test_cells_arrow_values_and_files_of_fsspec(expected):
    name, data = FILES[0]
    Path(name).write_bytes(data)
    with fsspec.open(name) as file:
        handles = [{"bytes": data, "path": "cell.png"}, {"bytes": None, "path": name}, file]
        handles += [pa.scalar(data), pa.py_buffer(data), pa.scalar({"bytes": data, "path": "a"})]
        handles += [fsspec.open(name), Path(name).absolute().as_uri()]
        for handle in handles:
            assert [detect(handle), *detect_many(handle)] == [expected[0]] * 2
        assert list(detect_many(handles)) == [expected[0]] * len(handles)
    assert detect(handles[0]).source == "cell.png"
    column = pa.array([data for _, data in FILES])
    assert list(detect_many(column)) == list(detect_many(pa.chunked_array([column]))) == expected
    write_tar("a.tar", FILES)
    assert list(detect_many(fsspec.open_files("*.tar"))) == expected


@pytest.mark.parametrize(
    "pair", [[np.zeros((4, 3, 20, 30)), np.arange(4)], (Image.new("L", (9, 9)), 3)]
)
def test_images_with_labels_are_told_from_keys_with_images(pair):
    with pytest.raises(ImageError, match=r"^[^\n]*pass \(image for images, _ in loader[^\n]*$"):
        list(detect_many([pair]))


@each_kind
def test_a_shard_is_read_in_flat_memory(name):
    random = np.random.default_rng(0)

    def peak(count):
        WRITERS[name](name, [(f"{n}.png", random.bytes(50_000)) for n in range(count)])
        shard = Shard(name, {"a.parquet": "table"}.get(name, name[2:]), Sampling())
        tracemalloc.start()
        try:
            held = [pa.total_allocated_bytes() for _ in shard.images(name)]
            return tracemalloc.get_traced_memory()[1] + max(held)
        finally:
            tracemalloc.stop()

    assert peak(300) < peak(30) + 10 * 50_000


def test_the_command_writes_files_for_each_kind(expected):
    for name, write in WRITERS.items():
        write(name, FILES[:2])
    write_video("a.mp4", {0: page(), 1000: page("Later")})
    line = "detect a.* -o . --overlay --coco"
    assert counts(run(line)) == [8, 0, 0]
    assert counts(run(f"{line} --tables")) == [0, 8, 0]
    for stem in ("a.tar.d/0001.png", "a.zip.d/0001.png", "a.parquet.d/00000001"):
        assert gputext.read_json(f"{stem}.json") == text_of(FILES[1][1], keep=["mask"])
        wanted = gputext.plot.overlay(expected[1], FILES[1][1])
        assert_array_equal(Image.open(f"{stem}.overlay.png"), wanted)
    assert gputext.read_json("a.mp4.d/000001.000s.json").time == 1
    check_tables(["a.mp4", *WRITERS], out=".")
    images = COCO("coco.json").imgs.values()
    assert len({(i["file_name"], i.get("member"), i.get("time")) for i in images}) == 8


@each_archive
@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_no_name_leads_out_of_the_output_or_onto_another(name, tmp_path):
    names = ["../../up.png", f"{tmp_path}/rooted.png", "a/../../../up.png", r"..\..\up.png"]
    names += ["twice.png", "twice.png", "./twice.png", "n" * 300 + ".png"]
    WRITERS[name](name, [(member, encoded(numbered(at))) for at, member in enumerate(names)])
    assert counts(run(f"detect {name} -o deep/out")) == [8, 0, 0]
    assert all(path.startswith(f"deep/out/{name}.d/") for path in tree(".").keys() - {name})
    assert counts(run(f"detect {name} -o deep/out --tables")) == [0, 8, 0]
    assert counts(run(f"detect {name} -o deep/out --ink")) == [8, 0, 0]
    assert len(list(Path("deep").rglob("*.json"))) == 8
    check_tables(name, out="deep/out")


@pytest.mark.parametrize("mode", ["--tables", "--tables-only"])
def test_resuming_goes_by_shard(mode, opened, monkeypatch):
    monkeypatch.setattr(pieces, "_PIECE_ROWS", 1)
    book = "book.tif", document([numbered(1), numbered(2), numbered(3)])
    write_tar("a.tar", FILES[:2]), write_zip("b.zip", [FILES[2], book, FILES[3]])
    line = f"detect a.tar b.zip -o out {mode}"
    assert counts(run(line)) == [7, 0, 0]
    opened.clear()
    assert (counts(run(line)), opened) == ([0, 7, 0], [])
    for piece in sorted(Path("out/images.parquet").iterdir())[-2:]:
        piece.unlink()
    for stem in ("book.tif.p0003", "0003.png"):
        Path(f"out/b.zip.d/{stem}.json").unlink(missing_ok=True)
    assert (counts(run(line)), opened) == ([2, 5, 0], ["b.zip"])
    check_tables(["a.tar", "b.zip"])
    write_tar("a.tar", FILES[5:6])
    assert counts(run(line)) == [1, 5, 0]
    check_tables(["a.tar", "b.zip"])
    assert len(list(Path("out").rglob("*.json"))) == (6 if mode == "--tables" else 0)


def test_failed_members_are_tried_again_when_asked(opened):
    write_tar("a.tar", [FILES[0], ("large.png", encoded(np.pad(page(), 50))), FILES[1]])
    line = "detect a.tar -o out --tables-only"
    assert counts(run(f"{line} --max-pixels 30000", 1)) == [2, 0, 1]
    output = run(line, 1)
    assert (counts(output), opened) == ([0, 2, 1], ["a.tar"])
    assert "--retry" in output.err
    assert counts(run(f"{line} --retry")) == [1, 2, 0]
    check_tables("a.tar")


def test_the_sampling_of_a_video_is_one_of_its_settings():
    write_video("a.mp4", {time: grey(0) for time in range(0, 2000, 100)})
    write_tar("a.tar", FILES[:1])
    assert counts(run("detect a.* -o out --tables-only")) == [3, 0, 0]
    assert counts(run("detect a.* -o out --tables-only --every 0.5")) == [4, 1, 0]
    assert sorted(table().time.dropna()) == [0, 0.5, 1, 1.5]


def test_ten_times_the_images_take_the_same_memory(monkeypatch):
    blank = encoded(grey(255))
    nothing = detect(blank, keep=())
    monkeypatch.setattr(pieces, "_PIECE_ROWS", 2000)
    monkeypatch.setattr(
        pages, "examine", lambda batch, *_: [replace(nothing, source=each.source) for each in batch]
    )

    def peaks(shards):
        for number in range(shards):
            write_tar(f"{shards}-{number}.tar", [(f"{n:05000}.png", blank) for n in range(40)])
        for _ in ("run", "resume"):
            tracemalloc.start()
            try:
                output = run(f"detect {shards}-*.tar -o {shards} --tables-only --workers 1")
                yield tracemalloc.get_traced_memory()[1]
            finally:
                tracemalloc.stop()
            assert sum(counts(output)) == 40 * shards

    list(peaks(2))  # so that nothing is still to be imported
    for few, many in zip(peaks(1), peaks(10), strict=True):
        assert many < few + 1_000_000  # half of what the members' names take
