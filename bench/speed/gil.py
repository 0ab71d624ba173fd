"""The share of `detect_many`'s time that holds the GIL, which limits what more cores can gain."""

import subprocess
import sys
import sysconfig
import tempfile
from collections import Counter
from pathlib import Path

from bench.speed.measuring import print_table

_RATE, _SECONDS = 250, 20
_LISTED = 5

_WORKER = """
import sys, gputext
backend, *paths = sys.argv[1:]
while True:
    for _ in gputext.detect_many(paths * 10, backend=backend, workers=1, progress=False):
        pass
    print(flush=True)
"""


def share(paths: list[str], backend: str) -> None:
    """py-spy samples a warm process with one worker. It needs the right to read that process."""
    command = [sys.executable, "-c", _WORKER, backend, *paths]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as worker:
        try:
            worker.stdout.readline()
            holders = _holders(worker.pid)
        finally:
            worker.kill()
    counts = [("All", holders.total()), *holders.most_common(_LISTED)]
    rows = [(name, f"{count / (_RATE * _SECONDS):.1%}") for name, count in counts]
    print_table(["Holds the GIL", "Share of the time"], rows)


def _holders(pid: int) -> Counter[str]:
    """How many samples found each function with the GIL."""
    spy, holders = Path(sysconfig.get_path("scripts"), "py-spy"), Counter[str]()
    with tempfile.NamedTemporaryFile("r") as stacks:
        options = f"--pid {pid} --rate {_RATE} --duration {_SECONDS} --format raw"
        command = [spy, "record", *options.split(), "--gil", "--nonblocking", "--function"]
        subprocess.run([*command, "--output", stacks.name], check=True, stdout=subprocess.DEVNULL)
        for line in stacks:
            stack, _, count = line.rpartition(" ")
            holders[stack.rpartition(";")[2]] += int(count)
    return holders
