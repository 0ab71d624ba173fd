"""Turns chosen regions back into pixels."""

import numpy as np

from gputext.backends.numpy.jit import kernel
from gputext.backends.numpy.regions import Runs
from gputext.found import raster_starts
from gputext.tables import Array, Table

u = np.uint64


def paint(runs: Runs, chosen: Array) -> Array:
    frames = runs.layers.frames
    starts = raster_starts(frames[:, 2:].tolist())
    mask = np.zeros(starts[-1], bool)
    _paint(frames, *runs[1:], chosen, starts, mask)
    return mask


def paint_halved(runs: Runs, chosen: Array, votes: int) -> tuple[Array, Table]:
    frames = runs.layers.frames
    starts = raster_starts((frames[:, 2:] // 2).tolist())
    mask = np.zeros(starts[-1], bool)
    parts = np.zeros((5, len(chosen)), np.int64)
    widest = frames[:, 2].max()
    tally, picked = np.zeros(widest, np.uint8), np.empty(2 * widest, np.uint32)
    _paint_halved(frames, *runs[1:], chosen, votes, tally, picked, starts, mask, parts)
    return mask, Table(**dict(zip(("x0", "y0", "x1", "y1", "area"), parts, strict=True)))


@kernel
def _paint(
    frames: Array,
    rows: Array,
    x0: Array,
    x1: Array,
    region: Array,
    chosen: Array,
    starts: Array,
    mask: Array,
) -> None:
    row = 0
    for plane in range(len(frames)):
        for y in range(frames[plane, 3]):
            origin = starts[plane] + y * frames[plane, 2]
            for run in range(rows[row], rows[row + 1]):
                if chosen[u(region[u(run)])]:
                    for at in range(origin + x0[u(run)], origin + x1[u(run)]):
                        mask[u(at)] = True
            row += 1


@kernel
def _paint_halved(
    frames: Array,
    rows: Array,
    x0: Array,
    x1: Array,
    region: Array,
    chosen: Array,
    votes: int,
    tally: Array,
    picked: Array,
    starts: Array,
    mask: Array,
    parts: Array,
) -> None:
    row = 0
    for plane in range(len(frames)):
        for y in range(frames[plane, 3] >> 1):
            origin, count = starts[plane] + y * (frames[plane, 2] >> 1), 0
            for run in range(rows[row], rows[row + 2]):
                picked[u(count)] = run
                count += chosen[u(region[u(run)])]
            for at in range(count):
                left, right = np.int64(x0[picked[at]]), np.int64(x1[picked[at]])
                x = left >> 1
                while 2 * x < right:
                    tally[u(x)] += min(2 * x + 2, right) - max(2 * x, left)
                    x += 1
            for at in range(count):
                x, area, left, right = np.int64(x0[picked[at]]) >> 1, 0, frames[plane, 2], 0
                while 2 * x < x1[picked[at]]:
                    if tally[u(x)] >= votes:
                        mask[u(origin + x)] = True
                        area, left, right = area + 1, min(left, x), x + 1
                    tally[u(x)] = 0  # so that the run below does not count the pixel again
                    x += 1
                if area:
                    r = u(region[picked[at]])
                    if not parts[4, r]:
                        parts[0, r], parts[1, r] = left, y
                    parts[0, r], parts[2, r] = min(parts[0, r], left), max(parts[2, r], right)
                    parts[3, r] = y + 1
                    parts[4, r] += area
            row += 2
