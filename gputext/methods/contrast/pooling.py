"""Settles between chains that claim the same place, and joins those that continue one another."""

from typing import NamedTuple

from gputext.backends.protocol import Backend
from gputext.layout import bands
from gputext.methods.contrast.colours import distance, ink, same_polarity
from gputext.methods.rules import Rule, at_most, passes
from gputext.tables import Array, Groups, Table, namespace, ratio, sets
from gputext.tune import T


class Pooled(NamedTuple):
    rules: list[Rule]  # a chain is text if it passes them
    lines: Groups  # of the chains; one that failed is alone in its group
    contrast: Array  # the greatest at which each chain's ink was seen


def weigh(chains: Table) -> Array:
    """The evidence for each chain: the length and strength of its edges, and its likeness to text."""
    xp = namespace(chains.score)
    edges = (chains.edges << chains.level) * (chains.contrast + T.wc0(60))
    weight = edges * xp.minimum(chains.score, T.wcap(1000)) * (chains.fullness + T.wf(50)) >> 17
    return xp.where(chains.channel > 0, weight * T.wch(70) // 100, weight)


def pool(backend: Backend, chains: Table, min_score: int) -> Pooled:
    """Judge chains, which have a `weight`, by their neighbours. One sync."""
    pairs = _neighbours(backend, chains)
    a, b, count = pairs.a, pairs.b, len(chains)
    strong, weak = Groups(a, count), Groups(b, count)
    area = chains.length * chains.height

    sure = chains.score >= min_score
    kin = pairs.same_ink & pairs.peers & (2 * pairs.across >= pairs.low)
    kin &= -pairs.along <= pairs.high * T.sa(3)
    likely = sure | strong.any(kin & sure.take(b)) | weak.any(kin & sure.take(a))

    def repeated(by: Array) -> Array:
        return ratio(weak.max(pairs.along * (pairs.row & by.take(a)), 0), chains.length)

    # Most text is found at several levels. Each should speak against a rival only once.
    first = likely & (repeated(likely) < 70)
    rules = [
        Rule("unlike text", likely, chains.score, min_score),
        at_most("outline", _filled(chains, pairs, first), T.oll(70)),
        at_most("outweighed", _held(chains, pairs, first), T.riv(64)),
    ]
    standing = passes(rules)
    winners = standing & first
    for _ in range(T.rounds(4)):  # a chain that has itself lost takes no other's place
        covered = ratio(weak.sum(pairs.shared * (winners.take(a) & ~pairs.row)), area)
        last = [
            at_most("repeated", repeated(winners), T.rep(93)),
            at_most("covered", covered, T.cov(35)),
        ]
        winners = standing & passes(last)

    gap = -100 * pairs.along
    fragment = pairs.same_ink & pairs.parallel & (chains.height.take(a) == pairs.high)
    fragment &= (10 * pairs.across >= pairs.low * T.fr(8)) & (gap <= pairs.high * T.fg(40))
    fragment &= chains.length.take(b) <= pairs.high * T.fl2(3)
    linked = fragment | pairs.row & (gap <= pairs.high * T.mg(200))
    lines = sets(backend.join(count, a, b, linked & winners.take(a) & winners.take(b)))

    # Thin strokes pale at a coarse level, and their pieces at a finer one show the true ink.
    piece = pairs.same_polarity & (2 * pairs.shared > area.take(b))
    seen = strong.max(chains.contrast.take(b) * piece, 0)
    contrast = backend.xp.minimum(
        backend.xp.maximum(seen, chains.contrast), chains.contrast * T.dk(18) // 10
    )
    return Pooled(rules + last, lines, contrast)


def _neighbours(backend: Backend, chains: Table) -> Table:
    """How nearby chains lie to one another. Of a pair, `a` is the stronger."""
    xp, reach = backend.xp, chains.height
    a, b, once = bands.near(
        backend, chains, chains.image, 3 * reach, reach * T.nv(15) // 10, chains.vertical
    )
    lead = chains.weight.take(a) - chains.weight.take(b)
    swap = (lead < 0) | (lead == 0) & (a > b)
    a, b = xp.where(swap, b, a), xp.where(swap, a, b)
    one, other = chains[a], chains[b]
    parallel = one.vertical == other.vertical
    along, across = bands.overlap(one, other)
    along = xp.where(parallel, along, xp.minimum(one.u1, other.v1) - xp.maximum(one.u0, other.v0))
    across = xp.where(parallel, across, xp.minimum(one.v1, other.u1) - xp.maximum(one.v0, other.u0))
    pairs = Table(a=a, b=b, along=along, across=across, parallel=parallel & once)
    pairs.shared = xp.maximum(along, 0) * xp.maximum(across, 0) * once
    pairs.low, pairs.high = (
        xp.minimum(one.height, other.height),
        xp.maximum(one.height, other.height),
    )
    pairs.same_polarity = same_polarity(one, other)
    close = distance(ink(one), ink(other)) * 100 <= xp.maximum(
        one.contrast, other.contrast
    ) * T.pcd(42)
    pairs.same_ink = pairs.same_polarity & close
    pairs.peers = pairs.parallel & (pairs.high * 10 <= pairs.low * T.pr(17))
    level = pairs.peers & pairs.same_polarity & (across * 100 >= pairs.low * T.po(70))
    pairs.row = level & (close | (along > pairs.high))
    return pairs


def _filled(chains: Table, pairs: Table, counted: Array) -> Array:
    """How much of each chain is only the outline of letters: they are thicker, on a cleaner ground."""
    outer, inner = chains[pairs.a], chains[pairs.b]
    fill = counted.take(pairs.b) & pairs.parallel & ~pairs.same_polarity
    fill &= (inner.score >= T.ols(600)) & (inner.stroke * 10 >= outer.stroke * T.olw(10))
    fill &= (10 * pairs.across >= 9 * inner.height) & (inner.height == pairs.low)
    fill &= 100 * pairs.low >= pairs.high * T.olh(55)
    fill &= inner.paper_spread + inner.tint <= outer.paper_spread + outer.tint + T.olp(5)
    return ratio(Groups(pairs.a, len(chains)).sum(pairs.along * fill), chains.length)


def _held(chains: Table, pairs: Table, counted: Array) -> Array:
    """The weight of the lower chains inside each, as a share of its own: a panel's, or a block's."""
    xp = namespace(counted)
    taller = chains.height.take(pairs.a) == pairs.high
    outer, inner = xp.where(taller, pairs.a, pairs.b), xp.where(taller, pairs.b, pairs.a)
    holds = counted.take(inner) & ~pairs.row & (2 * pairs.high > 3 * pairs.low)
    holds &= 2 * pairs.across > pairs.low
    inside = xp.minimum(ratio(pairs.shared, (chains.length * chains.height).take(inner)), 100)
    # What is of the other polarity may be only the holes of letters.
    share = xp.where(pairs.same_polarity, inside, inside * T.rvo(7) // 10) * holds
    return ratio(
        Groups(outer, len(chains)).sum(chains.weight.take(inner) * share), chains.weight, 1
    )


def pool_as_one(chains: Table, images: int) -> Pooled:
    """In a crop of one line or character, the strongest chain and all that are in its ink and row."""
    xp, image = namespace(chains.score), Groups(chains.image, images)
    leader = image.best(chains.weight).take(chains.image)
    best = chains[leader]
    agrees = same_polarity(chains, best) & (chains.vertical == best.vertical)
    agrees &= 2 * bands.overlap(chains, best)[1] > chains.height
    agrees &= 2 * chains.height <= 3 * best.height
    agrees |= leader == xp.arange(len(chains))
    return Pooled([Rule("covered", agrees)], image, chains.contrast)
