"""Finds the gaps between intervals by sorting, with no loop."""

from gputext.tables import Array, before, namespace

_BITS = 30  # positions fit below this, and their group's number above


def gaps(group: Array, start: Array, end: Array) -> tuple[Array, Array]:
    """Sort intervals by group and start. Give the order, and the gap before each.

    A gap is negative where intervals overlap, and huge before a group's first.
    """
    xp, base = namespace(group), group << _BITS + 1
    starts = base + start
    order = xp.argsort(starts, kind="stable")
    # With the ends sorted on their own, a gap shows exactly where all earlier intervals have ended.
    return order, starts.take(order) - before(xp.sort(base + end), -2 << _BITS)


def begins_group(gap: Array) -> Array:
    return gap >= 1 << _BITS
