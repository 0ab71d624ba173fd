"""What every part of the benchmark measures with, and prints with."""

import os
import platform
import re
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

import numpy as np

import gputext
from bench.stream import timed
from gputext.support.machine import cores


def best(jobs: Sequence[Callable[[], object]], rounds: int) -> list[float]:
    """Each job's least seconds. They take turns, so that a busy moment falls on all alike."""
    return np.min([[timed(job) for job in jobs] for _ in range(rounds)], axis=0).tolist()


def megapixels(images: Iterable[np.ndarray]) -> float:
    return sum(image.shape[0] * image.shape[1] for image in images) / 1e6


def pin(chosen: set[int]) -> None:
    """Keep this thread, and the threads and programs that it starts, to these cores."""
    os.sched_setaffinity(0, chosen)


def hardware() -> str:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", "pillow"))
    return (
        f"{named[1] if named else platform.machine()}, {cores()} cores. "
        f"Python {platform.python_version()}, gputext {gputext.__version__}, {libraries}."
    )


def print_table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print()
    for row in (head, ["---"] * len(head), *rows):
        print("|", " | ".join(map(_cell, row)), "|", flush=True)


def _cell(value: object) -> str:
    return f"{float(f'{value:.3g}'):g}" if isinstance(value, float) else str(value)
