"""Fills the cells of tiles and of scaled crops from the pyramids."""

import cupy
import numpy as np

from gputext.backends.columns import CELL_VALUES, TILE_CELLS
from gputext.backends.cupy.launch import Kernels, words
from gputext.backends.protocol import Pyramids
from gputext.tables import Array

_kernels = Kernels("cells.cu")


def fill_cells(pyramids: Pyramids, tiles: Array, gain: int) -> tuple[Array, Array]:
    cells = cupy.empty((len(tiles), TILE_CELLS, TILE_CELLS, CELL_VALUES), np.int8)
    contrasts, count = cupy.zeros(len(tiles), np.int64), len(tiles) * TILE_CELLS**2
    _kernels.per_row("fill_cells", count, words(*pyramids), tiles, gain, cells, contrasts)
    return cells, contrasts


def sample_scaled_crops(pyramids: Pyramids, columns: Array, cells: Array) -> None:
    _kernels.per_row(
        "sample_scaled_crops", len(columns) * TILE_CELLS, words(*pyramids), columns, cells
    )
