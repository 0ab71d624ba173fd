"""Makes black and white of an image of zeros and ones, in two launches and with no sync."""

import cupy
import numpy as np

from gputext.backends.cupy.launch import Kernels
from gputext.tables import Array

_A_THREAD = 32  # values

_kernels = Kernels("bilevel.cu")


def widened(values: Array, most_strays: int) -> Array:
    """A copy of uint8 `values`. If most that are not 0 are 1, and all but a few, they are 255."""
    values = cupy.ascontiguousarray(values)
    threads = -(-values.size // _A_THREAD)
    counts, out = cupy.zeros(2, np.int64), cupy.empty_like(values)
    _kernels.per_row("count_values", threads, values, values.size, counts)
    _kernels.per_row("copy_widened", threads, values, values.size, counts, most_strays, out)
    return out
