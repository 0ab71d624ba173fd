"""What regions touch or lie near: the border, and each other."""

import numpy as np

from gputext.backends.numpy.jit import kernel
from gputext.backends.numpy.regions import Runs
from gputext.backends.numpy.sets import flatten, unite
from gputext.tables import Array, Table

u = np.uint64


def border_pixels(runs: Runs, count: int) -> Array:
    out = np.zeros(count, np.int64)
    _count_border(runs.layers.frames, *runs[1:], out)
    return out


def join_touching(runs: Runs, chosen: Array) -> Array:
    parent = np.arange(len(chosen))
    picked = np.empty(len(runs.region), np.uint32)
    _join_touching(runs.layers.frames, *runs[1:], chosen, picked, parent)
    return parent


def crowded(runs: Runs, chosen: Array, windows: Table) -> Array:
    height = runs.layers.frames[windows.plane, 3]
    top = runs.layers.frames[:, 3].cumsum()[windows.plane] - height
    y0, y1 = top + np.maximum(windows.y0, 0), top + np.minimum(windows.y1, height)
    out = np.zeros(len(windows), bool)
    _search_rows(*runs[1:], chosen, np.array([windows.region, windows.x0, y0, windows.x1, y1]), out)
    return out


@kernel
def _count_border(
    frames: Array, rows: Array, x0: Array, x1: Array, region: Array, out: Array
) -> None:
    row = 0
    for plane in range(len(frames)):
        width, height = frames[plane, 2], frames[plane, 3]
        for y in range(height):
            first, last = rows[row], rows[row + 1] - 1
            if y == 0 or y == height - 1:
                for run in range(first, last + 1):
                    out[region[run]] += x1[run] - x0[run]
            elif first <= last:
                out[region[first]] += x0[first] == 0
                out[region[last]] += x1[last] == width and width > 1
            row += 1


@kernel
def _join_touching(
    frames: Array,
    rows: Array,
    x0: Array,
    x1: Array,
    region: Array,
    chosen: Array,
    picked: Array,
    parent: Array,
) -> None:
    row = 0
    for plane in range(len(frames)):
        above = count = 0
        for _ in range(frames[plane, 3]):
            first = count
            for run in range(rows[row], rows[row + 1]):
                picked[u(count)] = run
                count += chosen[u(region[u(run)])]
            for at in range(first, count):
                this = picked[u(at)]
                own = np.int64(region[this])
                if at > first and x1[picked[u(at - 1)]] == x0[this]:
                    unite(parent, own, np.int64(region[picked[u(at - 1)]]))
                while above < first and x1[picked[u(above)]] < x0[this]:
                    above += 1
                other = above
                while other < first and x0[picked[u(other)]] <= x1[this]:
                    if region[picked[u(other)]] != own:
                        unite(parent, own, np.int64(region[picked[u(other)]]))
                    other += 1
            above = first
            row += 1
    flatten(parent)


@kernel
def _search_rows(
    rows: Array, x0: Array, x1: Array, region: Array, chosen: Array, windows: Array, out: Array
) -> None:
    for window in range(len(out)):
        own, left, right = windows[0, window], windows[1, window], windows[3, window]
        row = windows[2, window]
        while row < windows[4, window] and not out[window]:
            run, beyond = rows[row], rows[row + 1]
            while run < beyond:
                middle = (run + beyond) >> 1
                if x1[u(middle)] <= left:
                    run = middle + 1
                else:
                    beyond = middle
            while run < rows[row + 1] and x0[u(run)] < right:
                out[window] |= chosen[u(region[u(run)])] and region[u(run)] != own
                run += 1
            row += 1
