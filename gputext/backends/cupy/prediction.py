"""Evaluates trees for many rows at once, a thread for each."""

import cupy
import numpy as np

from gputext.backends.cupy.steps import run
from gputext.backends.trees import NOT_PREDICTED
from gputext.backends.trees import predict as predict_one
from gputext.tables import Array, Int


def predict(trees: Array, features: Array, asked: Array | None = None) -> Array:
    logits = cupy.empty(len(features), np.int64)
    if asked is None:
        run(_predict_row, len(features), trees, features, logits)
    else:
        run(_predict_if_asked, len(features), trees, features, asked, logits)
    return logits


def _predict_row(row: Int, trees: Array, features: Array, logits: Array) -> None:
    logits[row] = predict_one(trees, features[row])


def _predict_if_asked(row: Int, trees: Array, features: Array, asked: Array, logits: Array) -> None:
    logits[row] = NOT_PREDICTED
    if asked[row]:
        _predict_row(row, trees, features, logits)
