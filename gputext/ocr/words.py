"""Shares out the text of a line among its words."""

import numpy as np

from gputext.ocr.readings import Reading
from gputext.results.geometry import grouped
from gputext.tables import Array

_DRAWN_BACK = 1 / 3  # of the way to the next character, as places are only roughly known
_AT_SPACE = 0.5  # what a cut at a space saves: as much as a letter too many in a word of one


def share_out(reading: Reading, words: Array) -> list[tuple[str, float]]:
    """A text and a confidence for each of `Crop.words`. Each character goes to just one."""
    offsets = np.flatnonzero([not sign.isspace() for sign in reading.text])
    if not (len(words) and len(offsets)):
        return [("", 0.0)] * len(words)
    at_space = np.diff(offsets, prepend=-2, append=np.inf) > 1  # of each cut, with the two ends
    if reading.chars is None:
        owner, confidences = _by_glyphs(at_space, words[:, 2], reading.confidence)
    else:
        owner, confidences = _by_places(at_space, reading.chars[:, 0], words), reading.chars[:, 1]
    shared = []
    for own in grouped(owner, len(words)):
        # A word keeps the spaces that were read within it.
        kept = {*offsets[own].tolist()}
        span = range(min(kept, default=0), max(kept, default=-1) + 1)
        text = "".join(reading.text[at] for at in span if at in kept or reading.text[at].isspace())
        shared.append((text, confidences[own].mean() if kept else 0.0))
    return shared


def _by_places(at_space: Array, x: Array, words: Array) -> Array:
    """The word that is nearest to each character, once those beside spaces have drawn back."""
    steps = np.where(at_space, 0, np.diff(x, prepend=x[:1], append=x[-1:]))
    x = (x + _DRAWN_BACK * np.diff(steps) * (at_space[:-1] | at_space[1:]))[:, None]
    return np.maximum(words[:, 0] - x, x - words[:, 1]).argmin(axis=1)


def _by_glyphs(at_space: Array, glyphs: Array, confidence: float) -> tuple[Array, Array]:
    """Each character's word and confidence, which is 0 if the words' glyphs do not bear them out.

    Dynamic programming finds the cuts that best fit the counts of glyphs, and favours spaces.
    """
    cuts = np.arange(len(at_space))
    lengths = cuts[:, None] - cuts
    cost, starts = np.where(cuts == 0, 0, np.inf), []
    for count in glyphs:
        totals = np.where(lengths >= 0, cost + (lengths - count) ** 2 / (count + 1), np.inf)
        starts.append(totals.argmin(axis=1))
        cost = totals.min(axis=1) - _AT_SPACE * at_space
    ends = [cuts[-1]]
    for start in reversed(starts):
        ends.append(start[ends[-1]])
    counts = np.diff(ends[::-1])
    # Letters often touch, and seldom break.
    fits = ((glyphs * 0.8 - 1 <= counts) & (counts <= glyphs * 1.3 + 1)).all()
    return np.arange(len(glyphs)).repeat(counts), np.full(cuts[-1], confidence * fits)
