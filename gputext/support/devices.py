"""Keeping new arrays where the old ones lie: on the host, or on one of the GPUs."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from gputext.tables import Array, namespace, on_host


def device_of(array: Array) -> AbstractContextManager[Any]:
    """A context in which new arrays are made beside `array`."""
    return nullcontext() if isinstance(array, np.ndarray) else array.device


def beside(other: Array, array: Array) -> Array:
    """`array`, moved to where `other` lies."""
    with device_of(other):
        return namespace(other).asarray(array)


def as_array(values: Any) -> Array:
    """A caller's list or array, on the host."""
    return on_host(values) if hasattr(values, "__cuda_array_interface__") else np.asarray(values)
