"""How the loops are compiled."""

import functools
import logging
from collections.abc import Callable
from typing import Any

import numba
from numba import extending
from numba.core import event

from gputext.backends.numpy.caching import keep_on_disk
from gputext.backends.numpy.lowering import Pipeline

logger = logging.getLogger(__name__)

# Numba's own annotations leave out some options, and count an intrinsic's first parameter.
_njit: Callable[..., Any] = numba.njit
intrinsic: Callable[..., Any] = extending.intrinsic(prefer_literal=True)

OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "pipeline_class": Pipeline,
    "_nrt": False,  # no loop allocates, so none needs to count references
}


@functools.cache
def _announce() -> None:
    logger.warning(
        "Compiling gputext for this CPU. This takes about a minute, the first time only."
    )


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a loop that Python calls, at first use, and keep the result on disk."""
    compiled = _njit(function, nogil=True, **OPTIONS)
    keep_on_disk(compiled)
    return compiled


# For loops that only other loops call: leaving out the Python wrapper halves the time to compile.
inner: Callable[..., Any] = _njit(no_cpython_wrapper=True, forceinline=True, **OPTIONS)


class _Announcer(event.Listener):
    """Numba raises this event only when the cache has nothing to offer."""

    def on_start(self, started: Any) -> None:
        if str(started.data["dispatcher"].py_func.__module__).startswith(__package__):
            _announce()

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
