"""Measures the components of the crops, and paints them back where they came from."""

import numpy as np

from gputext.backends.columns import Crop, Ink
from gputext.backends.numpy.crops import Crops
from gputext.backends.numpy.cutting import source_of
from gputext.backends.numpy.jit import inner, kernel
from gputext.backends.numpy.regions import Runs
from gputext.backends.numpy.vectors import (
    LANES,
    bits,
    cast,
    counting,
    greatest,
    load,
    store,
    total,
    where,
)
from gputext.backends.numpy.windows import fill, store_first
from gputext.backends.numpy.words import count_bits, first_bits, lowest_bit, without_lowest
from gputext.found import raster_starts
from gputext.tables import HUGE, Array

_KEPT, _STRAY = 1, 2
_SHORT = 16  # lanes, which most runs fit in


def measure_ink(crops: Crops, runs: Runs, count: int) -> Array:
    sums = np.zeros((count, len(Ink)), np.int64)
    sums[:, : Ink.x1] = HUGE
    _measure(
        crops.table, crops.columns, crops.frames, crops.depth, runs.layers.pixels, *runs[1:], sums
    )
    return sums


def paint_mask(crops: Crops, runs: Runs, kept: Array) -> Array:
    starts = raster_starts(crops.shapes.tolist())
    mask = np.zeros(starts[-1] + LANES, np.uint8)
    _paint_mask(crops.shapes, crops.table, crops.columns, *runs[1:], kept, starts, mask)
    return mask[:-LANES].view(bool)


def paint_ink(crops: Crops, runs: Runs, kept: Array) -> Array:
    starts = raster_starts(crops.shapes.tolist())
    ink = np.full(starts[-1] + LANES, 255, np.uint8)
    _, stride, _, height = crops.frames.T
    scratch = np.empty((3, (stride * (height + 3)).max(initial=0) + LANES), np.uint8)
    places = crops.shapes, crops.table, crops.columns, crops.frames
    _paint_ink(*places, crops.shade, *runs[1:], kept, starts, ink, scratch)
    return ink[:-LANES]


@kernel
def _measure(
    crops: Array,
    columns: Array,
    frames: Array,
    depth: Array,
    layers: Array,
    rows: Array,
    x0: Array,
    x1: Array,
    region: Array,
    sums: Array,
) -> None:
    row = 0
    for index in range(len(crops)):
        start, stride, _, height = frames[index]
        first, level = crops[index, Crop.first], crops[index, Crop.level]
        for y in range(height):
            origin = start + y * stride
            for run in range(rows[row], rows[row + 1]):
                own, left, right = sums[region[run]], np.int64(x0[run]), np.int64(x1[run])
                _add_run(own, depth, layers, origin + left, origin + right, stride)
                _take_in(own, columns[first + left], y)
                _take_in(own, columns[first + right - 1], y)
                for x in range(left + 1, left if level else right - 1):
                    _take_in(own, columns[first + x], y)
            row += 1


@inner
def _take_in(own: Array, column: Array, y: int) -> None:
    across, down = source_of(column, y)
    own[Ink.x0], own[Ink.x1] = min(own[Ink.x0], across), max(own[Ink.x1], across + 1)
    own[Ink.y0], own[Ink.y1] = min(own[Ink.y0], down), max(own[Ink.y1], down + 1)


@inner
def _add_run(own: Array, depth: Array, layers: Array, start: int, end: int, stride: int) -> None:
    layer = layers[start]
    for at in range(start, end, _SHORT):
        inside = counting(np.uint8, _SHORT) < min(end - at, _SHORT)
        above, below = load(layers, at - stride, _SHORT), load(layers, at + stride, _SHORT)
        depths, tops = where(inside, load(depth, at, _SHORT), 0), inside & (above != layer)
        own[Ink.peak] = max(own[Ink.peak], greatest(depths))
        own[Ink.depth] += total(cast(depths, np.uint32))
        own[Ink.tops] += count_bits(bits(tops))
        own[Ink.under_ink] += count_bits(bits(tops & (above != 0)))
        own[Ink.over_ink] += count_bits(bits(inside & (below != layer) & (below != 0)))


@kernel
def _paint_mask(
    shapes: Array,
    crops: Array,
    columns: Array,
    rows: Array,
    x0: Array,
    x1: Array,
    region: Array,
    kept: Array,
    starts: Array,
    mask: Array,
) -> None:
    row = 0
    for index in range(len(crops)):
        crop = crops[index]
        origin, width = starts[crop[Crop.image]], shapes[crop[Crop.image], 1]
        for y in range(crop[Crop.height]):
            for run in range(rows[row], rows[row + 1]):
                if not kept[region[run]]:
                    continue
                if crop[Crop.level]:
                    across, down = source_of(columns[crop[Crop.first] + x0[run]], y)
                    fill(mask, origin + down * width + across, x1[run] - x0[run], 1)
                    continue
                for x in range(x0[run], x1[run]):
                    across, down = source_of(columns[crop[Crop.first] + x], y)
                    mask[origin + down * width + across] = 1
            row += 1


@kernel
def _paint_ink(
    shapes: Array,
    crops: Array,
    columns: Array,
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
    """`kinds` is laid out as a crop is, with a margin of one pixel."""
    kinds, in_line, spare, row = scratch[0], scratch[1], scratch[2], 0
    for index in range(len(crops)):
        crop, own = crops[index], columns[crops[index, Crop.first] :]
        start, stride, width, height = frames[index]
        fill(kinds, 0, stride * (height + 3), 0)
        for y in range(height):
            for run in range(rows[row], rows[row + 1]):
                kind = _KEPT if kept[region[run]] else _STRAY
                fill(kinds, (y + 1) * stride + 1 + x0[run], x1[run] - x0[run], kind)
            row += 1
        for x in range(0, width, LANES):
            found = load(kinds, stride + 1 + x, LANES)
            for y in range(1, height):
                found = found | load(kinds, (y + 1) * stride + 1 + x, LANES)
            store(in_line, x, found & _KEPT)
        _bridge(in_line, width, crop[Crop.bridge])
        page = ink[starts[crop[Crop.image]] :], shapes[crop[Crop.image], 1]
        for y in range(height):
            for x in range(0, width, LANES):
                shades, at = load(shade, start + y * stride + x, LANES), (y + 1) * stride + 1 + x
                tones = _tones(crop, y, shades, kinds, at, stride, load(in_line, x, LANES))
                _darken(page, crop[Crop.level], own[x:width], y, tones, spare)


@inner
def _darken(page: tuple, level: int, columns: Array, y: int, tones: Array, spare: Array) -> None:
    """Paint the tones of the first of some `columns` where they came from."""
    (ink, width), shown = page, bits(tones != 0) & first_bits(len(columns))
    left, top = source_of(columns[0], y)
    if shown and level and left >= 0:
        at = top * width + left
        store_first(ink, at, len(columns), min(load(ink, at, LANES), tones ^ 255))
        return
    store(spare, 0, tones ^ 255)
    while shown:
        left, top = source_of(columns[lowest_bit(shown)], y)
        ink[top * width + left] = min(ink[top * width + left], spare[lowest_bit(shown)])
        shown = without_lowest(shown)


@inner
def _bridge(in_line: Array, width: int, bridge: int) -> None:
    after = -bridge
    for x in range(width):
        if in_line[x]:
            if 0 < x - after < bridge:
                fill(in_line, after, x - after, 1)
            after = x + 1


@inner
def _tones(
    crop: Array, y: int, shades: Array, kinds: Array, at: int, stride: int, in_line: Array
) -> Array:
    """How dark some pixels of a row are shown. Their kinds start `at` an index."""
    own = near = load(kinds, at, LANES)
    for dy in range(-1, 2):
        for dx in range(-1, 2):
            near = near | load(kinds, at + dy * stride + dx, LANES)
    in_body = crop[Crop.body_top] <= y < crop[Crop.body_bottom]
    alone = (near == 0) & ((in_line & np.int64(in_body)) != 0) & (shades >= crop[Crop.faint])
    shown = ((own != _STRAY) & ((near & _KEPT) != 0)) | alone
    darkened = min((cast(shades, np.uint16) * crop[Crop.gain]) >> 4, 255)
    return where(shown, cast(darkened, np.uint8), 0)
