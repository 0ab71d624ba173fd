"""Builds the pyramids of grey and colour, all on one canvas."""

from dataclasses import dataclass
from typing import Any

import cupy
import numpy as np

from gputext.backends.cupy.launch import Columns, Kernels
from gputext.backends.cupy.planes import Planes, allocate
from gputext.backends.cupy.transfers import Images
from gputext.backends.plans import pyramid_plan
from gputext.tables import Table

_FIRST_LEVELS = (0, 5, 10)  # a launch adds five levels, and no canvas has room for more than 15

_kernels = Kernels("contrast.cuh", "pyramid.cu")


@dataclass(frozen=True)
class Pyramids:
    planes: Planes
    plan: Columns

    @property
    def tiles(self) -> int:
        return self.planes.tiles

    def fields(self) -> tuple[Any, ...]:
        return self.planes, self.plan, len(self.planes.frames)


def build(images: Images) -> tuple[Pyramids, Table]:
    on_host = pyramid_plan(images.shapes, images.coloured)
    columns = vars(on_host)
    plan = Table(**dict(zip(columns, cupy.asarray(np.stack([*columns.values()])), strict=True)))
    pyramids = Pyramids(
        allocate(on_host.width, on_host.height),
        Columns(plan, ("image", "level", "channel", "channels")),
    )
    for first in _FIRST_LEVELS:
        _kernels.per_pixel("descend", pyramids, images, first)
    return pyramids, plan
