"""Many planes on one canvas, so that one launch and one labelling serve them all."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import cupy
import numpy as np

from gputext.backends.cupy.launch import THREADS, TILE_HEIGHT, TILE_WIDTH, Kernels
from gputext.backends.cupy.transfers import download, load
from gputext.found import raster_starts
from gputext.tables import Array, namespace

MAX_CANVAS = 2**31 - 3  # so that cuCIM's labels, and every index into a canvas, fit an int
_SHELF_LENGTHS = (1, 2, 3, 4, 6, 8, 16, 32, 64)  # to try, in widths of the widest plane

_kernels = Kernels("planes.cu")


@dataclass(frozen=True)
class Planes:
    """Each plane starts at a tile's corner, and has zeros to its right and below it."""

    pixels: Array  # the canvas, a whole number of tiles each way
    frames: Array  # int32, a row a plane: left, top, width, height
    plane_of_tile: Array  # int32, -1 for none
    known_sizes: Array | None  # on the host, if they were given there: a row a plane, (W, H)

    @property
    def tiles(self) -> int:
        return self.plane_of_tile.size

    def sizes(self) -> Array:
        """On the host, each plane's (W, H). One sync if only the device knew them."""
        return download([self.frames])[0][:, 2:] if self.known_sizes is None else self.known_sizes

    def blank(self) -> "Planes":
        return replace(self, pixels=cupy.zeros(self.pixels.shape, np.uint8))

    def blank_bits(self) -> Array:
        """A zero bit for each pixel of the canvas, in a word for each row of a tile."""
        return cupy.zeros(self.tiles * TILE_HEIGHT, np.uint32)

    def fields(self) -> tuple[Any, ...]:
        return self.pixels, self.frames, self.plane_of_tile, self.pixels.shape[1], self.tiles


def allocate(width: Array, height: Array, dtype: Any = np.uint8) -> Planes:
    """Planes of these sizes, all zero. One sync if the sizes are on the device."""
    frames, extent = layout(width, height)
    down, across = extent.tolist()
    if across * down > MAX_CANVAS:
        raise MemoryError("the image needs a canvas of over 2**31 pixels: pass max_side")
    planes = Planes(
        cupy.zeros((down, across), dtype),
        cupy.asarray(frames),
        cupy.full(down * across // THREADS, -1, np.int32),
        frames[:, 2:].astype(np.int64) if isinstance(frames, np.ndarray) else None,
    )
    _kernels.per_block("claim_tiles", len(width), planes, planes.plane_of_tile)
    return planes


def layout(width: Array, height: Array) -> tuple[Array, Array]:
    """The frames of planes of these sizes, and the shape of their canvas."""
    xp = namespace(width)
    if len(width):
        left, top, extent = _shelve(width // TILE_WIDTH + 1, height // TILE_HEIGHT + 1)
    else:
        left, top, extent = width, height, xp.ones(2, np.int64)
    frames = xp.stack([left * TILE_WIDTH, top * TILE_HEIGHT, width, height], 1).astype(np.int32)
    return frames, extent[::-1] * xp.asarray([TILE_HEIGHT, TILE_WIDTH])


def _shelve(width: Array, height: Array) -> tuple[Array, Array, Array]:
    """Stand the planes on shelves, tallest first; give their corners and the whole's size.

    They are laid in one row, which is cut into shelves of one length. A shelf's last plane may
    jut out. Several lengths are tried at once, a row of each array for each.
    """
    xp = namespace(width)
    order = (-height).argsort()
    width, height = width.take(order), height.take(order)
    length = xp.asarray(_SHELF_LENGTHS)[:, None] * width.max()
    start = width.cumsum() - width
    left, shelf = start % length, start // length
    opens = xp.ones(shelf.shape, np.int64)
    opens[:, 1:] = shelf[:, 1:] - shelf[:, :-1]
    bottom = (opens * height).cumsum(1)
    extent = xp.stack([(left + width).max(1), bottom[:, -1]], 1)
    best, back = (extent[:, 0] * extent[:, 1]).argmin(), order.argsort()
    top = bottom.take(best, 0) - height
    return left.take(best, 0).take(back), top.take(back), extent.take(best, 0)


def from_arrays(arrays: Sequence[Array]) -> Planes:
    images = load([namespace(array).ascontiguousarray(array) for array in arrays])
    height, width = np.array(images.shapes, np.int64).T
    planes = allocate(width, height, arrays[0].dtype)
    _kernels.per_pixel("copy_in", planes, images)
    return planes


def to_arrays(planes: Planes) -> list[Array]:
    flat, starts = rasters(planes.sizes(), np.uint8)
    _kernels.per_pixel("copy_out", planes, starts, flat)
    return views(flat, planes.sizes())


def rasters(sizes: Array, dtype: Any) -> tuple[Array, Array]:
    """Zeros for planes of these sizes, end to end, and on the device where each starts."""
    starts = raster_starts(sizes.tolist())
    return cupy.zeros(int(starts[-1]), dtype), cupy.asarray(starts)


def views(flat: Array, sizes: Array) -> list[Array]:
    starts = raster_starts(sizes.tolist()).tolist()
    return [
        flat[start : start + width * height].reshape(height, width)
        for start, (width, height) in zip(starts, sizes.tolist(), strict=False)
    ]
