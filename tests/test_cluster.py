"""`detect_many` and the command line on a real Dask cluster, on loopback."""

import itertools
import os
import signal
import sys
from pathlib import Path

import dask
import pytest
from distributed import Client, LocalCluster, WorkerPlugin
from pictures import document, encoded, fill, numbered
from typer.testing import CliRunner

import gputext
from gputext import cli, detect_many
from gputext.batch import cluster

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


@pytest.fixture(scope="module")
def client():
    # One retry rather than three, since each costs the start of a process.
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 1}),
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
    line = ["detect", f"{tmp_path}/in", "-o", f"{tmp_path}/out", "--ink"]
    for summary in ("3 done", "3 skipped"):
        run = CliRunner().invoke(cli.app, [*line, "--scheduler", client.scheduler.address])
        assert (run.exit_code, summary in run.output) == (0, True)
    assert gputext.read_json(tmp_path / "out/0002.png.json") == gputext.detect(paths[2])


def test_a_worker_is_killed_in_mid_run(client, tmp_path):
    fill(tmp_path, 100)
    victim = min(client.run(os.getpid).values())
    results = detect_many(tmp_path, client=client)
    first = next(results)
    os.kill(victim, signal.SIGKILL)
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
