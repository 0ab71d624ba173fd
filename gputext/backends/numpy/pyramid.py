"""Builds the pyramids of grey and colour."""

import numpy as np

from gputext.backends.columns import MEAN_LEVEL, Picture, Plane, plan_pyramids
from gputext.backends.numpy.images import Images, flat
from gputext.backends.numpy.jit import inner, kernel
from gputext.backends.numpy.mixing import add_pairs, split_rgb
from gputext.backends.numpy.planes import MARGIN, Planes, allocate
from gputext.backends.numpy.vectors import LANES, bits, cast, interleave, load, store
from gputext.backends.numpy.windows import copy, store_first
from gputext.backends.protocol import Pyramids
from gputext.tables import Array

# The lanes of red and of green. In a grey pixel, each of those equals the byte after it.
_RED_AND_GREEN = int("011" * (LANES // 3), 2)
# The bytes of a row that make one vector: of grey, of a halved plane, and of colour.
_TRIPLES, _PAIRS, _BLOCKS = 3 * LANES, 2 * LANES, 6 * LANES
_MEANS = LANES >> MEAN_LEVEL


def build(images: Images) -> Pyramids:
    """The margins of the planes repeat their edges."""
    coloured = [array.ndim == 3 and _has_colour(flat(array)) for array in images.arrays]
    pictures, planes = plan_pyramids(images.shapes, coloured)
    pixels, frames = allocate(planes[:, Plane.width], planes[:, Plane.height])
    planes[:, Plane.start], planes[:, Plane.stride] = frames[:, 0], frames[:, 1]
    scratch = np.zeros(2 * _BLOCKS, np.uint8)
    for array, picture in zip(images.arrays, pictures, strict=True):
        _descend(flat(array), picture, planes, pixels, scratch)
    return Pyramids(pixels, pictures, planes)


def threshold(pyramids: Pyramids, signs: Array, contrast: int, planes: Planes) -> None:
    _threshold(*pyramids, signs, contrast, *planes)


@kernel
def _threshold(
    pixels: Array,
    pictures: Array,
    planes: Array,
    signs: Array,
    contrast: int,
    out: Array,
    frames: Array,
) -> None:
    for image in range(len(pictures)):
        first, (start, stride, width, height) = pictures[image, Picture.plane], frames[image]
        greys, flip = planes[first], 0 if signs[image] > 0 else 255
        coarse = planes[first + 1 + (MEAN_LEVEL - 1) * pictures[image, Picture.channels]]
        for y in range(height if signs[image] and contrast < 256 else 0):
            fine = greys[Plane.start] + y * greys[Plane.stride]
            rough = coarse[Plane.start] + (y >> MEAN_LEVEL) * coarse[Plane.stride]
            for x in range(0, width, LANES):
                means = _widened(load(pixels, rough + (x >> MEAN_LEVEL), _MEANS)) ^ flip
                ink = means - min(load(pixels, fine + x, LANES) ^ flip, means) >= contrast
                store_first(out, start + y * stride + x, width - x, cast(ink, np.uint8))


@inner
def _widened(means: Array) -> Array:
    twice = interleave(means, means, 1)
    four = interleave(twice, twice, 2)
    eight = interleave(four, four, 4)
    return interleave(eight, eight, 8)


@kernel
def _has_colour(rgb: Array) -> bool:
    """Grey scans often come as RGB, and their colour planes would be work for nothing."""
    at = 0
    while at + LANES < len(rgb):
        if bits(load(rgb, at, LANES) != load(rgb, at + 1, LANES)) & _RED_AND_GREEN:
            return True
        at += LANES - 1
    for i in range(at, len(rgb), 3):  # noqa: SIM110
        if not rgb[i] == rgb[i + 1] == rgb[i + 2]:
            return True
    return False


@kernel
def _descend(source: Array, picture: Array, planes: Array, pixels: Array, scratch: Array) -> None:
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
def _take_grey(source: Array, plane: Array, pixels: Array, scratch: Array) -> None:
    width, height = plane[Plane.width], plane[Plane.height]
    for y in range(height):
        origin = plane[Plane.start] + y * plane[Plane.stride]
        if len(source) == width * height:
            copy(source, y * width, pixels, origin, width)
            continue
        for x in range(0, width, LANES):
            at = 3 * (y * width + x)
            if at + _TRIPLES <= len(source):
                store(pixels, origin + x, _grey(load(source, at, _TRIPLES)))
            else:  # a vector would read past the caller's array
                copy(source, at, scratch, 0, len(source) - at)
                store(pixels, origin + x, _grey(load(scratch, 0, _TRIPLES)))


@inner
def _grey(rgb: Array) -> Array:
    red, green, blue = split_rgb(rgb, np.uint16)
    return (red * 77 + green * 150 + blue * 29 + 128) >> 8


@inner
def _take_colours(
    rgb: Array, picture: Array, red: Array, blue: Array, pixels: Array, scratch: Array
) -> None:
    row_bytes, height = 3 * picture[Picture.width], picture[Picture.height]
    for y in range(red[Plane.height]):
        upper, lower = 2 * y * row_bytes, min(2 * y + 1, height - 1) * row_bytes
        for x in range(0, red[Plane.width], LANES):
            at, left = y * red[Plane.stride] + x, 6 * x
            if left + _BLOCKS <= row_bytes:
                top, bottom = load(rgb, upper + left, _BLOCKS), load(rgb, lower + left, _BLOCKS)
            else:
                rest = row_bytes - left
                copy(rgb, upper + left, scratch, 0, rest)
                copy(rgb, lower + left, scratch, _BLOCKS, rest)
                for i in range(rest, rest + 3):  # an odd last pixel counts twice
                    scratch[i], scratch[_BLOCKS + i] = scratch[i - 3], scratch[_BLOCKS + i - 3]
                top, bottom = load(scratch, 0, _BLOCKS), load(scratch, _BLOCKS, _BLOCKS)
            red_green, blue_yellow = _colours(top, bottom)
            store(pixels, red[Plane.start] + at, red_green)
            store(pixels, blue[Plane.start] + at, blue_yellow)


@inner
def _colours(top: Array, bottom: Array) -> tuple[Array, Array]:
    upper, lower = split_rgb(top, np.uint16), split_rgb(bottom, np.uint16)
    red, green = add_pairs(upper[0] + lower[0]), add_pairs(upper[1] + lower[1])
    blue = add_pairs(upper[2] + lower[2])
    return (red - green + 1024) >> 3, (blue * 2 - red - green + 2048) >> 4


@inner
def _halve(above: Array, plane: Array, pixels: Array) -> None:
    for y in range(plane[Plane.height]):
        source = above[Plane.start] + 2 * y * above[Plane.stride]
        origin = plane[Plane.start] + y * plane[Plane.stride]
        for x in range(0, plane[Plane.width], LANES):
            top = cast(load(pixels, source + 2 * x, _PAIRS), np.uint16)
            bottom = cast(load(pixels, source + above[Plane.stride] + 2 * x, _PAIRS), np.uint16)
            store(pixels, origin + x, (add_pairs(top + bottom) + 2) >> 2)


@inner
def _repeat_edges(plane: Array, pixels: Array) -> None:
    start, stride, width = plane[Plane.start], plane[Plane.stride], plane[Plane.width]
    last = start + (plane[Plane.height] - 1) * stride
    for origin in range(start, last + 1, stride):
        for x in range(MARGIN):
            pixels[origin - 1 - x] = pixels[origin]
            pixels[origin + width + x] = pixels[origin + width - 1]
    for y in range(1, MARGIN + 1):
        copy(pixels, start - MARGIN, pixels, start - MARGIN - y * stride, stride)
        copy(pixels, last - MARGIN, pixels, last - MARGIN + y * stride, stride)
