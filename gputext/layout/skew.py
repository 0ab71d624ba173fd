"""Refines the direction of each page's lines, so that a row's far ends still line up.

A table's short cells say little of their angle, but much by their places. Of several directions,
this takes the one along which the words' baselines give the sharpest projection profile.
"""

import numpy as np

from gputext.backends.protocol import Backend
from gputext.layout.angles import DEGREE, RADIAN
from gputext.layout.bands import Band
from gputext.layout.frames import follows_flow, on_page
from gputext.layout.glyphs import Extent
from gputext.layout.segments import Page, Text, Word
from gputext.tables import Array, Columns, Int, Ints, Table, percent

_COARSE, _FINE = DEGREE * 3 // 10, DEGREE // 16
_COARSE_STEPS, _FINE_STEPS = 10, 3  # to either side
_BINS, _BINS_A_LINE = 2048, 5  # of a profile, which wraps around; and in the words' mean height
_FEWEST_WORDS = 8
_SHARPER = 106  # hundredths, by which another direction must beat the one that was found


class _Foot(Columns):
    """The middle of a word's baseline."""

    along = "its page's lines"
    down = "its page"
    height = "the word's, or 0 if it does not run as the page's lines do"


def refine_flow(host: Backend, text: Text) -> None:
    """Correct each page's `flow` by the skew that gives the sharpest profile."""
    image = text.bands[:, Band.image][text.words[:, Extent.band]]
    feet, members = host.table(len(image), _Foot), host.group(image, len(text.pages))
    host.run(_place_foot, len(feet), text, feet)
    profile = np.zeros(_BINS + 2, np.int64)
    host.run(_refine_page, len(text.pages), feet[members.rows], members.starts, profile, text.pages)


def _place_foot(row: Int, text: Text, feet: Table[_Foot]) -> None:
    word, foot, band = text.words[row], feet[row], text.bands[text.words[row, Extent.band]]
    page, middle = text.pages[band[Band.image]], (word[Extent.u0] + word[Extent.u1]) >> 1
    foot[_Foot.along], foot[_Foot.down] = on_page(band, page, middle, word[Word.baseline])
    foot[_Foot.height] = word[Extent.v1] - word[Extent.v0] if follows_flow(band, page) else 0


def _refine_page(image: Int, feet: Array, starts: Ints, profile: Array, pages: Table[Page]) -> None:
    own, heights, count = feet[starts[image] : starts[image + 1]], 0, 0
    for row in range(len(own)):
        heights, count = heights + own[row, _Foot.height], count + (own[row, _Foot.height] > 0)
    if count < _FEWEST_WORDS:
        return
    size = heights // (count * _BINS_A_LINE) + 1
    best, first = 0, _sharpness(own, 0, size, profile)
    most = first
    for is_fine in range(2):
        step, steps = (_FINE, _FINE_STEPS) if is_fine else (_COARSE, _COARSE_STEPS)
        for skew in range(best - steps * step, best + (steps + 1) * step, step):
            sharpness = _sharpness(own, skew, size, profile)
            if sharpness > most:
                best, most = skew, sharpness
    if percent(most, first) >= _SHARPER:
        pages[image, Page.flow] += best


def _sharpness(feet: Array, skew: Int, size: Int, profile: Array) -> Int:
    """Count the pairs of words in one bin twice, and those in neighbouring bins once."""
    slope, scale, pairs = (skew << 16) // RADIAN, (1 << 32) // size, 0
    for sign in range(1, -2, -2):  # the second round empties the profile again
        for row in range(len(feet)):
            if feet[row, _Foot.height]:
                down = feet[row, _Foot.down] - ((feet[row, _Foot.along] * slope) >> 16)
                at = 1 + ((down * scale) >> 32) % _BINS
                pairs += (profile[at - 1] + 2 * profile[at] + profile[at + 1]) * (sign > 0)
                profile[at] += sign
    return pairs
