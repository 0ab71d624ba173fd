"""Gathers rows into groups, and joins them into sets, each named by its lowest member."""

import cupy
import numpy as np

from gputext.backends.cupy.columns import WARPS
from gputext.backends.cupy.launch import Kernels
from gputext.backends.protocol import Groups
from gputext.tables import Array

_FEW = 1 << 14  # keys compared all with all, to spare a sort and its wait

_kernels = Kernels("sets.cu")


def order(keys: Array) -> Array:
    """The keys are int64, or uint64."""
    if len(keys) > _FEW:
        return keys.argsort()  # CuPy's only sort is stable
    rows, keys = cupy.empty(len(keys), np.int64), cupy.ascontiguousarray(keys)
    _kernels.per_block(
        "rank_keys", -(-len(keys) // WARPS), keys, len(keys), keys.dtype.kind == "i", rows
    )
    return rows


def group(group_of: Array, count: int) -> Groups:
    keys = cupy.ascontiguousarray(group_of, np.int64).view(np.uint64)
    groups = Groups(order(keys), cupy.empty(count + 1, np.int64))
    _kernels.per_row("find_groups", count + 1, keys, groups.rows, len(keys), groups.starts)
    return groups


def join(links: Array) -> Array:
    sets = apart(len(links))
    _kernels.per_row("unite_links", links.size, links, links.shape[1], sets)
    return roots(sets)


def apart(count: int) -> Array:
    """What kernels take as `Sets`, with each member in a set of its own."""
    return cupy.zeros(count, np.int64)


def roots(sets: Array) -> Array:
    out = cupy.empty_like(sets)
    _kernels.per_row("find_roots", len(sets), sets, out)
    return out
