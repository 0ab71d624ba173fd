"""The pyramid's arithmetic on 64 pixels at once. Numba would widen each sum to 64 bits."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from gputext.backends.numpy.jit import LANES, intrinsic

_BYTE, _WORD = ir.IntType(8), ir.IntType(16)
_WORDS = ir.VectorType(_WORD, LANES)


def _pointer(context: Any, builder: Any, kind: Any, array: Any, index: Any, count: int) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), ir.VectorType(_BYTE, count).as_pointer())


def _deal(builder: Any, pointer: Any, hands: int) -> list[Any]:
    """Load interleaved bytes, and give each of the sequences as words."""
    loaded, places = builder.load(pointer, align=1), ir.VectorType(ir.IntType(32), LANES)
    picks = (places(list(range(hand, hands * LANES, hands))) for hand in range(hands))
    return [builder.zext(builder.shuffle_vector(loaded, loaded, pick), _WORDS) for pick in picks]


def _mix(builder: Any, terms: Any, offset: int, shift: int, pointer: Any) -> None:
    """Store (the sum of weight x words, plus `offset`) >> `shift`."""
    total = _WORDS([offset] * LANES)
    for weight, words in terms:
        total = builder.add(total, builder.mul(words, _WORDS([weight] * LANES)))
    shifted = builder.lshr(total, _WORDS([shift] * LANES))
    builder.store(builder.trunc(shifted, ir.VectorType(_BYTE, LANES)), pointer, align=1)


@intrinsic
def halve_lanes(_: Any, pixels: Any, source: Any, below: Any, target: Any) -> Any:
    """Write at `target` the means of the 2 x 2 blocks in the rows at `source` and `below`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        rows = (_pointer(context, builder, pixels, args[0], at, 2 * LANES) for at in args[1:3])
        terms = [(1, words) for row in rows for words in _deal(builder, row, 2)]
        _mix(builder, terms, 2, 2, _pointer(context, builder, pixels, args[0], args[3], LANES))

    return types.none(pixels, types.int64, types.int64, types.int64), build


@intrinsic
def grey_lanes(_: Any, rgb: Any, source: Any, pixels: Any, target: Any) -> Any:
    """Write at `target` the grey of the RGB at `source`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        colours = _deal(builder, _pointer(context, builder, rgb, args[0], args[1], 3 * LANES), 3)
        out = _pointer(context, builder, pixels, args[2], args[3], LANES)
        _mix(builder, zip((77, 150, 29), colours, strict=True), 128, 8, out)

    return types.none(rgb, types.int64, pixels, types.int64), build


@intrinsic
def colour_lanes(_: Any, rgb: Any, rows: Any, pixels: Any, targets: Any) -> Any:
    """Write at the two `targets` the colours of the 2 x 2 blocks in two `rows` of RGB."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        upper, lower = (
            _deal(builder, _pointer(context, builder, rgb, args[0], at, 6 * LANES), 6)
            for at in cgutils.unpack_tuple(builder, args[1])
        )
        columns = list(map(builder.add, upper, lower))
        sums = list(map(builder.add, columns[:3], columns[3:]))
        mixes = ((1, -1, 0), 1024, 3), ((-1, -1, 2), 2048, 4)
        places = cgutils.unpack_tuple(builder, args[3])
        for at, (weights, offset, shift) in zip(places, mixes, strict=True):
            out = _pointer(context, builder, pixels, args[2], at, LANES)
            _mix(builder, zip(weights, sums, strict=True), offset, shift, out)

    pair = types.UniTuple(types.int64, 2)
    return types.none(rgb, pair, pixels, pair), build
