"""Minimum and maximum over square windows, with a radius for each plane."""

from dataclasses import replace

import cupy

from gputext.backends.cupy.launch import Kernels
from gputext.backends.cupy.planes import Planes
from gputext.tables import Array

MIN, MAX = 0, 255  # what the kernels flip the values by

_kernels = Kernels("windows.cu")


def square_filter(planes: Planes, radii: Array, operation: int) -> Planes:
    """Combine each pixel's window, as far as it lies in the plane. Between planes lies junk."""
    summaries = cupy.empty_like(planes.pixels)
    for upright in (False, True):
        out = cupy.empty_like(planes.pixels)
        _kernels.per_pixel("summarise", planes, radii, upright, operation, summaries)
        _kernels.per_pixel("slide", planes, radii, upright, operation, summaries, out)
        planes = replace(planes, pixels=out)
    return planes
