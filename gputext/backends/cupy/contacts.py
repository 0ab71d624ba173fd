"""What regions touch or lie near: the border, and each other."""

from collections.abc import Callable

import cupy
import numpy as np

from gputext.backends.cupy.launch import Kernels
from gputext.backends.cupy.regions import Labels
from gputext.backends.cupy.sets import roots
from gputext.tables import Array, Table

_kernels = Kernels("contacts.cu")


def border_pixels(labels: Labels, count: int) -> Array:
    out = cupy.zeros(count, np.int64)
    _kernels.per_block("count_border", len(labels.layers.frames), labels, out)
    return out


def touching(labels: Labels, count: int) -> Callable[[Array], Array]:
    # Listing the contacts would cost a sync, and a pass over the pixels is cheap here.
    def join_chosen(chosen: Array) -> Array:
        parent = cupy.arange(count)
        _kernels.per_pixel("unite_touching", labels, chosen, parent)
        return roots(parent)

    return join_chosen


def crowded(labels: Labels, chosen: Array, windows: Table) -> Array:
    out = cupy.zeros(len(windows), bool)
    columns = [windows.plane, windows.region, windows.x0, windows.y0, windows.x1, windows.y1]
    _kernels.per_block("search_windows", len(windows), labels, chosen, cupy.stack(columns, 1), out)
    return out
