"""Tables, and what a step may do with them.

A table is an int64 matrix whose columns a `Columns` class declares. A step is a plain function of
one row, which `Backend.run` compiles for the CPU or the GPU. docs/architecture.md has its rules.
"""

import functools
import math
import sys
from enum import IntEnum
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeAlias, TypeVar, TypeVarTuple, overload

import numpy as np

Array: TypeAlias = Any  # a NumPy or a CuPy array
if TYPE_CHECKING:
    Int: TypeAlias = int
else:
    Int = np.int64  # an integer within a step. `Int(value)` makes one of any number or bool
Span: TypeAlias = tuple[Int, Int]  # the first of some rows, and the one past the last
Arguments = TypeVarTuple("Arguments")  # of a step, after its row

HUGE = 1 << 60
NONE = -1  # in place of a row

_ROW_BITS = 30


class Columns(IntEnum):
    """The columns of a table, in order. Each is declared with its `meaning` and unit, in words."""

    meaning: str

    def __new__(cls, meaning: str) -> "Columns":
        column = int.__new__(cls, cls.count_all())
        column._value_, column.meaning = int(column), meaning
        return column

    @classmethod
    def count_all(cls) -> int:
        """How many columns the table has."""
        return len(cls._member_names_)


@functools.cache
def width_of(columns: type[Columns]) -> int:
    """As `count_all`, once the class is complete."""
    return columns.count_all()


# Contravariant, since a table with more columns will do where one with fewer is asked for.
C = TypeVar("C", bound=int, contravariant=True)


class Row(Protocol[C]):
    """To mypy, a view of one row of a `Table`, which only the columns `C` may index."""

    def __getitem__(self, column: C, /) -> Int: ...
    def __setitem__(self, column: C, value: Int, /) -> None: ...
    def __len__(self) -> int: ...


class Table(Protocol[C]):
    """To mypy, an int64 array with a row a thing, and the columns `C`."""

    @overload
    def __getitem__(self, row: Int, /) -> Row[C]: ...
    @overload
    def __getitem__(self, at: tuple[Int, C], /) -> Int: ...
    @overload
    def __getitem__(self, at: tuple[slice | np.ndarray, C | list[C]], /) -> Array: ...
    def __setitem__(self, at: tuple[Int | slice, C], value: Int, /) -> None: ...
    def __len__(self) -> int: ...
    def take(self, rows: Array, /, axis: int) -> Self: ...


Ints: TypeAlias = Row[int]  # an array of integers, such as rows of a table
Links: TypeAlias = Table[int]  # for each row, some rows or NONE


def namespace(array: Array) -> Any:
    """The module that `array` belongs to: NumPy or CuPy."""
    return np if isinstance(array, np.ndarray) else sys.modules["cupy"]


def on_host(array: Array) -> Array:
    return array if isinstance(array, np.ndarray) else array.get()


def clamp(value: Int, low: Int, high: Int) -> Int:
    return min(max(value, low), high)


def ratio(part: Int, whole: Int, scale: Int) -> Int:
    """`part / whole` times `scale`, rounded down. An empty whole counts as 1."""
    return part * scale // max(whole, 1)


def percent(part: Int, whole: Int) -> Int:
    """`part` in hundredths of `whole`, rounded down. An empty whole counts as 1."""
    return part * 100 // max(whole, 1)


def overlap(start: Int, end: Int, other_start: Int, other_end: Int) -> Int:
    """The length that two intervals share. A gap between them is negative."""
    return min(end, other_end) - max(start, other_start)


def likeness(one: Int, other: Int) -> Int:
    """The smaller in hundredths of the larger."""
    return percent(min(one, other), max(one, other))


def owner(starts: Ints, row: Int) -> Int:
    """Of things that lie end to end from `starts`, the last that starts by a row."""
    low, high = Int(0), Int(len(starts))
    while high - low > 1:
        middle = (low + high) >> 1
        if starts[middle] <= row:
            low = middle
        else:
            high = middle
    return low


def ranked(rank: Int, row: Int) -> Int:
    """A number that sorts by a `rank` from 0 up, and that `row_of` gives the row back from."""
    return (min(rank, (1 << _ROW_BITS) - 2) << _ROW_BITS) | row


def row_of(key: Int) -> Int:
    """The row in a key that `ranked` made."""
    return key & ((1 << _ROW_BITS) - 1)


def copy_row(source: Array, target: Array) -> None:
    for column in range(len(source)):
        target[column] = source[column]


# The GPU has its own form of each function below. The last three are atomic there, and are the
# only way in which a step may write to a row that other rows write to as well.


def square_root(value: Int) -> Int:
    """Rounded down, and 0 below 0. IEEE 754 makes it the same on every machine."""
    return Int(math.sqrt(max(value, 0)))


def add_to(row: Row[C], column: C, value: Int) -> None:
    row[column] += value


def raise_to(row: Row[C], column: C, value: Int) -> None:
    row[column] = max(row[column], value)


def lower_to(row: Row[C], column: C, value: Int) -> None:
    row[column] = min(row[column], value)
