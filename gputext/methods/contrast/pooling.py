"""Settles between chains that claim the same place, and joins those that continue one another."""

from gputext.backends.protocol import Backend
from gputext.layout import bands
from gputext.methods.contrast.regions import distance
from gputext.methods.rules import Rule, at_least, at_most
from gputext.tables import Array, Groups, Table, ratio, sets
from gputext.tune import T


def pool(backend: Backend, chains: Table, accept: int) -> tuple[list[Rule], Groups]:
    xp, count = backend.xp, len(chains)
    reach = chains.height
    a, b, once = bands.near(backend, chains, chains.image, reach * 4, reach * 2, chains.vertical)
    weight = (chains.edges << chains.level) * (chains.contrast + T.wc0(60)) * (
        chains.score + T.ws0(0)
    ) >> 10
    weight = weight * (chains.full + T.wf(50)) // 128
    weight = weight * (100 - T.wch(30) * (chains.channel > 0)) // 100
    swap = (weight.take(a) < weight.take(b)) | ((weight.take(a) == weight.take(b)) & (a > b))
    a, b = xp.where(swap, b, a), xp.where(swap, a, b)
    strong, weak = chains[a], chains[b]
    parallel = strong.vertical == weak.vertical
    along, across = bands.overlap(strong, weak)
    along = xp.where(
        parallel, along, xp.minimum(strong.u1, weak.v1) - xp.maximum(strong.u0, weak.v0)
    )
    across = xp.where(
        parallel, across, xp.minimum(strong.v1, weak.u1) - xp.maximum(strong.v0, weak.u0)
    )
    shared = xp.maximum(along, 0) * xp.maximum(across, 0) * once
    area = chains.length * chains.height
    low, high = xp.minimum(strong.height, weak.height), xp.maximum(strong.height, weak.height)
    contrast = xp.maximum(strong.contrast, weak.contrast)
    same_ink = once & (distance(strong, weak) * 100 <= contrast * T.pcd(42))
    facing = sum(
        (getattr(strong, f"ink{c}") - getattr(strong, f"paper{c}"))
        * (getattr(weak, f"ink{c}") - getattr(weak, f"paper{c}"))
        for c in range(3)
    )
    same_ink &= facing > 0
    peers = parallel & (high * 10 <= low * T.pr(17))
    row = peers & once & (facing > 0) & (across * 100 >= low * T.po(70))
    row &= same_ink | (along > high)
    of_a, of_b = Groups(a, count), Groups(b, count)

    sure = chains.score >= accept
    close = (-along <= high * T.sa(3)) & (across * 2 >= low)
    kin = same_ink & peers & close
    hopeful = sure | of_a.any(kin & sure.take(b)) | of_b.any(kin & sure.take(a))

    # A chain that repeats a stronger one, at another level or in another channel, adds nothing.
    fresh = hopeful & (ratio(of_b.max(along * (row & hopeful.take(a)), 0), chains.length) < 70)
    # The outline around letters is longer than they are, but thinner.
    fill = fresh.take(b) & once & parallel & (facing < 0)
    fill &= (
        (weak.score >= T.ols(600))
        & (weak.stroke * 10 >= strong.stroke * T.olw(10))
        & (across * 10 >= weak.height * 9)
    )
    fill &= (
        (weak.height * 100 >= strong.height * T.olh(55))
        & (weak.height <= strong.height)
        & (weak.paper_spread + weak.tint <= strong.paper_spread + strong.tint + T.olp(5))
    )
    filled = ratio(of_a.sum(along * fill), chains.length)
    # A chain that holds several others must outweigh them together.
    taller = strong.height >= weak.height
    outer, held = xp.where(taller, a, b), xp.where(taller, b, a)
    holds = fresh.take(held) & ~row & (high * 10 > low * 15) & (across * 2 > low)
    inside = xp.minimum(ratio(shared, area.take(held), 16), 16)
    rivals = ratio(
        Groups(outer, count).sum(
            weight.take(held) * holds * inside * xp.where(facing > 0, T.rvs(10), T.rvo(7)) // 160
        ),
        weight,
    )
    standing = hopeful & (rivals <= T.riv(64)) & (filled <= T.oll(70))
    winners = standing & fresh
    for _ in range(T.rounds(4)):  # a chain that has itself lost takes no other's place
        rival = winners.take(a)
        repeated = ratio(of_b.max(along * (rival & row), 0), chains.length)
        covered = ratio(of_b.sum(shared * (rival & ~row)), area)
        winners = standing & (covered <= T.cov(35)) & (repeated <= T.rep(93))

    linked = row & winners.take(a) & winners.take(b) & (-along * 100 <= high * T.mg(200))
    fragment = (
        same_ink
        & parallel
        & taller
        & (across * 10 >= low * T.fr(8))
        & (-along * 100 <= high * T.fg(40))
        & (weak.length <= T.fl2(3) * high)
    )
    linked |= fragment & winners.take(a) & winners.take(b)
    chains.depth_of_ink = xp.minimum(
        xp.maximum(
            of_a.max(weak.contrast * ((facing > 0) & (shared * 2 > area.take(b))), 0),
            chains.contrast,
        ),
        chains.contrast * T.dk(18) // 10,
    )
    rules = [
        Rule("unlike text", hopeful, chains.score, accept),
        at_most("outline", filled, T.oll(70)),
        at_most("outweighed", rivals, T.riv(64)),
        at_most("repeated", repeated, T.rep(93)),
        at_most("covered", covered, T.cov(35)),
    ]
    chains.weight = weight
    return rules, backend.join(count, a, b, linked)
