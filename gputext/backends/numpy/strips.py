"""Cuts each line out level, tells its ink from its paper, and paints the ink back."""

from typing import NamedTuple

import numpy as np

from gputext.backends.numpy.jit import LANES, inner, kernel
from gputext.backends.numpy.planes import Planes, allocate
from gputext.backends.numpy.pyramid import Pyramid
from gputext.backends.numpy.regions import Runs
from gputext.backends.numpy.windows import MAX, MIN, copy, fill, slide
from gputext.found import raster_starts
from gputext.tables import HUGE, Array, Table

FIELDS = ("plane", "channels", "image", "vertical", "left", "top", "slope", "pivot", "w0", "w1", "w2", "offset",
  "paper_radius", "ink_radius", "floor", "threshold", "band0", "band1", "rule_length", "rule_from")
(PLANE, CHANNELS, IMAGE, VERTICAL, LEFT, TOP, SLOPE, PIVOT, W0, W1, W2, OFFSET,
  PAPER_RADIUS, INK_RADIUS, FLOOR, THRESHOLD, BAND0, BAND1, RULE_LENGTH, RULE_FROM) = range(len(FIELDS))
u = np.uint64


class Strips(NamedTuple):
    pyramid: Pyramid
    fields: Array
    shade: Planes


def cut(pyramid: Pyramid, strips: Table) -> tuple[Strips, Planes]:
    fields = np.array([getattr(strips, name) for name in FIELDS], np.int64).T.copy()
    shade = allocate(strips.width, strips.height)
    layers = shade.blank()
    pad = 2 * np.maximum(strips.paper_radius, strips.ink_radius)
    scratch = np.empty((3, ((strips.width + pad + 6) * (strips.height + pad)).max() + LANES), np.uint8)
    _sample(*pyramid.planes, fields, *shade)
    _shade(fields, *shade, *scratch)
    _threshold(pyramid.planes.frames, fields, *shade, layers.pixels, scratch[0])
    return Strips(pyramid, fields, shade), layers


def measure(strips: Strips, runs: Runs, count: int) -> Table:
    sums = np.zeros((count, 4), np.int64)
    _measure(strips.fields, *strips.shade, runs.layers.pixels, *runs[1:], sums)
    return Table(inner=sums[:, 0], peak=sums[:, 1], tops=sums[:, 2], shade=sums[:, 3])


def paint(strips: Strips, runs: Runs, state: Array, shapes, ink: bool) -> tuple[Array, Array, Table]:
    starts = raster_starts(shapes)
    mask = np.zeros(starts[-1], bool)
    grey = np.full(starts[-1] if ink else 0, 255, np.uint8)
    boxes = np.empty((len(state), 4), np.int64)
    boxes[:] = HUGE, HUGE, 0, 0
    _paint(strips.pyramid.planes.frames, strips.fields, *strips.shade, runs.layers.pixels, *runs[1:], state, starts, mask, grey, boxes)
    return mask, grey if ink else None, Table(x0=boxes[:, 0], y0=boxes[:, 1], x1=boxes[:, 2], y1=boxes[:, 3])


@inner
def _across(strip: Array, column: int) -> int:
    """Where in the image the strip's first row lies, at one of its columns."""
    return strip[TOP] + (strip[SLOPE] * (2 * (strip[LEFT] + column) + 1 - strip[PIVOT]) + 1024 >> 11)


@kernel
def _sample(pixels: Array, frames: Array, fields: Array, out: Array, places: Array) -> None:
    for index in range(len(fields)):
        strip = fields[index]
        start, stride, width, height = places[index]
        plane = strip[PLANE]
        step_u, step_v, rows = 1, frames[plane, 1], frames[plane, 3]
        if strip[VERTICAL]:
            step_u, step_v, rows = step_v, 1, frames[plane, 2]
        w0, w1, w2, offset = strip[W0], strip[W1], strip[W2], strip[OFFSET]
        coloured = strip[CHANNELS] == 3
        grey = pixels[frames[plane, 0] + strip[LEFT] * step_u :]
        red = pixels[frames[plane + coloured, 0] + strip[LEFT] * step_u :]
        blue = pixels[frames[plane + 2 * coloured, 0] + strip[LEFT] * step_u :]
        straight = strip[SLOPE] == 0 and not strip[VERTICAL]
        for y in range(height):
            row = out[start + y * stride :]
            if straight:
                origin = u(min(max(strip[TOP] + y, 0), rows - 1) * step_v)
                for x in range(u(width)):
                    at = origin + x
                    value = np.int32(w0 * grey[at] + w1 * red[at] + w2 * blue[at] + offset) >> 8
                    row[x] = min(max(np.int32(value), np.int32(0)), np.int32(255))
            else:
                for column in range(width):
                    at = u(min(max(_across(strip, column) + y, 0), rows - 1) * step_v + column * step_u)
                    value = (w0 * grey[at] + w1 * red[at] + w2 * blue[at] + offset) >> 8
                    row[u(column)] = min(max(value, 0), 255)


@inner
def _filter(source: Array, stride: int, width: int, height: int, radius: int, operation: int, out: Array) -> int:
    """The extreme of each square window, as far as it lies in the strip. Gives the new stride."""
    wide = width + 2 * radius
    size = wide * (height + 2 * radius)
    fill(out, 0, size, 255 if operation == MIN else 0)
    for y in range(height):
        copy(source, y * stride, out, (y + radius) * wide + radius, width)
    slide(out, size, wide, 2 * radius + 1, operation)
    slide(out, wide * height, 1, 2 * radius + 1, operation)
    return wide


@kernel
def _shade(fields: Array, pixels: Array, places: Array, raised: Array, paper: Array, ink: Array) -> None:
    """Replace each value by how far it lies from the paper towards the ink, from 0 to 255."""
    for index in range(len(fields)):
        strip = fields[index]
        start, stride, width, height = places[index]
        values, floor = pixels[start:], np.float32(strip[FLOOR])
        wide = _filter(values, stride, width, height, strip[PAPER_RADIUS], MAX, raised)
        _filter(raised, wide, width, height, strip[PAPER_RADIUS], MIN, paper)
        ink_wide = _filter(values, stride, width, height, strip[INK_RADIUS], MIN, ink)
        for y in range(height):
            row, light, dark = values[y * stride :], paper[y * wide :], ink[y * ink_wide :]
            for x in range(u(width)):
                # Quotients this small round down in floats just as they do in integers.
                span = max(np.float32(np.uint8(light[x] - dark[x])), floor)
                row[x] = np.int32(np.float32(np.uint8(light[x] - row[x])) * np.float32(255) / span)


@kernel
def _threshold(frames: Array, fields: Array, shade: Array, places: Array, layers: Array, whole: Array) -> None:
    for index in range(len(fields)):
        strip = fields[index]
        start, stride, width, height = places[index]
        rows = frames[strip[PLANE], 2 if strip[VERTICAL] else 3]
        threshold = np.uint8(strip[THRESHOLD])
        values, out = shade[start:], layers[start:]
        first, last = _across(strip, 0), _across(strip, width - 1)
        if min(first, last) < 0 or max(first, last) + height > rows:
            for x in range(width):
                top = _across(strip, x)
                for y in range(min(-top, height)):
                    values[u(y * stride + x)] = 0
                for y in range(max(rows - top, 0), height):
                    values[u(y * stride + x)] = 0
        for i in range(u(stride * height)):
            out[i] = values[i] >= threshold
        # Rules: 2 marks ink that is in a long level stretch outside the letters' bodies.
        for y in range(height):
            if strip[BAND0] <= y < strip[RULE_FROM]:
                continue
            row, length = out[y * stride :], 0
            for x in range(width + 1):
                if row[u(x)]:
                    length += 1
                    continue
                if length >= strip[RULE_LENGTH]:
                    fill(row, x - length, length, 2)
                length = 0
        fill(whole, 0, width, 1)
        for y in range(height):
            row = out[y * stride :]
            for x in range(u(width)):
                whole[x] &= row[x] != 0
        for x in range(width):
            y = 0
            while y < height:
                at = y * stride + x
                if whole[u(x)]:
                    out[u(at)] = values[u(at)] = 0
                elif out[u(at)] == 2:
                    end = y
                    while out[u(end * stride + x)] == 2:
                        end += 1
                    crossed = layers[u(start + at - stride)] == 1 and out[u(end * stride + x)] == 1
                    for k in range(y, end):
                        out[u(k * stride + x)] = crossed
                        values[u(k * stride + x)] *= crossed
                    y = end - 1
                y += 1


@kernel
def _measure(fields, shade, places, layers, rows, x0, x1, region, sums) -> None:
    row = 0
    for index in range(len(fields)):
        start, stride, width, height = places[index]
        for y in range(height):
            origin = start + y * stride
            inside = fields[index, BAND0] <= y < fields[index, BAND1]
            for run in range(rows[row], rows[row + 1]):
                r, peak, tops, total = u(region[u(run)]), 0, 0, 0
                for at in range(origin + x0[u(run)], origin + x1[u(run)]):
                    peak = max(peak, shade[u(at)])
                    total += shade[u(at)]
                    tops += layers[u(at - stride)] == 0
                sums[r, 0] += (x1[u(run)] - x0[u(run)]) * inside
                sums[r, 1] = max(sums[r, 1], peak)
                sums[r, 2] += tops
                sums[r, 3] += total
            row += 1


@kernel
def _paint(frames, fields, shade, places, layers, rows, x0, x1, region, state, starts, mask, ink, boxes) -> None:
    row = 0
    for index in range(len(fields)):
        strip = fields[index]
        start, stride, width, height = places[index]
        step_u, step_v, extent = 1, frames[strip[PLANE], 2], frames[strip[PLANE], 3]
        if strip[VERTICAL]:
            step_u, step_v, extent = step_v, 1, step_v
        base = starts[strip[IMAGE]] + strip[LEFT] * step_u
        for y in range(height):
            inside = strip[BAND0] <= y < strip[BAND1]
            for run in range(rows[row], rows[row + 1]):
                r, left, right = u(region[u(run)]), x0[u(run)], x1[u(run)]
                if state[r] + inside < 2:
                    continue
                first, last = _across(strip, left) + y, _across(strip, right - 1) + y
                along, across = (1, 0) if strip[VERTICAL] else (0, 1)
                boxes[r, along] = min(boxes[r, along], strip[LEFT] + left)
                boxes[r, along + 2] = max(boxes[r, along + 2], strip[LEFT] + right)
                boxes[r, across] = min(boxes[r, across], first, last)
                boxes[r, across + 2] = max(boxes[r, across + 2], first + 1, last + 1)
                for x in range(left, right):
                    mask[u(base + x * step_u + (_across(strip, x) + y) * step_v)] = True
                if len(ink):
                    for x in range(max(left - 1, 0), min(right + 1, width)):
                        top = _across(strip, x)
                        for k in range(y - 1, y + 2):
                            value = shade[u(start + k * stride + x)]
                            if value:
                                at = u(base + x * step_u + (top + k) * step_v)
                                ink[at] = min(ink[at], 255 - value)
            row += 1
