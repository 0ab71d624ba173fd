"""Compiles a step into a kernel with a thread for each row. Only this file knows `cupyx.jit`."""

import functools
import linecache
from collections.abc import Callable
from types import FunctionType
from typing import Any

import cupy
import numpy as np
from cupyx import jit
from cupyx.jit import _compile, _cuda_types, _interface, _internal_types

from gputext import tables
from gputext.backends.cupy.compiling import announced

_THREADS = 64  # a block. Rows are few and their loops long, so small blocks fill a device better

# cupyx.jit has no *arguments, so this is written out for each step.
_KERNEL = """def {name}(count, {arguments}):
    row = np.int64(jit.blockIdx.x) * {threads} + np.int64(jit.threadIdx.x)
    if row < count:
        step(row, {arguments})
"""

# It looks helpers up by their arguments' types, and gives those of tuples no hash.
_cuda_types.Tuple.__hash__ = lambda kind: hash(str(kind))


class _Atomic(_internal_types.BuiltinFunc):
    """An atomic update of `row[column]`. Those of cupyx.jit refuse signed 64-bit integers."""

    def __init__(self, function: str, kind: str) -> None:
        self._function, self._kind = function, kind

    def call(self, env: Any, row: Any, column: Any, value: Any) -> Any:
        cell, value = _compile._indexing(row, column, env), _internal_types.Data.init(value, env)
        if cell.ctype.dtype != np.int64:
            raise TypeError("only a table's int64 can be updated atomically")
        code = f"{self._function}(({self._kind}*)&{cell.code}, ({self._kind})({value.code}))"
        return _internal_types.Data(code, _cuda_types.void)


def _square_root(value: tables.Whole) -> tables.Whole:
    return np.int64(cupy.sqrt(np.float64(max(value, 0))))


def _absolute(value: tables.Whole) -> tables.Whole:
    return max(value, -value)


_DEVICE_FORMS: dict[Callable[..., Any], Any] = {
    tables.square_root: _square_root,
    tables.add_to: _Atomic("atomicAdd", "unsigned long long"),
    tables.raise_to: _Atomic("atomicMax", "long long"),
    tables.lower_to: _Atomic("atomicMin", "long long"),
}

_kernels: dict[Callable[..., None], Any] = {}


def run(step: Callable[..., None], count: int, *arguments: Any) -> None:
    if not count:
        return
    launch = (-(-count // _THREADS),), (_THREADS,), (count, *arguments)
    if step in _kernels:
        _kernels[step](*launch)
        return
    with announced():
        _kernels.setdefault(step, _kernel_of(step, len(arguments)))(*launch)


def _kernel_of(step: Callable[..., None], count: int) -> Any:
    name, arguments = f"step_{step.__name__.lstrip('_')}", [f"a{index}" for index in range(count)]
    source = _KERNEL.format(name=name, arguments=", ".join(arguments), threads=_THREADS)
    # cupyx.jit reads a function's source, which it finds here.
    file = f"<{step.__module__}.{name}>"
    linecache.cache[file] = len(source), None, source.splitlines(keepends=True), file
    names = {"np": np, "jit": jit, "step": _on_device(step)}
    exec(compile(source, file, "exec"), names)
    return _translated(names[name], device=False)


@functools.cache
def _on_device(function: Any) -> Any:
    """A copy of a plain function that sees its helpers as device functions."""
    function = _DEVICE_FORMS.get(function, function)
    if not isinstance(function, FunctionType):
        return function
    known = {"abs": _absolute} | function.__globals__
    names = {name: known[name] for name in function.__code__.co_names if name in known}
    for name, used in names.items():
        if isinstance(used, FunctionType) and used is not function:
            names[name] = _on_device(used)
    return _translated(FunctionType(function.__code__, names), device=True)


def _translated(function: Any, *, device: bool) -> Any:
    """What `jit.rawkernel` gives, without its warning. In this mode literals are int64."""
    return _interface._JitRawKernel(function, "numpy", device)
