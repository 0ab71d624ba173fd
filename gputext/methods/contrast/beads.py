"""Keeps the beads that look like text, and lets the strongest stand where several share a place."""

from typing import NamedTuple

import numpy as np

from gputext.backends.columns import DARK, Picture, Plane
from gputext.layout.bands import PIXEL, Band, crop, locate, place
from gputext.layout.search import Spot, nearest
from gputext.methods.contrast.chains import Chain, Chains
from gputext.methods.contrast.ribbons import (
    BEADS_PAST_END,
    UNIT,
    Reading,
    Ribbons,
    bead_length,
    bead_middle,
)
from gputext.methods.contrast.scene import Scene, degrees_apart
from gputext.tables import HUGE, NONE, Array, Columns, Row, Table, Whole, clamp, owner, ratio
from gputext.trees import EVIDENCE

LEAST_LOOK = -EVIDENCE // 2  # a little under even odds: later stages see more, and may still refuse
_LEAST_WITHIN = -3 * EVIDENCE  # the same, within a chain that looks like text as a whole
_RIVALS = 6
_RIVAL_REACH = 60  # hundredths of a bead's height within which it looks for rivals
_LONG = 12  # beads of text in a ribbon, past which it gains no more strength
_PARALLEL, _ACROSS = 25, 50  # degrees
_HEIGHT = 4 * UNIT  # of a chain, in the unit of a reading's top and bottom
_FARTHEST = 3 * _HEIGHT // 2  # that those may lie from its middle


class Bead(Columns):
    """A short stretch of a ribbon that looks like text. Its band is where the network saw that."""

    place = "its row among the beads of all ribbons"
    ribbon = "row of its ribbon"
    chain = "row of its ribbon's chain"
    channel = "that its ribbon was taken from"
    look = "evidence that it is text"
    dark = "evidence that its ink is lower in that channel than its paper"
    run = "how many of its ribbon's beads look like text"
    strength = "its look and its ribbon's, by which rivals are settled"


class Rivalry(Columns):
    """What became of a bead."""

    beaten_by = "the row of a stronger bead in its place, or NONE"
    echoes = "how many other ribbons saw the same line there"
    crossed = "the best look of a bead that lies across it, or 0"


class Beads(NamedTuple):
    """`readings` has a row for each bead of each ribbon, text or not."""

    readings: Array
    table: Table
    bands: Table
    rivalries: Table


def find_beads(scene: Scene, chains: Chains, ribbons: Ribbons) -> Beads:
    """One sync."""
    backend, rows, starts = scene.backend, ribbons.rows, ribbons.starts
    readings = backend.contrast.read_ribbons(scene.fitted.network, ribbons.values, starts)
    texts, runs = backend.xp.empty(len(readings), bool), backend.xp.empty((len(rows), 2), np.int64)
    read = rows, starts, readings, chains.bands
    backend.run(_pick_beads, len(rows), *read, scene.pyramids.pictures, scene.cropped, texts, runs)
    places = backend.chosen(texts)
    table, bands, spots, rivalries = (
        backend.table(len(places), columns) for columns in (Bead, Band, Spot, Rivalry)
    )
    sources = chains.table, scene.pyramids.planes
    backend.run(_make_bead, len(places), places, *read, *sources, runs, table, bands, spots)
    rivals = nearest(backend, spots, _RIVALS)
    backend.run(_face_rivals, len(places), rivals, table, bands, rivalries)
    return Beads(readings, table, bands, rivalries)


def evidence_in(reading: Row, column: Whole) -> Whole:
    return np.int64(reading[column]) * (EVIDENCE // UNIT)


def _pick_beads(
    ribbon: Whole,
    rows: Array,
    starts: Array,
    readings: Array,
    bands: Table,
    pictures: Table,
    cropped: Whole,
    texts: Array,
    runs: Table,
) -> None:
    """Note how many beads of a ribbon are text, and their mean look. In a crop, one always is."""
    band, least = bands[rows[ribbon]], np.int64(LEAST_LOOK)
    picture = pictures[band[Band.image]]
    if cropped:
        least = min(
            least, evidence_in(readings[(starts[ribbon] + starts[ribbon + 1]) >> 1], Reading.text)
        )
    first, end = starts[ribbon] + BEADS_PAST_END, starts[ribbon + 1] - BEADS_PAST_END
    whole = np.int64(0)
    for bead in range(first, end):
        whole += evidence_in(readings[bead], Reading.text)
    least_within = min(least, _LEAST_WITHIN) if whole > EVIDENCE * (end - first) else least
    count, looks = np.int64(0), np.int64(0)
    for bead in range(starts[ribbon], starts[ribbon + 1]):
        texts[bead] = False
        within = bead >= first and bead < end
        if evidence_in(readings[bead], Reading.text) < (least_within if within else least):
            continue
        x, y = place(band, bead_middle(band, starts, ribbon, bead), 0)
        if (
            min(x, y) >= 0
            and x < PIXEL * picture[Picture.width]
            and y < PIXEL * picture[Picture.height]
        ):
            texts[bead] = True
            count, looks = count + 1, looks + evidence_in(readings[bead], Reading.text)
    runs[ribbon, 0], runs[ribbon, 1] = count, ratio(looks, count, 1)


def _make_bead(
    row: Whole,
    places: Array,
    rows: Array,
    starts: Array,
    readings: Array,
    chain_bands: Table,
    chains: Table,
    planes: Table,
    runs: Table,
    beads: Table,
    bands: Table,
    spots: Table,
) -> None:
    bead, reading, ribbon = beads[row], readings[places[row]], owner(starts, places[row])
    chain, run = chains[rows[ribbon]], runs[ribbon, 0]
    bead[Bead.place], bead[Bead.ribbon], bead[Bead.chain] = places[row], ribbon, rows[ribbon]
    bead[Bead.channel], bead[Bead.run] = planes[chain[Chain.plane], Plane.channel], run
    bead[Bead.look] = evidence_in(reading, Reading.text)
    bead[Bead.dark] = evidence_in(reading, Reading.dark) * (1 if chain[Chain.layer] == DARK else -1)
    bead[Bead.strength] = bead[Bead.look] + 2 * runs[ribbon, 1] + min(run, _LONG) * EVIDENCE // 2

    along, band, spot = chain_bands[rows[ribbon]], bands[row], spots[row]
    u, height = bead_middle(along, starts, ribbon, places[row]), along[Band.height]
    top = clamp(np.int64(reading[Reading.top]) - _HEIGHT // 2, -_FARTHEST, _HEIGHT // 2)
    bottom = clamp(np.int64(reading[Reading.bottom]) + _HEIGHT // 2, top + UNIT, _FARTHEST)
    half = bead_length(along) // 2
    crop(along, u - half, u + half, top * height // _HEIGHT, bottom * height // _HEIGHT, band)
    band[Band.radius], size = 0, band[Band.height]
    spot[Spot.group], spot[Spot.x], spot[Spot.y] = band[Band.image], band[Band.x], band[Band.y]
    spot[Spot.size], spot[Spot.least], spot[Spot.most] = size, size // 2, 2 * size
    spot[Spot.angle] = band[Band.angle]
    reach = size * _RIVAL_REACH // 100
    spot[Spot.along], spot[Spot.across] = reach, reach


def _face_rivals(row: Whole, rivals: Table, beads: Table, bands: Table, rivalries: Table) -> None:
    bead, band, rivalry = beads[row], bands[row], rivalries[row]
    rivalry[Rivalry.beaten_by], strongest = NONE, np.int64(-HUGE)
    for slot in range(_RIVALS):
        other = rivals[row, slot]
        if other == NONE:
            return
        if beads[other, Bead.ribbon] == bead[Bead.ribbon]:
            continue
        theirs, strength = bands[other], beads[other, Bead.strength]
        u, v = locate(theirs, band[Band.x], band[Band.y])
        if 2 * abs(v) > max(band[Band.height], theirs[Band.height]):
            continue
        apart = degrees_apart(band[Band.angle], theirs[Band.angle])
        if apart > _ACROSS:  # a column of figures can look like a line; whole tracks tell better
            rivalry[Rivalry.crossed] = max(rivalry[Rivalry.crossed], beads[other, Bead.look])
            continue
        rivalry[Rivalry.echoes] += np.int64(apart < _PARALLEL)
        own = bead[Bead.strength]
        stronger = strength > own or (strength == own and other < row)
        if stronger and strength > strongest and 3 * abs(u) <= 2 * theirs[Band.length]:
            rivalry[Rivalry.beaten_by], strongest = other, strength
