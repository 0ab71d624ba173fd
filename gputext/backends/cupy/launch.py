"""Compiles the .cu files at first use, and launches their kernels on the current stream."""

import functools
from collections.abc import Iterator
from enum import EnumMeta
from importlib import resources
from typing import Any

import cupy
import numpy as np

from gputext.backends import columns as shared_columns
from gputext.backends.cupy import columns
from gputext.backends.cupy.columns import THREADS, TILE_WIDTH, WARPS
from gputext.backends.cupy.compiling import announced
from gputext.backends.protocol import LEVELS
from gputext.tables import NONE


class Kernels:
    """The kernels of one file, after its headers. Each takes arrays, `i64` integers and structs.

    A struct is a list of `words`, or an object whose `fields()` lists arrays, integers and other
    structs. An array goes as a bare pointer, and nothing checks its type against the kernel's.
    """

    def __init__(self, *files: str) -> None:
        self._files = files

    def per_tile(self, name: str, canvas: Any, *arguments: Any) -> None:
        """A warp for each of the `tiles` of `canvas`, which is the first argument."""
        self.per_block(name, -(-canvas.tiles // WARPS), canvas, *arguments)

    def per_row(self, name: str, count: int, *arguments: Any) -> None:
        """At least `count` threads. `count` is the first argument."""
        self.per_block(name, -(-count // THREADS), count, *arguments)

    def per_block(self, name: str, blocks: int, *arguments: Any) -> None:
        if blocks:
            kernel = compiled(source_of(*self._files), name)
            kernel((blocks,), (TILE_WIDTH, WARPS), tuple(map(_argument, arguments)))


def _declarations() -> Iterator[str]:
    """Python's constants and columns in C++, so that each is stated once."""
    known = vars(shared_columns) | vars(columns) | {"LEVELS": LEVELS, "NONE": NONE}
    for name, value in known.items():
        if isinstance(value, int) and not name.startswith("_"):
            yield f"constexpr int {name} = {value};"
        elif isinstance(value, EnumMeta) and len(value):
            yield f"struct {name} {{ enum {{ {', '.join(value.__members__)}, COLUMNS }}; }};"


@functools.cache
def source_of(*files: str) -> str:
    """The files' code, after what all need. With #include, CuPy's cache would miss a change."""
    parts = list(_declarations())
    for name in ("threads.cuh", *files):
        text = resources.files(__package__).joinpath(name).read_text("utf-8")
        parts += [f'#line 1 "{name}"', text]
    return "\n".join(parts)


@functools.cache
def compiled(source: str, name: str) -> Any:
    with announced():
        return _module(source).get_function(name)


@functools.cache
def _module(source: str) -> Any:
    return cupy.RawModule(code=source, options=("--std=c++17",))


def _argument(value: Any) -> Any:
    if isinstance(value, int | np.integer):
        return int(value)
    if isinstance(value, cupy.ndarray):
        return address(value)
    return record(value if isinstance(value, list) else words(value))


def record(numbers: list[int]) -> Any:
    """A struct of 8-byte fields, as CuPy passes one."""
    return np.array(numbers, np.int64).view(_record_type(len(numbers)))


@functools.cache
def _record_type(fields: int) -> np.dtype[Any]:
    return np.dtype((np.void, 8 * fields))  # named fields would be described anew at each launch


def words(*values: Any) -> list[int]:
    """The 8-byte fields that stand for some arrays, integers and structs."""
    listed = []
    for value in values:
        if isinstance(value, cupy.ndarray):
            listed.append(address(value))
        else:
            listed += words(*value.fields()) if hasattr(value, "fields") else [value]
    return listed


def address(array: Any) -> int:
    if not array._c_contiguous:  # `flags` would build an object at each call
        raise ValueError("a kernel takes only contiguous arrays")
    return array.data.ptr
