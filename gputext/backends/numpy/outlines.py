"""Sums what lies on either side of the regions' outlines, and beside their lines."""

import numpy as np

from gputext.backends.numpy.jit import LANES, equal_lanes, first_lanes, inner, kernel, lowest_bit
from gputext.backends.numpy.pyramid import Pyramid
from gputext.backends.numpy.regions import Runs
from gputext.backends.plans import DARK, MARGIN_FIELDS, MARGIN_SAMPLES, OUTLINE_SUMS
from gputext.tables import Array, Table

_EDGES, _SIDES, _RIM, _STEP, _STEP2, _SHARP, _INSIDE, _INSIDE2, _OUTSIDE, _OUTSIDE2 = range(10)
_INK, _PAPER, _TINT2 = 10, 13, 16
i64, u = np.int64, np.uint64


def side_steps(pyramid: Pyramid, runs: Runs, count: int) -> Table:
    sums = np.zeros((count, 3), np.int64)
    _sum_sides(*pyramid.planes, runs.layers.pixels, *runs[1:], sums)
    return Table(sides=sums[:, 0], step=sums[:, 1], step2=sums[:, 2])


def outline_sums(pyramid: Pyramid, runs: Runs, count: int, rows: Array) -> Table:
    slot = np.full(count, -1, np.int32)
    slot[rows] = np.arange(len(rows))
    sums, plan = np.zeros((len(rows), len(OUTLINE_SUMS)), np.int64), pyramid.plan
    found = np.empty((2, 2 * int(plan.width.max()) + 2), np.int64)
    _sum(
        *pyramid.planes,
        plan.channel,
        plan.channels,
        runs.layers.pixels,
        *runs[1:],
        slot,
        sums,
        *found,
    )
    return Table(**dict(zip(OUTLINE_SUMS, sums.T.copy(), strict=True)))


def margins(pyramid: Pyramid, bands: Table) -> Table:
    fields = np.array([getattr(bands, name) for name in MARGIN_FIELDS], np.int64)
    sums = np.zeros((2, len(bands)), np.int64)
    _sum_margins(*pyramid.planes, pyramid.plan.level, pyramid.plan.channels, fields, sums)
    return Table(across=sums[0], along=sums[1])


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
                flip = 0 if layers[u(first)] == DARK else 255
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
    edge_at: Array,
    outwards: Array,
) -> None:
    row = 0
    for plane in range(len(frames)):
        start, stride, width, height = frames[plane]
        coloured = channels[plane] == 3
        grey = plane - channel[plane]
        to_grey = frames[grey, 0] - start
        apart = frames[grey + coloured, 0] - frames[grey, 0]
        for y in range(height):
            origin = start + y * stride
            for run in range(u(rows[row]), u(rows[row + 1])):
                if slot[u(region[run])] < 0:
                    continue
                r, left, right = u(slot[u(region[run])]), origin + x0[run], origin + x1[run]
                # List the run's edges, so that one loop with no branches can sum them.
                edge_at[0], outwards[0] = left, -1
                count = i64(x0[run] > 0)
                edge_at[u(count)], outwards[u(count)] = right - 1, 1
                count += x1[run] < width
                sums[r, _SIDES] += count
                sums[r, _RIM] += 2 - count + (right - left) * (i64(y == 0) + i64(y == height - 1))
                for at in range(left, right, LANES):
                    lanes = first_lanes(right - at)
                    up = ~equal_lanes(layers, at, at - stride) & lanes * (y > 0)
                    down = ~equal_lanes(layers, at, at + stride) & lanes * (y < height - 1)
                    while up | down:
                        bits = up if up else down
                        edge_at[u(count)] = at + lowest_bit(bits)
                        outwards[u(count)] = -stride if up else stride
                        count += 1
                        up, down = (up & up - 1, down) if up else (up, down & down - 1)

                flip = 0 if layers[u(left)] == DARK else 255
                step = step2 = sharp = inside = inside2 = outside = outside2 = tint2 = 0
                ink0 = ink1 = ink2 = paper0 = paper1 = paper2 = 0
                for k in range(u(count)):
                    at, d = edge_at[k], outwards[k]
                    own, behind = pixels[u(at)] ^ flip, pixels[u(at - d)] ^ flip
                    near, far = pixels[u(at + d)] ^ flip, pixels[u(at + 2 * d)] ^ flip
                    ink, paper = min(own, behind), max(near, far)
                    beyond, rise = max(paper, pixels[u(at + 3 * d)] ^ flip), max(paper - ink, 0)
                    step, step2, sharp = step + rise, step2 + rise * rise, sharp + abs(near - own)
                    inside, inside2 = inside + ink, inside2 + ink * ink
                    outside, outside2 = outside + beyond, outside2 + beyond * beyond
                    i, o = at + to_grey - d * (behind < own), at + to_grey + d + d * (far > near)
                    ink0, paper0 = ink0 + pixels[u(i)], paper0 + pixels[u(o)]
                    if coloured:
                        red, blue = pixels[u(o + apart)] - 128, pixels[u(o + 2 * apart)] - 128
                        ink1 += pixels[u(i + apart)] - 128
                        ink2 += pixels[u(i + 2 * apart)] - 128
                        paper1, paper2 = paper1 + red, paper2 + blue
                        tint2 += red * red + blue * blue
                sums[r, _EDGES] += count
                sums[r, _STEP] += step
                sums[r, _STEP2] += step2
                sums[r, _SHARP] += sharp
                sums[r, _INSIDE] += inside
                sums[r, _INSIDE2] += inside2
                sums[r, _OUTSIDE] += outside
                sums[r, _OUTSIDE2] += outside2
                sums[r, _INK] += ink0
                sums[r, _INK + 1] += ink1
                sums[r, _INK + 2] += ink2
                sums[r, _PAPER] += paper0
                sums[r, _PAPER + 1] += paper1
                sums[r, _PAPER + 2] += paper2
                sums[r, _TINT2] += tint2
            row += 1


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
