"""Steps 0 and 1. Both are tables of grey levels, which the host works out from a histogram."""

import numpy as np

from gputext.backends.protocol import Backend, Images, Planes
from gputext.tables import Array

_GREYS = np.arange(256)
_ROUNDING = 1e-12  # a slope this small beside its terms is the arithmetic's, not the image's


def prepare_and_split(
    backend: Backend, images: Images, *, enlarge: bool, power: int, smoothing: int
) -> Planes:
    """Each image's layers, numbered from 1, in two passes over its pixels."""
    grey = backend.classic.grey(images)
    tables = []
    for counts in backend.classic.histograms(grey, enlarge):
        stretched = stretch(counts, power)
        tables.append(split(np.bincount(stretched, counts, 256), smoothing)[stretched] + 1)
    return backend.classic.look_up(grey, enlarge, np.array(tables, np.uint8))


def stretch(counts: Array, power: int) -> Array:
    """Each level raised to `power`, with the lowest that occurs at 0 and the highest at 255."""
    low, high = np.flatnonzero(counts)[[0, -1]]
    raised = np.arange(len(counts)).clip(low, high) ** power - low**power
    span = max(raised[-1], 1)
    return (2 * 255 * raised + span) // (2 * span)


def split(counts: Array, smoothing: int) -> Array:
    """The layer of each of the 256 greys: the number of valleys at or below it."""
    share = counts / counts.sum()
    sigma = smoothing / 1000 * np.sqrt(share @ (_GREYS - share @ _GREYS) ** 2)
    offsets = np.arange(-255, 256)
    gaussian = np.exp(-0.5 * (offsets / sigma) ** 2) if sigma else 1.0 * (offsets == 0)
    # Smoothing the differences, which are exact, keeps rounding from cutting up a plateau.
    steps = np.diff(counts, prepend=0, append=0)
    slope = np.convolve(steps, gaussian, "valid")  # from each grey to the next
    moving = np.flatnonzero(abs(slope) > _ROUNDING * np.convolve(abs(steps), gaussian, "valid"))
    before, after = moving[:-1], moving[1:]
    valleys = ((before + after) // 2 + 1)[(slope[before] < 0) & (slope[after] > 0)]
    return valleys.searchsorted(_GREYS, "right")
