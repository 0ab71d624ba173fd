"""Labels and erodes a whole canvas with cuCIM, and measures its regions."""

from dataclasses import dataclass
from typing import Any

import cupy
import numpy as np
from cucim.skimage import measure, morphology

from gputext.backends.columns import Region
from gputext.backends.cupy import sets
from gputext.backends.cupy.launch import Kernels
from gputext.backends.cupy.planes import Planes, rasters, views
from gputext.tables import HUGE, Array

_NULL = 0  # as a pointer

_kernels = Kernels("canvas.cuh", "regions.cu")


@dataclass(frozen=True)
class Labels:
    layers: Planes
    marks: Array  # an int32 canvas of cuCIM's labels, 0 where there is no region
    row_of_mark: Array  # int32: the region's row in the table, NONE for mark 0

    @property
    def tiles(self) -> int:
        return self.layers.tiles

    def fields(self) -> tuple[Any, ...]:
        return self.layers, self.marks, self.row_of_mark


def empty_boxes(count: int, columns: Any) -> Array:
    """A table of zeros, but for the corner of each box, which kernels then lower."""
    table = cupy.zeros((count, len(columns)), np.int64)
    table[:, columns.x0 : columns.y0 + 1].fill(HUGE)
    return table


def label(layers: Planes, erode: bool = True) -> tuple[Labels, Array]:
    marks, count = measure.label(layers.pixels, return_num=True)
    measured, wide = empty_boxes(count, Region), layers.pixels.itemsize > 1
    eroded = _eroded(layers, marks) if erode else _NULL
    _kernels.per_tile("measure_regions", layers, wide, marks, eroded, measured)
    # cuCIM numbers regions across the canvas; the sort is stable, so each plane keeps that order.
    order = sets.order(measured[:, Region.plane])
    regions, row_of_mark = cupy.empty_like(measured), cupy.empty(count + 1, np.int32)
    _kernels.per_row("renumber_regions", count + 1, order, measured, regions, row_of_mark)
    return Labels(layers, marks, row_of_mark), regions


def _eroded(layers: Planes, marks: Array) -> Array:
    """One erosion serves every layer: a pixel survives where three uniform columns meet.

    `measure_regions` then checks that they are of one region. Eroding 2 x 2 blocks by 2 x 2 would
    need no such check, but a footprint of even size costs cuCIM two syncs.
    """
    uniform = cupy.zeros(marks.shape, bool)
    _kernels.per_tile("mark_uniform_columns", layers, marks, uniform)
    return morphology.binary_erosion(uniform, (1, 3), mode="min")


def region_pixels(labels: Labels) -> Array:
    rows = cupy.empty(labels.marks.size, np.int32)
    _kernels.per_tile("number_pixels", labels, rows)
    return rows


def region_maps(labels: Labels) -> list[Array]:
    flat, starts = rasters(labels.layers.sizes, np.int32)
    _kernels.per_tile("map_regions", labels, starts, flat)
    return views(flat, labels.layers.sizes)
