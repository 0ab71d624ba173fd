"""Runs a network over all tiles at once, in a launch for each layer."""

import cupy
import numpy as np

from gputext.backends.columns import TILE_CELLS, Layer
from gputext.backends.cupy.launch import Kernels
from gputext.backends.protocol import Network
from gputext.tables import Array

_kernels = Kernels("network.cu")


def convolve(network: Network, cells: Array, neighbours: Array) -> list[Array]:
    maps, on_device, tiles = [cells], cupy.asarray(network.layers), len(cells)
    tables = network.weights, network.biases, network.shifts, neighbours, tiles
    for layer, row in zip(network.layers.tolist(), on_device, strict=True):
        side, onto = layer[Layer.side] // layer[Layer.stride], layer[Layer.onto]
        shape = tiles, side, side, layer[Layer.outputs]
        maps.append(maps[onto] if onto else cupy.empty(shape, np.int8))
        blocks = -(-tiles * side**2 // TILE_CELLS**2)
        _kernels.per_block("convolve", blocks, row, *tables, maps[layer[Layer.source]], maps[-1])
    return maps
