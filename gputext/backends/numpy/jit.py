"""How the loops are compiled, and the vector and bit instructions that Numba lacks."""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

LANES = 64

kernel: Callable[..., Any] = numba.njit(nogil=True, cache=True, error_model="numpy")
# For loops that only other loops call: leaving out the Python wrapper halves the time to compile.
inner: Callable[..., Any] = numba.njit(
    error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True
)

_VECTOR = ir.VectorType(ir.IntType(8), LANES)


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), _VECTOR.as_pointer())


@intrinsic
def equal_lanes(_: Any, pixels: Any, i: Any, j: Any) -> Any:
    """Bit k says whether `pixels[i + k] == pixels[j + k]`, for 64 bytes."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        a, b = (
            builder.load(_address(context, builder, pixels, args[0], index), align=1)
            for index in args[1:]
        )
        return builder.bitcast(builder.icmp_unsigned("==", a, b), ir.IntType(LANES))

    return types.int64(pixels, types.int64, types.int64), build


@intrinsic
def count_bits(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, args: builder.ctpop(*args)


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(0))

    return types.int64(types.int64), build


@inner
def first_lanes(count: int) -> int:
    """A word with its lowest `count` bits set, or all of them."""
    return -1 if count >= LANES else (1 << count) - 1
