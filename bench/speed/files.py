"""From files to results: on one and two threads, and in a new process."""

import os
import subprocess
import sys
import tempfile
from functools import partial

from bench.speed.measuring import best, pin, print_table
from bench.stream import decode, drain, timed


def streams(paths: list[str], size: float, backend: str, cores: list[int], rounds: int) -> None:
    arrays = [decode(path) for path in paths]

    def stream(sources: list, threads: int) -> None:
        pin(set(cores[:threads]))
        drain(sources, backend, threads)
        pin({cores[0]})

    jobs = {"Decoding alone": lambda: [decode(path).shape for path in paths]}
    for name, sources in (("Files", paths), ("Arrays", arrays)):
        jobs[f"{name} to results"] = partial(stream, sources, 1)
        if len(cores) > 1:
            jobs[f"{name} to results, two threads"] = partial(stream, sources, 2)
    seconds = dict(zip(jobs, best(list(jobs.values()), rounds), strict=True))
    rows = [
        (name, len(paths) / spent, size / spent, seconds[name.partition(",")[0]] / spent)
        for name, spent in seconds.items()
    ]
    print_table(["Work", "Images/s", "Mpx/s", "Times one thread"], rows)


def starts(path: str, backend: str, rounds: int) -> None:
    code = "import sys, gputext; gputext.detect(sys.argv[1], backend=sys.argv[2])"
    with tempfile.TemporaryDirectory() as cache:
        empty = os.environ | {"NUMBA_CACHE_DIR": cache, "CUPY_CACHE_DIR": cache}
        run = partial(subprocess.check_call, [sys.executable, "-c", code, path, backend], env=empty)
        rows = [("With nothing compiled", timed(run)), ("Later", *best([run], rounds))]
    print_table(["A new process's first result", "Seconds"], rows)
