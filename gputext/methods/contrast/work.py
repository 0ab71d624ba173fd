"""What the stages of the contrast method have made so far."""

from typing import NamedTuple

from gputext.found import Layout
from gputext.layout.bands import Band
from gputext.layout.glyphs import Glyphs, Part
from gputext.layout.segments import Segment, Text, Word
from gputext.methods.contrast.cut.claims import Claims
from gputext.methods.contrast.cut.glances import Glance
from gputext.methods.contrast.cut.parts import Parts
from gputext.methods.contrast.cut.pieces import Pieces
from gputext.methods.contrast.cut.strips import Cuts
from gputext.methods.contrast.cut.tones import Tones
from gputext.methods.contrast.find.choice import Choice
from gputext.methods.contrast.find.components import Components
from gputext.methods.contrast.find.cores import Cores
from gputext.methods.contrast.find.looking import Map
from gputext.methods.contrast.joins import Joins
from gputext.methods.contrast.measures import GapMeasure, LineMeasure, PageMeasure
from gputext.methods.contrast.proposals import Proposals
from gputext.methods.contrast.scene import Scene
from gputext.tables import Array, Table


class Scores(NamedTuple):
    """The segments and their words; each segment's own band and measures; and each page's."""

    segments: Table[Segment | Part]
    words: Table[Word | Part]
    bands: Table[Band]
    measures: Table[LineMeasure]
    page_measures: Table[PageMeasure]


class Work:
    """Explaining and fitting read it too. `Contrast` sets these in this order."""

    scene: Scene
    map: Map
    cores: Cores
    bands: Table[Band]  # of the cores
    choice: Choice
    components: Components | None = None  # only on paper
    proposed_cores: Array  # the core of each of the first proposals, or NONE
    layout: Layout  # of a quick look, which ends here
    tones: Tones
    glances: Table[Glance]
    proposals: Proposals
    cuts: Cuts
    pieces: Pieces
    parts: Parts
    claims: Claims
    glyphs: Glyphs
    gaps: Table[GapMeasure]
    scores: Scores
    text: Text  # on the host, as are the rest
    joins: Joins
    links: Array  # from each word to another of its line
    word_scores: Array  # of each word's line
