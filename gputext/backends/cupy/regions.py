"""Labels and erodes a whole canvas with cuCIM, and measures its regions."""

from dataclasses import dataclass
from typing import Any

import cupy
import numpy as np
from cucim.skimage import measure, morphology

from gputext.backends.cupy.launch import Kernels
from gputext.backends.cupy.planes import Planes, rasters, views
from gputext.tables import HUGE, Array, Table

_kernels = Kernels("regions.cu")


@dataclass(frozen=True)
class Labels:
    """`marks` and `eroded` are canvases like that of `layers`."""

    layers: Planes
    marks: Array  # int32: cuCIM's labels, 0 where there is no region
    eroded: Array  # bool
    row_of_mark: Array  # int32: the region's row in the table, -1 for mark 0

    @property
    def tiles(self) -> int:
        return self.layers.tiles

    def fields(self) -> tuple[Any, ...]:
        return self.layers, self.marks, self.eroded, self.row_of_mark


class Extents:
    """Boxes and areas that kernels add pixels to."""

    names = ("x0", "y0", "x1", "y1", "area")

    def __init__(self, count: int) -> None:
        self.columns = cupy.zeros((len(self.names), count), np.int64)
        self.columns[:2].fill(HUGE)

    def fields(self) -> tuple[Any, ...]:
        return self.columns, self.columns.shape[1]


def label(layers: Planes) -> tuple[Labels, Table]:
    marks, count = measure.label(layers.pixels, return_num=True)
    # One erosion serves every layer: a pixel survives where three uniform columns stand side by
    # side, and `measure_regions` finds them to be of one region. Eroding 2 x 2 blocks by 2 x 2
    # would need no such test, but a footprint of even size costs cuCIM two syncs.
    uniform = cupy.empty(marks.shape, bool)
    _kernels.per_pixel("mark_uniform_columns", layers, marks, uniform)
    eroded = morphology.binary_erosion(uniform, (1, 3), mode="min")
    del uniform

    extents, sums = Extents(count), cupy.zeros((4, count), np.int64)
    _kernels.per_pixel("measure_regions", layers, marks, eroded, extents, sums)
    # cuCIM numbers regions across the canvas; the sort is stable, so each plane keeps that order.
    order = sums[0].argsort()
    row_of_mark = cupy.full(count + 1, -1, np.int32)
    row_of_mark[1:][order] = cupy.arange(count, dtype=np.int32)
    plane, some_pixel, survivors, runs = sums.take(order, 1)
    table = Table(
        plane=plane,
        layer=layers.pixels.take(some_pixel).astype(np.int64),
        **dict(zip(extents.names, extents.columns.take(order, 1), strict=True)),
        eroded=survivors,
        runs=runs,
    )
    return Labels(layers, marks, eroded, row_of_mark), table


def region_maps(labels: Labels) -> list[Array]:
    sizes = labels.layers.sizes()
    flat, starts = rasters(sizes, np.int32)
    _kernels.per_pixel("map_regions", labels, starts, flat)
    return views(flat, sizes)
