"""Cuts a strip along each line at full size, and labels its ink."""

from typing import NamedTuple

import numpy as np

from gputext.backends.columns import FINE_BITS, TILE, Column, Ink, Region, Strip
from gputext.backends.protocol import Labels, Strips
from gputext.layout.angles import ONE, ONE_BITS, QUARTER, RADIAN, cosine, sine, tilt, turned
from gputext.layout.bands import PIXEL, PIXEL_BITS, Band, bend, locate
from gputext.methods.contrast.cut.ribbons import (
    REACH,
    Ribbon,
    plan_ribbon,
    sample_ribbons,
)
from gputext.methods.contrast.cut.tones import Tone, Tones
from gputext.methods.contrast.measures import InkShare, ToneMeasure
from gputext.methods.contrast.scene import Scene
from gputext.tables import Array, Columns, Row, Table, Whole, Wholes, clamp

FINE = 1 << FINE_BITS

# In hundredths of a line's height.
_PLAIN_REACH = 200  # past each end: on plain paper, signs are looked for further than in a ribbon
_MARGIN = 55  # above and below, for marks and tails
_SLACK = 8  # by which the text may be taller than the network said
_RULE_LENGTH = 200

# Pixels of height. At twice that, uneven ink is no longer just the blur of thin strokes.
_SMALL = 12
_EVEN, _UNEVEN = 15, 30  # the `ink_spread` at which ink starts to be uneven, and is wholly so
_AT_ONCE = 16  # columns of a strip that a GPU places at once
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
    shares, cut = scene.fitted.ink_shares, (table, lattices, ribbons, sizes)
    backend.run(_plan_strip, count, bands, tones.table, tones.measures, shares, ink_threshold, *cut)
    # Columns and tiles are counted in one go: all the strips' columns come first.
    starts, (on_host,) = backend.starts(sizes[:2].reshape(-1)), backend.download([sizes])
    column_count, tile_count, _ = on_host.sum(axis=1).tolist()
    first_tiles, columns = starts[count:] - column_count, xp.empty((column_count, len(Column)), int)
    backend.run(
        _place_columns, count * _AT_ONCE, starts, first_tiles, bands, lattices, table, columns
    )
    cells, neighbours = sample_ribbons(
        scene, bands, tones.channels, ribbons, first_tiles, tile_count
    )
    covers = pixels.convolve(scene.fitted.inker, cells, neighbours)[-1]
    strips = pixels.sample_strips(scene.images, table, on_host[::2].T, columns, covers)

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


def _plan_strip(
    row: Whole,
    bands: Table[Band],
    tones: Table[Tone],
    measures: Table[ToneMeasure],
    shares: Array,
    ink_threshold: Whole,
    strips: Table[Strip],
    lattices: Table[Lattice],
    ribbons: Table[Ribbon],
    sizes: Array,
) -> None:
    """`sizes` gets the strip's width, its ribbon's tiles and its height."""
    strip, lattice = strips[row], lattices[row]
    _lay_out(strip, lattice, bands[row], tones[row, Tone.hard])
    _choose_shading(strip, lattice[Lattice.size], tones[row], measures[row], shares, ink_threshold)
    plan_ribbon(row, bands, tones, ribbons, sizes[1])
    _lay_on_ribbon(strip, lattice, ribbons[row])
    sizes[0, row], sizes[2, row] = strip[Strip.width], strip[Strip.height]


def _lay_out(strip: Row[Strip], lattice: Row[Lattice], band: Row[Band], hard: Whole) -> None:
    pitch = _pitch(band)
    size = max((band[Band.height] << _FINER) // pitch, 1)
    length = max((band[Band.length] << _FINER) // pitch, 1)
    reach = size * (REACH if hard else _PLAIN_REACH) // 100 + 2
    margin = size * _MARGIN // 100 + 2
    slack = size * _SLACK // 100 + 1
    strip[Strip.image] = band[Band.image]
    strip[Strip.level] = Whole(band[Band.angle] == 0 and band[Band.radius] == 0)
    strip[Strip.width], strip[Strip.height] = length + 2 * reach, size + 2 * margin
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
    strip: Row[Strip],
    size: Whole,
    tone: Row[Tone],
    own: Row[ToneMeasure],
    shares: Array,
    ink_threshold: Whole,
) -> None:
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
        strip[Strip.paper_radius], strip[Strip.paper] = 0, 255
        strip[Strip.least_share], fall = 256, Whole(0)
    strip[Strip.threshold] = max(ink_threshold * (256 - fall) // 1000, 1)
    strip[Strip.rule_length] = size * _RULE_LENGTH // 100 + 4


def _place_columns(
    row: Whole,
    starts: Wholes,
    first_tiles: Wholes,
    bands: Table[Band],
    lattices: Table[Lattice],
    strips: Table[Strip],
    columns: Table[Column],
) -> None:
    """A step for every `_AT_ONCE`th column of a strip. It works as `place`, but finer."""
    index = row // _AT_ONCE
    band, lattice, first = bands[index], lattices[index], starts[index]
    strips[index, Strip.first], strips[index, Strip.ribbon_first] = first, first_tiles[index]
    pitch, radius, angle = lattice[Lattice.pitch], band[Band.radius] << _FINER, band[Band.angle]
    cos, sin = cosine(angle), sine(angle)
    dx, dy = turned(0, pitch, angle)
    for number in range(row % _AT_ONCE, starts[index + 1] - first, _AT_ONCE):
        u = (lattice[Lattice.u] << _FINER) + number * pitch + pitch // 2
        v, column = (lattice[Lattice.v] << _FINER) + pitch // 2, columns[first + number]
        if radius:
            bent = u * RADIAN // radius
            u, v = turned(0, v - radius, bent)
            dx, dy = turned(0, pitch, angle + bent)
            v += radius
        column[Column.x] = (band[Band.x] << _FINER) + ((u * cos - v * sin) >> ONE_BITS)
        column[Column.y] = (band[Band.y] << _FINER) + ((u * sin + v * cos) >> ONE_BITS)
        column[Column.dx], column[Column.dy] = dx, dy


def _lay_on_ribbon(strip: Row[Strip], lattice: Row[Lattice], ribbon: Row[Ribbon]) -> None:
    """The middles of the strip and of its ribbon are the band's."""
    pitch = ribbon[Ribbon.pitch]
    step = (lattice[Lattice.pitch] << _FINER) // pitch
    left = (lattice[Lattice.u] << FINE_BITS) // pitch + ribbon[Ribbon.columns] * TILE * FINE // 2
    top = (lattice[Lattice.v] << FINE_BITS) // pitch + ribbon[Ribbon.rows] * TILE * FINE // 2
    strip[Strip.ribbon_columns], strip[Strip.ribbon_rows] = (
        ribbon[Ribbon.columns],
        ribbon[Ribbon.rows],
    )
    strip[Strip.ribbon_x], strip[Strip.ribbon_y] = (
        left + (step - FINE) // 2,
        top + (step - FINE) // 2,
    )
    strip[Strip.ribbon_step] = step
