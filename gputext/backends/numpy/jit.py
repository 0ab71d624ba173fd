"""How the loops are compiled, and the vector and bit instructions that Numba lacks."""

import functools
import logging
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import extending, types
from numba.core import event

from gputext.backends.numpy.caching import keep_on_disk

LANES = 64

logger = logging.getLogger(__name__)

# Numba's own annotations leave out some options, and count an intrinsic's first parameter.
_njit: Callable[..., Any] = numba.njit
# No loop allocates, so none needs to count references.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
intrinsic: Callable[..., Any] = extending.intrinsic


@functools.cache
def _announce() -> None:
    logger.warning(
        "Compiling gputext for this CPU. This takes about a minute, the first time only."
    )


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a loop that Python calls, at first use, and keep the result on disk."""
    compiled = _njit(function, nogil=True, **OPTIONS)
    keep_on_disk(compiled)
    return compiled


# For loops that only other loops call: leaving out the Python wrapper halves the time to compile.
inner: Callable[..., Any] = _njit(no_cpython_wrapper=True, **OPTIONS)


class _Announcer(event.Listener):
    """Numba raises this event only when the cache has nothing to offer."""

    def on_start(self, started: Any) -> None:
        if str(started.data["dispatcher"].py_func.__module__).startswith(__package__):
            _announce()

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(kind.dtype), LANES)
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


@intrinsic
def equal_lanes(_: Any, pixels: Any, i: Any, j: Any) -> Any:
    """Bit k says whether `pixels[i + k] == pixels[j + k]`, for 64 pixels."""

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


@intrinsic
def highest_bit(_: Any, bits: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sub(args[0].type(LANES - 1), builder.ctlz(args[0], ir.IntType(1)(0)))

    return types.int64(types.int64), build


@inner
def first_lanes(count: int) -> int:
    """A word with its lowest `count` bits set, or all of them."""
    return -1 if count >= LANES else (1 << count) - 1
