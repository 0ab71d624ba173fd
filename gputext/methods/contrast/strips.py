"""Cuts a strip along each track at full size, in the mix of colours that shows its ink best."""

from typing import NamedTuple

import numpy as np

from gputext.backends.columns import FINE_BITS, Column, Strip
from gputext.backends.protocol import Labels, Strips
from gputext.layout.angles import ONE, QUARTER, RADIAN, cosine, sine, tilt, turned
from gputext.layout.bands import PIXEL, PIXEL_BITS, Band, bend, locate
from gputext.methods.contrast.measures import InkShare, TrackMeasure
from gputext.methods.contrast.orientation import Rows
from gputext.methods.contrast.scene import SURE, Scene
from gputext.methods.contrast.tracks import Track
from gputext.tables import Array, Columns, Row, Table, Whole, clamp, owner, percent, ratio

FINE = 1 << FINE_BITS

# In hundredths of a track's height.
# A strip reaches past each end for signs, and above and below for marks and tails. It reaches
# less far where it would find more clutter than text.
_CLEAN_REACH, _SURE_REACH, _UNSURE_REACH = 300, 130, 70
_SURE_MARGIN, _UNSURE_MARGIN = 55, 30
_SLACK = 8  # by which the text may be taller than the network said
_RULE_LENGTH = 200

# Colour counts from where its contrast is so many hundredths of the grey's, and at most so much.
_LEAST_COLOUR, _MOST_COLOUR = 40, 150
_CLEAN = 25  # the spread of the paper, in thousandths, under which it is clean
# Pixels of height. At twice that, uneven ink is no longer just the blur of thin strokes.
_SMALL = 12
_UNEVEN = 60  # the spread of the step, in thousandths, from which ink is wholly uneven
_FINER = FINE_BITS - PIXEL_BITS


class Grid(Columns):
    """Where a strip's pixels lie in its band. They are so close that they miss no pixel."""

    u = "of its left edge"
    v = "of its top edge"
    pitch = "from one pixel to the next, in 65,536ths of a pixel of the image"
    size = "the band's height in the strip's pixels"


class Cuts(NamedTuple):
    """The strips, each one's contrast, and their parts as `regions` and as `inks`."""

    table: Table
    grids: Table
    columns: Table
    strips: Strips
    contrasts: Array
    labels: Labels
    regions: Table
    inks: Table


def cut_strips(scene: Scene, rows: Rows, ink_threshold: int) -> Cuts:
    """Two syncs."""
    backend, count = scene.backend, len(rows.bands)
    table, grids = backend.table(count, Strip), backend.table(count, Grid)
    sizes = backend.xp.empty((2, count), np.int64)
    shading = scene.fitted.ink_shares, ink_threshold
    backend.run(
        _plan_strip, count, rows.bands, rows.tracks, rows.measures, *shading, table, grids, sizes
    )
    starts, (on_host,) = backend.starts(sizes[0]), backend.download([sizes])
    columns = backend.xp.empty((int(on_host[0].sum()), len(Column)), np.int64)
    backend.run(_place_column, len(columns), starts, rows.bands, grids, table, columns)
    strips, layers, contrasts = backend.contrast.cut_strips(scene.images, table, on_host.T, columns)
    labels, regions = backend.label(layers)
    inks = backend.contrast.measure_parts(strips, labels, len(regions))
    return Cuts(table, grids, columns, strips, contrasts, labels, regions, inks)


def in_band(grid: Row, column: Whole, row: Whole) -> tuple[Whole, Whole]:
    """The band's u and v of a strip's pixel's corner."""
    pitch = grid[Grid.pitch]
    return grid[Grid.u] + ((column * pitch) >> _FINER), grid[Grid.v] + ((row * pitch) >> _FINER)


def _plan_strip(
    row: Whole,
    bands: Table,
    tracks: Table,
    measures: Table,
    shares: Array,
    ink_threshold: Whole,
    strips: Table,
    grids: Table,
    sizes: Table,
) -> None:
    strip, grid = strips[row], grids[row]
    sure, clean = (
        tracks[row, Track.evidence] >= SURE,
        measures[row, TrackMeasure.paper_spread] < _CLEAN,
    )
    reach = (_CLEAN_REACH if clean else _SURE_REACH) if sure else _UNSURE_REACH
    _lay_out(strip, grid, bands[row], reach, _SURE_MARGIN if sure else _UNSURE_MARGIN)
    _choose_colours(strip, tracks[row])
    stroke = (tracks[row, Track.stroke] << _FINER) // (grid[Grid.pitch] // 16)
    _choose_shading(strip, grid[Grid.size], stroke, measures[row], shares, ink_threshold)
    sizes[0, row], sizes[1, row] = strip[Strip.width], strip[Strip.height]


def _pitch(band: Row) -> Whole:
    """A square of pixels holds a turned one of this side, so a grid so fine has a point in each."""
    angle, radius = band[Band.angle], abs(band[Band.radius])
    swing = abs(bend(band, band[Band.length] // 2 + 2 * band[Band.height]))
    off_axis = min(abs(tilt(2 * angle)) // 2 + swing, QUARTER // 2)
    if off_axis == 0:
        return np.int64(FINE)
    pitch = FINE * ONE // (cosine(off_axis) + sine(off_axis)) - 1
    return pitch * radius // (radius + 2 * band[Band.height]) if radius else pitch


def _lay_out(strip: Row, grid: Row, band: Row, along: Whole, across: Whole) -> None:
    pitch = _pitch(band)
    size = max((band[Band.height] << _FINER) // pitch, 1)
    length = max((band[Band.length] << _FINER) // pitch, 1)
    reach = size * along // 100 + 2
    margin = size * across // 100 + 2
    slack = size * _SLACK // 100 + 1
    strip[Strip.image] = band[Band.image]
    strip[Strip.level] = np.int64(band[Band.angle] == 0 and band[Band.radius] == 0)
    strip[Strip.width], strip[Strip.height] = length + 2 * reach, size + 2 * margin
    strip[Strip.start], strip[Strip.end] = reach, reach + length
    strip[Strip.core0], strip[Strip.core1] = margin - slack, margin + size + slack
    grid[Grid.pitch], grid[Grid.size] = pitch, size
    grid[Grid.u] = -((strip[Strip.width] * pitch) >> (_FINER + 1))
    grid[Grid.v] = -((strip[Strip.height] * pitch) >> (_FINER + 1))
    if pitch == FINE:  # along an axis, the strip's pixels are the image's own
        u, v = locate(band, 0, 0)
        grid[Grid.u] -= (grid[Grid.u] - u + PIXEL // 2) % PIXEL - PIXEL // 2
        grid[Grid.v] -= (grid[Grid.v] - v + PIXEL // 2) % PIXEL - PIXEL // 2


def _choose_colours(strip: Row, track: Row) -> None:
    """Files keep colour more coarsely than brightness, so it counts only as far as it is needed."""
    grey, red, blue = track[Track.grey], track[Track.red_green], track[Track.blue_yellow]
    need = clamp(percent(abs(red) + abs(blue), abs(grey)) - _LEAST_COLOUR, 0, _MOST_COLOUR)
    grey, red, blue = 100 * (grey | 1), need * red, need * blue
    # The channels are mixes of red, green and blue themselves; see `ContrastPixels.pyramids`.
    r = 77 * grey + 128 * red - 64 * blue
    g = 150 * grey - 128 * red - 64 * blue
    b = 29 * grey + 128 * blue
    total = abs(r) + abs(g) + abs(b)
    for colour in range(3):
        weight = r if colour == 0 else (g if colour == 1 else b)
        share = (ratio(abs(weight), total, 512) + 1) // 2
        strip[Strip.red + colour] = share if weight > 0 else -share
        strip[Strip.offset] += 0 if weight > 0 else 255 * share
    strip[Strip.offset] += 128


def _choose_shading(
    strip: Row, size: Whole, stroke: Whole, measures: Row, shares: Array, ink_threshold: Whole
) -> None:
    """`stroke` is in sixteenths of the strip's pixels."""
    # The paper's window must be wider than any stroke, and narrower than a panel's edge.
    strip[Strip.paper_radius] = clamp(stroke * 3 // 32 + 1, size // 4, size * 2 // 3 + 1)
    strip[Strip.ink_radius] = ((size * shares[InkShare.window]) >> 8) + 1
    strip[Strip.letter_radius] = size // 2 + 1
    strip[Strip.near_share] = shares[InkShare.near]
    strip[Strip.least_share] = shares[InkShare.least]
    # Real ink is uneven, and is seen to end nearer the paper than halfway from its darkest.
    fall = shares[InkShare.uneven] * min(measures[TrackMeasure.step_spread], _UNEVEN) // _UNEVEN
    fall = fall * clamp(size - _SMALL, 0, _SMALL) // _SMALL
    strip[Strip.threshold] = max(ink_threshold * (256 - fall) // 1000, 1)
    strip[Strip.rule_length] = size * _RULE_LENGTH // 100 + 4


def _place_column(
    row: Whole, starts: Array, bands: Table, grids: Table, strips: Table, columns: Table
) -> None:
    """As `place` does, but more finely."""
    strip = owner(starts, row)
    band, grid, column = bands[strip], grids[strip], columns[row]
    if row == starts[strip]:
        strips[strip, Strip.first] = row
    pitch, radius, angle = grid[Grid.pitch], band[Band.radius] << _FINER, band[Band.angle]
    u = (grid[Grid.u] << _FINER) + (row - starts[strip]) * pitch + pitch // 2
    v = (grid[Grid.v] << _FINER) + pitch // 2
    if radius:
        bent = u * RADIAN // radius
        u, v = turned(0, v - radius, bent)
        v, angle = v + radius, angle + bent
    x, y = turned(u, v, band[Band.angle])
    column[Column.x], column[Column.y] = (band[Band.x] << _FINER) + x, (band[Band.y] << _FINER) + y
    dx, dy = turned(0, pitch, angle)
    column[Column.dx], column[Column.dy] = dx, dy
