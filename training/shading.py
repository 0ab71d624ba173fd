"""Fits the shares by which ink is told from paper, by trying each in turn against the masks."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gputext.backends.columns import Region
from gputext.fitting.labels import Example
from gputext.fitting.teaching import work_until
from gputext.methods.contrast.measures import InkShare
from gputext.methods.contrast.model import Model
from gputext.methods.contrast.proposals import Proposal
from gputext.methods.contrast.scene import EVEN
from gputext.metrics import match_pixels
from training.cores import on_all_cores

_STEPS = 32, 16


def fit_shares(model: Model, sets: Sequence[list[Example]]) -> Model:
    """Each set counts the same."""
    best = _agreement(model, sets)
    for step in _STEPS:
        for share in InkShare:
            for change in (step, -step):
                shares = model.ink_shares.copy()
                shares[share] = np.clip(shares[share] + change, 0, 256)
                tried = replace(model, ink_shares=shares)
                if (agreement := _agreement(tried, sets)) > best:
                    model, best = tried, agreement
                    break
    print(f"ink shares: {model.ink_shares.tolist()}, with a pixel F of {best:.3f}", flush=True)
    return model


def _agreement(model: Model, sets: Sequence[list[Example]]) -> float:
    return float(np.mean([_mean_f(model, own) for own in sets]))


def _mean_f(model: Model, examples: list[Example]) -> float:
    return np.mean(on_all_cores(lambda index: _pixel_f(model, examples[index]), len(examples)))


def _pixel_f(model: Model, example: Example) -> float:
    """Of the parts that belong to likely lines."""
    work = work_until(model, "part", example)
    cuts = work.cuts
    sure = work.proposals.table[cuts.regions[:, Region.plane], Proposal.evidence] >= EVEN
    mask = work.scene.backend.contrast.paint_mask(
        cuts.strips, cuts.labels, sure & (work.parts.evidence[work.pieces.of_slices] >= 0)
    )
    return match_pixels(mask[: example.mask.size].reshape(example.mask.shape), example.mask).f
