"""Lets a network say which way up some lines of each page are, from a short ribbon of each."""

import numpy as np

from gputext.backends.columns import TILE
from gputext.layout.angles import DEGREE, tilt
from gputext.layout.bands import PIXEL, Band
from gputext.methods.contrast.cut.ribbons import LOW_LINE, Ribbon, sample_ribbons
from gputext.methods.contrast.proposals import Proposal
from gputext.methods.contrast.scene import EVEN, UNIT, Scene
from gputext.tables import Array, Row, Table, Whole, raise_to
from gputext.trees import EVIDENCE

TILES = 3  # of the ribbon, which lies in the middle of its line

_VOTERS = 13  # of a page's flat lines at the most, and twice as many of its steep ones
_STEEP = 45 * DEGREE
_ROW_BITS = 30


def choose_voters(scene: Scene, proposals: Table, bands: Table) -> Array:
    """Lines are dealt into groups by their place, and the longest of each votes. One sync."""
    backend, count = scene.backend, len(bands)
    longest = backend.xp.zeros((len(scene.images.shapes), 3 * _VOTERS), np.int64)
    backend.run(_offer_line, count, proposals, bands, longest)
    keys = longest.reshape(-1)
    return keys.take(backend.chosen(keys > 0)) & ((1 << _ROW_BITS) - 1)


def sample_voters(scene: Scene, bands: Table, channels: Array) -> tuple[Array, Table]:
    """The cells of the tiles of all these lines, and their neighbours."""
    backend, count = scene.backend, len(bands)
    ribbons, starts = backend.table(count, Ribbon), backend.xp.asarray(TILES * np.arange(count + 1))
    backend.run(_plan_ribbon, count, bands, ribbons)
    return sample_ribbons(scene, bands, channels, ribbons, starts, TILES * count)


def vote_upright(scene: Scene, proposals: Table, bands: Table, channels: Array) -> Array:
    """For each line, the evidence that it is written in its band's direction; 0 if it has no vote."""
    backend, voters = scene.backend, choose_voters(scene, proposals, bands)
    cells, neighbours = sample_voters(
        scene, bands.take(voters, axis=0), channels.take(voters, axis=0)
    )
    answers = backend.contrast.convolve(scene.fitted.turner, cells, neighbours)[-1]
    votes = backend.xp.zeros(len(bands), np.int64)
    backend.run(_count_vote, len(voters), voters, answers, votes)
    return votes


def _offer_line(row: Whole, proposals: Table, bands: Table, longest: Table) -> None:
    band = bands[row]
    if proposals[row, Proposal.evidence] >= EVEN and 2 * band[Band.length] >= 3 * band[Band.height]:
        length = min(TILE * band[Band.length] // band[Band.height], 1 << _ROW_BITS)
        raise_to(longest[band[Band.image]], _group_of(band), (length << _ROW_BITS) | row)


def _group_of(band: Row) -> Whole:
    place = (band[Band.x] + band[Band.y]) // PIXEL
    return (
        _VOTERS + place % (2 * _VOTERS) if abs(tilt(band[Band.angle])) > _STEEP else place % _VOTERS
    )


def _plan_ribbon(row: Whole, bands: Table, ribbons: Table) -> None:
    ribbon = ribbons[row]
    ribbon[Ribbon.pitch] = max(bands[row, Band.height] // LOW_LINE, 1)
    ribbon[Ribbon.rows], ribbon[Ribbon.columns] = 1, TILES


def _count_vote(row: Whole, voters: Array, answers: Array, votes: Array) -> None:
    for tile in range(TILES * row, TILES * (row + 1)):
        votes[voters[row]] += np.int64(answers[tile, 0, 0, 0]) * EVIDENCE // (UNIT * TILES)
