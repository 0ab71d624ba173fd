"""Fits a band to each track of joined beads, and picks those whose ink is worth cutting out.

A track may hold several lines, such as the cells of a table's row. Its ink will tell.
"""

from typing import NamedTuple

import numpy as np

from gputext.backends.columns import Picture
from gputext.layout.angles import DEGREE, ONE, cosine, turned
from gputext.layout.bands import PIXEL, Band, angle_at, area_of, bend, locate
from gputext.layout.fitting import fit
from gputext.methods.contrast.beads import Bead, Beads, Rivalry, evidence_in
from gputext.methods.contrast.chains import Chain, Chains
from gputext.methods.contrast.joins import Joins
from gputext.methods.contrast.measures import ChainMeasure, TrackMeasure
from gputext.methods.contrast.ribbons import Reading
from gputext.methods.contrast.scene import Scene, degrees_apart, pixel_at, plane_of
from gputext.tables import NONE, Array, Columns, Row, Table, Whole, clamp, percent, raise_to
from gputext.trees import EVIDENCE, weigh

_LOUDEST = 4 * EVIDENCE  # no bead has a louder vote
_SAMPLES = 12  # of a bead's colours
_LARGE = 64 * PIXEL  # a bead so high is sampled at a quarter of the size, and others at half
_COLOURED_BEADS = 16  # of a track that are sampled, at the most
_DOUBTFUL = EVIDENCE // 4  # the surety that is left to the least likely track of a crop
_ROW_BITS = 30


class Track(Columns):
    """The votes are the sums of its beads' evidence."""

    forward = "votes that it runs in its band's direction"
    standing = "votes that its characters stand upright in a column"
    leftward = "votes that it is read from the right"
    square = "votes that its characters fill squares"
    grey = "from its ink to its paper, in any unit"
    red_green = "the same"
    blue_yellow = "the same"
    stroke = "width, in 256ths of a pixel"
    evidence = "that it holds text"


class Tracks(NamedTuple):
    """Row `r` is the track whose first bead is `r`. `of_bead` is NONE for a beaten bead."""

    table: Table
    bands: Table
    measures: Table
    worthy: Array
    of_bead: Array


def find_tracks(scene: Scene, chains: Chains, beads: Beads, joins: Joins) -> Tracks:
    backend, pyramids, count = scene.backend, scene.pyramids, len(beads.table)
    of_bead = backend.join(joins.chosen)
    backend.run(_leave_out_beaten, count, beads.rivalries, of_bead)
    members = backend.group(of_bead, count)
    table, bands, measures = (backend.table(count, each) for each in (Track, Band, TrackMeasure))
    backend.run(
        _fit_track, count, *members, *beads, chains.table, chains.measures, table, bands, measures
    )
    worthy = backend.xp.zeros(count, bool)
    pixels = pyramids.pixels, pyramids.pictures, pyramids.planes
    trees = scene.fitted.trees["track"]
    backend.run(_judge_track, count, *members, *beads[1:3], *pixels, trees, table, measures, worthy)
    if scene.cropped:
        best = backend.xp.zeros((len(scene.images.shapes), 1), np.int64)
        backend.run(_offer_track, count, table, bands, measures, best)
        backend.run(_keep_best, count, bands, best, worthy)
    return Tracks(table, bands, measures, worthy, of_bead)


def _leave_out_beaten(row: Whole, rivalries: Table, of_bead: Array) -> None:
    if rivalries[row, Rivalry.beaten_by] != NONE:
        of_bead[row] = NONE


def _fit_track(
    row: Whole,
    rows: Array,
    starts: Array,
    readings: Array,
    beads: Table,
    shapes: Table,
    rivalries: Table,
    chains: Table,
    chain_measures: Table,
    tracks: Table,
    bands: Table,
    measures: Table,
) -> None:
    first, end = starts[row], starts[row + 1]
    if first == end:
        return
    track, band, own = tracks[row], bands[row], measures[row]
    fit(band, shapes, rows, (first, end))
    own[TrackMeasure.best_look] = beads[row, Bead.look]
    for index in range(first, end):
        bead, shape = beads[rows[index]], shapes[rows[index]]
        _add_votes(track, band, shape, readings[bead[Bead.place]])
        _add_bead(own, band, bead, shape, rivalries[rows[index]])
        _add_chain(own, chains[bead[Bead.chain]], chain_measures[bead[Bead.chain]])
    count = end - first
    for mean in range(TrackMeasure.looks, TrackMeasure.stroke + 1):
        own[mean] //= count
    track[Track.stroke] = own[TrackMeasure.stroke]
    own[TrackMeasure.stroke] = percent(track[Track.stroke], band[Band.height])
    own[TrackMeasure.beads], own[TrackMeasure.size] = count, band[Band.height] // PIXEL
    own[TrackMeasure.cover] = percent(own[TrackMeasure.cover], band[Band.length])
    own[TrackMeasure.aspect] = percent(band[Band.length], band[Band.height])
    own[TrackMeasure.bend] = abs(bend(band, band[Band.length])) // DEGREE
    own[TrackMeasure.slope] = degrees_apart(band[Band.angle], 0)
    own[TrackMeasure.upright] = abs(track[Track.forward]) // count
    own[TrackMeasure.square] = track[Track.square] // count


def _vote(reading: Row, column: Whole) -> Whole:
    return clamp(evidence_in(reading, column), -_LOUDEST, _LOUDEST)


def _add_votes(track: Row, band: Row, shape: Row, reading: Row) -> None:
    u, _ = locate(band, shape[Band.x], shape[Band.y])
    agreement = cosine(shape[Band.angle] - angle_at(band, u))
    track[Track.forward] += _vote(reading, Reading.forward) * agreement // ONE
    track[Track.standing] += _vote(reading, Reading.standing)
    track[Track.leftward] += _vote(reading, Reading.leftward)
    track[Track.square] += _vote(reading, Reading.square)


def _add_bead(own: Row, band: Row, bead: Row, shape: Row, rivalry: Row) -> None:
    own[TrackMeasure.best_look] = max(own[TrackMeasure.best_look], bead[Bead.look])
    own[TrackMeasure.cover] += shape[Band.length]
    own[TrackMeasure.looks] += bead[Bead.look]
    own[TrackMeasure.echoes] += 100 * rivalry[Rivalry.echoes]
    own[TrackMeasure.wobble] += percent(
        abs(shape[Band.height] - band[Band.height]), band[Band.height]
    )
    own[TrackMeasure.crossed] += rivalry[Rivalry.crossed]
    own[TrackMeasure.polarity] += abs(bead[Bead.dark])


def _add_chain(own: Row, chain: Row, measures: Row) -> None:
    own[TrackMeasure.chain] += chain[Chain.evidence]
    own[TrackMeasure.stroke] += chain[Chain.stroke]
    own[TrackMeasure.step] += chain[Chain.step]
    own[TrackMeasure.step_spread] += measures[ChainMeasure.step_spread]
    own[TrackMeasure.paper_spread] += measures[ChainMeasure.paper_spread]
    own[TrackMeasure.askew] += measures[ChainMeasure.askew]
    own[TrackMeasure.sharpness] += measures[ChainMeasure.sharpness]


def _judge_track(
    row: Whole,
    rows: Array,
    starts: Array,
    beads: Table,
    shapes: Table,
    pixels: Array,
    pictures: Table,
    planes: Table,
    trees: Array,
    tracks: Table,
    measures: Table,
    worthy: Array,
) -> None:
    first, end = starts[row], starts[row + 1]
    if first == end:
        return
    track, picture = tracks[row], pictures[shapes[row, Band.image]]
    for index in range(first, end, (end - first) // _COLOURED_BEADS + 1):
        _add_colours(track, beads[rows[index]], shapes[rows[index]], pixels, picture, planes)
    colour = abs(track[Track.red_green]) + abs(track[Track.blue_yellow])
    measures[row, TrackMeasure.colour] = percent(colour, colour + abs(track[Track.grey]))
    track[Track.evidence] = weigh(trees, measures[row])
    worthy[row] = track[Track.evidence] >= 0


def _add_colours(
    track: Row, bead: Row, shape: Row, pixels: Array, picture: Row, planes: Table
) -> None:
    """Add how each channel rises with the bead's own, from ink to paper."""
    vote = clamp(bead[Bead.dark], -_LOUDEST, _LOUDEST)
    if picture[Picture.channels] == 1:
        track[Track.grey] += vote
        return
    grey = plane_of(picture, 1 + np.int64(shape[Band.height] > _LARGE), 0)
    own = planes[grey + bead[Bead.channel]]
    dx, dy = turned(shape[Band.height] // _SAMPLES, 0, shape[Band.angle])
    for channel in range(3):
        plane = planes[grey + channel]
        values, references, products = np.int64(0), np.int64(0), np.int64(0)
        for sample in range(_SAMPLES):
            along, across = sample - _SAMPLES // 2, 3 * (sample % 3 - 1)
            x = shape[Band.x] + along * dx - across * dy
            y = shape[Band.y] + along * dy + across * dx
            value, reference = pixel_at(pixels, plane, x, y), pixel_at(pixels, own, x, y)
            values, references = values + value, references + reference
            products += value * reference
        track[Track.grey + channel] += (vote * (_SAMPLES * products - values * references)) >> 10


def _offer_track(row: Whole, tracks: Table, bands: Table, measures: Table, best: Table) -> None:
    """In a crop, the text is what covers most, if it looks at all like text."""
    band = bands[row]
    if measures[row, TrackMeasure.beads]:
        surety = clamp(tracks[row, Track.evidence], -_LOUDEST, _LOUDEST) + _LOUDEST
        merit = area_of(band) * (surety + _DOUBTFUL) // _DOUBTFUL
        raise_to(best[band[Band.image]], 0, (min(merit + 1, 1 << _ROW_BITS) << _ROW_BITS) | row)


def _keep_best(row: Whole, bands: Table, best: Table, worthy: Array) -> None:
    winner = best[bands[row, Band.image], 0]
    worthy[row] = winner > 0 and (winner & ((1 << _ROW_BITS) - 1)) == row
