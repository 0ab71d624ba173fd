"""Two lines take the same piece of ink."""

from types import SimpleNamespace

import numpy as np
import pytest

from gputext.backends import choose
from gputext.layout.bands import PIXEL, Band
from gputext.layout.glyphs import Part
from gputext.methods.contrast.cut.claims import Claim, Claims, settle, withdraw
from gputext.methods.contrast.cut.pieces import Piece
from gputext.methods.contrast.proposals import Proposal
from gputext.methods.contrast.scene import EVEN
from gputext.tables import NONE


@pytest.mark.parametrize(
    ("winner_is_kept", "loser_evidence", "bands"),
    [(True, EVEN, [0, NONE]), (False, EVEN, [NONE, 1]), (False, EVEN - 1, [0, NONE])],
)
def test_only_a_dropped_winner_gives_it_back_and_only_to_a_likely_line(
    winner_is_kept, loser_evidence, bands
):
    backend = choose("numpy")
    scene, table = SimpleNamespace(backend=backend), backend.table
    pieces, lines = table(2, Piece), SimpleNamespace(table=table(2, Proposal))
    claims = Claims(table(2, Claim), table(2, Band), np.full((2, 6), NONE))
    parts = SimpleNamespace(evidence=np.zeros(2, np.int64), totals=range(2))
    pieces[:, Piece.strip], claims.rivals[:, 0] = [0, 1], [1, 0]
    claims.table[:, Claim.merit], claims.shapes[:, [Band.length, Band.height]] = [9, 5], 9 * PIXEL
    lines.table[:, Proposal.evidence] = EVEN, loser_evidence

    settle(scene, claims, pieces, parts)
    assert pieces[:, Part.band].tolist() == [0, NONE]
    if withdraw(scene, claims, lines, pieces, np.array([winner_is_kept, False])):
        settle(scene, claims, pieces, parts)
    assert pieces[:, Part.band].tolist() == bands
