"""Measures the parts of the strips, and paints them back where they came from."""

import numpy as np

from gputext.backends.columns import Ink
from gputext.backends.cupy.launch import Kernels
from gputext.backends.cupy.planes import rasters
from gputext.backends.cupy.regions import Labels, empty_boxes
from gputext.backends.cupy.strips import Strips
from gputext.tables import Array

_kernels = Kernels("canvas.cuh", "bits.cuh", "strips.cuh", "ink.cu")


def measure_parts(strips: Strips, labels: Labels, count: int) -> Array:
    sums = empty_boxes(count, Ink)
    _kernels.per_tile("measure_parts", labels, strips, sums)
    return sums


def paint_mask(strips: Strips, labels: Labels, kept: Array) -> Array:
    mask, starts = rasters(np.array(strips.images.shapes), bool)
    _kernels.per_tile("paint_mask", labels, strips, kept, starts, mask)
    return mask


def paint_ink(strips: Strips, labels: Labels, kept: Array) -> Array:
    ink, starts = rasters(np.array(strips.images.shapes), np.uint8)
    ink.data.memset_async(255, ink.nbytes)
    kinds, columns = strips.shades.blank(), strips.shades.blank_bits()
    _kernels.per_tile("sort_ink", labels, kept, kinds.pixels, columns)
    _kernels.per_tile("paint_ink", kinds, strips, columns, starts, ink)
    return ink
