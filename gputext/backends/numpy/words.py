"""Words of 64 bits, each of which stands for a pixel."""

from typing import Any

from llvmlite import ir
from numba import types

from gputext.backends.numpy.jit import inner, intrinsic
from gputext.backends.numpy.vectors import LANES


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, args: builder.ctpop(*args)


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(0))

    return types.int64(types.int64), build


@intrinsic
def highest_bit(_: Any, word: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sub(args[0].type(LANES - 1), builder.ctlz(args[0], ir.IntType(1)(0)))

    return types.int64(types.int64), build


@intrinsic
def without_lowest(_: Any, word: Any) -> Any:
    """`word & (word - 1)`. Written so, it would be undefined for a word with only its sign bit."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.and_(args[0], builder.sub(args[0], args[0].type(1)))

    return types.int64(types.int64), build


@inner
def first_bits(count: int) -> int:
    """A word with its lowest `count` bits set, or all of them."""
    return -1 if count >= LANES else ~(-1 << count)
