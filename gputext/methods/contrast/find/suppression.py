"""Non-maximum suppression: a line shows at several levels, and the best view of it is kept.

All rows are done at once, in two rounds, as in Cluster-NMS (Zheng et al., 2021).
"""

from typing import NamedTuple

import numpy as np

from gputext.backends.columns import Region, Strided
from gputext.backends.trees import LOGIT
from gputext.layout.angles import DEGREE, degrees_apart, turned
from gputext.layout.bands import PIXEL_BITS, Band, angle_at, bend, extents, locate, place
from gputext.layout.search import Spot, nearest
from gputext.methods.contrast.context import EVEN, UNIT, Context
from gputext.methods.contrast.features import TextKernelFeature as Feature
from gputext.methods.contrast.find.detector import Maps
from gputext.methods.contrast.find.outputs import WHOLE_TURN, LineOutput
from gputext.methods.contrast.find.text_kernels import Sums, TextKernels
from gputext.methods.contrast.find.tiles import Grid
from gputext.methods.contrast.find.unclipping import mask_stride
from gputext.methods.contrast.proposals import Proposal
from gputext.tables import (
    HUGE,
    NONE,
    Array,
    Int,
    Links,
    Row,
    Table,
    add_to,
    clamp,
    likeness,
    overlap,
    percent,
    raise_to,
    square_root,
)

WEAKEST = EVEN - 2 * LOGIT  # of weaker ones, hardly any would end as a line
MOST_COVERED = 50  # hundredths of a text kernel's band that better ones may cover
_NEIGHBOURS = 10

_ALIKE = 62  # hundredths, from which two heights may be those of one line
_ACROSS = 45  # degrees, past which a band is no duplicate of another
_PROBES = 8  # along a band and across it, at which finer maps are looked into
_TOWERING = 2  # times the height of a band, from which another does not cover it
_REACH = 4  # heights past its ends, within which another band is beside one
_SIZES = 4  # a band's neighbours are up to so many times as high, or as low


class Suppression(NamedTuple):
    """A row for each text kernel."""

    table: Table[Proposal]
    features: Table[Feature]
    covered: Array  # the hundredths of its band that better ones cover
    chosen: Array  # whether it is kept


def suppress_duplicates(
    context: Context, maps: Maps, text_kernels: TextKernels, bands: Table[Band]
) -> Suppression:
    """Give each text kernel a logit, and keep those that no better one covers."""
    backend, run, count = context.backend, context.backend.run, len(bands)
    table, features = backend.table(count, Proposal), backend.table(count, Feature)
    spots, canvas = backend.table(count, Spot), text_kernels.canvas
    shapes = text_kernels.regions, maps.grids, bands
    pooled = text_kernels.sums, text_kernels.line_sums
    run(_measure_outputs, count, *shapes, *pooled, maps.papers, table, features)
    run(_look_around, count, *shapes, canvas.frames, canvas.pixels, features, spots)
    neighbours = nearest(backend, spots, _NEIGHBOURS)
    run(_meet_rivals, count, bands, neighbours, table, features)
    logits = backend.predict(context.fitted.trees["text_kernel"], features)
    # In a second round, one that was itself suppressed suppresses no other.
    nowhere, beaten, covered = backend.xp.zeros((3, count, 1), np.int64)
    run(_cover_worse, count, bands, neighbours, logits, nowhere, beaten)
    run(_cover_worse, count, bands, neighbours, logits, beaten, covered)
    chosen, least = backend.xp.empty(count, bool), -HUGE if context.cropped else WEAKEST
    run(_choose, count, logits, covered, least, features, table, chosen)
    return Suppression(table, features, covered, chosen)


def _leads(bands: Table[Band], row: Int, other: Int) -> bool:
    """The longer of two neighbours acts for both, since only it is sure to find the other."""
    mine, theirs = bands[row, Band.length], bands[max(other, 0), Band.length]
    return other != NONE and (mine > theirs or (mine == theirs and row < other))


def _measure_outputs(
    row: Int,
    regions: Table[Region],
    grids: Table[Grid],
    bands: Table[Band],
    sums: Table[Sums],
    line_sums: Table[LineOutput],
    papers: Array,
    proposals: Table[Proposal],
    features: Table[Feature],
) -> None:
    """Take the means of the detector's outputs, and measure the shape."""
    own, proposal, pooled, line = features[row], proposals[row], sums[row], line_sums[row]
    weight = pooled[Sums.weight]
    mean = 16 * pooled[Sums.height] // weight
    along, _ = turned(line[LineOutput.axis_x], line[LineOutput.axis_y], -2 * bands[row, Band.angle])
    proposal[Proposal.mask_logit] = pooled[Sums.mask_logit] * (LOGIT // UNIT) // weight
    proposal[Proposal.dark] = line[LineOutput.dark] * (LOGIT // UNIT) // weight
    proposal[Proposal.standing] = line[LineOutput.standing] * (LOGIT // UNIT) // weight
    proposal[Proposal.square] = line[LineOutput.square] * (LOGIT // UNIT) // weight
    own[Feature.mask_logit], own[Feature.peak] = proposal[Proposal.mask_logit], pooled[Sums.peak]
    own[Feature.text], own[Feature.cut_off] = 16 * pooled[Sums.text] // weight, pooled[Sums.cut_off]
    own[Feature.wobble] = square_root(256 * pooled[Sums.height2] // weight - mean * mean)
    proposal[Proposal.paper] = papers[bands[row, Band.image]]
    own[Feature.paper] = proposal[Proposal.paper]
    own[Feature.along] = percent(along, weight * WHOLE_TURN)
    own[Feature.polarity] = abs(proposal[Proposal.dark])
    own[Feature.square] = proposal[Proposal.square]
    _measure_shape(own, regions[row], grids[regions[row, Region.plane]], bands[row])


def _measure_shape(
    own: Row[Feature], region: Row[Region], grid: Row[Grid], band: Row[Band]
) -> None:
    stride, area = mask_stride(grid[Grid.level]), region[Region.area]
    length, height = band[Band.length], band[Band.height]
    own[Feature.size], own[Feature.area] = percent(height, stride), area
    own[Feature.level], own[Feature.closer] = grid[Grid.level], grid[Grid.closer]
    own[Feature.aspect] = percent(length, height)
    own[Feature.fill] = percent(area * stride * stride, length * height)
    own[Feature.resistance] = percent(region[Region.eroded], area)
    own[Feature.bend] = abs(bend(band, length)) // DEGREE
    own[Feature.slope] = degrees_apart(band[Band.angle], 0)
    own[Feature.of_image] = percent(2 * height, stride * min(grid[Grid.width], grid[Grid.height]))


def _look_around(
    row: Int,
    regions: Table[Region],
    grids: Table[Grid],
    bands: Table[Band],
    frames: Table[Strided],
    pixels: Array,
    features: Table[Feature],
    spots: Table[Spot],
) -> None:
    """Probe the finer levels' masks, since from afar a paragraph looks like a line."""
    band, own, index = bands[row], features[row], regions[row, Region.plane]
    finest = index - (grids[index, Grid.level] - grids[index, Grid.finest])
    for probe in range(_PROBES * _PROBES if index - 1 > finest else 0):
        across = probe % _PROBES * _PROBES + probe // _PROBES
        u = band[Band.length] * probe // (_PROBES * _PROBES) - band[Band.length] // 2
        v = band[Band.height] * across // (_PROBES * _PROBES) - band[Band.height] // 2
        x, y = place(band, u, v)
        hit = Int(0)
        for finer in range(finest, index - 1):
            frame, shift = frames[finer], PIXEL_BITS + 1 + grids[finer, Grid.level]
            column = clamp(x >> shift, 0, frame[Strided.width] - 1)
            down = clamp(y >> shift, 0, frame[Strided.height] - 1)
            hit |= Int(pixels[frame[Strided.start] + down * frame[Strided.stride] + column])
        own[Feature.finer] += hit
    _look_along(band, spots[row])


def _look_along(band: Row[Band], spot: Row[Spot]) -> None:
    """Set a window that holds the middle of each shorter band that overlaps or continues one."""
    length, height = band[Band.length], band[Band.height]
    spot[Spot.group], spot[Spot.x], spot[Spot.y] = band[Band.image], band[Band.x], band[Band.y]
    spot[Spot.size], spot[Spot.least], spot[Spot.most] = height, height // _SIZES, _SIZES * height
    spot[Spot.angle], spot[Spot.along] = band[Band.angle], length + height * _REACH
    spot[Spot.across] = height * 2 // 3
    if band[Band.radius]:
        spot[Spot.across] += min(length * length // (4 * abs(band[Band.radius])), length)


def _shares(band: Row[Band], other: Row[Band]) -> tuple[Int, Int]:
    """The hundredths of a band, and of a shorter one, that both cover."""
    u, v = locate(band, other[Band.x], other[Band.y])
    along, across = extents(other, angle_at(band, u))
    length, height = band[Band.length], band[Band.height]
    shared = max(overlap(-length, length, 2 * u - along, 2 * u + along), 0) // 2
    shared *= max(overlap(-height, height, 2 * v - across, 2 * v + across), 0) // 2
    return percent(shared, length * height), percent(shared, along * across)


def _meet_rivals(
    row: Int,
    bands: Table[Band],
    neighbours: Links,
    proposals: Table[Proposal],
    features: Table[Feature],
) -> None:
    for slot in range(_NEIGHBOURS):
        other = neighbours[row, slot]
        if _leads(bands, row, other):
            mine, theirs = _shares(bands[row], bands[other])
            _note_rival(features[row], mine, bands[row], bands[other], proposals[other])
            _note_rival(features[other], theirs, bands[other], bands[row], proposals[row])


def _note_rival(
    own: Row[Feature], share: Int, band: Row[Band], other: Row[Band], theirs: Row[Proposal]
) -> None:
    mask_logit = max(theirs[Proposal.mask_logit], 0)
    if likeness(band[Band.height], other[Band.height]) < _ALIKE:
        column = Feature.larger if other[Band.height] > band[Band.height] else Feature.smaller
        add_to(own, column, share * mask_logit // 100)
    elif share == 0:
        raise_to(own, Feature.beside, mask_logit)
    elif degrees_apart(band[Band.angle], other[Band.angle]) > _ACROSS:
        add_to(own, Feature.crossed, share * mask_logit // 100)
    else:
        add_to(own, Feature.duplicates, share)
        add_to(own, Feature.duplicate_logit, share * mask_logit // 100)
        raise_to(own, Feature.rival, mask_logit)
        raise_to(own, Feature.rival_length, percent(other[Band.length], band[Band.length]))


def _cover_worse(
    row: Int, bands: Table[Band], neighbours: Links, logits: Array, beaten: Array, covered: Array
) -> None:
    """Add up, for the worse of each two neighbours, how much of it the better one covers."""
    for slot in range(_NEIGHBOURS):
        other = neighbours[row, slot]
        if _leads(bands, row, other):
            mine, theirs = _shares(bands[row], bands[other])
            winner = row if logits[row] >= logits[other] else other
            loser = row + other - winner
            # Small text may lie within the band of large, so their ink is left to tell them apart.
            towers = bands[winner, Band.height] > _TOWERING * bands[loser, Band.height]
            if beaten[winner, 0] <= MOST_COVERED and not towers:
                # An unlikely band that holds a far better one is only a blurred view of that.
                blurred = logits[loser] < min(logits[winner] - LOGIT, EVEN)
                share = mine if loser == row else theirs
                add_to(covered[loser], 0, max(mine, theirs) if blurred else share)


def _choose(
    row: Int,
    logits: Array,
    covered: Array,
    least: Int,
    features: Table[Feature],
    proposals: Table[Proposal],
    chosen: Array,
) -> None:
    chosen[row] = logits[row] >= least and covered[row, 0] <= MOST_COVERED
    proposals[row, Proposal.logit] = logits[row]
    proposals[row, Proposal.duplicates] = features[row, Feature.duplicates]
    proposals[row, Proposal.finer] = features[row, Feature.finer]
