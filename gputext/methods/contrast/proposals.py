"""The seam: the lines that `find` proposes, and whose ink `cut` then cuts out."""

from typing import NamedTuple

from gputext.layout.bands import Band
from gputext.layout.segments import Page, Script
from gputext.methods.contrast.scene import EVEN
from gputext.tables import Columns, Row, Table, Whole, clamp
from gputext.trees import EVIDENCE

WEIGHT = 16  # of a sure line that is as long as it is high
_FULL_VOICE = 2 * EVIDENCE  # so far above even odds, a line speaks for its page in full


class Proposal(Columns):
    """What is known of a line before its ink is cut. The votes are evidence."""

    evidence = "that it is a line, counted from long odds"
    surety = "the network's evidence for its core"
    echoes = "hundredths of it that were found at other sizes too, added up"
    finer = "how much of it holds the cores of much smaller lines"
    leftover = "1 if it is a component that no core's line held"
    dark = "vote that it is darker than its paper"
    standing = "vote that its characters stand upright in a column"
    leftward = "vote that it is read from the right; the map says too little, so `cut` fills it in"
    square = "vote that its characters fill squares"


class Style(Columns):
    """Sums over a page's proposals."""

    length = "in heights, times WEIGHT"
    weight = "the same, as far as they are sure"
    aligned = "the same, of those that are straight and lie along the page's axes"
    height = "in pixels, times their weight"
    step = "from their ink to their paper, times their weight"
    leftward = "of each `Glance`, times its weight"
    square = "the same"


class Proposals(NamedTuple):
    """A `Proposal`, `Band` and `Script` for each line, and a `Page` and `Style` for each image."""

    table: Table[Proposal]
    bands: Table[Band]
    scripts: Table[Script]
    pages: Table[Page]
    styles: Table[Style]


def weight_of(proposal: Row[Proposal], band: Row[Band]) -> Whole:
    """Its length in heights, times `WEIGHT`, as far as it is surely text."""
    surety = clamp(proposal[Proposal.evidence] - EVEN, 0, _FULL_VOICE)
    return WEIGHT * band[Band.length] * surety // (band[Band.height] * _FULL_VOICE)
