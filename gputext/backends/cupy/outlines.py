"""Sums what lies on either side of the regions' outlines, and their moments."""

import cupy
import numpy as np

from gputext.backends.columns import Outline, Sides
from gputext.backends.cupy.launch import Kernels
from gputext.backends.cupy.pyramid import Pyramids
from gputext.backends.cupy.regions import Labels
from gputext.tables import Array, Table

_kernels = Kernels("canvas.cuh", "outlines.cu")


def side_sums(pyramids: Pyramids, labels: Labels, count: int) -> Table:
    sums = cupy.zeros((count, len(Sides)), np.int64)
    _kernels.per_tile("sum_sides", labels, pyramids.pixels, sums)
    return sums


def outline_sums(pyramids: Pyramids, labels: Labels, regions: Table, rows: Array) -> Table:
    slots = cupy.zeros(len(regions), np.int32)
    sums = cupy.zeros((len(rows), len(Outline)), np.int64)
    _kernels.per_row("give_slots", len(rows), rows, slots)
    _kernels.per_tile("sum_outlines", labels, pyramids.pixels, regions, slots, sums)
    return sums
