"""Judges the cores, and of those that show one line at several sizes, keeps the best."""

from typing import NamedTuple

import numpy as np

from gputext.backends.columns import Lying, Region
from gputext.layout.angles import DEGREE, turned
from gputext.layout.bands import PIXEL_BITS, Band, angle_at, bend, extents, locate, place
from gputext.layout.search import Spot, nearest
from gputext.methods.contrast.find.answers import WHOLE_TURN, Trait
from gputext.methods.contrast.find.cores import Cores, Sums
from gputext.methods.contrast.find.looking import Map
from gputext.methods.contrast.find.shapes import dot_size
from gputext.methods.contrast.find.tiles import Grid
from gputext.methods.contrast.measures import CoreMeasure
from gputext.methods.contrast.proposals import Proposal
from gputext.methods.contrast.scene import EVEN, UNIT, Scene, degrees_apart
from gputext.tables import (
    HUGE,
    NONE,
    Array,
    Links,
    Row,
    Table,
    Whole,
    add_to,
    clamp,
    likeness,
    overlap,
    percent,
    raise_to,
    square_root,
)
from gputext.trees import EVIDENCE

MOST_COVERED = 50  # hundredths of a core's band that better ones may cover
_NEIGHBOURS = 10

_ALIKE = 62  # hundredths, from which two heights may be those of one line
_ACROSS = 45  # degrees, past which a core is no echo of another
_PROBES = 8  # along a band and across it, at which finer maps are looked into
_TOWERING = 2  # times the height of a core, from which another does not cover it
_REACH = 4  # heights past its ends, within which another core is beside a core
_SIZES = 4  # a core's neighbours are up to so many times as high, or as low


class Choice(NamedTuple):
    """For each core: its `Proposal`, its measures, the hundredths of it that better ones cover,
    and whether it is `chosen` to propose a line."""

    table: Table[Proposal]
    measures: Table[CoreMeasure]
    covered: Array
    chosen: Array


def choose_cores(scene: Scene, found: Map, cores: Cores, bands: Table[Band]) -> Choice:
    backend, count = scene.backend, len(bands)
    table, measures = backend.table(count, Proposal), backend.table(count, CoreMeasure)
    spots, run = backend.table(count, Spot), backend.run
    run(_measure_core, count, cores.regions, found.grids, cores.sums, bands, measures)
    run(_count_votes, count, cores.sums, cores.traits, bands, table, measures)
    run(
        _look_finer,
        count,
        cores.regions,
        found.grids,
        bands,
        cores.canvas.frames,
        cores.canvas.pixels,
        measures,
    )
    run(_look_along, count, bands, spots)
    neighbours = nearest(backend, spots, _NEIGHBOURS)
    run(_meet_rivals, count, bands, neighbours, table, measures)
    evidence = backend.weigh(scene.fitted.trees["core"], measures, backend.xp.ones(count, bool))
    # In a second round, a core that was itself beaten beats no other.
    nowhere, beaten, covered = backend.xp.zeros((3, count, 1), np.int64)
    run(_cover_worse, count, bands, neighbours, evidence, nowhere, beaten)
    run(_cover_worse, count, bands, neighbours, evidence, beaten, covered)
    chosen, least = backend.xp.empty(count, bool), -HUGE if scene.cropped else 0
    run(_choose_core, count, evidence, covered, least, measures, table, chosen)
    return Choice(table, measures, covered, chosen)


def _leads(bands: Table[Band], row: Whole, other: Whole) -> bool:
    """The longer of two neighbours acts for both, since only it is sure to find the other."""
    mine, theirs = bands[row, Band.length], bands[max(other, 0), Band.length]
    return other != NONE and (mine > theirs or (mine == theirs and row < other))


def _measure_core(
    row: Whole,
    regions: Table[Region],
    grids: Table[Grid],
    sums: Table[Sums],
    bands: Table[Band],
    measures: Table[CoreMeasure],
) -> None:
    region, own, band, core = regions[row], measures[row], bands[row], sums[row]
    grid, weight, area = grids[region[Region.plane]], core[Sums.weight], region[Region.area]
    dot, length, height = dot_size(grid[Grid.level]), band[Band.length], band[Band.height]
    mean = 16 * core[Sums.height] // weight
    own[CoreMeasure.surety] = core[Sums.surety] * (EVIDENCE // UNIT) // weight
    own[CoreMeasure.peak], own[CoreMeasure.text] = core[Sums.peak], 16 * core[Sums.text] // weight
    own[CoreMeasure.size], own[CoreMeasure.dots] = percent(height, dot), area
    own[CoreMeasure.level], own[CoreMeasure.closer] = grid[Grid.level], grid[Grid.closer]
    own[CoreMeasure.wobble] = square_root(256 * core[Sums.height2] // weight - mean * mean)
    own[CoreMeasure.aspect] = percent(length, height)
    own[CoreMeasure.fill] = percent(area * dot * dot, length * height)
    own[CoreMeasure.resistance] = percent(region[Region.eroded], area)
    own[CoreMeasure.bend] = abs(bend(band, length)) // DEGREE
    own[CoreMeasure.slope] = degrees_apart(band[Band.angle], 0)
    own[CoreMeasure.cut_off] = core[Sums.cut_off]
    own[CoreMeasure.of_image] = percent(2 * height, dot * min(grid[Grid.width], grid[Grid.height]))


def _count_votes(
    row: Whole,
    sums: Table[Sums],
    traits: Table[Trait],
    bands: Table[Band],
    proposals: Table[Proposal],
    measures: Table[CoreMeasure],
) -> None:
    trait, proposal, own, weight = (
        traits[row],
        proposals[row],
        measures[row],
        sums[row, Sums.weight],
    )
    angle, whole = bands[row, Band.angle], weight * WHOLE_TURN
    along, _ = turned(trait[Trait.axis_x], trait[Trait.axis_y], -2 * angle)
    proposal[Proposal.surety] = own[CoreMeasure.surety]
    proposal[Proposal.dark] = trait[Trait.dark] * (EVIDENCE // UNIT) // weight
    proposal[Proposal.standing] = trait[Trait.standing] * (EVIDENCE // UNIT) // weight
    proposal[Proposal.square] = trait[Trait.square] * (EVIDENCE // UNIT) // weight
    own[CoreMeasure.along] = percent(along, whole)
    own[CoreMeasure.polarity] = abs(proposal[Proposal.dark])
    own[CoreMeasure.square] = proposal[Proposal.square]


def _look_finer(
    row: Whole,
    regions: Table[Region],
    grids: Table[Grid],
    bands: Table[Band],
    frames: Table[Lying],
    dots: Array,
    measures: Table[CoreMeasure],
) -> None:
    """From afar a paragraph looks like a line. The maps of finer levels show what it holds."""
    band, own, index = bands[row], measures[row], regions[row, Region.plane]
    finest = index - (grids[index, Grid.level] - grids[index, Grid.finest])
    for probe in range(_PROBES * _PROBES if index - 1 > finest else 0):
        across = probe % _PROBES * _PROBES + probe // _PROBES
        u = band[Band.length] * probe // (_PROBES * _PROBES) - band[Band.length] // 2
        v = band[Band.height] * across // (_PROBES * _PROBES) - band[Band.height] // 2
        x, y = place(band, u, v)
        hit = Whole(0)
        for finer in range(finest, index - 1):
            frame, shift = frames[finer], PIXEL_BITS + 1 + grids[finer, Grid.level]
            column = clamp(x >> shift, 0, frame[Lying.width] - 1)
            down = clamp(y >> shift, 0, frame[Lying.height] - 1)
            hit |= Whole(dots[frame[Lying.start] + down * frame[Lying.stride] + column])
        own[CoreMeasure.finer] += hit


def _look_along(row: Whole, bands: Table[Band], spots: Table[Spot]) -> None:
    """The window holds the middle of every shorter band that overlaps or continues this one."""
    band, spot = bands[row], spots[row]
    length, height = band[Band.length], band[Band.height]
    spot[Spot.group], spot[Spot.x], spot[Spot.y] = band[Band.image], band[Band.x], band[Band.y]
    spot[Spot.size], spot[Spot.least], spot[Spot.most] = height, height // _SIZES, _SIZES * height
    spot[Spot.angle], spot[Spot.along] = band[Band.angle], length + height * _REACH
    spot[Spot.across] = height * 2 // 3
    if band[Band.radius]:
        spot[Spot.across] += min(length * length // (4 * abs(band[Band.radius])), length)


def _shares(band: Row[Band], other: Row[Band]) -> tuple[Whole, Whole]:
    """The hundredths of a band, and of a shorter one, that both cover."""
    u, v = locate(band, other[Band.x], other[Band.y])
    along, across = extents(other, angle_at(band, u))
    length, height = band[Band.length], band[Band.height]
    shared = max(overlap(-length, length, 2 * u - along, 2 * u + along), 0) // 2
    shared *= max(overlap(-height, height, 2 * v - across, 2 * v + across), 0) // 2
    return percent(shared, length * height), percent(shared, along * across)


def _meet_rivals(
    row: Whole,
    bands: Table[Band],
    neighbours: Links,
    proposals: Table[Proposal],
    measures: Table[CoreMeasure],
) -> None:
    for slot in range(_NEIGHBOURS):
        other = neighbours[row, slot]
        if _leads(bands, row, other):
            mine, theirs = _shares(bands[row], bands[other])
            _note_rival(measures[row], mine, bands[row], bands[other], proposals[other])
            _note_rival(measures[other], theirs, bands[other], bands[row], proposals[row])


def _note_rival(
    own: Row[CoreMeasure], share: Whole, band: Row[Band], other: Row[Band], theirs: Row[Proposal]
) -> None:
    surety = max(theirs[Proposal.surety], 0)
    if likeness(band[Band.height], other[Band.height]) < _ALIKE:
        column = (
            CoreMeasure.larger if other[Band.height] > band[Band.height] else CoreMeasure.smaller
        )
        add_to(own, column, share * surety // 100)
    elif share == 0:
        raise_to(own, CoreMeasure.beside, surety)
    elif degrees_apart(band[Band.angle], other[Band.angle]) > _ACROSS:
        add_to(own, CoreMeasure.crossed, share * surety // 100)
    else:
        add_to(own, CoreMeasure.echoes, share)
        add_to(own, CoreMeasure.echo_surety, share * surety // 100)
        raise_to(own, CoreMeasure.rival, surety)
        raise_to(own, CoreMeasure.rival_length, percent(other[Band.length], band[Band.length]))


def _cover_worse(
    row: Whole,
    bands: Table[Band],
    neighbours: Links,
    evidence: Array,
    beaten: Array,
    covered: Array,
) -> None:
    for slot in range(_NEIGHBOURS):
        other = neighbours[row, slot]
        if _leads(bands, row, other):
            mine, theirs = _shares(bands[row], bands[other])
            winner = row if evidence[row] >= evidence[other] else other
            loser = row + other - winner
            # Small text may lie within the band of large, so their ink is left to tell them apart.
            towers = bands[winner, Band.height] > _TOWERING * bands[loser, Band.height]
            if beaten[winner, 0] <= MOST_COVERED and not towers:
                # An unlikely core that holds a far better one is only a blurred view of that.
                blurred = evidence[loser] < min(evidence[winner] - EVIDENCE, EVEN)
                share = mine if loser == row else theirs
                add_to(covered[loser], 0, max(mine, theirs) if blurred else share)


def _choose_core(
    row: Whole,
    evidence: Array,
    covered: Array,
    least: Whole,
    measures: Table[CoreMeasure],
    proposals: Table[Proposal],
    chosen: Array,
) -> None:
    chosen[row] = evidence[row] >= least and covered[row, 0] <= MOST_COVERED
    proposals[row, Proposal.evidence] = evidence[row]
    proposals[row, Proposal.echoes] = measures[row, CoreMeasure.echoes]
    proposals[row, Proposal.finer] = measures[row, CoreMeasure.finer]
