"""Builds the pyramids of grey and colour."""

from typing import NamedTuple

import numpy as np

from gputext.backends.numpy.images import Images
from gputext.backends.numpy.jit import kernel
from gputext.backends.numpy.planes import MARGIN, Planes, allocate
from gputext.backends.numpy.windows import copy
from gputext.backends.plans import pyramid_plan
from gputext.tables import Array, Table

u16, u = np.uint16, np.uint64


class Pyramid(NamedTuple):
    """The margins of its planes repeat their edges."""

    planes: Planes
    plan: Table


def build(images: Images) -> tuple[Pyramid, Table]:
    table = pyramid_plan(images.shapes, [array.ndim == 3 for array in images.arrays])
    planes = allocate(table.width, table.height)
    firsts = np.flatnonzero(table.level + table.channel == 0).tolist()
    for array, first in zip(images.arrays, firsts, strict=True):
        if array.ndim == 2:
            planes.view(first)[...] = array
        else:
            flat = array.reshape(-1)
            flat.flags.writeable = False  # one signature, so one compilation, for all arrays
            _separate(flat, *planes, first)
    _reduce(*planes, table.level, table.channels)
    return Pyramid(planes, table), table


@kernel
def _separate(rgb: Array, pixels: Array, frames: Array, first: int) -> None:
    stride, width, height = frames[first, 1], frames[first, 2], frames[first, 3]
    for y in range(height):
        row = rgb[3 * width * y :]
        grey = pixels[frames[first, 0] + y * stride :]
        red = pixels[frames[first + 1, 0] + y * stride :]
        blue = pixels[frames[first + 2, 0] + y * stride :]
        for x in range(u(width)):
            r, g, b = row[u(3) * x], row[u(3) * x + u(1)], row[u(3) * x + u(2)]
            grey[x] = u16(u16(77) * r + u16(150) * g + u16(29) * b + u16(128)) >> u16(8)
            red[x] = u16(u16(256) + r - g) >> u16(1)
            blue[x] = u16(u16(512) + b + b - r - g) >> u16(2)


@kernel
def _reduce(pixels: Array, frames: Array, level: Array, channels: Array) -> None:
    """Fill every level but the first, and all the margins."""
    for plane in range(len(frames)):
        start, stride, width, height = frames[plane]
        above = plane - channels[plane]
        for y in range(height):
            origin = start + y * stride
            if level[plane]:
                source = frames[above, 0] + 2 * y * frames[above, 1]
                top, bottom = pixels[source:], pixels[source + frames[above, 1] :]
                out = pixels[origin:]
                for x in range(u(width)):
                    left, right = u(2) * x, u(2) * x + u(1)
                    total = u16(top[left]) + top[right] + bottom[left] + bottom[right] + u16(2)
                    out[x] = u16(total) >> u16(2)
            for x in range(MARGIN):
                pixels[u(origin - 1 - x)] = pixels[u(origin)]
                pixels[u(origin + width + x)] = pixels[u(origin + width - 1)]
        first, last = start - MARGIN, start - MARGIN + (height - 1) * stride
        for y in range(1, MARGIN + 1):
            copy(pixels, first, pixels, first - y * stride, stride)
            copy(pixels, last, pixels, last + y * stride, stride)
