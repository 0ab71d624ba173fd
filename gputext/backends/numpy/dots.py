"""Sums of four products of bytes, in the instruction that this CPU has for them."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils
from numba.core.registry import cpu_target

from gputext.backends.numpy.jit import intrinsic

_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
OUTPUTS = 16 if "+avx512bw" in _FEATURES else 8  # sums that are worked out at once


@intrinsic
def add_dots(_: Any, sums: Any, values: Any, weights: Any) -> Any:
    """Add to each of `OUTPUTS` sums its four weights times four `values`, which have 7 bits."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return dots(builder, _FEATURES, *args)

    return sums(sums, values, weights), build


def dots(builder: Any, features: list[str], sums: Any, values: Any, weights: Any) -> Any:
    count = sums.type.count
    word = builder.bitcast(values, _vector(32, 1))
    values = builder.bitcast(_lanes(builder, word, [0] * count), weights.type)
    if "+avx512vnni" in features or ("+avxvnni" in features and count == 8):
        return _call(builder, f"x86.avx512.vpdpbusd.{32 * count}", sums.type, sums, values, weights)
    if "+avx2" in features:
        names = "x86.avx2.pmadd.ub.sw", "x86.avx2.pmadd.wd"
        if count == 16:
            names = "x86.avx512.pmaddubs.w.512", "x86.avx512.pmaddw.d.512"
        pairs = _call(builder, names[0], _vector(16, 2 * count), values, weights)
        ones = pairs.type([1] * 2 * count)
        return builder.add(sums, _call(builder, names[1], sums.type, pairs, ones))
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
