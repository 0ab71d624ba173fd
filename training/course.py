"""Fits each decision in turn, on what the detector proposes with the decisions before it."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gputext.backends.protocol import Network
from gputext.fitting import boosting
from gputext.fitting.boosting import Lesson
from gputext.fitting.labels import Example
from gputext.fitting.teaching import evidence_of, lesson_from, work_until
from gputext.methods.contrast.measures import DECISIONS
from gputext.methods.contrast.model import Model
from gputext.methods.contrast.scene import EVEN
from gputext.trees import LEAVES
from training import needs, readings
from training.cores import on_all_cores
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
    "need": Plan(48, 0.25, rising=("chain", "lead", "of_page")),
    "join": Plan(40, 0.25),
    "track": Plan(80, 0.15, -EVEN, ("looks", "best_look")),
    "part": Plan(64, 0.25),
    "space": Plan(50, 0.25, rising=("gap", "of_narrow")),
    "end": Plan(150, 0.12, rising=("gap", "pixels", "of_height")),
    "line": Plan(300, 0.05, rising=("track", "looks", "best_look", "unshared", "best_neighbour")),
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
    weighted = _weighted(sources)
    most = 2 * _MOST_ROWS // len(weighted)

    def sampled(index: int) -> Lesson:
        example, weight = weighted[index]
        measures, answers, weights = lesson_from(model, name, example)
        rows = np.random.default_rng([seed, index]).permutation(np.flatnonzero(weights))[:most]
        # An image full of text counts for more than another, but not in proportion.
        crowd = 1 + (weights @ answers) / _CROWD
        scale = weight * np.count_nonzero(weights) / max(len(rows), 1) / np.sqrt(crowd)
        return Lesson(measures[rows].astype(np.int32), answers[rows], scale * weights[rows])

    return _grow(model, name, sampled, len(weighted), seed)


def fit_needs(model: Model, sources: Iterable[Source], seed: int) -> Model:
    """It learns from the detector's own lines, so it comes last, while every chain is read."""
    weighted = _weighted(sources)

    def taught(index: int) -> Lesson:
        example, weight = weighted[index]
        measures, answers, weights = needs.lesson_of(work_until(model, "page", example))
        rows = np.flatnonzero(weights)
        return Lesson(measures[rows].astype(np.int32), answers[rows], weight * weights[rows])

    return _grow(model, "need", taught, len(weighted), seed)


def _weighted(sources: Iterable[Source]) -> list[tuple[Example, float]]:
    return [(example, weight) for examples, weight in sources for example in examples]


def _grow(
    model: Model, name: str, lesson_of: Callable[[int], Lesson], count: int, seed: int
) -> Model:
    started, plan = time.monotonic(), PLANS[name]
    lesson = Lesson.of(on_all_cores(lesson_of, count))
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


def gather_pieces(
    model: Model, shown: list[tuple[Example, bool, int]], seed: int
) -> dict[int, readings.Pieces]:
    """Each example comes with whether to change it first, and the most beads to take from it."""

    def cut(index: int) -> dict[int, readings.Pieces]:
        (example, change, most), rng = shown[index], np.random.default_rng([seed, index])
        example = changed(example, rng) if change else example
        return readings.pieces_of(work_until(model, "ribbon", example), example, most, rng)

    gathered: dict[int, list[readings.Pieces]] = {}
    for pieces in on_all_cores(cut, len(shown)):
        for length, own in pieces.items():
            gathered.setdefault(length, []).append(own)
    return {
        length: readings.Pieces(*map(np.concatenate, zip(*gathered.pop(length), strict=True)))
        for length in sorted(gathered)
    }
