"""Samples each line's colours: which mix shows its ink best, and whether it has just two tones."""

from typing import NamedTuple

import numpy as np

from gputext.backends.columns import CHANNELS, Picture, Plane, pixel_of, plane_of
from gputext.backends.trees import LOGIT, predict
from gputext.layout.angles import turned
from gputext.layout.bands import PIXEL, PIXEL_BITS, Band, angle_at, place
from gputext.methods.contrast.context import Context
from gputext.methods.contrast.features import ToneFeature as Feature
from gputext.methods.contrast.proposals import Appearance, Proposal
from gputext.tables import Array, Columns, Int, Row, Table, clamp, percent, ratio, square_root

_COLUMNS, _ROWS = 24, 8  # of samples. The first and the last row are the rim, just outside the band
_RIM = 60  # hundredths of the height, from the middle
_RULED_ROWS, _RULED_COLUMNS = 12, 20  # of the samples that look for an underline
_SAMPLED_HEIGHT = 48 * PIXEL  # a higher line is sampled at a smaller size
_EVEN_FILL = 42  # hundredths of a band
_OUTSIDE = -1  # in place of a sample's grey
_MIXED = len(CHANNELS)  # where a sample has its value in its line's mix
# Colour counts from where its contrast is so many hundredths of the grey's, and at most so much.
_LEAST_COLOUR, _MOST_COLOUR = 40, 150
_LOUDEST = 4 * LOGIT  # of the detector's vote on which tone is ink
_RIM_VOTE = 3 * LOGIT  # for each standard deviation by which the rim differs from the inside


class Channel(Columns):
    """Of one channel's samples in a line."""

    mean = "inside"
    rim = "its mean there"
    variance = "inside"
    rise = "from ink to paper, in any unit"


class Tone(Columns):
    """A line's own mix of colours, as `Crop` has it, and what its samples are in that."""

    red = "weight, in 256ths"
    green = "weight, in 256ths"
    blue = "weight, in 256ths"
    offset = "in 256ths"
    paper = "the mean of the samples that are lighter than most"


class Tones(NamedTuple):
    """A row for each line."""

    table: Table[Tone]
    channels: Array  # a `Channel` for each of `CHANNELS`
    features: Table[Feature]
    looks: Table[Appearance]


def measure_tones(context: Context, proposals: Table[Proposal], bands: Table[Band]) -> Tones:
    """Sample each band, and decide whether a threshold will do or the segmenter is needed."""
    backend, count, trees = context.backend, len(proposals), context.fitted.trees["hard"]
    samples = backend.xp.zeros((count, _COLUMNS, _ROWS, _MIXED + 1), np.int16)
    channels = backend.xp.zeros((count, len(CHANNELS), len(Channel)), np.int64)
    table, features = backend.table(count, Tone), backend.table(count, Feature)
    looks, (pixels, pictures, planes) = backend.table(count, Appearance), context.pyramids
    backend.run(_sample_column, count * _COLUMNS, bands, pixels, pictures, planes, samples)
    backend.run(_choose_mix, count, proposals, samples, channels, table, features)
    backend.run(_measure_ruling, count, bands, channels, pixels, pictures, planes, features)
    backend.run(_judge_tones, count, bands, samples, trees, table, features, looks)
    return Tones(table, channels, features, looks)


def _sample_column(
    row: Int,
    bands: Table[Band],
    pixels: Array,
    pictures: Table[Picture],
    planes: Table[Plane],
    samples: Array,
) -> None:
    """Take one column of samples. They step sideways too, lest all fall between letters."""
    band, own = bands[row // _COLUMNS], samples[row // _COLUMNS, row % _COLUMNS]
    picture, height, level = pictures[band[Band.image]], band[Band.height], Int(0)
    while height >> level > _SAMPLED_HEIGHT:
        level += 1
    pitch = band[Band.length] // _COLUMNS
    u = pitch * (row % _COLUMNS) + pitch // 2 - band[Band.length] // 2
    (middle_x, middle_y), angle = place(band, u, 0), angle_at(band, u)
    along_x, along_y = turned(min(pitch, height) // _ROWS, 0, angle)
    down_x, down_y = turned(0, height, angle)
    for index in range(_ROWS):
        aside = 3 * index % _ROWS - _ROWS // 2
        down = 100 * (2 * index + 1 - _ROWS) // (2 * _ROWS - 2)
        if _on_rim(index):
            down = _RIM if index else -_RIM
        x = (middle_x + aside * along_x + down * down_x // 100) >> PIXEL_BITS
        y = (middle_y + aside * along_y + down * down_y // 100) >> PIXEL_BITS
        for channel in range(picture[Picture.channels]):
            shift = max(level, min(channel, 1))
            plane = planes[plane_of(picture, shift, channel)]
            value = pixel_of(pixels, plane, x >> shift, y >> shift)
            own[index, channel] = value - 128 if channel else value
        if min(x, y) < 0 or x >= picture[Picture.width] or y >= picture[Picture.height]:
            own[index, 0] = _OUTSIDE


def _on_rim(index: Int) -> bool:
    return index == 0 or index == _ROWS - 1


def _mean_product(samples: Array, one: Int, other: Int, rim: Int) -> Int:
    """In 16ths, on the rim or inside: the mean of a channel times another, or 1 if that is -1."""
    total, count = Int(0), Int(0)
    for column in range(_COLUMNS):
        for index in range(1 - rim, _ROWS - 1 + rim, _ROWS - 1 if rim else 1):
            sample = samples[column, index]
            if sample[0] != _OUTSIDE:
                total += Int(sample[one]) * (Int(sample[max(other, 0)]) if other >= 0 else 1)
                count += 1
    return 16 * total // count if count else Int(-(1 << 20))


def _choose_mix(
    row: Int,
    proposals: Table[Proposal],
    samples: Array,
    channels: Array,
    tones: Table[Tone],
    features: Table[Feature],
) -> None:
    """Ink and paper lie along the colours' main axis. The detector and the rim say which is ink."""
    axes, sampled, own = channels[row], samples[row], features[row]
    main = _measure_channels(axes, sampled)
    length, to_rim, variance = Int(0), Int(0), Int(0)
    for index in range(len(axes)):
        channel = axes[index]
        means = channel[Channel.mean] * axes[main, Channel.mean]
        covariance = 16 * _mean_product(sampled, index, main, 0) - means
        rise = ratio(covariance, axes[main, Channel.variance], 256) if index != main else Int(256)
        channel[Channel.rise] = rise
        length, variance = length + rise * rise, variance + channel[Channel.variance]
        to_rim += rise * (channel[Channel.rim] - channel[Channel.mean])
    dark = clamp(proposals[row, Proposal.dark], -_LOUDEST, _LOUDEST)
    by_network = dark * axes[0, Channel.rise] // square_root(length)
    scale = square_root(length) * (square_root(variance) + 16)
    by_rim = clamp(ratio(to_rim, scale, _RIM_VOTE), -_RIM_VOTE, _RIM_VOTE)
    sign = 1 if by_network + by_rim >= 0 else -1
    for index in range(len(axes)):
        axes[index, Channel.rise] *= sign
    own[Feature.network], own[Feature.rim_vote] = sign * by_network, sign * by_rim
    own[Feature.line] = proposals[row, Proposal.logit]
    own[Feature.off_axis] = 100 - percent(axes[main, Channel.variance] * length >> 16, variance)
    _mix(tones[row], own, sampled, axes)


def _measure_channels(channels: Table[Channel], samples: Array) -> Int:
    """Fill in the means and variances, and give the channel that varies most."""
    main = Int(0)
    for index in range(len(channels)):
        own, mean = channels[index], max(_mean_product(samples, index, -1, 0), -16 * 128)
        rim, square = _mean_product(samples, index, -1, 1), _mean_product(samples, index, index, 0)
        own[Channel.mean], own[Channel.rim] = mean, rim if rim >= -16 * 128 else mean
        own[Channel.variance] = max(16 * square - mean * mean, 0)
        if own[Channel.variance] > channels[main, Channel.variance]:
            main = Int(index)
    return main


def _mix(tone: Row[Tone], own: Row[Feature], samples: Array, channels: Table[Channel]) -> None:
    """Weigh red, green and blue along the main axis, and give each sample its value in that mix.

    Files keep colour more coarsely than brightness, so it counts only as far as it is needed.
    """
    grey = channels[0, Channel.rise]
    red = channels[1, Channel.rise]
    blue = channels[2, Channel.rise]
    colour = abs(red) + abs(blue)
    own[Feature.colour] = percent(colour, colour + abs(grey))
    need = clamp(percent(colour, abs(grey)) - _LEAST_COLOUR, 0, _MOST_COLOUR)
    grey, red, blue = 100 * (grey | 1), need * red, need * blue
    # The channels are mixes of red, green and blue themselves; see `ContrastPixels.pyramids`.
    r, g = 77 * grey + 128 * red - 64 * blue, 150 * grey - 128 * red - 64 * blue
    b = 29 * grey + 128 * blue
    total = abs(r) + abs(g) + abs(b)
    tone[Tone.red], tone[Tone.green] = _share(r, total), _share(g, total)
    tone[Tone.blue] = _share(b, total)
    below = min(tone[Tone.red], 0) + min(tone[Tone.green], 0) + min(tone[Tone.blue], 0)
    tone[Tone.offset], scale = 128 - 255 * below, (1 << 40) // total
    for column in range(_COLUMNS):
        for index in range(_ROWS):
            sample = samples[column, index]
            mixed = grey * Int(sample[0]) + red * Int(sample[1]) + blue * Int(sample[2])
            sample[_MIXED] = clamp(((mixed * scale >> 24) + tone[Tone.offset]) >> 8, 0, 255)


def _share(weight: Int, total: Int) -> Int:
    share = (ratio(abs(weight), total, 512) + 1) // 2
    return share if weight > 0 else -share


def _measure_ruling(
    row: Int,
    bands: Table[Band],
    channels: Array,
    pixels: Array,
    pictures: Table[Picture],
    planes: Table[Plane],
    features: Table[Feature],
) -> None:
    """Measure how far along the line's foot any one row is ink, as under an underline."""
    band, grey = bands[row], channels[row, 0]
    plane, height = planes[pictures[band[Band.image], Picture.plane]], band[Band.height]
    sign, middle = 1 if grey[Channel.rise] >= 0 else -1, grey[Channel.mean] // 16
    step, pitch = max(height // (2 * _RULED_ROWS), PIXEL), band[Band.length] // _RULED_COLUMNS
    along_x, along_y = turned(pitch, 0, band[Band.angle])
    for v in range(height // 4, height * 3 // 4, step):
        (left, top), inked = place(band, (pitch - band[Band.length]) // 2, v), Int(0)
        for column in range(_RULED_COLUMNS):
            x, y = (left + column * along_x) >> PIXEL_BITS, (top + column * along_y) >> PIXEL_BITS
            inked += Int(sign * (middle - pixel_of(pixels, plane, x, y)) > 0)
        features[row, Feature.ruled] = max(
            features[row, Feature.ruled], percent(inked, _RULED_COLUMNS)
        )


def _spread_of(samples: Array, rim: Int, low: Int, high: Int) -> tuple[Int, Int, Int]:
    """The count, mean and deviation of the mixed values in a range, on the rim or inside."""
    count, total, squares = Int(0), Int(0), Int(0)
    for column in range(_COLUMNS):
        for index in range(1 - rim, _ROWS - 1 + rim, _ROWS - 1 if rim else 1):
            value = Int(samples[column, index, _MIXED])
            counts = Int((samples[column, index, 0] != _OUTSIDE) & (value >= low) & (value <= high))
            count, total = count + counts, total + counts * value
            squares += counts * value * value
    deviation = ratio(square_root(count * squares - total * total), count, 1)
    return count, ratio(total, count, 1), deviation


def _judge_tones(
    row: Int,
    bands: Table[Band],
    samples: Array,
    trees: Array,
    tones: Table[Tone],
    features: Table[Feature],
    looks: Table[Appearance],
) -> None:
    own, sampled, tone, look = features[row], samples[row], tones[row], looks[row]
    darkest, lightest, roughness, before = Int(255), Int(0), Int(0), Int(0)
    for column in range(_COLUMNS):
        for index in range(_ROWS):
            value = Int(sampled[column, index, _MIXED])
            if sampled[column, index, 0] != _OUTSIDE:
                darkest, lightest = min(darkest, value), max(lightest, value)
            if _on_rim(index) and column:
                before = Int(sampled[column - 1, index, _MIXED])
                roughness += abs(value - before)
    count, mean, spread = _spread_of(sampled, 0, 0, 255)
    halfway = (darkest + mean + spread + 1) // 2
    inked, ink, ink_spread = _spread_of(sampled, 0, 0, halfway - 1)
    _, paper, paper_spread = _spread_of(sampled, 0, halfway, 255)
    on_rim, rim, rim_spread = _spread_of(sampled, 1, 0, 255)
    step = max(paper - ink, 1)
    tone[Tone.paper] = paper
    own[Feature.contrast], own[Feature.step] = max(lightest - darkest, 0), step
    own[Feature.fill], own[Feature.size] = percent(inked, count), bands[row, Band.height] // PIXEL
    own[Feature.ink_spread] = percent(ink_spread, step)
    own[Feature.paper_spread] = percent(paper_spread, step)
    own[Feature.overshoot] = percent(lightest - paper, step)
    own[Feature.aspect] = percent(bands[row, Band.length], bands[row, Band.height])
    own[Feature.rim_seen] = on_rim
    own[Feature.rim] = percent(rim - paper, step) if on_rim else 0
    own[Feature.rim_spread] = percent(rim_spread, step)
    own[Feature.roughness] = percent(roughness, 2 * (_COLUMNS - 1) * step)
    # With nothing around it, and as much of each tone, only shape tells which of them is ink.
    undecided = on_rim == 0 and own[Feature.fill] >= _EVEN_FILL
    look[Appearance.hard] = Int(undecided or predict(trees, own) >= 0)
    look[Appearance.contrast], look[Appearance.step] = own[Feature.contrast], step
    look[Appearance.colour] = own[Feature.colour]
    look[Appearance.ink_spread] = own[Feature.ink_spread]
    look[Appearance.roughness] = own[Feature.roughness]
