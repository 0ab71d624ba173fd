"""Sums what lies on either side of each region's outline."""

import numpy as np

from gputext.backends.numpy.jit import LANES, equal_lanes, first_lanes, kernel, lowest_bit
from gputext.backends.numpy.pyramid import Pyramid
from gputext.backends.numpy.regions import Runs
from gputext.tables import Array, Table

COLUMNS = ("edges", "open", "step", "step2", "inside2", "outside2", "own_inside", "own_outside",
    "ink0", "ink1", "ink2", "paper0", "paper1", "paper2", "sides")
u = np.uint64


def measure(pyramid: Pyramid, runs: Runs, wanted: Array) -> Table:
    slot = wanted.cumsum() * wanted - 1
    sums = np.zeros((np.count_nonzero(wanted), len(COLUMNS)), np.int64)
    plan = pyramid.plan
    _sum(*pyramid.planes, plan.channel, plan.channels, runs.layers.pixels, *runs[1:], slot, sums)
    return Table(**dict(zip(COLUMNS, sums.T, strict=True)))


@kernel
def _sum(pixels, frames, channel, channels, layers, rows, x0, x1, region, slot, sums) -> None:
    row = 0
    for plane in range(len(frames)):
        start, stride, width, height = frames[plane]
        grey = plane - channel[plane]
        for y in range(height):
            origin = start + y * stride
            for run in range(rows[row], rows[row + 1]):
                r = slot[u(region[u(run)])]
                if r < 0:
                    continue
                left, right = origin + x0[u(run)], origin + x1[u(run)]
                layer = layers[u(left)]
                flip = 0 if layer == 1 else 255
                for side in range(4):
                    if side == 0:
                        d, first, last, inside = -1, left, left + 1, left > origin
                    elif side == 1:
                        d, first, last, inside = 1, right - 1, right, right < origin + width
                    elif side == 2:
                        d, first, last, inside = -stride, left, right, y > 0
                    else:
                        d, first, last, inside = stride, left, right, y < height - 1
                    if not inside:
                        continue
                    for at in range(first, last):
                        beyond = layers[u(at + d)]
                        if beyond == layer:
                            continue
                        i = at - d if pixels[u(at - d)] ^ flip < pixels[u(at)] ^ flip else at
                        o = at + 2 * d if pixels[u(at + 2 * d)] ^ flip > pixels[u(at + d)] ^ flip else at + d
                        ink, paper = np.int64(pixels[u(i)] ^ flip), np.int64(pixels[u(o)] ^ flip)
                        step = max(paper - ink, 0)
                        sums[u(r), 0] += 1
                        sums[u(r), 1] += beyond == 0
                        sums[u(r), 2] += step
                        sums[u(r), 3] += step * step
                        sums[u(r), 4] += ink * ink
                        sums[u(r), 5] += paper * paper
                        sums[u(r), 6] += ink
                        sums[u(r), 7] += paper
                        sums[u(r), 14] += side < 2
                        for c in range(channels[plane]):
                            shift = frames[grey + c, 0] - start
                            sums[u(r), 8 + c] += pixels[u(i + shift)] - (128 if c else 0)
                            sums[u(r), 11 + c] += pixels[u(o + shift)] - (128 if c else 0)
            row += 1
