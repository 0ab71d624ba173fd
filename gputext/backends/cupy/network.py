"""Samples the ribbons, and runs the network along all of them at once, a launch for each layer."""

from typing import Any, NamedTuple

import cupy
import numpy as np

from gputext.backends.columns import BEAD_COLUMNS, MOST_ACTIVE, RIBBON_ROWS, Layer
from gputext.backends.cupy.launch import Kernels
from gputext.backends.cupy.pyramid import Pyramids
from gputext.backends.protocol import Network
from gputext.tables import Array, Row, Table

_GROUP = 16  # outputs that one thread works out

_kernels = Kernels("network.cu")


class _Pass(NamedTuple):
    layer: Row
    weights: Array
    biases: Array
    starts: Array
    ribbons: int
    beads: int
    columns: int
    least: int

    def fields(self) -> tuple[Any, ...]:
        return self


def sample_beads(pyramids: Pyramids, patches: Table) -> Array:
    values = cupy.empty((len(patches), BEAD_COLUMNS, RIBBON_ROWS), np.int8)
    columns = len(patches) * BEAD_COLUMNS
    _kernels.per_row("sample_beads", columns, pyramids.pixels, pyramids.planes, patches, values)
    return values


def read_ribbons(network: Network, ribbons: Array, starts: Array) -> Array:
    layers, weights, biases = network
    on_device, sizes = cupy.asarray(layers), (len(starts) - 1, len(ribbons))
    values, columns = ribbons, BEAD_COLUMNS
    for index, layer in enumerate(layers.tolist()):
        least = -MOST_ACTIVE if index == len(layers) - 1 else 0
        own = _Pass(on_device[index], weights, biases, starts, *sizes, columns, least)
        columns //= layer[Layer.stride]
        rows = (layer[Layer.rows] - layer[Layer.height]) // layer[Layer.stride] + 1
        out = cupy.empty((len(ribbons) * columns * rows, layer[Layer.outputs]), np.int16)
        kernel = "convolve_values" if index else "convolve_ribbons"
        _kernels.per_row(kernel, out.size // _GROUP, own, values, out)
        values = out
    return values
