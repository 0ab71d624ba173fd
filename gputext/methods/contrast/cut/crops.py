"""Cuts a rectified crop of each line at full size, and labels its ink."""

from typing import NamedTuple

import numpy as np

from gputext.backends.columns import FINE_BITS, TILE, Column, Crop, Ink, Region
from gputext.backends.protocol import Crops, Labels
from gputext.layout.angles import ONE, ONE_BITS, QUARTER, RADIAN, cosine, sine, tilt, turned
from gputext.layout.bands import PIXEL, PIXEL_BITS, Band, bend, locate
from gputext.methods.contrast.context import Context
from gputext.methods.contrast.cut.scaled_crops import (
    REACH,
    ScaledCrop,
    plan_scaled_crop,
    sample_scaled_crops,
)
from gputext.methods.contrast.cut.tones import Tone, Tones
from gputext.methods.contrast.features import InkShare, ToneFeature
from gputext.methods.contrast.proposals import Appearance
from gputext.tables import Array, Columns, Int, Ints, Row, Table, clamp

FINE = 1 << FINE_BITS

# In hundredths of a line's height.
_PLAIN_REACH = (
    200  # past each end: on plain paper, signs are looked for further than in a scaled crop
)
_MARGIN = 55  # above and below, for marks and tails
_SLACK = 8  # by which the text may be taller than the detector said
_RULE_LENGTH = 200

# Pixels of height. At twice that, uneven ink is no longer just the blur of thin strokes.
_SMALL = 12
_EVEN, _UNEVEN = 15, 30  # the `ink_spread` at which ink starts to be uneven, and is wholly so
_AT_ONCE = 16  # columns of a crop that a GPU places at once
_FINER = FINE_BITS - PIXEL_BITS


class Lattice(Columns):
    """Where a crop's pixels lie in its band. They are so close that they miss no pixel."""

    u = "of its left edge"
    v = "of its top edge"
    pitch = "from one pixel to the next, in 65,536ths of a pixel of the image"
    size = "the band's height in the crop's pixels"


class Cuts(NamedTuple):
    """The crops, each one's contrast, and the `regions` of their ink, with an `Ink` for each."""

    table: Table[Crop]
    lattices: Table[Lattice]
    columns: Table[Column]
    crops: Crops
    contrasts: Array
    labels: Labels
    regions: Table[Region]
    inks: Table[Ink]


def cut_crops(context: Context, bands: Table[Band], tones: Tones, ink_threshold: int) -> Cuts:
    """Rectify each line at full size, threshold or segment it, and label the ink."""
    backend, xp, pixels = context.backend, context.backend.xp, context.backend.contrast
    count, shares = len(bands), context.fitted.ink_shares
    table, lattices = backend.table(count, Crop), backend.table(count, Lattice)
    scaled, sizes = backend.table(count, ScaledCrop), xp.empty((3, count), np.int64)
    backend.run(_plan_crop, count, bands, tones.looks, table, lattices, scaled, sizes)
    (on_host,) = backend.download([sizes])
    starts = np.zeros((2, count + 1), np.int64)
    on_host[:2].cumsum(axis=1, out=starts[:, 1:])
    column_count, tile_count = starts[:, -1].tolist()
    firsts, first_tiles = backend.upload([*starts])
    columns = xp.empty((column_count, len(Column)), int)
    shading = tones.table, tones.features, tones.looks, shares, ink_threshold
    backend.run(_choose_shading, count, lattices, *shading, table)
    backend.run(
        _place_columns, count * _AT_ONCE, firsts, first_tiles, bands, lattices, table, columns
    )
    tiles = sample_scaled_crops(context, bands, tones.channels, scaled, first_tiles, tile_count)
    ink_logits = pixels.convolve(context.fitted.segmenter, *tiles)[-1]
    crops = pixels.sample_crops(context.images, table, on_host[::2].T, columns, ink_logits)

    layers, contrasts = pixels.separate(crops)
    labels, regions = backend.label(layers, erode=context.explain)
    inks = pixels.measure_ink(crops, labels, len(regions))
    return Cuts(table, lattices, columns, crops, contrasts, labels, regions, inks)


def in_band(lattice: Row[Lattice], column: Int, row: Int) -> tuple[Int, Int]:
    """The band's u and v of a crop's pixel's corner."""
    pitch = lattice[Lattice.pitch]
    along, down = (column * pitch) >> _FINER, (row * pitch) >> _FINER
    return lattice[Lattice.u] + along, lattice[Lattice.v] + down


def in_crop(lattice: Row[Lattice], length: Int) -> Int:
    """A length in the band, in the crop's pixels."""
    return ((length << _FINER) + lattice[Lattice.pitch] // 2) // lattice[Lattice.pitch]


def _pitch(band: Row[Band]) -> Int:
    """The widest spacing of a turned lattice that still has a point in every pixel."""
    angle, radius = band[Band.angle], abs(band[Band.radius])
    swing = abs(bend(band, band[Band.length] // 2 + 2 * band[Band.height]))
    off_axis = min(abs(tilt(2 * angle)) // 2 + swing, QUARTER // 2)
    if off_axis == 0:
        return Int(FINE)
    pitch = FINE * ONE // (cosine(off_axis) + sine(off_axis)) - 1
    return pitch * radius // (radius + 2 * band[Band.height]) if radius else pitch


def _plan_crop(
    row: Int,
    bands: Table[Band],
    looks: Table[Appearance],
    crops: Table[Crop],
    lattices: Table[Lattice],
    scaled: Table[ScaledCrop],
    sizes: Array,
) -> None:
    """`sizes` gets the crop's width, its scaled crop's tiles and its height."""
    crop, lattice, hard = crops[row], lattices[row], looks[row, Appearance.hard]
    _lay_out(crop, lattice, bands[row], hard)
    sizes[0, row], sizes[2, row] = crop[Crop.width], crop[Crop.height]
    sizes[1, row] = plan_scaled_crop(scaled[row], bands[row], hard)
    _lay_on_scaled_crop(crop, lattice, scaled[row])


def _lay_out(crop: Row[Crop], lattice: Row[Lattice], band: Row[Band], hard: Int) -> None:
    pitch = _pitch(band)
    size = max((band[Band.height] << _FINER) // pitch, 1)
    length = max((band[Band.length] << _FINER) // pitch, 1)
    reach = size * (REACH if hard else _PLAIN_REACH) // 100 + 2
    margin = size * _MARGIN // 100 + 2
    slack = size * _SLACK // 100 + 1
    crop[Crop.image] = band[Band.image]
    crop[Crop.level] = Int(band[Band.angle] == 0 and band[Band.radius] == 0)
    crop[Crop.width], crop[Crop.height] = length + 2 * reach, size + 2 * margin
    crop[Crop.start], crop[Crop.end] = reach, reach + length
    crop[Crop.body_top], crop[Crop.body_bottom] = margin - slack, margin + size + slack
    lattice[Lattice.pitch], lattice[Lattice.size] = pitch, size
    lattice[Lattice.u] = -((crop[Crop.width] * pitch) >> (_FINER + 1))
    lattice[Lattice.v] = -((crop[Crop.height] * pitch) >> (_FINER + 1))
    if pitch == FINE:  # along an axis, the crop's pixels are the image's own
        u, v = locate(band, 0, 0)
        lattice[Lattice.u] -= (lattice[Lattice.u] - u + PIXEL // 2) % PIXEL - PIXEL // 2
        lattice[Lattice.v] -= (lattice[Lattice.v] - v + PIXEL // 2) % PIXEL - PIXEL // 2


def _choose_shading(
    row: Int,
    lattices: Table[Lattice],
    tones: Table[Tone],
    features: Table[ToneFeature],
    looks: Table[Appearance],
    shares: Array,
    ink_threshold: Int,
    crops: Table[Crop],
) -> None:
    """Set the mix of colours, the windows and the threshold by which ink is told from paper."""
    crop, tone, own, size = crops[row], tones[row], features[row], lattices[row, Lattice.size]
    crop[Crop.red], crop[Crop.green] = tone[Tone.red], tone[Tone.green]
    crop[Crop.blue], crop[Crop.offset] = tone[Tone.blue], tone[Tone.offset]
    crop[Crop.paper] = tone[Tone.paper]
    # The paper's window must be wider than any stroke, and narrower than a panel's edge.
    crop[Crop.paper_radius] = clamp(
        size * own[ToneFeature.fill] // 120 + 1, size // 4, size * 2 // 3 + 1
    )
    crop[Crop.ink_radius] = ((size * shares[InkShare.window]) >> 8) + 1
    crop[Crop.letter_radius] = size // 2 + 1
    crop[Crop.near_share] = shares[InkShare.near]
    crop[Crop.least_share] = shares[InkShare.least]
    # Real ink is uneven, and is seen to end nearer the paper than halfway from its darkest.
    fall = shares[InkShare.uneven] * clamp(own[ToneFeature.ink_spread] - _EVEN, 0, _UNEVEN - _EVEN)
    fall = fall * clamp(size - _SMALL, 0, _SMALL) // (_SMALL * (_UNEVEN - _EVEN))
    if looks[row, Appearance.hard]:  # the segmenter has drawn it black on white
        crop[Crop.paper_radius], crop[Crop.paper] = 0, 255
        crop[Crop.least_share], fall = 256, Int(0)
    crop[Crop.threshold] = max(ink_threshold * (256 - fall) // 1000, 1)
    crop[Crop.rule_length] = size * _RULE_LENGTH // 100 + 4


def _place_columns(
    row: Int,
    starts: Ints,
    first_tiles: Ints,
    bands: Table[Band],
    lattices: Table[Lattice],
    crops: Table[Crop],
    columns: Table[Column],
) -> None:
    """Place every `_AT_ONCE`th column of a crop in its image: as `place` does, but finer."""
    index = row // _AT_ONCE
    band, lattice, first = bands[index], lattices[index], starts[index]
    crops[index, Crop.first], crops[index, Crop.scaled_first] = first, first_tiles[index]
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


def _lay_on_scaled_crop(crop: Row[Crop], lattice: Row[Lattice], scaled: Row[ScaledCrop]) -> None:
    """Say where a crop's pixels lie in its scaled crop. Both have the band's middle."""
    pitch = scaled[ScaledCrop.pitch]
    step = (lattice[Lattice.pitch] << _FINER) // pitch
    left = (lattice[Lattice.u] << FINE_BITS) // pitch + scaled[
        ScaledCrop.columns
    ] * TILE * FINE // 2
    top = (lattice[Lattice.v] << FINE_BITS) // pitch + scaled[ScaledCrop.rows] * TILE * FINE // 2
    crop[Crop.scaled_columns] = scaled[ScaledCrop.columns]
    crop[Crop.scaled_rows] = scaled[ScaledCrop.rows]
    crop[Crop.scaled_x] = left + (step - FINE) // 2
    crop[Crop.scaled_y] = top + (step - FINE) // 2
    crop[Crop.scaled_step] = step
