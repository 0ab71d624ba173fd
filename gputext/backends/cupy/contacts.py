"""What regions touch or lie near: the border, and each other."""

from collections.abc import Callable

import cupy
import numpy as np

from gputext.backends.cupy.launch import Kernels
from gputext.backends.cupy.regions import Labels
from gputext.backends.cupy.sets import apart, roots
from gputext.tables import Array

_kernels = Kernels("canvas.cuh", "contacts.cu")


def border_pixels(labels: Labels, count: int) -> Array:
    out = cupy.zeros(count, np.int64)
    _kernels.per_block("count_border", len(labels.layers.sizes), labels, out)
    return out


def touching(labels: Labels, count: int) -> Callable[[Array], Array]:
    # Listing the contacts would cost a sync, and a pass over the pixels is cheap here.
    def join_chosen(chosen: Array) -> Array:
        sets = apart(count)
        _kernels.per_tile("unite_touching", labels, chosen, sets)
        return roots(sets)

    return join_chosen


def crowded(labels: Labels, chosen: Array, windows: Array) -> Array:
    out = cupy.zeros(len(windows), bool)
    _kernels.per_block("search_windows", len(windows), labels, chosen, windows, out)
    return out
