"""The wait while loops are compiled: the user sees it, and can end it."""

import contextlib
import functools
import itertools
import logging
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextvars import ContextVar
from typing import Any

from gputext.support.progress_bars import drawn

_USUAL_LOOPS = 100  # only for the bar: which loops an image needs is not known beforehand

# In a pool's threads: set once nobody waits for their work.
abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)

_counted = itertools.count()

logger = logging.getLogger(__name__)


@contextlib.contextmanager
def one_loop() -> Iterator[None]:
    """Around the compiling of a loop. The bar goes after each, as any may be the last."""
    if (event := abandoned.get()) and event.is_set():
        raise CancelledError
    _announce()
    done = next(_counted)
    with drawn(
        None if logger.isEnabledFor(logging.WARNING) else False,
        initial=done,
        total=max(_USUAL_LOOPS, done + 1),
        bar_format="Compiling |{bar}| {n} of about {total} loops",
        leave=False,
        position=0,  # under another bar, it would fill a notebook with empty lines
    ):
        yield


@functools.cache
def _announce() -> None:
    logger.warning("Compiling gputext for this CPU. This takes half a minute, the first time only.")


@contextlib.contextmanager
def interrupt_held() -> Iterator[None]:
    """Ctrl-C acts after the block. Within LLVM's calls to Python, its exception would be lost."""
    handler = signal.getsignal(signal.SIGINT)
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        yield
        return
    held: list[Any] = []
    signal.signal(signal.SIGINT, lambda *arguments: held.append(arguments))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if held:
            handler(*held[0])
