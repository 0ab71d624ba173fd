"""Cuts each line out level, and tells its ink from its paper."""

from dataclasses import dataclass
from typing import Any

import cupy
import numpy as np

from gputext.backends.columns import Strip
from gputext.backends.cupy.launch import Kernels
from gputext.backends.cupy.planes import Planes, allocate
from gputext.backends.cupy.transfers import Images
from gputext.tables import Array

_GREATEST, _LEAST = 0, 255  # what the kernels flip the values by

_kernels = Kernels("canvas.cuh", "bits.cuh", "windows.cuh", "strips.cuh", "strips.cu")


@dataclass(frozen=True)
class Strips:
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


def sample_strips(
    images: Images, table: Array, sizes: Array, columns: Array, covers: Array
) -> Strips:
    values = allocate(*sizes.T)
    strips = Strips(values.blank(), values.pixels, table, columns, images)
    _kernels.per_tile("sample_strips", strips, covers)
    return strips


def separate(strips: Strips) -> tuple[Planes, Array]:
    shades, table = strips.shades, strips.table
    one, other = cupy.empty((2, *shades.pixels.shape), np.uint8)
    run, radius = _kernels.per_tile, Strip.paper_radius
    run("filter_rows", strips, radius, _GREATEST, strips.depths, one)
    run("filter_columns", strips, radius, _GREATEST, one, other)
    run("filter_rows", strips, radius, _LEAST, other, one)
    run("subtract_from_paper", strips, one)

    contrasts, inked, layers = cupy.empty(len(table), np.int64), shades.blank_bits(), shades.blank()
    _kernels.per_block("weigh_columns", len(table), strips, one, other, contrasts)
    run("filter_rows", strips, Strip.ink_radius, _GREATEST, strips.depths, one)
    run("shade_strips", strips, one, other, contrasts, inked)
    run("cut_ink", strips, inked, layers.pixels)
    return layers, contrasts
