"""What the labels teach about the proposals: letters, their links, and chains."""

import numpy as np

from gputext.backends.columns import DARK, Plane
from gputext.fitting.boosting import Lesson
from gputext.fitting.labels import TRAITS, UNKNOWN, Example
from gputext.fitting.truth import Bands, Match, Truth
from gputext.methods.contrast.letters import Letter
from gputext.methods.contrast.measures import ChainMeasure
from gputext.methods.contrast.work import Work
from gputext.tables import NONE, Array


def letters(work: Work, example: Example) -> Lesson:
    match, is_letter = _letters(work, example)
    # The lesser pieces of a line are no help, but they do no harm either.
    weights = np.where(match.inside() & ~is_letter, 0.2, 1.0) * ~match.ignored
    return Lesson(work.letters.measures, is_letter, weights)


def links(work: Work, example: Example) -> Lesson:
    """Only where one of the two is a letter: it does not matter how other regions are linked."""
    match, is_letter = _letters(work, example)
    one, slot = np.nonzero(work.links.neighbours != NONE)
    other = work.links.neighbours[one, slot]
    points = Bands.of(work.letters.bands).points
    step = (points[other] - points[one]) @ [1, 1j]
    rise = abs((step * np.exp(-1j * match.angle[one])).imag) / match.height[one]
    along = is_letter[one] & is_letter[other] & (match.label[one] == match.label[other])
    along &= (rise < 0.4) & (rise * match.height[one] < 0.6 * abs(step))
    counted = (is_letter[one] | is_letter[other]) & ~match.ignored[one] & ~match.ignored[other]
    return Lesson(work.links.measures[one, slot], along, 1.0 * counted)


def chains(work: Work, example: Example) -> Lesson:
    """A line needs only a few of its chains, so those that share one count for less."""
    real = work.chains.measures[:, ChainMeasure.members] > 0
    bands = Bands.of(work.chains.bands[real])
    match = Truth(example.lines).match(bands.points)
    size = bands.height / match.height
    good = match.inside() & (match.askew(bands.angle) < 20) & (size > 0.5) & (size < 1.5)
    length = good * bands.length / match.height
    share = length / np.maximum(np.bincount(match.label, length)[match.label], 1e-9)
    line_length = np.array([line.extent for line in example.lines] + [0])
    worth = 6 * share * np.sqrt(np.maximum(line_length[match.label] / match.height, 1))
    return Lesson(work.chains.measures[real], good, np.where(good, worth, 1.0) * ~match.ignored)


def _letters(work: Work, example: Example) -> tuple[Match, Array]:
    bands, table = Bands.of(work.letters.bands), work.letters.table
    match = Truth(example.lines).match(bands.points)
    across = np.hypot(
        bands.length * np.sin(bands.angle - match.angle),
        bands.height * np.cos(bands.angle - match.angle),
    )
    sized = (bands.length > 0.35 * match.height) & (across < 1.5 * match.height)
    dark = match.traits[:, TRAITS.index("dark")]
    in_colour = work.scene.pyramids.planes[table[:, Letter.plane], Plane.channel] > 0
    of_ink = (dark == UNKNOWN) | in_colour | (dark == (table[:, Letter.layer] == DARK))
    return match, match.inside() & sized & of_ink & ~match.ignored
