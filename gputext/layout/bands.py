"""Bands: the straight, perhaps slanted, stretches of an image in which lines of text lie.

A band runs along `u` from `u0` to `u1`, and across from `v0` to `v1` at its middle. `u` is x, or y
where it is `vertical`. It rises by `slope` / 1024 for each step along.
"""

from gputext.backends.protocol import Backend
from gputext.tables import Array, Groups, Table, namespace, ratio
from gputext.tune import T

SLOPE_BITS = 10
_STEEPEST = 340  # 18 degrees


def hull(groups: Groups, low: Array, high: Array) -> tuple[Array, Array]:
    """The interval that holds each group's intervals; of length 0 for an empty group."""
    start, end = groups.min(low), groups.max(high)
    filled = start <= end
    return start * filled, end * filled


def turned(boxes: Table, vertical: Array) -> Table:
    """Boxes in the coordinates of a band."""
    where = namespace(vertical).where
    return Table(
        u0=where(vertical, boxes.y0, boxes.x0),
        u1=where(vertical, boxes.y1, boxes.x1),
        v0=where(vertical, boxes.x0, boxes.y0),
        v1=where(vertical, boxes.x1, boxes.y1),
    )


def trim(bands: Table, groups: Groups, boxes: Table) -> None:
    """Narrow bands to where most of their boxes lie, so that one stray box does not widen them."""
    xp, of = namespace(groups.of), groups.of
    lift = rise(bands[of], boxes.u0 + boxes.u1)
    edges, weight = [], boxes.u1 - boxes.u0
    for edge, sign in ((boxes.v0, -1), (boxes.v1, 1)):
        edge = (edge - lift) * 16 * sign
        mean = groups.mean(edge, weight)
        spread = groups.mean(abs(edge - mean.take(of)), weight)
        edges.append(sign * (mean + spread * T.trim(22) // 10 + 15 >> 4))
    bands.v0, bands.v1 = xp.maximum(bands.v0, edges[0]), xp.minimum(bands.v1, edges[1])
    bands.height = bands.v1 - bands.v0


def fit(groups: Groups, boxes: Table) -> Table:
    """The band around each group of boxes: slanted if that makes it clearly thinner."""
    xp, of = namespace(groups.of), groups.of
    u0, u1 = hull(groups, boxes.u0, boxes.u1)
    v0, v1 = hull(groups, boxes.v0, boxes.v1)
    # Least squares through the centres, in half pixels. Dots and bars have little say.
    weight = boxes.v1 - boxes.v0
    u = boxes.u0 + boxes.u1 - (u0 + u1).take(of)
    spread = u - groups.mean(u, weight).take(of)
    v = boxes.v0 + boxes.v1
    v = v - groups.mean(v, weight).take(of)
    lever = weight * spread
    slope = ratio(groups.sum(lever * v), groups.sum(lever * spread) >> 4, 1 << SLOPE_BITS - 4)
    slope = xp.minimum(xp.maximum(slope, -_STEEPEST), _STEEPEST)
    rise = slope.take(of) * u + (1 << SLOPE_BITS) >> SLOPE_BITS + 1
    top, bottom = hull(groups, boxes.v0 - rise, boxes.v1 - rise)
    slanted = ((bottom - top) * 8 < (v1 - v0) * 7) & (u1 - u0 > 2 * (bottom - top))
    v0, v1 = xp.where(slanted, top, v0), xp.where(slanted, bottom, v1)
    return Table(u0=u0, u1=u1, v0=v0, v1=v1, slope=slope * slanted, height=v1 - v0, length=u1 - u0)


def rise(bands: Table, twice_u: Array) -> Array:
    """How far each band has risen from its middle at `twice_u / 2`."""
    return bands.slope * (twice_u - bands.u0 - bands.u1) + (1 << SLOPE_BITS) >> SLOPE_BITS + 1


def overlap(a: Table, b: Table) -> tuple[Array, Array]:
    """How much bands share along and across, where they meet. A gap is negative."""
    xp = namespace(a.u0)
    start, end = xp.maximum(a.u0, b.u0), xp.minimum(a.u1, b.u1)
    shift = rise(b, start + end) - rise(a, start + end)
    return end - start, xp.minimum(a.v1, b.v1 + shift) - xp.maximum(a.v0, b.v0 + shift)


def near(
    backend: Backend,
    bands: Table,
    group: Array,
    along: Array,
    across: Array,
    vertical: Array | None = None,
) -> tuple[Array, Array, Array]:
    """The pairs of bands of one group where the second starts within reach of the first. One sync.

    Two bands may find each other, so the third array marks each pair once.
    """
    xp = backend.xp
    lift = rise(bands, 2 * bands.u0)
    reach = abs(lift) + across
    u, v = bands.u0, xp.maximum((bands.v0 + bands.v1 >> 1) + lift, 0)
    windows = Table(x0=u - along, x1=bands.u1 + along, y0=bands.v0 - reach, y1=bands.v1 + reach)
    if vertical is not None:
        u, v = xp.where(vertical, v, u), xp.where(vertical, u, v)
        box = turned(windows, vertical)
        windows = Table(x0=box.u0, x1=box.u1, y0=box.v0, y1=box.v1)
    windows.group = group
    a, b = backend.within(windows, Table(group=group, x=u, y=v))
    back, x, y = windows[b], u.take(a), v.take(a)
    mutual = (back.x0 <= x) & (x < back.x1) & (back.y0 <= y) & (y < back.y1)
    return a, b, (a < b) | ~mutual
