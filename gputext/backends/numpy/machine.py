"""Runs recorded steps on int64 columns, which all lie in one buffer."""

from collections.abc import Sequence
from enum import IntEnum
from itertools import accumulate
from typing import Any

import numpy as np

from gputext.backends.numpy.jit import inner, kernel
from gputext.backends.numpy.sets import join_into
from gputext.tables import Array

Op = IntEnum(
    "Op",
    "FILL ARANGE ADD SUBTRACT MULTIPLY DIVIDE AND OR XOR LEFT RIGHT MIN MAX LESS NO_MORE EQUAL"
    " WHERE CUMSUM SUM NONZERO ARGSORT JOIN TAKE PUT ADD_AT MIN_AT MAX_AT",
)
MAX_NUMBERS = 2 << 20  # 16 MB
UNPLACED = -1
i64: Any = np.int64
u: Any = np.uint64


class TooLarge(Exception):
    """The columns do not fit in `MAX_NUMBERS`."""


class Machine:
    """One run's memory. A slot is a column, which begins at `places[slot]`.

    The first slots hold the constants. Each of the others always has columns of one length.
    """

    def __init__(self, slots: int, constants: Array, room: int) -> None:
        self._places = np.full(slots, UNPLACED)
        self._places[: len(constants)] = np.arange(len(constants))
        self._used = len(constants)
        self._memory = np.empty(min(self._used + room, MAX_NUMBERS), np.int64)
        self._memory[: self._used] = constants

    def store(self, slots: Array, columns: Sequence[Array]) -> None:
        *starts, end = accumulate(map(len, columns), initial=self._used)
        self._grow(end)
        np.concatenate(columns, out=self._memory[self._used : end])
        self._places[slots], self._used = starts, end

    def load(self, slots: Array) -> list[Array]:
        """Views of columns. Each row of `slots` names one, and the slot that holds its length."""
        memory, (starts, sizes) = self._memory, self._places[slots.T]
        spans = zip(starts.tolist(), (starts + memory[sizes]).tolist(), strict=True)
        return [memory[start:end] for start, end in spans]

    def run(self, code: Array) -> None:
        while len(code):
            done, self._used, needed = _run(code, self._places, self._memory, self._used)
            code = code[done:]
            self._grow(needed)

    def _grow(self, needed: int) -> None:
        if needed > MAX_NUMBERS:
            raise TooLarge
        if needed > len(self._memory):
            old, self._memory = self._memory, np.empty(min(2 * needed, MAX_NUMBERS), np.int64)
            self._memory[: self._used] = old[: self._used]


@inner
def _argsort(keys: Array, order: Array, scratch: Array, count: int) -> None:
    """A stable merge sort."""
    for i in range(count):
        order[u(i)] = i
    width = 1
    while width < count:
        for start in range(0, count - width, 2 * width):
            middle, end = start + width, min(start + 2 * width, count)
            for i in range(start, middle):
                scratch[u(i)] = order[u(i)]
            left, right = start, middle
            while left < middle:
                one, other = scratch[u(left)], order[u(min(right, end - 1))]
                later = (right < end) & (keys[u(other)] < keys[u(one)])
                order[u(left + right - middle)] = other if later else one
                left, right = left + (not later), right + later
        width *= 2


@kernel
def _run(code: Array, places: Array, memory: Array, used: int) -> tuple[int, int, int]:
    """Take steps until memory is short. Give how many, the memory used, and the memory needed."""
    for step in range(len(code)):
        op, out, size, a, b, c, other_size = code[step]
        n, m = u(memory[places[size]]), u(memory[places[other_size]])
        if places[out] == UNPLACED:
            if used + i64(n) > len(memory):
                return step, used, used + i64(n)
            places[out], used = used, used + i64(n)
        z, x = memory[places[out] :], memory[places[a] :]
        y, w = memory[places[b] :], memory[places[c] :]

        if op == Op.FILL:
            value = x[0]
            for i in range(n):
                z[i] = value
        elif op == Op.ARANGE:
            for i in range(n):
                z[i] = i
        elif op == Op.ADD:
            for i in range(n):
                z[i] = x[i] + y[i]
        elif op == Op.SUBTRACT:
            for i in range(n):
                z[i] = x[i] - y[i]
        elif op == Op.MULTIPLY:
            for i in range(n):
                z[i] = x[i] * y[i]
        elif op == Op.DIVIDE:
            # Floats divide several at a time, and round down exactly while they hold all the bits.
            bits = 0
            for i in range(n):
                z[i] = np.floor(x[i] / y[i])
                bits |= abs(x[i]) | abs(y[i])
            for i in range(n if bits >> 52 else u(0)):
                z[i] = x[i] // y[i]
        elif op == Op.AND:
            for i in range(n):
                z[i] = x[i] & y[i]
        elif op == Op.OR:
            for i in range(n):
                z[i] = x[i] | y[i]
        elif op == Op.XOR:
            for i in range(n):
                z[i] = x[i] ^ y[i]
        elif op == Op.LEFT:
            for i in range(n):
                z[i] = x[i] << y[i]
        elif op == Op.RIGHT:
            for i in range(n):
                z[i] = x[i] >> y[i]
        elif op == Op.MIN:
            for i in range(n):
                z[i] = min(x[i], y[i])
        elif op == Op.MAX:
            for i in range(n):
                z[i] = max(x[i], y[i])
        elif op == Op.LESS:
            for i in range(n):
                z[i] = x[i] < y[i]
        elif op == Op.NO_MORE:
            for i in range(n):
                z[i] = x[i] <= y[i]
        elif op == Op.EQUAL:
            for i in range(n):
                z[i] = x[i] == y[i]
        elif op == Op.WHERE:
            for i in range(n):
                z[i] = w[i] + (y[i] - w[i] & -x[i])
        elif op == Op.CUMSUM:
            total = 0
            for i in range(n):
                z[i] = total = total + x[i]
        elif op == Op.SUM:
            total = 0
            for i in range(m):
                total += x[i]
            z[0] = total
        elif op == Op.NONZERO:
            found = i = u(0)
            while found < n:
                z[found] = i
                found, i = found + u(x[i]), i + u(1)
        elif op == Op.ARGSORT:
            _argsort(x, z, y, i64(n))
        elif op == Op.JOIN:
            join_into(z[:n], x, y, w[:m])
        else:  # the rest go by the row numbers in y
            count, rows = (n, m) if op == Op.TAKE else (m, n)
            outside = False
            for i in range(count):
                outside |= u(y[i]) >= rows
            if outside:
                raise IndexError("a row is outside its table")
            if op == Op.TAKE:
                for i in range(n):
                    z[i] = x[u(y[i])]
                continue
            for i in range(n):
                z[i] = x[i]
            if op == Op.PUT:
                for i in range(m):
                    z[u(y[i])] = w[i]
            elif op == Op.ADD_AT:
                for i in range(m):
                    z[u(y[i])] += w[i]
            elif op == Op.MIN_AT:
                for i in range(m):
                    z[u(y[i])] = min(z[u(y[i])], w[i])
            else:
                for i in range(m):
                    z[u(y[i])] = max(z[u(y[i])], w[i])
    return len(code), used, used
