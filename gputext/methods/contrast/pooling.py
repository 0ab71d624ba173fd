"""Settles between chains that claim the same place, and joins those that continue one another."""

from typing import NamedTuple

from gputext.backends.compiling import compiled
from gputext.backends.protocol import Backend
from gputext.layout import bands
from gputext.methods.contrast.colours import distance, ink, same_polarity
from gputext.methods.contrast.company import ON_A_PAGE
from gputext.methods.rules import Rule, at_most, passes
from gputext.tables import HUGE, Array, Groups, Table, clip, namespace, needed, ratio, sets

# In hundredths, as the rules that use them say.
MAX_FILLED = 70
MAX_HELD = 50
MAX_REPEATED = 93
MAX_COVERED = 35
# Heights along a row, within which chains speak for one another and are joined.
REACH = 4
REACH_ON_A_PAGE = 8


class Pooled(NamedTuple):
    rules: list[Rule]  # a chain is text if it passes them
    lines: Groups  # of the chains
    contrast: Array  # the greatest at which each chain's ink was seen
    room: Table  # for each chain, the `start` and `end` of what other lines leave of its row


@compiled
def weigh(chains: Table) -> Array:
    """The evidence for each chain: long, strong and even edges, and its likeness to text."""
    xp = namespace(chains.score)
    edges = (chains.edges << chains.level) * (chains.contrast + 60)
    weight = edges * xp.minimum(chains.score, 720) * (chains.fullness + 50) >> 9
    weight //= 300 + chains.step_spread + chains.paper_spread
    return xp.where((chains.channel > 0) | chains.vertical, weight * 7 // 10, weight)


@compiled
def pool(backend: Backend, chains: Table, min_score: int) -> Pooled:
    """Judge chains, which have a `weight`, by their neighbours. One sync."""
    chains.reach = _reach(chains)
    pairs = _neighbours(backend, chains)
    a, b, count = pairs.a, pairs.b, chains.count
    strong, weak = Groups(a, count), Groups(b, count)
    area = chains.length * chains.height

    sure = chains.score >= min_score
    near = -pairs.along <= backend.xp.minimum(chains.reach.take(a), chains.reach.take(b))
    kin = near & pairs.same_ink & pairs.peers & (2 * pairs.across >= pairs.low)
    likely = sure | strong.any(kin & sure.take(b)) | weak.any(kin & sure.take(a))
    in_row, elsewhere = pairs.along * pairs.row, pairs.shared * ~pairs.row

    def repeated(by: Array) -> Array:
        return ratio(weak.max(in_row * by.take(a), 0), chains.length)

    # Most text is found at several levels. Each should speak against a rival only once.
    first = likely & (repeated(likely) < 70)
    rules = [
        Rule("unlike text", likely, chains.score, min_score),
        at_most("outline", _filled(chains, pairs, first), MAX_FILLED),
        at_most("outweighed", _held(chains, pairs, first), MAX_HELD),
    ]
    standing = passes(rules)
    winners = standing & first
    may_share = MAX_COVERED + chains.pen // 3  # handwritten lines reach into one another
    for _ in range(3):  # a chain that has itself lost takes no other's place
        last = [
            at_most("repeated", repeated(winners), MAX_REPEATED),
            at_most("covered", ratio(weak.sum(elsewhere * winners.take(a)), area), may_share),
        ]
        winners = standing & passes(last)

    both = winners.take(a) & winners.take(b)
    unbroken = (-pairs.along <= REACH * pairs.high) | _next_along(chains, pairs, both)
    linked = both & (_lower_part(chains, pairs) | pairs.row & near & unbroken)
    lines = sets(backend.join(count, a, b, linked))
    room = _room(chains, pairs, both & (lines.of.take(a) != lines.of.take(b)))

    # Thin strokes pale at a coarse level, and their pieces at a finer one show the true ink.
    piece = pairs.same_polarity & (2 * pairs.shared > area.take(b))
    seen = strong.max(chains.contrast.take(b) * piece, 0)
    contrast = clip(seen, chains.contrast, chains.contrast * 18 // 10)
    return Pooled(rules + last, lines, contrast, room)


def pool_as_one(chains: Table, images: int) -> Pooled:
    """In a crop of one line or character: the strongest chain, and all in its row and polarity."""
    xp, image = namespace(chains.score), Groups(chains.image, images)
    leader = image.best(chains.weight).take(chains.image)
    best = chains[leader]
    agrees = same_polarity(chains, best) & (chains.vertical == best.vertical)
    agrees &= 2 * bands.overlap(chains, best)[1] > chains.height
    agrees &= 2 * chains.height <= 3 * best.height
    agrees |= leader == xp.arange(chains.count)
    room = Table(start=0 * leader, end=0 * leader + HUGE)
    return Pooled([Rule("covered", agrees, 100, MAX_COVERED)], image, chains.contrast, room)


def _reach(chains: Table) -> Array:
    """A table's cells lie far apart. Between small ones, stray marks would pass for letters."""
    xp, size = namespace(chains.height), chains.height
    far = (chains.company >= ON_A_PAGE) & (size >= 14)
    return xp.maximum(size, 8) * xp.where(far, REACH_ON_A_PAGE, REACH)


def _neighbours(backend: Backend, chains: Table) -> Table:
    """How nearby chains lie to one another. Of a pair, `a` is the stronger."""
    xp, size = backend.xp, chains.height
    a, b, once = bands.near(backend, chains, chains.image, chains.reach, size // 2, chains.vertical)
    rows = needed(once)
    a, b, once = a.take(rows), b.take(rows), once.take(rows)
    lead = chains.weight.take(a) - chains.weight.take(b)
    swap = (lead < 0) | (lead == 0) & (a > b)
    a, b = xp.where(swap, b, a), xp.where(swap, a, b)
    one, other = chains[a], chains[b]
    parallel = one.vertical == other.vertical
    along, across = bands.overlap(one, other)
    along = xp.where(parallel, along, xp.minimum(one.u1, other.v1) - xp.maximum(one.u0, other.v0))
    across = xp.where(parallel, across, xp.minimum(one.v1, other.u1) - xp.maximum(one.v0, other.u0))
    low, high = xp.minimum(one.height, other.height), xp.maximum(one.height, other.height)
    pairs = Table(a=a, b=b, along=along, across=across, low=low, high=high)
    a_first = one.u1 <= other.u1
    pairs.left, pairs.right = xp.where(a_first, a, b), xp.where(a_first, b, a)
    # A lone character has no direction of its own, and may be one of a column.
    parallel |= one.vertical & (other.aspect <= 14)
    pairs.parallel, pairs.stronger_is_taller = parallel & once, one.height == high
    pairs.shared = xp.maximum(along, 0) * xp.maximum(across, 0) * once
    pairs.same_polarity = same_polarity(one, other)
    close = 2 * distance(ink(one), ink(other)) <= xp.maximum(one.contrast, other.contrast)
    pairs.same_ink = pairs.same_polarity & close
    pairs.peers = pairs.parallel & (2 * high <= 3 * low)
    level = pairs.peers & pairs.same_polarity & (10 * across >= 7 * low)
    pairs.row = level & (close | (along > high))
    return pairs


def _lower_part(chains: Table, pairs: Table) -> Array:
    """Whether the lower continues the other: it is a fragment, or has no tall letter."""
    xp = namespace(pairs.a)
    fragment = pairs.stronger_is_taller & (chains.length.take(pairs.b) <= 3 * pairs.high)
    fragment &= (10 * pairs.across >= 8 * pairs.low) & (-10 * pairs.along <= 4 * pairs.high)
    strokes = chains.stroke.take(pairs.a), chains.stroke.take(pairs.b)
    words = (pairs.high <= 2 * pairs.low) & (10 * xp.maximum(*strokes) <= 14 * xp.minimum(*strokes))
    words &= (10 * pairs.across >= 9 * pairs.low) & (-10 * pairs.along <= 8 * pairs.high)
    return pairs.same_ink & pairs.parallel & (fragment | words)


def _room(chains: Table, pairs: Table, of_two_lines: Array) -> Table:
    """A line that looked for stray letters beyond this would take its neighbour's."""
    xp = namespace(pairs.a)
    in_row = of_two_lines & pairs.parallel & pairs.same_polarity & (2 * pairs.across > pairs.low)
    in_row &= chains.pen.take(pairs.a) == 0
    left, right = pairs.left, pairs.right
    return Table(
        start=Groups(right, chains.count).max(chains.u1.take(left) * in_row, 0),
        end=Groups(left, chains.count).min(xp.where(in_row, chains.u0.take(right), HUGE)),
    )


def _next_along(chains: Table, pairs: Table, counted: Array) -> Array:
    """Whether no other chain reaches into the gap between two, as a column set half a line off."""
    xp = namespace(counted)
    left = Groups(pairs.left, chains.count)
    ahead = counted & pairs.parallel & (pairs.across > 0)
    return pairs.along >= left.max(xp.where(ahead, pairs.along, -HUGE)).take(left.of)


def _filled(chains: Table, pairs: Table, counted: Array) -> Array:
    """How much of each chain only surrounds letters, which are thicker and as much like text."""
    outer, inner = chains[pairs.a], chains[pairs.b]
    fill = counted.take(pairs.b) & pairs.parallel & ~pairs.same_polarity & pairs.stronger_is_taller
    fill &= (
        (inner.score >= 360) & (inner.score + 30 >= outer.score) & (inner.stroke >= outer.stroke)
    )
    fill &= (10 * pairs.across >= 9 * pairs.low) & (100 * pairs.low >= 55 * pairs.high)
    return ratio(Groups(pairs.a, chains.count).sum(pairs.along * fill), chains.length)


def _held(chains: Table, pairs: Table, counted: Array) -> Array:
    """The weight of the lower chains inside each, as a share of its own: a panel's or a block's."""
    xp, taller = namespace(counted), pairs.stronger_is_taller
    outer, inner = xp.where(taller, pairs.a, pairs.b), xp.where(taller, pairs.b, pairs.a)
    holds = counted.take(inner) & (2 * pairs.high > 3 * pairs.low) & (2 * pairs.across > pairs.low)
    inside = xp.minimum(ratio(pairs.shared, (chains.length * chains.height).take(inner)), 100)
    # What is of the other polarity may be only the holes of letters.
    share = xp.where(pairs.same_polarity, inside, inside * 7 // 10) * holds
    held = Groups(outer, chains.count).sum(chains.weight.take(inner) * share)
    return ratio(held, chains.weight, 1)
