"""What the masks teach about which lines the network should cut: those that it cuts better."""

from dataclasses import replace

import numpy as np

from gputext.backends.columns import Crop
from gputext.backends.trees import LEAVES
from gputext.fitting.boosting import TrainingSet
from gputext.fitting.labels import Example
from gputext.fitting.sampling import run_until
from gputext.methods.contrast.explanation import crop_pixels
from gputext.methods.contrast.model import Model
from gputext.methods.contrast.state import State
from gputext.tables import NONE

_WORTH = 0.01  # the gain in pixel F that is worth the network's time


def samples_of(model: Model, example: Example) -> TrainingSet:
    plain, hard = (run_until(_always(model, logit), "component", example) for logit in (-1, 0))
    gain = _agreement(hard, example.mask) - _agreement(plain, example.mask) - _WORTH
    return TrainingSet(plain.tones.features, gain > 0, np.nan_to_num(abs(gain)))


def _always(model: Model, logit: int) -> Model:
    trees = np.zeros((1, 2 * LEAVES), np.int32)
    trees[0, LEAVES:] = logit
    return replace(model, trees=model.trees | {"hard": trees})


def _agreement(state: State, mask: np.ndarray) -> np.ndarray:
    """Each crop's pixel F where its text is expected, or NaN if there is none."""
    cuts, (height, width), figures = state.cuts, mask.shape, []
    for crop, parts in zip(cuts.table, state.context.backend.region_maps(cuts.labels), strict=True):
        window = np.s_[
            crop[Crop.body_top] : crop[Crop.body_bottom], crop[Crop.start] : crop[Crop.end]
        ]
        inside = np.full(parts.shape, NONE)
        inside[window] = parts[window] != NONE
        x, y, found = crop_pixels(crop, cuts.columns, inside)
        wanted = mask[y.clip(0, height - 1), x.clip(0, width - 1)]
        wanted &= (x >= 0) & (x < width) & (y >= 0) & (y < height)
        figures.append(
            2 * found[wanted].sum() / (found.sum() + wanted.sum()) if wanted.any() else np.nan
        )
    return np.array(figures)
