"""What the stages of the contrast method have made so far."""

from gputext.layout.glyphs import Glyphs
from gputext.methods.contrast.beads import Beads
from gputext.methods.contrast.chains import Chains
from gputext.methods.contrast.claims import Claims
from gputext.methods.contrast.joins import Joins
from gputext.methods.contrast.letters import Letters
from gputext.methods.contrast.links import Links
from gputext.methods.contrast.orientation import Rows
from gputext.methods.contrast.parts import Parts
from gputext.methods.contrast.profiles import Profiles
from gputext.methods.contrast.ribbons import Ribbons
from gputext.methods.contrast.scene import Scene
from gputext.methods.contrast.scoring import Scores
from gputext.methods.contrast.strips import Cuts
from gputext.methods.contrast.tracks import Tracks
from gputext.tables import Table


class Work:
    """Explaining and fitting read it too. `Contrast.stages` sets these in this order."""

    scene: Scene
    letters: Letters
    links: Links
    chains: Chains
    needs: Table
    ribbons: Ribbons
    beads: Beads
    joins: Joins
    tracks: Tracks
    rows: Rows
    cuts: Cuts
    profiles: Profiles
    parts: Parts
    claims: Claims
    glyphs: Glyphs
    gaps: Table
    scores: Scores
