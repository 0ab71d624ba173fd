"""Measures the components of the crops, and paints them back where they came from."""

import numpy as np

from gputext.backends.columns import Ink
from gputext.backends.cupy.crops import Crops
from gputext.backends.cupy.launch import Kernels
from gputext.backends.cupy.planes import rasters
from gputext.backends.cupy.regions import Labels, empty_boxes
from gputext.tables import Array

_kernels = Kernels("canvas.cuh", "bits.cuh", "crops.cuh", "ink.cu")


def measure_ink(crops: Crops, labels: Labels, count: int) -> Array:
    sums = empty_boxes(count, Ink)
    _kernels.per_tile("measure_ink", labels, crops, sums)
    return sums


def paint_mask(crops: Crops, labels: Labels, kept: Array) -> Array:
    mask, starts = rasters(np.array(crops.images.shapes), bool)
    _kernels.per_tile("paint_mask", labels, crops, kept, starts, mask)
    return mask


def paint_ink(crops: Crops, labels: Labels, kept: Array) -> Array:
    ink, starts = rasters(np.array(crops.images.shapes), np.uint8)
    ink.data.memset_async(255, ink.nbytes)
    kinds, columns = crops.shades.blank(), crops.shades.blank_bits()
    _kernels.per_tile("sort_ink", labels, kept, kinds.pixels, columns)
    _kernels.per_tile("paint_ink", kinds, crops, columns, starts, ink)
    return ink
