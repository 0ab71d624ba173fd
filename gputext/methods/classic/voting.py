"""Finds the layer that weighs most in each group of regions: in a pool, or on an image's border."""

import numpy as np

from gputext.backends.columns import Region
from gputext.backends.protocol import Backend
from gputext.layout.glyphs import first_at_least
from gputext.tables import Array, Columns, Table, Whole, add_to, raise_to

_LAYER_BITS = 31
_LAST_LAYER = (1 << _LAYER_BITS) - 1


class _Tally(Columns):
    """A party is the voters of one layer in one group. Both are named by their first place."""

    party = "this voter's"
    group = "this voter's"
    votes = "the weight of the party of this name"
    best = "of the group of this name: the most votes in the high bits, and then the lowest layer"


def vote(backend: Backend, regions: Table, rows: Array, group_of: Array, weights: Array) -> Table:
    """Count the votes of the regions in `rows`. `outcome` reads the result."""
    keys, tallies = backend.xp.empty(len(rows), np.int64), backend.table(len(rows), _Tally)
    backend.run(_key_voter, len(rows), regions, rows, group_of, keys)
    backend.run(_cast_vote, len(rows), rows, weights, keys, backend.order(keys), tallies)
    backend.run(_enter_party, len(rows), keys, tallies)
    return tallies


def outcome(tallies: Table, voter: Whole) -> tuple[Whole, Whole, Whole]:
    """The layer that won in a voter's group, the votes for its own layer, and the winner's."""
    best = tallies[tallies[voter, _Tally.group], _Tally.best]
    votes = tallies[tallies[voter, _Tally.party], _Tally.votes]
    return _LAST_LAYER - (best & _LAST_LAYER), votes, best >> _LAYER_BITS


def _key_voter(voter: Whole, regions: Table, rows: Array, group_of: Array, keys: Array) -> None:
    keys[voter] = (group_of[rows[voter]] << _LAYER_BITS) | regions[rows[voter], Region.layer]


def _cast_vote(
    voter: Whole, rows: Array, weights: Array, keys: Array, order: Array, tallies: Table
) -> None:
    party = first_at_least(keys, order, keys[voter])
    tallies[voter, _Tally.party] = party
    tallies[voter, _Tally.group] = first_at_least(keys, order, keys[voter] & ~_LAST_LAYER)
    add_to(tallies[party], _Tally.votes, weights[rows[voter]])


def _enter_party(voter: Whole, keys: Array, tallies: Table) -> None:
    votes, layer = tallies[tallies[voter, _Tally.party], _Tally.votes], keys[voter] & _LAST_LAYER
    entry = (votes << _LAYER_BITS) | (_LAST_LAYER - layer)
    raise_to(tallies[tallies[voter, _Tally.group]], _Tally.best, entry)
