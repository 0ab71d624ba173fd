"""What the masks teach about which lines the network should cut: those that it cuts better."""

from dataclasses import replace

import numpy as np

from gputext.backends.columns import Strip
from gputext.fitting.boosting import Lesson
from gputext.fitting.labels import Example
from gputext.fitting.teaching import work_until
from gputext.methods.contrast.explanation import strip_pixels
from gputext.methods.contrast.model import Model
from gputext.methods.contrast.work import Work
from gputext.tables import NONE
from gputext.trees import LEAVES

_WORTH = 0.01  # the gain in pixel F that is worth the network's time


def lesson_of(model: Model, example: Example) -> Lesson:
    plain, hard = (work_until(_always(model, evidence), "part", example) for evidence in (-1, 0))
    gain = _agreement(hard, example.mask) - _agreement(plain, example.mask) - _WORTH
    return Lesson(plain.tones.measures, gain > 0, np.nan_to_num(abs(gain)))


def _always(model: Model, evidence: int) -> Model:
    trees = np.zeros((1, 2 * LEAVES), np.int32)
    trees[0, LEAVES:] = evidence
    return replace(model, trees=model.trees | {"hard": trees})


def _agreement(work: Work, mask: np.ndarray) -> np.ndarray:
    """Each strip's pixel F where its text is expected, or NaN if there is none."""
    cuts, (height, width), figures = work.cuts, mask.shape, []
    for strip, parts in zip(cuts.table, work.scene.backend.region_maps(cuts.labels), strict=True):
        window = np.s_[
            strip[Strip.core0] : strip[Strip.core1], strip[Strip.start] : strip[Strip.end]
        ]
        inside = np.full(parts.shape, NONE)
        inside[window] = parts[window] != NONE
        x, y, found = strip_pixels(strip, cuts.columns, inside)
        wanted = mask[y.clip(0, height - 1), x.clip(0, width - 1)]
        wanted &= (x >= 0) & (x < width) & (y >= 0) & (y < height)
        figures.append(
            2 * found[wanted].sum() / (found.sum() + wanted.sum()) if wanted.any() else np.nan
        )
    return np.array(figures)
