"""Samples the beads of the ribbons from the planes, a column at a time in vector instructions."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from gputext.backends.columns import BEAD_COLUMNS, FINE_BITS, RIBBON_ROWS, Patch, Plane
from gputext.backends.numpy.jit import intrinsic, kernel
from gputext.backends.numpy.pyramid import Pyramids
from gputext.tables import Array, Table

_BYTES, _WORDS, _LONGS, _FLAGS = (
    ir.VectorType(ir.IntType(bits), RIBBON_ROWS) for bits in (8, 32, 64, 1)
)


def sample_beads(pyramids: Pyramids, patches: Table) -> Array:
    values = np.empty((len(patches), BEAD_COLUMNS, RIBBON_ROWS), np.int8)
    _sample(pyramids.pixels, pyramids.planes, patches, values)
    return values


@kernel
def _sample(pixels: Array, planes: Table, patches: Table, values: Array) -> None:
    for bead in range(len(patches)):
        patch = patches[bead]
        plane, dx, dy = planes[patch[Patch.plane]], patch[Patch.dx], patch[Patch.dy]
        right = max(256 * (plane[Plane.width] - 1) - 1, 0)
        bottom = max(256 * (plane[Plane.height] - 1) - 1, 0)
        for column in range(BEAD_COLUMNS):
            _sample_column(
                pixels[plane[Plane.start] :],
                values[bead, column],
                (patch[Patch.x] + column * dx, -dy, right),
                (patch[Patch.y] + column * dy, dx, bottom),
                (plane[Plane.stride], 256 * patch[Patch.middle], patch[Patch.gain]),
            )


@intrinsic
def _sample_column(_: Any, pixels: Any, out: Any, across: Any, down: Any, rest: Any) -> Any:
    """Each axis is a first place, a step and a limit. `rest` is stride, middle and gain."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        source = context.make_array(pixels)(context, builder, args[0]).data
        target = context.make_array(out)(context, builder, args[1]).data
        x_axis, y_axis, (stride, middle, gain) = (
            [_spread(builder, value) for value in cgutils.unpack_tuple(builder, each)]
            for each in args[2:]
        )
        (column, right), (row, lower) = _places(builder, *x_axis), _places(builder, *y_axis)
        origin = _spread(builder, builder.ptrtoint(source, _LONGS.element))
        at = builder.add(origin, builder.add(builder.mul(row, stride), column))
        top, bottom = (_between(builder, each, right) for each in (at, builder.add(at, stride)))
        rise = builder.ashr(builder.mul(lower, builder.sub(bottom, top)), _all(_WORDS, 8))
        value = builder.sub(builder.add(top, rise), builder.trunc(middle, _WORDS))
        value = builder.ashr(builder.mul(value, builder.trunc(gain, _WORDS)), _all(_WORDS, 16))
        value = builder.trunc(_clamp(builder, value, _all(_WORDS, -127), _all(_WORDS, 127)), _BYTES)
        builder.store(value, builder.bitcast(target, _BYTES.as_pointer()), align=1)

    three = types.UniTuple(types.int64, 3)
    return types.none(pixels, out, three, three, three), build


def _all(kind: Any, value: int) -> Any:
    return kind([value] * RIBBON_ROWS)


def _spread(builder: Any, value: Any) -> Any:
    one = builder.insert_element(_LONGS(None), value, _WORDS.element(0))
    return builder.shuffle_vector(one, one, _all(_WORDS, 0))


def _clamp(builder: Any, value: Any, low: Any, high: Any) -> Any:
    value = builder.select(builder.icmp_signed("<", value, low), low, value)
    return builder.select(builder.icmp_signed(">", value, high), high, value)


def _places(builder: Any, first: Any, step: Any, limit: Any) -> tuple[Any, Any]:
    """Each sample's pixel along one axis, and its 256ths of the way to the next."""
    fine = builder.add(first, builder.mul(step, _LONGS(list(range(RIBBON_ROWS)))))
    place = _clamp(builder, builder.ashr(fine, _all(_LONGS, FINE_BITS - 8)), _all(_LONGS, 0), limit)
    return builder.lshr(place, _all(_LONGS, 8)), builder.and_(
        builder.trunc(place, _WORDS), _all(_WORDS, 255)
    )


def _between(builder: Any, addresses: Any, share: Any) -> Any:
    """In 256ths, the values between the pixels at some addresses and those after them."""
    pointers = ir.VectorType(_WORDS.element.as_pointer(), RIBBON_ROWS)
    kind = ir.FunctionType(_WORDS, [pointers, _WORDS.element, _FLAGS, _WORDS])
    name = f"llvm.masked.gather.v{RIBBON_ROWS}i32.v{RIBBON_ROWS}p0"
    gather = cgutils.get_or_insert_function(builder.module, kind, name)
    words = builder.call(
        gather,
        [
            builder.inttoptr(addresses, pointers),
            _WORDS.element(1),
            _all(_FLAGS, 1),
            _all(_WORDS, 0),
        ],
    )
    left = builder.and_(words, _all(_WORDS, 255))
    right = builder.and_(builder.lshr(words, _all(_WORDS, 8)), _all(_WORDS, 255))
    return builder.add(
        builder.shl(left, _all(_WORDS, 8)), builder.mul(share, builder.sub(right, left))
    )
