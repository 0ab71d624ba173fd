"""The figures that need exact truth or a transcription, which `gputext.metrics` leaves out."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage
from scipy.optimize import linear_sum_assignment

from gputext.metrics import Tally

SMALLEST_MARK = 3  # pixels


def share(hits: int, count: int) -> Tally:
    """A tally whose F-measure is simply hits / count."""
    return Tally(int(hits), int(count), int(count))


def match_marks(found: np.ndarray, wanted: np.ndarray) -> Tally:
    """How many of the true ink's connected pieces are a third or more in the mask."""
    labels, count = ndimage.label(wanted, np.ones((3, 3)))
    size, kept = (
        np.bincount(each, minlength=count + 1)[1:] for each in (labels.flat, labels[found])
    )
    real = size >= SMALLEST_MARK
    return share((real & (3 * kept >= size)).sum(), real.sum())


def match_order(found: ArrayLike, wanted: ArrayLike) -> Tally:
    """How many neighbours, among the boxes found that match a true one, are in the true order."""
    found, wanted = np.reshape(found, (-1, 1, 4)), np.reshape(wanted, (1, -1, 4))
    common = np.minimum(found, wanted)[..., 2:] - np.maximum(found, wanted)[..., :2]
    both = common.clip(0).prod(2)
    either = sum((boxes[..., 2:] - boxes[..., :2]).prod(2) for boxes in (found, wanted)) - both
    close = 2 * both >= np.maximum(either, 1)
    rows, columns = linear_sum_assignment(close, maximize=True)
    steps = np.diff(columns[close[rows, columns]])
    return share((steps > 0).sum(), len(steps))


def match_tokens(found: Iterable[str], wanted: Iterable[str]) -> Tally:
    """How many tokens are in both, in any order."""
    ours, theirs = Counter(found), Counter(wanted)
    return Tally((ours & theirs).total(), ours.total(), theirs.total())


def match_words(found: str, wanted: str) -> Tally:
    """Compare two texts by their runs of letters and digits, whatever their case."""
    return match_tokens(*(re.findall(r"[^\W_]+", text.lower()) for text in (found, wanted)))
