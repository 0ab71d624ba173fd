"""Tables of integer columns and sums over their groups, for NumPy and CuPy alike.

Nothing here makes the host wait for the device, except `Table.where`.
"""

import sys
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any  # a NumPy or a CuPy array

HUGE = 1 << 62


def namespace(array: Array) -> Any:
    """The module that `array` belongs to: NumPy or CuPy."""
    return np if isinstance(array, np.ndarray) else sys.modules["cupy"]


class Table:
    """Parallel columns, read and added as attributes. `table[rows]` picks rows by index."""

    def __init__(self, **columns: Array) -> None:
        self.__dict__.update(columns)

    def __getattr__(self, name: str) -> Array:
        raise AttributeError(f"the table has no column {name!r}")

    def __len__(self) -> int:
        return len(next(iter(self.__dict__.values())))

    def __getitem__(self, rows: Array) -> "Table":
        return _Rows(self, rows)

    def where(self, chosen: Array) -> "Table":
        """The rows for which `chosen` is true. One sync."""
        return self[chosen.nonzero()[0]]

    # Tells type checkers that any column may be added.
    __setattr__: Any = object.__setattr__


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
        return self.sum(self._xp.ones(len(self.of), np.int64))

    def min(self, values: Array, empty: int = HUGE) -> Array:
        """The least of each group's values and `empty`."""
        return self._reduce(self._xp.minimum, values, empty)

    def max(self, values: Array, empty: int = -HUGE) -> Array:
        """The greatest of each group's values and `empty`."""
        return self._reduce(self._xp.maximum, values, empty)

    def any(self, chosen: Array) -> Array:
        return self.sum(chosen) > 0

    def _reduce(self, ufunc: Any, values: Array, start: int) -> Array:
        out = self._xp.empty(self.count, np.int64)
        out.fill(start)
        if self.count and len(values):
            ufunc.at(out, self.of, values.astype(np.int64, copy=False))
        return out
