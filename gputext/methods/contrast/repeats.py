"""Spares the network the chains that a sure one spans: most text is chained at several sizes."""

from gputext.layout.bands import Band, angle_at, locate
from gputext.layout.search import Spot, nearest
from gputext.methods.contrast.chains import Chain, Chains
from gputext.methods.contrast.letters import Letters
from gputext.methods.contrast.measures import ChainMeasure
from gputext.methods.contrast.scene import EVEN, SURE, Scene, degrees_apart
from gputext.tables import NONE, Array, Row, Table, Whole, likeness

_NEIGHBOURS = 8
# In sixths of a chain's height: the heights that it looks for, and how far.
_LOWEST, _TALLEST, _AHEAD, _ASIDE = 4, 15, 9, 4
_FULL = 70  # hundredths of its height that a chain's letters fill, if it keeps to one line
_ALIKE = 60  # hundredths: much lower letters may be a line of their own
_PARALLEL = 15  # degrees


def drop_repeats(scene: Scene, letters: Letters, chains: Chains) -> Table:
    """Such a chain is no longer `worthy`. Give the letters near each letter's chain."""
    backend, count = scene.backend, len(letters.table)
    spots = backend.table(count, Spot)
    backend.run(
        _spot_letter, count, letters.bands, chains.of_letter, chains.bands, chains.worthy, spots
    )
    neighbours = nearest(backend, spots, _NEIGHBOURS)
    backend.run(
        _find_spanner,
        2 * count,
        neighbours,
        chains.of_letter,
        chains.bands,
        chains.measures,
        chains.table,
        chains.worthy,
    )
    return neighbours


def _spot_letter(
    row: Whole, letters: Table, chain_of: Array, bands: Table, worthy: Array, spots: Table
) -> None:
    """A chain's first letter looks around for it, and any letter for itself taken out."""
    spot, chain, alone = spots[row], chain_of[row], len(letters) + row
    if not (worthy[chain] or worthy[alone]):
        spot[Spot.group] = NONE
        return
    band = bands[chain if worthy[chain] else alone]
    size = band[Band.height]
    spot[Spot.group], spot[Spot.size] = band[Band.image], size
    spot[Spot.x], spot[Spot.y] = letters[row, Band.x], letters[row, Band.y]
    if chain == row or worthy[alone]:
        spot[Spot.least] = size * _LOWEST // 6
        spot[Spot.most] = size * _TALLEST // 6
        spot[Spot.angle] = band[Band.angle]
        spot[Spot.along], spot[Spot.across] = size * _AHEAD // 6, size * _ASIDE // 6


def _find_spanner(
    row: Whole,
    neighbours: Table,
    chain_of: Array,
    bands: Table,
    measures: Table,
    chains: Table,
    worthy: Array,
) -> None:
    if not worthy[row]:
        return
    weak = chains[row, Chain.evidence] < EVEN
    others, band = neighbours[row % len(neighbours)], bands[row]
    for slot in range(_NEIGHBOURS):
        if others[slot] == NONE:
            return
        other = chain_of[others[slot]]
        # Only a longer chain spans another, so two never drop each other.
        if bands[other, Band.length] <= band[Band.length] or chains[other, Chain.evidence] < SURE:
            continue
        if measures[other, ChainMeasure.fullness] < _FULL:
            continue
        # A chain across the page may be a column of figures, which has no say over its cells.
        of_its_pieces = weak and measures[other, ChainMeasure.askew] < _PARALLEL
        if _lies_on(bands[other], band) if of_its_pieces else _spans(bands[other], band):
            chains[row, Chain.spanned], worthy[row] = other + 1, False
            return


def _lies_on(longer: Row, shorter: Row) -> bool:
    """A weak chain on a sure line is made of that line's pieces, however it is turned."""
    u, v = locate(longer, shorter[Band.x], shorter[Band.y])
    height = longer[Band.height]
    small = shorter[Band.height] < 2 * height and shorter[Band.length] < 3 * height
    return small and 2 * abs(v) < height and 2 * abs(u) < longer[Band.length]


def _spans(longer: Row, shorter: Row) -> bool:
    """A ribbon reaches past its chain's ends, so a little may stick out."""
    u, v = locate(longer, shorter[Band.x], shorter[Band.y])
    height = longer[Band.height]
    if 3 * abs(v) > height or likeness(height, shorter[Band.height]) < _ALIKE:
        return False
    parallel = degrees_apart(angle_at(longer, u), shorter[Band.angle]) < _PARALLEL
    return parallel and 2 * abs(u) + shorter[Band.length] <= longer[Band.length] + height
