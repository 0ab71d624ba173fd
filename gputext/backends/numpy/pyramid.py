"""Builds the pyramids of grey and colour."""

from typing import NamedTuple

import numpy as np

from gputext.backends.numpy.images import Images
from gputext.backends.numpy.jit import LANES, equal_lanes, kernel
from gputext.backends.numpy.lanes import halve_lanes, separate_lanes
from gputext.backends.numpy.planes import MARGIN, Planes, allocate
from gputext.backends.numpy.windows import copy
from gputext.backends.plans import pyramid_plan
from gputext.tables import Array, Table

_RED_AND_GREEN = int("011" * (LANES // 3), 2)  # the lanes of whole pixels that a next must equal
u = np.uint64


class Pyramid(NamedTuple):
    """The margins of its planes repeat their edges."""

    planes: Planes
    plan: Table


def build(images: Images) -> tuple[Pyramid, Table]:
    coloured = [array.ndim == 3 and _has_colour(_flat(array)) for array in images.arrays]
    table = pyramid_plan(images.shapes, coloured)
    planes = allocate(table.width, table.height)
    firsts = np.flatnonzero(table.level + table.channel == 0).tolist()
    for array, first in zip(images.arrays, firsts, strict=True):
        if array.ndim == 2:
            planes.view(first)[...] = array
        else:
            _separate(_flat(array), *planes, table.channels, first, np.zeros(3 * LANES, np.uint8))
    _reduce(*planes, table.level, table.channels)
    return Pyramid(planes, table), table


def _flat(array: Array) -> Array:
    flat = array.reshape(-1)
    flat.flags.writeable = False  # one signature, so one compilation, for all arrays
    return flat


@kernel
def _has_colour(rgb: Array) -> bool:
    """Grey scans often come as RGB, and their colour planes would be work for nothing."""
    at = 0
    while at + LANES < len(rgb):
        if ~equal_lanes(rgb, at, at + 1) & _RED_AND_GREEN:
            return True
        at += LANES - 1
    for i in range(at, len(rgb), 3):  # noqa: SIM110
        if not rgb[i] == rgb[i + 1] == rgb[i + 2]:
            return True
    return False


@kernel
def _separate(
    rgb: Array, pixels: Array, frames: Array, channels: Array, first: int, last: Array
) -> None:
    start, stride, width, height = frames[first]
    apart = frames[first + 1, 0] - start if channels[first] == 3 else 0
    for y in range(height):
        for x in range(0, width, LANES):
            source, target = 3 * (y * width + x), start + y * stride + x
            if source + 3 * LANES <= len(rgb):
                separate_lanes(rgb, source, pixels, target, apart)
            else:  # a vector would read past the caller's array
                for i in range(len(rgb) - source):
                    last[i] = rgb[source + i]
                separate_lanes(last, 0, pixels, target, apart)


@kernel
def _reduce(pixels: Array, frames: Array, level: Array, channels: Array) -> None:
    """Fill every level but the first, and all the margins. What a vector spills is overwritten."""
    for plane in range(len(frames)):
        start, stride, width, height = frames[plane]
        above = plane - channels[plane]
        for y in range(height):
            origin = start + y * stride
            if level[plane]:
                source = frames[above, 0] + 2 * y * frames[above, 1]
                for x in range(0, width, LANES):
                    at = source + 2 * x
                    halve_lanes(pixels, at, at + frames[above, 1], origin + x)
            for x in range(MARGIN):
                pixels[u(origin - 1 - x)] = pixels[u(origin)]
                pixels[u(origin + width + x)] = pixels[u(origin + width - 1)]
        first, last = start - MARGIN, start - MARGIN + (height - 1) * stride
        for y in range(1, MARGIN + 1):
            copy(pixels, first, pixels, first - y * stride, stride)
            copy(pixels, last, pixels, last + y * stride, stride)
