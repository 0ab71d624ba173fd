"""Cuts each line out level, and tells its ink from its paper."""

from typing import NamedTuple

import numpy as np

from gputext.backends.numpy.jit import LANES, inner, kernel
from gputext.backends.numpy.planes import MARGIN, Planes, allocate
from gputext.backends.numpy.pyramid import Pyramid
from gputext.backends.numpy.regions import Runs
from gputext.backends.numpy.windows import MAX, MIN, fill, square_filter
from gputext.backends.plans import STRIP_FIELDS
from gputext.tables import Array, Table

_RULE = 2  # marks ink that may be a rule's, while the layer is made
i32, u = np.int32, np.uint64


class Strips(NamedTuple):
    images: Array  # the pyramid's frames, which have the images' sizes
    records: Array
    shade: Planes


def records_of(table: Table, names: tuple[str, ...]) -> Array:
    """A table's columns as an array of records, whose fields a loop reads by name."""
    rows = np.array([getattr(table, name) for name in names], np.int64).T.copy()
    return rows.view([(name, np.int64) for name in names])[:, 0]


def cut_strips(pyramid: Pyramid, table: Table) -> tuple[Strips, Planes]:
    records = records_of(table, STRIP_FIELDS)
    shade = allocate(table.width, table.height)
    layers = shade.blank()
    pad = 2 * np.maximum(table.paper_radius, table.ink_radius) + 2 * MARGIN
    scratch = np.empty((3, ((table.width + pad) * (table.height + pad)).max() + LANES), np.uint8)
    _sample(*pyramid.planes, pyramid.plan.channels, records, *shade)
    _shade(records, *shade, *scratch)
    _threshold(pyramid.planes.frames, records, *shade, layers.pixels, scratch[0])
    return Strips(pyramid.planes.frames, records, shade), layers


def measure_parts(strips: Strips, runs: Runs, count: int) -> Table:
    sums = np.zeros((3, count), np.int64)
    _measure(strips.records, *strips.shade, runs.layers.pixels, *runs[1:], *sums)
    return Table(inner=sums[0], peak=sums[1], tops=sums[2])


@inner
def first_row(strip: Array, column: int) -> int:
    """Where across the image the strip's first row lies, at one of its columns."""
    return strip.top + (strip.slope * (2 * (strip.left + column) + 1 - strip.pivot) + 1024 >> 11)


@kernel
def _sample(
    pixels: Array, frames: Array, channels: Array, strips: Array, out: Array, places: Array
) -> None:
    for index in range(len(strips)):
        strip = strips[index]
        start, stride, width, height = places[index]
        plane, coloured = strip.plane, channels[strip.plane] == 3
        along, across, rows = 1, frames[plane, 1], frames[plane, 3]
        if strip.vertical:
            along, across, rows = across, 1, frames[plane, 2]
        w0, w1, w2 = i32(strip.w0), i32(strip.w1 * coloured), i32(strip.w2 * coloured)
        offset = i32(strip.offset - 128 * (w1 + w2))
        grey = pixels[frames[plane, 0] + strip.left * along :]
        red = pixels[frames[plane + coloured, 0] + strip.left * along :]
        blue = pixels[frames[plane + 2 * coloured, 0] + strip.left * along :]
        for y in range(height):
            row = out[start + y * stride :]
            if strip.slope or strip.vertical:
                for column in range(width):
                    v = min(max(first_row(strip, column) + y, 0), rows - 1)
                    at = u(v * across + column * along)
                    value = w0 * grey[at] + w1 * red[at] + w2 * blue[at] + offset
                    row[u(column)] = min(max(value >> 8, 0), 255)
            else:  # the same, in a form that compiles to vector instructions
                origin = u(min(max(strip.top + y, 0), rows - 1) * across)
                for x in range(u(width)):
                    at = origin + x
                    value = i32(w0 * grey[at] + w1 * red[at] + w2 * blue[at] + offset)
                    row[x] = min(max(i32(value >> 8), i32(0)), i32(255))


@kernel
def _shade(
    strips: Array, pixels: Array, places: Array, raised: Array, paper: Array, ink: Array
) -> None:
    """Replace each value by how far it lies from the paper towards the ink, from 0 to 255."""
    for index in range(len(strips)):
        strip = strips[index]
        start, stride, width, height = places[index]
        values, floor, dimming = pixels[start:], i32(strip.floor), i32(strip.dimming)
        lowest = i32(floor + 3 >> 2)
        wide = square_filter(values, stride, width, height, strip.paper_radius, MAX, raised)
        square_filter(raised, wide, width, height, strip.paper_radius, MIN, paper)
        ink_wide = square_filter(values, stride, width, height, strip.ink_radius, MIN, ink)
        for y in range(height):
            row, light, dark = values[y * stride :], paper[y * wide :], ink[y * ink_wide :]
            for x in range(u(width)):
                least = max(min(i32(i32(light[x] * dimming) >> 8), floor), lowest)
                span = np.float32(max(i32(np.uint8(light[x] - dark[x])), least))
                # Quotients this small round down in floats just as they do in integers.
                row[x] = i32(np.float32(np.uint8(light[x] - row[x])) * np.float32(255) / span)


@inner
def _mark_rules(layers: Array, origin: int, width: int, length: int, columns: Array) -> None:
    for x in range(0, width, length):  # no stretch that is long enough lies between two of these
        left = right = x
        if layers[u(origin + x)] == 1:
            while layers[u(origin + left - 1)]:
                left -= 1
            while layers[u(origin + right)]:
                right += 1
        for k in range(left, right if right - left >= length else left):
            layers[u(origin + k)] = _RULE
            columns[u(k)] |= _RULE


@kernel
def _threshold(
    frames: Array, strips: Array, shade: Array, places: Array, layers: Array, columns: Array
) -> None:
    for index in range(len(strips)):
        strip = strips[index]
        start, stride, width, height = places[index]
        values, out, threshold = shade[start:], layers[start:], np.uint8(strip.threshold)
        rows = frames[strip.plane, 2 if strip.vertical else 3]
        ends = first_row(strip, 0), first_row(strip, width - 1)
        inside = min(ends[0], ends[1]) >= 0 and max(ends[0], ends[1]) + height <= rows
        for x in range(0 if inside else width):  # what lies outside the image is no ink
            top = first_row(strip, x)
            for y in range(min(-top, height)):
                values[u(y * stride + x)] = 0
            for y in range(max(rows - top, 0), height):
                values[u(y * stride + x)] = 0
        for i in range(u(stride * height)):
            out[i] = values[i] >= threshold

        fill(columns, 0, width, 1)  # 1 where a column is all ink, and _RULE where it has a rule
        for y in range(height):
            row = out[y * stride :]
            for i in range(u(width)):
                columns[i] &= row[i] | np.uint8(_RULE)
            if not strip.band0 <= y < strip.rule_from:
                _mark_rules(layers, start + y * stride, width, strip.rule_length, columns)
        for x in range(width):
            y = 0 if columns[u(x)] else height
            while y < height:
                end, crossed = y, False
                if columns[u(x)] & 1:
                    end = height
                else:
                    while out[u(end * stride + x)] == _RULE:
                        end += 1
                    before = layers[u(start + (y - 1) * stride + x)]
                    crossed = before == 1 and out[u(end * stride + x)] == 1
                for k in range(y, end):
                    out[u(k * stride + x)] = crossed
                    values[u(k * stride + x)] *= crossed
                y = end + 1


@kernel
def _measure(
    strips: Array,
    shade: Array,
    places: Array,
    layers: Array,
    rows: Array,
    x0: Array,
    x1: Array,
    region: Array,
    inner: Array,
    peak: Array,
    tops: Array,
) -> None:
    row = 0
    for index in range(len(strips)):
        start, stride, _, height = places[index]
        for y in range(height):
            origin = start + y * stride
            in_band = strips[index].band0 <= y < strips[index].band1
            for run in range(u(rows[row]), u(rows[row + 1])):
                r, darkest, bare = u(region[run]), 0, 0
                for at in range(origin + x0[run], origin + x1[run]):
                    darkest = max(darkest, shade[u(at)])
                    bare += layers[u(at - stride)] == 0
                inner[r] += (x1[run] - x0[run]) * in_band
                peak[r] = max(peak[r], darkest)
                tops[r] += bare
            row += 1
