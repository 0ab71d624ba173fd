"""In the modes "line" and "char", each image is one line, whatever the detector found."""

import numpy as np

from gputext.backends.columns import Picture
from gputext.backends.trees import LOGIT
from gputext.layout.angles import ONE, QUARTER, cosine
from gputext.layout.bands import PIXEL, Band, area_of
from gputext.methods.contrast.context import EVEN, Context
from gputext.methods.contrast.find.suppression import Suppression
from gputext.methods.contrast.proposals import Proposal
from gputext.tables import (
    NONE,
    Array,
    Int,
    Ints,
    Row,
    Table,
    clamp,
    copy_row,
    raise_to,
    ranked,
    row_of,
)

_SURE = EVEN + 3 * LOGIT


def propose_one_line(
    context: Context, kept: Suppression, candidates: Table[Band]
) -> tuple[Array, Table[Proposal], Table[Band]]:
    """For each image: the row of its best text kernel or NONE, its `Proposal` and its band."""
    backend, count, one_char = context.backend, len(context.images.shapes), context.mode == "char"
    best, rows = backend.xp.zeros((count, 1), np.int64), backend.xp.empty(count, np.int64)
    backend.run(_offer_line, len(candidates), kept.chosen, kept.table, candidates, best)
    table, bands = backend.table(count, Proposal), backend.table(count, Band)
    backend.run(_take_best, count, best, kept.table, candidates, rows, table, bands)
    backend.run(_fill_crop, count, context.pyramids.pictures, int(one_char), table, bands)
    return rows, table, bands


def _offer_line(
    row: Int, chosen: Array, proposals: Table[Proposal], bands: Table[Band], best: Array
) -> None:
    """The text is what covers most, if it looks at all like text."""
    if chosen[row]:
        merit = area_of(bands[row]) * (clamp(proposals[row, Proposal.logit], 0, _SURE) + LOGIT)
        key = ranked(merit // LOGIT + 1, row)
        raise_to(best[bands[row, Band.image]], 0, key)


def _take_best(
    image: Int,
    best: Array,
    all_proposals: Table[Proposal],
    all_bands: Table[Band],
    rows: Ints,
    proposals: Table[Proposal],
    bands: Table[Band],
) -> None:
    rows[image] = NONE
    if best[image, 0]:
        rows[image] = row_of(best[image, 0])
        copy_row(all_proposals[rows[image]], proposals[image])
        copy_row(all_bands[rows[image]], bands[image])
    proposals[image, Proposal.logit] = max(proposals[image, Proposal.logit], _SURE)


def _fill_crop(
    image: Int,
    pictures: Table[Picture],
    one_char: Int,
    proposals: Table[Proposal],
    bands: Table[Band],
) -> None:
    """A crop's line runs from end to end, and its character may lie anywhere in it."""
    band = bands[image]
    width, height = PIXEL * pictures[image, Picture.width], PIXEL * pictures[image, Picture.height]
    if one_char or band[Band.length] == 0:
        _take_all(band, image, width, height)
        proposals[image, Proposal.standing], proposals[image, Proposal.square] = 0, 0
    elif band[Band.radius] == 0:
        across = max(band[Band.x], width - band[Band.x]) * abs(cosine(band[Band.angle]))
        down = max(band[Band.y], height - band[Band.y]) * abs(cosine(band[Band.angle] - QUARTER))
        band[Band.length] = max(2 * (across + down) // ONE, PIXEL)


def _take_all(band: Row[Band], image: Int, width: Int, height: Int) -> None:
    band[Band.image], band[Band.x], band[Band.y] = image, width // 2, height // 2
    band[Band.angle], band[Band.radius] = 0, 0
    band[Band.length], band[Band.height] = width, height
