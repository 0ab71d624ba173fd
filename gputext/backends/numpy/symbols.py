"""Stand-ins for columns and for NumPy, which note each step instead of taking it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from gputext.backends.numpy.machine import Op

_COMPARISONS = (Op.LESS, Op.NO_MORE, Op.EQUAL)
_ON_TRUTHS = {Op.ADD: Op.OR, Op.MULTIPLY: Op.AND, Op.MIN: Op.AND, Op.MAX: Op.OR}  # as in NumPy


class Step(NamedTuple):
    """An operation of the machine, or a function to call with the inputs' columns."""

    action: Op | Callable[..., Sequence[Any]]
    outputs: Sequence["Value"]
    inputs: Sequence["Value"]


class Value:
    """What a step makes: a column as long as `size`, or if that is None, one number."""

    def __init__(self, size: "Value | None", truth: bool = False) -> None:
        self.size, self.truth = size, truth


def _binary(op: Op, swapped: bool = False) -> Any:
    return lambda a, b: a.xp.apply(op, *((b, a) if swapped else (a, b)))


class Symbol:
    """What the rules ask of an array, or of a number that is not known until they run."""

    __array_ufunc__ = None

    def __init__(self, xp: "Recorder", value: Value) -> None:
        self.xp, self.value = xp, value

    @property
    def size(self) -> "Symbol":
        assert self.value.size
        return Symbol(self.xp, self.value.size)

    __add__ = __radd__ = _binary(Op.ADD)
    __mul__ = __rmul__ = _binary(Op.MULTIPLY)
    __and__ = __rand__ = _binary(Op.AND)
    __or__ = __ror__ = _binary(Op.OR)
    __sub__, __rsub__ = _binary(Op.SUBTRACT), _binary(Op.SUBTRACT, swapped=True)
    __floordiv__, __rfloordiv__ = _binary(Op.DIVIDE), _binary(Op.DIVIDE, swapped=True)
    __lshift__, __rlshift__ = _binary(Op.LEFT), _binary(Op.LEFT, swapped=True)
    __rshift__ = _binary(Op.RIGHT)
    __lt__, __gt__ = _binary(Op.LESS), _binary(Op.LESS, swapped=True)
    __le__, __ge__ = _binary(Op.NO_MORE), _binary(Op.NO_MORE, swapped=True)
    __eq__ = _binary(Op.EQUAL)

    def __ne__(self, other: Any) -> Any:
        return ~(self == other)

    def __invert__(self) -> "Symbol":
        return self.xp.apply(Op.XOR, self, True if self.value.truth else -1)

    def __neg__(self) -> "Symbol":
        return 0 - self

    def __abs__(self) -> "Symbol":
        return self.xp.maximum(self, -self)

    def __mod__(self, other: Any) -> "Symbol":
        return self - self // other * other

    def __pow__(self, exponent: int) -> "Symbol":
        return self if exponent == 1 else self * self ** (exponent - 1)

    def __bool__(self) -> bool:
        raise TypeError("a compiled function cannot branch on its tables or numbers")

    def __getitem__(self, rows: "Symbol") -> "Symbol":
        return self.take(rows)

    def __setitem__(self, rows: "Symbol", values: "Symbol") -> None:
        self.xp.scatter(Op.PUT, self, rows, values)

    def take(self, rows: "Symbol") -> "Symbol":
        return self.xp.note(Op.TAKE, rows.value.size, self.value.truth, self, rows, 0, self.size)

    def astype(self, dtype: Any, copy: bool) -> "Symbol":
        """A truth is an int64 already, to the machine."""
        return self

    def cumsum(self) -> "Symbol":
        return self.xp.note(Op.CUMSUM, self.value.size, False, self)

    def sum(self) -> "Symbol":
        return self.xp.note(Op.SUM, None, False, self, 0, 0, self.size)

    def nonzero(self) -> tuple["Symbol"]:
        assert self.value.truth
        return (self.xp.note(Op.NONZERO, self.sum().value, False, self),)


class _Ufunc(NamedTuple):
    xp: "Recorder"
    op: Op
    op_at: Op

    def __call__(self, a: Any, b: Any) -> Symbol:
        return self.xp.apply(self.op, a, b)

    def at(self, out: Symbol, rows: Symbol, values: Symbol) -> None:
        self.xp.scatter(self.op_at, out, rows, values)


class Recorder:
    """What the rules ask of NumPy."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.constants: dict[int, Value] = {}
        self.add = _Ufunc(self, Op.ADD, Op.ADD_AT)
        self.minimum = _Ufunc(self, Op.MIN, Op.MIN_AT)
        self.maximum = _Ufunc(self, Op.MAX, Op.MAX_AT)

    def value_of(self, operand: Symbol | int) -> Value:
        if isinstance(operand, Symbol):
            return operand.value
        return self.constants.setdefault(int(operand), Value(None))

    def note(self, op: Op, size: Value | None, truth: bool, *operands: Symbol | int) -> Symbol:
        out = Value(size, truth)
        self.steps.append(Step(op, [out], [*map(self.value_of, operands)]))
        return Symbol(self, out)

    def apply(self, op: Op, *operands: Any) -> Symbol:
        """An operation row by row, in which a number stands for a column of it."""
        sizes = [self.value_of(operand).size for operand in operands]
        size = next(filter(None, sizes), None)
        truths = all(map(_is_truth, operands[-2:]))
        columns = [
            operand if own or not size else self.full(Symbol(self, size), operand)
            for operand, own in zip(operands, sizes, strict=True)
        ]
        op = _ON_TRUTHS.get(op, op) if truths else op
        return self.note(op, size, truths or op in _COMPARISONS, *columns)

    def scatter(self, op: Op, out: Symbol, rows: Symbol, values: Symbol) -> None:
        value = out.value
        out.value = self.note(op, value.size, value.truth, out, rows, values, rows.size).value

    def where(self, chosen: Symbol, a: Any, b: Any) -> Symbol:
        assert chosen.value.truth
        return self.apply(Op.WHERE, chosen, a, b)

    def sign(self, values: Symbol) -> Symbol:
        return self.minimum(self.maximum(values, -1), 1)

    def full(self, size: Symbol | int, fill: Any, dtype: Any = np.int64) -> Symbol:
        return self.note(Op.FILL, self.value_of(size), dtype is bool, fill)

    def zeros(self, size: Symbol | int, dtype: Any) -> Symbol:
        return self.full(size, 0, dtype)

    def empty_like(self, column: Symbol) -> Symbol:
        return self.full(column.size, 0)

    def arange(self, size: Symbol | int) -> Symbol:
        return self.note(Op.ARANGE, self.value_of(size), False)

    def asarray(self, array: Any) -> Symbol:
        out = Value(self.value_of(len(array)))
        self.steps.append(Step(lambda: [array], [out], []))
        return Symbol(self, out)

    def sort(self, values: Symbol) -> Symbol:
        return values.take(self.argsort(values, "stable"))

    def argsort(self, values: Symbol, kind: Any) -> Symbol:
        return self.note(Op.ARGSORT, values.value.size, False, values, self.empty_like(values))


def _is_truth(operand: Any) -> bool:
    return operand.value.truth if isinstance(operand, Symbol) else isinstance(operand, bool)
