"""The colours of ink and paper, as three columns each: grey, red-green and blue-yellow."""

from typing import TypeAlias

from gputext.tables import Array, Table

Colour: TypeAlias = tuple[Array, Array, Array]

COLOURS = ("ink0", "ink1", "ink2", "paper0", "paper1", "paper2")


def ink(table: Table) -> Colour:
    return table.ink0, table.ink1, table.ink2


def paper(table: Table) -> Colour:
    return table.paper0, table.paper1, table.paper2


def towards_paper(table: Table) -> Colour:
    return table.paper0 - table.ink0, table.paper1 - table.ink1, table.paper2 - table.ink2


def distance(a: Colour, b: Colour) -> Array:
    return abs(a[0] - b[0]) + abs(a[1] - b[1]) + abs(a[2] - b[2])


def dot(a: Colour, b: Colour) -> Array:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def same_polarity(a: Table, b: Table) -> Array:
    """Whether both inks differ from their papers in the same direction, as dark from light."""
    return dot(towards_paper(a), towards_paper(b)) > 0
