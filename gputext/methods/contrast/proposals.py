"""The seam: the lines that `find` proposes, and whose ink `cut` then cuts out."""

from typing import NamedTuple

from gputext.backends.trees import LOGIT
from gputext.layout.bands import Band
from gputext.layout.segments import Page, Script
from gputext.methods.contrast.context import EVEN
from gputext.tables import Columns, Int, Row, Table, clamp

WEIGHT = 16  # of a sure line that is as long as it is high
_FULL_VOICE = 2 * LOGIT  # so far above even odds, a line speaks for its page in full


class Proposal(Columns):
    """What is known of a line before its ink is cut."""

    logit = "that it is a line, offset by EVEN"
    mask_logit = "the detector's mean over its text kernel"
    duplicates = "hundredths of it that were found at other levels too, added up"
    finer = "how much of it holds the text kernels of much smaller lines"
    paper = "hundredths of its image that are plain paper"
    leftover = "1 if only labelling found it"
    dark = "logit that it is darker than its paper"
    standing = "logit that its characters stand upright in a column"
    square = "logit that its characters fill squares"


class Appearance(Columns):
    """What `cut` sees of a line. The first four are the classifier's logits, or 0 if unseen."""

    forward = "that it is written in its band's direction"
    text = "that it is a line of text"
    leftward = "that it is read from the right; `orient` adds its page's vote"
    square = "that its characters fill squares"
    hard = "1 if the segmenter is to cut its ink"
    contrast = "the range of its tones"
    step = "from its ink to its paper"
    colour = "hundredths of its contrast that are colour"
    ink_spread = "the deviation of its ink, in hundredths of the step"
    roughness = "the clutter around it, likewise"


class Style(Columns):
    """Sums over a page's proposals."""

    length = "in heights, times WEIGHT"
    weight = "the same, as far as they are sure"
    aligned = "the same, of those that are straight and lie along the page's axes"
    height = "in pixels, times their weight"
    step = "from their ink to their paper, times their weight"
    leftward = "of each `Appearance`, times its weight"
    square = "the same"


class Proposals(NamedTuple):
    """The first four tables have a row for each line, and the others one for each image."""

    table: Table[Proposal]
    looks: Table[Appearance]
    bands: Table[Band]
    scripts: Table[Script]
    pages: Table[Page]
    styles: Table[Style]


def weight_of(proposal: Row[Proposal], band: Row[Band]) -> Int:
    """A line's length in heights, times `WEIGHT`, as far as it is surely text."""
    sure = clamp(proposal[Proposal.logit] - EVEN, 0, _FULL_VOICE)
    return WEIGHT * band[Band.length] * sure // (band[Band.height] * _FULL_VOICE)
