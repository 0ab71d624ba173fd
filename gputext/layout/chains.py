"""Chains regions into lines: first close neighbours, then stacks, then across spaces."""

from collections.abc import Callable
from typing import TypeAlias

from gputext.backends.protocol import Backend
from gputext.layout import bands
from gputext.tables import HUGE, Array, Groups, Table, namespace, sets
from gputext.tune import T

Alike: TypeAlias = Callable[[Array, Array], Array]  # could these regions be of one line?


def chain(backend: Backend, regions: Table, alike: Alike) -> tuple[Groups, Table]:
    """Each region's line, and the lines' bands. Two syncs.

    Regions have a box, `bar` if they are one level stroke, and a `group` that a line never leaves.
    """
    xp = backend.xp
    boxes = Table(u0=regions.x0, u1=regions.x1, v0=regions.y0, v1=regions.y1)
    close = _close_neighbours(backend, regions, alike)
    units = bands.fit(close, boxes)
    leader = close.best(regions.area)
    real = units.length > 0
    units.bar = regions.bar.take(leader) & (units.length >= 3 * units.height)
    units.size = xp.where(units.bar, xp.minimum(units.length, 20 * units.height), units.height)
    group = xp.where(real, regions.group.take(leader), -1)
    a, b, once = bands.near(backend, units, group, units.size * 3 >> 1, units.size * 5 >> 2)
    friends = once & alike(leader.take(a), leader.take(b))

    stacks = sets(backend.join(len(units), a, b, _stacked(units, a, b, friends)))
    stack = Groups(stacks.of.take(close.of), stacks.count)
    units = bands.fit(stack, boxes)
    column = (stacks.size() > 1) & (units.height * 10 >= units.length * T.col(18))
    a, b = stacks.of.take(a), stacks.of.take(b)
    lines = sets(backend.join(len(units), a, b, _in_row(units, column, a, b, friends & (a != b))))

    line = Groups(lines.of.take(stack.of), lines.count)
    vertical = lines.any(column)
    boxes = bands.turned(regions, vertical.take(line.of))
    found = bands.fit(line, boxes)
    bands.trim(found, line, boxes)
    found.vertical = vertical
    return line, found


def _close_neighbours(backend: Backend, regions: Table, alike: Alike) -> Groups:
    """Letters side by side, and the interlocking parts of a character."""
    xp = backend.xp
    height = regions.y1 - regions.y0
    slack = height >> 3
    a, b = backend.within(
        Table(
            group=regions.group,
            x0=regions.x0,
            x1=regions.x1 + height * T.tight(40) // 100 + 1,
            y0=regions.y0 - slack,
            y1=regions.y1 + slack,
        ),
        Table(group=regions.group, x=regions.x0, y=regions.y0 + regions.y1 >> 1),
    )
    first, second = regions[a], regions[b]
    low = xp.minimum(height.take(a), height.take(b))
    high = xp.maximum(height.take(a), height.take(b))
    shared = xp.minimum(first.y1, second.y1) - xp.maximum(first.y0, second.y0)
    peers = (high * 10 <= low * T.r1(19)) & (shared * 100 >= low * T.o1(70))
    return sets(backend.join(len(regions), a, b, peers & alike(a, b)))


def _stacked(units: Table, first: Array, second: Array, friends: Array) -> Array:
    """Whether units lie one on another: the parts of a character, or characters in a column."""
    xp, a, b = namespace(first), units[first], units[second]
    along, across = bands.overlap(a, b)
    size = xp.maximum(a.size, b.size)
    beside = friends & (across > 0) & ((a.length + b.length - along) * 10 > size * T.bs(13))
    gap = xp.where(beside, -along, HUGE)
    room = xp.minimum(Groups(first, len(units)).min(gap), Groups(second, len(units)).min(gap))
    nearer = (
        (
            -across * T.nr(15)
            < 10 * xp.minimum(room.take(first), room.take(second)).clip(-9999, 1 << 40)
        )
        | (a.bar & b.bar)
        | (across >= 0)
    )
    squat = (a.length * 100 >= a.height * T.sqt(70)) | (b.length * 100 >= b.height * T.sqt(70))
    friends = friends & nearer & squat
    narrow, wide = xp.minimum(a.length, b.length), xp.maximum(a.length, b.length)
    compact = (
        friends & (a.length * 10 <= T.cmp(24) * a.size) & (b.length * 10 <= T.cmp(24) * b.size)
    )
    reach = xp.minimum(wide, xp.maximum(a.size, b.size))
    gap = xp.where(a.bar & b.bar, 75, T.sg(55))
    return (
        compact & (along * 10 >= narrow * 6) & (wide <= 2 * narrow) & (-across * 100 <= reach * gap)
    )


def _in_row(units: Table, column: Array, a: Array, b: Array, friends: Array) -> Array:
    """Which pairs are of one line: peers in a row, and each small mark with its nearest host."""
    xp = namespace(a)
    swap = units.height.take(a) < units.height.take(b)
    tall, short = xp.where(swap, b, a), xp.where(swap, a, b)
    host, guest = units[tall], units[short]
    along, across = bands.overlap(host, guest)
    upright = column.take(tall)
    level = friends & ~column.take(short)
    similar = host.height * 10 <= guest.height * T.r2(20)
    peers = level & ~upright & similar & (across * 100 >= guest.height * T.o2(55))
    peers &= -along * 100 <= host.height * T.g2(120)

    size = xp.where(upright, host.length, host.height)
    beside = (across * 2 >= guest.height) & (-along * 100 <= size * T.g3(70))
    above = (along > 0) & (-across * 3 <= size) & (guest.length * 2 <= size)
    inside = (along * 2 >= guest.length) & (-across * 2 <= size)
    mark = level & (guest.length * 10 <= size * 16)
    mark &= xp.where(upright, inside, ~similar & (beside | above))
    mark &= ~Groups(short, len(units)).any(peers).take(short) | (along > 0)
    distance = xp.maximum(-along, 0) + 2 * xp.maximum(guest.height - across, 0)
    rank = xp.where(mark, distance * len(units) + tall, HUGE)
    return peers | (mark & (rank == Groups(short, len(units)).min(rank).take(short)))
