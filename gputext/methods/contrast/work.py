"""What the stages of the contrast method have made so far."""

from typing import NamedTuple

from gputext.found import Layout
from gputext.layout.bands import Band
from gputext.layout.glyphs import Glyphs, Part
from gputext.layout.lines import Line
from gputext.methods.contrast.cut.claims import Claims, Share
from gputext.methods.contrast.cut.glances import Glance
from gputext.methods.contrast.cut.parts import Parts
from gputext.methods.contrast.cut.pieces import Pieces
from gputext.methods.contrast.cut.strips import Cuts
from gputext.methods.contrast.cut.tones import Tones
from gputext.methods.contrast.find.choice import Choice
from gputext.methods.contrast.find.cores import Cores
from gputext.methods.contrast.find.joins import Joins
from gputext.methods.contrast.find.looking import Map
from gputext.methods.contrast.measures import GapMeasure, LineMeasure, PageMeasure
from gputext.methods.contrast.proposals import Proposals
from gputext.methods.contrast.scene import Scene
from gputext.tables import Array, Table


class Scores(NamedTuple):
    """All lines, their bands and measures, whether each is `kept`, and the pages' measures."""

    lines: Table[Line | Part]
    bands: Table[Band]
    measures: Table[LineMeasure]
    kept: Array
    inked: Array  # whether each piece is in a line that is kept
    page_measures: Table[PageMeasure]


class Work:
    """Explaining and fitting read it too. `Contrast.stages` sets these in this order."""

    scene: Scene
    map: Map
    cores: Cores
    bands: Table[Band]  # of the cores
    choice: Choice
    joins: Joins
    leaders: Array  # each proposal's first core, or NONE
    layout: Layout  # of a quick look, which ends here
    glanced: Array  # their evidence after a glance. All that follows has only those not below 0
    tones: Tones
    glances: Table[Glance]
    proposals: Proposals
    cuts: Cuts
    pieces: Pieces
    parts: Parts
    claims: Claims
    shares: Table[Share]
    glyphs: Glyphs
    gaps: Table[GapMeasure]
    scores: Scores
