"""Samples each line's colours: which mix shows its ink best, and whether it has just two tones."""

from typing import NamedTuple

import numpy as np

from gputext.backends.columns import CHANNELS, Picture, Plane
from gputext.layout.angles import turned
from gputext.layout.bands import PIXEL, PIXEL_BITS, Band, angle_at, place
from gputext.methods.contrast.measures import ToneMeasure
from gputext.methods.contrast.proposals import Proposal
from gputext.methods.contrast.scene import Scene, pixel_of, plane_of
from gputext.tables import Array, Columns, Row, Table, Whole, clamp, percent, ratio, square_root
from gputext.trees import EVIDENCE, weigh

_COLUMNS, _ROWS = 24, 8  # of samples. The first and the last row are the rim, just outside the band
_RIM = 60  # hundredths of the height, from the middle
_RULED_ROWS, _RULED_COLUMNS = 12, 20  # of the samples that look for an underline
_SAMPLED_HEIGHT = 48 * PIXEL  # a higher line is sampled at a smaller size
_EVEN_FILL = 42  # hundredths of a band
_OUTSIDE = -1  # in place of a sample's grey
_MIXED = len(CHANNELS)  # where a sample has its value in its line's mix
# Colour counts from where its contrast is so many hundredths of the grey's, and at most so much.
_LEAST_COLOUR, _MOST_COLOUR = 40, 150
_LOUDEST = 4 * EVIDENCE  # of the network's vote on which tone is ink
_RIM_VOTE = 3 * EVIDENCE  # for each standard deviation by which the rim differs from the inside


class Channel(Columns):
    """Of one channel's samples in a line."""

    mean = "inside"
    rim = "its mean there"
    variance = "inside"
    rise = "from ink to paper, in any unit"


class Tone(Columns):
    """A line's own mix of colours, as `Strip` has it, and what its samples are in that."""

    red = "weight, in 256ths"
    green = "weight, in 256ths"
    blue = "weight, in 256ths"
    offset = "in 256ths"
    paper = "the mean of the samples that are lighter than most"
    hard = "1 if the network is to cut its ink"


class Tones(NamedTuple):
    """`channels` has a `Channel` for each line and each of `CHANNELS`."""

    table: Table[Tone]
    channels: Array
    measures: Table[ToneMeasure]

    def take(self, rows: Array) -> "Tones":
        table, measures = self.table.take(rows, axis=0), self.measures.take(rows, axis=0)
        return Tones(table, self.channels.take(rows, axis=0), measures)


def measure_tones(scene: Scene, proposals: Table[Proposal], bands: Table[Band]) -> Tones:
    backend, count, pyramids = scene.backend, len(proposals), scene.pyramids
    samples = backend.xp.zeros((count, _COLUMNS, _ROWS, _MIXED + 1), np.int16)
    tones = Tones(
        backend.table(count, Tone),
        backend.xp.zeros((count, len(CHANNELS), len(Channel)), np.int64),
        backend.table(count, ToneMeasure),
    )
    pixels, pictures, planes = pyramids
    backend.run(_sample_column, count * _COLUMNS, bands, pixels, pictures, planes, samples)
    backend.run(_choose_mix, count, proposals, samples, tones.channels, tones.table, tones.measures)
    backend.run(
        _measure_ruling, count, bands, tones.channels, pixels, pictures, planes, tones.measures
    )
    trees = scene.fitted.trees["hard"]
    backend.run(_judge_tones, count, bands, samples, trees, tones.table, tones.measures)
    return tones


def _sample_column(
    row: Whole,
    bands: Table[Band],
    pixels: Array,
    pictures: Table[Picture],
    planes: Table[Plane],
    samples: Array,
) -> None:
    """The samples step sideways too, so that they cannot all fall between letters."""
    band, own = bands[row // _COLUMNS], samples[row // _COLUMNS, row % _COLUMNS]
    picture, height, level = pictures[band[Band.image]], band[Band.height], Whole(0)
    while height >> level > _SAMPLED_HEIGHT:
        level += 1
    pitch = band[Band.length] // _COLUMNS
    u = pitch * (row % _COLUMNS) + pitch // 2 - band[Band.length] // 2
    (middle_x, middle_y), angle = place(band, u, 0), angle_at(band, u)
    along_x, along_y = turned(min(pitch, height) // _ROWS, 0, angle)
    down_x, down_y = turned(0, height, angle)
    for index in range(_ROWS):
        aside, down = (
            3 * index % _ROWS - _ROWS // 2,
            100 * (2 * index + 1 - _ROWS) // (2 * _ROWS - 2),
        )
        if _on_rim(index):
            down = _RIM if index else -_RIM
        x = (middle_x + aside * along_x + down * down_x // 100) >> PIXEL_BITS
        y = (middle_y + aside * along_y + down * down_y // 100) >> PIXEL_BITS
        for channel in range(picture[Picture.channels]):
            shift = max(level, min(channel, 1))
            value = pixel_of(
                pixels, planes[plane_of(picture, shift, channel)], x >> shift, y >> shift
            )
            own[index, channel] = value - 128 if channel else value
        if min(x, y) < 0 or x >= picture[Picture.width] or y >= picture[Picture.height]:
            own[index, 0] = _OUTSIDE


def _on_rim(index: Whole) -> bool:
    return index == 0 or index == _ROWS - 1


def _mean_product(samples: Array, one: Whole, other: Whole, rim: Whole) -> Whole:
    """In 16ths, on the rim or inside: the mean of a channel times another, or 1 if that is -1."""
    total, count = Whole(0), Whole(0)
    for column in range(_COLUMNS):
        for index in range(1 - rim, _ROWS - 1 + rim, _ROWS - 1 if rim else 1):
            sample = samples[column, index]
            if sample[0] != _OUTSIDE:
                total += Whole(sample[one]) * (Whole(sample[max(other, 0)]) if other >= 0 else 1)
                count += 1
    return 16 * total // count if count else Whole(-(1 << 20))


def _choose_mix(
    row: Whole,
    proposals: Table[Proposal],
    samples: Array,
    channels: Array,
    tones: Table[Tone],
    measures: Table[ToneMeasure],
) -> None:
    """Ink and paper lie along the colours' main axis. The map and the rim say which is which."""
    own, sampled, main = channels[row], samples[row], Whole(0)
    for channel in range(len(own)):
        mean = max(_mean_product(sampled, channel, -1, 0), -16 * 128)
        rim = _mean_product(sampled, channel, -1, 1)
        own[channel, Channel.mean], own[channel, Channel.rim] = (
            mean,
            rim if rim >= -16 * 128 else mean,
        )
        own[channel, Channel.variance] = max(
            16 * _mean_product(sampled, channel, channel, 0) - mean * mean, 0
        )
        if own[channel, Channel.variance] > own[main, Channel.variance]:
            main = Whole(channel)
    length, to_rim, variance = Whole(0), Whole(0), Whole(0)
    for channel in range(len(own)):
        together = 16 * _mean_product(sampled, channel, main, 0)
        rise = ratio(
            together - own[channel, Channel.mean] * own[main, Channel.mean],
            own[main, Channel.variance],
            256,
        )
        own[channel, Channel.rise] = rise if channel != main else 256
        length += own[channel, Channel.rise] * own[channel, Channel.rise]
        to_rim += own[channel, Channel.rise] * (
            own[channel, Channel.rim] - own[channel, Channel.mean]
        )
        variance += own[channel, Channel.variance]
    by_network = (
        clamp(proposals[row, Proposal.dark], -_LOUDEST, _LOUDEST)
        * own[0, Channel.rise]
        // square_root(length)
    )
    by_rim = clamp(
        ratio(to_rim, square_root(length) * (square_root(variance) + 16), _RIM_VOTE),
        -_RIM_VOTE,
        _RIM_VOTE,
    )
    sign = 1 if by_network + by_rim >= 0 else -1
    for channel in range(len(own)):
        own[channel, Channel.rise] *= sign
    measure = measures[row]
    measure[ToneMeasure.network], measure[ToneMeasure.rim_vote] = sign * by_network, sign * by_rim
    measure[ToneMeasure.line] = proposals[row, Proposal.evidence]
    measure[ToneMeasure.off_axis] = 100 - percent(
        own[main, Channel.variance] * length >> 16, variance
    )
    _mix(
        tones[row],
        measure,
        sampled,
        own[0, Channel.rise],
        own[1, Channel.rise],
        own[2, Channel.rise],
    )


def _mix(
    tone: Row[Tone], measure: Row[ToneMeasure], samples: Array, grey: Whole, red: Whole, blue: Whole
) -> None:
    """Files keep colour more coarsely than brightness, so it counts only as far as it is needed.

    Each sample gets its value in the mix, after its channels.
    """
    colour = abs(red) + abs(blue)
    measure[ToneMeasure.colour] = percent(colour, colour + abs(grey))
    need = clamp(percent(colour, abs(grey)) - _LEAST_COLOUR, 0, _MOST_COLOUR)
    grey, red, blue = 100 * (grey | 1), need * red, need * blue
    # The channels are mixes of red, green and blue themselves; see `ContrastPixels.pyramids`.
    r, g, b = (
        77 * grey + 128 * red - 64 * blue,
        150 * grey - 128 * red - 64 * blue,
        29 * grey + 128 * blue,
    )
    total = abs(r) + abs(g) + abs(b)
    tone[Tone.red], tone[Tone.green], tone[Tone.blue] = (
        _share(r, total),
        _share(g, total),
        _share(b, total),
    )
    below = min(tone[Tone.red], 0) + min(tone[Tone.green], 0) + min(tone[Tone.blue], 0)
    tone[Tone.offset] = 128 - 255 * below
    for column in range(_COLUMNS):
        for index in range(_ROWS):
            sample = samples[column, index]
            mixed = grey * Whole(sample[0]) + red * Whole(sample[1]) + blue * Whole(sample[2])
            sample[_MIXED] = clamp(
                ((mixed * ((1 << 40) // total) >> 24) + tone[Tone.offset]) >> 8, 0, 255
            )


def _share(weight: Whole, total: Whole) -> Whole:
    share = (ratio(abs(weight), total, 512) + 1) // 2
    return share if weight > 0 else -share


def _measure_ruling(
    row: Whole,
    bands: Table[Band],
    channels: Array,
    pixels: Array,
    pictures: Table[Picture],
    planes: Table[Plane],
    measures: Table[ToneMeasure],
) -> None:
    """How far along the line's foot any one row is ink, as under an underline."""
    band, grey = bands[row], channels[row, 0]
    plane, height = planes[pictures[band[Band.image], Picture.plane]], band[Band.height]
    sign, middle = 1 if grey[Channel.rise] >= 0 else -1, grey[Channel.mean] // 16
    step, pitch = max(height // (2 * _RULED_ROWS), PIXEL), band[Band.length] // _RULED_COLUMNS
    along_x, along_y = turned(pitch, 0, band[Band.angle])
    for v in range(height // 4, height * 3 // 4, step):
        (left, top), inked = place(band, (pitch - band[Band.length]) // 2, v), Whole(0)
        for column in range(_RULED_COLUMNS):
            x, y = (left + column * along_x) >> PIXEL_BITS, (top + column * along_y) >> PIXEL_BITS
            inked += Whole(sign * (middle - pixel_of(pixels, plane, x, y)) > 0)
        measures[row, ToneMeasure.ruled] = max(
            measures[row, ToneMeasure.ruled], percent(inked, _RULED_COLUMNS)
        )


def _spread_of(samples: Array, rim: Whole, low: Whole, high: Whole) -> tuple[Whole, Whole, Whole]:
    """The count, mean and deviation of the mixed values in a range, on the rim or inside."""
    count, total, squares = Whole(0), Whole(0), Whole(0)
    for column in range(_COLUMNS):
        for index in range(1 - rim, _ROWS - 1 + rim, _ROWS - 1 if rim else 1):
            value = Whole(samples[column, index, _MIXED])
            counts = Whole(
                (samples[column, index, 0] != _OUTSIDE) & (value >= low) & (value <= high)
            )
            count, total, squares = (
                count + counts,
                total + counts * value,
                squares + counts * value * value,
            )
    return (
        count,
        ratio(total, count, 1),
        ratio(square_root(count * squares - total * total), count, 1),
    )


def _judge_tones(
    row: Whole,
    bands: Table[Band],
    samples: Array,
    trees: Array,
    tones: Table[Tone],
    measures: Table[ToneMeasure],
) -> None:
    own, sampled, tone = measures[row], samples[row], tones[row]
    darkest, lightest, roughness, before = Whole(255), Whole(0), Whole(0), Whole(0)
    for column in range(_COLUMNS):
        for index in range(_ROWS):
            value = Whole(sampled[column, index, _MIXED])
            if sampled[column, index, 0] != _OUTSIDE:
                darkest, lightest = min(darkest, value), max(lightest, value)
            if _on_rim(index) and column:
                before = Whole(sampled[column - 1, index, _MIXED])
                roughness += abs(value - before)
    count, mean, spread = _spread_of(sampled, 0, 0, 255)
    halfway = (darkest + mean + spread + 1) // 2
    inked, ink, ink_spread = _spread_of(sampled, 0, 0, halfway - 1)
    _, paper, paper_spread = _spread_of(sampled, 0, halfway, 255)
    on_rim, rim, rim_spread = _spread_of(sampled, 1, 0, 255)
    step = max(paper - ink, 1)
    tone[Tone.paper] = paper
    own[ToneMeasure.contrast], own[ToneMeasure.step] = max(lightest - darkest, 0), step
    own[ToneMeasure.fill], own[ToneMeasure.size] = (
        percent(inked, count),
        bands[row, Band.height] // PIXEL,
    )
    own[ToneMeasure.ink_spread] = percent(ink_spread, step)
    own[ToneMeasure.paper_spread] = percent(paper_spread, step)
    own[ToneMeasure.overshoot] = percent(lightest - paper, step)
    own[ToneMeasure.aspect] = percent(bands[row, Band.length], bands[row, Band.height])
    own[ToneMeasure.rim_seen] = on_rim
    own[ToneMeasure.rim] = percent(rim - paper, step) if on_rim else 0
    own[ToneMeasure.rim_spread] = percent(rim_spread, step)
    own[ToneMeasure.roughness] = percent(roughness, 2 * (_COLUMNS - 1) * step)
    # With nothing around it, and as much of each tone, only shape tells which of them is ink.
    undecided = on_rim == 0 and own[ToneMeasure.fill] >= _EVEN_FILL
    tone[Tone.hard] = Whole(undecided or weigh(trees, own) >= 0)
