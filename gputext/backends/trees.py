"""Gradient-boosted decision trees in integers, which turn a row of features into a logit.

LightGBM grows them. A logit is the logarithm of the odds, here in 256ths. Each tree is a row of `2
* LEAVES` int32: node 1 is its root, node `n` has the children `2 n` and `2 n + 1`, and the second
half holds the leaves' logits. An inner node is `threshold << FEATURE_BITS | feature`; greater
values go to its second child.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gputext.tables import HUGE, NONE, Array, Int, Row, clamp

DEPTH = 5
LEAVES = 1 << DEPTH
FEATURE_BITS = 8
LARGEST_THRESHOLD = (1 << (31 - FEATURE_BITS)) - 1
LOGIT = 256  # for odds of e to 1
NOT_PREDICTED = -HUGE

_SUREST = 8 * LOGIT
# In thousandths, for each logit from -_SUREST on. Nothing is ever certain.
_ODDS = np.exp(np.arange(-_SUREST, _SUREST + 1) / LOGIT)
CHANCES = np.rint(1000 * _ODDS / (1 + _ODDS)).astype(np.int64).clip(1, 999)


def predict(trees: Array, features: Row[Any]) -> Int:
    """The sum of the trees' leaves for one row. For many, `Backend.predict` is quicker."""
    total = Int(0)
    for index in range(len(trees)):
        total += leaf_logit(trees[index], features)
    return total


def leaf_logit(tree: Array, features: Row[Any]) -> Int:
    """The logit in the leaf of one tree that a row reaches."""
    node = Int(1)
    for _ in range(DEPTH):
        question = tree[node]
        value = features[question & ((1 << FEATURE_BITS) - 1)]
        node = 2 * node + Int(value > (question >> FEATURE_BITS))
    return Int(tree[node])


def chance(chances: Array, logit: Int) -> Int:
    """The sigmoid of a logit in thousandths, from the table `CHANCES`."""
    return chances[clamp(logit, -_SUREST, _SUREST) + _SUREST]


def leaves_reached(trees: Array, features: Array) -> Array:
    """On the host, for a table of features, the node of each tree in which each row ends."""
    nodes = np.ones((len(features), len(trees)), np.intp)
    for _ in range(DEPTH):
        questions = trees[np.arange(len(trees)), nodes]
        values = np.take_along_axis(features, questions & ((1 << FEATURE_BITS) - 1), axis=1)
        nodes = 2 * nodes + (values > (questions >> FEATURE_BITS))
    return nodes


def credit(trees: Array, expected: Array, features: Array) -> Array:
    """On the host, how much each feature of each row added to its logit.

    Each question is credited with the change that it makes to a node's `expected` logit.
    """
    nodes, tree = leaves_reached(trees, features), np.arange(len(trees))
    given, rows = np.zeros(features.shape), np.arange(len(features))[:, None]
    for _ in range(DEPTH):
        asked = trees[tree, nodes >> 1] & ((1 << FEATURE_BITS) - 1)
        np.add.at(given, (rows, asked), expected[tree, nodes] - expected[tree, nodes >> 1])
        nodes >>= 1
    return given


def renumbered(trees: Array, expected: Array, columns: Sequence[int]) -> Array:
    """On the host, trees that ask for column `columns[m]` in place of each feature `m`.

    Where that is NONE, a question is left out, and its node gives the logit `expected` there.
    """
    trees = np.array(trees, np.int32, order="C")
    if trees.shape[1:] != (2 * LEAVES,) or trees.shape != expected.shape:
        raise ValueError("its trees have the wrong shape")
    asked = np.array(columns)[trees[:, :LEAVES] & ((1 << FEATURE_BITS) - 1)]
    trees[:, :LEAVES] = trees[:, :LEAVES] >> FEATURE_BITS << FEATURE_BITS | np.maximum(asked, 0)
    for node in range(LEAVES - 1, 0, -1):  # upwards, so that the highest question has the last word
        below, gone = DEPTH + 1 - node.bit_length(), asked[:, node] == NONE
        trees[gone, node << below : (node + 1) << below] = expected[gone, node, None]
    return trees
