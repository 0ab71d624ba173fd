"""Finds the nearest spots in windows, through a grid whose cells suit each spot's size."""

import numpy as np

from gputext.backends.protocol import Backend
from gputext.layout.angles import ONE_BITS, cosine, sine
from gputext.tables import HUGE, NONE, Array, Columns, Int, Ints, Row, Span, Table, ranked, row_of

_WHOLE = 256 << 32  # a window's half side, as a distance before it is shifted
_CELL_BITS = 1  # a cell's side is 1 to 2 times the size of its spots
_BUCKETS = 8  # for each spot, at the least: most cells that are searched are empty
_SCATTER = 2_654_435_761  # spreads the grid's rows over the buckets


class Spot(Columns):
    """A point that may be found, and the window in which it looks for others. Any one unit."""

    group = "only spots of one group find each other; NONE to take no part"
    x = "its place"
    y = "its place"
    size = "how large it is"
    least = "the least size that it looks for"
    most = "the greatest size that it looks for; 0 to look for nothing"
    angle = "the direction of the window"
    ahead = "from the spot to the window's middle, in that direction"
    along = "half the window's length"
    across = "half the window's height"
    cell = "filled in by the search"


def nearest(backend: Backend, spots: Table[Spot], count: int) -> Array:
    """For each spot, the rows of up to `count` others in its window, the nearest first; then NONE.

    Distance is counted from the spot itself, as a share of the window's sides.
    """
    buckets = _BUCKETS << len(spots).bit_length()
    bucket_of = backend.xp.empty(len(spots), np.int64)
    backend.run(_file_spot, len(spots), spots, buckets, bucket_of)
    rows, starts = backend.group(bucket_of, buckets)
    found = backend.xp.empty((len(spots), count), np.int64)
    backend.run(_search_window, len(spots), spots, rows, starts, found)
    return found


def _octave(size: Int) -> Int:
    bits = Int(0)
    while size >> (bits + 4):
        bits += 4
    while size >> (bits + 1):
        bits += 1
    return bits


def _cell(group: Int, octave: Int, column: Int, row: Int) -> Int:
    """A number for a cell. Cells in a row have numbers in a row, and so buckets in a row."""
    grid_row = ((group * 64 + octave) * 1_000_003 + row) & 0x7FFF_FFFF
    return ((grid_row * _SCATTER) >> 4) + column


def _file_spot(row: Int, spots: Table[Spot], buckets: Int, bucket_of: Ints) -> None:
    spot = spots[row]
    octave = _octave(spot[Spot.size])
    bits = octave + _CELL_BITS
    spot[Spot.cell] = _cell(spot[Spot.group], octave, spot[Spot.x] >> bits, spot[Spot.y] >> bits)
    bucket_of[row] = NONE if spot[Spot.group] == NONE else spot[Spot.cell] & (buckets - 1)


def _search_window(row: Int, spots: Table[Spot], rows: Ints, starts: Ints, found: Array) -> None:
    best = found[row]
    for slot in range(len(best)):
        best[slot] = HUGE
    if spots[row, Spot.group] != NONE and spots[row, Spot.most] != 0:
        _search_cells(row, spots, rows, starts, best)
    for slot in range(len(best)):
        best[slot] = NONE if best[slot] == HUGE else row_of(best[slot])


def _search_cells(row: Int, spots: Table[Spot], rows: Ints, starts: Ints, best: Array) -> None:
    """Keep `best` sorted. Each entry has the distance in its high bits, and the row in its low."""
    own, filed = spots[row], starts[len(starts) - 1]
    cos, sin = cosine(own[Spot.angle]), sine(own[Spot.angle])
    x = own[Spot.x] + ((own[Spot.ahead] * cos) >> ONE_BITS)
    y = own[Spot.y] + ((own[Spot.ahead] * sin) >> ONE_BITS)
    wide = (own[Spot.along] * abs(cos) + own[Spot.across] * abs(sin)) >> ONE_BITS
    high = (own[Spot.along] * abs(sin) + own[Spot.across] * abs(cos)) >> ONE_BITS
    aim = cos, sin, _WHOLE // (own[Spot.along] + 1), _WHOLE // (own[Spot.across] + 1)
    for octave in range(_octave(own[Spot.least]), _octave(own[Spot.most]) + 1):
        bits = octave + _CELL_BITS
        for grid_row in range((y - high) >> bits, ((y + high) >> bits) + 1):
            first = _cell(own[Spot.group], octave, (x - wide) >> bits, grid_row)
            last = first + ((x + wide) >> bits) - ((x - wide) >> bits)
            start, end = _filed_between(starts, first, last)
            for index in range(start, end):
                other = rows[index if index < filed else index - filed]
                cell = spots[other, Spot.cell]
                seen, distance = _compare(own, spots[other], aim)
                if seen & (cell >= first) & (cell <= last) & (other != row):
                    _insert(best, ranked(distance, other))


def _filed_between(starts: Ints, first: Int, last: Int) -> Span:
    """The spots in the buckets of a row of cells. It may run past the last bucket, to the first."""
    buckets = len(starts) - 1
    low = first & (buckets - 1)
    high = low + min(last - first + 1, buckets)
    if high <= buckets:
        return starts[low], starts[high]
    return starts[low], starts[buckets] + starts[high - buckets]


def _compare(own: Row[Spot], other: Row[Spot], aim: tuple[Int, ...]) -> tuple[bool, Int]:
    """Whether a spot finds another, and how far that is. Branches here would be misguessed."""
    cos, sin, per_along, per_across = aim
    dx, dy = other[Spot.x] - own[Spot.x], other[Spot.y] - own[Spot.y]
    along, across = (dx * cos + dy * sin) >> ONE_BITS, (dy * cos - dx * sin) >> ONE_BITS
    inside = (abs(along - own[Spot.ahead]) <= own[Spot.along]) & (abs(across) <= own[Spot.across])
    sized = (other[Spot.size] >= own[Spot.least]) & (other[Spot.size] <= own[Spot.most])
    found = inside & sized & (other[Spot.group] == own[Spot.group])
    along, across = (along * per_along) >> 32, (across * per_across) >> 32
    return found, along * along + across * across


def _insert(best: Array, entry: Int) -> None:
    for slot in range(len(best)):
        held = best[slot]
        best[slot], entry = min(held, entry), max(held, entry)
