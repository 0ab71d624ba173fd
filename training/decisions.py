"""Fits each decision in turn, on what the detector proposes with the decisions before it."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gputext.backends.protocol import Network
from gputext.backends.trees import LEAVES, LOGIT
from gputext.fitting import boosting
from gputext.fitting.boosting import TrainingSet
from gputext.fitting.labels import Example
from gputext.fitting.sampling import SAMPLERS, logits_of, run_until
from gputext.methods.contrast.features import DECISIONS
from gputext.methods.contrast.model import Model
from training import examples, hardness
from training.parallel import on_all_cores

_MOST_ROWS = 400  # of a training set, from one image
_CROWD = 10  # targets of yes in an image, from which each counts for less


class Plan(NamedTuple):
    """A decision says yes from a logit of `mark` on. Some features may only raise it, or lower."""

    trees: int
    rate: float
    mark: float = 0
    rising: tuple[str, ...] = ()
    falling: tuple[str, ...] = ()


PLANS = {
    "text_kernel": Plan(160, 0.12, mark=-2.8, rising=("mask_logit", "peak", "duplicate_logit")),
    "leftover": Plan(60, 0.15, mark=-2.8, rising=("far", "near")),
    "hard": Plan(80, 0.15, mark=-0.3),
    "component": Plan(150, 0.22, mark=0.1),
    "space": Plan(140, 0.22, mark=-0.6, rising=("gap", "of_narrow")),
    "end": Plan(140, 0.2, mark=-0.8, rising=("gap", "pixels", "of_height")),
    "line": Plan(
        400,
        0.07,
        mark=0.2,
        rising=("proposal", "mask_logit", "text_logit", "duplicates", "unshared", "best_neighbour"),
    ),
    "page": Plan(30, 0.15, rising=("best", "total")),
    "join": Plan(
        260,
        0.12,
        mark=-0.3,
        rising=("heights", "blocked", "closed"),
        falling=("ruled", "starts", "ends"),
    ),
}


class Weighted(NamedTuple):
    """An image as the trees see it, and how much it counts."""

    example: Example
    weight: float


def weighted_examples(paths: dict[str, list[Path]], seed: int) -> list[Weighted]:
    """The networks are too sure of images that they know, so many of those are changed."""
    rng, listed = np.random.default_rng(seed), []
    for name, own in paths.items():
        own = examples.with_more_of(examples.RARE, own)
        use, order = examples.USES[name], rng.permutation(len(own))
        unchanged = min(use.shown // 2, len(own)) if name in examples.REAL else use.shown * 3 // 4
        listed += [
            (own[order[at % len(own)]], use.weight, at >= unchanged) for at in range(use.shown)
        ]

    def load(index: int) -> list[Weighted]:
        (path, weight, change), rng = listed[index], np.random.default_rng([seed, index])
        example = examples.load(path)
        example = example if example.lines else examples.mirrored(example)
        shown = [Weighted(examples.changed(example, rng) if change else example, weight)]
        return shown + [Weighted(crop, 1) for crop in examples.cropped(example, rng)]

    return [each for own in on_all_cores(load, len(listed)) for each in own]


def blank() -> Model:
    """Its trees pass everything."""
    trees = {name: np.zeros((0, 2 * LEAVES), np.int32) for name in DECISIONS}
    nothing = Network(*np.zeros((len(Network._fields), 0), np.int64))
    return Model(trees, dict(trees), nothing, nothing, nothing, np.array([205, 109, 32, 32]))


def fit_decisions(
    model: Model, names: Sequence[str], shown: Sequence[Weighted], seed: int
) -> Model:
    """Decisions that do not depend on one another learn from one run over the images."""
    started = time.monotonic()
    if names == ["hard"]:
        shown = [each for each in shown if each.example.mask is not None]

    def taught(index: int) -> list[TrainingSet]:
        example, rng = shown[index].example, np.random.default_rng([seed, index])
        if names == ["hard"]:
            sets = [hardness.samples_of(model, example)]
        else:
            state = run_until(model, names[-1], example)
            sets = [SAMPLERS[name](state, example) for name in names]
        return [_sampled(samples, shown[index].weight, rng) for samples in sets]

    for name, sets in zip(names, zip(*on_all_cores(taught, len(shown)), strict=True), strict=True):
        model = _grow(model, name, TrainingSet.of(list(sets)), seed)
    print(f"({time.monotonic() - started:.0f} s)", flush=True)
    return model


def _sampled(samples: TrainingSet, weight: float, rng: np.random.Generator) -> TrainingSet:
    features, targets, weights = samples
    rows = rng.permutation(np.flatnonzero(weights))[:_MOST_ROWS]
    # An image full of text counts for more than another, but not in proportion.
    crowd = 1 + (weights @ targets) / _CROWD
    scale = weight * np.count_nonzero(weights) / max(len(rows), 1) / np.sqrt(crowd)
    return TrainingSet(features[rows].astype(np.int32), targets[rows], scale * weights[rows])


def _grow(model: Model, name: str, samples: TrainingSet, seed: int) -> Model:
    plan = PLANS[name]
    signs = [
        (column.name in plan.rising) - (column.name in plan.falling) for column in DECISIONS[name]
    ]
    trees, expected = boosting.grow(
        samples, plan.trees, plan.rate, seed=seed, monotone_constraints=signs
    )
    trees[0, LEAVES:] -= round(plan.mark * LOGIT)
    passed, wanted = logits_of(trees, samples.features) >= 0, samples.targets > 0
    yes, no = (
        np.average(passed[rows], weights=samples.weights[rows]) for rows in (wanted, ~wanted)
    )
    print(
        f"{name}: {len(passed):,} rows, {wanted.mean():.0%} yes; "
        f"it passes {yes:.1%} of those and {no:.1%} of the others",
        flush=True,
    )
    return replace(
        model, trees=model.trees | {name: trees}, expected=model.expected | {name: expected}
    )
