"""Small trees in integers, which turn a row of measures into evidence.

Evidence is the logarithm of the odds, in 256ths. Each tree is a row of `2 * LEAVES` int32: node 1
is its root, node `n` has the children `2 n` and `2 n + 1`, and the second half holds the leaves'
evidence. An inner node is `threshold << MEASURE_BITS | measure`; greater values go to the second.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gputext.tables import HUGE, NONE, Array, Row, Whole, clamp

DEPTH = 5
LEAVES = 1 << DEPTH
MEASURE_BITS = 8
LARGEST_THRESHOLD = (1 << (31 - MEASURE_BITS)) - 1
EVIDENCE = 256  # for odds of e to 1
NOT_WEIGHED = -HUGE

_SUREST = 8 * EVIDENCE
# In thousandths, for each evidence from -_SUREST on. Nothing is ever certain.
_ODDS = np.exp(np.arange(-_SUREST, _SUREST + 1) / EVIDENCE)
CHANCES = np.rint(1000 * _ODDS / (1 + _ODDS)).astype(np.int64).clip(1, 999)


def weigh(trees: Array, measures: Row[Any]) -> Whole:
    """For a step. Where there are many rows, `Backend.weigh` is quicker."""
    total = Whole(0)
    for index in range(len(trees)):
        tree, node = trees[index], Whole(1)
        for _ in range(DEPTH):
            question = tree[node]
            value = measures[question & ((1 << MEASURE_BITS) - 1)]
            node = 2 * node + Whole(value > (question >> MEASURE_BITS))
        total += tree[node]
    return total


def chance(chances: Array, evidence: Whole) -> Whole:
    return chances[clamp(evidence, -_SUREST, _SUREST) + _SUREST]


def leaves_reached(trees: Array, measures: Array) -> Array:
    """On the host, for a table of measures, the node of each tree in which each row ends."""
    nodes = np.ones((len(measures), len(trees)), np.intp)
    for _ in range(DEPTH):
        questions = trees[np.arange(len(trees)), nodes]
        values = np.take_along_axis(measures, questions & ((1 << MEASURE_BITS) - 1), axis=1)
        nodes = 2 * nodes + (values > (questions >> MEASURE_BITS))
    return nodes


def credit(trees: Array, expected: Array, measures: Array) -> Array:
    """On the host, how much evidence each measure of each row gave.

    Each question is credited with the change that it makes to the `expected` evidence of a node.
    """
    nodes, tree = leaves_reached(trees, measures), np.arange(len(trees))
    given, rows = np.zeros(measures.shape), np.arange(len(measures))[:, None]
    for _ in range(DEPTH):
        asked = trees[tree, nodes >> 1] & ((1 << MEASURE_BITS) - 1)
        np.add.at(given, (rows, asked), expected[tree, nodes] - expected[tree, nodes >> 1])
        nodes >>= 1
    return given


def renumbered(trees: Array, expected: Array, columns: Sequence[int]) -> Array:
    """On the host, trees that ask for column `columns[m]` in place of each measure `m`.

    Where that is NONE, a question is left out, and its node gives the evidence `expected` there.
    """
    trees = np.array(trees, np.int32, order="C")
    if trees.shape[1:] != (2 * LEAVES,) or trees.shape != expected.shape:
        raise ValueError("its trees have the wrong shape")
    asked = np.array(columns)[trees[:, :LEAVES] & ((1 << MEASURE_BITS) - 1)]
    trees[:, :LEAVES] = trees[:, :LEAVES] >> MEASURE_BITS << MEASURE_BITS | np.maximum(asked, 0)
    for node in range(LEAVES - 1, 0, -1):  # upwards, so that the highest question has the last word
        below, gone = DEPTH + 1 - node.bit_length(), asked[:, node] == NONE
        trees[gone, node << below : (node + 1) << below] = expected[gone, node, None]
    return trees
