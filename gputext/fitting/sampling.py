"""Runs the method as far as a decision, and makes that decision's training set from labels."""

from collections.abc import Callable

import numpy as np

from gputext.backends import choose
from gputext.fitting import targets
from gputext.fitting.boosting import TrainingSet
from gputext.fitting.labels import Example
from gputext.found import Request
from gputext.methods.contrast.method import Contrast
from gputext.methods.contrast.model import Model
from gputext.methods.contrast.state import State
from gputext.tables import Array

SAMPLERS: dict[str, Callable[[State, Example], TrainingSet]] = {
    "text_kernel": targets.text_kernels,
    "leftover": targets.leftovers,
    "join": targets.joins,
    "component": targets.components,
    "space": targets.spaces,
    "end": targets.ends,
    "line": targets.lines,
    "page": targets.pages,
}


def run_until(model: Model, decision: str, example: Example) -> State:
    """Run the method on one image, and stop once the `decision` is made."""
    backend, state = choose("numpy"), State()
    images = backend.load([example.pixels])
    for made in Contrast(model=model).stages(backend, images, Request(), state):
        if made == decision:
            break
    return state


def samples_from(model: Model, decision: str, example: Example) -> TrainingSet:
    """The features that a decision sees in one image, with their targets."""
    return SAMPLERS[decision](run_until(model, decision, example), example)


def logits_of(trees: Array, features: Array) -> Array:
    """The trees' logit for each row, on the host."""
    return choose("numpy").predict(trees, features.astype(np.int64), np.ones(len(features), bool))
