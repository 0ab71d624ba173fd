"""Working ahead of a consumer, within bounds."""

import contextlib
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


def ahead(started: Iterable[tuple[T, float]], count: int, weight: float) -> Iterator[T]:
    """Draw (work, its weight) until `count` or `weight` is in hand, and give it out in order."""
    waiting: deque[tuple[T, float]] = deque()
    held: float = 0
    fault = None
    try:
        for entry in started:
            waiting.append(entry)
            held += entry[1]
            while waiting and (len(waiting) >= count or held >= weight):
                held -= waiting[0][1]
                yield waiting.popleft()[0]
    except Exception as error:  # what came before a broken source is still good
        fault = error
    while waiting:
        yield waiting.popleft()[0]
    if fault:
        raise fault


@contextlib.contextmanager
def threads(count: int) -> Iterator[ThreadPoolExecutor]:
    """A pool that, when left, starts nothing more."""
    pool = ThreadPoolExecutor(count, "gputext")
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def now(function: Callable[..., T], *arguments: Any) -> "Future[T]":
    """Like a pool's `submit`, in this thread."""
    future: Future[T] = Future()
    future.set_result(function(*arguments))
    return future


def cores() -> int:
    """How many this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
