"""Runs a network over tiles in 8-bit integers, a layer at a time.

A few tiles are copied side by side with their neighbours' edges, so that the sums need no tests.
"""

import functools
import math

import numpy as np

from gputext.backends.columns import (
    BLANK,
    CELL_VALUES,
    ITSELF,
    LAST_MAPS,
    MOST_ACTIVE,
    TILE_CELLS,
    Conv,
)
from gputext.backends.numpy.dots import OUTPUTS, add_dots
from gputext.backends.numpy.jit import inner, kernel
from gputext.backends.numpy.vectors import LANES, cast, full, load, store
from gputext.backends.protocol import Network
from gputext.tables import NONE, Array

_PLACES = TILE_CELLS**2  # outputs of a layer that are worked out from one copy
_CHUNK = 16  # channels: every layer has a multiple of these
_WEIGHTS = 4 * OUTPUTS


def convolve(network: Network, cells: Array, neighbours: Array) -> list[Array]:
    """All maps share one block, which the C library then keeps for the next image."""
    tiles, (room, size, offsets, last) = len(cells), _plan(network.layers.tobytes())
    block = np.empty(room + tiles * size + LANES, np.int8)
    block = block[-block.ctypes.data % LANES :]
    copied, maps = block[:room], block[room:]
    places, read = np.empty((2, _PLACES), np.int64), np.empty(tiles, np.int64)
    _convolve_all(*network, offsets, neighbours, cells.reshape(-1), maps, copied, places, read)
    return [np.ndarray((tiles, *shape), np.int8, maps, tiles * offset) for offset, shape in last]


@functools.cache
def _plan(table: bytes) -> tuple[int, int, Array, list[tuple[int, tuple[int, ...]]]]:
    """The bytes to copy tiles into; for one tile, those of all maps and where each starts; and
    the start and the shape of the `LAST_MAPS`."""
    layers = np.frombuffer(table, np.int64).reshape(-1, len(Conv)).tolist()
    size, maps = 0, [(NONE, (TILE_CELLS, TILE_CELLS, CELL_VALUES))]
    for layer in layers:
        side = layer[Conv.side] // layer[Conv.stride]
        shape = side, side, layer[Conv.outputs]
        maps.append(maps[layer[Conv.onto]] if layer[Conv.onto] else (size, shape))
        size += 0 if layer[Conv.onto] else -(-math.prod(shape) // LANES) * LANES
    room = _PLACES * 16 * max(layer[Conv.inputs] for layer in layers)
    return room, size, np.array([offset for offset, _ in maps]), [*maps[-LAST_MAPS:]]


@kernel
def _convolve_all(
    layers: Array,
    weights: Array,
    biases: Array,
    shifts: Array,
    offsets: Array,
    neighbours: Array,
    cells: Array,
    maps: Array,
    copied: Array,
    places: Array,
    read: Array,
) -> None:
    tiles, count = len(neighbours), 0
    for tile in range(tiles):
        read[count], count = tile, count + (neighbours[tile, ITSELF] != NONE)
    for index in range(len(layers)):
        layer, target = layers[index], maps[tiles * offsets[index + 1] :]
        source = maps[tiles * offsets[layer[Conv.source]] :] if layer[Conv.source] else cells
        _convolve(
            layer,
            (weights, biases, shifts),
            neighbours,
            read[:count],
            source,
            target,
            copied,
            places,
        )


@inner
def _convolve(
    layer: Array,
    tables: tuple,
    neighbours: Array,
    read: Array,
    source: Array,
    target: Array,
    copied: Array,
    places: Array,
) -> None:
    reads, writes = places[0], places[1]
    inputs, outputs, stride = layer[Conv.inputs], layer[Conv.outputs], layer[Conv.stride]
    side, wide = layer[Conv.side] // stride, layer[Conv.side] + layer[Conv.size] - 1
    together, spread = _PLACES // (side * side), 2 if layer[Conv.onto] else 1
    values = source if layer[Conv.size] == 1 else copied
    for first in range(0, len(read), together):
        count = 0
        for slot in range(min(together, len(read) - first)):
            tile, start = read[first + slot], slot * wide * wide * inputs
            if layer[Conv.size] == 1:
                start = tile * wide * wide * inputs
            else:
                _copy_with_edges(layer, source, neighbours[tile], copied, start)
            for y in range(side):
                for x in range(side):
                    reads[count] = start + (y * wide + x) * stride * inputs
                    writes[count] = ((tile * side + y) * spread * side + x) * spread * outputs
                    count += 1
        for at in range(0, count, 8):
            for spare in range(count, at + 8):
                reads[spare] = reads[at]
            for output in range(0, outputs, OUTPUTS):
                sums = _sum_eight(layer, tables, output, values, reads[at:])
                _write_eight(layer, tables, output, sums, target, writes[at:count])


@inner
def _copy_with_edges(layer: Array, source: Array, around: Array, copied: Array, to: int) -> None:
    side, inputs = layer[Conv.side], layer[Conv.inputs]
    blank = full(np.int8(0 if layer[Conv.source] else BLANK), _CHUNK)
    for y in range(-1, side + 1):
        third = 0 if y < 0 else 1 + (y == side)
        row = (y + side) & (side - 1)
        for across in range(3):
            tile = around[3 * third + across]
            length = (side if across == 1 else 1) * inputs
            at = ((tile * side + row) * side + (side - 1 if across == 0 else 0)) * inputs
            if tile == NONE:
                for step in range(0, length, _CHUNK):
                    store(copied, to + step, blank)
            elif length % LANES == 0:
                for step in range(0, length, LANES):
                    store(copied, to + step, load(source, at + step, LANES))
            else:
                for step in range(0, length, _CHUNK):
                    store(copied, to + step, load(source, at + step, _CHUNK))
            to += length


@inner
def _sum_eight(layer: Array, tables: tuple, output: int, values: Array, reads: Array) -> tuple:
    """Some outputs at eight places, so that each weight is loaded less often."""
    (weights, biases, _), size, inputs = tables, layer[Conv.size], layer[Conv.inputs]
    a = b = c = d = e = f = g = h = load(biases, layer[Conv.biases] + output, OUTPUTS)
    weight, step = layer[Conv.weights] + 4 * output, 4 * layer[Conv.outputs]
    row_length = (layer[Conv.side] + size - 1) * inputs
    for y in range(size):
        for at in range(y * row_length, y * row_length + size * inputs, _CHUNK):
            own = (
                load(weights, weight, _WEIGHTS),
                load(weights, weight + step, _WEIGHTS),
                load(weights, weight + 2 * step, _WEIGHTS),
                load(weights, weight + 3 * step, _WEIGHTS),
            )
            a = add_dots(a, _fours(values, reads[0] + at), own)
            b = add_dots(b, _fours(values, reads[1] + at), own)
            c = add_dots(c, _fours(values, reads[2] + at), own)
            d = add_dots(d, _fours(values, reads[3] + at), own)
            e = add_dots(e, _fours(values, reads[4] + at), own)
            f = add_dots(f, _fours(values, reads[5] + at), own)
            g = add_dots(g, _fours(values, reads[6] + at), own)
            h = add_dots(h, _fours(values, reads[7] + at), own)
            weight += 4 * step
    return a, b, c, d, e, f, g, h


@inner
def _fours(values: Array, at: int) -> tuple:
    first, second = load(values, at, 4), load(values, at + 4, 4)
    return first, second, load(values, at + 8, 4), load(values, at + 12, 4)


@inner
def _write_eight(
    layer: Array, tables: tuple, output: int, sums: tuple, target: Array, writes: Array
) -> None:
    shifts, least = load(tables[2], layer[Conv.biases] + output, OUTPUTS), layer[Conv.least]
    outputs, onto = layer[Conv.outputs], layer[Conv.onto]
    row_length = 2 * layer[Conv.side] * outputs
    for place in range(min(len(writes), 8)):
        values, at = min(max(sums[place] >> shifts, least), MOST_ACTIVE), writes[place] + output
        if not onto:
            store(target, at, values)
            continue
        for corner in (at, at + outputs, at + row_length, at + row_length + outputs):
            held = cast(load(target, corner, OUTPUTS), np.int32)
            store(target, corner, min(held + values, MOST_ACTIVE))
