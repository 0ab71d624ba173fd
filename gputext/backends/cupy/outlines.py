"""Sums what lies on either side of the regions' outlines, and beside their lines."""

import cupy
import numpy as np

from gputext.backends.cupy.launch import Columns, Kernels
from gputext.backends.cupy.pyramid import Pyramids
from gputext.backends.cupy.regions import Labels
from gputext.backends.plans import MARGIN_FIELDS, OUTLINE_SUMS
from gputext.tables import Array, Table

_kernels = Kernels("contrast.cuh", "outlines.cu")


def side_steps(pyramids: Pyramids, labels: Labels, count: int) -> Table:
    sums = cupy.zeros((3, count), np.int64)
    _kernels.per_pixel("sum_sides", labels, pyramids.planes, sums, count)
    return Table(sides=sums[0], step=sums[1], step2=sums[2])


def outline_sums(pyramids: Pyramids, labels: Labels, count: int, rows: Array) -> Table:
    slots = cupy.full(count, -1, np.int32)
    slots[rows] = cupy.arange(len(rows), dtype=np.int32)
    sums = cupy.zeros((len(OUTLINE_SUMS), len(rows)), np.int64)
    _kernels.per_pixel("sum_outlines", labels, pyramids, slots, sums, len(rows))
    return Table(**dict(zip(OUTLINE_SUMS, sums, strict=True)))


def margins(pyramids: Pyramids, bands: Table) -> Table:
    across, along = cupy.empty((2, len(bands)), np.int64)
    columns = Columns(bands, MARGIN_FIELDS)
    _kernels.per_row("sum_margins", len(bands), pyramids, columns, across, along)
    return Table(across=across, along=along)
