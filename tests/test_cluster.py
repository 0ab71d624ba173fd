"""`detect_many` and the command line on a real Dask cluster, on loopback."""

import contextlib
import itertools
import os
import signal
import sys
from concurrent.futures import Future
from pathlib import Path

import dask
import distributed
import pytest
from commands import check_tables, counts, run, tree
from distributed import Client, KilledWorker, LocalCluster, WorkerPlugin
from pictures import document, encoded, fill, numbered, text_of
from shards import members, write_table, write_tar, write_zip

import gputext
from gputext import detect_many
from gputext.batch import cluster
from gputext.batch.items import unpacked
from gputext.formats import parquet
from gputext.remote import urls

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


@pytest.fixture(scope="module")
def client():
    settings = {
        # One retry rather than three, since each costs the start of a process.
        "distributed.scheduler.allowed-failures": 1,
        # Else a killed worker that is slow to come back is closed for good, and a test hangs.
        "distributed.deploy.lost-worker-timeout": "1h",
    }
    with (
        dask.config.set(settings),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        ) as local,
        Client(local) as client,
    ):
        yield client


def test_results_equal_the_local_ones(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fill(Path("in"), 20)
    Path("in/book.tif").write_bytes(document([numbered(1), numbered(2)]))
    Path("in/empty.png").touch()
    sources = ["in", numbered(3), ("key", encoded(numbered(4)))]
    there, here = list(detect_many(sources, client=client)), list(detect_many(sources))
    assert there == here
    assert all(len(result.lines) for result in here if not result.error)
    assert [(r.source, r.page) for r in there] == [(r.source, r.page) for r in here]


def test_workers_read_the_files_in_a_bounded_number_of_chunks(client, tmp_path, monkeypatch):
    path, submit, chunks = fill(tmp_path, 1)[0], client.submit, []

    def spy(function, parcel, *arguments, **options):
        chunks.append([item.image for item in parcel.items])
        return submit(function, parcel, *arguments, **options)

    monkeypatch.setattr(client, "submit", spy)
    monkeypatch.setattr(cluster, "_FIRST_CHUNK", 2)
    results = detect_many(itertools.repeat(path), client=client)
    next(results)
    assert chunks == [[str(path)] * 2] * 4
    assert not any(result.error for result in itertools.islice(results, 2))
    assert chunks[4:] == [[str(path)] * 4]
    results.close()


def test_the_command_line(client, tmp_path):
    paths = fill(tmp_path / "in", 3)
    line = f"detect {tmp_path}/in -o {tmp_path}/out --ink --scheduler {client.scheduler.address}"
    assert [counts(run(line)), counts(run(line))] == [[3, 0, 0], [0, 3, 0]]
    assert gputext.read_json(tmp_path / "out/0002.png.json") == text_of(paths[2])


def test_a_shards_results_come_back_in_chunks(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cluster, "_FIRST_CHUNK", 2)
    sources = [write_tar("a.tar", members(5)), numbered(1), write_table("b.parquet", members(4))]
    here, tasks, submit = list(detect_many(sources, key="id")), [], client.submit
    monkeypatch.setattr(
        client, "submit", lambda *a, **k: tasks.append(submit(*a, **k)) or tasks[-1]
    )
    there = list(detect_many(sources, key="id", client=client))
    assert max(len(task.result()) for task in tasks) <= 4
    assert there == here
    assert [(r.source, r.member, r.row, r.key) for r in there] == [
        (r.source, r.member, r.row, r.key) for r in here
    ]


def test_workers_make_the_rows(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table("a.parquet", members(3))
    write_tar("b.tar", [*members(5), ("empty.png", b"")])
    write_zip("c.zip", members(2))
    fill(Path("in"), 20)
    line = f"detect a.* in b.* c.* -o out --tables-only --scheduler {client.scheduler.address}"
    with monkeypatch.context() as patch:
        patch.delattr(parquet.Collector, "add")
        patch.delattr(urls, "open_file")
        output = run(line, 1)
    assert counts(output) == [30, 0, 1]
    assert "b.tar, member empty.png: the file is empty" in output.err
    assert counts(run(line, 1)) == [0, 30, 1]
    check_tables(["a.parquet", "b.tar", "c.zip", "in"])
    assert not any("/." in name for name in tree())


def test_a_worker_that_dies_after_writing_doubles_no_row(client, tmp_path, monkeypatch):
    def die_once_after_a_piece():
        def hook(event, arguments):
            if event == "os.rename" and f"{tmp_path}/out/images" in str(arguments[1]):
                with contextlib.suppress(FileExistsError):
                    (tmp_path / "died").mkdir()
                    os.rename(*arguments[:2])
                    os._exit(1)

        sys.addaudithook(hook)

    monkeypatch.chdir(tmp_path)
    shards = [write_tar(f"{number}.tar", members(4, 4 * number)) for number in range(3)]
    client.run(die_once_after_a_piece)
    output = run(f"detect *.tar -o out --tables-only --scheduler {client.scheduler.address}")
    assert (counts(output), Path("died").exists()) == ([12, 0, 0], True)
    check_tables(shards)
    assert len(tree()) == 6


def test_a_worker_is_killed_in_mid_run(client, tmp_path):
    fill(tmp_path, 100)
    client.wait_for_workers(2, timeout=120)
    victim = min(client.run(os.getpid).values())
    results = detect_many(tmp_path, client=client)
    first = next(results)
    os.kill(victim, signal.SIGKILL)
    assert len(first.lines)
    assert [first, *results] == list(detect_many(tmp_path))


def test_a_file_that_kills_every_worker_fails_alone(client, tmp_path):
    class Crash(WorkerPlugin):
        """Stands for a decoder that crashes on one file."""

        def setup(self, worker):
            def hook(event, arguments):
                if event == "open" and str(arguments[0]).endswith("0005.png"):
                    os._exit(1)

            sys.addaudithook(hook)

    fill(tmp_path, 40)
    client.wait_for_workers(2, timeout=120)
    client.register_plugin(Crash())
    there, here = list(detect_many(tmp_path, client=client)), list(detect_many(tmp_path))
    assert "0005.png: it killed" in str(there.pop(5).error)
    assert there == here[:5] + here[6:]


def test_a_member_that_kills_every_worker_fails_alone(tmp_path, monkeypatch):
    class Cluster:
        """Runs tasks here, and reports the death that a real one would take many seconds over."""

        status = "closed"

        def nthreads(self):
            return {"worker": 1}

        def submit(self, function, parcel, *arguments, pure):
            future = Future()
            if any("0002.png" in str(item.source) for item in unpacked(parcel.items)):
                future.set_exception(KilledWorker("task", None, 1))
            else:
                future.set_result(function(parcel, *arguments))
            return future

    monkeypatch.setattr(distributed, "wait", lambda futures: None)
    shard = write_tar(tmp_path / "a.tar", members(4))
    there, here = list(detect_many(shard, client=Cluster())), list(detect_many(shard))
    assert "member 0002.png: it killed" in str(there.pop(2).error)
    assert there == here[:2] + here[3:]


def test_workers_read_the_lines(client, tmp_path):
    sample = Path(__file__).parents[1] / "notebooks/samples/receipt.png"
    (result,) = detect_many([sample], client=client, read=lambda crops: [("a", 1)] * len(crops))
    assert set(result.lines.text) == {"a"}
    address = client.scheduler.address
    output = run(
        f"detect {sample} -o {tmp_path} --tables-only --read rapidocr --scheduler {address}"
    )
    assert f"of {len(result.lines)} lines were read" in output.out
    check_tables([str(sample)], tmp_path, read="rapidocr")
