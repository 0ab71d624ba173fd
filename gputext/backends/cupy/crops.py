"""Cuts each line out level, and tells its ink from its paper."""

from dataclasses import dataclass
from typing import Any

import cupy
import numpy as np

from gputext.backends.columns import Crop
from gputext.backends.cupy.launch import Kernels
from gputext.backends.cupy.planes import Planes, allocate
from gputext.backends.cupy.transfers import Images
from gputext.tables import Array

_GREATEST, _LEAST = 0, 255  # what the kernels flip the values by

_kernels = Kernels("canvas.cuh", "bits.cuh", "windows.cuh", "crops.cuh", "crops.cu")


@dataclass(frozen=True)
class Crops:
    shades: Planes
    depths: Array  # a canvas like that of `shades`
    table: Array
    columns: Array
    images: Images

    @property
    def tiles(self) -> int:
        return self.shades.tiles

    def fields(self) -> tuple[Any, ...]:
        return self.shades, self.depths, self.table, self.columns, self.images


def sample_crops(
    images: Images, table: Array, sizes: Array, columns: Array, ink_logits: Array
) -> Crops:
    values = allocate(*sizes.T)
    crops = Crops(values.blank(), values.pixels, table, columns, images)
    _kernels.per_tile("sample_crops", crops, ink_logits)
    return crops


def separate(crops: Crops) -> tuple[Planes, Array]:
    shades, table = crops.shades, crops.table
    one, other = cupy.empty((2, *shades.pixels.shape), np.uint8)
    run, radius = _kernels.per_tile, Crop.paper_radius
    run("filter_rows", crops, radius, _GREATEST, crops.depths, one)
    run("filter_columns", crops, radius, _GREATEST, one, other)
    run("filter_rows", crops, radius, _LEAST, other, one)
    run("subtract_from_paper", crops, one)

    contrasts, inked, layers = cupy.empty(len(table), np.int64), shades.blank_bits(), shades.blank()
    _kernels.per_block("measure_columns", len(table), crops, one, other, contrasts)
    run("filter_rows", crops, Crop.ink_radius, _GREATEST, crops.depths, one)
    run("shade_crops", crops, one, other, contrasts, inked)
    run("cut_ink", crops, inked, layers.pixels)
    return layers, contrasts
