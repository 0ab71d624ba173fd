"""Gathers rows into groups, and joins them into sets, each named by its lowest member."""

import numpy as np

from gputext.backends.numpy.jit import inner, kernel
from gputext.backends.protocol import Groups
from gputext.tables import NONE, Array


def group(group_of: Array, count: int) -> Groups:
    rows, starts = np.zeros(len(group_of), np.int64), np.zeros(count + 2, np.int64)
    _sort_by_counting(group_of, rows, starts)
    return Groups(rows, starts[:-1])


def starts(sizes: Array) -> Array:
    out = np.zeros(len(sizes) + 1, np.int64)
    np.add.accumulate(sizes, out=out[1:])
    return out


def join(links: Array) -> Array:
    parent = np.arange(len(links))
    _join(links, parent)
    return parent


@kernel
def _sort_by_counting(group_of: Array, rows: Array, starts: Array) -> None:
    """Each start is first noted one place late, and moves up as its group is filled."""
    for group in group_of:
        starts[group + 2] += group != NONE
    for index in range(2, len(starts)):
        starts[index] += starts[index - 1]
    for row in range(len(group_of)):
        if group_of[row] != NONE:
            rows[starts[group_of[row] + 1]] = row
            starts[group_of[row] + 1] += 1


@kernel
def _join(links: Array, parent: Array) -> None:
    for row in range(len(links)):
        for slot in range(links.shape[1]):
            if links[row, slot] != NONE:
                unite(parent, row, links[row, slot])
    flatten(parent)


@inner
def find(parent: Array, member: int) -> int:
    while parent[member] != member:
        parent[member] = parent[parent[member]]
        member = parent[member]
    return member


@inner
def unite(parent: Array, a: int, b: int) -> None:
    a, b = find(parent, a), find(parent, b)
    parent[max(a, b)] = min(a, b)


@inner
def flatten(parent: Array) -> None:
    for i in range(len(parent)):
        parent[i] = parent[parent[i]]
