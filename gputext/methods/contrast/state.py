"""What the stages of the contrast method have made so far."""

from typing import NamedTuple

from gputext.found import Layout
from gputext.layout.bands import Band
from gputext.layout.glyphs import Extent, Glyphs
from gputext.layout.joins import Joins
from gputext.layout.segments import Segment, Text, Word
from gputext.methods.contrast.context import Context
from gputext.methods.contrast.cut.claims import Claims
from gputext.methods.contrast.cut.components import Components
from gputext.methods.contrast.cut.crops import Cuts
from gputext.methods.contrast.cut.membership import Membership
from gputext.methods.contrast.cut.tones import Tones
from gputext.methods.contrast.features import GapFeature, LineFeature, PageFeature
from gputext.methods.contrast.find.detector import Maps
from gputext.methods.contrast.find.leftovers import Leftovers
from gputext.methods.contrast.find.suppression import Suppression
from gputext.methods.contrast.find.text_kernels import TextKernels
from gputext.methods.contrast.proposals import Proposal, Proposals
from gputext.tables import Array, Table


class Scores(NamedTuple):
    """The segments and their words; each segment's own band and features; and each page's."""

    segments: Table[Segment | Extent]
    words: Table[Word | Extent]
    bands: Table[Band]
    features: Table[LineFeature]
    page_features: Table[PageFeature]


class State:
    """The results of the stages, in order. Explaining and fitting read them too."""

    context: Context
    maps: Maps
    text_kernels: TextKernels
    bands: Table[Band]  # of the text kernels
    suppression: Suppression
    leftovers: Leftovers | None = None  # only on paper
    sources: Array  # each proposal's row among the text kernels and then the leftovers, or NONE
    found: tuple[Table[Proposal], Table[Band]]  # the seam
    layout: Layout  # of a quick look, which ends here
    tones: Tones
    proposals: Proposals
    cuts: Cuts
    components: Components
    membership: Membership
    claims: Claims
    glyphs: Glyphs
    gaps: Table[GapFeature]
    scores: Scores
    text: Text  # on the host, as are the rest
    joins: Joins
    links: Array  # from each word to another of its line
    word_scores: Array  # of each word's line
