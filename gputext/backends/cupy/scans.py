"""Running sums, in two launches however many the rows are."""

from typing import Any

import cupy
import numpy as np

from gputext.backends.cupy.columns import THREADS
from gputext.backends.cupy.launch import Kernels
from gputext.backends.cupy.transfers import download
from gputext.tables import Array

_SHORTEST_STRETCH = 8
_MOST_BLOCKS = THREADS  # so that a block's threads fetch all the blocks' totals at once

_kernels = Kernels("scans.cu")


class _Stretches:
    def __init__(self, values: Array, dtype: Any) -> None:
        self._values = cupy.ascontiguousarray(values, dtype)
        self._length = max(-(-len(values) // (_MOST_BLOCKS * THREADS)), _SHORTEST_STRETCH)
        self.blocks = max(-(-len(values) // (self._length * THREADS)), 1)
        self._totals = cupy.zeros(self.blocks, np.int64)

    def fields(self) -> tuple[Any, ...]:
        return self._values, len(self._values), self._length, self._totals


def starts(sizes: Array) -> Array:
    stretches, out = _Stretches(sizes, np.int64), cupy.empty(len(sizes) + 1, np.int64)
    _kernels.per_block("add_sizes", stretches.blocks, stretches)
    _kernels.per_block("write_starts", stretches.blocks, stretches, out)
    return out


def chosen(*flags: Array) -> list[Array]:
    rows, counts = [cupy.empty(len(each), np.int64) for each in flags], cupy.empty(len(flags), int)
    for index, each in enumerate(flags):
        stretches = _Stretches(each, bool)
        _kernels.per_block("add_flags", stretches.blocks, stretches)
        _kernels.per_block("write_chosen", stretches.blocks, stretches, rows[index], counts[index:])
    return [own[:count] for own, count in zip(rows, download([counts])[0].tolist(), strict=True)]
