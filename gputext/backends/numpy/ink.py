"""Measures the parts of the strips, and paints them back where they came from."""

import numpy as np

from gputext.backends.columns import Ink, Strip
from gputext.backends.numpy.jit import LANES, inner, kernel
from gputext.backends.numpy.regions import Runs
from gputext.backends.numpy.strips import Strips, source_of
from gputext.backends.numpy.windows import OR, box_filter, fill
from gputext.found import raster_starts
from gputext.tables import HUGE, Array, Row, Table

_KEPT, _STRAY = 1, 2
u8, u16, i64, u = np.uint8, np.uint16, np.int64, np.uint64


def measure_parts(strips: Strips, runs: Runs, count: int) -> Table:
    sums = np.zeros((count, len(Ink)), np.int64)
    sums[:, : Ink.x1] = HUGE
    _measure(*strips[1:-1], runs.layers.pixels, *runs[1:], sums)
    return sums


def paint_mask(strips: Strips, runs: Runs, kept: Array) -> Array:
    starts = raster_starts(strips.shapes.tolist())
    mask = np.zeros(starts[-1], bool)
    _paint_mask(*strips[:3], *runs[1:], kept, starts, mask)
    return mask


def paint_ink(strips: Strips, runs: Runs, kept: Array) -> Array:
    starts = raster_starts(strips.shapes.tolist())
    ink = np.full(starts[-1], 255, np.uint8)
    _, stride, _, height = strips.frames.T
    scratch = np.empty((3, (stride * (height + 2)).max(initial=0) + LANES), np.uint8)
    _paint_ink(*strips[:4], strips.shade, *runs[1:], kept, starts, ink, scratch)
    return ink


@kernel
def _measure(
    strips: Table,
    columns: Table,
    frames: Array,
    depth: Array,
    layers: Array,
    rows: Array,
    x0: Array,
    x1: Array,
    region: Array,
    sums: Table,
) -> None:
    row = 0
    for index in range(len(strips)):
        start, stride, _, height = frames[index]
        first, level = strips[index, Strip.first], strips[index, Strip.level]
        for y in range(height):
            origin = start + y * stride
            for run in range(u(rows[row]), u(rows[row + 1])):
                own, left, right = sums[u(region[run])], int(x0[run]), int(x1[run])
                _add_run(own, depth, layers, origin + left, origin + right, stride)
                for x in range(left, right, max(right - left - 1, 1) if level else 1):
                    across, down = source_of(columns[u(first + x)], y)
                    own[Ink.x0] = min(own[Ink.x0], across)
                    own[Ink.x1] = max(own[Ink.x1], across + 1)
                    own[Ink.y0], own[Ink.y1] = min(own[Ink.y0], down), max(own[Ink.y1], down + 1)
            row += 1


@inner
def _add_run(own: Row, depth: Array, layers: Array, start: int, end: int, stride: int) -> None:
    layer, at = layers[u(start)], start
    peak = total = tops = under_ink = over_ink = 0
    while at < end:  # runs are short, and a `for` would be prepared for long ones
        above, below = layers[u(at - stride)], layers[u(at + stride)]
        peak, total = max(peak, depth[u(at)]), total + depth[u(at)]
        tops += above != layer
        under_ink += (above != layer) & (above != 0)
        over_ink += (below != layer) & (below != 0)
        at += 1
    own[Ink.peak] = max(own[Ink.peak], peak)
    own[Ink.depth] += total
    own[Ink.tops] += tops
    own[Ink.under_ink] += under_ink
    own[Ink.over_ink] += over_ink


@kernel
def _paint_mask(
    shapes: Array,
    strips: Table,
    columns: Table,
    rows: Array,
    x0: Array,
    x1: Array,
    region: Array,
    kept: Array,
    starts: Array,
    mask: Array,
) -> None:
    row = 0
    for index in range(len(strips)):
        strip = strips[index]
        origin, width = starts[strip[Strip.image]], shapes[strip[Strip.image], 1]
        for y in range(strip[Strip.height]):
            for run in range(u(rows[row]), u(rows[row + 1])):
                if kept[u(region[run])]:
                    for x in range(x0[run], x1[run]):
                        across, down = source_of(columns[u(strip[Strip.first] + x)], y)
                        mask[u(origin + down * width + across)] = True
            row += 1


@kernel
def _paint_ink(
    shapes: Array,
    strips: Table,
    columns: Table,
    frames: Array,
    shade: Array,
    rows: Array,
    x0: Array,
    x1: Array,
    region: Array,
    kept: Array,
    starts: Array,
    ink: Array,
    scratch: Array,
) -> None:
    kinds, nearby, in_line = scratch[0], scratch[1], scratch[2]
    row = 0
    for index in range(len(strips)):
        strip = strips[index]
        start, stride, width, height = frames[index]
        fill(kinds, 0, width * height, 0)
        fill(in_line, 0, width, 0)
        for y in range(height):
            for run in range(u(rows[row]), u(rows[row + 1])):
                for x in range(x0[run], x1[run]):
                    kinds[u(y * width + x)] = _KEPT if kept[u(region[run])] else _STRAY
                    in_line[u(x)] |= kept[u(region[run])]
            row += 1
        _bridge(in_line, width, strip[Strip.bridge])
        wide = box_filter(kinds, width, width, height, i64(1), i64(1), OR, nearby)
        origin, across = starts[strip[Strip.image]], shapes[strip[Strip.image], 1]
        for y in range(height):
            tones = kinds[y * width :]
            _tone(strip, y, shade[start + y * stride :], nearby[y * wide :], in_line, tones)
            for x in range(width):
                if tones[u(x)]:
                    left, top = source_of(columns[u(strip[Strip.first] + x)], y)
                    at = u(origin + top * across + left)
                    ink[at] = min(ink[at], u8(~tones[u(x)]))


@inner
def _bridge(in_line: Array, width: int, bridge: int) -> None:
    after = -bridge
    for x in range(width):
        if in_line[u(x)]:
            if 0 < x - after < bridge:
                fill(in_line, after, x - after, 1)
            after = x + 1


@inner
def _tone(strip: Row, y: int, shade: Array, near: Array, in_line: Array, kinds: Array) -> None:
    """Replace the kind of each pixel of a row by how dark it is shown."""
    faint, gain = u8(strip[Strip.faint]), u16(strip[Strip.gain])
    in_core = strip[Strip.core0] <= y < strip[Strip.core1]
    for i in range(u(strip[Strip.width])):
        alone = in_core & (near[i] == 0) & (in_line[i] != 0) & (shade[i] >= faint)
        shown = ((kinds[i] != _STRAY) & (near[i] & u8(_KEPT) != 0)) | alone
        kinds[i] = u8(min(u16(u16(shade[i] * gain) >> 4), u16(255))) if shown else u8(0)
