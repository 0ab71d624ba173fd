"""Inputs and tables at URLs, on an S3 server and a web server that run on loopback."""

import contextlib
import os
import threading
from pathlib import Path

import fsspec
import pytest
import s3fs
from commands import check_tables, counts, run
from moto.server import DomainDispatcherApplication, create_backend_app
from pictures import page
from shards import WRITERS, members, write_tar, write_video
from werkzeug.serving import make_server

import gputext
from gputext import detect, detect_many
from gputext.formats import pieces
from gputext.remote import urls

FILES = members(7)


class Line:
    """Stands before the S3 server, notes each request, and drops those that `drops` picks."""

    def __init__(self):
        self.server = DomainDispatcherApplication(create_backend_app)
        self.requests = []
        self.drops = lambda request: False

    def __call__(self, environ, respond):
        parts = ("REQUEST_METHOD", "PATH_INFO", "QUERY_STRING", "HTTP_RANGE")
        self.requests.append(request := " ".join(environ.get(part, "") for part in parts))
        body = b"".join(self.server(environ, respond))
        return [body[: len(body) // 2] if self.drops(request) else body]


@contextlib.contextmanager
def serving(server):
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        server.server_close()


@pytest.fixture(scope="module")
def _line():
    line = Line()
    with (
        serving(make_server("127.0.0.1", 0, line, threaded=True)) as endpoint,
        pytest.MonkeyPatch.context() as patch,
    ):
        # No account, profile or service of this machine may be asked for anything.
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in {
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "no_proxy": "127.0.0.1",
            "MOTO_S3_DEFAULT_MAX_KEYS": "3",  # so that listings have several pages
        }.items():
            patch.setenv(name, value)
        patch.setitem(fsspec.config.conf, "s3", {"endpoint_url": endpoint})
        patch.setattr(s3fs.S3FileSystem, "retries", 2)
        yield line


@pytest.fixture
def line(_line, tmp_path, monkeypatch):
    """The line to a store with an empty bucket `data`."""
    monkeypatch.chdir(tmp_path)
    store = fsspec.filesystem("s3")
    store.mkdir("data")
    _line.requests.clear()
    yield _line
    _line.drops = lambda request: False
    store.invalidate_cache()
    for name in store.find("data"):
        store.rm_file(name)
    store.rmdir("data")


@pytest.fixture(scope="module")
def expected():
    return [detect(data) for _, data in FILES]


def upload(name, data=None):
    fsspec.filesystem("s3").pipe_file(f"data/{name}", data or Path(name).read_bytes())
    return f"s3://data/{name}"


def test_a_file_a_folder_and_a_glob(line, expected):
    names = [upload(f"scans/{name}", data) for name, data in FILES]
    upload("scans/.hidden.png", b"junk"), upload("scans/a.txt", b"?"), upload("scans/a.tar", b"?")
    assert detect(names[0]) == expected[0]
    for path in ("s3://data/scans", "s3://data/", "s3://data/**/*.png", ["s3://data/scans"], names):
        results = list(detect_many(path))
        assert (results, [result.source for result in results]) == (expected, names)
    assert any("continuation-token" in request for request in line.requests)
    for path in ("s3://data/gone.png", "s3://data/*.jpg"):
        with pytest.raises(FileNotFoundError, match="s3://data/"):
            detect_many(path)
    with pytest.raises(gputext.Error, match="nowhere"):
        detect_many("nowhere://a.png")


def test_every_kind_of_shard(line, expected):
    for name, write in WRITERS.items():
        upload(write(name, FILES))
    video = list(detect_many(write_video("a.mp4", {0: page(), 1000: page("Later")})))
    upload("a.mp4")
    assert list(detect_many("s3://data/a.*")) == video + expected * 3


def test_files_from_urls_resume(line):
    upload("a.png", FILES[0][1]), upload("b.png", FILES[1][1])
    assert counts(run("detect s3://data -o out --overlay")) == [2, 0, 0]
    upload("b.png", FILES[2][1])
    assert counts(run("detect s3://data/a.png s3://data/b* -o out --overlay")) == [1, 1, 0]
    assert gputext.read_json("out/b.png.json") == detect(FILES[2][1], keep=["mask"])
    assert "--tables-only" in run("detect s3://data -o s3://data/out", 2).err


def test_tables_at_a_url_resume_by_shard(line, monkeypatch):
    monkeypatch.setattr(pieces, "_PIECE_ROWS", 300)
    shards = [upload(write_tar(f"{number}.tar", members(3, number))) for number in range(4)]
    command = "detect s3://data/*.tar -o s3://data/out --tables-only"
    assert counts(run(command)) == [12, 0, 0]
    upload(write_tar("2.tar", FILES[:2]))
    line.requests.clear()
    assert counts(run(command)) == [2, 9, 0]
    assert {each.split()[1] for each in line.requests if ".tar" in each} == {"/data/2.tar"}
    check_tables(shards, out="s3://data/out")
    assert not [name for name in fsspec.filesystem("s3").find("data/out") if "/." in name]
    gputext.write_parquet(detect_many(shards), "s3://data/more")
    check_tables(shards, out="s3://data/more")


def test_a_connection_that_drops_once_costs_nothing(line, expected):
    shard, turns = upload(write_tar("a.tar", FILES)), iter([True])
    line.drops = lambda request: request.startswith("GET /data/a.tar") and next(turns, False)
    assert list(detect_many(shard)) == expected
    assert not list(turns)


def test_a_connection_that_stays_down_is_an_error_and_the_run_resumes(line, monkeypatch):
    monkeypatch.setattr(urls, "_BLOCK", 12_000)
    shard = upload(write_tar("a.tar", FILES))
    command = f"detect {shard} -o s3://data/out --tables-only"
    line.drops = lambda request: "GET /data/a.tar" in request and "bytes=0-" not in request
    output = run(command, 1)
    done = counts(output)[0]
    assert 0 < done < 7
    assert f"a.tar: it breaks off after {done} images" in output.err
    line.drops = lambda request: request.startswith("GET /data/out/images.parquet/")
    assert "images.parquet/part-" in run(command, 1).err  # which is not taken for damage
    line.drops = lambda request: False
    assert counts(run(command)) == [7 - done, done, 0]
    check_tables(shard, out="s3://data/out")


def test_a_later_run_takes_over_a_url(line, monkeypatch):
    command = f"detect {write_tar('a.tar', FILES)} -o s3://data/out --tables-only"
    add = pieces.Pieces.add

    def overtaken(*arguments):
        monkeypatch.setattr(pieces.Pieces, "add", add)
        assert counts(run(command)) == [7, 0, 0]
        add(*arguments)

    monkeypatch.setattr(pieces.Pieces, "add", overtaken)
    assert "another run has taken over" in run(command, 1).err
    check_tables("a.tar", out="s3://data/out")
    upload("out/.gputext.lock", b"what a killed run left")
    assert counts(run(command)) == [0, 7, 0]
