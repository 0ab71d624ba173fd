"""Picks a backend at first use, and remembers why."""

import functools
import logging
import os
from pathlib import Path
from typing import NamedTuple

from gputext.backends.cupy.probe import Probe, probe
from gputext.backends.protocol import Backend
from gputext.errors import BackendUnavailable, OptionError

NAMES = ("auto", "cupy", "numpy")
_VARIABLE = "GPUTEXT_BACKEND"

logger = logging.getLogger(__name__)


class BackendInfo(NamedTuple):
    """The backend's `name`, "cupy" or "numpy", and the `reason` for it."""

    name: str
    reason: str

    def __str__(self) -> str:
        return f"{self.name} ({self.reason})"


def backend_info() -> BackendInfo:
    """Say which backend `backend="auto"` stands for, and why.

    >>> backend_info().name in ("cupy", "numpy")
    True
    """
    name = _named_by_environment()
    if name == "auto":
        gpu = _gpu()
        return BackendInfo("cupy" if gpu.works else "numpy", gpu.finding)
    choose(name)
    return BackendInfo(name, f"{_VARIABLE} is {name}")


def choose(name: str = "auto") -> Backend:
    """The backend of this name. Only "auto" falls back on NumPy."""
    if name not in NAMES:
        raise OptionError(f"backend must be one of {', '.join(NAMES)}, not {name!r}")
    if name == "auto":
        name = _named_by_environment()
    if name == "auto":
        name = "cupy" if _gpu().works else "numpy"
        if name == "numpy":
            _warn_of_idle_gpu()
    if name == "numpy":
        from gputext.backends.numpy import NumpyBackend

        return NumpyBackend()
    if not _gpu().works:
        raise BackendUnavailable(f"the cupy backend cannot run: {_gpu().finding}")
    from gputext.backends.cupy.backend import CupyBackend

    return CupyBackend()


def _named_by_environment() -> str:
    name = os.environ.get(_VARIABLE) or "auto"
    if name not in NAMES:
        raise BackendUnavailable(f"{_VARIABLE} must be one of {', '.join(NAMES)}, not {name!r}")
    return name


@functools.cache
def _gpu() -> Probe:
    return probe()


@functools.cache
def _warn_of_idle_gpu() -> None:
    if _gpu().seen or any(Path("/dev").glob("nvidia[0-9]*")):
        logger.warning("There is a GPU, but gputext will use the CPU: %s", _gpu().finding)
