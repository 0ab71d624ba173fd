"""Spares the network the chains that would add nothing to the others.

On a page of print, most chains are the holes of letters, pieces of lines that are found anyway, or
smudges of several lines. Where little is sure, a chain just as weak may be the only text.
"""

import numpy as np

from gputext.backends.columns import DARK
from gputext.layout.bands import PIXEL, Band, angle_at, area_of, locate
from gputext.methods.contrast.chains import Chain, Chains, judge_chains
from gputext.methods.contrast.measures import ChainMeasure, NeedMeasure
from gputext.methods.contrast.scene import EVEN, SURE, Scene, degrees_apart
from gputext.tables import NONE, Array, Columns, Row, Table, Whole, add_to, overlap, percent, ratio

_FAINT = 35  # hundredths of the print's step. Fainter chains are all read, to tell show-through
_PARALLEL = 25  # degrees
_MUCH_PRINT = 300  # heights of sure chains, from which an image is a page of print


class _Print(Columns):
    """Sums over an image's sure, level chains. The trees have seen little turned print."""

    weight = "their lengths, in heights"
    height = "in pixels, times their weight"
    step = "grey levels, times their weight"
    dark = "the weight of the dark ones"
    area = "pixels"


def drop_needless(scene: Scene, chains: Chains, neighbours: Table) -> Table:
    """Such a chain is no longer `worthy`. `neighbours` are letters near each letter's chain.

    Give the measures that were weighed.
    """
    backend, count = scene.backend, len(chains.table)
    prints, measures = (
        backend.table(len(scene.images.shapes), _Print),
        backend.table(count, NeedMeasure),
    )
    backend.run(_add_to_print, count, chains.table, chains.bands, chains.worthy, prints)
    asked = backend.xp.empty(count, bool)
    backend.run(_measure_need, count, *chains, neighbours, prints, measures, asked)
    judge_chains(scene, chains, "need", measures, asked, Chain.need)
    return measures


def _add_to_print(row: Whole, chains: Table, bands: Table, worthy: Array, prints: Table) -> None:
    chain, band = chains[row], bands[row]
    level = degrees_apart(band[Band.angle], 0) < _PARALLEL
    if worthy[row] and level and chain[Chain.evidence] >= SURE:
        sums, weight = prints[band[Band.image]], band[Band.length] // band[Band.height]
        add_to(sums, _Print.weight, weight)
        add_to(sums, _Print.height, weight * band[Band.height] // PIXEL)
        add_to(sums, _Print.step, weight * chain[Chain.step])
        add_to(sums, _Print.dark, weight if chain[Chain.layer] == DARK else 0)
        add_to(sums, _Print.area, area_of(band))


def _usual_step(chain: Row, sums: Row) -> Whole:
    return percent(sums[_Print.weight] * chain[Chain.step], sums[_Print.step])


def _measure_need(
    row: Whole,
    chains: Table,
    bands: Table,
    looks: Table,
    worthy: Array,
    chain_of: Array,
    neighbours: Table,
    prints: Table,
    measures: Table,
    asked: Array,
) -> None:
    own, chain, band = measures[row], chains[row], bands[row]
    sums = prints[band[Band.image]]
    in_print = worthy[row] and sums[_Print.weight] >= _MUCH_PRINT
    asked[row] = in_print and _usual_step(chain, sums) >= _FAINT
    if not asked[row]:
        return
    _measure_chain(own, chain, looks[row])
    _measure_page(own, chain, band, sums)
    others, rival = neighbours[row % len(neighbours)], np.int64(NONE)
    own[NeedMeasure.rival] = -EVEN
    for slot in range(len(others)):
        if others[slot] == NONE:
            break
        other = chain_of[others[slot]]
        if other == row or not worthy[other]:
            continue
        evidence = chains[other, Chain.evidence]
        covered = _covered(band, bands[other]) if evidence > chain[Chain.evidence] else 0
        own[NeedMeasure.neighbours] += 1
        if covered > own[NeedMeasure.covered]:
            own[NeedMeasure.covered], own[NeedMeasure.cover] = covered, evidence
        if evidence > own[NeedMeasure.rival]:
            rival, own[NeedMeasure.rival] = other, evidence
    own[NeedMeasure.lead] = chain[Chain.evidence] - own[NeedMeasure.rival]
    if rival != NONE:
        _measure_rival(own, band, bands[rival])
        own[NeedMeasure.same_layer] = np.int64(chains[rival, Chain.layer] == chain[Chain.layer])
        own[NeedMeasure.rival_fullness] = looks[rival, ChainMeasure.fullness]


def _measure_chain(own: Row, chain: Row, look: Row) -> None:
    own[NeedMeasure.chain] = chain[Chain.evidence]
    own[NeedMeasure.members] = look[ChainMeasure.members] - look[ChainMeasure.taken_out]
    own[NeedMeasure.level] = look[ChainMeasure.level]
    own[NeedMeasure.size] = look[ChainMeasure.size]
    own[NeedMeasure.aspect] = look[ChainMeasure.aspect]
    own[NeedMeasure.askew] = look[ChainMeasure.askew]
    own[NeedMeasure.stroke] = look[ChainMeasure.stroke]
    own[NeedMeasure.winding] = look[ChainMeasure.winding]
    own[NeedMeasure.sharpness] = look[ChainMeasure.sharpness]
    own[NeedMeasure.calm_margin] = look[ChainMeasure.calm_margin]
    own[NeedMeasure.busy_margin] = look[ChainMeasure.busy_margin]


def _measure_page(own: Row, chain: Row, band: Row, sums: Row) -> None:
    weight = sums[_Print.weight]
    alike = sums[_Print.dark] if chain[Chain.layer] == DARK else weight - sums[_Print.dark]
    own[NeedMeasure.page_text], own[NeedMeasure.usual_layer] = weight, percent(alike, weight)
    own[NeedMeasure.usual_size] = percent(weight * band[Band.height] // PIXEL, sums[_Print.height])
    own[NeedMeasure.usual_step] = _usual_step(chain, sums)
    own[NeedMeasure.of_page] = ratio(area_of(band), sums[_Print.area] + area_of(band), 10_000)


def _covered(band: Row, other: Row) -> Whole:
    """The area that two bands share, in hundredths of the first's length and both their heights."""
    u, v = locate(other, band[Band.x], band[Band.y])
    if degrees_apart(angle_at(other, u), band[Band.angle]) > _PARALLEL:
        return np.int64(0)
    length, height, theirs = band[Band.length], band[Band.height], other[Band.height]
    along = overlap(2 * u - length, 2 * u + length, -other[Band.length], other[Band.length])
    across = overlap(2 * v - height, 2 * v + height, -theirs, theirs)
    return percent(max(along, 0), 2 * length) * max(across, 0) // (2 * max(height, theirs))


def _measure_rival(own: Row, band: Row, rival: Row) -> None:
    u, v = locate(rival, band[Band.x], band[Band.y])
    height, past_end = rival[Band.height], abs(u) + (band[Band.length] - rival[Band.length]) // 2
    own[NeedMeasure.offset], own[NeedMeasure.overhang] = (
        percent(abs(v), height),
        percent(past_end, height),
    )
    own[NeedMeasure.heights] = percent(band[Band.height], height)
    own[NeedMeasure.turn] = degrees_apart(angle_at(rival, u), band[Band.angle])
