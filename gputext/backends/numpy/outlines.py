"""Sums what lies on either side of the regions' outlines, and beside their lines."""

import numpy as np

from gputext.backends.numpy.jit import LANES, equal_lanes, first_lanes, inner, kernel, lowest_bit
from gputext.backends.numpy.pyramid import Pyramid
from gputext.backends.numpy.regions import Runs
from gputext.backends.plans import DARK, MARGIN_FIELDS, MARGIN_SAMPLES, OUTLINE_SUMS
from gputext.tables import Array, Table

_EDGES, _SIDES, _RIM, _STEP, _STEP2, _SHARP, _INSIDE, _INSIDE2, _OUTSIDE, _OUTSIDE2 = range(10)
_INK, _PAPER, _TINT2 = 10, 13, 16
_UNROLLED = 3  # edges above and below a run that are noted, or passed over, with no branch
i64, u = np.int64, np.uint64


def side_steps(pyramid: Pyramid, runs: Runs, count: int) -> Table:
    sums = np.zeros((count, 3), np.int64)
    _sum_sides(*pyramid.planes, runs.layers.pixels, *runs[1:], sums)
    return Table(sides=sums[:, 0], step=sums[:, 1], step2=sums[:, 2])


def outline_sums(pyramid: Pyramid, runs: Runs, count: int, rows: Array) -> Table:
    slot = np.full(count, -1, np.int32)
    slot[rows] = np.arange(len(rows))
    sums, plan = np.zeros((len(rows), len(OUTLINE_SUMS)), np.int64), pyramid.plan
    widest = int(plan.width.max()) + 1
    _sum(
        *pyramid.planes,
        plan.channel,
        plan.channels,
        runs.layers.pixels,
        *runs[1:],
        slot,
        sums,
        np.empty(widest, np.int64),
        np.empty((4 * widest, 3), np.int64),
    )
    return Table(**dict(zip(OUTLINE_SUMS, sums.T.copy(), strict=True)))


def margins(pyramid: Pyramid, bands: Table) -> Table:
    fields = np.array([getattr(bands, name) for name in MARGIN_FIELDS], np.int64)
    sums = np.zeros((2, len(bands)), np.int64)
    _sum_margins(*pyramid.planes, pyramid.plan.level, pyramid.plan.channels, fields, sums)
    return Table(across=sums[0], along=sums[1])


@inner
def _flip(layer: int) -> int:
    """What inverts a light region's pixels. An `if` here would often be misguessed."""
    return DARK - layer & 255


@kernel
def _sum_sides(
    pixels: Array,
    frames: Array,
    layers: Array,
    rows: Array,
    x0: Array,
    x1: Array,
    region: Array,
    sums: Array,
) -> None:
    row = 0
    for plane in range(len(frames)):
        start, stride, width, height = frames[plane]
        for origin in range(start, start + height * stride, stride):
            for run in range(u(rows[row]), u(rows[row + 1])):
                first, last, r = origin + x0[run], origin + x1[run] - 1, u(region[run])
                flip = _flip(layers[u(first)])
                ink = min(pixels[u(first)] ^ flip, pixels[u(first + 1)] ^ flip)
                paper = max(pixels[u(first - 1)] ^ flip, pixels[u(first - 2)] ^ flip)
                left = max(paper - ink, 0) * (x0[run] > 0)
                ink = min(pixels[u(last)] ^ flip, pixels[u(last - 1)] ^ flip)
                paper = max(pixels[u(last + 1)] ^ flip, pixels[u(last + 2)] ^ flip)
                right = max(paper - ink, 0) * (x1[run] < width)
                sums[r, 0] += i64(x0[run] > 0) + i64(x1[run] < width)
                sums[r, 1] += left + right
                sums[r, 2] += left * left + right * right
            row += 1


@kernel
def _sum(
    pixels: Array,
    frames: Array,
    channel: Array,
    channels: Array,
    layers: Array,
    rows: Array,
    x0: Array,
    x1: Array,
    region: Array,
    slot: Array,
    sums: Array,
    chosen: Array,
    edges: Array,
) -> None:
    """List a row's runs, then their edges, then sum: a branch for each is often misguessed."""
    row = 0
    for plane in range(len(frames)):
        start, stride, width, height = frames[plane]
        coloured = channels[plane] == 3
        grey = plane - channel[plane]
        to_grey = frames[grey, 0] - start
        apart = frames[grey + coloured, 0] - frames[grey, 0]
        for y in range(height):
            origin, runs, count = start + y * stride, 0, 0
            for run in range(u(rows[row]), u(rows[row + 1])):
                chosen[u(runs)] = run
                runs += slot[u(region[run])] >= 0
            row += 1

            for k in range(u(runs)):
                own_run = u(chosen[k])
                r, left, right = (
                    slot[u(region[own_run])],
                    origin + x0[own_run],
                    origin + x1[own_run],
                )
                first, on_rim = count, i64(y == 0) + i64(y == height - 1)
                count = _note(edges, count, left, -1, r, left > origin)
                count = _note(edges, count, right - 1, 1, r, right < origin + width)
                sums[u(r), _SIDES] += count - first
                sums[u(r), _RIM] += 2 + first - count + (right - left) * on_rim
                for at in range(left, right, LANES):
                    lanes = first_lanes(right - at)
                    up = ~equal_lanes(layers, at, at - stride) & lanes * (y > 0)
                    down = ~equal_lanes(layers, at, at + stride) & lanes * (y < height - 1)
                    while True:
                        for _ in range(_UNROLLED):
                            count = _note(edges, count, at + lowest_bit(up), -stride, r, up != 0)
                            count = _note(edges, count, at + lowest_bit(down), stride, r, down != 0)
                            up, down = up & up - 1, down & down - 1
                        if not up | down:
                            break

            for k in range(u(count)):
                at, d, r = edges[k, 0], edges[k, 1], u(edges[k, 2])
                flip = _flip(layers[u(at)])
                own, behind = pixels[u(at)] ^ flip, pixels[u(at - d)] ^ flip
                near, far = pixels[u(at + d)] ^ flip, pixels[u(at + 2 * d)] ^ flip
                ink, paper = min(own, behind), max(near, far)
                beyond, rise = max(paper, pixels[u(at + 3 * d)] ^ flip), max(paper - ink, 0)
                i, o = at + to_grey - d * (behind < own), at + to_grey + d + d * (far > near)
                sums[r, _EDGES] += 1
                sums[r, _STEP] += rise
                sums[r, _STEP2] += rise * rise
                sums[r, _SHARP] += abs(near - own)
                sums[r, _INSIDE] += ink
                sums[r, _INSIDE2] += ink * ink
                sums[r, _OUTSIDE] += beyond
                sums[r, _OUTSIDE2] += beyond * beyond
                sums[r, _INK] += pixels[u(i)]
                sums[r, _PAPER] += pixels[u(o)]
                if coloured:
                    red, blue = pixels[u(o + apart)] - 128, pixels[u(o + 2 * apart)] - 128
                    sums[r, _INK + 1] += pixels[u(i + apart)] - 128
                    sums[r, _INK + 2] += pixels[u(i + 2 * apart)] - 128
                    sums[r, _PAPER + 1] += red
                    sums[r, _PAPER + 2] += blue
                    sums[r, _TINT2] += red * red + blue * blue


@inner
def _note(edges: Array, count: int, at: int, outwards: int, row: int, real: bool) -> int:
    edges[u(count), 0], edges[u(count), 1], edges[u(count), 2] = at, outwards, row
    return count + real


@inner
def _difference(a: tuple[int, int, int], b: tuple[int, int, int], most: int) -> int:
    return min(2 * (abs(a[0] - b[0]) + abs(a[1] - b[1]) + abs(a[2] - b[2])), most)


@kernel
def _sum_margins(
    pixels: Array, frames: Array, level: Array, channels: Array, fields: Array, sums: Array
) -> None:
    for band in range(fields.shape[1]):
        plane, vertical, u0, u1, above, below, slope, contrast = fields[:, band]
        start, stride, width, height = frames[plane]
        coloured, shift = channels[plane] == 3, level[plane]
        apart = frames[plane + coloured, 0] - start
        along, across, last_u, last_v = 1, stride, width - 1, height - 1
        if vertical:
            along, across, last_u, last_v = stride, 1, last_v, last_u
        upper = lower = i64(0), i64(0), i64(0)
        for k in range(MARGIN_SAMPLES):
            at = u0 + (u1 - u0) * (2 * k + 1) // (2 * MARGIN_SAMPLES)
            rise = slope * (2 * at - u0 - u1) + 1024 >> 11
            at = start + min(max(at >> shift, 0), last_u) * along
            i = at + min(max(above + rise >> shift, 0), last_v) * across
            j = at + min(max(below + rise >> shift, 0), last_v) * across
            a, b = (i64(pixels[u(i)]), i64(0), i64(0)), (i64(pixels[u(j)]), i64(0), i64(0))
            if coloured:
                a = a[0], i64(pixels[u(i + apart)]), i64(pixels[u(i + 2 * apart)])
                b = b[0], i64(pixels[u(j + apart)]), i64(pixels[u(j + 2 * apart)])
            sums[0, band] += _difference(a, b, contrast)
            if k:
                sums[1, band] += _difference(a, upper, contrast) + _difference(b, lower, contrast)
            upper, lower = a, b
