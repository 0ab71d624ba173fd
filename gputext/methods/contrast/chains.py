"""Fits a band to each chain of linked letters, and picks those that are worth a closer look."""

from typing import NamedTuple

import numpy as np

from gputext.backends.columns import DARK, Plane
from gputext.layout.angles import DEGREE, direction
from gputext.layout.bands import PIXEL, Band, align, angle_at, bend, distance, extents, place
from gputext.layout.fitting import fit
from gputext.methods.contrast.letters import Letter, Letters
from gputext.methods.contrast.links import Grain, Links
from gputext.methods.contrast.measures import ChainMeasure, LetterMeasure
from gputext.methods.contrast.scene import Scene, degrees_apart, pixel_at
from gputext.tables import Array, Columns, Row, Span, Table, Whole, copy_row, percent
from gputext.trees import EVIDENCE

_LEVEL_VOTES = 24 * EVIDENCE  # a page is level until a few sure links say otherwise
_CROSSWISE = 30  # degrees from the page's direction, past which a chain may be a table's column
_LEAST_HEIGHT = 4 * PIXEL
_BAR = 3  # heights in its length, past which a region may be an l that stands across its line
_FLATTEST = 75  # hundredths of its length that a letter's line is taken to be high, at the least
_MARGIN = 75  # hundredths of a height from a chain's middle, where its clutter is sampled
_MARGIN_SAMPLES = 6


class Chain(Columns):
    """The means are over its letters, of which large ones count more."""

    plane = "row of its plane"
    layer = "DARK or LIGHT"
    ink = "grey levels, inverted if it is light"
    step = "from its ink to its paper, in grey levels"
    stroke = "width, in 256ths of a pixel of the input"
    evidence = "that it lies on a line of text"
    spanned = "1 more than the row of a sure chain that spans it, or 0"
    need = "evidence that it adds something to the other chains"


class Chains(NamedTuple):
    """Row `r` is the chain whose first letter is `r`. As many rows more hold letters on their own.

    Rows that hold nothing have no members. `of_letter` gives each letter's chain.
    """

    table: Table
    bands: Table
    measures: Table
    worthy: Array
    of_letter: Array


def find_chains(scene: Scene, letters: Letters, links: Links) -> Chains:
    backend, count = scene.backend, len(letters.table)
    of_letter = backend.join(links.chosen)
    rows, starts = backend.group(of_letter, count)
    table, bands, measures = (
        backend.table(2 * count, each) for each in (Chain, Band, ChainMeasure)
    )
    spans, worthy = backend.xp.zeros((2 * count, 2), np.int64), backend.xp.zeros(2 * count, bool)
    members = letters.table, letters.bands, rows
    backend.run(
        _fit_chain, count, *members, starts, links.grain, scene.least_evidence, bands, spans
    )
    backend.run(_take_out, count, letters.bands, rows, of_letter, links.grain, bands, spans)
    pixels = scene.pyramids.pixels, scene.pyramids.planes
    about = letters.measures, links.grain, *pixels
    backend.run(_measure_chain, 2 * count, spans, *members, *about, table, bands, measures, worthy)
    chains = Chains(table, bands, measures, worthy, of_letter)
    judge_chains(scene, chains, "chain", measures, worthy, Chain.evidence)
    return chains


def judge_chains(
    scene: Scene, chains: Chains, decision: str, measures: Table, asked: Array, column: Chain
) -> None:
    """Note a decision's evidence in a column. An `asked` chain stays worthy if that is enough."""
    backend, least = scene.backend, scene.least_evidence
    evidence = backend.weigh(scene.fitted.trees[decision], measures, asked)
    outputs = int(column), chains.table, chains.worthy
    backend.run(_judge_chain, len(asked), asked, evidence, least, *outputs)


def _page_direction(grain: Row) -> Whole:
    return direction(grain[Grain.x] + _LEVEL_VOTES, grain[Grain.y]) >> 1


def _lay_along(band: Row, angle: Whole) -> None:
    length, height = extents(band, angle)
    band[Band.angle], band[Band.length], band[Band.height] = angle, length, height


def _fit_chain(
    row: Whole,
    letters: Table,
    shapes: Table,
    rows: Array,
    starts: Array,
    grain: Table,
    least: Whole,
    bands: Table,
    spans: Table,
) -> None:
    first, end = starts[row], starts[row + 1]
    if first == end or letters[row, Letter.evidence] < least:
        return
    band = bands[row]
    fit(band, shapes, rows, (first, end))
    page = _page_direction(grain[band[Band.image]])
    # A letter or two say little about their line's direction.
    if end - first == 1 and band[Band.length] < 2 * band[Band.height]:
        _lay_along(band, page)
    align(band, 0, band[Band.height] // 2)
    align(band, page, band[Band.height] // 2)
    spans[row, 0], spans[row, 1] = first, end


def _take_out(
    at: Whole,
    shapes: Table,
    rows: Array,
    of_letter: Array,
    grain: Table,
    bands: Table,
    spans: Table,
) -> None:
    """Try a letter alone in the page's direction, if its chain lies across that or is a bar."""
    letter = rows[at]
    chain, own = of_letter[letter], len(rows) + letter
    members = spans[chain, 1] - spans[chain, 0]
    page = _page_direction(grain[shapes[letter, Band.image]])
    is_bar = members == 1 and shapes[letter, Band.length] > _BAR * shapes[letter, Band.height]
    if members and (is_bar or degrees_apart(bands[chain, Band.angle], page) > _CROSSWISE):
        band = bands[own]
        copy_row(shapes[letter], band)
        _lay_along(band, page)
        band[Band.height] = max(band[Band.height], band[Band.length] * _FLATTEST // 100)
        spans[own, 0], spans[own, 1] = at, at + 1


def _measure_chain(
    row: Whole,
    spans: Table,
    letters: Table,
    shapes: Table,
    rows: Array,
    looks: Table,
    grain: Table,
    pixels: Array,
    planes: Table,
    chains: Table,
    bands: Table,
    measures: Table,
    worthy: Array,
) -> None:
    first, end = spans[row, 0], spans[row, 1]
    if first == end:
        return
    chain, band, own = chains[row], bands[row], measures[row]
    chain[Chain.plane] = letters[rows[first], Letter.plane]
    chain[Chain.layer] = letters[rows[first], Letter.layer]
    plane = planes[chain[Chain.plane]]
    band[Band.height] = max(band[Band.height], _LEAST_HEIGHT)
    own[ChainMeasure.taken_out] = row // len(rows)
    _measure_band(own, band, plane, grain[band[Band.image]])
    _measure_members(own, chain, band, letters, shapes, looks, rows, (first, end))
    above = _clutter(chain, band, pixels, plane, -band[Band.height] * _MARGIN // 100)
    below = _clutter(chain, band, pixels, plane, band[Band.height] * _MARGIN // 100)
    own[ChainMeasure.calm_margin] = min(above, below)
    own[ChainMeasure.busy_margin] = max(above, below)
    worthy[row] = True


def _judge_chain(
    row: Whole,
    asked: Array,
    evidence: Array,
    least: Whole,
    column: Whole,
    chains: Table,
    worthy: Array,
) -> None:
    if asked[row]:
        chains[row, column], worthy[row] = evidence[row], evidence[row] >= least


def _measure_band(own: Row, band: Row, plane: Row, grain: Row) -> None:
    own[ChainMeasure.level] = plane[Plane.level]
    own[ChainMeasure.colour] = min(plane[Plane.channel], 1)
    own[ChainMeasure.size] = (4 * band[Band.height] // PIXEL) >> plane[Plane.level]
    own[ChainMeasure.aspect] = percent(band[Band.length], band[Band.height])
    own[ChainMeasure.bend] = abs(bend(band, band[Band.length])) // DEGREE
    own[ChainMeasure.slope] = degrees_apart(band[Band.angle], 0)
    own[ChainMeasure.askew] = degrees_apart(band[Band.angle], _page_direction(grain))
    own[ChainMeasure.page] = distance(grain[Grain.x], grain[Grain.y]) // EVIDENCE


def _measure_members(
    own: Row,
    chain: Row,
    band: Row,
    letters: Table,
    shapes: Table,
    looks: Table,
    rows: Array,
    span: Span,
) -> None:
    weights, ink, stroke = np.int64(0), np.int64(0), np.int64(0)
    own[ChainMeasure.best_letter] = letters[rows[span[0]], Letter.evidence]
    for index in range(span[0], span[1]):
        look, evidence = looks[rows[index]], letters[rows[index], Letter.evidence]
        along, across = extents(shapes[rows[index]], angle_at(band, 0))
        weight = look[LetterMeasure.length]
        weights, ink = weights + weight, ink + weight * look[LetterMeasure.ink]
        stroke += weight * look[LetterMeasure.stroke]
        own[ChainMeasure.cover] += along
        own[ChainMeasure.best_letter] = max(own[ChainMeasure.best_letter], evidence)
        own[ChainMeasure.letters] += weight * evidence
        own[ChainMeasure.fullness] += weight * percent(across, band[Band.height])
        own[ChainMeasure.winding] += weight * look[LetterMeasure.winding]
        own[ChainMeasure.step] += weight * look[LetterMeasure.step]
        own[ChainMeasure.step_spread] += weight * look[LetterMeasure.step_spread]
        own[ChainMeasure.sharpness] += weight * look[LetterMeasure.sharpness]
        own[ChainMeasure.paper_spread] += weight * look[LetterMeasure.paper_spread]
    for mean in range(ChainMeasure.letters, ChainMeasure.paper_spread + 1):
        own[mean] //= weights
    chain[Chain.ink], chain[Chain.step] = ink // weights, max(own[ChainMeasure.step], 1)
    chain[Chain.stroke] = (PIXEL * stroke // (16 * weights)) << own[ChainMeasure.level]
    own[ChainMeasure.members] = span[1] - span[0]
    own[ChainMeasure.cover] = percent(own[ChainMeasure.cover], band[Band.length])
    own[ChainMeasure.stroke] = percent(chain[Chain.stroke], band[Band.height])


def _clutter(chain: Row, band: Row, pixels: Array, plane: Row, v: Whole) -> Whole:
    """How far a row beside the chain is from its paper, in hundredths of its step."""
    flip, total = 0 if chain[Chain.layer] == DARK else 255, np.int64(0)
    for sample in range(_MARGIN_SAMPLES):
        u = band[Band.length] * (2 * sample + 1 - _MARGIN_SAMPLES) // (2 * _MARGIN_SAMPLES - 2)
        x, y = place(band, u, v)
        off = (pixel_at(pixels, plane, x, y) ^ flip) - chain[Chain.ink] - chain[Chain.step]
        total += min(abs(off), chain[Chain.step])
    return percent(total, _MARGIN_SAMPLES * chain[Chain.step])
