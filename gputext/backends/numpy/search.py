"""Finds the points in windows, through an index sorted by group, band of rows, and column."""

import numpy as np

from gputext.backends.numpy.jit import kernel
from gputext.tables import Array, Table

_BAND = 16


def within(windows: Table, points: Table) -> tuple[Array, Array]:
    if not len(points):
        return np.empty(0, np.int64), np.empty(0, np.int64)
    width, bands = int(points.x.max()) + 1, int(points.y.max()) // _BAND + 1
    key = (points.group * bands + points.y // _BAND) * width + points.x
    order = key.argsort()
    boxes = np.array([windows.group, windows.x0, windows.y0, windows.x1, windows.y1])
    room = 8 * len(windows)
    while True:
        pairs = np.empty((2, room), np.int64)
        count = _search(boxes, key[order], points.y[order], order, width, bands, pairs)
        if count <= room:
            return pairs[0, :count], pairs[1, :count]
        room = count


@kernel
def _search(
    windows: Array, key: Array, y: Array, order: Array, width: int, bands: int, pairs: Array
) -> int:
    """Count the pairs, and write as many as there is room for."""
    count = 0
    for window in range(windows.shape[1]):
        group, y0, y1 = windows[0, window], windows[2, window], windows[4, window]
        x0, x1 = max(windows[1, window], 0), min(windows[3, window], width)
        if group < 0 or x0 >= x1:
            continue
        for band in range(max(y0, 0) // _BAND, min((y1 - 1) // _BAND + 1, bands)):
            origin = (group * bands + band) * width
            at, span = 0, len(key)
            while span > 1:
                half = span >> 1
                at += half * (key[np.uint64(at + half - 1)] < origin + x0)
                span -= half
            at += key[at] < origin + x0
            while at < len(key) and key[at] < origin + x1:
                if y0 <= y[at] < y1:
                    if count < pairs.shape[1]:
                        pairs[0, count], pairs[1, count] = window, order[at]
                    count += 1
                at += 1
    return count
