"""Scores each line by its ink, its neighbours and its page, and each page by its lines."""

from typing import NamedTuple

import numpy as np

from gputext.backends.columns import Picture
from gputext.layout.bands import PIXEL, Band, crop, locate
from gputext.layout.glyphs import Glyph, Glyphs, Part, first_at_least, key_along
from gputext.layout.lines import Line, Page, cut
from gputext.layout.search import Spot, nearest
from gputext.methods.contrast.claims import Claims, Share
from gputext.methods.contrast.measures import LineMeasure, PageMeasure, TrackMeasure
from gputext.methods.contrast.orientation import WEIGHT, Rows, Style, weight_of
from gputext.methods.contrast.parts import Litter, Parts, specks_along
from gputext.methods.contrast.profiles import Glance, Profiles, glance_at
from gputext.methods.contrast.scene import Scene, degrees_apart
from gputext.methods.contrast.strips import FINE, Cuts, Grid
from gputext.methods.contrast.tracks import Track
from gputext.tables import NONE, Array, Row, Table, Whole, add_to, percent, raise_to
from gputext.trees import EVIDENCE, chance, weigh

_NEIGHBOURS = 6
_REACH = 4  # heights around a line in which others speak for it or against it
_NO_LINE = -EVIDENCE  # below the evidence of any track that was cut out


class Scores(NamedTuple):
    """All lines, their bands and measures, whether each is `kept`, and the pages' measures."""

    lines: Table
    bands: Table
    measures: Table
    kept: Array
    page_measures: Table


def score_lines(
    scene: Scene,
    rows: Rows,
    cuts: Cuts,
    profiles: Profiles,
    parts: Parts,
    claims: Claims,
    glyphs: Glyphs,
    min_score: int,
) -> Scores:
    """One sync."""
    backend, run, images = scene.backend, scene.backend.run, len(rows.pages)
    lines = cut(backend, glyphs, rows.scripts)
    count, fitted = len(lines), scene.fitted
    bands, measures, spots = (backend.table(count, each) for each in (Band, LineMeasure, Spot))
    run(_measure_look, count, lines, *rows[:3], *profiles, bands, measures, spots)
    strips = cuts.table, cuts.grids, cuts.contrasts, parts.litter, claims.shares
    run(_measure_ink, count, lines, glyphs.table, glyphs.order, parts.evidence, *strips, measures)
    around = nearest(backend, spots, _NEIGHBOURS), rows.pages, rows.styles, scene.pyramids.pictures
    kept, page_measures = backend.xp.empty(count, bool), backend.table(images, PageMeasure)
    judging = fitted.trees["line"], fitted.chances, 0 if scene.cropped else min_score
    run(
        _score_line,
        count,
        lines,
        bands,
        *rows[:3],
        *around,
        *judging,
        measures,
        kept,
        page_measures,
    )
    run(_score_page, images, page_measures, fitted.trees["page"], fitted.chances, rows.pages)
    return Scores(lines, bands, measures, kept, page_measures)


def _measure_look(
    row: Whole,
    lines: Table,
    tracks: Table,
    track_bands: Table,
    track_measures: Table,
    glances: Table,
    keys: Array,
    order: Array,
    bands: Table,
    measures: Table,
    spots: Table,
) -> None:
    line, band, own, spot = lines[row], bands[row], measures[row], spots[row]
    strip, start, end = line[Part.band], line[Part.u0], line[Part.u1]
    whole, known = track_bands[strip], track_measures[strip]
    crop(whole, start, end, line[Part.v0], line[Part.v1], band)
    size = max(band[Band.height], PIXEL)
    spot[Spot.group], spot[Spot.x], spot[Spot.y] = band[Band.image], band[Band.x], band[Band.y]
    spot[Spot.size], spot[Spot.least], spot[Spot.most] = size, size // 3, 3 * size
    spot[Spot.angle], spot[Spot.across] = band[Band.angle], _REACH * size
    spot[Spot.along] = min(band[Band.length] // 2, 2 * _REACH * size) + _REACH * size

    look = glances[glance_at(glances, keys, order, strip, (start + end) >> 1), Glance.look]
    looks, best, count, covered = look, look, np.int64(1), np.int64(0)
    first = first_at_least(keys, order, key_along(strip, start))
    for index in range(first, first_at_least(keys, order, key_along(strip, end))):
        glance = glances[order[index]]
        looks, best = looks + glance[Glance.look], max(best, glance[Glance.look])
        count, covered = count + 1, covered + glance[Glance.length]
    own[LineMeasure.looks], own[LineMeasure.best_look] = looks // count, best
    own[LineMeasure.cover] = percent(covered, end - start)
    own[LineMeasure.track] = tracks[strip, Track.evidence]
    own[LineMeasure.size], own[LineMeasure.fit] = size // PIXEL, percent(size, whole[Band.height])
    own[LineMeasure.aspect] = percent(band[Band.length], size)
    own[LineMeasure.share_of_track] = percent(end - start, whole[Band.length])
    own[LineMeasure.slope] = degrees_apart(band[Band.angle], 0)
    own[LineMeasure.echoes] = known[TrackMeasure.echoes]
    own[LineMeasure.chain] = known[TrackMeasure.chain]
    own[LineMeasure.upright] = known[TrackMeasure.upright]
    own[LineMeasure.colour] = known[TrackMeasure.colour]
    own[LineMeasure.step_spread] = known[TrackMeasure.step_spread]
    own[LineMeasure.paper_spread] = known[TrackMeasure.paper_spread]
    own[LineMeasure.polarity] = known[TrackMeasure.polarity]
    own[LineMeasure.sharpness] = known[TrackMeasure.sharpness]


def _measure_ink(
    row: Whole,
    lines: Table,
    glyphs: Table,
    order: Array,
    evidence: Array,
    strips: Table,
    grids: Table,
    contrasts: Array,
    litter: Table,
    shares: Table,
    measures: Table,
) -> None:
    line, own = lines[row], measures[row]
    strip, count = line[Part.band], line[Line.end] - line[Line.first]
    widths, heights, pieces, belonging = np.int64(0), np.int64(0), np.int64(0), np.int64(0)
    widest = np.int64(0)
    for index in range(line[Line.first], line[Line.end]):
        glyph = glyphs[index]
        if index > line[Line.first]:
            widest = max(widest, glyph[Glyph.gap])
        widths += glyph[Part.u1] - glyph[Part.u0]
        heights += glyph[Part.v1] - glyph[Part.v0]
        pieces += glyph[Glyph.parts]
        for at in range(glyph[Glyph.first], glyph[Glyph.first] + glyph[Glyph.parts]):
            belonging += evidence[order[at]]
    height, pitch = line[Part.v1] - line[Part.v0], grids[strip, Grid.pitch] * PIXEL // FINE
    own[LineMeasure.glyphs], own[LineMeasure.pieces] = count, percent(pieces, count)
    own[LineMeasure.glyph_width] = percent(widths, count * height)
    own[LineMeasure.glyph_height] = percent(heights, count * height)
    own[LineMeasure.fill] = percent(line[Part.area], (widths // pitch) * (height // pitch))
    own[LineMeasure.stacking] = percent(line[Part.tops], widths // pitch)
    own[LineMeasure.belonging], own[LineMeasure.contrast] = belonging // pieces, contrasts[strip]
    own[LineMeasure.accepted] = percent(shares[strip, Share.claimed], litter[strip, Litter.core])
    own[LineMeasure.unshared] = percent(shares[strip, Share.won], shares[strip, Share.claimed])
    own[LineMeasure.lost] = percent(shares[strip, Share.lost], shares[strip, Share.parts])
    own[LineMeasure.stroke] = percent(line[Part.area] * pitch, 2 * line[Part.tops] * height)
    own[LineMeasure.widest_gap] = percent(widest, height)
    own[LineMeasure.specks] = specks_along(litter[strip], strips[strip], grids[strip, Grid.size])
    own[LineMeasure.spill] = percent(litter[strip, Litter.margin], litter[strip, Litter.core])


def _score_line(
    row: Whole,
    lines: Table,
    bands: Table,
    tracks: Table,
    track_bands: Table,
    track_measures: Table,
    neighbours: Table,
    pages: Table,
    styles: Table,
    pictures: Table,
    trees: Array,
    chances: Array,
    min_score: Whole,
    measures: Table,
    kept: Array,
    page_measures: Table,
) -> None:
    line, band, own = lines[row], bands[row], measures[row]
    image, strip = band[Band.image], line[Part.band]
    _measure_neighbours(own, band, neighbours[row], lines, bands, tracks)
    style, picture = styles[image], pictures[image]
    own[LineMeasure.askew] = degrees_apart(band[Band.angle], pages[image, Page.flow])
    own[LineMeasure.page_text] = (
        style[Style.weight] - weight_of(tracks[strip], track_bands[strip])
    ) // WEIGHT
    own[LineMeasure.page_tracks] = style[Style.length] // WEIGHT
    own[LineMeasure.of_image] = percent(own[LineMeasure.size], picture[Picture.height])
    own[LineMeasure.page_share] = percent(style[Style.weight], style[Style.length])
    own[LineMeasure.usual_size] = percent(
        own[LineMeasure.size] * style[Style.weight], style[Style.height]
    )
    step = track_measures[strip, TrackMeasure.step]
    own[LineMeasure.usual_step] = percent(step * style[Style.weight], style[Style.step])
    room = min(picture[Picture.width] - line[Part.x1], picture[Picture.height] - line[Part.y1])
    own[LineMeasure.rim] = np.int64(min(min(line[Part.x0], line[Part.y0]), room) == 0)

    line[Line.score] = chance(chances, weigh(trees, own))
    kept[row] = line[Line.score] >= min_score
    raise_to(page_measures[image], PageMeasure.best, line[Line.score])
    add_to(page_measures[image], PageMeasure.total, line[Line.score])


def _measure_neighbours(
    own: Row, band: Row, others: Row, lines: Table, bands: Table, tracks: Table
) -> None:
    own[LineMeasure.best_neighbour], own[LineMeasure.inside] = _NO_LINE, _NO_LINE
    for slot in range(_NEIGHBOURS):
        if others[slot] == NONE:
            return
        other = bands[others[slot]]
        evidence = tracks[lines[others[slot], Part.band], Track.evidence]
        if _lies_in(band, other) or _lies_in(other, band):
            own[LineMeasure.inside] = max(own[LineMeasure.inside], evidence)
        elif 2 * min(band[Band.height], other[Band.height]) > max(
            band[Band.height], other[Band.height]
        ):
            own[LineMeasure.neighbours] += 1
            own[LineMeasure.best_neighbour] = max(own[LineMeasure.best_neighbour], evidence)


def _lies_in(band: Row, other: Row) -> bool:
    u, v = locate(other, band[Band.x], band[Band.y])
    return 2 * abs(u) < other[Band.length] and 2 * abs(v) < other[Band.height]


def _score_page(image: Whole, measures: Table, trees: Array, chances: Array, pages: Table) -> None:
    if measures[image, PageMeasure.best]:
        pages[image, Page.score] = chance(chances, weigh(trees, measures[image]))
