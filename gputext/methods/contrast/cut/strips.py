"""Cuts a strip along each line at full size, and labels its ink."""

from typing import NamedTuple

import numpy as np

from gputext.backends.columns import FINE_BITS, TILE, Column, Ink, Lying, Region, Strip
from gputext.backends.protocol import Labels, Strips
from gputext.layout.angles import ONE, QUARTER, RADIAN, cosine, sine, tilt, turned
from gputext.layout.bands import PIXEL, PIXEL_BITS, Band, bend, locate
from gputext.methods.contrast.cut.ribbons import (
    REACH,
    Ribbon,
    cover_at,
    plan_ribbon,
    sample_ribbons,
)
from gputext.methods.contrast.cut.tones import Tone, Tones
from gputext.methods.contrast.measures import InkShare, ToneMeasure
from gputext.methods.contrast.scene import Scene
from gputext.tables import Array, Columns, Row, Table, Whole, Wholes, clamp, owner

FINE = 1 << FINE_BITS

# In hundredths of a line's height.
_PLAIN_REACH = 200  # past each end: on plain paper, signs are looked for further than in a ribbon
_MARGIN = 55  # above and below, for marks and tails
_SLACK = 8  # by which the text may be taller than the network said
_RULE_LENGTH = 200

# Pixels of height. At twice that, uneven ink is no longer just the blur of thin strokes.
_SMALL = 12
_EVEN, _UNEVEN = (
    15,
    30,
)  # the `ToneMeasure.ink_spread` at which ink starts to be uneven, and is wholly
_DARKENING = 3  # grey levels for each of the network's units, so that odds of 14 to 1 are black
_FINER = FINE_BITS - PIXEL_BITS


class Lattice(Columns):
    """Where a strip's pixels lie in its band. They are so close that they miss no pixel."""

    u = "of its left edge"
    v = "of its top edge"
    pitch = "from one pixel to the next, in 65,536ths of a pixel of the image"
    size = "the band's height in the strip's pixels"


class Cuts(NamedTuple):
    """The strips, each one's contrast, and their parts as `regions` and as `inks`."""

    table: Table[Strip]
    lattices: Table[Lattice]
    columns: Table[Column]
    strips: Strips
    contrasts: Array
    labels: Labels
    regions: Table[Region]
    inks: Table[Ink]


def cut_strips(scene: Scene, bands: Table[Band], tones: Tones, ink_threshold: int) -> Cuts:
    """Two syncs."""
    backend, xp, count, pixels = scene.backend, scene.backend.xp, len(bands), scene.backend.contrast
    table, lattices = backend.table(count, Strip), backend.table(count, Lattice)
    ribbons, sizes = backend.table(count, Ribbon), xp.empty((3, count), np.int64)
    widths, heights, tiles = sizes
    backend.run(_lay_out, count, bands, tones.table, table, lattices, widths, heights)
    shares = scene.fitted.ink_shares
    backend.run(
        _choose_shading, count, lattices, tones.table, tones.measures, shares, ink_threshold, table
    )
    backend.run(plan_ribbon, count, bands, tones.table, ribbons, tiles)
    starts, first_tiles, (on_host,) = (
        backend.starts(widths),
        backend.starts(tiles),
        backend.download([sizes]),
    )
    column_count, _, tile_count = on_host.sum(axis=1).tolist()
    columns = xp.empty((column_count, len(Column)), np.int64)
    backend.run(_place_column, column_count, starts, bands, lattices, table, columns)
    strips, values = pixels.sample_strips(scene.images, table, on_host[:2].T, columns)

    cells, neighbours = sample_ribbons(
        scene, bands, tones.channels, ribbons, first_tiles, tile_count
    )
    covers = pixels.convolve(scene.fitted.inker, cells, neighbours)[-1]
    rows, frames = TILE * tile_count, values.frames
    backend.run(_draw_cover, rows, first_tiles, ribbons, covers, lattices, frames, values.pixels)

    layers, contrasts = pixels.separate(strips)
    labels, regions = backend.label(layers)
    inks = pixels.measure_parts(strips, labels, len(regions))
    return Cuts(table, lattices, columns, strips, contrasts, labels, regions, inks)


def in_band(lattice: Row[Lattice], column: Whole, row: Whole) -> tuple[Whole, Whole]:
    """The band's u and v of a strip's pixel's corner."""
    pitch = lattice[Lattice.pitch]
    along, down = (column * pitch) >> _FINER, (row * pitch) >> _FINER
    return lattice[Lattice.u] + along, lattice[Lattice.v] + down


def in_strip(lattice: Row[Lattice], length: Whole) -> Whole:
    """A length in the band, in the strip's pixels."""
    return ((length << _FINER) + lattice[Lattice.pitch] // 2) // lattice[Lattice.pitch]


def _pitch(band: Row[Band]) -> Whole:
    """A pixel holds a turned square of this side, so a lattice so fine has a point in each."""
    angle, radius = band[Band.angle], abs(band[Band.radius])
    swing = abs(bend(band, band[Band.length] // 2 + 2 * band[Band.height]))
    off_axis = min(abs(tilt(2 * angle)) // 2 + swing, QUARTER // 2)
    if off_axis == 0:
        return Whole(FINE)
    pitch = FINE * ONE // (cosine(off_axis) + sine(off_axis)) - 1
    return pitch * radius // (radius + 2 * band[Band.height]) if radius else pitch


def _lay_out(
    row: Whole,
    bands: Table[Band],
    tones: Table[Tone],
    strips: Table[Strip],
    lattices: Table[Lattice],
    widths: Array,
    heights: Array,
) -> None:
    band, strip, lattice = bands[row], strips[row], lattices[row]
    pitch = _pitch(band)
    size = max((band[Band.height] << _FINER) // pitch, 1)
    length = max((band[Band.length] << _FINER) // pitch, 1)
    reach = size * (REACH if tones[row, Tone.hard] else _PLAIN_REACH) // 100 + 2
    margin = size * _MARGIN // 100 + 2
    slack = size * _SLACK // 100 + 1
    strip[Strip.image] = band[Band.image]
    strip[Strip.level] = Whole(band[Band.angle] == 0 and band[Band.radius] == 0)
    strip[Strip.width], strip[Strip.height] = length + 2 * reach, size + 2 * margin
    widths[row], heights[row] = strip[Strip.width], strip[Strip.height]
    strip[Strip.start], strip[Strip.end] = reach, reach + length
    strip[Strip.core0], strip[Strip.core1] = margin - slack, margin + size + slack
    lattice[Lattice.pitch], lattice[Lattice.size] = pitch, size
    lattice[Lattice.u] = -((strip[Strip.width] * pitch) >> (_FINER + 1))
    lattice[Lattice.v] = -((strip[Strip.height] * pitch) >> (_FINER + 1))
    if pitch == FINE:  # along an axis, the strip's pixels are the image's own
        u, v = locate(band, 0, 0)
        lattice[Lattice.u] -= (lattice[Lattice.u] - u + PIXEL // 2) % PIXEL - PIXEL // 2
        lattice[Lattice.v] -= (lattice[Lattice.v] - v + PIXEL // 2) % PIXEL - PIXEL // 2


def _choose_shading(
    row: Whole,
    lattices: Table[Lattice],
    tones: Table[Tone],
    measures: Table[ToneMeasure],
    shares: Array,
    ink_threshold: Whole,
    strips: Table[Strip],
) -> None:
    strip, tone, own, size = strips[row], tones[row], measures[row], lattices[row, Lattice.size]
    strip[Strip.red], strip[Strip.green] = tone[Tone.red], tone[Tone.green]
    strip[Strip.blue], strip[Strip.offset] = tone[Tone.blue], tone[Tone.offset]
    strip[Strip.paper] = tone[Tone.paper]
    # The paper's window must be wider than any stroke, and narrower than a panel's edge.
    strip[Strip.paper_radius] = clamp(
        size * own[ToneMeasure.fill] // 120 + 1, size // 4, size * 2 // 3 + 1
    )
    strip[Strip.ink_radius] = ((size * shares[InkShare.window]) >> 8) + 1
    strip[Strip.letter_radius] = size // 2 + 1
    strip[Strip.near_share] = shares[InkShare.near]
    strip[Strip.least_share] = shares[InkShare.least]
    # Real ink is uneven, and is seen to end nearer the paper than halfway from its darkest.
    fall = shares[InkShare.uneven] * clamp(own[ToneMeasure.ink_spread] - _EVEN, 0, _UNEVEN - _EVEN)
    fall = fall * clamp(size - _SMALL, 0, _SMALL) // (_SMALL * (_UNEVEN - _EVEN))
    if tone[Tone.hard]:  # the network has drawn it black on white
        strip[Strip.paper_radius], strip[Strip.least_share], fall = (
            size * 2 // 3 + 1,
            256,
            Whole(0),
        )
    strip[Strip.threshold] = max(ink_threshold * (256 - fall) // 1000, 1)
    strip[Strip.rule_length] = size * _RULE_LENGTH // 100 + 4


def _place_column(
    row: Whole,
    starts: Wholes,
    bands: Table[Band],
    lattices: Table[Lattice],
    strips: Table[Strip],
    columns: Table[Column],
) -> None:
    """As `place` does, but more finely."""
    strip = owner(starts, row)
    band, lattice, column = bands[strip], lattices[strip], columns[row]
    if row == starts[strip]:
        strips[strip, Strip.first] = row
    pitch, radius, angle = lattice[Lattice.pitch], band[Band.radius] << _FINER, band[Band.angle]
    u = (lattice[Lattice.u] << _FINER) + (row - starts[strip]) * pitch + pitch // 2
    v = (lattice[Lattice.v] << _FINER) + pitch // 2
    if radius:
        bent = u * RADIAN // radius
        u, v = turned(0, v - radius, bent)
        v, angle = v + radius, angle + bent
    x, y = turned(u, v, band[Band.angle])
    column[Column.x], column[Column.y] = (band[Band.x] << _FINER) + x, (band[Band.y] << _FINER) + y
    dx, dy = turned(0, pitch, angle)
    column[Column.dx], column[Column.dy] = dx, dy


def _draw_cover(
    row: Whole,
    first_tiles: Wholes,
    ribbons: Table[Ribbon],
    covers: Array,
    lattices: Table[Lattice],
    frames: Table[Lying],
    values: Array,
) -> None:
    """Each tile of a ribbon has `TILE` rows, which share out the strip's columns."""
    strip = owner(first_tiles, row // TILE)
    ribbon, lattice, frame = ribbons[strip], lattices[strip], frames[strip]
    first, pitch = first_tiles[strip], ribbon[Ribbon.pitch]
    share = frame[Lying.width] // (TILE * (first_tiles[strip + 1] - first)) + 1
    step = (lattice[Lattice.pitch] << _FINER) // pitch
    left = (lattice[Lattice.u] << FINE_BITS) // pitch + ribbon[Ribbon.columns] * TILE * FINE // 2
    top = (lattice[Lattice.v] << FINE_BITS) // pitch + ribbon[Ribbon.rows] * TILE * FINE // 2
    start, height, stride = (row - TILE * first) * share, frame[Lying.height], frame[Lying.stride]
    for column in range(start, min(start + share, frame[Lying.width])):
        x, y = left + column * step + (step - FINE) // 2, top + (step - FINE) // 2
        reached, at = y >> FINE_BITS, frame[Lying.start] + column
        upper = _shade_at(covers, first, ribbon, x, reached)
        lower = _shade_at(covers, first, ribbon, x, reached + 1)
        for down in range(height):
            while reached < y >> FINE_BITS:
                reached += 1
                upper, lower = lower, _shade_at(covers, first, ribbon, x, reached + 1)
            value = upper + (((lower - upper) * (y & (FINE - 1))) >> FINE_BITS)
            values[at + down * stride] = np.uint8(clamp(value >> FINE_BITS, 0, 255))
            y += step


def _shade_at(covers: Array, first: Whole, ribbon: Row[Ribbon], x: Whole, row: Whole) -> Whole:
    """In 65,536ths of a grey level, and not yet held to those, between two columns of a ribbon."""
    left = cover_at(covers, first, ribbon, x >> FINE_BITS, row)
    right = cover_at(covers, first, ribbon, (x >> FINE_BITS) + 1, row)
    evidence = (left << FINE_BITS) + (right - left) * (x & (FINE - 1))
    return 128 * FINE - evidence * _DARKENING
