"""Keeps machine code on disk for as long as nothing that went into it has changed.

Numba's own cache watches only a function's file, so it would miss a changed helper or constant.
"""

import contextlib
import functools
import hashlib
from collections.abc import Callable, Iterator
from enum import EnumMeta
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile

_GROUNDWORK = "jit.py", "lowering.py", "vectors.py", "dots.py"  # these shape all machine code


def keep_on_disk(compiled: Any) -> None:
    # Numba tries the package's folder, then the user's cache, and raises if neither is writable.
    with contextlib.suppress(RuntimeError):
        compiled._cache = _Cache(compiled.py_func)


def used_by(function: Callable[..., Any]) -> dict[str, Any]:
    """The globals that a function names."""
    known = function.__globals__
    names = (name for code in _codes(function.__code__) for name in code.co_names)
    return {name: known[name] for name in names if name in known}


class _Cache(FunctionCache):
    """Each version of the code has files of its own. Numba would write one over another in two
    steps, between which an interrupt leaves the old code under the new name."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Not sooner: a function may use others that are defined after it.
        sources = _fingerprint(self._py_func), _groundwork(), numba.__version__
        version = _digest((sources, sig, target_context.codegen().magic_tuple()))
        name = f"{self._impl.filename_base}-{version[:16]}"
        self._cache_file = IndexDataCacheFile(self._cache_path, name, version)
        return super().load_overload(sig, target_context)


def _digest(parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


@functools.cache
def _groundwork() -> str:
    files = (Path(__file__).with_name(name) for name in _GROUNDWORK)
    return _digest([*map(Path.read_bytes, files)])


@functools.cache
def _fingerprint(function: FunctionType) -> str:
    parts: list[Any] = [
        (code.co_code, code.co_names, [c for c in code.co_consts if not isinstance(c, CodeType)])
        for code in _codes(function.__code__)
    ]
    parts += map(_describe, used_by(function).values())
    return _digest(parts)


def _describe(value: Any) -> Any:
    value = getattr(value, "__wrapped__", value)
    if isinstance(value, FunctionType):
        is_groundwork = f"{value.__module__.rpartition('.')[2]}.py" in _GROUNDWORK
        return value.__name__ if is_groundwork else _fingerprint(value)
    if isinstance(value, EnumMeta):
        return dict(value.__members__)
    return value.__name__ if isinstance(value, ModuleType) else repr(value)


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)
