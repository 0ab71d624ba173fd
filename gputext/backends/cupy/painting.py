"""Turns chosen regions back into pixels."""

from gputext.backends.columns import Box
from gputext.backends.cupy.launch import Kernels
from gputext.backends.cupy.planes import rasters
from gputext.backends.cupy.regions import Labels, empty_boxes
from gputext.tables import Array

_kernels = Kernels("canvas.cuh", "painting.cu")


def paint(labels: Labels, chosen: Array) -> Array:
    mask, starts = rasters(labels.layers.sizes, bool)
    _kernels.per_tile("paint", labels, chosen, starts, mask)
    return mask


def paint_halved(labels: Labels, chosen: Array, votes: int) -> tuple[Array, Array]:
    mask, starts = rasters(labels.layers.sizes // 2, bool)
    boxes = empty_boxes(len(chosen), Box)
    _kernels.per_tile("paint_halved", labels, chosen, votes, starts, mask, boxes)
    return mask, boxes
