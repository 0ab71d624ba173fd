"""Runs a network over all tiles at once, in a launch for each layer."""

import cupy
import numpy as np

from gputext.backends.columns import LAST_MAPS, Conv
from gputext.backends.cupy.columns import GROUP, TILE_WIDTH, WARPS
from gputext.backends.cupy.launch import Kernels, words
from gputext.backends.protocol import Network
from gputext.tables import Array

_kernels = Kernels("network.cu")


def convolve(network: Network, cells: Array, neighbours: Array) -> list[Array]:
    maps, tiles = [cells], len(cells)
    tables = words(network.weights, network.biases, network.shifts, neighbours)
    for layer in network.layers.tolist():
        side, outputs = layer[Conv.side] // layer[Conv.stride], layer[Conv.outputs]
        source, onto = maps[layer[Conv.source]], layer[Conv.onto]
        maps.append(maps[onto] if onto else cupy.empty((tiles, side, side, outputs), np.int8))
        places = tiles * side * side
        warps = -(-places // TILE_WIDTH) * outputs // GROUP
        _kernels.per_block("convolve", -(-warps // WARPS), layer + tables, places, source, maps[-1])
    return maps[-LAST_MAPS:]
