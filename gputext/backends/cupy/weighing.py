"""Weighs many rows at once, a thread for each."""

import cupy
import numpy as np

from gputext.backends.cupy.steps import run
from gputext.tables import Array, Whole
from gputext.trees import NOT_WEIGHED
from gputext.trees import weigh as weigh_one


def weigh(trees: Array, measures: Array, asked: Array) -> Array:
    evidence = cupy.empty(len(asked), np.int64)
    run(_weigh_row, len(asked), trees, measures, asked, evidence)
    return evidence


def _weigh_row(row: Whole, trees: Array, measures: Array, asked: Array, evidence: Array) -> None:
    evidence[row] = NOT_WEIGHED
    if asked[row]:
        evidence[row] = weigh_one(trees, measures[row])
