"""Lets a network glance at a short ribbon of some lines: is it text, which way up, and what script?

It sees every doubtful line, and of the sure ones only enough to speak for their page.
"""

from typing import Any

import numpy as np

from gputext.backends.columns import TILE
from gputext.layout.angles import DEGREE, tilt
from gputext.layout.bands import PIXEL, Band
from gputext.methods.contrast.cut.ribbons import LOW_LINE, Ribbon, sample_ribbons
from gputext.methods.contrast.proposals import Proposal
from gputext.methods.contrast.scene import EVEN, UNIT, Scene
from gputext.tables import Array, Columns, Row, Table, Whole, raise_to, ranked
from gputext.trees import EVIDENCE

TILES = 3  # of the ribbon, which lies in the middle of its line

_SURE = EVEN + 3 * EVIDENCE // 2
_GROUPS = 13  # of a page's flat lines, and twice as many of its steep ones. Each sends its longest
_STEEP = 45 * DEGREE


class Glance(Columns):
    """Evidence about a line, or 0 if it was not seen."""

    forward = "that it is written in its band's direction"
    text = "that it is a line of text"
    leftward = "that it is read from the right"
    square = "that its characters fill squares"


def glance(
    scene: Scene, proposals: Table[Proposal], bands: Table[Band], channels: Array
) -> Table[Glance]:
    """A line that looks like no text loses evidence, but is still cut and scored."""
    backend, count = scene.backend, len(bands)
    longest = backend.xp.zeros((len(scene.images.shapes), 3 * _GROUPS), np.int64)
    seen, glances = backend.xp.empty(count, bool), backend.table(count, Glance)
    backend.run(_offer_line, count, proposals, bands, longest)
    backend.run(_choose_line, count, proposals, bands, longest, int(scene.given), seen)
    cells, neighbours = sample_middles(scene, bands, channels, seen)
    answers = backend.contrast.convolve(scene.fitted.glancer, cells, neighbours)[-1]
    backend.run(_note_answers, count, seen, answers, glances, proposals)
    return glances


def sample_middles(
    scene: Scene, bands: Table[Band], channels: Array, seen: Array
) -> tuple[Array, Array]:
    """The cells and neighbours of `TILES` tiles a line. Those of lines not `seen` are skipped."""
    backend, count = scene.backend, len(bands)
    ribbons, starts = backend.table(count, Ribbon), backend.xp.asarray(TILES * np.arange(count + 1))
    backend.run(_plan_ribbon, count, bands, seen, ribbons)
    return sample_ribbons(scene, bands, channels, ribbons, starts, TILES * count)


def _group_of(band: Row[Band]) -> Whole:
    place = (band[Band.x] + band[Band.y]) // PIXEL
    steep = abs(tilt(band[Band.angle])) > _STEEP
    return _GROUPS + place % (2 * _GROUPS) if steep else place % _GROUPS


def _key_of(band: Row[Band], row: Whole) -> Whole:
    return ranked(TILE * band[Band.length] // band[Band.height], row)


def _offer_line(row: Whole, proposals: Table[Proposal], bands: Table[Band], longest: Array) -> None:
    band = bands[row]
    if proposals[row, Proposal.evidence] >= _SURE:
        raise_to(longest[band[Band.image]], _group_of(band), _key_of(band, row))


def _choose_line(
    row: Whole,
    proposals: Table[Proposal],
    bands: Table[Band],
    longest: Array,
    every: Whole,
    seen: Array,
) -> None:
    band = bands[row]
    sent = longest[band[Band.image], _group_of(band)] == _key_of(band, row)
    seen[row] = sent or every != 0 or proposals[row, Proposal.evidence] < _SURE


def _plan_ribbon(row: Whole, bands: Table[Band], seen: Array, ribbons: Table[Ribbon]) -> None:
    ribbon = ribbons[row]
    ribbon[Ribbon.pitch] = max(bands[row, Band.height] // LOW_LINE, 1)
    ribbon[Ribbon.rows], ribbon[Ribbon.columns] = 1, TILES if seen[row] else 0


def _note_answers(
    row: Whole, seen: Array, answers: Array, glances: Table[Any], proposals: Table[Proposal]
) -> None:
    if not seen[row]:
        return
    own = glances[row]
    for column in range(len(own)):
        for tile in range(TILES * row, TILES * (row + 1)):
            own[column] += Whole(answers[tile, 0, 0, column]) * EVIDENCE // (UNIT * TILES)
    proposals[row, Proposal.evidence] += min(own[Glance.text], 0) // 2
    proposals[row, Proposal.square] = own[Glance.square]  # seen better from so near
