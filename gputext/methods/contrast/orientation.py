"""Finds how each page is turned, and turns each of its tracks the right way up."""

from typing import NamedTuple

import numpy as np

from gputext.backends.columns import Picture
from gputext.layout.angles import DEGREE, HALF, ONE, QUARTER, RADIAN, cosine, tilt, wrapped
from gputext.layout.bands import PIXEL, Band, align, reverse
from gputext.layout.lines import Page, Script
from gputext.methods.contrast.measures import TrackMeasure
from gputext.methods.contrast.scene import EVEN, Scene
from gputext.methods.contrast.tracks import Track, Tracks
from gputext.tables import NONE, Array, Columns, Row, Table, Whole, add_to, clamp, copy_row, percent
from gputext.trees import EVIDENCE

WEIGHT = 16  # of a sure track that is as long as it is high

_WORD = 3  # heights of text that give a page a direction
_MOST_PRECISE = 32  # heights, past which a longer track says no more of its angle
_BINS = 36  # in half a turn
_FULL_VOICE = 2 * EVIDENCE  # so far above even odds, a track speaks for its page in full
_UPRIGHT_VOTES = 20 * EVIDENCE  # that a page is the right way up, before any bead has voted
# The same for each height of text, since an unfamiliar script may always vote a little wrongly.
_DOUBT = EVIDENCE * 9 // 8
_PAGE_VOTES = 16 * EVIDENCE  # that a track is written as its page is
# A page is level if its skew is so small, and moves the ends of its lines by so little.
_LEVEL, _DRIFT = DEGREE * 9 // 10, RADIAN // 6


class _Bin(Columns):
    """Sums over the tracks whose characters stand at about one angle, or upside down to that."""

    weight = "their lengths in heights, as far as they are sure"
    precision = "their weights times their lengths"
    offset = "their angles from the bin's middle, times their precision"
    forward = "votes that they are not upside down"
    standing = "the weight of those that are columns"


class Style(Columns):
    """Sums over a page's tracks."""

    length = "in heights"
    weight = "the same, as far as they are sure"
    height = "in pixels, times their weight"
    step = "grey levels, times their weight"
    leftward = "their weight, or minus that if they are read from the left"


class Rows(NamedTuple):
    """The worthy tracks alone, the right way up. `of_track` gives each track's row, or NONE."""

    tracks: Table
    bands: Table
    measures: Table
    scripts: Table
    pages: Table
    styles: Table
    of_track: Array


def orient(scene: Scene, tracks: Tracks) -> Rows:
    """One sync."""
    backend, images = scene.backend, len(scene.images.shapes)
    chosen = backend.chosen(tracks.worthy)
    rows = Rows(
        backend.table(len(chosen), Track),
        backend.table(len(chosen), Band),
        backend.table(len(chosen), TrackMeasure),
        backend.table(len(chosen), Script),
        backend.table(images, Page),
        backend.table(images, Style),
        backend.xp.full(len(tracks.table), NONE, np.int64),
    )
    bins = backend.xp.zeros((images, _BINS, len(_Bin)), np.int64)
    backend.run(
        _vote, len(chosen), chosen, *tracks[:3], *rows[:3], rows.of_track, bins, rows.styles
    )
    backend.run(_settle_page, images, bins, rows.styles, rows.pages)
    backend.run(_turn_track, len(chosen), rows.tracks, rows.bands, rows.scripts, rows.pages)
    if scene.cropped:
        one_char = int(scene.mode == "char")
        backend.run(
            _fill_crop, len(chosen), scene.pyramids.pictures, one_char, rows.bands, rows.scripts
        )
    return rows


def weight_of(track: Row, band: Row) -> Whole:
    """Its length in heights, times `WEIGHT`, as far as it is surely text."""
    surety = clamp(track[Track.evidence] - EVEN, 0, _FULL_VOICE)
    return WEIGHT * band[Band.length] * surety // (band[Band.height] * _FULL_VOICE)


def _is_column(track: Row, band: Row) -> bool:
    return track[Track.standing] > 0 and 2 * band[Band.length] > 3 * band[Band.height]


def _vote(
    row: Whole,
    chosen: Array,
    all_tracks: Table,
    all_bands: Table,
    all_measures: Table,
    tracks: Table,
    bands: Table,
    measures: Table,
    of_track: Array,
    bins: Array,
    styles: Table,
) -> None:
    track, band = tracks[row], bands[row]
    copy_row(all_tracks[chosen[row]], track)
    copy_row(all_bands[chosen[row]], band)
    copy_row(all_measures[chosen[row]], measures[row])
    of_track[chosen[row]] = row

    style, weight = styles[band[Band.image]], weight_of(track, band)
    add_to(style, Style.length, WEIGHT * band[Band.length] // band[Band.height])
    add_to(style, Style.weight, weight)
    add_to(style, Style.height, weight * band[Band.height] // PIXEL)
    add_to(style, Style.step, weight * measures[row, TrackMeasure.step])
    add_to(style, Style.leftward, weight if track[Track.leftward] > 0 else -weight)

    angle = band[Band.angle] - (QUARTER if _is_column(track, band) else 0)
    index = ((angle * _BINS + HALF // 2) // HALF) % _BINS
    own, off = bins[band[Band.image], index], angle - index * HALF // _BINS
    precision = weight * min(band[Band.length] // band[Band.height], _MOST_PRECISE)
    add_to(own, _Bin.weight, weight)
    add_to(own, _Bin.precision, precision)
    add_to(own, _Bin.offset, precision * tilt(off))
    add_to(
        own, _Bin.forward, track[Track.forward] * (1 if cosine(off) > 0 else -1) if weight else 0
    )
    add_to(own, _Bin.standing, weight if _is_column(track, band) else 0)


def _around(bins: Table, index: Whole, column: Whole) -> Whole:
    return (
        bins[(index - 1) % _BINS, column] + bins[index, column] + bins[(index + 1) % _BINS, column]
    )


def _settle_page(image: Whole, all_bins: Array, styles: Table, pages: Table) -> None:
    """A page has a main direction if over half of its text, and more than a word, lies in it."""
    bins, page, best = all_bins[image], pages[image], np.int64(0)
    page[Page.leftward] = np.int64(styles[image, Style.leftward] > 0)
    for index in range(_BINS):
        if (
            _around(bins, index, _Bin.weight) + bins[index, _Bin.weight]
            > _around(bins, best, _Bin.weight) + bins[best, _Bin.weight]
        ):
            best = np.int64(index)
    weight = _around(bins, best, _Bin.weight)
    if percent(weight, styles[image, Style.weight]) <= 50 or weight < _WORD * WEIGHT:
        return
    offset, forward = np.int64(0), np.int64(0)
    for index in range(best - 1, best + 2):
        own = bins[index % _BINS]
        offset += own[_Bin.offset] + (index - best) * HALF // _BINS * own[_Bin.precision]
        # Past either end of the bins, the same axis is named by its other direction.
        forward += own[_Bin.forward] if index == index % _BINS else -own[_Bin.forward]
    rotation = best * HALF // _BINS + offset // max(_around(bins, best, _Bin.precision), 1)
    upright = _UPRIGHT_VOTES + weight * _DOUBT // WEIGHT
    if forward + upright * cosine(rotation) // ONE < 0:
        rotation += HALF
    skew, aspect = tilt(2 * rotation) // 2, _around(bins, best, _Bin.precision) // weight
    level = min(_DRIFT // (aspect + 1), _LEVEL)
    page[Page.rotation] = wrapped(rotation - skew if abs(skew) < level else rotation)
    standing = 2 * _around(bins, best, _Bin.standing) > weight
    page[Page.flow] = page[Page.rotation] + (QUARTER if standing else 0)


def _turn_track(row: Whole, tracks: Table, bands: Table, scripts: Table, pages: Table) -> None:
    track, band, script = tracks[row], bands[row], scripts[row]
    page = pages[band[Band.image]]
    # The fewer beads a track has, the less they say of its direction.
    height, length = band[Band.height], band[Band.length]
    leeway = max(max(height // 4, height * 2 // 3 - length // 20), height - length // 3)
    align(band, page[Page.rotation], leeway)
    align(band, page[Page.rotation] + QUARTER, leeway // 2)
    align(band, 0, leeway // 2)
    upright = cosine(band[Band.angle] - page[Page.rotation])
    standing = _is_column(track, band) and 2 * abs(upright) < ONE
    expected = cosine(band[Band.angle] - page[Page.rotation] - QUARTER) if standing else upright
    votes = _PAGE_VOTES + 2 * _DOUBT * band[Band.length] // band[Band.height]
    if track[Track.forward] + votes * expected // ONE < 0:
        reverse(band)
    leftward = track[Track.leftward] + (votes if page[Page.leftward] else -votes) // 2
    script[Script.standing], script[Script.leftward] = np.int64(standing), np.int64(leftward > 0)
    script[Script.square] = np.int64(standing or track[Track.square] > 0)


def _fill_crop(row: Whole, pictures: Table, one_char: Whole, bands: Table, scripts: Table) -> None:
    """A crop's line runs from end to end, and its character may lie anywhere in it."""
    band = bands[row]
    width = PIXEL * pictures[band[Band.image], Picture.width]
    height = PIXEL * pictures[band[Band.image], Picture.height]
    if one_char:
        band[Band.x] = width // 2
        band[Band.y] = height // 2
        band[Band.angle] = 0
        band[Band.radius] = 0
        band[Band.length], band[Band.height], scripts[row, Script.standing] = width, height, 0
    elif band[Band.radius] == 0:
        across = max(band[Band.x], width - band[Band.x]) * abs(cosine(band[Band.angle]))
        down = max(band[Band.y], height - band[Band.y]) * abs(cosine(band[Band.angle] - QUARTER))
        band[Band.length] = 2 * (across + down) // ONE
