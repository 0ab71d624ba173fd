"""Keeps machine code on disk for as long as nothing that went into it has changed.

Numba's own cache watches only a function's file, so it would miss a changed helper or constant.
"""

import contextlib
import functools
import hashlib
import logging
import pickle
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from enum import EnumMeta
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
from numba.core import caching, compiler, config, serialize

import gputext

_GROUNDWORK = "jit.py", "passes.py", "lowering.py", "vectors.py", "dots.py"  # shape all the code
_GRACE = 24 * 60 * 60  # seconds for which files stay anyway, as two versions may share a folder

logger = logging.getLogger(__name__)


def used_by(function: Callable[..., Any]) -> dict[str, Any]:
    """The globals that a function names."""
    known = function.__globals__
    names = (name for code in _codes(function.__code__) for name in code.co_names)
    return {name: known[name] for name in names if name in known}


class Cache(caching.NullCache):
    """One loop's files: `EDITION-LOOP-CODE-VARIANT.nbc`, where a variant is for a CPU and types."""

    def __init__(self, function: Any) -> None:
        self._function = function

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        name = self._name(sig, target_context)
        for folder in _folders():
            try:  # zlib's checksum finds any damage, which LLVM would crash on
                stored = zlib.decompress((folder / name).read_bytes())
            except (OSError, zlib.error):
                continue
            return compiler.CompileResult._rebuild(target_context, *pickle.loads(stored))
        return None

    def save_overload(self, sig: Any, result: Any) -> None:
        path = _folders()[-1] / self._name(sig, result.target_context)
        stored = zlib.compress(serialize.dumps(result._reduce()), 1)
        try:  # with no lock or draft: what is half written counts as damaged
            path.write_bytes(stored)
        except OSError as error:
            _warn_unsaved(path.parent, error.strerror)
        else:
            _remove_outdated(path)

    def _name(self, sig: Any, target_context: Any) -> str:
        # Not worked out sooner: a function may use others that are defined after it.
        loop = f"{self._function.__module__}.{self._function.__qualname__}"
        variant = _digest((sig, target_context.codegen().magic_tuple(), sys.version_info[:2]))
        short = self._function.__qualname__.rpartition(".")[2]
        return f"{_edition()}-{short}.{_digest(loop)}-{_fingerprint(self._function)}-{variant}.nbc"


def _folders() -> list[Path]:
    """Those that Numba would try, up to the first that can be written to."""
    kinds: list[Any] = [caching.InTreeCacheLocator, caching.UserWideCacheLocator]
    if config.CACHE_DIR:  # type: ignore[attr-defined]
        kinds.insert(0, caching.UserProvidedCacheLocator)
    folders = []
    for kind in kinds:
        locator = kind(_folders, __file__)
        folders.append(Path(locator.get_cache_path()))
        with contextlib.suppress(OSError):
            locator.ensure_cache_path()
            break
    return folders


def _remove_outdated(new: Path) -> None:
    """Other editions, and this loop's other code. A process that misses a file compiles again."""
    edition, loop, code, _ = new.name.split("-")
    for path in new.parent.glob("*.nb[ic]"):
        if path.name.startswith(f"{edition}-{loop}-{code}-"):
            continue
        if path.name.startswith(f"{edition}-{loop}-") or not path.name.startswith(edition):
            with contextlib.suppress(OSError):
                if time.time() - path.stat().st_mtime > _GRACE:
                    path.unlink()


@functools.cache
def _warn_unsaved(folder: Path, reason: str) -> None:
    logger.warning(
        "gputext cannot keep its compiled code in %s (%s), so each start compiles it again."
        " Set NUMBA_CACHE_DIR to a folder that it can write to.",
        folder,
        reason,
    )


def _digest(parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


@functools.cache
def _edition() -> str:
    files = (Path(__file__).with_name(name) for name in _GROUNDWORK)
    return _digest([gputext.__version__, numba.__version__, *map(Path.read_bytes, files)])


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
        is_groundwork = f"{value.__module__.removeprefix(f'{__package__}.')}.py" in _GROUNDWORK
        return value.__name__ if is_groundwork else _fingerprint(value)
    if isinstance(value, EnumMeta):
        return dict(value.__members__)
    return value.__name__ if isinstance(value, ModuleType) else repr(value)


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)
