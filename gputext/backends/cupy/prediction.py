"""Evaluates trees for many rows at once. Several threads share the trees of a row."""

import cupy
import numpy as np

from gputext.backends.cupy.steps import run
from gputext.backends.trees import NOT_PREDICTED, leaf_logit
from gputext.tables import Array, Int, add_to

_THREADS = 16  # for a row. One alone would wait for each node in turn


def predict(trees: Array, features: Array, asked: Array | None = None) -> Array:
    logits, count = cupy.zeros(len(features), np.int64), _THREADS * len(features)
    if asked is None:
        run(_add_trees, count, trees, features, logits)
    else:
        run(_add_trees_if_asked, count, trees, features, asked, logits)
    return logits


def _add_trees(thread: Int, trees: Array, features: Array, logits: Array) -> None:
    row, total = thread // _THREADS, Int(0)
    for index in range(thread % _THREADS, len(trees), _THREADS):
        total += leaf_logit(trees[index], features[row])
    add_to(logits, row, total)


def _add_trees_if_asked(
    thread: Int, trees: Array, features: Array, asked: Array, logits: Array
) -> None:
    if asked[thread // _THREADS]:
        _add_trees(thread, trees, features, logits)
    else:
        logits[thread // _THREADS] = NOT_PREDICTED
