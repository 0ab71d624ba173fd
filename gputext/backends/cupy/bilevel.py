"""Makes black and white of an image of zeros and ones, in two launches and with no sync."""

import cupy
import numpy as np

from gputext.backends.columns import is_bilevel
from gputext.backends.cupy.launch import Kernels
from gputext.backends.cupy.steps import run
from gputext.tables import Array, Int

_A_THREAD = 32  # values

_kernels = Kernels("bilevel.cu")


def widened(values: Array) -> Array:
    """A copy of uint8 `values`, with 255 for all but 0 if they are `is_bilevel`."""
    flat = cupy.ascontiguousarray(values).reshape(-1)
    threads, counts, out = (
        -(-len(flat) // _A_THREAD),
        cupy.zeros(2, np.int64),
        cupy.empty_like(flat),
    )
    _kernels.per_row("count_values", threads, flat, len(flat), counts)
    run(_copy_widened, threads, threads, flat, counts, out)
    return out.reshape(values.shape)


def _copy_widened(row: Int, threads: Int, values: Array, counts: Array, out: Array) -> None:
    bilevel = is_bilevel(counts[0], counts[1])
    for at in range(row, len(values), threads):
        out[at] = np.uint8(255) if bilevel and values[at] != 0 else values[at]
