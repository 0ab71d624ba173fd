"""Cuts each line out level, and tells its ink from its paper."""

from dataclasses import dataclass
from typing import Any

import cupy
import numpy as np

from gputext.backends.cupy.launch import Columns, Kernels
from gputext.backends.cupy.planes import Planes, allocate
from gputext.backends.cupy.pyramid import Pyramids
from gputext.backends.cupy.regions import Labels
from gputext.backends.cupy.windows import MAX, MIN, square_filter
from gputext.backends.plans import STRIP_FIELDS
from gputext.tables import Array, Table

_kernels = Kernels("contrast.cuh", "strips.cu")


@dataclass(frozen=True)
class Strips:
    shade: Planes
    sources: Array  # the pyramids' frames, which have the images' sizes
    columns: Columns

    @property
    def tiles(self) -> int:
        return self.shade.tiles

    def fields(self) -> tuple[Any, ...]:
        return self.shade, self.sources, self.columns


def cut_strips(pyramids: Pyramids, table: Table) -> tuple[Strips, Planes]:
    values, columns = allocate(table.width, table.height), Columns(table, STRIP_FIELDS)
    strips = Strips(values, pyramids.planes.frames, columns)
    _kernels.per_pixel("sample_strips", strips, pyramids)
    raised = square_filter(values, columns.paper_radius, MAX)
    paper = square_filter(raised, columns.paper_radius, MIN)
    del raised
    ink = square_filter(values, columns.ink_radius, MIN)
    inked = values.blank_bits()
    _kernels.per_pixel("shade_strips", strips, paper.pixels, ink.pixels, inked)
    layers = values.blank()
    _kernels.per_pixel("mark_rules", strips, inked, layers.pixels)
    _kernels.per_pixel("settle_rules", layers, strips.shade.pixels)
    return strips, layers


def measure_parts(strips: Strips, labels: Labels, count: int) -> Table:
    inner, peak, tops = cupy.zeros((3, count), np.int64)
    _kernels.per_pixel("measure_parts", labels, strips, inner, peak, tops)
    return Table(inner=inner, peak=peak, tops=tops)
