"""Compiles a step into a kernel with a thread for each row. Only this file knows `cupyx.jit`."""

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any

import cupy
import numpy as np
from cupyx.jit import _compile, _cuda_types, _internal_types

from gputext import tables
from gputext.backends.cupy.launch import address, compiled, record, source_of
from gputext.tables import Arguments, Int

_THREADS = 64  # a block. Rows are few and their loops long, so small blocks fill a device better
_MODE = "numpy"  # in which literals are int64, as they are for Numba
_WHOLE = _cuda_types.Scalar(np.int64)

# One struct holds all the arguments, since CuPy is slow over each that it passes.
_KERNEL = """
struct Given {{ i64 count; {fields} }};

extern "C" __global__ void {name}(Given given) {{
  const i64 row = (i64)blockIdx.x * blockDim.x + threadIdx.x;
  if (row < given.count) {step}(row, {arguments});
}}
"""


class _Native(_internal_types.BuiltinFunc):
    """A function that steps.cuh defines."""

    def __init__(self, name: str, result: Any) -> None:
        self._name, self._result = name, result

    def call(self, env: Any, *arguments: Any) -> Any:
        codes = ", ".join(_internal_types.Data.init(each, env).code for each in arguments)
        return _internal_types.Data(f"device::{self._name}({codes})", self._result)


class _Tuple(_cuda_types.Tuple):
    """cupyx.jit looks helpers up by their arguments' types, and gives those of tuples no hash."""

    def __hash__(self) -> int:
        return hash(str(self))


class _Helper(_internal_types.BuiltinFunc):
    """A plain function that a step calls."""

    def __init__(self, function: FunctionType) -> None:
        self._function = function

    def call(self, env: Any, *arguments: Any) -> Any:
        given = [_internal_types.Data.init(each, env) for each in arguments]
        kinds = tuple(
            _Tuple(each.ctype.types) if isinstance(each.ctype, _cuda_types.Tuple) else each.ctype
            for each in given
        )
        name, result = _compile._transpile_func_obj(
            _bound(self._function), ["__device__"], _MODE, kinds, None, env.generated
        )
        return _internal_types.Data(f"{name}({', '.join(each.code for each in given)})", result)


_NATIVE: dict[Any, _Native] = {
    abs: _Native("abs", _WHOLE),
    tables.square_root: _Native("square_root", _WHOLE),
    tables.add_to: _Native("add_to", _cuda_types.void),
    tables.raise_to: _Native("raise_to", _cuda_types.void),
    tables.lower_to: _Native("lower_to", _cuda_types.void),
}


def run(step: Callable[[Int, *Arguments], None], count: int, *arguments: *Arguments) -> None:
    if not count:
        return
    kinds: list[Any] = []
    values = [count]
    argument: Any
    for argument in arguments:
        if isinstance(argument, cupy.ndarray):
            kinds.append((argument.dtype, argument.ndim))
            values += address(argument), *argument.shape
        else:
            kinds.append(None)
            values.append(argument)
    _kernel(step, *kinds)((-(-count // _THREADS),), (_THREADS,), (record(values),))


@functools.cache
def _kernel(step: Callable[..., None], *kinds: tuple[Any, int] | None) -> Any:
    """A kind is an array's dtype and number of axes, or None for an integer."""
    types = [_cuda_types.CArray(*kind, True, True) if kind else _WHOLE for kind in kinds]
    translated = _compile.transpile(_bound(step), ["__device__"], _MODE, (_WHOLE, *types), None)
    name, arguments = f"step_{step.__name__.lstrip('_')}", [f"a{at}" for at in range(len(kinds))]
    kernel = _KERNEL.format(
        name=name,
        step=translated.func_name,
        fields=" ".join(map("{} {};".format, types, arguments)),
        arguments=", ".join(f"given.{each}" for each in arguments),
    )
    lines = [line for line in translated.code.splitlines() if not line.startswith("#include")]
    return compiled("\n".join([source_of("steps.cuh"), *lines, kernel]), name)


@functools.cache
def _bound(function: Callable[..., Any]) -> FunctionType:
    """A copy of a plain function that sees its helpers as device functions."""
    known = {"abs": abs} | function.__globals__
    names = {name: known[name] for name in function.__code__.co_names if name in known}
    for name, used in names.items():
        if callable(used) and used in _NATIVE:
            names[name] = _NATIVE[used]
        elif isinstance(used, FunctionType) and used is not function:
            names[name] = _Helper(used)
    return FunctionType(function.__code__, names)
