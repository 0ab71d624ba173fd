"""Where the default's time goes, and how much memory it takes."""

import time
import tracemalloc
from collections import Counter
from collections.abc import Sequence
from typing import Any

from bench.speed.measuring import megapixels, print_table
from gputext import pipeline
from gputext.backends import choose
from gputext.settings import METHODS
from gputext.tables import Array


class Timed:
    """A backend that adds up the time of each of its operations."""

    def __init__(self, name: str) -> None:
        self._backend = choose(name)
        self.seconds: Counter[str] = Counter()

    def now(self) -> float:
        if self._backend.name == "cupy":
            self._backend.xp.cuda.get_current_stream().synchronize()
        return time.perf_counter()

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._backend, name)

        def timed(*arguments: Any, **options: Any) -> Any:
            start = self.now()
            result = member(*arguments, **options)
            self.seconds[name] += self.now() - start
            return result

        return timed if callable(member) and name not in ("placed", "capacity") else member


def find(batch: Sequence[Array], backend: Any, method: str = "contrast") -> None:
    options = {"mode": "page", "keep": ("mask", "ink"), "explain": False}
    pipeline.find(batch, method=METHODS[method], backend=backend, **options)


def times(batches: Sequence[Sequence[Array]], name: str) -> None:
    backend = Timed(name)
    start = backend.now()
    for batch in batches:
        find(batch, backend)
    total, seconds = backend.now() - start, backend.seconds
    seconds["tables"] = total - seconds.total()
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
