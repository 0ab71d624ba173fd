"""Grey planes, their histograms, and planes looked up from them, at once or twice the size."""

import cupy
import numpy as np

from gputext.backends.cupy.launch import Kernels
from gputext.backends.cupy.planes import Planes, allocate
from gputext.backends.cupy.transfers import Images, download
from gputext.backends.protocol import LEVELS
from gputext.tables import Array

_TILES_A_BLOCK = 64  # enough pixels to pay for clearing and adding up a block's own histogram

_kernels = Kernels("canvas.cuh", "levels.cu")


def grey(images: Images) -> Planes:
    height, width = np.array(images.shapes, np.int64).T
    planes = allocate(width, height)
    _kernels.per_tile("weigh_colours", planes, images)
    return planes


def histograms(grey: Planes, enlarge: bool) -> Array:
    counts = cupy.zeros((len(grey.sizes), LEVELS), np.int32)
    blocks = -(-grey.tiles // _TILES_A_BLOCK)
    _kernels.per_block("count_levels", blocks, grey, _TILES_A_BLOCK, enlarge, counts)
    return download([counts])[0].astype(np.int64)


def look_up(grey: Planes, enlarge: bool, tables: Array) -> Planes:
    out = allocate(*(grey.sizes.T << enlarge))
    _kernels.per_tile("look_up", out, grey, enlarge, cupy.asarray(tables))
    return out
