"""Evaluates trees for many rows at once, a lane for each. Every node is tested for them all."""

import numpy as np

from gputext.backends.numpy.jit import inner, kernel
from gputext.backends.numpy.vectors import full, load, store, where
from gputext.backends.trees import FEATURE_BITS, LARGEST_THRESHOLD, LEAVES, NOT_PREDICTED
from gputext.tables import Array

_ROWS = 32
_PAST_THRESHOLDS = LARGEST_THRESHOLD + 1


def predict(trees: Array, features: Array, asked: Array | None = None) -> Array:
    logits = np.empty(len(features), np.int64)
    rows = np.arange(len(features)) if asked is None else asked.nonzero()[0]
    _predict(
        trees, features, rows, logits, np.empty((features.shape[1] + LEAVES // 2, _ROWS), np.int32)
    )
    return logits


@kernel
def _predict(trees: Array, features: Array, rows: Array, logits: Array, scratch: Array) -> None:
    leaves, columns = scratch[: LEAVES // 2], scratch[LEAVES // 2 :]
    for row in range(len(logits)):
        logits[row] = NOT_PREDICTED
    for first in range(0, len(rows), _ROWS):
        own = rows[first : first + _ROWS]
        for lane in range(len(own)):
            for column in range(len(columns)):
                value = features[own[lane], column]
                columns[column, lane] = min(max(value, -_PAST_THRESHOLDS), _PAST_THRESHOLDS)
        total = full(np.int32(0), _ROWS)
        for index in range(len(trees)):
            total = total + _leaves_of(trees[index], columns, leaves)
        store(leaves, 0, total)
        for lane in range(len(own)):
            logits[own[lane]] = leaves[0, lane]


@inner
def _leaves_of(tree: Array, columns: Array, leaves: Array) -> Array:
    """From the leaves up, note for each node the leaf that each row would reach from it."""
    for node in range(LEAVES // 4, LEAVES // 2):
        first, second = _leaf(tree, 2 * node, columns), _leaf(tree, 2 * node + 1, columns)
        store(leaves, node * _ROWS, where(_is_greater(tree[node], columns), second, first))
    for node in range(LEAVES // 4 - 1, 0, -1):
        first = load(leaves, 2 * node * _ROWS, _ROWS)
        second = load(leaves, (2 * node + 1) * _ROWS, _ROWS)
        store(leaves, node * _ROWS, where(_is_greater(tree[node], columns), second, first))
    return load(leaves, _ROWS, _ROWS)


@inner
def _leaf(tree: Array, node: int, columns: Array) -> Array:
    first = full(tree[2 * node], _ROWS)
    return where(_is_greater(tree[node], columns), tree[2 * node + 1], first)


@inner
def _is_greater(question: int, columns: Array) -> Array:
    feature = question & ((1 << FEATURE_BITS) - 1)
    return load(columns, feature * _ROWS, _ROWS) > (question >> FEATURE_BITS)
