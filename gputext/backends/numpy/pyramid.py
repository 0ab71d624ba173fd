"""Builds the pyramids of grey and colour."""

from typing import NamedTuple

import numpy as np

from gputext.backends.columns import Picture, Plane, plan_pyramids
from gputext.backends.numpy.images import Images, flat
from gputext.backends.numpy.jit import LANES, equal_lanes, inner, kernel
from gputext.backends.numpy.lanes import colour_lanes, grey_lanes, halve_lanes
from gputext.backends.numpy.planes import MARGIN, allocate
from gputext.backends.numpy.windows import copy
from gputext.tables import Array, Row, Table

_RED_AND_GREEN = int("011" * (LANES // 3), 2)  # the lanes of whole pixels that a next must equal
_BLOCKS = 6 * LANES  # bytes of RGB in a row that make one vector of colour
u = np.uint64


class Pyramids(NamedTuple):
    """The margins of the planes repeat their edges."""

    pixels: Array
    frames: Array
    pictures: Table
    planes: Table


def build(images: Images) -> Pyramids:
    coloured = [array.ndim == 3 and _has_colour(flat(array)) for array in images.arrays]
    pictures, planes = plan_pyramids(images.shapes, coloured)
    pixels, frames = allocate(planes[:, Plane.width], planes[:, Plane.height])
    planes[:, Plane.start], planes[:, Plane.stride] = frames[:, 0], frames[:, 1]
    scratch = np.zeros(2 * _BLOCKS, np.uint8)
    for array, picture in zip(images.arrays, pictures, strict=True):
        _descend(flat(array), picture, planes, pixels, scratch)
    return Pyramids(pixels, frames, pictures, planes)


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
def _descend(source: Array, picture: Row, planes: Table, pixels: Array, scratch: Array) -> None:
    """Fill one image's planes. What a vector spills past a row is overwritten."""
    first, channels = picture[Picture.plane], picture[Picture.channels]
    _take_grey(source, planes[first], pixels, scratch)
    if channels == 3:
        _take_colours(source, picture, planes[first + 2], planes[first + 3], pixels, scratch)
    for index in range(first, first + 1 + (picture[Picture.levels] - 1) * channels):
        plane = planes[index]
        if plane[Plane.level] > 1 or index == first + 1:
            _halve(planes[max(index - channels, first)], plane, pixels)
        _repeat_edges(plane, pixels)


@inner
def _take_grey(source: Array, plane: Row, pixels: Array, scratch: Array) -> None:
    width, height = plane[Plane.width], plane[Plane.height]
    for y in range(height):
        origin = plane[Plane.start] + y * plane[Plane.stride]
        if len(source) == width * height:
            copy(source, y * width, pixels, origin, width)
            continue
        for x in range(0, width, LANES):
            at = 3 * (y * width + x)
            if at + 3 * LANES <= len(source):
                grey_lanes(source, at, pixels, origin + x)
            else:  # a vector would read past the caller's array
                for i in range(len(source) - at):
                    scratch[i] = source[at + i]
                grey_lanes(scratch, 0, pixels, origin + x)


@inner
def _take_colours(
    rgb: Array, picture: Row, red: Row, blue: Row, pixels: Array, scratch: Array
) -> None:
    row_bytes, height = 3 * picture[Picture.width], picture[Picture.height]
    for y in range(red[Plane.height]):
        upper, lower = 2 * y * row_bytes, min(2 * y + 1, height - 1) * row_bytes
        for x in range(0, red[Plane.width], LANES):
            at, left = y * red[Plane.stride] + x, 6 * x
            targets = red[Plane.start] + at, blue[Plane.start] + at
            if left + _BLOCKS <= row_bytes:
                colour_lanes(rgb, (upper + left, lower + left), pixels, targets)
                continue
            rest = row_bytes - left
            copy(rgb, upper + left, scratch, 0, rest)
            copy(rgb, lower + left, scratch, _BLOCKS, rest)
            for i in range(rest, rest + 3):  # an odd last pixel counts twice
                scratch[i], scratch[_BLOCKS + i] = scratch[i - 3], scratch[_BLOCKS + i - 3]
            colour_lanes(scratch, (0, _BLOCKS), pixels, targets)


@inner
def _halve(above: Row, plane: Row, pixels: Array) -> None:
    for y in range(plane[Plane.height]):
        source = above[Plane.start] + 2 * y * above[Plane.stride]
        origin = plane[Plane.start] + y * plane[Plane.stride]
        for x in range(0, plane[Plane.width], LANES):
            halve_lanes(pixels, source + 2 * x, source + 2 * x + above[Plane.stride], origin + x)


@inner
def _repeat_edges(plane: Row, pixels: Array) -> None:
    start, stride, width = plane[Plane.start], plane[Plane.stride], plane[Plane.width]
    last = start + (plane[Plane.height] - 1) * stride
    for origin in range(start, last + 1, stride):
        for x in range(MARGIN):
            pixels[u(origin - 1 - x)] = pixels[u(origin)]
            pixels[u(origin + width + x)] = pixels[u(origin + width - 1)]
    for y in range(1, MARGIN + 1):
        copy(pixels, start - MARGIN, pixels, start - MARGIN - y * stride, stride)
        copy(pixels, last - MARGIN, pixels, last - MARGIN + y * stride, stride)
