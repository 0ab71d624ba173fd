"""Many planes on one canvas, so that one launch and one labelling serve them all."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import cupy
import numpy as np

from gputext.backends.cupy.columns import TILE_HEIGHT, TILE_WIDTH, Placing
from gputext.backends.cupy.launch import Kernels
from gputext.backends.cupy.transfers import load, to_device, upload
from gputext.backends.numpy.steps import run as on_host
from gputext.backends.protocol import Canvas
from gputext.found import raster_starts
from gputext.tables import HUGE, Array, Int, Ints, Row, Table, namespace

MAX_CANVAS = 2**31 - 3  # so that cuCIM's labels, and every index into a canvas, fit an int
_SHELF_LENGTHS = np.array([4, 5, 6, 7, 8, 12, 16, 24, 32, 64, 128, 256])  # quarters of the widest

_kernels = Kernels("canvas.cuh", "planes.cu")


@dataclass(frozen=True)
class Planes:
    """Each plane starts at a multiple of a tile's width, and has zeros to its right and below."""

    pixels: Array  # the canvas
    on_host: Array  # of `Placing`
    placings: Array
    first_tiles: Array  # where each plane's tiles start, and the last ends
    tiles: int

    @property
    def sizes(self) -> Array:
        """On the host, each plane's (W, H)."""
        return self.on_host[:, [Placing.width, Placing.height]]

    @property
    def frames(self) -> Array:
        """On the host, a `Strided` for each plane."""
        stride = np.full(len(self.on_host), self.pixels.shape[1])
        starts = self.on_host[:, Placing.top] * stride + self.on_host[:, Placing.left]
        return np.column_stack([starts, stride, *self.sizes.T])

    def blank(self) -> "Planes":
        return replace(self, pixels=cupy.zeros(self.pixels.shape, np.uint8))

    def blank_bits(self) -> Array:
        """A zero bit for each pixel of the canvas, in a word for each row of a tile."""
        return cupy.zeros(self.pixels.size // TILE_WIDTH, np.uint32)

    def only(self, choices: Array) -> list["Planes"]:
        """For each row of bools, this canvas with tiles only on the planes that it marks."""
        firsts = _first_tiles(self.on_host, choices)
        return [
            replace(self, first_tiles=own, tiles=tiles)
            for own, tiles in zip(to_device(firsts), firsts[:, -1].tolist(), strict=True)
        ]

    def fields(self) -> tuple[Any, ...]:
        count, stride = len(self.on_host), self.pixels.shape[1]
        return self.pixels, self.placings, self.first_tiles, count, stride


def allocate(width: Array, height: Array, dtype: Any = np.uint8) -> Planes:
    """Planes of these sizes, all zero."""
    placings, (down, across) = layout(width, height)
    if across * down > MAX_CANVAS:
        raise MemoryError("the image needs a canvas of over 2**31 pixels: pass max_side")
    (firsts,) = _first_tiles(placings, np.ones((1, len(placings)), bool))
    pixels, (on_device, first_tiles) = cupy.zeros((down, across), dtype), upload([placings, firsts])
    return Planes(pixels, placings, on_device, first_tiles, int(firsts[-1]))


def canvas(sizes: Array) -> Canvas:
    planes = allocate(*sizes.T)
    return Canvas(planes, planes.pixels.reshape(-1), to_device(planes.frames))


def layout(width: Array, height: Array) -> tuple[Array, tuple[int, int]]:
    """The `Placing` of planes of these sizes, and the shape of their canvas."""
    placings, shape = np.empty((len(width), len(Placing)), np.int64), np.array([1, TILE_WIDTH])
    placings[:, Placing.width], placings[:, Placing.height] = width, height
    order = (-height).argsort(kind="stable")
    on_host(_shelve, min(len(order), 1), order, _SHELF_LENGTHS, placings, shape)
    return placings, (int(shape[0]), int(shape[1]))


def _shelve(_: Int, order: Ints, lengths: Ints, placings: Table[Placing], shape: Array) -> None:
    """Stand the planes on shelves, tallest first, of the length that wastes least."""
    widest, best, least = 0, 0, HUGE
    for row in range(len(order)):
        widest = max(widest, _width_on_shelf(placings[row]))
    for index in range(len(lengths)):
        down, across = _fill_shelves(order, lengths[index] * widest // 4, placings)
        if down * across < least:
            best, least = index, down * across
    shape[0], shape[1] = _fill_shelves(order, lengths[best] * widest // 4, placings)


def _fill_shelves(order: Ints, length: Int, placings: Table[Placing]) -> tuple[Int, Int]:
    left = top = down = across = 0
    for at in range(len(order)):
        own = placings[order[at]]
        if at == 0 or left + _width_on_shelf(own) > length:
            left, top, down = 0, down, down + own[Placing.height] + 1
        own[Placing.left], own[Placing.top] = left, top
        left += _width_on_shelf(own)
        across = max(across, left)
    return down, across


def _width_on_shelf(placing: Row[Placing]) -> Int:
    return (placing[Placing.width] // TILE_WIDTH + 1) * TILE_WIDTH


def _first_tiles(placings: Array, choices: Array) -> Array:
    across = -(-placings[:, Placing.width] // TILE_WIDTH)
    down = -(-placings[:, Placing.height] // TILE_HEIGHT)
    firsts = np.zeros((len(choices), len(placings) + 1), np.int64)
    (across * down * choices).cumsum(axis=1, out=firsts[:, 1:])
    return firsts


def from_arrays(arrays: Sequence[Array]) -> Planes:
    images = load([namespace(array).ascontiguousarray(array) for array in arrays])
    height, width = np.array(images.shapes, np.int64).T
    planes = allocate(width, height, arrays[0].dtype)
    _kernels.per_tile("copy_in", planes, images)
    return planes


def to_arrays(planes: Planes) -> list[Array]:
    flat, starts = rasters(planes.sizes, np.uint8)
    _kernels.per_tile("copy_out", planes, starts, flat)
    return views(flat, planes.sizes)


def rasters(sizes: Array, dtype: Any) -> tuple[Array, Array]:
    """Zeros for planes of these sizes, end to end, and on the device where each starts."""
    starts = raster_starts(sizes.tolist())
    return cupy.zeros(int(starts[-1]), dtype), to_device(starts)


def views(flat: Array, sizes: Array) -> list[Array]:
    starts = raster_starts(sizes.tolist()).tolist()
    return [
        flat[start : start + width * height].reshape(height, width)
        for start, (width, height) in zip(starts, sizes.tolist(), strict=False)
    ]
