"""Runs the detector as far as a decision, and asks the labels what that should have been."""

from collections.abc import Callable

import numpy as np

from gputext.backends import choose
from gputext.fitting import lines
from gputext.fitting.boosting import Lesson
from gputext.fitting.labels import Example
from gputext.found import Request
from gputext.methods.contrast.method import Contrast
from gputext.methods.contrast.model import Model
from gputext.methods.contrast.work import Work
from gputext.tables import Array

TEACHERS: dict[str, Callable[[Work, Example], Lesson]] = {
    "core": lines.cores,
    "component": lines.components,
    "join": lines.joins,
    "part": lines.parts,
    "space": lines.spaces,
    "end": lines.ends,
    "line": lines.lines,
    "page": lines.pages,
}


def work_until(model: Model, decision: str, example: Example) -> Work:
    backend, work = choose("numpy"), Work()
    images = backend.load([example.pixels])
    for made in Contrast(model=model).stages(backend, images, Request(), work):
        if made == decision:
            break
    return work


def lesson_from(model: Model, decision: str, example: Example) -> Lesson:
    return TEACHERS[decision](work_until(model, decision, example), example)


def evidence_of(trees: Array, measures: Array) -> Array:
    return choose("numpy").weigh(trees, measures.astype(np.int64), np.ones(len(measures), bool))
