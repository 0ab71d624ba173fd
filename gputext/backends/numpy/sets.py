"""Disjoint sets, each named by its lowest member."""

import numpy as np

from gputext.backends.numpy.jit import inner, kernel
from gputext.tables import Array


@inner
def find(parent: Array, member: int) -> int:
    at = np.uint64(member)
    while parent[at] != np.int64(at):
        parent[at] = parent[np.uint64(parent[at])]
        at = np.uint64(parent[at])
    return np.int64(at)  # type: ignore[return-value]


@inner
def unite(parent: Array, a: int, b: int) -> None:
    a, b = find(parent, a), find(parent, b)
    parent[np.uint64(max(a, b))] = min(a, b)


@inner
def flatten(parent: Array) -> None:
    for i in range(len(parent)):
        parent[i] = parent[parent[i]]


def join(count: int, a: Array, b: Array, linked: Array) -> Array:
    parent = np.empty(count, np.int64)
    join_into(parent, np.ascontiguousarray(a), np.ascontiguousarray(b), linked)
    return parent


@kernel
def join_into(parent: Array, a: Array, b: Array, linked: Array) -> None:
    for i in range(len(parent)):
        parent[i] = i
    for i in range(len(linked)):
        if linked[i]:
            unite(parent, a[i], b[i])
    flatten(parent)
