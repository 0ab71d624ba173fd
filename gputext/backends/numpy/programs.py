"""Recorded steps, laid out for the machine."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np

from gputext.backends.numpy.machine import Machine, Op
from gputext.backends.numpy.symbols import Recorder, Step, Value
from gputext.tables import Array


class Program:
    """Takes a column for each of `inputs`, and gives one for each of `outputs`."""

    def __init__(self, xp: Recorder, inputs: Sequence[Value], outputs: Sequence[Value]) -> None:
        one = xp.value_of(1)
        slot = _slots([*xp.constants.values()], inputs, xp.steps, outputs)

        def slots(values: Sequence[Value]) -> Array:
            return np.array([slot[value] for value in values], np.int64)

        def with_sizes(values: Sequence[Value]) -> Array:
            return np.column_stack([slots(values), slots([value.size or one for value in values])])

        self._constants, self._slots = np.array([*xp.constants]), max(slot.values()) + 1
        self._inputs, self._outputs = slots(inputs), with_sizes(outputs)
        # Stretches of the machine's code, each but the last followed by a call.
        self._stretches, code = [], []
        for action, made, read in xp.steps:
            if isinstance(action, Op):
                operands = [made[0], made[0].size or one, *read, one, one, one, one][:6]
                code.append([action, *map(slot.__getitem__, operands)])
            else:
                self._stretches.append((np.array(code), action, with_sizes(read), slots(made)))
                code = []
        self._last = np.array(code)

    def __call__(self, columns: Sequence[Array]) -> list[Array]:
        """The outputs are views of the machine's memory."""
        machine = Machine(self._slots, self._constants, 4 * sum(map(len, columns)) + 4096)
        machine.store(self._inputs, columns)
        for code, function, read, made in self._stretches:
            machine.run(code)
            machine.store(made, function(*machine.load(read)))
        machine.run(self._last)
        return machine.load(self._outputs)


def _slots(
    constants: Sequence[Value], inputs: Sequence[Value], steps: list[Step], outputs: Sequence[Value]
) -> dict[Value, int]:
    """A column that is not read again leaves its slot to the next of its length."""
    fresh = count()
    slot = {value: next(fresh) for value in (*constants, *inputs)}
    last_use = {value: step for step in steps for value in (*step.outputs, *step.inputs)}
    for value in outputs:
        last_use.pop(value, None)
    free: dict[Value | None, list[int]] = defaultdict(list)
    for step in steps:
        for value in step.outputs:
            slot[value] = free[value.size].pop() if free[value.size] else next(fresh)
        for value in dict.fromkeys((*step.outputs, *step.inputs)):
            if value.size and last_use.get(value) is step:
                free[value.size].append(slot[value])
    return slot
