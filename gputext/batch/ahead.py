"""Working ahead of a consumer, within bounds."""

import contextlib
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

from gputext.backends.waiting import abandoned
from gputext.sources.broken import until_broken

T = TypeVar("T")

_SLOW = 0.02  # seconds for one draw


def ahead(started: Iterable[tuple["Future[T]", float]], count: int, weight: float) -> Iterator[T]:
    """Draw (work, its weight) until `count` or `weight` is in hand, and give its outcomes in order.

    After a slow draw the next may be slow too, so what is done within a tenth as long goes first.
    """
    waiting: deque[tuple[Future[T], float]] = deque()
    held: float = 0
    with until_broken(started) as entries:
        asked = time.monotonic()
        for entry in entries:
            waiting.append(entry)
            held += entry[1]
            took = time.monotonic() - asked
            if slow := took > _SLOW:
                wait([future for future, _ in waiting], took / 10)
            while waiting and (
                len(waiting) >= count or held >= weight or (slow and waiting[0][0].done())
            ):
                held -= waiting[0][1]
                yield waiting.popleft()[0].result()
            asked = time.monotonic()
        while waiting:
            yield waiting.popleft()[0].result()


@contextlib.contextmanager
def threads(count: int) -> Iterator[ThreadPoolExecutor]:
    """A pool that, when left, starts nothing more and stops compiling."""
    left = threading.Event()
    pool = ThreadPoolExecutor(count, "gputext", abandoned.set, (left,))
    try:
        yield pool
    finally:
        left.set()
        pool.shutdown(cancel_futures=True)


def now(function: Callable[..., T], *arguments: Any) -> "Future[T]":
    """Like a pool's `submit`, in this thread."""
    future: Future[T] = Future()
    future.set_result(function(*arguments))
    return future
