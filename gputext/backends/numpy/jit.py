"""How the loops are compiled."""

import contextlib
import gc
from collections.abc import Callable, Iterator
from typing import Any

import numba
from numba import extending

from gputext.backends import waiting
from gputext.backends.numpy.caching import Cache
from gputext.backends.numpy.passes import Pipeline

# Numba's own annotations leave out some options, and count an intrinsic's first parameter.
_njit: Callable[..., Any] = numba.njit
intrinsic: Callable[..., Any] = extending.intrinsic(prefer_literal=True)

OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "pipeline_class": Pipeline,
    "_nrt": False,  # no loop allocates, so none needs to count references
}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a loop that Python calls, at first use, and keep the result on disk."""
    loop = _njit(function, nogil=True, **OPTIONS)
    loop._cache = Cache(function)
    loop._compiler.compile = waiting.one_loop()(_collector_paused()(loop._compiler.compile))
    loop.compile = waiting.interrupt_held()(loop.compile)  # which also loads and saves
    return loop


# For loops that only other loops call. They are inlined, and have no machine code of their own.
inner: Callable[..., Any] = _njit(no_cpython_wrapper=True, forceinline=True, **OPTIONS)


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """Numba makes so many objects that searching them for garbage would add a tenth to its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
