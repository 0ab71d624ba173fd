"""Paints the strips' ink back where it came from."""

from collections.abc import Sequence

import numpy as np

from gputext.backends.numpy.jit import LANES, inner, kernel
from gputext.backends.numpy.regions import Runs
from gputext.backends.numpy.strips import Strips, first_row, records_of
from gputext.backends.numpy.windows import OR, fill, square_filter
from gputext.backends.plans import PAINT_FIELDS, WHOLE
from gputext.found import raster_starts
from gputext.tables import HUGE, Array, Table

_KEPT, _STRAY = 1, 2
u8, u16, u = np.uint8, np.uint16, np.uint64


def paint_parts(
    strips: Strips, runs: Runs, fate: Array, shapes: Sequence[tuple[int, int]]
) -> tuple[Array, Table]:
    starts = raster_starts(shapes)
    mask = np.zeros(starts[-1], bool)
    boxes = np.zeros((4, len(fate)), np.int64)
    boxes[:2] = HUGE
    _paint(strips.images, strips.records, strips.shade.frames, *runs[1:], fate, starts, mask, boxes)
    return mask, Table(x0=boxes[0], y0=boxes[1], x1=boxes[2], y1=boxes[3])


def paint_ink(
    strips: Strips,
    runs: Runs,
    fate: Array,
    shapes: Sequence[tuple[int, int]],
    style: Table,
) -> Array:
    starts = raster_starts(shapes)
    ink = np.full(starts[-1], 255, np.uint8)
    _, stride, _, height = strips.shade.frames.T
    scratch = np.empty((3, (stride * (height + 2)).max() + LANES), np.uint8)
    styles = records_of(style, PAINT_FIELDS)
    _ink(*strips[:2], styles, *strips.shade, *runs[1:], fate, starts, ink, *scratch)
    return ink


@inner
def _steps(frames: Array, strip: Array) -> tuple[int, int]:
    """How far apart in a raster are neighbours along the strip, and across it."""
    width = frames[strip.plane, 2]
    return (width, 1) if strip.vertical else (1, width)


@kernel
def _paint(
    frames: Array,
    strips: Array,
    places: Array,
    rows: Array,
    x0: Array,
    x1: Array,
    region: Array,
    fate: Array,
    starts: Array,
    mask: Array,
    boxes: Array,
) -> None:
    row = 0
    for index in range(len(strips)):
        strip = strips[index]
        along, across = _steps(frames, strip)
        origin = starts[strip.image] + strip.left * along
        a, b = u(strip.vertical), u(1 - strip.vertical)
        for y in range(places[index, 3]):
            in_band = strip.band0 <= y < strip.band1
            for run in range(u(rows[row]), u(rows[row + 1])):
                r, left, right = u(region[run]), np.int64(x0[run]), np.int64(x1[run])
                if fate[r] + in_band < WHOLE:
                    continue
                first, last = first_row(strip, left) + y, first_row(strip, right - 1) + y
                boxes[a, r] = min(boxes[a, r], strip.left + left)
                boxes[b, r] = min(boxes[b, r], first, last)
                boxes[a + u(2), r] = max(boxes[a + u(2), r], strip.left + right)
                boxes[b + u(2), r] = max(boxes[b + u(2), r], first + 1, last + 1)
                for x in range(left, right):
                    mask[u(origin + x * along + (first_row(strip, x) + y) * across)] = True
            row += 1


@kernel
def _ink(
    frames: Array,
    strips: Array,
    styles: Array,
    shade: Array,
    places: Array,
    rows: Array,
    x0: Array,
    x1: Array,
    region: Array,
    fate: Array,
    starts: Array,
    ink: Array,
    kinds: Array,
    nearby: Array,
    in_line: Array,
) -> None:
    row = 0
    for index in range(len(strips)):
        strip, style = strips[index], styles[index]
        start, stride, width, height = places[index]
        fill(kinds, 0, width * height, 0)
        fill(in_line, 0, width, 0)
        for y in range(height):
            in_band = strip.band0 <= y < strip.band1
            for run in range(u(rows[row]), u(rows[row + 1])):
                kept = fate[u(region[run])] + in_band >= WHOLE
                for x in range(x0[run], x1[run]):
                    kinds[u(y * width + x)] = _KEPT if kept else _STRAY
                    in_line[u(x)] |= kept
            row += 1
        after = -style.bridge
        for x in range(width):
            if in_line[u(x)]:
                if 0 < x - after < style.bridge:
                    fill(in_line, after, x - after, 1)
                after = x + 1

        wide = square_filter(kinds, width, width, height, np.int64(1), OR, nearby)
        along, across = _steps(frames, strip)
        origin = starts[strip.image] + strip.left * along
        faint, gain = u8(style.faint), u16(style.gain)
        for y in range(height):
            values, kind, near = shade[start + y * stride :], kinds[y * width :], nearby[y * wide :]
            between = style.faint0 <= y < style.faint1
            for i in range(u(width)):
                alone = between & (near[i] == 0) & (in_line[i] != 0) & (values[i] >= faint)
                shown = (kind[i] != _STRAY) & (near[i] & u8(_KEPT) != 0) | alone
                kind[i] = u8(min(u16(u16(values[i] * gain) >> 4), u16(255))) if shown else u8(0)
            if strip.slope or strip.vertical:
                for x in range(width):
                    if kind[u(x)]:
                        at = u(origin + x * along + (first_row(strip, x) + y) * across)
                        ink[at] = min(ink[at], u8(~kind[u(x)]))
            elif 0 <= strip.top + y < frames[strip.plane, 3]:  # the same, in vector instructions
                out = ink[origin + (strip.top + y) * across :]
                for i in range(u(width)):
                    out[i] = min(out[i], u8(~kind[i]))
