"""Tells the ink of each crop from its paper."""

from typing import NamedTuple

import numpy as np

from gputext.backends.columns import BODY, MARGIN, RULED, Crop, Strided
from gputext.backends.numpy import cutting
from gputext.backends.numpy.images import Images
from gputext.backends.numpy.jit import inner, kernel
from gputext.backends.numpy.planes import Planes, allocate
from gputext.backends.numpy.vectors import LANES, cast, load, quotient, store, where
from gputext.backends.numpy.windows import MAX, MIN, box_filter, fill, store_first
from gputext.tables import Array

_ALL_INK, _HAS_RUN = 1, 2  # what is noted of a column


class Crops(NamedTuple):
    shapes: Array  # each image's (H, W)
    table: Array
    columns: Array
    frames: Array
    depth: Array
    shade: Array


def sample_crops(
    images: Images, crops: Array, sizes: Array, columns: Array, ink_logits: Array
) -> Crops:
    values = allocate(*sizes.T)
    outside = np.zeros(len(values.pixels), np.uint8)
    cutting.cut(images, crops, columns, ink_logits, values, outside)
    shapes = np.array(images.shapes, np.int64)
    return Crops(shapes, crops, columns, values.frames, values.pixels, outside)


def separate(crops: Crops) -> tuple[Planes, Array]:
    table, (width, height) = crops.table, crops.frames[:, [Strided.width, Strided.height]].T
    layers = Planes(np.zeros_like(crops.depth), crops.frames)
    pad = 2 * table[:, [Crop.paper_radius, Crop.ink_radius, Crop.letter_radius]].max(axis=1)
    scratch = np.empty((4, ((width + pad + LANES) * (height + pad + 1)).max(initial=0)), np.uint8)
    contrasts = np.empty(len(table), np.int64)
    _separate(table, crops.frames, crops.depth, crops.shade, layers.pixels, contrasts, scratch)
    return layers, contrasts


@kernel
def _separate(
    crops: Array,
    frames: Array,
    depth: Array,
    shade: Array,
    layers: Array,
    contrasts: Array,
    scratch: Array,
) -> None:
    """At first `depth` holds the crops' values, and `shade` says which lie outside the image."""
    for index in range(len(crops)):
        crop, start, stride = crops[index], frames[index, 0], frames[index, 1]
        _subtract_from_paper(crop, depth[start:], shade[start:], stride, scratch)
        contrasts[index] = _shade(crop, depth[start:], shade[start:], stride, scratch)
        _cut_layers(crop, shade, layers, start, stride, scratch[0])


@inner
def _subtract_from_paper(
    crop: Array, values: Array, outside: Array, stride: int, scratch: Array
) -> None:
    width, height, radius = crop[Crop.width], crop[Crop.height], crop[Crop.paper_radius]
    closed, wide = scratch[1], 0
    if radius:
        wide = box_filter(values, stride, width, height, radius, radius, MAX, scratch[0])
        box_filter(scratch[0], wide, width, height, radius, radius, MIN, closed)
    else:
        fill(closed, 0, width, crop[Crop.paper] ^ MIN)
    for y in range(height):
        for x in range(0, width, LANES):
            at, paper = y * stride + x, load(closed, y * wide + x, LANES) ^ MIN
            depth = paper - min(load(values, at, LANES), paper)
            store_first(values, at, width - x, where(load(outside, at, LANES) == 0, depth, 0))


@inner
def _shade(crop: Array, depth: Array, shade: Array, stride: int, scratch: Array) -> int:
    """Fill in the shades, and give the crop's contrast."""
    width, height, reach = crop[Crop.width], crop[Crop.height], crop[Crop.letter_radius]
    peaks, raised, least, darkest = scratch[0], scratch[1], scratch[2], scratch[3]
    for x in range(0, width, LANES):
        peak = load(depth, crop[Crop.body_top] * stride + x, LANES)
        for y in range(crop[Crop.body_top], crop[Crop.body_bottom]):
            peak = max(peak, load(depth, y * stride + x, LANES))
        store(peaks, x, peak)
    one, none = np.int64(1), np.int64(0)  # not literals, for each of which Numba compiles anew
    box_filter(peaks, width, width, one, reach, none, MAX, raised)
    box_filter(raised, width, width, one, reach, none, MIN, least)
    total = 0
    for x in range(crop[Crop.start], crop[Crop.end]):
        total += least[x] ^ MIN
    contrast = total // (crop[Crop.end] - crop[Crop.start])
    floor, share = max((contrast * crop[Crop.least_share]) >> 8, 1), crop[Crop.near_share]
    for x in range(0, width, LANES):
        ink = cast(load(least, x, LANES) ^ MIN, np.uint16)
        store(least, x, max((ink * share) >> 8, floor))

    radius = crop[Crop.ink_radius]
    wide = box_filter(depth, stride, width, height, radius, radius, MAX, darkest)
    for y in range(height):
        for x in range(0, width, LANES):
            span = max(load(darkest, y * wide + x, LANES), load(least, x, LANES))
            deep = cast(load(depth, y * stride + x, LANES), np.uint16) * 255
            shades = cast(quotient(deep, cast(span, np.uint16)), np.uint8)
            store_first(shade, y * stride + x, width - x, shades)
    return contrast


@inner
def _cut_layers(
    crop: Array, shade: Array, layers: Array, start: int, stride: int, notes: Array
) -> None:
    width, height, threshold = crop[Crop.width], crop[Crop.height], crop[Crop.threshold]
    fill(notes, 0, width, _ALL_INK)
    for y in range(height):
        origin, layer = start + y * stride, _zone(crop, y)
        for x in range(0, width, LANES):
            ink = load(shade, origin + x, LANES) >= threshold
            store_first(layers, origin + x, width - x, cast(ink, np.uint8) * layer)
            store(notes, x, load(notes, x, LANES) & (cast(ink, np.uint8) | _HAS_RUN))
        _mark_runs(layers, origin, width, crop[Crop.rule_length], notes)
    for x in range(width):
        if notes[x] & _ALL_INK:
            for y in range(height):
                layers[start + y * stride + x] = RULED
        elif notes[x]:
            _restore_crossings(crop, layers, start + x, stride)


@inner
def _zone(crop: Array, y: int) -> int:
    return BODY if crop[Crop.body_top] <= y < crop[Crop.body_bottom] else MARGIN


@inner
def _mark_runs(layers: Array, origin: int, width: int, length: int, notes: Array) -> None:
    for x in range(0, width, length):  # no run that is long enough lies between two of these
        left = right = x
        if 0 < layers[origin + x] < RULED:
            while layers[origin + left - 1]:
                left -= 1
            while layers[origin + right]:
                right += 1
        for k in range(left, right if right - left >= length else left):
            layers[origin + k] = RULED
            notes[k] |= _HAS_RUN


@inner
def _restore_crossings(crop: Array, layers: Array, top: int, stride: int) -> None:
    """In one column, give back to a stroke the pixels where it crosses a ruled line."""
    y = 0
    while y < crop[Crop.height]:
        end = y
        while layers[top + end * stride] == RULED:
            end += 1
        if end > y and layers[top + (y - 1) * stride] and layers[top + end * stride]:
            for k in range(y, end):
                layers[top + k * stride] = _zone(crop, k)
        y = end + 1
