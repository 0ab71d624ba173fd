"""Compiling: what is kept on disk, what the user sees, and what stays as it was."""

import gc
import io
import itertools
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import CancelledError
from pathlib import Path

import numba
import pytest
from numba.core import caching as numbas

from gputext.backends import waiting
from gputext.backends.numpy import caching
from gputext.backends.numpy.jit import kernel
from gputext.batch.ahead import threads

TESTS = Path(__file__).parent
LONG_AGO = (0, 0)


def double(number):
    return 2 * number


def compiles(function=double, number=21):
    """Whether a new process would have to compile this."""
    loop = kernel(function)
    assert loop(number) == function(number)
    return bool(loop.stats.cache_misses)


def in_new_process(code):
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "GPUTEXT_BACKEND": "numpy"}
    env.pop("MALLOC_TRIM_THRESHOLD_", None)  # a Dask cluster leaves it, and it fixes glibc's limits
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=env, cwd=TESTS
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))  # Numba reads it again as it compiles
    yield caching._folders()[-1]
    monkeypatch.undo()
    numba.config.reload_config()


@pytest.fixture
def read_only(monkeypatch):
    """Permissions would not stop root."""

    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    return lambda locator: monkeypatch.setattr(locator, "ensure_cache_path", refuse)


def test_a_folder_that_cannot_be_written_to_is_still_read(folder, read_only):
    assert compiles()
    read_only(numbas.UserProvidedCacheLocator)
    assert caching._folders()[-1] != folder
    assert not compiles()


def test_code_that_cannot_be_saved_runs_and_says_so(folder, monkeypatch, caplog):
    (folder / "file").touch()
    monkeypatch.setattr(caching, "_folders", lambda: [folder / "file"])
    assert compiles()
    assert compiles()
    assert caplog.text.count("NUMBA_CACHE_DIR") == 1


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda was: was[:-9], lambda was: was[:999] + bytes(9) + was[1008:]],
    ids=["empty", "cut short", "overwritten"],
)
def test_a_damaged_file_is_made_again(folder, damage):
    assert compiles()
    (path,) = folder.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert compiles()
    assert not compiles()


def test_only_outdated_files_are_removed(folder):
    assert compiles()
    (own,) = folder.iterdir()
    edition, loop, code, variant = own.name.split("-")
    outdated = [
        f"old-{loop}-{code}-{variant}",
        f"old-gone-{code}-{variant}",
        f"{edition}-{loop}-old-{variant}",
        "sets._join-40.py311-0123456789abcdef.nbi",
    ]
    current = [f"{edition}-{loop}-{code}-cpu.nbc", f"{edition}-other-x-{variant}", "sets.pyc"]
    for name in (*outdated, *current):
        (folder / name).touch()
        os.utime(folder / name, LONG_AGO)
    (folder / (recent := f"next-{loop}-{code}-{variant}")).touch()
    own.unlink()
    assert compiles()
    assert {path.name for path in folder.iterdir()} == {own.name, recent, *current}


def test_each_cpu_and_type_has_its_own_file(folder, monkeypatch):
    assert compiles()
    assert compiles(number=0.5)
    with monkeypatch.context() as other:
        other.setattr(numba.core.codegen.CPUCodegen, "magic_tuple", lambda _: "another")
        assert compiles()
    assert not compiles()
    assert not compiles(number=0.5)


def test_ctrl_c_within_llvm_is_not_lost(folder, monkeypatch):
    from llvmlite.binding import ExecutionEngine

    def interrupted(engine, module, find=ExecutionEngine._find_module_ptr):
        signal.raise_signal(signal.SIGINT)
        return find(engine, module)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    monkeypatch.setattr(ExecutionEngine, "_find_module_ptr", interrupted)
    with pytest.raises(KeyboardInterrupt):
        compiles()
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    assert gc.isenabled()


def test_a_pool_that_was_left_compiles_no_more(folder):
    started = threading.Event()

    def work():
        started.set()
        waiting.abandoned.get().wait(60)
        compiles()

    with threads(1) as pool:
        future = pool.submit(work)
        started.wait()
    assert isinstance(future.exception(), CancelledError)
    assert compiles()


@pytest.mark.parametrize("terminal", [True, False])
def test_the_bar_counts_loops_in_a_terminal(folder, monkeypatch, terminal):
    screen = type("Screen", (io.StringIO,), {"isatty": lambda _: terminal})()
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(waiting, "_counted", itertools.count())
    assert [compiles(), compiles(), compiles(number=0.5)] == [True, False, True]
    shown = [f" {count} of about" in screen.getvalue() for count in range(3)]
    assert shown == [terminal, terminal, False]


def test_compile_leaves_nothing_for_any_image_to_compile():
    code = """
import gputext
from gputext.backends.numpy.caching import Cache
from gputext.cli import app

app(["compile"], standalone_mode=False)
Cache.load_overload = lambda self, types, _: print("missed", self._function.__qualname__, types)
for method in ("contrast", "classic"):
    for folder in ("cases", "reported"):
        assert list(gputext.detect_many(f"{folder}/images", method=method, on_error="raise"))
"""
    assert "missed" not in in_new_process(code)


@pytest.mark.skipif(sys.platform != "linux", reason="it asks glibc")
def test_only_the_command_changes_its_process():
    code = """
import contextlib, gc, multiprocessing, signal, threading
import numpy as np
from numba.core import event
import gputext.cli

def state():
    large = np.empty(24 << 20, np.uint8)
    blocks.append(large)  # freeing it would teach glibc
    # NumPy's advice on huge pages can cut the heap into several ranges.
    heap = [line.split()[0].split("-") for line in open("/proc/self/maps") if "[heap]" in line]
    start, end = int(heap[0][0], 16), int(heap[-1][1], 16)
    return (
        start <= large.ctypes.data < end, gc.isenabled(), signal.getsignal(signal.SIGINT),
        multiprocessing.get_start_method(allow_none=True), threading.active_count(),
        sum(map(len, event._registered.values())),
    )

blocks, usual = [], (False, True, signal.getsignal(signal.SIGINT), None, 1, 0)
list(gputext.detect_many([np.eye(9, dtype=np.uint8)], method="classic", progress=True))
assert state() == usual, state()
with contextlib.suppress(SystemExit):
    gputext.cli.main()
assert state()[0]
"""
    in_new_process(code)
