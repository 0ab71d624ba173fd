"""Compiles the .cu files at first use, and launches their kernels on the current stream."""

import functools
from importlib import resources
from typing import Any

import cupy
import numpy as np

from gputext.tables import Array, Table

TILE_WIDTH, TILE_HEIGHT = 32, 8
THREADS = TILE_WIDTH * TILE_HEIGHT


class Columns(Table):
    """Columns of a table, which a kernel takes as a struct of `const i64*`, in this order."""

    def __init__(self, table: Table, names: tuple[str, ...]) -> None:
        super().__init__(
            **{name: cupy.ascontiguousarray(getattr(table, name), np.int64) for name in names}
        )

    def fields(self) -> tuple[Array, ...]:
        return tuple(vars(self).values())


class Kernels:
    """The kernels of one file, after its headers. Each takes arrays, `i64` integers and structs.

    A struct is an object whose `fields()` lists arrays, integers and other structs. An array goes
    as a bare pointer, and nothing checks its type against the kernel's.
    """

    def __init__(self, *files: str) -> None:
        self._files = files

    def per_pixel(self, name: str, canvas: Any, *arguments: Any) -> None:
        """A thread for each pixel of `canvas` (planes or labels), which is the first argument."""
        self.per_block(name, canvas.tiles, canvas, *arguments)

    def per_row(self, name: str, count: int, *arguments: Any) -> None:
        """At least `count` threads. `count` is the first argument."""
        self.per_block(name, -(-count // THREADS), count, *arguments)

    def per_block(self, name: str, blocks: int, *arguments: Any) -> None:
        if blocks:
            kernel = _kernel(self._files, name)
            kernel((blocks,), (TILE_WIDTH, TILE_HEIGHT), tuple(map(_argument, arguments)))


@functools.cache
def _module(files: tuple[str, ...]) -> Any:
    # Not #include: CuPy's cache would not notice a change to the header.
    parts = [f"constexpr int TILE_WIDTH = {TILE_WIDTH}, TILE_HEIGHT = {TILE_HEIGHT};"]
    for name in ("canvas.cuh", *files):
        text = resources.files(__package__).joinpath(name).read_text("utf-8")
        parts += [f'#line 1 "{name}"', text]
    return cupy.RawModule(code="\n".join(parts), options=("--std=c++17",))


@functools.cache
def _kernel(files: tuple[str, ...], name: str) -> Any:
    return _module(files).get_function(name)


def _argument(value: Any) -> Any:
    words = np.array(_words(value), np.int64)
    return words.view([("words", np.int64, len(words))]) if len(words) > 1 else words[0]


def _words(value: Any) -> list[int]:
    if isinstance(value, cupy.ndarray):
        if not value.flags.c_contiguous:
            raise ValueError("a kernel takes only contiguous arrays")
        return [value.data.ptr]
    if hasattr(value, "fields"):
        return [word for field in value.fields() for word in _words(field)]
    return [int(value)]
