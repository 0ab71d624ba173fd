"""Links each letter to its neighbours on either side, whatever the line's direction."""

from typing import NamedTuple

import numpy as np

from gputext.layout.angles import direction, turned
from gputext.layout.bands import PIXEL, Band, distance, extents
from gputext.layout.search import Spot, nearest
from gputext.methods.contrast.letters import Letter, Letters
from gputext.methods.contrast.measures import LetterMeasure, LinkMeasure
from gputext.methods.contrast.scene import EVEN, Scene, degrees_apart
from gputext.tables import NONE, Array, Columns, Row, Table, Whole, add_to, clamp, likeness, percent
from gputext.trees import EVIDENCE

NEIGHBOURS = 4

_REACH = 2  # a letter's lengths within which it looks for others
_OPPOSITE = 60  # the least `_opposition` of a letter's two neighbours in a line
_SUREST = 3 * EVIDENCE  # no link has a louder vote on the page's direction


class Grain(Columns):
    """The sum of an image's links as vectors at twice their angle, so that opposite ones agree."""

    x = "evidence"
    y = "evidence"


class Links(NamedTuple):
    """Each letter's `neighbours`, the `measures` of each of those pairs, and the two `chosen`."""

    neighbours: Table
    measures: Array
    chosen: Table
    grain: Table


def link_letters(scene: Scene, letters: Letters) -> Links:
    backend, xp, count = scene.backend, scene.backend.xp, len(letters.table)
    spots = backend.table(count, Spot)
    backend.run(_spot_letter, count, letters.table, letters.bands, scene.least_evidence, spots)
    neighbours = nearest(backend, spots, NEIGHBOURS)
    measures = xp.empty((count, NEIGHBOURS, len(LinkMeasure)), np.int64)
    asked = xp.empty((count, NEIGHBOURS), bool)
    about = letters.table, letters.bands, letters.measures
    backend.run(_measure_links, count, neighbours, *about, measures, asked)
    pairs = measures.reshape(-1, len(LinkMeasure)), asked.reshape(-1)
    evidence = backend.weigh(scene.fitted.trees["link"], *pairs).reshape(count, NEIGHBOURS)
    wishes, chosen = xp.empty((2, count, 2), np.int64)
    backend.run(_wish, count, neighbours, evidence, letters.bands, wishes)
    grain = backend.table(len(scene.images.shapes), Grain)
    backend.run(_keep_mutual, count, neighbours, evidence, wishes, *about[:2], chosen, grain)
    return Links(neighbours, measures, chosen, grain)


def _spot_letter(row: Whole, letters: Table, bands: Table, least: Whole, spots: Table) -> None:
    letter, band, spot = letters[row], bands[row], spots[row]
    group, size = 2 * letter[Letter.plane] + letter[Letter.layer], band[Band.length]
    spot[Spot.group] = group if letter[Letter.evidence] >= least else NONE
    spot[Spot.x], spot[Spot.y] = band[Band.x], band[Band.y]
    spot[Spot.size], spot[Spot.least], spot[Spot.most] = size, size // 2, 2 * size
    spot[Spot.along], spot[Spot.across] = _REACH * size, _REACH * size


def _measure_links(
    row: Whole,
    neighbours: Table,
    letters: Table,
    bands: Table,
    looks: Table,
    measures: Array,
    asked: Array,
) -> None:
    others = neighbours[row]
    for slot in range(NEIGHBOURS):
        asked[row, slot] = others[slot] != NONE
        if others[slot] != NONE:
            _measure_places(measures[row, slot], bands, row, others, slot)
            _measure_likeness(measures[row, slot], letters, looks, row, others[slot])
            _note_opposites(measures[row], bands, row, others, slot)


def _note_opposites(measures: Table, bands: Table, row: Whole, others: Row, slot: Whole) -> None:
    """Compare a neighbour with each that came before it."""
    own = measures[slot]
    own[LinkMeasure.opposite] = -100
    for before in range(slot):
        theirs = measures[before]
        opposed = _opposition(bands[row], bands[others[slot]], bands[others[before]])
        own[LinkMeasure.opposite] = max(own[LinkMeasure.opposite], opposed)
        theirs[LinkMeasure.opposite] = max(theirs[LinkMeasure.opposite], opposed)


def _wish(row: Whole, neighbours: Table, evidence: Table, bands: Table, wishes: Table) -> None:
    """For the best neighbour, and for the best on the other side. Each is a slot, or NONE."""
    others, weights = neighbours[row], evidence[row]
    first, second = np.int64(NONE), np.int64(NONE)
    for slot in range(NEIGHBOURS):
        if weights[slot] >= 0 and (first == NONE or weights[slot] > weights[max(first, 0)]):
            first = np.int64(slot)
    for slot in range(NEIGHBOURS):
        if weights[slot] < 0:
            continue
        opposed = _opposition(bands[row], bands[others[first]], bands[others[slot]]) > _OPPOSITE
        if opposed and (second == NONE or weights[slot] > weights[max(second, 0)]):
            second = np.int64(slot)
    wishes[row, 0], wishes[row, 1] = first, second


def _opposition(own: Row, one: Row, other: Row) -> Whole:
    """Minus the cosine of the angle between two neighbours, in hundredths."""
    x, y = one[Band.x] - own[Band.x], one[Band.y] - own[Band.y]
    other_x, other_y = other[Band.x] - own[Band.x], other[Band.y] - own[Band.y]
    return percent(-(x * other_x + y * other_y), distance(x, y) * distance(other_x, other_y))


def _measure_places(own: Row, bands: Table, row: Whole, others: Row, slot: Whole) -> None:
    band, other, nearest_one = bands[row], bands[others[slot]], bands[others[0]]
    dx, dy = other[Band.x] - band[Band.x], other[Band.y] - band[Band.y]
    angle, apart = direction(dx, dy), distance(dx, dy)
    width, height = extents(band, angle)
    other_width, other_height = extents(other, angle)
    size = max(height, other_height)
    least = distance(nearest_one[Band.x] - band[Band.x], nearest_one[Band.y] - band[Band.y])
    own[LinkMeasure.rank], own[LinkMeasure.farther] = slot, percent(apart, least)
    own[LinkMeasure.distance] = percent(apart, size)
    own[LinkMeasure.gap] = percent(apart - (width + other_width) // 2, size)
    own[LinkMeasure.heights] = likeness(height, other_height)
    own[LinkMeasure.narrow] = percent(min(width, other_width), size)
    own[LinkMeasure.wide] = percent(max(width, other_width), size)
    own[LinkMeasure.slope], own[LinkMeasure.size] = degrees_apart(angle, 0), size


def _measure_likeness(own: Row, letters: Table, looks: Table, row: Whole, other: Whole) -> None:
    one, two = looks[row], looks[other]
    step = max(one[LetterMeasure.step], two[LetterMeasure.step])
    own[LinkMeasure.size] = (4 * own[LinkMeasure.size] // PIXEL) >> one[LetterMeasure.level]
    own[LinkMeasure.strokes] = likeness(one[LetterMeasure.stroke], two[LetterMeasure.stroke])
    own[LinkMeasure.steps] = likeness(one[LetterMeasure.step], two[LetterMeasure.step])
    own[LinkMeasure.inks] = percent(abs(one[LetterMeasure.ink] - two[LetterMeasure.ink]), step)
    own[LinkMeasure.weaker] = min(letters[row, Letter.evidence], letters[other, Letter.evidence])
    own[LinkMeasure.stronger] = max(letters[row, Letter.evidence], letters[other, Letter.evidence])


def _wishes_for(wishes: Row, others: Row, row: Whole) -> bool:
    first = wishes[0] != NONE and others[max(wishes[0], 0)] == row
    return first or (wishes[1] != NONE and others[max(wishes[1], 0)] == row)


def _keep_mutual(
    row: Whole,
    neighbours: Table,
    evidence: Table,
    wishes: Table,
    letters: Table,
    bands: Table,
    chosen: Table,
    grain: Table,
) -> None:
    for side in range(2):
        slot = wishes[row, side]
        chosen[row, side] = NONE
        if slot == NONE:
            continue
        other = neighbours[row, slot]
        if _wishes_for(wishes[other], neighbours[other], row):
            chosen[row, side] = other
            band = bands[row]
            angle = direction(
                bands[other, Band.x] - band[Band.x], bands[other, Band.y] - band[Band.y]
            )
            likeliest = min(letters[row, Letter.evidence] - EVEN, evidence[row, slot])
            x, y = turned(clamp(likeliest, 0, _SUREST), 0, 2 * angle)
            add_to(grain[band[Band.image]], Grain.x, x)
            add_to(grain[band[Band.image]], Grain.y, y)
