"""The host's own time on the GPU path, measured without a GPU: with launches that do nothing.

A first run on tests/hostcupy notes what each copy to the host brings. The timed runs get the same
bytes back, while kernels, sorts, fills and other copies return at once. This is no GPU's time: it
is the least that a call can take, however fast the GPU is.
"""

import argparse
import ctypes
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np

from bench.speed import pages
from bench.speed.measuring import print_table
from gputext import Contrast
from gputext.backends import choose
from gputext.detection import pipeline
from gputext.found import Request

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import hostcupy
from hostcupy import _counters, _launch, _runtime, _thrust


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.host", description=__doc__)
    parser.add_argument("--rounds", type=int, default=20)
    rounds = parser.parse_args().rounds
    hostcupy.install(sanitize=False)
    rows = [(count, *_measure(count, rounds)) for count in (1, 100)]
    print_table(["Posters of 800 x 600", "Launches", "Syncs", "Copies", "ms"], rows)


def _measure(count: int, rounds: int) -> tuple[int, int, int, float]:
    images = [pages.poster(800, 600, seed) for seed in range(count)]
    backend, request = choose("cupy"), Request(keep=("mask", "ink"))
    images = [*map(backend.pin, images)]  # as the threads that decode them do

    def find() -> None:
        pipeline.find(images, Contrast(), backend, request)

    pipeline.find(images[:1], Contrast(), backend, request)
    with hostcupy.counting() as counted:
        downloads = _record(find)
    seconds = []
    for _ in range(rounds):
        with _idle_device(iter(downloads)) as copying:
            start = time.thread_time()
            find()
            seconds.append(time.thread_time() - start - sum(copying))
    return counted.launches, counted.syncs, counted.uploads + counted.downloads, 1e3 * min(seconds)


def _record(run: Callable[[], None]) -> list[bytes | None]:
    """For each copy that `run` makes, the bytes that it brings to the host, if it does."""
    copies: list[bytes | None] = []
    targets = []

    def move(target: int, source: int, size: int) -> None:
        ctypes.memmove(target, source, size)
        copies.append(None)
        targets.append(target)

    def note(size: int, count: Callable[[int], None] = _counters.count_download) -> None:
        count(size)
        copies[-1] = ctypes.string_at(targets[-1], size)

    with (
        mock.patch.object(_runtime, "ctypes", SimpleNamespace(memmove=move, memset=ctypes.memset)),
        mock.patch.object(_counters, "count_download", note),
    ):
        run()
    return copies


@contextmanager
def _idle_device(copies: Iterator[bytes | None]) -> Iterator[list[float]]:
    """Gives the seconds that the copies took, which a GPU's copy engine would spend."""
    seconds = []

    def move(target: int, _source: int, size: int) -> None:
        if brought := next(copies):
            start = time.thread_time()
            ctypes.memmove(target, brought, size)
            seconds.append(time.thread_time() - start)

    def no_values(*_: object) -> np.ndarray:
        return np.empty(0)

    def nothing(*_: object) -> None:
        pass

    with (
        mock.patch.object(_runtime, "ctypes", SimpleNamespace(memmove=move, memset=nothing)),
        mock.patch.object(_launch, "launch", nothing),
        mock.patch.object(_thrust, "_view", new=no_values),
    ):
        yield seconds


if __name__ == "__main__":
    main()
