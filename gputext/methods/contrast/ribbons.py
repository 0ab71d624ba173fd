"""Samples a ribbon along each chain, at one height for all, and lets the network read it.

A ribbon reaches past its chain's ends, so the network also finds letters that made no region.
"""

from typing import NamedTuple

import numpy as np

from gputext.backends.columns import BEAD_COLUMNS, DARK, FINE_BITS, RIBBON_ROWS, Patch, Plane
from gputext.layout.angles import turned
from gputext.layout.bands import PIXEL, PIXEL_BITS, Band, angle_at, place
from gputext.methods.contrast.chains import Chain, Chains
from gputext.methods.contrast.scene import Scene, plane_of
from gputext.tables import Array, Columns, Row, Table, Whole, owner

CHAIN_ROWS = 10  # of a ribbon's rows, those that its chain fills
UNIT = 64  # of the network's outputs
CONTRAST = 64  # from a chain's ink to its paper, in a ribbon's values

BEADS_PAST_END = 2
_FAINTEST = 12  # a smaller step is not stretched any further
_WIDEST_PITCH = 1024 << FINE_BITS  # that a `Patch` may have
_FINER = FINE_BITS - PIXEL_BITS


class Reading(Columns):
    """What the network says of a bead. All but the edges are logarithms of odds, in `UNIT`s."""

    text = "a line of about this height and direction runs through it"
    top = "from its chain's top to the line's, in quarters of the chain's height"
    bottom = "the same for the bottom"
    dark = "the line's ink is of its chain's layer"
    forward = "the line runs in its chain's direction, and is not upside down"
    standing = "its characters stand upright in a column"
    leftward = "it is read from the right"
    square = "its characters fill squares"


class Ribbons(NamedTuple):
    """Ribbon `r` is of the chain `rows[r]`, and has the beads from `starts[r]` to the next."""

    rows: Array
    starts: Array
    values: Array


def cut_ribbons(scene: Scene, chains: Chains) -> Ribbons:
    """One sync."""
    backend, pyramids, count = scene.backend, scene.pyramids, len(chains.worthy)
    sizes = backend.xp.empty((2, count), np.int64)
    backend.run(_count_beads, count, chains.worthy, chains.bands, sizes)
    before = backend.starts(sizes[0]), backend.starts(sizes[1])
    worthy, beads = (int(last[0]) for last in backend.download([each[-1:] for each in before]))
    rows, starts = backend.xp.empty(worthy, np.int64), backend.xp.zeros(worthy + 1, np.int64)
    backend.run(_list_ribbon, count, chains.worthy, *before, rows, starts)
    patches = backend.xp.empty((beads, len(Patch)), np.int64)
    sources = chains.table, chains.bands, pyramids.pictures, pyramids.planes
    backend.run(_place_bead, beads, rows, starts, *sources, patches)
    return Ribbons(rows, starts, backend.contrast.sample_beads(pyramids, patches))


def bead_length(band: Row) -> Whole:
    return band[Band.height] * BEAD_COLUMNS // CHAIN_ROWS


def bead_middle(band: Row, starts: Array, ribbon: Whole, bead: Whole) -> Whole:
    """The `u` of a bead's middle in its chain's band."""
    return (2 * bead + 1 - starts[ribbon] - starts[ribbon + 1]) * bead_length(band) // 2


def _count_beads(chain: Whole, worthy: Array, bands: Table, sizes: Table) -> None:
    """How many ribbons a chain gets, and how many beads."""
    sizes[0, chain], sizes[1, chain] = 0, 0
    if worthy[chain]:
        band = bands[chain]
        own = (band[Band.length] + bead_length(band) // 2) // bead_length(band)
        sizes[0, chain], sizes[1, chain] = 1, max(own, 1) + 2 * BEADS_PAST_END


def _list_ribbon(
    chain: Whole, worthy: Array, ribbons: Array, beads: Array, rows: Array, starts: Array
) -> None:
    """`ribbons` and `beads` count those before each chain."""
    if worthy[chain]:
        rows[ribbons[chain]], starts[ribbons[chain] + 1] = chain, beads[chain + 1]


def _level_for(pitch: Whole) -> Whole:
    """The level at which samples lie from three quarters of a pixel to one and a half apart."""
    level = np.int64(0)
    while 2 * pitch >= (3 * PIXEL) << level:
        level += 1
    return level


def _place_bead(
    bead: Whole,
    rows: Array,
    starts: Array,
    chains: Table,
    bands: Table,
    pictures: Table,
    planes: Table,
    patches: Table,
) -> None:
    ribbon, patch = owner(starts, bead), patches[bead]
    chain, band = chains[rows[ribbon]], bands[rows[ribbon]]
    channel = planes[chain[Chain.plane], Plane.channel]
    wanted = _level_for(band[Band.height] // CHAIN_ROWS)
    patch[Patch.plane] = plane_of(pictures[band[Band.image]], wanted, channel)

    level, u = planes[patch[Patch.plane], Plane.level], bead_middle(band, starts, ribbon, bead)
    x, y = place(band, u, 0)
    pitch = min(((band[Band.height] << _FINER) // CHAIN_ROWS) >> level, _WIDEST_PITCH)
    dx, dy = turned(pitch, 0, angle_at(band, u))
    back_x = (BEAD_COLUMNS - 1) * dx - (RIBBON_ROWS - 1) * dy
    back_y = (BEAD_COLUMNS - 1) * dy + (RIBBON_ROWS - 1) * dx
    patch[Patch.x] = ((x << _FINER) >> level) - ((1 << FINE_BITS) + back_x) // 2
    patch[Patch.y] = ((y << _FINER) >> level) - ((1 << FINE_BITS) + back_y) // 2
    patch[Patch.dx], patch[Patch.dy] = dx, dy

    middle = chain[Chain.ink] + chain[Chain.step] // 2
    gain = CONTRAST * 256 // max(chain[Chain.step], _FAINTEST)
    patch[Patch.middle] = middle if chain[Chain.layer] == DARK else 255 - middle
    patch[Patch.gain] = gain if chain[Chain.layer] == DARK else -gain
