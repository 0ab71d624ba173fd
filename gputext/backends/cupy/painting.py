"""Turns chosen regions back into pixels."""

from gputext.backends.cupy.launch import Kernels
from gputext.backends.cupy.planes import rasters
from gputext.backends.cupy.regions import Extents, Labels
from gputext.tables import Array, Table

_kernels = Kernels("painting.cu")


def paint(labels: Labels, chosen: Array) -> Array:
    mask, starts = rasters(labels.layers.sizes(), bool)
    _kernels.per_pixel("paint", labels, chosen, starts, mask)
    return mask


def paint_halved(labels: Labels, chosen: Array, votes: int) -> tuple[Array, Table]:
    mask, starts = rasters(labels.layers.sizes() // 2, bool)
    parts = Extents(len(chosen))
    _kernels.per_pixel("paint_halved", labels, chosen, votes, starts, mask, parts)
    return mask, Table(**dict(zip(parts.names, parts.columns, strict=True)))
