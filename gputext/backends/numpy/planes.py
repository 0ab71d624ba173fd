"""Many small images in one buffer, so that one compiled call serves them all."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gputext.backends.columns import Strided
from gputext.backends.numpy.jit import kernel
from gputext.backends.numpy.vectors import LANES
from gputext.backends.protocol import Canvas
from gputext.tables import Array

MARGIN = 3  # around each plane, so that a loop may look past the edge without a test


class Planes(NamedTuple):
    """Pixel (x, y) of a plane is `pixels[start + y * stride + x]`. Layers have margins of zero."""

    pixels: Array
    frames: Array  # of `Strided`

    def view(self, index: int) -> Array:
        start, stride, width, height = self.frames[index]
        return self.pixels[start : start + height * stride].reshape(height, stride)[:, :width]

    def blank(self) -> "Planes":
        return Planes(np.zeros(len(self.pixels), np.uint8), self.frames)


def allocate(width: Array, height: Array, dtype: Any = np.uint8) -> Planes:
    """Planes of these sizes, all zero."""
    frames = np.empty((len(width), 4), np.int64)
    frames[:, 2], frames[:, 3] = width, height
    return Planes(np.zeros(_place(frames), dtype), frames)


@kernel
def _place(frames: Array) -> int:
    """Fill in each plane's start and stride, and give the size of all."""
    size = 0
    for index in range(len(frames)):
        frame = frames[index]
        frame[Strided.stride] = frame[Strided.width] + 2 * MARGIN
        frame[Strided.start] = size + MARGIN * (frame[Strided.stride] + 1)
        # The rest is for vectors that start past the end.
        size += frame[Strided.stride] * (frame[Strided.height] + 2 * MARGIN) + 3 * LANES
    return size


def canvas(sizes: Array) -> Canvas:
    planes = allocate(*sizes.T)
    return Canvas(planes, *planes)


def from_arrays(arrays: Sequence[Array]) -> Planes:
    height, width = np.array([array.shape for array in arrays], np.int64).T
    planes = allocate(width, height, arrays[0].dtype)
    for index, array in enumerate(arrays):
        planes.view(index)[...] = array
    return planes


def to_arrays(planes: Planes) -> list[Array]:
    return [planes.view(index).copy() for index in range(len(planes.frames))]
