"""Minimum, maximum and OR over sliding windows, in passes that double the window."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from gputext.backends.numpy.jit import LANES, inner, intrinsic
from gputext.tables import Array

MIN, MAX, OR = np.arange(3)  # not literals, for each of which Numba would compile anew
u = np.uint64
_VECTOR = ir.VectorType(ir.IntType(8), LANES)


@intrinsic
def _combine_lanes(_: Any, pixels: Any, i: Any, j: Any, operation: Any) -> Any:
    """Combine the 64 bytes at `j` into those at `i`. Numba would not, as they may overlap."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(pixels)(context, builder, args[0]).data
        at = [builder.bitcast(builder.gep(data, [k]), _VECTOR.as_pointer()) for k in args[1:3]]
        a, b = (builder.load(address, align=1) for address in at)
        least = builder.select(builder.icmp_unsigned("<", a, b), a, b)
        most = builder.select(builder.icmp_unsigned(">", a, b), a, b)
        result = least
        for code, value in ((MAX, most), (OR, builder.or_(a, b))):
            chosen = builder.icmp_signed("==", args[3], args[3].type(int(code)))
            result = builder.select(chosen, value, result)
        builder.store(result, at[0], align=1)

    return types.none(pixels, types.int64, types.int64, types.int64), build


@inner
def slide(pixels: Array, size: int, step: int, length: int, operation: int) -> None:
    """Combine `length` pixels, `step` apart, into the first of them, wherever all lie below `size`.

    Touches up to 64 bytes past `size`.
    """
    covered = 1
    while covered < length:
        more = min(covered, length - covered)
        covered += more
        for at in range(0, size - (covered - 1) * step, LANES):
            _combine_lanes(pixels, at, at + more * step, operation)


@inner
def copy(source: Array, start: int, target: Array, to: int, count: int) -> None:
    for i in range(u(count)):
        target[u(to) + i] = source[u(start) + i]


@inner
def fill(target: Array, start: int, count: int, value: int) -> None:
    for i in range(u(count)):
        target[u(start) + i] = value


@inner
def box_filter(
    source: Array,
    stride: int,
    width: int,
    height: int,
    across: int,
    down: int,
    operation: int,
    out: Array,
) -> int:
    """Combine the pixels within `across` and `down` of each, in the plane. Gives `out`'s stride."""
    wide = width + 2 * across
    size = wide * (height + 2 * down)
    fill(out, 0, size, 255 if operation == MIN else 0)
    for y in range(height):
        copy(source, y * stride, out, (y + down) * wide + across, width)
    slide(out, size, wide, 2 * down + 1, operation)
    slide(out, wide * height, 1, 2 * across + 1, operation)
    return wide
