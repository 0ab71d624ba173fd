"""Weighs many rows at once, a lane for each. No lane walks: every question is asked of them all."""

import numpy as np

from gputext.backends.numpy.jit import inner, kernel
from gputext.backends.numpy.vectors import full, load, store, where
from gputext.tables import Array
from gputext.trees import LARGEST_THRESHOLD, LEAVES, MEASURE_BITS, NOT_WEIGHED

_ROWS = 32
_PAST_THRESHOLDS = LARGEST_THRESHOLD + 1


def weigh(trees: Array, measures: Array, asked: Array) -> Array:
    evidence = np.empty(len(asked), np.int64)
    scratch = np.empty((measures.shape[1] + LEAVES // 2, _ROWS), np.int32)
    _weigh(trees, measures, asked.nonzero()[0], evidence, scratch)
    return evidence


@kernel
def _weigh(trees: Array, measures: Array, rows: Array, evidence: Array, scratch: Array) -> None:
    answers, columns = scratch[: LEAVES // 2], scratch[LEAVES // 2 :]
    for row in range(len(evidence)):
        evidence[row] = NOT_WEIGHED
    for first in range(0, len(rows), _ROWS):
        own = rows[first : first + _ROWS]
        for lane in range(len(own)):
            for column in range(len(columns)):
                value = measures[own[lane], column]
                columns[column, lane] = min(max(value, -_PAST_THRESHOLDS), _PAST_THRESHOLDS)
        total = full(np.int32(0), _ROWS)
        for index in range(len(trees)):
            total = total + _answer(trees[index], columns, answers)
        store(answers, 0, total)
        for lane in range(len(own)):
            evidence[own[lane]] = answers[0, lane]


@inner
def _answer(tree: Array, columns: Array, answers: Array) -> Array:
    """From the leaves up, note for each node the leaf that each row would reach from it."""
    for node in range(LEAVES // 4, LEAVES // 2):
        first, second = _leaf(tree, 2 * node, columns), _leaf(tree, 2 * node + 1, columns)
        store(answers, node * _ROWS, where(_is_greater(tree[node], columns), second, first))
    for node in range(LEAVES // 4 - 1, 0, -1):
        first, second = (
            load(answers, 2 * node * _ROWS, _ROWS),
            load(answers, (2 * node + 1) * _ROWS, _ROWS),
        )
        store(answers, node * _ROWS, where(_is_greater(tree[node], columns), second, first))
    return load(answers, _ROWS, _ROWS)


@inner
def _leaf(tree: Array, node: int, columns: Array) -> Array:
    first = full(tree[2 * node], _ROWS)
    return where(_is_greater(tree[node], columns), tree[2 * node + 1], first)


@inner
def _is_greater(question: int, columns: Array) -> Array:
    measure = question & ((1 << MEASURE_BITS) - 1)
    return load(columns, measure * _ROWS, _ROWS) > (question >> MEASURE_BITS)
