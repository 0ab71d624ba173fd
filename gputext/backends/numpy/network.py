"""Runs the network along each ribbon, in 16-bit integers."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from gputext.backends.columns import BEAD_COLUMNS, MOST_ACTIVE, RIBBON_ROWS, WEIGHT_BITS, Layer
from gputext.backends.numpy.jit import inner, intrinsic, kernel
from gputext.backends.numpy.windows import copy, fill
from gputext.backends.protocol import Network
from gputext.tables import Array, Row, Table

_CHANNELS = 16  # outputs in a vector
_PLACES = 8  # vectors that are summed at once, to hide the time that each multiplication takes
_PAD = 1024  # zeros before and after a ribbon's values: more than any layer reads past its ends
_WIDEST = 1024  # the most values that any layer has for a bead

_I16, _I32 = ir.IntType(16), ir.IntType(32)
_SUMS, _PAIRS = ir.VectorType(_I32, _CHANNELS), ir.VectorType(_I16, 2 * _CHANNELS)


def read_ribbons(network: Network, ribbons: Array, starts: Array) -> Array:
    out = np.empty((len(ribbons), network.layers[-1, Layer.outputs]), np.int16)
    longest = int((starts[1:] - starts[:-1]).max(initial=0))
    scratch = np.empty((2, (longest + 1) * _WIDEST + 2 * _PAD), np.int16)
    places = np.empty(_PLACES, np.int64)
    _read(*network, ribbons.reshape(-1), starts, out.reshape(-1), scratch, places)
    return out


@kernel
def _read(
    layers: Table,
    weights: Array,
    biases: Array,
    ribbons: Array,
    starts: Array,
    out: Array,
    scratch: Array,
    places: Array,
) -> None:
    for ribbon in range(len(starts) - 1):
        first, beads = starts[ribbon], starts[ribbon + 1] - starts[ribbon]
        source, target = scratch[0], scratch[1]
        columns = beads * BEAD_COLUMNS
        copy(ribbons, first * BEAD_COLUMNS * RIBBON_ROWS, source, _PAD, columns * RIBBON_ROWS)
        for index in range(len(layers)):
            layer = layers[index]
            fill(source, 0, _PAD, 0)
            fill(source, _PAD + columns * layer[Layer.rows] * layer[Layer.inputs], _PAD, 0)
            columns //= layer[Layer.stride]
            least = -MOST_ACTIVE if index == len(layers) - 1 else 0
            _convolve(layer, weights, biases, source, columns, least, target, places)
            source, target = target, source
        outputs = layers[-1, Layer.outputs]
        copy(source, _PAD, out, first * outputs, beads * outputs)


@inner
def _convolve(
    layer: Row,
    weights: Array,
    biases: Array,
    source: Array,
    columns: int,
    least: int,
    target: Array,
    places: Array,
) -> None:
    width, stride, outputs = layer[Layer.width], layer[Layer.stride], layer[Layer.outputs]
    column_size, pairs = layer[Layer.rows] * layer[Layer.inputs], layer[Layer.height]
    pairs = (pairs * layer[Layer.inputs]) >> 1
    rows = (layer[Layer.rows] - layer[Layer.height]) // stride + 1
    column = row = 0
    for first in range(0, columns * rows, _PLACES):
        for k in range(_PLACES):  # past the last place, it is done again and lands in the padding
            left = min(column, columns - 1) * stride - ((width - 1) >> 1)
            places[k] = _PAD + left * column_size + row * stride * layer[Layer.inputs]
            column, row = (column, row + 1) if row + 1 < rows else (column + 1, 0)
        for channel in range(0, outputs, _CHANNELS):
            _multiply(
                source,
                places,
                weights[layer[Layer.weights] + channel * width * pairs * 2 :],
                biases[layer[Layer.biases] + channel :],
                target[_PAD + first * outputs + channel :],
                (width, pairs, column_size, outputs, least),
            )


@intrinsic
def _multiply(
    _: Any, source: Any, places: Any, weights: Any, biases: Any, target: Any, sizes: Any
) -> Any:
    """Work out 16 outputs at each of the `places`. LLVM turns `_dot` into one instruction."""
    kinds = source, places, weights, biases, target

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values, starts, factors, offsets, out = (
            context.make_array(kind)(context, builder, array).data
            for kind, array in zip(kinds, args, strict=False)
        )
        width, pairs, column_size, outputs, least = cgutils.unpack_tuple(builder, args[-1])
        whole = width.type

        def at(data: Any, index: Any, kind: Any) -> Any:
            return builder.bitcast(builder.gep(data, [index]), kind.as_pointer())

        bias = builder.load(at(offsets, whole(0), _SUMS), align=4)
        sums = [cgutils.alloca_once_value(builder, bias) for _ in range(_PLACES)]
        origins = [
            builder.gep(values, [builder.load(builder.gep(starts, [whole(k)]))])
            for k in range(_PLACES)
        ]
        with cgutils.for_range(builder, width) as x, cgutils.for_range(builder, pairs) as pair:
            tap = builder.add(builder.mul(x.index, pairs), pair.index)
            factor = builder.load(at(factors, builder.mul(tap, whole(32)), _PAIRS), align=2)
            step = builder.add(builder.mul(x.index, column_size), builder.shl(pair.index, whole(1)))
            for origin, total in zip(origins, sums, strict=True):
                both = _spread(builder, builder.load(at(origin, step, _I32), align=2))
                product = _dot(builder, builder.bitcast(both, _PAIRS), factor)
                builder.store(builder.add(builder.load(total), product), total)

        low, high = _spread(builder, builder.trunc(least, _I32)), _SUMS([MOST_ACTIVE] * _CHANNELS)
        words = ir.VectorType(_I16, _CHANNELS)
        for k, total in enumerate(sums):
            value = builder.ashr(builder.load(total), _SUMS([WEIGHT_BITS] * _CHANNELS))
            value = builder.select(builder.icmp_signed("<", value, low), low, value)
            value = builder.select(builder.icmp_signed(">", value, high), high, value)
            place = at(out, builder.mul(outputs, whole(k)), words)
            builder.store(builder.trunc(value, words), place, align=2)

    return types.none(*kinds, types.UniTuple(types.int64, 5)), build


def _spread(builder: Any, value: Any) -> Any:
    one = builder.insert_element(_SUMS(None), value, _I32(0))
    return builder.shuffle_vector(one, one, _SUMS([0] * _CHANNELS))


def _dot(builder: Any, a: Any, b: Any) -> Any:
    """The products of two vectors of pairs, with each pair summed."""
    wide = ir.VectorType(_I32, 2 * _CHANNELS)
    products = builder.mul(builder.sext(a, wide), builder.sext(b, wide))
    even, odd = (_SUMS(list(range(half, 2 * _CHANNELS, 2))) for half in (0, 1))
    return builder.add(*(builder.shuffle_vector(products, products, pick) for pick in (even, odd)))
