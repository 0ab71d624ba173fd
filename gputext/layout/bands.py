"""Bands: the straight, perhaps slanted, stretches of an image in which lines of text lie.

A band runs along `u` from `u0` to `u1`, and across from `v0` to `v1` at its middle. `u` is x, or y
where it is `vertical`. It rises by `slope` / 1024 for each step along.
"""

from gputext.backends.compiling import compiled
from gputext.backends.protocol import Backend
from gputext.tables import Array, Groups, Table, clip, namespace, ratio

SLOPE_BITS = 10
GENTLE = 340  # 18 degrees. A steeper line has to prove itself
STEEPEST = 1536  # 56 degrees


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


def fit(groups: Groups, boxes: Table) -> Table:
    """The band around each group of boxes: slanted if that makes it clearly thinner."""
    xp, of = namespace(groups.of), groups.of
    u0, u1 = hull(groups, boxes.u0, boxes.u1)
    v0, v1 = hull(groups, boxes.v0, boxes.v1)
    # Least squares through the centres, in half pixels. Dots and bars have little say.
    weight = boxes.v1 - boxes.v0
    mean = groups.averager(weight)
    u, v = boxes.u0 + boxes.u1 - (u0 + u1).take(of), boxes.v0 + boxes.v1
    spread = u - mean(u).take(of)
    lever = weight * spread
    moment = groups.sum(lever * (v - mean(v).take(of)))
    slope = ratio(moment, groups.sum(lever * spread) >> 4, 1 << SLOPE_BITS - 4)
    slope = clip(slope, -STEEPEST, STEEPEST)
    lift = slope.take(of) * u + (1 << SLOPE_BITS) >> SLOPE_BITS + 1
    top, bottom = hull(groups, boxes.v0 - lift, boxes.v1 - lift)
    length, thin, level = u1 - u0, bottom - top, v1 - v0
    slanted = (8 * thin < 7 * level) & (length > 2 * thin)
    slanted &= (abs(slope) < GENTLE) | (2 * thin < level)
    v0, v1 = xp.where(slanted, top, v0), xp.where(slanted, bottom, v1)
    return Table(u0=u0, u1=u1, v0=v0, v1=v1, slope=slope * slanted, height=v1 - v0, length=length)


@compiled
def fit_lines(groups: Groups, regions: Table, vertical: Array) -> Table:
    """The bands in which most of each group's regions lie: one stray box does not widen them."""
    xp, of = namespace(groups.of), groups.of
    boxes = turned(regions, vertical.take(of))
    bands = fit(groups, boxes)
    lift, mean = rise(bands[of], boxes.u0 + boxes.u1), groups.averager(boxes.u1 - boxes.u0)

    def furthest(edge: Array) -> Array:
        usual = mean(16 * edge)
        return usual + mean(abs(16 * edge - usual.take(of))) * 22 // 10 + 15 >> 4

    bands.v0 = xp.maximum(bands.v0, -furthest(lift - boxes.v0))
    bands.v1 = xp.minimum(bands.v1, furthest(boxes.v1 - lift))
    bands.height, bands.vertical = bands.v1 - bands.v0, vertical
    bands.ascent = mean(16 * (boxes.v0 - lift)) - 16 * bands.v0  # over most regions, in sixteenths
    return bands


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
