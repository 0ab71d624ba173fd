"""The line classifier: from a line's middle, is it text, which way up, and in what script?

It sees every doubtful line, and of the sure ones only enough to speak for their page.
"""

from typing import Any

import numpy as np

from gputext.backends.columns import TILE
from gputext.backends.trees import LOGIT
from gputext.layout.angles import DEGREE, tilt
from gputext.layout.bands import PIXEL, Band
from gputext.methods.contrast.context import EVEN, UNIT, Context
from gputext.methods.contrast.cut.scaled_crops import LOW_LINE, ScaledCrop, sample_scaled_crops
from gputext.methods.contrast.cut.tones import Tones
from gputext.methods.contrast.proposals import Appearance, Proposal
from gputext.tables import Array, Int, Row, Table, raise_to, ranked

TILES = 3  # of the scaled crop, which lies in the middle of its line
OUTPUTS = Appearance.square + 1

_SURE = EVEN + 3 * LOGIT // 2
_GROUPS = 13  # of a page's flat lines, and twice as many of its steep ones. Each sends its longest
_STEEP = 45 * DEGREE


def classify_lines(
    context: Context, proposals: Table[Proposal], bands: Table[Band], tones: Tones
) -> None:
    """Fill in the logits of `tones.looks`. A line unlike text loses odds, but is still cut."""
    backend, count = context.backend, len(bands)
    longest = backend.xp.zeros((len(context.images.shapes), 3 * _GROUPS), np.int64)
    crops = backend.table(count, ScaledCrop)
    backend.run(_offer_line, count, proposals, bands, longest)
    backend.run(_choose_line, count, proposals, bands, longest, int(context.given), crops)
    cells, neighbours = sample_middles(context, bands, tones.channels, crops)
    outputs = backend.contrast.convolve(context.fitted.classifier, cells, neighbours)[-1]
    backend.run(_pool_outputs, count, crops, outputs, tones.looks, proposals)


def sample_middles(
    context: Context, bands: Table[Band], channels: Array, crops: Table[ScaledCrop]
) -> tuple[Array, Array]:
    """The cells and neighbours of `TILES` tiles a line. Crops of no columns are skipped."""
    (starts,) = context.backend.upload([TILES * np.arange(len(bands) + 1)])
    return sample_scaled_crops(context, bands, channels, crops, starts, TILES * len(bands))


def plan_middle(crop: Row[ScaledCrop], band: Row[Band]) -> None:
    crop[ScaledCrop.pitch] = max(band[Band.height] // LOW_LINE, 1)
    crop[ScaledCrop.rows], crop[ScaledCrop.columns] = 1, TILES


def _group_of(band: Row[Band]) -> Int:
    place = (band[Band.x] + band[Band.y]) // PIXEL
    steep = abs(tilt(band[Band.angle])) > _STEEP
    return _GROUPS + place % (2 * _GROUPS) if steep else place % _GROUPS


def _key_of(band: Row[Band], row: Int) -> Int:
    return ranked(TILE * band[Band.length] // band[Band.height], row)


def _offer_line(row: Int, proposals: Table[Proposal], bands: Table[Band], longest: Array) -> None:
    band = bands[row]
    if proposals[row, Proposal.logit] >= _SURE:
        raise_to(longest[band[Band.image]], _group_of(band), _key_of(band, row))


def _choose_line(
    row: Int,
    proposals: Table[Proposal],
    bands: Table[Band],
    longest: Array,
    every: Int,
    crops: Table[ScaledCrop],
) -> None:
    band = bands[row]
    sent = longest[band[Band.image], _group_of(band)] == _key_of(band, row)
    plan_middle(crops[row], band)
    if not sent and every == 0 and proposals[row, Proposal.logit] >= _SURE:
        crops[row, ScaledCrop.columns] = 0


def _pool_outputs(
    row: Int,
    crops: Table[ScaledCrop],
    outputs: Array,
    looks: Table[Any],
    proposals: Table[Proposal],
) -> None:
    if crops[row, ScaledCrop.columns] == 0:
        return
    own = looks[row]
    for column in range(OUTPUTS):
        for tile in range(TILES * row, TILES * (row + 1)):
            own[column] += Int(outputs[tile, 0, 0, column]) * LOGIT // (UNIT * TILES)
    proposals[row, Proposal.logit] += min(own[Appearance.text], 0) // 2
    proposals[row, Proposal.square] = own[Appearance.square]  # seen better from so near
