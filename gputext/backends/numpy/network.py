"""Runs the network along the ribbons, in 16-bit integers.

A few ribbons at a time pass through all the layers. They lie end to end, with blank beads between.
"""

import numpy as np

from gputext.backends.columns import (
    BEAD_COLUMNS,
    BEAD_SAMPLES,
    FARTHEST_READ,
    MOST_ACTIVE,
    WEIGHT_BITS,
    Layer,
)
from gputext.backends.numpy.jit import inner, kernel
from gputext.backends.numpy.mixing import add_pairs
from gputext.backends.numpy.vectors import HAS_WIDE_REGISTERS, LANES, cast, load, store, tile
from gputext.backends.numpy.windows import copy, fill, in_whole_vectors
from gputext.backends.protocol import Network
from gputext.tables import Array, Row, Table

_PLACES = 4  # whose outputs are worked out together, so that each weight is loaded less often
_BEADS = 48  # that are taken together. More would not stay in the cache
_READ, _WRITE = 0, 1


def read_ribbons(network: Network, ribbons: Array, starts: Array) -> Array:
    out = np.empty((len(ribbons), network.layers[-1, Layer.outputs]), np.int16)
    beads, size = _room(network.layers, starts)
    scratch = np.empty(len(network.weights) + 2 * size + LANES, np.int16)
    places = np.empty((2, beads * BEAD_SAMPLES + _PLACES), np.int64)
    _read(*network, ribbons, starts, out.reshape(-1), scratch, size, places)
    return out


@kernel
def _room(layers: Table, starts: Array) -> tuple[int, int]:
    """The most beads that are taken together, and the most values that a layer reads for them."""
    beads, columns, widest = _BEADS, BEAD_COLUMNS, 0
    for ribbon in range(len(starts) - 1):
        beads = max(beads, _BEADS + starts[ribbon + 1] - starts[ribbon])
    for layer in layers:
        widest = max(widest, columns * layer[Layer.rows] * layer[Layer.inputs])
        columns //= layer[Layer.stride]
    return beads, (beads + FARTHEST_READ * (_BEADS + 1)) * in_whole_vectors(widest)


@kernel
def _read(
    layers: Table,
    weights: Array,
    biases: Array,
    ribbons: Array,
    starts: Array,
    out: Array,
    scratch: Array,
    size: int,
    places: Array,
) -> None:
    # The weights are copied so that no load of them straddles two lines of the cache.
    to_next_line = -np.int64(scratch.ctypes.data) % LANES
    room = scratch[to_next_line // scratch.itemsize :]
    source, target, aligned = room[:size], room[size : 2 * size], room[2 * size :]
    copy(weights, 0, aligned, 0, len(weights))
    end = 0
    while end < len(starts) - 1:
        first, end = end, end + 1
        while end < len(starts) - 1 and starts[end] - starts[first] < _BEADS:
            end += 1
        own = starts[first : end + 1]
        _read_together((layers, aligned, biases), ribbons, own, out, source, target, places)


@inner
def _read_together(
    network: tuple[Array, ...],
    ribbons: Array,
    starts: Array,
    out: Array,
    source: Array,
    target: Array,
    places: Array,
) -> None:
    layers, columns, size = network[0], np.int64(BEAD_COLUMNS), np.int64(BEAD_SAMPLES)
    for ribbon in range(len(starts) - 1):
        for bead in range(starts[ribbon], starts[ribbon + 1]):
            slot = _slot(starts, ribbon) + bead - starts[ribbon]
            store(source, slot * BEAD_SAMPLES, load(ribbons, bead * BEAD_SAMPLES, BEAD_SAMPLES))
    for index in range(len(layers)):
        layer, is_last = layers[index], index == len(layers) - 1
        for ribbon in range(len(starts)):
            fill(source, (_slot(starts, ribbon) - FARTHEST_READ) * size, FARTHEST_READ * size, 0)
        columns //= layer[Layer.stride]
        count, size = _list_places(layer, starts, columns, is_last, places)
        written, least = (out, -MOST_ACTIVE) if is_last else (target, 0)
        task, done = (network, layer, source, places, count, written, np.int64(least)), np.int64(0)
        while done < layer[Layer.outputs]:
            rest = layer[Layer.outputs] - done
            if HAS_WIDE_REGISTERS and rest >= 64:
                done += _convolve(task, done, 64, 128)
            elif HAS_WIDE_REGISTERS and rest >= 32:
                done += _convolve(task, done, 32, 64)
            else:
                done += _convolve(task, done, 16, 32)
        source, target = target, source


@inner
def _slot(starts: Array, ribbon: int) -> int:
    """How many beads, real and blank, lie before a ribbon."""
    return starts[ribbon] - starts[0] + FARTHEST_READ * (ribbon + 1)


@inner
def _list_places(
    layer: Row, starts: Array, columns: int, is_last: bool, places: Array
) -> tuple[int, int]:
    """Note where each place is read and written. Give their count, and the outputs for a bead."""
    stride, inputs, outputs = layer[Layer.stride], layer[Layer.inputs], layer[Layer.outputs]
    height, reach = layer[Layer.rows], (layer[Layer.width] - 1) >> 1
    rows, count = (height - layer[Layer.height]) // stride + 1, 0
    for ribbon in range(len(starts) - 1):
        slot, beads = _slot(starts, ribbon), starts[ribbon + 1] - starts[ribbon]
        written = (starts[ribbon] if is_last else slot) * columns * rows * outputs
        for column in range(slot * columns, (slot + beads) * columns):
            for row in range(rows):
                places[_READ, count] = ((column * stride - reach) * height + row * stride) * inputs
                places[_WRITE, count] = written
                count, written = count + 1, written + outputs
    for spare in range(count, count + _PLACES):  # these do the first place again
        places[_READ, spare], places[_WRITE, spare] = places[_READ, 0], places[_WRITE, 0]
    return count, columns * rows * outputs


@inner
def _convolve(task: tuple, done: int, outputs: int, factors: int) -> int:
    """Work out the next `outputs` at all places, and give how many. Each has two `factors`."""
    (_, weights, biases), layer, source, places, count, target, least = task
    column_size = layer[Layer.rows] * layer[Layer.inputs]
    pairs, step = (layer[Layer.height] * layer[Layer.inputs]) >> 1, 2 * layer[Layer.outputs]
    reads, writes = places[_READ], places[_WRITE]
    for first in range(0, count, _PLACES):
        a = b = c = d = load(biases, layer[Layer.biases] + done, outputs)
        weight = layer[Layer.weights] + 2 * done
        for column in range(layer[Layer.width]):
            for pair in range(pairs):
                own, at = load(weights, weight, factors), column * column_size + 2 * pair
                a = a + _dot(own, tile(load(source, reads[first] + at, 2), outputs))
                b = b + _dot(own, tile(load(source, reads[first + 1] + at, 2), outputs))
                c = c + _dot(own, tile(load(source, reads[first + 2] + at, 2), outputs))
                d = d + _dot(own, tile(load(source, reads[first + 3] + at, 2), outputs))
                weight += step
        store(target, writes[first] + done, _activate(a, least))
        store(target, writes[first + 1] + done, _activate(b, least))
        store(target, writes[first + 2] + done, _activate(c, least))
        store(target, writes[first + 3] + done, _activate(d, least))
    return outputs


@inner
def _dot(weights: Array, values: Array) -> Array:
    """The products of each pair, summed. LLVM makes one instruction of this."""
    return add_pairs(cast(weights, np.int32) * cast(values, np.int32))


@inner
def _activate(sums: Array, least: int) -> Array:
    return min(max(sums >> WEIGHT_BITS, least), MOST_ACTIVE)
