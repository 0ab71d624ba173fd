"""Shares work among forked processes, which see the images without copying them."""

import multiprocessing
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")

_job: Callable[[int], Any]


def on_all_cores(job: Callable[[int], T], count: int) -> list[T]:
    """`job(index)` for each index, in order."""
    global _job
    _job = job
    first = job(0)  # here, so that the workers inherit what it compiles
    with multiprocessing.get_context("fork").Pool() as pool:
        return [first, *pool.map(_do, range(1, count), chunksize=8)]


def _do(index: int) -> Any:
    return _job(index)
