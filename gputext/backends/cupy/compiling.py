"""Tells the user why the first use of a GPU is slow."""

import functools
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager

logger = logging.getLogger(__name__)


@contextmanager
def announced() -> Iterator[None]:
    """Say once if the block had to compile. CuPy gives no sign of that but a file in its cache."""
    before = _last_change()
    yield
    if before is None or _last_change() != before:
        _announce()


def _last_change() -> int | None:
    folder = os.environ.get("CUPY_CACHE_DIR") or os.path.expanduser("~/.cupy/kernel_cache")
    try:
        return os.stat(folder).st_mtime_ns
    except OSError:
        return None


@functools.cache
def _announce() -> None:
    logger.warning("Compiling gputext for this GPU. This may take minutes, the first time only.")
