"""Spares the CPU the cost of a NumPy call for each step of a rule."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from gputext.tables import Table, namespace

Function = TypeVar("Function", bound=Callable[..., Any])

# On longer tables the calls cost little beside the work, and NumPy takes less memory.
MAX_ROWS = 50_000


def compiled(function: Function) -> Function:
    """On NumPy tables, record the function's steps once and from then on replay them in one loop.

    The result is the same as the function's own, which runs as written on a device. It may branch
    only on its strings, must count rows with `size` or `count` rather than `len`, and must change
    nothing that it is given but to set a table's columns. docs/architecture.md says more.
    """
    programs: dict[tuple[Any, ...], Any] = {}

    @functools.wraps(function)
    def run(*arguments: Any) -> Any:
        table = next(argument for argument in arguments if isinstance(argument, Table))
        if namespace(table.any_column()) is not np or len(table) > MAX_ROWS:
            return function(*arguments)
        key = tuple(each for each in arguments if isinstance(each, str) or callable(each))
        if key not in programs:
            from gputext.backends.numpy.recording import record

            programs[key] = record(function, arguments)
        return programs[key](arguments)

    return cast(Function, run)
