"""What regions touch or lie near: the border, and each other."""

from collections.abc import Callable

import numpy as np

from gputext.backends.columns import Window
from gputext.backends.numpy.jit import inner, kernel
from gputext.backends.numpy.regions import Runs
from gputext.backends.numpy.sets import flatten, starts, unite
from gputext.backends.numpy.vectors import LANES, bits, load
from gputext.backends.numpy.words import first_bits
from gputext.tables import Array


def border_pixels(runs: Runs, count: int) -> Array:
    out = np.zeros(count, np.int64)
    _count_border(runs.layers.frames, *runs[1:], out)
    return out


def touching(runs: Runs, count: int) -> Callable[[Array], Array]:
    # A run averages at most 4 contacts to its left and above. Memory left untouched costs nothing.
    pairs = np.empty((4 * len(runs.region), 2), np.int32)
    recent = np.full((count, 2), -1, np.int32)
    pairs = pairs[: _find_contacts(*runs.layers, *runs[1:], recent, pairs)].copy()

    def join_chosen(chosen: Array) -> Array:
        parent = np.arange(count)
        _join_chosen(pairs, chosen, parent)
        return parent

    return join_chosen


def crowded(runs: Runs, chosen: Array, windows: Array) -> Array:
    heights, out = runs.layers.frames[:, 3], np.zeros(len(windows), bool)
    _search_rows(*runs[1:], starts(heights), chosen, windows, out)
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


@inner
def _note(a: int, b: int, recent: Array, pairs: Array, count: int) -> int:
    """Add a pair, unless it is one of the last two that its later region was in."""
    low, high = min(a, b), max(a, b)
    if (low == high) | (recent[high, 0] == low) | (recent[high, 1] == low):
        return count
    recent[high, 0], recent[high, 1] = low, recent[high, 0]
    pairs[count, 0], pairs[count, 1] = low, high
    return count + 1


@inner
def _has_contact(pixels: Array, origin: int, stride: int, width: int) -> bool:
    """Whether two layers meet in a row, or between it and the row above."""
    for x in range(0, width, LANES):
        own, met = load(pixels, origin + x, LANES), 0
        for step in (1, stride - 1, stride, stride + 1):
            other = load(pixels, origin + x - step, LANES)
            met |= bits((own != 0) & (other != 0) & (other != own))
        if met & first_bits(width - x):
            return True
    return False


@kernel
def _find_contacts(
    pixels: Array,
    frames: Array,
    rows: Array,
    x0: Array,
    x1: Array,
    region: Array,
    recent: Array,
    pairs: Array,
) -> np.int64:
    row, count = 0, np.int64(0)
    for plane in range(len(frames)):
        start, stride, width, height = frames[plane]
        for y in range(height):
            first = rows[row]
            above = rows[row - 1] if y else first
            end = (
                rows[row + 1] if _has_contact(pixels, start + y * stride, stride, width) else first
            )
            for run in range(first, end):
                own = region[run]
                if run > first and x1[run - 1] == x0[run]:
                    count = _note(own, region[run - 1], recent, pairs, count)
                while above < first and x1[above] < x0[run]:
                    above += 1
                other = above
                while other < first and x0[other] <= x1[run]:
                    count = _note(own, region[other], recent, pairs, count)
                    other += 1
            row += 1
    return count


@kernel
def _join_chosen(pairs: Array, chosen: Array, parent: Array) -> None:
    for pair in range(len(pairs)):
        a, b = np.int64(pairs[pair, 0]), np.int64(pairs[pair, 1])
        if chosen[a] & chosen[b]:
            unite(parent, a, b)
    flatten(parent)


@kernel
def _search_rows(
    rows: Array,
    x0: Array,
    x1: Array,
    region: Array,
    tops: Array,
    chosen: Array,
    windows: Array,
    out: Array,
) -> None:
    """`tops` has the first of `rows` of each plane."""
    for window in range(len(out)):
        plane, own = windows[window, Window.plane], windows[window, Window.region]
        left, right = windows[window, Window.x0], windows[window, Window.x1]
        row = tops[plane] + max(windows[window, Window.y0], 0)
        end = min(tops[plane] + windows[window, Window.y1], tops[plane + 1])
        while row < end and not out[window]:
            run, beyond = rows[row], rows[row + 1]
            while run < beyond:
                middle = (run + beyond) >> 1
                if x1[middle] <= left:
                    run = middle + 1
                else:
                    beyond = middle
            while run < rows[row + 1] and x0[run] < right:
                out[window] |= chosen[region[run]] and region[run] != own
                run += 1
            row += 1
