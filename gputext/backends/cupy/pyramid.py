"""Builds the pyramids of grey and colour, all on one canvas."""

import numpy as np

from gputext.backends.columns import Plane, Strided, plan_pyramids
from gputext.backends.cupy.launch import Kernels
from gputext.backends.cupy.planes import Planes, allocate
from gputext.backends.cupy.transfers import Images, upload
from gputext.backends.protocol import Pyramids
from gputext.tables import Array

_kernels = Kernels("canvas.cuh", "pyramid.cu")


def build(images: Images) -> Pyramids:
    pictures, plan = plan_pyramids(images.shapes, images.coloured)
    canvas = allocate(plan[:, Plane.width], plan[:, Plane.height])
    plan[:, [Plane.start, Plane.stride]] = canvas.frames[:, [Strided.start, Strided.stride]]
    level = plan[:, Plane.level]
    levels = canvas.only(level == np.arange(level.max() + 1)[:, None])
    tables = upload([plan, pictures])
    _kernels.per_tile("take_images", levels[0], tables[0], images)
    for planes in levels[2:]:
        _kernels.per_tile("halve", planes, *tables)
    return Pyramids(canvas.pixels.reshape(-1), tables[1], tables[0])


def threshold(pyramids: Pyramids, signs: Array, contrast: int, planes: Planes) -> None:
    _kernels.per_tile("threshold", planes, *pyramids, signs, contrast)
