"""Chains regions into lines: first close neighbours, then stacks, then across spaces."""

from collections.abc import Callable
from typing import TypeAlias

from gputext.backends.compiling import compiled
from gputext.backends.protocol import Backend
from gputext.layout import bands
from gputext.tables import HUGE, Array, Groups, Table, namespace, needed, sets

Alike: TypeAlias = Callable[[Table, Array, Array], Array]  # could these rows be of one line?

# In hundredths of a letter's height.
LETTER_GAP = 40
STACK_GAP = 66
WORD_GAP = 120
MARK_GAP = 60
DIAGONAL_GAP = 15


@compiled
def chain(backend: Backend, regions: Table, alike: Alike) -> tuple[Groups, Table]:
    """Each region's line, and the lines' bands. Two syncs.

    Regions have a box, an `area`, `bar` if they are one level stroke, and a `group` that a line
    never leaves.
    """
    xp = backend.xp
    boxes = Table(u0=regions.x0, u1=regions.x1, v0=regions.y0, v1=regions.y1)
    unit = _close_neighbours(backend, regions, alike)
    units = bands.fit(unit, boxes)
    leader = unit.best(regions.area)
    units.bar = regions.bar.take(leader) & (units.length >= 3 * units.height)
    # A bar belongs to a character as large as it is long.
    units.size = xp.where(units.bar, xp.minimum(units.length, 20 * units.height), units.height)
    group = xp.where(units.length > 0, regions.group.take(leader), -1)
    a, b, once = bands.near(backend, units, group, units.size * 3 >> 1, units.size * 5 >> 2)
    pairs = Table(a=a, b=b, real=once)[needed(once)]
    pairs.real &= alike(regions, leader.take(pairs.a), leader.take(pairs.b))
    pairs = pairs[needed(pairs.real)]

    stacks = sets(backend.join(units.count, pairs.a, pairs.b, _stacked(units, pairs)))
    unit = Groups(stacks.of.take(unit.of), stacks.count)
    units = bands.fit(unit, boxes)
    units.members = unit.size()
    column = (stacks.size() > 1) & (10 * units.height >= 18 * units.length)
    pairs.a, pairs.b = stacks.of.take(pairs.a), stacks.of.take(pairs.b)
    pairs.real &= pairs.a != pairs.b

    root = backend.join(units.count, pairs.a, pairs.b, _in_row(units, column, pairs))
    tangled = _tangled(units, Groups(root, root.size)).take(root)
    lines = sets(xp.where(tangled, xp.arange(root.size), root))
    line = Groups(lines.of.take(unit.of), lines.count)
    return line, bands.fit_lines(line, regions, lines.any(column))


def _close_neighbours(backend: Backend, regions: Table, alike: Alike) -> Groups:
    """Letters side by side, and the interlocking parts of a character."""
    xp, height = backend.xp, regions.y1 - regions.y0
    windows = Table(
        group=regions.group,
        x0=regions.x0,
        x1=regions.x1 + height * LETTER_GAP // 100 + 1,
        y0=regions.y0 - (height >> 3),
        y1=regions.y1 + (height >> 3),
    )
    starts = Table(group=regions.group, x=regions.x0, y=regions.y0 + regions.y1 >> 1)
    a, b = backend.within(windows, starts)
    others = needed(a != b)
    a, b = a.take(others), b.take(others)
    one, other = regions[a], regions[b]
    heights = height.take(a), height.take(b)
    low, high = xp.minimum(*heights), xp.maximum(*heights)
    shared = xp.minimum(one.y1, other.y1) - xp.maximum(one.y0, other.y0)
    # Two letters that touch across lines are twice as high as one, and must not link the lines.
    peers = (10 * high <= 19 * low) & (100 * shared >= 65 * low)
    return sets(backend.join(regions.count, a, b, peers & alike(regions, a, b)))


def _stacked(units: Table, pairs: Table) -> Array:
    """Whether units lie one on another: the parts of a character, or characters in a column."""
    xp = namespace(pairs.a)
    units.compact = 10 * units.length <= 24 * units.size
    units.squat = 100 * units.length >= 78 * units.height  # as digits in a table's column are not
    a, b = units[pairs.a], units[pairs.b]
    along, across = bands.overlap(a, b)
    size, bars = xp.maximum(a.size, b.size), a.bar & b.bar
    narrow, wide = xp.minimum(a.length, b.length), xp.maximum(a.length, b.length)
    shaped = a.compact & b.compact & (a.squat | b.squat)
    aligned = (10 * along >= 6 * narrow) & (wide <= 2 * narrow)
    close = -100 * across <= xp.minimum(wide, size) * xp.where(bars, 75, STACK_GAP)

    # A column is read downwards only if its neighbours to the side are much further away.
    beside = pairs.real & (across > 0) & (10 * (narrow + wide - along) > 13 * size)
    gap = xp.where(beside, -along, 1 << 40)
    room = xp.minimum(Groups(pairs.a, units.count).min(gap), Groups(pairs.b, units.count).min(gap))
    roomy = -22 * across < 10 * xp.minimum(room.take(pairs.a), room.take(pairs.b))
    return pairs.real & shaped & aligned & close & (roomy | bars | (across >= 0))


def _in_row(units: Table, column: Array, pairs: Table) -> Array:
    """Which pairs are of one line: peers in a row, and each small mark with its nearest host."""
    xp = namespace(column)
    swap = units.height.take(pairs.a) < units.height.take(pairs.b)
    tall, short = xp.where(swap, pairs.b, pairs.a), xp.where(swap, pairs.a, pairs.b)
    hosts, guests = Groups(tall, units.count), Groups(short, units.count)
    host, guest = units[tall], units[short]
    along, across = bands.overlap(host, guest)
    free, downwards = pairs.real & ~column.take(short), column.take(tall)
    level, similar = free & ~downwards, host.height <= 2 * guest.height
    peers = level & similar & (100 * across >= 55 * guest.height)
    peers &= -100 * along <= WORD_GAP * host.height

    in_words = peers & (guest.length + host.length > 3 * host.height)
    single = ~(hosts.any(in_words) | guests.any(in_words))
    single &= (10 * units.length <= 16 * units.height) & (2 * units.length >= units.height)
    corners = -100 * xp.minimum(along, across) <= DIAGONAL_GAP * host.height
    peers |= level & corners & single.take(tall) & single.take(short) & _diagonal(host, guest)

    size = xp.where(downwards, host.length, host.height)
    beside = (2 * across >= guest.height) & (-100 * along <= MARK_GAP * size)
    above = (along > 0) & (-3 * across <= size) & (2 * guest.length <= size)
    inside = (2 * along >= guest.length) & (-2 * across <= size)
    mark = free & (10 * guest.length <= 16 * size)
    mark &= xp.where(downwards, inside, ~similar & (beside | above))
    mark &= ~guests.any(peers).take(short) | (along > 0)
    distance = xp.maximum(-along, 0) + 2 * xp.maximum(guest.height - across, 0)
    rank = xp.where(mark, distance * units.count + tall, HUGE)
    return peers | mark & (rank == guests.min(rank).take(short))


def _diagonal(host: Table, guest: Table) -> Array:
    """Whether characters of a size follow one another at a steep slant, as on a ribbon."""
    run = abs(host.u0 + host.u1 - guest.u0 - guest.u1)
    climb = 10 * abs(host.v0 + host.v1 - guest.v0 - guest.v1)
    return (10 * host.height <= 16 * guest.height) & (climb >= 3 * run) & (climb <= 16 * run)


def _tangled(units: Table, line: Groups) -> Array:
    """Which lines have run into others, so that their larger units, or words, lie in rows."""
    where, tallest = namespace(line.of).where, line.max(units.height, 0)
    large = 4 * units.height > tallest.take(line.of)
    u0, u1 = bands.hull(line, units.u0, units.u1)
    crowded = (2 * line.sum(units.length * large) > 3 * (u1 - u0)) & (u1 - u0 > 2 * tallest)
    # A picture or a bracket as tall as two lines links them both.
    word = (units.members > 1) & (2 * units.length >= 3 * units.height)
    word &= 8 * units.height > tallest.take(line.of)
    u0, u1 = bands.hull(line, where(word, units.u0, HUGE), units.u1 * word)
    return crowded | (100 * line.sum(units.length * word) > 115 * (u1 - u0))
