"""Files to results, beside what decoding plus detection allow; and threads beside one thread.

python -m bench.stream [FOLDER ...]
"""

import os
import pickle
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from PIL import Image, ImageDraw

import gputext
from gputext.batch.ahead import cores
from gputext.io.folders import expand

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


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def drain(paths: list[str], backend: str, workers: int) -> None:
    for _ in gputext.detect_many(
        paths, backend=backend, workers=workers, progress=False, on_error="raise"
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


def receiving(paths: list[str], backend: str) -> str:
    """What a cluster's client can take in: results of boxes alone, unpickled into tables."""
    results = gputext.detect_many(paths, backend=backend, keep=(), progress=False)
    sent = list(map(pickle.dumps, results)) * 20
    with tempfile.TemporaryDirectory() as scratch:
        gputext.write_parquet([], f"{scratch}/warm")
        spent = timed(lambda: gputext.write_parquet(map(pickle.loads, sent), scratch))
    size = statistics.mean(map(len, sent))
    return f"Pickled boxes ({size / 1000:.0f} kB) into tables: {len(sent) / spent:.0f} images/s"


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


def main(
    folders: Annotated[list[str] | None, typer.Argument(help="By default it draws images.")] = None,
    backend: str = "auto",
    rounds: int = 3,
    commands: Annotated[bool, typer.Option(help="Also time files and tables.")] = False,
) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        if not folders:
            draw(Path(scratch))
        listed = map(expand, folders or [scratch])
        paths = [os.path.join(root, name) for root, names in listed for name in names]
        compare(paths, backend, rounds)
        if commands:
            print(command(paths, backend), command(paths, backend, "--tables-only"), sep="\n")
            print(receiving(paths, backend))


if __name__ == "__main__":
    typer.run(main)
