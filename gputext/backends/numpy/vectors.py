"""Short vectors for compiled loops. LLVM maps them to whatever instructions the CPU has.

A vector has one type and a number of lanes, which must be a constant. Operators, `min` and `max`
work lane by lane and keep the type, so sums wrap unless they are `cast` to a wider one first. A
number on the right is cut to that type, and stands for a vector that is full of it.

A vector that lives across a branch or a loop should have a power of two of lanes, and be no
comparison's outcome. LLVM takes any other apart, lane by lane.
"""

import operator
from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from gputext.backends.numpy.jit import intrinsic

LANES = 64  # bytes in the widest register, and bits in a word

_INDEX = ir.IntType(32)
_COMPARISONS = {
    operator.eq: "==",
    operator.ne: "!=",
    operator.lt: "<",
    operator.le: "<=",
    operator.gt: ">",
    operator.ge: ">=",
}
# LLVM's instruction for unsigned lanes, and for signed ones.
_ARITHMETIC = {
    operator.add: ("add", "add"),
    operator.sub: ("sub", "sub"),
    operator.mul: ("mul", "mul"),
    operator.and_: ("and_", "and_"),
    operator.or_: ("or_", "or_"),
    operator.xor: ("xor", "xor"),
    operator.lshift: ("shl", "shl"),
    operator.rshift: ("lshr", "ashr"),
}


class Vector(types.Type):
    def __init__(self, lane: Any, count: int) -> None:
        self.lane, self.count, self.signed = lane, count, getattr(lane, "signed", False)
        self.native = ir.VectorType(ir.IntType(getattr(lane, "bitwidth", 1)), count)
        super().__init__(f"Vector({lane}, {count})")


@extending.register_model(Vector)
class _Model(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, kind.native)


def _pick(builder: Any, vector: Any, lanes: Sequence[int], second: Any = None) -> Any:
    """Some lanes of a vector, or of two that lie end to end."""
    indices = ir.VectorType(_INDEX, len(lanes))(list(lanes))
    return builder.shuffle_vector(vector, second or vector, indices)


def _as(context: Any, builder: Any, value: Any, given: Any, kind: Vector) -> Any:
    """A number or a vector as a vector of some kind."""
    if not isinstance(given, Vector):
        lane = context.cast(builder, value, given, kind.lane)
        return _pick(
            builder, builder.insert_element(kind.native(None), lane, _INDEX(0)), [0] * kind.count
        )
    if given.native.element.width > kind.native.element.width:
        return builder.trunc(value, kind.native)
    return (builder.sext if given.signed else builder.zext)(value, kind.native)


def _compare(builder: Any, kind: Vector, sign: str, a: Any, b: Any) -> Any:
    return (builder.icmp_signed if kind.signed else builder.icmp_unsigned)(sign, a, b)


def _define(function: Any) -> None:
    """Let an operator, `min` or `max` take a vector and a second one or a number."""

    @extending.type_callable(function)
    def _(_: Any) -> Any:
        def result(a: Any, b: Any) -> Any:
            if isinstance(a, Vector) and (a == b or isinstance(b, types.Integer)):
                return Vector(types.boolean, a.count) if function in _COMPARISONS else a
            return None

        return result

    @extending.lower_builtin(function, Vector, Vector)
    @extending.lower_builtin(function, Vector, types.Integer)
    def _(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind, other = signature.args
        a, b = args[0], _as(context, builder, args[1], other, kind)
        if function in _ARITHMETIC:
            return getattr(builder, _ARITHMETIC[function][kind.signed])(a, b)
        if function in _COMPARISONS:
            return _compare(builder, kind, _COMPARISONS[function], a, b)
        return builder.select(_compare(builder, kind, "<" if function is min else ">", a, b), a, b)


for _function in (*_ARITHMETIC, *_COMPARISONS, min, max):
    _define(_function)


def _address(context: Any, builder: Any, signature: Any, args: Any, kind: Vector) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), kind.native.as_pointer())


@intrinsic
def load(_: Any, array: Any, at: Any, count: Any) -> Any:
    """`count` elements of a contiguous array, from the flat index `at` on."""
    kind = Vector(array.dtype, count.literal_value)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args, kind), align=1)

    return kind(array, types.int64, count), build


@intrinsic
def gather(_: Any, array: Any, places: Any) -> Any:
    """For each of some int32 indices into an array of bytes, the int32 that starts there."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data, words = context.make_array(array)(context, builder, args[0]).data, places.native(None)
        for lane in map(_INDEX, range(places.count)):
            start = builder.gep(data, [builder.extract_element(args[1], lane)])
            word = builder.load(builder.bitcast(start, _INDEX.as_pointer()), align=1)
            words = builder.insert_element(words, word, lane)
        return words

    return places(array, places), build


@intrinsic
def store(_: Any, array: Any, at: Any, vector: Any) -> Any:
    """Write a vector from the flat index `at` on, cast to the array's type."""
    kind = Vector(array.dtype, vector.count)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = _as(context, builder, args[2], vector, kind)
        builder.store(value, _address(context, builder, signature, args, kind), align=1)

    return types.none(array, types.int64, vector), build


@intrinsic
def full(_: Any, value: Any, count: Any) -> Any:
    kind = Vector(value, count.literal_value)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _as(context, builder, args[0], value, kind)

    return kind(value, count), build


@intrinsic
def counting(_: Any, dtype: Any, count: Any) -> Any:
    """0, 1, 2 and so on."""
    kind = Vector(dtype.dtype, count.literal_value)
    return kind(dtype, count), lambda *_: kind.native(list(range(kind.count)))


@intrinsic
def cast(_: Any, vector: Any, dtype: Any) -> Any:
    kind = Vector(dtype.dtype, vector.count)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _as(context, builder, args[0], vector, kind)

    return kind(vector, dtype), build


@intrinsic
def every(_: Any, vector: Any, step: Any, first: Any) -> Any:
    """As `vector[first::step]`."""
    lanes = list(range(first.literal_value, vector.count, step.literal_value))

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _pick(builder, args[0], lanes)

    return Vector(vector.lane, len(lanes))(vector, step, first), build


@intrinsic
def tile(_: Any, vector: Any, times: Any) -> Any:
    """As `np.tile`. It repeats one wide integer, which LLVM loads in one instruction."""
    kind = Vector(vector.lane, vector.count * times.literal_value)
    whole = ir.VectorType(ir.IntType(vector.count * vector.lane.bitwidth), 1)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        repeated = _pick(builder, builder.bitcast(args[0], whole), [0] * times.literal_value)
        return builder.bitcast(repeated, kind.native)

    return kind(vector, times), build


@intrinsic
def interleave(_: Any, even: Any, odd: Any, run: Any) -> Any:
    """The lanes of two vectors by turns, a `run` of them at a time."""
    step = run.literal_value
    firsts = (first + half for first in range(0, even.count, step) for half in (0, even.count))
    lanes = [first + lane for first in firsts for lane in range(step)]

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _pick(builder, args[0], lanes, args[1])

    return Vector(even.lane, len(lanes))(even, even, run), build


@intrinsic
def where(_: Any, flags: Any, yes: Any, no: Any) -> Any:
    """As `np.where`. One of `yes` and `no` may be a number."""
    kind = yes if isinstance(yes, Vector) else no

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        one, other = (_as(context, builder, args[at], signature.args[at], kind) for at in (1, 2))
        return builder.select(args[0], one, other)

    return kind(flags, yes, no), build


@intrinsic
def bits(_: Any, flags: Any) -> Any:
    """A comparison's outcome as a word, with the first lane in its lowest bit."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(flags.count)), ir.IntType(LANES))

    return types.int64(flags), build


@intrinsic
def quotient(_: Any, dividend: Any, divisor: Any) -> Any:
    """`dividend // divisor` for unsigned lanes under 2 ** 24, for which floats are exact enough."""
    floats = ir.VectorType(ir.FloatType(), dividend.count)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        both = (
            _as(context, builder, *each, dividend)
            for each in zip(args, signature.args, strict=True)
        )
        exact = builder.fdiv(*(builder.uitofp(each, floats) for each in both))
        return builder.fptoui(exact, dividend.native)

    return dividend(dividend, divisor), build


def _reduction(operation: str) -> Any:
    def reduce(_: Any, vector: Any) -> Any:
        lane = vector.native.element
        name = f"llvm.vector.reduce.{operation}.v{vector.count}{lane}"

        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            kind = ir.FunctionType(lane, [vector.native])
            function = cgutils.get_or_insert_function(builder.module, kind, name)
            return builder.zext(builder.call(function, args), ir.IntType(64))

        return types.int64(vector), build

    return intrinsic(reduce)


total, greatest = _reduction("add"), _reduction("umax")  # of unsigned lanes
