"""Joins the chosen cores that continue one another, and makes one band of each line."""

from typing import Any, NamedTuple

import numpy as np

from gputext.layout.angles import direction
from gputext.layout.bands import Band, angle_at, crop, locate
from gputext.methods.contrast.find.choice import MOST_COVERED, NEIGHBOURS, Choice, leads
from gputext.methods.contrast.measures import JoinMeasure
from gputext.methods.contrast.proposals import Proposal
from gputext.methods.contrast.scene import USUAL_MAX_GAP, Scene, degrees_apart
from gputext.tables import (
    HUGE,
    NONE,
    Array,
    Links,
    Row,
    Table,
    Whole,
    Wholes,
    copy_row,
    likeness,
    percent,
)
from gputext.trees import weigh

# Past these, the trees are not asked: hundredths of the height, and degrees.
_MOST_OFFSET, _LEAST_LIKENESS, _MOST_TURN = 50, 50, 30


class Joins(NamedTuple):
    """`measures` has a row for each core and neighbour, with `heights` of 0 if it was not weighed.

    A line's `Proposal` and band are in the row of its first core. `line_of` names that, or NONE.
    """

    measures: Array
    line_of: Array
    table: Table[Proposal]
    bands: Table[Band]
    is_line: Array


def join_cores(scene: Scene, choice: Choice, bands: Table[Band], max_gap: int) -> Joins:
    backend, xp, count = scene.backend, scene.backend.xp, len(bands)
    chosen, is_line = xp.empty((2, count), bool)
    backend.run(_choose, count, choice.table, choice.covered, -HUGE if scene.cropped else 0, chosen)
    measures = xp.zeros((count, NEIGHBOURS, len(JoinMeasure)), np.int64)
    links, trees = choice.neighbours.copy(), scene.fitted.trees["join"]
    backend.run(_judge_links, count, chosen, bands, choice.table, trees, max_gap, measures, links)
    line_of = backend.join(links)
    backend.run(_leave_out, count, chosen, line_of)
    members = backend.group(line_of, count)
    joins = Joins(
        measures, line_of, backend.table(count, Proposal), backend.table(count, Band), is_line
    )
    backend.run(_span_cores, count, members.rows, members.starts, bands, joins.bands, is_line)
    backend.run(_pool_votes, count, members.rows, members.starts, bands, choice.table, joins.table)
    return joins


def _choose(
    row: Whole, proposals: Table[Proposal], covered: Array, least: Whole, chosen: Array
) -> None:
    chosen[row] = proposals[row, Proposal.evidence] >= least and covered[row, 0] <= MOST_COVERED


def _leave_out(row: Whole, chosen: Array, line_of: Wholes) -> None:
    if not chosen[row]:
        line_of[row] = NONE


def _judge_links(
    row: Whole,
    chosen: Array,
    bands: Table[Band],
    proposals: Table[Proposal],
    trees: Array,
    max_gap: Whole,
    measures: Array,
    links: Links,
) -> None:
    """The trees know only the usual `max_gap`. A larger one joins all in line that lie so near."""
    for slot in range(NEIGHBOURS):
        other, own, joined = links[row, slot], measures[row, slot], False
        if chosen[row] and chosen[max(other, 0)] and leads(bands, row, other):
            _measure_shapes(own, bands[row], bands[other])
            if own[JoinMeasure.heights]:
                _measure_votes(own, proposals[row], proposals[other])
                bridged = max_gap > USUAL_MAX_GAP and 10 * own[JoinMeasure.gap] < max_gap
                joined = bridged or weigh(trees, own) >= 0
        links[row, slot] = other if joined else NONE


def _measure_shapes(own: Row[JoinMeasure], band: Row[Band], other: Row[Band]) -> None:
    u, v = locate(band, other[Band.x], other[Band.y])
    height = max(band[Band.height], other[Band.height])
    heights = likeness(band[Band.height], other[Band.height])
    own[JoinMeasure.gap] = percent(abs(u) - (band[Band.length] + other[Band.length]) // 2, height)
    own[JoinMeasure.offset] = percent(abs(v), height)
    own[JoinMeasure.turn] = degrees_apart(angle_at(band, u), other[Band.angle])
    own[JoinMeasure.shorter] = percent(other[Band.length], height)
    own[JoinMeasure.longer] = percent(band[Band.length], height)
    own[JoinMeasure.slope] = degrees_apart(band[Band.angle], 0)
    aligned = own[JoinMeasure.turn] <= _MOST_TURN or 2 * other[Band.length] < 3 * height
    if aligned and own[JoinMeasure.offset] <= _MOST_OFFSET and heights >= _LEAST_LIKENESS:
        own[JoinMeasure.heights] = heights


def _measure_votes(own: Row[JoinMeasure], one: Row[Proposal], other: Row[Proposal]) -> None:
    own[JoinMeasure.weaker] = min(one[Proposal.evidence], other[Proposal.evidence])
    own[JoinMeasure.stronger] = max(one[Proposal.evidence], other[Proposal.evidence])
    own[JoinMeasure.polarities] = abs(one[Proposal.dark] - other[Proposal.dark])
    own[JoinMeasure.square] = min(one[Proposal.square], other[Proposal.square])


def _span_cores(
    row: Whole, rows: Wholes, starts: Wholes, cores: Table[Band], bands: Table[Band], is_line: Array
) -> None:
    """The longest core's band, drawn out to the farthest ends. If straight, it aims at those."""
    first, end, band = starts[row], starts[row + 1], bands[row]
    is_line[row] = end > first
    for index in range(first, end):
        if cores[rows[index], Band.length] > band[Band.length]:
            copy_row(cores[rows[index]], band)
    if end - first < 2:
        return
    u0, v0, u1, v1 = Whole(HUGE), Whole(0), Whole(-HUGE), Whole(0)
    heights, lengths = Whole(0), Whole(0)
    for index in range(first, end):
        core = cores[rows[index]]
        u, v = locate(band, core[Band.x], core[Band.y])
        if u - core[Band.length] // 2 < u0:
            u0, v0 = u - core[Band.length] // 2, v
        if u + core[Band.length] // 2 > u1:
            u1, v1 = u + core[Band.length] // 2, v
        heights += core[Band.length] * core[Band.height]
        lengths += core[Band.length]
    middle, half = (v0 + v1) >> 1, (heights // lengths) >> 1
    crop(band, u0, u1, middle - half, middle + half, band)
    if band[Band.radius] == 0:
        band[Band.angle] += direction(u1 - u0, v1 - v0)


def _pool_votes(
    row: Whole,
    rows: Wholes,
    starts: Wholes,
    cores: Table[Band],
    proposals: Table[Any],
    lines: Table[Any],
) -> None:
    """Each core counts by its length."""
    line, lengths = lines[row], Whole(0)
    for index in range(starts[row], starts[row + 1]):
        core, proposal = cores[rows[index]], proposals[rows[index]]
        for column in range(len(line)):
            line[column] += core[Band.length] * proposal[column]
        lengths += core[Band.length]
    if lengths:
        for column in range(len(line)):
            line[column] //= lengths
