"""Gives each component to just one line, where the crops of several have taken its ink."""

from typing import NamedTuple

from gputext.backends.trees import LOGIT
from gputext.layout.bands import PIXEL, Band, sub_band
from gputext.layout.glyphs import Extent
from gputext.layout.search import Spot, nearest
from gputext.methods.contrast.context import EVEN, Context
from gputext.methods.contrast.cut.components import Component
from gputext.methods.contrast.cut.membership import Membership
from gputext.methods.contrast.features import ComponentFeature as Feature
from gputext.methods.contrast.proposals import Proposal, Proposals
from gputext.tables import NONE, Array, Columns, Int, Links, Row, Table, add_to, raise_to

_RIVALS = 6
_HOME = 3 * LOGIT  # what a claim gains for ink within its line, and not beside or past it
_SURE = EVEN + 2 * LOGIT  # a surer line has no better claim
_DOUBT = 2 * _HOME  # what an unlikely line loses, lest it take ink and then be dropped with it
_LEFTOVER = 9 * LOGIT  # what a leftover loses, lest it take a letter out of a word
_MARK = 25  # hundredths of its line's height: smaller ink is likelier the letter of a lower line
_ASIDE = 55  # the same, from the middle of the line to that of a component beside it
_SMALLEST = 12  # a component looks for others down to this fraction of its size
_LONG = 16  # heights, past which a line's length adds nothing to its claims


class Claim(Columns):
    merit = "logit for its line's claim to the component"
    lost_to = "1 more than the row of a component that took its ink, or 0"


class Share(Columns):
    """Sums over the components of a crop that belong to it."""

    claimed = "pixels"
    won = "pixels that no other line took"
    components = "how many"
    lost = "how many of those another line took"


class Claims(NamedTuple):
    """A `Claim` for each component, and a `Share` for each crop."""

    table: Table[Claim]
    shares: Table[Share]


def settle_claims(
    context: Context, lines: Proposals, table: Table[Component | Extent], judged: Membership
) -> Claims:
    """Set each component's `band` to NONE if it does not belong, or a better line has its ink."""
    backend, run, count, logits = context.backend, context.backend.run, len(table), judged.logits
    spots, shapes = backend.table(count, Spot), backend.table(count, Band)
    claims, shares = backend.table(count, Claim), backend.table(len(judged.totals), Share)
    inks = table, judged.features, logits
    run(_claim, count, *inks, lines.table, lines.bands, claims, spots, shapes)
    run(_contest, count, nearest(backend, spots, _RIVALS), table, shapes, claims)
    run(_give_up, count, logits, claims, table, shares)
    return Claims(claims, shares)


def _claim(
    row: Int,
    components: Table[Extent],
    features: Table[Feature],
    logits: Array,
    proposals: Table[Proposal],
    bands: Table[Band],
    claims: Table[Claim],
    spots: Table[Spot],
    shapes: Table[Band],
) -> None:
    """Rate a component's claim, and let it look for the middles of others within its own box."""
    ink, spot, shape = components[row], spots[row], shapes[row]
    if logits[row] < 0:
        spot[Spot.group] = NONE
        return
    band = bands[ink[Extent.band]]
    merit = _merit(features[row], logits[row], band)
    claims[row, Claim.merit] = merit - _LEFTOVER * proposals[ink[Extent.band], Proposal.leftover]
    sub_band(band, ink[Extent.u0], ink[Extent.u1], ink[Extent.v0], ink[Extent.v1], shape)
    size = max(shape[Band.length], shape[Band.height])
    spot[Spot.group], spot[Spot.x], spot[Spot.y] = band[Band.image], shape[Band.x], shape[Band.y]
    spot[Spot.size], spot[Spot.least], spot[Spot.most] = size, size // _SMALLEST, 2 * size
    spot[Spot.angle] = shape[Band.angle]
    spot[Spot.along] = (shape[Band.length] + PIXEL) // 2
    spot[Spot.across] = (shape[Band.height] + PIXEL) // 2


def _merit(own: Row[Feature], logit: Int, band: Row[Band]) -> Int:
    """Within a line only the line counts, lest one that was proposed twice be shared out."""
    aspect = min(band[Band.length] // band[Band.height], _LONG)
    merit = min(own[Feature.line], _SURE) + aspect * LOGIT // _LONG
    if own[Feature.line] < EVEN:
        merit -= _DOUBT
    if max(own[Feature.width], own[Feature.height]) < _MARK:
        merit -= _HOME
    if abs(own[Feature.top] + own[Feature.bottom]) > 2 * _ASIDE or own[Feature.beyond] > 0:
        merit += min(logit, _HOME) - 2 * _HOME
    return merit


def _contest(
    row: Int,
    rivals: Links,
    components: Table[Component | Extent],
    shapes: Table[Band],
    claims: Table[Claim],
) -> None:
    crop, merit = components[row, Component.crop], claims[row, Claim.merit]
    for slot in range(_RIVALS):
        other = rivals[row, slot]
        if other == NONE:
            return
        theirs = claims[other, Claim.merit]
        better = merit > theirs or (merit == theirs and crop < components[other, Component.crop])
        if (
            better
            and crop != components[other, Component.crop]
            and _holds(shapes[row], shapes[other])
        ):
            raise_to(claims[other], Claim.lost_to, row + 1)


def _holds(shape: Row[Band], other: Row[Band]) -> bool:
    """Whether a box is large enough to have most of the ink of one whose middle lies in it."""
    longer = max(shape[Band.length], shape[Band.height])
    shorter = min(shape[Band.length], shape[Band.height])
    long_enough = 3 * (longer + PIXEL) >= 2 * max(other[Band.length], other[Band.height])
    return long_enough and 2 * (shorter + PIXEL) >= min(other[Band.length], other[Band.height])


def _give_up(
    row: Int,
    logits: Array,
    claims: Table[Claim],
    components: Table[Component | Extent],
    shares: Table[Share],
) -> None:
    ink, lost = components[row], min(claims[row, Claim.lost_to], 1)
    ink[Extent.band] = NONE if logits[row] < 0 or lost else ink[Component.crop]
    if logits[row] >= 0:
        share = shares[ink[Component.crop]]
        add_to(share, Share.claimed, ink[Extent.area])
        add_to(share, Share.won, (1 - lost) * ink[Extent.area])
        add_to(share, Share.components, 1)
        add_to(share, Share.lost, lost)
