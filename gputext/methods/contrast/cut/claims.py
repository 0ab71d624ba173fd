"""Gives each piece of ink to just one line, where the strips of several have taken it."""

from typing import NamedTuple

from gputext.layout.bands import PIXEL, Band, crop
from gputext.layout.glyphs import Part
from gputext.layout.search import Spot, nearest
from gputext.methods.contrast.cut.parts import Parts
from gputext.methods.contrast.cut.pieces import Piece
from gputext.methods.contrast.measures import PartMeasure
from gputext.methods.contrast.proposals import Proposal, Proposals
from gputext.methods.contrast.scene import EVEN, Scene
from gputext.tables import NONE, Array, Columns, Links, Row, Table, Whole, add_to, raise_to
from gputext.trees import EVIDENCE

_RIVALS = 6
_HOME = 3 * EVIDENCE  # what a claim gains if the part lies within the line, not beside or past it
_SURE = EVEN + 2 * EVIDENCE  # a surer line has no better claim
_DOUBT = 2 * _HOME  # what an unlikely line loses, lest it take ink and then be dropped with it
_MARK = 25  # hundredths of its line's height: a smaller part is likelier the letter of a lower line
_ASIDE = 55  # the same, from the middle of the line to that of a part beside it
_SMALLEST = 12  # a part looks for others down to this fraction of its size
_LONG = 16  # heights, past which a line's length adds nothing to its claims


class Claim(Columns):
    merit = "evidence for its line's claim to the part"
    lost_to = "1 more than the row of a part that took its ink, or 0"


class Share(Columns):
    """Sums over the parts of a strip that belong to it."""

    claimed = "pixels"
    won = "pixels that no other line took"
    parts = "how many"
    lost = "how many of those another line took"


class Claims(NamedTuple):
    """A `Claim` for each piece, and a `Share` for each strip."""

    table: Table[Claim]
    shares: Table[Share]


def settle_claims(
    scene: Scene, lines: Proposals, pieces: Table[Piece | Part], parts: Parts
) -> Claims:
    """Give each piece the `band` of its strip, or NONE if it is no part or another line took it."""
    backend, count, evidence = scene.backend, len(pieces), parts.evidence
    spots, shapes = backend.table(count, Spot), backend.table(count, Band)
    claims, shares = backend.table(count, Claim), backend.table(len(parts.totals), Share)
    backend.run(_claim, count, pieces, parts.measures, evidence, lines.table, lines.bands, claims)
    backend.run(_look_around, count, pieces, evidence, lines.bands, spots, shapes)
    backend.run(_contest, count, nearest(backend, spots, _RIVALS), pieces, shapes, claims)
    backend.run(_give_up, count, evidence, claims, pieces, shares)
    return Claims(claims, shares)


def _look_around(
    row: Whole,
    parts: Table[Part],
    evidence: Array,
    bands: Table[Band],
    spots: Table[Spot],
    shapes: Table[Band],
) -> None:
    """A part looks for the middles of others within its own box."""
    part, spot, shape = parts[row], spots[row], shapes[row]
    if evidence[row] < 0:
        spot[Spot.group] = NONE
        return
    band = bands[part[Part.band]]
    crop(band, part[Part.u0], part[Part.u1], part[Part.v0], part[Part.v1], shape)
    size = max(shape[Band.length], shape[Band.height])
    spot[Spot.group], spot[Spot.x], spot[Spot.y] = band[Band.image], shape[Band.x], shape[Band.y]
    spot[Spot.size], spot[Spot.least], spot[Spot.most] = size, size // _SMALLEST, 2 * size
    spot[Spot.angle] = shape[Band.angle]
    spot[Spot.along] = (shape[Band.length] + PIXEL) // 2
    spot[Spot.across] = (shape[Band.height] + PIXEL) // 2


def _claim(
    row: Whole,
    parts: Table[Part],
    measures: Table[PartMeasure],
    evidence: Array,
    proposals: Table[Proposal],
    bands: Table[Band],
    claims: Table[Claim],
) -> None:
    """Within a line only the line counts, lest one that was proposed twice be shared out."""
    strip = parts[row, Part.band]
    aspect = min(bands[strip, Band.length] // bands[strip, Band.height], _LONG)
    merit = min(proposals[strip, Proposal.evidence], _SURE) + aspect * EVIDENCE // _LONG
    if proposals[strip, Proposal.evidence] < EVEN:
        merit -= _DOUBT
    if max(measures[row, PartMeasure.width], measures[row, PartMeasure.height]) < _MARK:
        merit -= _HOME
    aside = abs(measures[row, PartMeasure.top] + measures[row, PartMeasure.bottom]) > 2 * _ASIDE
    if aside or measures[row, PartMeasure.beyond] > 0:
        merit += min(evidence[row], _HOME) - 2 * _HOME
    claims[row, Claim.merit] = merit


def _contest(
    row: Whole, rivals: Links, parts: Table[Piece | Part], shapes: Table[Band], claims: Table[Claim]
) -> None:
    strip, merit = parts[row, Piece.strip], claims[row, Claim.merit]
    for slot in range(_RIVALS):
        other = rivals[row, slot]
        if other == NONE:
            return
        theirs = claims[other, Claim.merit]
        better = merit > theirs or (merit == theirs and strip < parts[other, Piece.strip])
        if better and strip != parts[other, Piece.strip] and _holds(shapes[row], shapes[other]):
            raise_to(claims[other], Claim.lost_to, row + 1)


def _holds(shape: Row[Band], other: Row[Band]) -> bool:
    """Whether a part is large enough to have most of the ink of one whose middle lies in it."""
    longer = max(shape[Band.length], shape[Band.height])
    shorter = min(shape[Band.length], shape[Band.height])
    long_enough = 3 * (longer + PIXEL) >= 2 * max(other[Band.length], other[Band.height])
    return long_enough and 2 * (shorter + PIXEL) >= min(other[Band.length], other[Band.height])


def _give_up(
    row: Whole,
    evidence: Array,
    claims: Table[Claim],
    pieces: Table[Piece | Part],
    shares: Table[Share],
) -> None:
    piece, lost = pieces[row], min(claims[row, Claim.lost_to], 1)
    piece[Part.band] = NONE if evidence[row] < 0 or lost else piece[Piece.strip]
    if evidence[row] >= 0:
        share = shares[piece[Piece.strip]]
        add_to(share, Share.claimed, piece[Part.area])
        add_to(share, Share.won, (1 - lost) * piece[Part.area])
        add_to(share, Share.parts, 1)
        add_to(share, Share.lost, lost)
