"""Paints the strips' ink back where it came from."""

from collections.abc import Sequence

import cupy
import numpy as np

from gputext.backends.cupy.launch import Columns, Kernels
from gputext.backends.cupy.planes import rasters
from gputext.backends.cupy.regions import Extents, Labels
from gputext.backends.cupy.strips import Strips
from gputext.backends.plans import PAINT_FIELDS
from gputext.tables import Array, Table

_kernels = Kernels("contrast.cuh", "ink.cu")


def paint_parts(
    strips: Strips, labels: Labels, fate: Array, shapes: Sequence[tuple[int, int]]
) -> tuple[Array, Table]:
    mask, starts = rasters(np.array(shapes), bool)
    parts, fate = Extents(len(fate)), cupy.ascontiguousarray(fate, np.int64)
    _kernels.per_pixel("paint_parts", labels, strips, fate, starts, mask, parts)
    return mask, Table(**dict(zip(parts.names[:4], parts.columns, strict=False)))


def paint_ink(
    strips: Strips,
    labels: Labels,
    fate: Array,
    shapes: Sequence[tuple[int, int]],
    style: Table,
) -> Array:
    ink, starts = rasters(np.array(shapes), np.uint8)
    ink.fill(255)
    kinds, columns = strips.shade.blank(), strips.shade.blank_bits()
    fate, styles = cupy.ascontiguousarray(fate, np.int64), Columns(style, PAINT_FIELDS)
    _kernels.per_pixel("sort_ink", labels, strips, fate, kinds.pixels, columns)
    _kernels.per_pixel("paint_ink", kinds, strips, styles, columns, starts, ink)
    return ink
