"""Joins the beads that stand, along each ribbon and from one ribbon to the next."""

from typing import NamedTuple

import numpy as np

from gputext.layout.angles import tilt, turned
from gputext.layout.bands import Band, locate
from gputext.layout.search import Spot, nearest
from gputext.methods.contrast.beads import Bead, Beads, Rivalry, evidence_in
from gputext.methods.contrast.chains import Chain, Chains
from gputext.methods.contrast.measures import JoinMeasure
from gputext.methods.contrast.ribbons import Reading
from gputext.methods.contrast.scene import USUAL_MAX_GAP, Scene, degrees_apart
from gputext.tables import NONE, Array, Row, Table, Whole, likeness, percent
from gputext.trees import EVIDENCE, weigh

NEIGHBOURS = 4

_BEFORE, _AFTER = 0, 1
_OPPOSED = 3 * EVIDENCE  # that one is dark and the other light
_REACH = 4  # heights within which an end looks for more, at the usual `max_gap`
_ASIDE = 75  # hundredths of a height that it looks to either side
_RIBBON_DRIFT, _FORK_DRIFT = 25, 20  # hundredths of a height that a bead may lie off another's line


class Joins(NamedTuple):
    """The beads near each open end, the `measures` of those pairs, and each bead's two `chosen`."""

    neighbours: Table
    measures: Array
    chosen: Table


def join_beads(scene: Scene, chains: Chains, beads: Beads, max_gap: int) -> Joins:
    backend, xp, count = scene.backend, scene.backend.xp, len(beads.table)
    spots, (direct, wishes, chosen) = backend.table(count, Spot), xp.empty((3, count, 2), np.int64)
    backend.run(_follow_ribbon, count, *beads[1:], max_gap, direct, spots)
    neighbours = nearest(backend, spots, NEIGHBOURS)
    measures = xp.empty((count, NEIGHBOURS, len(JoinMeasure)), np.int64)
    judging = max_gap, scene.fitted.trees["join"], measures, wishes
    backend.run(_join_ends, count, neighbours, direct, *beads[:3], chains.table, *judging)
    backend.run(_avoid_forks, count, wishes, beads.bands, chosen)
    return Joins(neighbours, measures, chosen)


def _lies_in_line(band: Row, other: Row, drift: Whole) -> bool:
    _, v = locate(band, other[Band.x], other[Band.y])
    return 100 * abs(v) < drift * min(band[Band.height], other[Band.height])


def _next_on_ribbon(
    row: Whole, other: Whole, beads: Table, bands: Table, rivalries: Table
) -> Whole:
    """`other`, if it stands next to a bead on its ribbon and in the same line; else NONE."""
    if other < 0 or other >= len(beads):
        return np.int64(NONE)
    adjacent = beads[other, Bead.place] - beads[row, Bead.place] == other - row
    if not adjacent or beads[other, Bead.ribbon] != beads[row, Bead.ribbon]:
        return np.int64(NONE)
    in_line = _lies_in_line(bands[min(row, other)], bands[max(row, other)], _RIBBON_DRIFT)
    return other if in_line and rivalries[other, Rivalry.beaten_by] == NONE else NONE


def _follow_ribbon(
    row: Whole,
    beads: Table,
    bands: Table,
    rivalries: Table,
    max_gap: Whole,
    direct: Table,
    spots: Table,
) -> None:
    band, spot, own = bands[row], spots[row], direct[row]
    if rivalries[row, Rivalry.beaten_by] != NONE:
        own[_BEFORE], own[_AFTER], spot[Spot.group] = NONE, NONE, NONE
        return
    own[_BEFORE] = _next_on_ribbon(row, row - 1, beads, bands, rivalries)
    own[_AFTER] = _next_on_ribbon(row, row + 1, beads, bands, rivalries)
    size = band[Band.height]
    spot[Spot.group], spot[Spot.size] = band[Band.image], size
    spot[Spot.x], spot[Spot.y], spot[Spot.angle] = band[Band.x], band[Band.y], band[Band.angle]
    reach = _REACH * size * max(max_gap, USUAL_MAX_GAP) // USUAL_MAX_GAP
    back, forth = reach if own[_BEFORE] == NONE else 0, reach if own[_AFTER] == NONE else 0
    if back + forth:
        spot[Spot.least], spot[Spot.most], spot[Spot.across] = (
            size // 2,
            2 * size,
            size * _ASIDE // 100,
        )
        spot[Spot.ahead], spot[Spot.along] = (forth - back) // 2, (forth + back) // 2


def _join_ends(
    row: Whole,
    neighbours: Table,
    direct: Table,
    readings: Array,
    beads: Table,
    bands: Table,
    chains: Table,
    max_gap: Whole,
    trees: Array,
    measures: Array,
    wishes: Table,
) -> None:
    before, after = direct[row, _BEFORE], direct[row, _AFTER]
    best_before, best_after = np.int64(-1), np.int64(-1)
    for slot in range(NEIGHBOURS):
        other = neighbours[row, slot]
        if other == NONE:
            break
        own = measures[row, slot]
        ahead = _measure_places(own, bands[row], bands[other], max_gap)
        _measure_likeness(own, beads[row], beads[other], readings, chains)
        own[JoinMeasure.open_end] = np.int64(
            direct[other, _BEFORE] == NONE or direct[other, _AFTER] == NONE
        )
        # A strip shows either dark ink or light, so those are two tracks even if they are one line.
        if own[JoinMeasure.same_polarity] <= -_OPPOSED:
            continue
        evidence = weigh(trees, own)
        if ahead > 0 and direct[row, _AFTER] == NONE and evidence > best_after:
            after, best_after = other, evidence
        if ahead <= 0 and direct[row, _BEFORE] == NONE and evidence > best_before:
            before, best_before = other, evidence
    wishes[row, _BEFORE], wishes[row, _AFTER] = before, after


def _avoid_forks(row: Whole, wishes: Table, bands: Table, chosen: Table) -> None:
    """Unless a wish is returned, the bead must lie on the other's line, or two could meet."""
    for side in range(2):
        other = wishes[row, side]
        chosen[row, side] = other
        if other == NONE:
            continue
        in_line = _lies_in_line(bands[other], bands[row], _FORK_DRIFT)
        if not (in_line or wishes[other, _BEFORE] == row or wishes[other, _AFTER] == row):
            chosen[row, side] = NONE


def _measure_places(own: Row, band: Row, other: Row, max_gap: Whole) -> Whole:
    """Give how far the other bead lies ahead."""
    size = max(band[Band.height], other[Band.height])
    turn = tilt(other[Band.angle] - band[Band.angle])
    dx, dy = other[Band.x] - band[Band.x], other[Band.y] - band[Band.y]
    along, across = turned(dx, dy, -band[Band.angle] - turn // 2)
    ahead, own_offset = turned(dx, dy, -band[Band.angle])
    _, other_offset = turned(dx, dy, -other[Band.angle])
    gap = abs(along) - (band[Band.length] + other[Band.length]) // 2
    # The trees know the usual `max_gap`, so a larger one makes gaps look narrower to them.
    own[JoinMeasure.gap] = percent(min(gap, gap * USUAL_MAX_GAP // max_gap), size)
    own[JoinMeasure.offset] = percent(abs(across), size)
    own[JoinMeasure.own_offset] = percent(abs(own_offset), size)
    own[JoinMeasure.other_offset] = percent(abs(other_offset), size)
    own[JoinMeasure.turn] = degrees_apart(turn, 0)
    own[JoinMeasure.slope] = degrees_apart(band[Band.angle], 0)
    own[JoinMeasure.heights] = likeness(band[Band.height], other[Band.height])
    return ahead


def _measure_likeness(own: Row, bead: Row, other: Row, readings: Array, chains: Table) -> None:
    one, two = chains[bead[Bead.chain]], chains[other[Bead.chain]]
    own[JoinMeasure.same_ribbon] = np.int64(bead[Bead.ribbon] == other[Bead.ribbon])
    own[JoinMeasure.steps] = likeness(one[Chain.step], two[Chain.step])
    own[JoinMeasure.same_polarity], own[JoinMeasure.papers] = 0, -1
    if bead[Bead.channel] == other[Bead.channel]:
        surety = min(abs(bead[Bead.dark]), abs(other[Bead.dark]))
        own[JoinMeasure.same_polarity] = (
            surety if bead[Bead.dark] * other[Bead.dark] > 0 else -surety
        )
        if one[Chain.layer] == two[Chain.layer]:
            papers = abs(one[Chain.ink] + one[Chain.step] - two[Chain.ink] - two[Chain.step])
            own[JoinMeasure.papers] = percent(papers, max(one[Chain.step], two[Chain.step]))
    own[JoinMeasure.weaker] = min(bead[Bead.look], other[Bead.look])
    own[JoinMeasure.stronger] = max(bead[Bead.look], other[Bead.look])
    own[JoinMeasure.shorter] = min(bead[Bead.run], other[Bead.run])
    own[JoinMeasure.longer] = max(bead[Bead.run], other[Bead.run])
    own[JoinMeasure.square] = evidence_in(readings[bead[Bead.place]], Reading.square)
