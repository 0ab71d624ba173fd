"""Compiles a step into a loop over its rows."""

import functools
import threading
from collections.abc import Callable
from types import FunctionType
from typing import Any

from numba.extending import register_jitable

from gputext.backends.numpy.caching import used_by
from gputext.backends.numpy.jit import OPTIONS, kernel
from gputext.tables import Arguments, Int

_loops: dict[Callable[..., None], Any] = {}
_lock = threading.Lock()


def run(step: Callable[[Int, *Arguments], None], count: int, *arguments: *Arguments) -> None:
    if count:
        (_loops.get(step) or _compiled(step))(count, *arguments)


def _compiled(step: Callable[..., None]) -> Any:
    with _lock:
        return _loops.setdefault(step, _loop_of(step))


def _each_row(count: int, *arguments: Any) -> None:
    for row in range(count):
        step(row, *arguments)  # type: ignore[name-defined]  # noqa: F821


def _loop_of(step: Callable[..., None]) -> Any:
    """A copy of `_each_row` that calls this step, and is cached under its name."""
    _register(step)
    loop = FunctionType(_each_row.__code__, {"step": step, "__name__": __name__})
    loop.__qualname__ = f"{step.__module__}.{step.__name__}"
    return kernel(loop)


@functools.cache
def _register(function: Callable[..., Any]) -> None:
    """Let compiled code call a plain function, and all that it calls."""
    register_jitable(forceinline=True, **OPTIONS)(function)
    for used in used_by(function).values():
        if isinstance(used, FunctionType):
            _register(used)
