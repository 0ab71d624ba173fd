"""Builds the pyramids of grey and colour, all on one canvas."""

from typing import NamedTuple

import cupy
import numpy as np

from gputext.backends.columns import Plane, plan_pyramids
from gputext.backends.cupy.columns import Placing
from gputext.backends.cupy.launch import Kernels
from gputext.backends.cupy.planes import Planes, allocate
from gputext.backends.cupy.transfers import Images
from gputext.tables import Array, Table

_kernels = Kernels("canvas.cuh", "pyramid.cu")


class Pyramids(NamedTuple):
    canvas: Planes
    greys: Planes  # the same, with tiles only on the grey planes
    pixels: Array
    pictures: Table
    planes: Table


def build(images: Images) -> Pyramids:
    pictures, plan = plan_pyramids(images.shapes, images.coloured)
    canvas = allocate(plan[:, Plane.width], plan[:, Plane.height])
    placings, stride = canvas.on_host, canvas.pixels.shape[1]
    plan[:, Plane.start] = placings[:, Placing.top] * stride + placings[:, Placing.left]
    plan[:, Plane.stride] = stride
    level = plan[:, Plane.level]
    choices = [plan[:, Plane.channel] == 0, *(level == each for each in range(level.max() + 1))]
    greys, *levels = canvas.only(np.array(choices))
    tables = cupy.asarray(plan), cupy.asarray(pictures)
    _kernels.per_tile("take_images", levels[0], *tables, images)
    for planes in levels[2:]:
        _kernels.per_tile("halve", planes, *tables)
    return Pyramids(canvas, greys, canvas.pixels.reshape(-1), tables[1], tables[0])
