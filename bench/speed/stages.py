"""Where the default's time goes, and how much memory it takes."""

import time
import tracemalloc
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from bench.speed.measuring import megapixels, print_table
from gputext.backends import choose
from gputext.detection import pipeline
from gputext.detection.settings import METHODS
from gputext.found import Request
from gputext.tables import Array

_UNTIMED = ("xp", "placed", "capacity")
_ON_TABLES = ("run", "predict", "table", "chosen", "order", "group", "starts", "join", "download")


class Timed:
    """A backend, or its pixel operations, with the time of each operation added up."""

    def __init__(self, operations: Any, now: Callable[[], float], seconds: Counter[str]) -> None:
        self._operations, self._now, self._seconds = operations, now, seconds

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._operations, name)
        if name in METHODS:
            return Timed(member, self._now, self._seconds)

        def timed(*arguments: Any, **options: Any) -> Any:
            start = self._now()
            result = member(*arguments, **options)
            self._seconds["tables" if name in _ON_TABLES else name] += self._now() - start
            return result

        return timed if callable(member) and name not in _UNTIMED else member


def find(batch: Sequence[Array], backend: Any, method: str = "contrast") -> None:
    pipeline.find(batch, METHODS[method], backend, Request())


def times(batches: Sequence[Sequence[Array]], name: str) -> None:
    backend, seconds = choose(name), Counter[str]()

    def now() -> float:
        if backend.name == "cupy":
            backend.xp.cuda.get_current_stream().synchronize()
        return time.perf_counter()

    start = now()
    for batch in batches:
        find(batch, Timed(backend, now, seconds))
    total = now() - start
    seconds["Python between them"] = total - seconds.total()
    size = sum(map(megapixels, batches))
    rows = [(stage, 1e3 * spent / size, f"{spent / total:.0%}") for stage, spent in seconds.items()]
    print_table(["Stage", "ms/Mpx", "Share"], rows)


def peak_bytes(batch: Sequence[Array], name: str, method: str = "contrast") -> float:
    """The most that is allocated at once for each pixel, on the device if there is one."""
    backend = choose(name)
    if backend.name == "cupy":
        pool = backend.xp.cuda.MemoryPool()
        with backend.xp.cuda.using_allocator(pool.malloc):
            find(batch, backend, method)
        peak = pool.total_bytes()  # a pool keeps all that it ever took
    else:
        tracemalloc.start()
        find(batch, backend, method)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    return peak / megapixels(batch) / 1e6
