"""Finds the layer that weighs most in each group of regions: in a pool, or on an image's border."""

import numpy as np

from gputext.backends.columns import Region
from gputext.backends.protocol import Backend
from gputext.layout.glyphs import first_at_least
from gputext.tables import Array, Columns, Int, Ints, Table, add_to, raise_to

_LAYER_BITS = 31
_LAST_LAYER = (1 << _LAYER_BITS) - 1


class Ballot(Columns):
    """A party is the voters of one layer in one group. Both are named by their first place."""

    party = "this voter's"
    group = "this voter's"
    votes = "the weight of the party of this name"
    best = "of the group of this name: the most votes in the high bits, and then the lowest layer"


def vote(
    backend: Backend, regions: Table[Region], rows: Array, group_of: Array, weights: Array
) -> Table[Ballot]:
    """Count the votes of the regions in `rows`. `outcome` reads the result."""
    keys, ballots = backend.xp.empty(len(rows), np.int64), backend.table(len(rows), Ballot)
    backend.run(_key_voter, len(rows), regions, rows, group_of, keys)
    backend.run(_cast_vote, len(rows), rows, weights, keys, backend.order(keys), ballots)
    backend.run(_enter_party, len(rows), keys, ballots)
    return ballots


def outcome(ballots: Table[Ballot], voter: Int) -> tuple[Int, Int, Int]:
    """The layer that won in a voter's group, the votes for its own layer, and the winner's."""
    best = ballots[ballots[voter, Ballot.group], Ballot.best]
    votes = ballots[ballots[voter, Ballot.party], Ballot.votes]
    return _LAST_LAYER - (best & _LAST_LAYER), votes, best >> _LAYER_BITS


def _key_voter(voter: Int, regions: Table[Region], rows: Ints, group_of: Ints, keys: Ints) -> None:
    keys[voter] = (group_of[rows[voter]] << _LAYER_BITS) | regions[rows[voter], Region.layer]


def _cast_vote(
    voter: Int, rows: Ints, weights: Array, keys: Ints, order: Ints, ballots: Table[Ballot]
) -> None:
    party = first_at_least(keys, order, keys[voter])
    ballots[voter, Ballot.party] = party
    ballots[voter, Ballot.group] = first_at_least(keys, order, keys[voter] & ~_LAST_LAYER)
    add_to(ballots[party], Ballot.votes, weights[rows[voter]])


def _enter_party(voter: Int, keys: Ints, ballots: Table[Ballot]) -> None:
    votes, layer = ballots[ballots[voter, Ballot.party], Ballot.votes], keys[voter] & _LAST_LAYER
    entry = (votes << _LAYER_BITS) | (_LAST_LAYER - layer)
    raise_to(ballots[ballots[voter, Ballot.group]], Ballot.best, entry)
