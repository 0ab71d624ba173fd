"""Grows gradient-boosted trees with LightGBM, and writes them in the form of `trees`."""

import math
from typing import Any, NamedTuple

import numpy as np

from gputext.backends.trees import DEPTH, FEATURE_BITS, LARGEST_THRESHOLD, LEAVES, LOGIT
from gputext.support.extras import require
from gputext.tables import Array, clamp


class TrainingSet(NamedTuple):
    """Rows of features, each one's target from 0 for no to 1 for yes, and its weight."""

    features: Array
    targets: Array
    weights: Array

    @classmethod
    def of(cls, sets: list["TrainingSet"]) -> "TrainingSet":
        return cls(*map(np.concatenate, zip(*sets, strict=True)))


def grow(
    samples: TrainingSet, count: int, rate: float, start: Array | None = None, **options: Any
) -> tuple[Array, Array]:
    """Trees, and the logit expected at each of their nodes. They add to the logits `start`."""
    lightgbm = require("lightgbm", "fit")
    settings = {
        "objective": "cross_entropy",
        "learning_rate": rate,
        "max_depth": DEPTH,
        "num_leaves": LEAVES,
        "min_data_in_leaf": 40,
        "lambda_l2": 5,
        "max_delta_step": 3,
        "max_bin": 63,
        "feature_fraction": 0.7,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": 1,
        "verbose": -1,
        **options,
    }
    data = lightgbm.Dataset(
        samples.features.clip(-LARGEST_THRESHOLD, LARGEST_THRESHOLD).astype(np.float32),
        samples.targets.astype(np.float32),
        weight=samples.weights / samples.weights.mean(),
        init_score=None if start is None else start / LOGIT,
    )
    grown = lightgbm.train(settings, data, count).dump_model()["tree_info"]
    trees, expected = np.zeros((2, len(grown), 2 * LEAVES), np.int32)
    for tree, means, own in zip(trees, expected, grown, strict=True):
        _write(own["tree_structure"], 1, tree, means)
    return trees, expected.astype(np.int16)


def _write(node: dict[str, Any], at: int, tree: Array, expected: Array) -> None:
    """A branch that ends early is filled up with questions that change nothing."""
    value = node["leaf_value" if "leaf_value" in node else "internal_value"]
    expected[at] = round(LOGIT * value)
    if at >= LEAVES:
        tree[at] = expected[at]
        return
    threshold = math.floor(node.get("threshold", LARGEST_THRESHOLD))
    threshold = clamp(threshold, -LARGEST_THRESHOLD, LARGEST_THRESHOLD)
    tree[at] = (threshold << FEATURE_BITS) | node.get("split_feature", 0)
    _write(node.get("left_child", node), 2 * at, tree, expected)
    _write(node.get("right_child", node), 2 * at + 1, tree, expected)
