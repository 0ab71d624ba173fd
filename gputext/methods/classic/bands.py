"""Fits one band through many, such as the parts of a line."""

from gputext.layout.angles import direction, turned
from gputext.layout.bands import (
    PIXEL,
    Band,
    angle_at,
    distance,
    extents,
    lay_on_circle,
    locate,
    sub_band,
)
from gputext.tables import HUGE, Int, Ints, Row, Span, Table, copy_row, square_root

_SPAN = 1024  # places are scaled to this before they are squared, so that no sum overflows
_FEWEST_TO_BEND = 4
_LEAST_BEND = 14  # a bend must move the members by more than the height over this
_TIGHTEST = 2  # heights in the least radius


def fit(band: Row[Band], members: Table[Band], rows: Ints, span: Span) -> None:
    """Make `band` run through the `members`, which are bands, in a `span` of `rows`."""
    copy_row(members[rows[span[0]]], band)
    count = span[1] - span[0]
    if count == 1:
        return
    scale = _centre(band, members, rows, span)
    _aim(band, members, rows, span, scale)
    if count >= _FEWEST_TO_BEND:
        _bend(band, members, rows, span, scale)
    _enclose(band, members, rows, span)


def _centre(band: Row[Band], members: Table[Band], rows: Ints, span: Span) -> Int:
    """Move the band to the members' mean, with their mean height. Give a unit that suits them."""
    x, y, height, reach = Int(0), Int(0), Int(0), Int(0)
    for index in range(span[0], span[1]):
        member = members[rows[index]]
        x, y, height = x + member[Band.x], y + member[Band.y], height + member[Band.height]
        reach = max(reach, abs(member[Band.x] - band[Band.x]) + abs(member[Band.y] - band[Band.y]))
    count = span[1] - span[0]
    band[Band.x], band[Band.y] = x // count, y // count
    band[Band.height], band[Band.radius] = height // count, 0
    return reach // _SPAN + 1


def _aim(band: Row[Band], members: Table[Band], rows: Ints, span: Span, scale: Int) -> None:
    """Along the axis in which the members' centres are most spread."""
    level, slanted = Int(0), Int(0)
    for index in range(span[0], span[1]):
        member = members[rows[index]]
        x = 64 * (member[Band.x] - band[Band.x]) // scale
        y = 64 * (member[Band.y] - band[Band.y]) // scale
        level, slanted = level + x * x - y * y, slanted + 2 * x * y
    band[Band.angle] = direction(level, slanted) >> 1


def _bend(band: Row[Band], members: Table[Band], rows: Ints, span: Span, scale: Int) -> None:
    """Lay the band on the least-squares circle, if that explains most of how the members stray.

    On a circle, `v` is linear in `u` and in `far`, the squared distance from the band's middle.
    """
    count = span[1] - span[0]
    uu, vv, far, far_u = Int(0), Int(0), Int(0), Int(0)
    far_far, far_v = Int(0), Int(0)
    for index in range(span[0], span[1]):
        u, v = locate(band, members[rows[index], Band.x], members[rows[index], Band.y])
        u //= scale
        own = (u * u + (v // scale) * (v // scale)) // _SPAN
        uu, vv, far = uu + u * u, vv + v * v, far + own
        far_u, far_v, far_far = far_u + own * u, far_v + own * v, far_far + own * own
    uu, vv, far_u, far_v = uu // count + 1, vv // count, far_u // count, far_v // count
    spread = max((far_far - far * far // count) // count - far_u * far_u // uu, 1)
    explained, least = far_v * far_v // spread, band[Band.height] // _LEAST_BEND
    # A few members lie on a circle by chance more easily than many.
    if explained <= least * least or 2 * count * explained < (count + _FEWEST_TO_BEND - 1) * vv:
        return
    centre_v = scale * ((_SPAN // 2) * scale * spread // far_v)
    x, y = turned((_SPAN // 2) * scale * far_u // uu, centre_v, band[Band.angle])
    radius = Int(0)
    for index in range(span[0], span[1]):
        member = members[rows[index]]
        radius += distance(member[Band.x] - band[Band.x] - x, member[Band.y] - band[Band.y] - y)
    radius //= count
    if radius < _TIGHTEST * band[Band.height] or radius > _SPAN * _SPAN * PIXEL // 16:
        return
    lay_on_circle(band, x, y, radius)


def _enclose(band: Row[Band], members: Table[Band], rows: Ints, span: Span) -> None:
    """Its height is that of an even band whose ink is spread as much as the members' is."""
    start, end, spread, weights = Int(HUGE), Int(-HUGE), Int(0), Int(0)
    for index in range(span[0], span[1]):
        member = members[rows[index]]
        u, v = locate(band, member[Band.x], member[Band.y])
        along, across = extents(member, angle_at(band, u))
        start, end = min(start, u - along // 2), max(end, u + along // 2)
        weight = along // PIXEL + 1
        spread, weights = spread + weight * (across * across + 12 * v * v), weights + weight
    height = max(square_root(spread // weights), PIXEL)
    sub_band(band, start, end, -(height // 2), height // 2, band)
