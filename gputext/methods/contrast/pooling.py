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
    weight = (chains.edges << chains.level) * (chains.contrast + T.wc0(60)) * (chains.score + T.ws0(0)) >> 10
    weight = weight * (100 - T.wch(30) * (chains.channel > 0)) // 100
    swap = (weight.take(a) < weight.take(b)) | ((weight.take(a) == weight.take(b)) & (a > b))
    a, b = xp.where(swap, b, a), xp.where(swap, a, b)
    strong, weak = chains[a], chains[b]
    parallel = strong.vertical == weak.vertical
    along, across = bands.overlap(strong, weak)
    along = xp.where(parallel, along, xp.minimum(strong.u1, weak.v1) - xp.maximum(strong.u0, weak.v0))
    across = xp.where(parallel, across, xp.minimum(strong.v1, weak.u1) - xp.maximum(strong.v0, weak.u0))
    shared = xp.maximum(along, 0) * xp.maximum(across, 0) * once
    area = chains.length * chains.height
    low, high = xp.minimum(strong.height, weak.height), xp.maximum(strong.height, weak.height)
    contrast = xp.maximum(strong.contrast, weak.contrast)
    same_ink = once & (distance(strong, weak) * 100 <= contrast * T.pcd(55))
    same_ink &= sum((getattr(strong, f"ink{c}") - getattr(strong, f"paper{c}")) * (getattr(weak, f"ink{c}") - getattr(weak, f"paper{c}")) for c in range(3)) > 0
    peers = parallel & (high * 10 <= low * T.pr(19))
    row = peers & same_ink & (across * 100 >= low * T.po(65))
    of_a, of_b = Groups(a, count), Groups(b, count)

    sure = chains.score >= accept
    close = (-along <= high * T.sa(3)) & (-across * 10 <= high * T.sb(0)) & (across * 2 >= low)
    kin = same_ink & peers & close
    hopeful = sure | of_a.any(kin & sure.take(b)) | of_b.any(kin & sure.take(a))

    # A chain that repeats a stronger one, at another level or in another channel, adds nothing.
    live = hopeful.take(a) & hopeful.take(b)
    repeated = ratio(of_b.max(along * (row & live), 0), chains.length)
    fresh = hopeful & (repeated < T.rep(85))
    # A chain that holds several others must outweigh them together.
    live = fresh.take(a) & fresh.take(b) & ~row
    holds = live & (shared * 2 > area.take(b)) & (strong.height * 10 > weak.height * 15)
    rivals = ratio(of_a.sum(weight.take(b) * holds), weight)
    standing = fresh & (rivals <= T.riv(100))
    covered = xp.zeros(count, xp.int64)
    winners = standing
    for _ in range(3):  # a chain that has itself lost takes no other's place
        covered = ratio(of_b.sum(shared * (winners.take(a) & ~row)), area)
        winners = standing & (covered <= T.cov(35))

    linked = row & winners.take(a) & winners.take(b) & (-along * 100 <= high * T.mg(120))
    rules = [
        Rule("unlike text", hopeful, chains.score, accept),
        at_most("repeated", repeated, T.rep(85) - 1),
        at_most("outweighed", rivals, T.riv(100)),
        at_most("covered", covered, T.cov(35)),
    ]
    chains.weight = weight
    return rules, backend.join(count, a, b, linked)
