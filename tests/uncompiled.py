"""A backend that runs the steps as plain Python, with their rows in shuffled order."""

import dis
import importlib
import inspect
import pkgutil
import re
import sys

import numpy as np

from gputext.backends.numpy import NumpyBackend


class Uncompiled(NumpyBackend):
    """It notes the `steps` that were given rows, and the (code, number) of the `lines` that ran."""

    def __init__(self):
        self.steps, self.lines = set(), set()
        self._rng = np.random.default_rng(0)

    def run(self, step, count, *arguments):
        if count:
            self.steps.add(step)
        arguments = [np.int64(each) if isinstance(each, int) else each for each in arguments]
        before = sys.gettrace()
        sys.settrace(self._trace)
        try:
            with np.errstate(all="raise"):  # an overflow, or a division by zero
                for row in self._rng.permutation(count):
                    step(row, *arguments)
        finally:
            sys.settrace(before)

    def _trace(self, frame, event, _):
        self.lines.add((frame.f_code, frame.f_lineno))
        return self._trace

    def missed(self):
        """For each function that the steps may call, the numbers of its lines that never ran."""
        missed = {}
        for function in helpers_of(self.steps):
            code = function.__code__
            numbers = {number for *_, number in code.co_lines() if number}
            missed[function] = sorted(n for n in numbers if (code, n) not in self.lines)
        return missed


def _called_by(function):
    named = (op.argval for op in dis.get_instructions(function) if op.opname == "LOAD_GLOBAL")
    return {each for each in map(function.__globals__.get, named) if inspect.isfunction(each)}


def helpers_of(functions):
    """The functions, and all that they call."""
    found, waiting = set(), list(functions)
    while waiting:
        found.add(function := waiting.pop())
        waiting += _called_by(function) - found
    return found


def steps_in(package):
    """Its functions that take a row's number first, give nothing, and are no step's helpers."""
    names = (each.name for each in pkgutil.walk_packages(package.__path__, f"{package.__name__}."))
    shaped = {
        function
        for module in map(importlib.import_module, names)
        for _, function in inspect.getmembers(module, inspect.isfunction)
        if function.__module__ == module.__name__ and _is_shaped_like_a_step(function)
    }
    return shaped.difference(*map(_called_by, helpers_of(shaped)))


def _is_shaped_like_a_step(function):
    head = " ".join(inspect.getsource(function).split('"""')[0].split())
    return re.match(r"def \w+\( ?\w+: Int,[^)]*\) -> None:", head)
