"""Finds the points in windows, through an index sorted by group, band of rows, and column."""

import cupy
import numpy as np

from gputext.backends.cupy.launch import Kernels
from gputext.tables import Array, Table

_BAND = 16

_kernels = Kernels("search.cu")


def within(windows: Table, points: Table) -> tuple[Array, Array]:
    if not len(points) or not len(windows):
        return cupy.empty(0, np.int64), cupy.empty(0, np.int64)
    width, bands = points.x.max() + 1, points.y.max() // _BAND + 1
    key = (points.group * bands + points.y // _BAND) * width + points.x
    order = key.argsort()
    boxes = cupy.stack([windows.group, windows.x0, windows.y0, windows.x1, windows.y1], 1)
    index = boxes, len(points), key.take(order), points.y.take(order), order, width, bands, _BAND

    counts = cupy.empty(len(windows), np.int64)
    _kernels.per_row("search_points", len(windows), *index, counts, 0, 0)
    ends = counts.cumsum()
    window, point = cupy.empty((2, int(ends[-1])), np.int64)
    _kernels.per_row("search_points", len(windows), *index, ends, window, point)
    return window, point
