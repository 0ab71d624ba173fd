"""Fits the shares by which ink is told from paper, by trying each in turn against the masks."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gputext.backends.columns import Region
from gputext.fitting.labels import Example
from gputext.fitting.sampling import run_until
from gputext.methods.contrast.context import EVEN
from gputext.methods.contrast.features import InkShare
from gputext.methods.contrast.model import Model
from gputext.methods.contrast.proposals import Proposal
from gputext.metrics import match_pixels
from training.parallel import on_all_cores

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
    state = run_until(model, "component", example)
    cuts = state.cuts
    sure = state.proposals.table[cuts.regions[:, Region.plane], Proposal.logit] >= EVEN
    mask = state.context.backend.contrast.paint_mask(
        cuts.crops, cuts.labels, sure & (state.membership.logits[state.components.of_regions] >= 0)
    )
    return match_pixels(mask[: example.mask.size].reshape(example.mask.shape), example.mask).f
