"""Disjoint sets, each named by its lowest member."""

import cupy

from gputext.backends.cupy.launch import Kernels
from gputext.tables import Array

_kernels = Kernels("sets.cu")


def join(count: int, a: Array, b: Array, linked: Array) -> Array:
    parent = cupy.arange(count)
    a, b = cupy.ascontiguousarray(a, "int64"), cupy.ascontiguousarray(b, "int64")
    _kernels.per_row("unite_pairs", len(a), a, b, cupy.ascontiguousarray(linked, bool), parent)
    return roots(parent)


def roots(parent: Array) -> Array:
    out = cupy.empty_like(parent)
    _kernels.per_row("find_roots", len(parent), parent, out)
    return out
