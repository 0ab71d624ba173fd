"""Fits each decision in turn, on what the detector proposes with the decisions before it."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gputext.backends.protocol import Network
from gputext.fitting import boosting, proposals
from gputext.fitting.boosting import Lesson
from gputext.fitting.labels import Example
from gputext.fitting.teaching import evidence_of, lesson_from, work_until
from gputext.methods.contrast.measures import DECISIONS
from gputext.methods.contrast.model import Model
from gputext.methods.contrast.trees import EVIDENCE, LEAVES
from training import network, readings
from training.examples import changed

_MOST_ROWS = 1_200_000  # of a lesson
_BEADS_AN_IMAGE = 1200


class Plan(NamedTuple):
    """A decision passes so much of what it should (`recall`), or all above some `odds`."""

    trees: int
    rate: float
    recall: float | None = None
    odds: float = 1


PLANS = {
    "letter": Plan(12, 0.5, recall=0.95),
    "link": Plan(12, 0.5),
    "chain": Plan(24, 0.35, recall=0.93),
    "join": Plan(40, 0.25, odds=0.5),
    "track": Plan(40, 0.2, recall=0.97),
    "part": Plan(40, 0.3, odds=0.7),
    "space": Plan(50, 0.25),
    "end": Plan(100, 0.12),
    "line": Plan(200, 0.06),
    "page": Plan(30, 0.15),
}


class Source(NamedTuple):
    """Examples, and how much each counts."""

    examples: list[Example]
    weight: float


def blank() -> Model:
    """Its trees pass everything."""
    trees = {name: np.zeros((0, 2 * LEAVES), np.int32) for name in DECISIONS}
    nothing = Network(np.zeros((0, 8), np.int64), np.zeros(0, np.int16), np.zeros(0, np.int32))
    return Model(trees, dict(trees), nothing, np.array([205, 77, 30, 64]))


def fit_decision(model: Model, name: str, sources: Iterable[Source], seed: int) -> Model:
    started, plan, rng = time.monotonic(), PLANS[name], np.random.default_rng(seed)
    weighted = [(example, weight) for examples, weight in sources for example in examples]
    most = 2 * _MOST_ROWS // len(weighted)
    lessons = []
    for example, weight in weighted:
        measures, answers, weights = lesson_from(model, name, example)
        rows = rng.permutation(np.flatnonzero(weights))[:most]
        # An image full of text counts for more than another, but not in proportion.
        scale = weight * np.sqrt(np.count_nonzero(weights) / max(len(rows), 1))
        lessons.append(
            Lesson(measures[rows].astype(np.int32), answers[rows], scale * weights[rows])
        )
    lesson = Lesson.of(lessons)
    rising = {
        "monotone_constraints": [int(each.name in RISING.get(name, ())) for each in DECISIONS[name]]
    }
    trees, expected = boosting.grow(lesson, plan.trees, plan.rate, seed=seed, **rising)
    evidence = evidence_of(trees, lesson.measures)
    mark = round(EVIDENCE * np.log(plan.odds))
    if plan.recall:
        wanted = lesson.answers
        mark = int(
            np.quantile(
                evidence[wanted],
                1 - plan.recall,
                weights=lesson.weights[wanted],
                method="inverted_cdf",
            )
        )
    trees[0, LEAVES:] -= mark
    _report(name, lesson, evidence >= mark, time.monotonic() - started)
    return replace(
        model, trees=model.trees | {name: trees}, expected=model.expected | {name: expected}
    )


RISING = {
    "page": ("best", "total"),
    "end": ("gap", "pixels", "of_height"),
    "space": ("gap", "of_narrow"),
}


def _report(name: str, lesson: Lesson, passed: np.ndarray, seconds: float) -> None:
    yes, no = (
        np.average(passed[rows], weights=lesson.weights[rows])
        for rows in (lesson.answers, ~lesson.answers)
    )
    print(
        f"{name}: {len(passed):,} rows, {lesson.answers.mean():.0%} yes; "
        f"it passes {yes:.1%} of those and {no:.1%} of the others ({seconds:.0f} s)",
        flush=True,
    )


def with_copies(examples: list[Example], copies: int, seed: int) -> Iterator[Example]:
    """The examples, and so many changed copies of each."""
    rng = np.random.default_rng(seed)
    for example in examples:
        yield example
        yield from (changed(example, rng) for _ in range(copies))


def gather_pieces(
    model: Model, examples: Iterable[Example], seed: int
) -> dict[int, readings.Pieces]:
    rng, gathered = np.random.default_rng(seed), {}
    for example in examples:
        work = work_until(model, "ribbon", example)
        for length, own in readings.pieces_of(work, example, _BEADS_AN_IMAGE, rng).items():
            gathered.setdefault(length, []).append(own)
    return {
        length: readings.Pieces(*map(np.concatenate, zip(*gathered.pop(length), strict=True)))
        for length in sorted(gathered)
    }
