"""Which chains the detector needs, by what it finds when it looks at them all."""

import numpy as np

from gputext.fitting.boosting import Lesson
from gputext.layout.bands import Band
from gputext.layout.glyphs import Part
from gputext.layout.lines import Line
from gputext.methods.contrast.beads import Bead, Rivalry
from gputext.methods.contrast.chains import Chain
from gputext.methods.contrast.measures import NeedMeasure
from gputext.methods.contrast.scene import SURE
from gputext.methods.contrast.work import Work
from gputext.tables import NONE

_BEADS_A_WORD = 100  # that are worth reading, so as not to lose it
_ALONE = 12  # times as many where no sure chain is near: notes and stamps are rare in these images
_WORDS_A_PAGE = 40  # that the area of all an image's text counts for, so that large text matters
_LEAST_CHANCE = 0.3  # of a line that is worth anything
_BEST_VIEW, _ECHO = 0.03, 0.003  # what the other chains count there, if they saw it best and if not


def lesson_of(work: Work) -> Lesson:
    """Each ribbon is a yes as far as the lines depend on it, and a no as far as it takes time."""
    rows, starts, _ = work.ribbons
    words = np.bincount(work.beads.table[:, Bead.ribbon], _worth_of_beads(work), len(rows))
    words = words * np.where(work.needs[rows, NeedMeasure.rival] < SURE, _ALONE, 1)
    asked = work.needs[rows, NeedMeasure.page_text] > 0
    weights = (np.array([_BEADS_A_WORD * words, np.diff(starts)]) * asked).ravel()
    return Lesson(np.tile(work.needs[rows], (2, 1)), np.repeat([True, False], len(rows)), weights)


def _worth_of_strips(work: Work) -> np.ndarray:
    """In words. One more strip, which is worth nothing, stands for NONE."""
    lines, bands = work.scores.lines, work.scores.bands
    chances = lines[:, Line.score] / 1000
    chances[chances <= _LEAST_CHANCE] = 0
    areas = bands[:, Band.length] * bands[:, Band.height] * chances
    shares = areas / (areas.sum() + 1) * min(chances.sum(), 1)
    worth = chances * (lines[:, Line.words] + 1) + _WORDS_A_PAGE * shares
    return np.bincount(lines[:, Part.band], worth, len(work.rows.bands) + 1)


def _worth_of_beads(work: Work) -> np.ndarray:
    """A strip's worth is shared among its places. Each goes to the surest chain that saw it."""
    victor = work.beads.rivalries[:, Rivalry.beaten_by]
    standing, worth = victor == NONE, _worth_of_strips(work)
    place = np.where(standing, np.arange(len(victor)), victor)
    while (place != place[place]).any():
        place = place[place]
    track = work.tracks.of_bead[place]
    strip = work.rows.of_track[track] % len(worth)
    shares = worth / np.bincount(strip, standing, len(worth)).clip(1)
    evidence = work.chains.table[work.beads.table[:, Bead.chain], Chain.evidence]
    surest = np.zeros(len(place))
    np.maximum.at(surest, place, evidence)
    counts = np.where(evidence == surest[place], 1, np.where(standing, _BEST_VIEW, _ECHO))
    return shares[strip] * counts
