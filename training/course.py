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
from gputext.methods.contrast.scene import EVEN
from gputext.methods.contrast.trees import EVIDENCE, LEAVES
from training import network, readings
from training.examples import changed

_MOST_ROWS = 500_000  # of a lesson
_CROWD = 10  # answers of yes in an image, from which each counts for less


class Plan(NamedTuple):
    """A decision says yes from some `mark` of evidence on. Its odds only rise with `rising`."""

    trees: int
    rate: float
    mark: int = 0
    rising: tuple[str, ...] = ()


PLANS = {
    "letter": Plan(12, 0.6, -EVEN),
    "link": Plan(12, 0.5),
    "chain": Plan(24, 0.4, -EVEN),
    "join": Plan(40, 0.25, -EVIDENCE),
    "track": Plan(40, 0.2, -EVEN, ("looks", "best_look")),
    "part": Plan(48, 0.25, -EVIDENCE // 2),
    "space": Plan(50, 0.25, rising=("gap", "of_narrow")),
    "end": Plan(100, 0.12, rising=("gap", "pixels", "of_height")),
    "line": Plan(200, 0.05, rising=("track", "looks", "best_look", "unshared", "best_neighbour")),
    "page": Plan(30, 0.15, rising=("best", "total")),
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
        count = np.count_nonzero(weights)
        # An image full of text counts for more than another, but not in proportion.
        crowd = 1 + (weights @ answers) / _CROWD
        scale = weight * count / max(len(rows), 1) / np.sqrt(crowd)
        lessons.append(
            Lesson(measures[rows].astype(np.int32), answers[rows], scale * weights[rows])
        )
    lesson = Lesson.of(lessons)
    rising = [int(column.name in plan.rising) for column in DECISIONS[name]]
    trees, expected = boosting.grow(
        lesson, plan.trees, plan.rate, seed=seed, monotone_constraints=rising
    )
    trees[0, LEAVES:] -= plan.mark
    _report(name, lesson, evidence_of(trees, lesson.measures) >= 0, time.monotonic() - started)
    return replace(
        model, trees=model.trees | {name: trees}, expected=model.expected | {name: expected}
    )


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
    model: Model, examples: Iterable[tuple[Example, int]], seed: int
) -> dict[int, readings.Pieces]:
    """Each example comes with the most beads to take from it."""
    rng, gathered = np.random.default_rng(seed), {}
    for example, most in examples:
        work = work_until(model, "ribbon", example)
        for length, own in readings.pieces_of(work, example, most, rng).items():
            gathered.setdefault(length, []).append(own)
    return {
        length: readings.Pieces(*map(np.concatenate, zip(*gathered.pop(length), strict=True)))
        for length in sorted(gathered)
    }
