"""Tables of integer columns and sums over their groups, for NumPy and CuPy alike.

Nothing here makes the host wait for the device, except `Table.where` and `on_host`.
"""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

Array: TypeAlias = Any  # a NumPy or a CuPy array

HUGE = 1 << 62


def namespace(array: Array) -> Any:
    """The module that `array` belongs to: NumPy, CuPy, or the recorder of a `compiled` function."""
    if isinstance(array, np.ndarray):
        return np
    return sys.modules["cupy"] if _on_device(array) else array.xp


def on_host(column: Array | int) -> Array:
    """`column` itself, or a copy from the device, which is a sync."""
    return column if isinstance(column, int | np.ndarray) else namespace(column).asnumpy(column)


def _on_device(array: Array) -> bool:
    return not isinstance(array, np.ndarray) and not hasattr(array, "xp")


class Table:
    """Parallel columns, read and added as attributes. `table[rows]` picks rows by index."""

    def __init__(self, **columns: Array) -> None:
        self.__dict__.update(columns)

    def __getattr__(self, name: str) -> Array:
        raise AttributeError(f"the table has no column {name!r}")

    def __len__(self) -> int:
        return len(self.any_column())

    @property
    def count(self) -> int:
        """As `len`, which a `compiled` function cannot use."""
        return self.any_column().size

    def any_column(self) -> Array:
        return next(iter(self.__dict__.values()))

    def __getitem__(self, rows: Array) -> "Table":
        return _Rows(self, rows)

    def where(self, chosen: Array) -> "Table":
        """The rows for which `chosen` is true. One sync."""
        return self[chosen.nonzero()[0]]

    if TYPE_CHECKING:

        def __setattr__(self, name: str, column: Array) -> None: ...


class _Rows(Table):
    """Gathers each column when it is first read, as most rules read only a few."""

    def __init__(self, source: Table, rows: Array) -> None:
        self._rows = rows
        self._source = source

    def __getattr__(self, name: str) -> Array:
        if name.startswith("_"):
            raise AttributeError(name)
        column = self.__dict__[name] = getattr(self._source, name).take(self._rows)
        return column


class Groups:
    """Reductions over rows that share a number, `of[row]`, below `count`. All give int64."""

    def __init__(self, of: Array, count: int) -> None:
        self.of = of
        self.count = count
        self._xp = namespace(of)

    def sum(self, values: Array) -> Array:
        return self._reduce(self._xp.add, values, 0)

    def size(self) -> Array:
        return self.sum(self._xp.full(self.of.size, 1, np.int64))

    def min(self, values: Array, empty: int = HUGE) -> Array:
        """The least of each group's values and `empty`."""
        return self._reduce(self._xp.minimum, values, empty)

    def max(self, values: Array, empty: int = -HUGE) -> Array:
        """The greatest of each group's values and `empty`."""
        return self._reduce(self._xp.maximum, values, empty)

    def any(self, chosen: Array) -> Array:
        return self.sum(chosen) > 0

    def mean(self, values: Array, weights: Array) -> Array:
        return self.averager(weights)(values)

    def averager(self, weights: Array) -> Callable[[Array], Array]:
        """A function that gives each group's weighted mean, rounded down; 0 for an empty group."""
        total = self._xp.maximum(self.sum(weights), 1)
        return lambda values: self.sum(values * weights) // total

    def best(self, merit: Array) -> Array:
        """Each group's row of greatest merit: the first such, and row 0 for an empty group."""
        size = self.of.size
        beaten = merit < self.max(merit).take(self.of)
        return self.min(self._xp.arange(size) + beaten * size, size) % (size + (size == 0))

    def _reduce(self, ufunc: Any, values: Array, start: int) -> Array:
        out = self._xp.full(self.count, start, np.int64)
        if not _on_device(values) or values.size:  # CuPy cannot scatter nothing
            ufunc.at(out, self.of, values.astype(np.int64, copy=False))
        return out


def numbered(first: Array, rows: Array | None = None) -> Groups:
    """Number groups from 0, given which rows begin one. Row i belongs with `rows[i]`, if given.

    On a device, where counting would be a sync, the groups end in empty ones.
    """
    number = first.cumsum() - 1
    count = first.size if _on_device(first) else first.sum()
    return Groups(number if rows is None else number.take(rows), count)


def needed(chosen: Array) -> Array:
    """The chosen rows. On a device, where counting would be a sync, the others stay as spares."""
    return namespace(chosen).arange(chosen.size) if _on_device(chosen) else chosen.nonzero()[0]


def before(values: Array, first: int) -> Array:
    """Each row's predecessor."""
    xp = namespace(values)
    rows = xp.arange(values.size)
    return xp.where(rows > 0, values.take(over(rows, 1)), first)


def after(values: Array, last: int) -> Array:
    xp = namespace(values)
    rows = xp.arange(values.size) + 1
    return xp.where(rows < values.size, values.take(rows % values.size), last)


def unsorted(values: Array, order: Array) -> Array:
    """Put values that follow `order` back in the rows that they came from."""
    out = namespace(order).empty_like(order)
    out[order] = values
    return out


def clip(values: Array, low: Array | int, high: Array | int) -> Array:
    """As `numpy.clip`, whose checks cost more than the work on small tables."""
    xp = namespace(values)
    return xp.minimum(xp.maximum(values, low), high)


def over(values: Array, limit: int) -> Array:
    """By how much values are over a limit, or 0."""
    return namespace(values).maximum(values - limit, 0)


def under(values: Array, limit: int) -> Array:
    return namespace(values).maximum(limit - values, 0)


def ramp(values: Array, start: int, end: int) -> Array:
    """0 up to `start`, rising evenly to 100 at `end`, which may lie on either side of it."""
    return clip((values - start) * 100 // (end - start), 0, 100)


def sets(root: Array) -> Groups:
    """The groups that `Backend.join` made."""
    return numbered(root == namespace(root).arange(root.size), root)


def ratio(part: Array, whole: Array, scale: int = 100) -> Array:
    """`part / whole` in hundredths, or other fractions. An empty whole counts as 1."""
    return part * scale // namespace(whole).maximum(whole, 1)
