"""Files to results, beside what decoding plus detection allow; and threads beside one thread.

python -m bench.stream [FOLDER ...] [--commands] [--scale]
"""

import io
import itertools
import os
import pickle
import re
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer
from PIL import Image, ImageDraw

import gputext
from gputext.batch.items import itemise, unpacked
from gputext.batch.shards import Sampling
from gputext.detection import pages
from gputext.detection.settings import Settings
from gputext.formats.parquet import Collector
from gputext.formats.pieces import Batches, Pieces
from gputext.images.reading import open_document
from gputext.sources.folders import search
from gputext.support.machine import cores

WORDS = "invoice total market garden 2048 river signal paper window 17.50 orange letter".split()  # noqa: SIM905


def draw(folder: Path, count: int = 60) -> None:
    """JPEG posters of a quarter of a megapixel to two megapixels."""
    random = np.random.default_rng(0)
    for number in range(count):
        width, height = random.integers(500, 1400, 2).tolist()
        image = Image.new("RGB", (width, height), tuple(random.integers(170, 256, 3).tolist()))
        pen, top = ImageDraw.Draw(image), 10
        while top < height - 60:
            size = int(random.integers(14, 56))
            text = " ".join(random.choice(WORDS, max(1, width // (5 * size))))
            pen.text((20, top), text, tuple(random.integers(0, 110, 3).tolist()), font_size=size)
            top += 2 * size
        image.save(folder / f"{number:03}.jpg", quality=88)


def decode(path: str) -> np.ndarray:
    with Image.open(path) as image:
        return np.asarray(image if image.mode in ("L", "RGB") else image.convert("RGB"))


def pack(paths: list[str], folder: str, size: int) -> list[str]:
    """The files as WebDataset's shards of `size` images, each image with a caption."""
    shards = []
    for start in range(0, len(paths), size):
        shards.append(f"{folder}/{len(shards):05}.tar")
        with tarfile.open(shards[-1], "w") as tar:
            for number, path in enumerate(paths[start : start + size], start):
                for end, data in (Path(path).suffix, Path(path).read_bytes()), (".txt", b"caption"):
                    member = tarfile.TarInfo(f"{number:09}{end}")
                    member.size = len(data)
                    tar.addfile(member, io.BytesIO(data))
    return shards


def timed(work: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    start = clock()
    work()
    return clock() - start


def drain(paths: list[str], backend: str, workers: int, **options: Any) -> None:
    for _ in gputext.detect_many(
        paths, backend=backend, workers=workers, progress=False, on_error="raise", **options
    ):
        pass


def compare(paths: list[str], backend: str, rounds: int) -> None:
    arrays = [decode(path) for path in paths]
    results = list(gputext.detect_many(arrays, backend=backend, progress=False))  # also warms up
    on_gpu, threads = results[0].backend == "cupy", cores()

    def detect() -> None:
        if on_gpu:
            drain(arrays, backend, threads)  # type: ignore[arg-type]
        else:
            for array in arrays:
                gputext.detect(array, backend=backend)

    jobs = {
        "decoding alone, 1 thread": lambda: [decode(path).shape for path in paths],
        "detection alone": detect,
        **{
            f"detect_many, {count} thread{'s' * (count > 1)}": lambda count=count: drain(
                paths, backend, count
            )
            for count in sorted({1, min(2, threads), threads})
        },
    }
    # The jobs take turns, so that a busy moment does not fall on one of them alone.
    times = np.array([[timed(job) for job in jobs.values()] for _ in range(rounds)])
    seconds = dict(zip(jobs, times.min(axis=0), strict=True))
    megapixels = sum(array.shape[0] * array.shape[1] for array in arrays) / 1e6
    print(f"{len(paths)} images, {megapixels:.0f} Mpx; {results[0].backend}, {threads} cores\n")
    print("| Work | Images/s | Mpx/s |\n| --- | --- | --- |")
    for name, spent in seconds.items():
        print(f"| {name} | {len(paths) / spent:.1f} | {megapixels / spent:.1f} |")
    decoding, detection, one, *more = seconds.values()
    print()
    for count, spent in zip(sorted({1, min(2, threads), threads}), (one, *more), strict=True):
        allowed = max(decoding / count, detection) if on_gpu else (decoding + detection) / count
        print(
            f"{count} thread(s): {allowed / spent:.0%} of what decoding plus detection allow, "
            f"{one / spent:.2f} x one thread"
        )
    size = statistics.mean(len(pickle.dumps(result)) for result in results)
    print(f"A pickled result, with mask and ink: {size / 1000:.0f} kB")


def from_tars(paths: list[str], backend: str, rounds: int) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        sources = paths, pack(paths, scratch, 1000)
        jobs = [partial(drain, each, backend, cores()) for each in sources]
        clocks = time.perf_counter, time.process_time
        times = [[[timed(job, clock) for job in jobs] for clock in clocks] for _ in range(rounds)]
    loose, packed = np.min(times, axis=0).T
    by_clock, by_processor = loose / packed
    return f"From tars: {by_clock:.0%} of loose files' rate ({by_processor:.0%} by processor time)"


def quick_from_tars(paths: list[str], backend: str, rounds: int) -> str:
    """On one thread, beside decoding alone. A quick look decodes a JPEG at a smaller size."""
    with tempfile.TemporaryDirectory() as scratch:
        shards = pack(paths, scratch, 1000)

        def decode_all(quick: bool) -> None:
            settings = Settings(quick=quick)
            for item in unpacked(itemise(shards, settings, Sampling())):
                with closing(open_document(item.image, settings.dpi, settings.max_pixels)) as file:
                    pages.load(file, 0, item.source, settings)

        jobs = {
            "decoding alone": partial(decode_all, quick=False),
            "decoding alone, at the size of a quick look": partial(decode_all, quick=True),
            "detect_many(keep=())": partial(drain, shards, backend, 1, keep=()),
            "detect_many(quick=True)": partial(drain, shards, backend, 1, quick=True),
        }
        times = np.min([[timed(job) for job in jobs.values()] for _ in range(rounds)], axis=0)
    rows = (
        f"| {name} | {len(paths) / spent:.1f} |" for name, spent in zip(jobs, times, strict=True)
    )
    return "\n".join(["\n| From tars, 1 thread | Images/s |\n| --- | --- |", *rows])


def receiving(paths: list[str], backend: str) -> str:
    """What a cluster's client can take into tables: results of boxes alone, or workers' rows."""
    results = list(gputext.detect_many(paths, backend=backend, keep=(), progress=False))
    rows = Collector()
    for result in results:
        rows.add(result)

    def of_results(folder: str, sent: list[bytes]) -> None:
        gputext.write_parquet(map(pickle.loads, sent), folder)

    def of_rows(folder: str, sent: list[bytes]) -> None:
        with closing(Batches(Pieces(folder).add)) as batches:
            for tables in sent:
                batches.extend(pickle.loads(tables))

    lines = []
    for take, sent in (of_results, results), (of_rows, [rows.take()]):
        pickled = list(map(pickle.dumps, sent)) * 30
        with tempfile.TemporaryDirectory() as scratch:
            take(f"{scratch}/warm", pickled[:1])
            rate = 30 * len(results) / timed(partial(take, scratch, pickled), time.process_time)
        lines.append(f"Tables {take.__name__.replace('_', ' ')}: {rate:.0f} images/s on one core")
    return "\n".join(lines)


def command(paths: list[str], backend: str, *options: str) -> str:
    """The command's own summary, and the bytes that it wrote."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "in").mkdir()
        for number, path in enumerate(paths * 5):
            Path(scratch, "in", f"{number}{Path(path).suffix}").symlink_to(os.path.abspath(path))
        line = ["detect", f"{scratch}/in", "-o", f"{scratch}/out", "--backend", backend, *options]
        summary = subprocess.check_output([sys.executable, "-m", "gputext", *line], text=True)
        files = [path for path in Path(scratch, "out").rglob("*") if path.is_file()]
        size = sum(path.stat().st_size for path in files) / (5 * len(paths))
    name = " ".join(["gputext detect", *options])
    return f"{name}: {summary.strip()}, {size / 1000:.1f} kB an image"


def cost(*line: str) -> tuple[float, float]:
    """The command's own processor seconds and its peak of memory in MB, on Linux."""
    code = (
        "import atexit, time; from gputext.cli import main; "
        "atexit.register(lambda: print(time.process_time(), open('/proc/self/status').read())); "
        "main()"
    )
    said = subprocess.check_output([sys.executable, "-c", code, "detect", *line], text=True)
    seconds, peak = re.search(r"\n(\S+) Name.*VmHWM:\s*(\d+)", said, re.DOTALL).groups()
    return float(seconds), int(peak) / 1000


def at_scale(backend: str, size: int = 3000) -> None:
    """Ten times as many tiny images, in shards of `size`, into tables."""
    from distributed import LocalCluster

    print("\n| Work | Images | Processor, s | Peak, MB |\n| --- | --- | --- | --- |")
    with (
        tempfile.TemporaryDirectory() as scratch,
        LocalCluster(
            threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
    ):
        image = Image.new("L", (96, 32), "white")
        ImageDraw.Draw(image).text((4, 4), "Open day", font_size=20)
        image.save(tiny := f"{scratch}/tiny.png")
        shards = pack([tiny] * 10 * size, scratch, size)
        works = {
            "One process": ["-o", "{}-here"],
            "Resuming it": ["-o", "{}-here"],
            "A cluster's client": ["-o", "{}-there", "--scheduler", cluster.scheduler_address],
        }
        for (name, options), count in itertools.product(works.items(), (1, 10)):
            options = [option.format(f"{scratch}/{count}") for option in options]
            seconds, peak = cost(*shards[:count], "--tables-only", "--backend", backend, *options)
            print(f"| {name} | {count * size:,} | {seconds:.2f} | {peak:.0f} |", flush=True)


def main(
    folders: Annotated[list[str] | None, typer.Argument(help="By default it draws images.")] = None,
    backend: str = "auto",
    rounds: int = 3,
    commands: Annotated[bool, typer.Option(help="Also time files and tables.")] = False,
    scale: Annotated[bool, typer.Option(help="Also memory by shards, and Dask.")] = False,
) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        if not folders:
            draw(Path(scratch))
        paths = [found.location for folder in folders or [scratch] for found in search(folder)]
        compare(paths, backend, rounds)
        print(from_tars(paths, backend, rounds))
        print(quick_from_tars(paths, backend, rounds))
        if commands:
            print(command(paths, backend), command(paths, backend, "--tables-only"), sep="\n")
            print(receiving(paths, backend))
    if scale:
        at_scale(backend)


if __name__ == "__main__":
    typer.run(main)
