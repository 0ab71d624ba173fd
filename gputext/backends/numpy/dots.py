"""Sums of products of bytes, in the instruction that this CPU has for them."""

import functools
from typing import Any

from llvmlite import ir
from numba.core import cgutils
from numba.core.registry import cpu_target

from gputext.backends.numpy.jit import intrinsic

_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
OUTPUTS = 16 if "+avx512bw" in _FEATURES else 8  # sums that are worked out at once


@intrinsic
def add_dots(_: Any, sums: Any, values: Any, weights: Any) -> Any:
    """Add to each of `OUTPUTS` sums its weights times 16 `values`, which have 7 bits.

    Both come as four vectors, each of which is for four of the values.
    """

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        fours = (cgutils.unpack_tuple(builder, each) for each in args[1:])
        return dots(builder, _FEATURES, args[0], *fours)

    return sums(sums, values, weights), build


def dots(builder: Any, features: list[str], sums: Any, values: list, weights: list) -> Any:
    count = sums.type.count
    words = (builder.bitcast(four, _vector(32, 1)) for four in values)
    spread = [
        builder.bitcast(_lanes(builder, word, [0] * count), weights[0].type) for word in words
    ]
    has_vnni = "+avx512vnni" in features or ("+avxvnni" in features and count == 8)
    if "+avx2" in features and not has_vnni:
        return builder.add(sums, _through_halves(builder, count, spread, weights))
    for four, own in zip(spread, weights, strict=True):
        if has_vnni:
            sums = _call(builder, f"x86.avx512.vpdpbusd.{32 * count}", sums.type, sums, four, own)
        else:
            sums = _add_four(builder, features, sums, four, own)
    return sums


def _through_halves(builder: Any, count: int, values: list, weights: list) -> Any:
    """Each half of a sum is added up in 16 bits, which `MOST_HALF` makes safe."""
    names = "x86.avx2.pmadd.ub.sw", "x86.avx2.pmadd.wd"
    if count == 16:
        names = "x86.avx512.pmaddubs.w.512", "x86.avx512.pmaddw.d.512"
    kind = _vector(16, 2 * count)
    pairs = (_call(builder, names[0], kind, *each) for each in zip(values, weights, strict=True))
    halves = functools.reduce(builder.add, pairs)
    return _call(builder, names[1], _vector(32, count), halves, kind([1] * 2 * count))


def _add_four(builder: Any, features: list[str], sums: Any, values: Any, weights: Any) -> Any:
    count = sums.type.count
    if "+dotprod" in features:
        halves = [
            _call(
                builder,
                "aarch64.neon.sdot.v4i32.v16i8",
                _vector(32, 4),
                _lanes(builder, sums, range(first, first + 4)),
                *(
                    _lanes(builder, each, range(4 * first, 4 * first + 16))
                    for each in (values, weights)
                ),
            )
            for first in (0, 4)
        ]
        return builder.shuffle_vector(*halves, _vector(32, count)(list(range(count))))
    wide = _vector(32, 4 * count)
    products = builder.mul(builder.sext(values, wide), builder.sext(weights, wide))
    for first in range(4):
        sums = builder.add(sums, _lanes(builder, products, range(first, 4 * count, 4)))
    return sums


def _vector(bits: int, count: int) -> Any:
    return ir.VectorType(ir.IntType(bits), count)


def _lanes(builder: Any, vector: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(vector, vector, _vector(32, len(lanes))(list(lanes)))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [each.type for each in arguments])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), arguments
    )
