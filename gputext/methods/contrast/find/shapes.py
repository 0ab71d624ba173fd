"""Grows each core back into the band of its line, which is straight or an arc."""

from gputext.backends.columns import Region
from gputext.layout.angles import direction, turned
from gputext.layout.bands import PIXEL, Band, crop, distance, lay_on_circle, locate
from gputext.methods.contrast.find.answers import OCTAVE, SHRINK, USUAL_HEIGHT, WHOLE_TURN, Trait
from gputext.methods.contrast.find.cores import Cores, DotRow, Sums, next_run
from gputext.methods.contrast.find.looking import Map
from gputext.methods.contrast.find.tiles import Grid
from gputext.methods.contrast.scene import Scene
from gputext.tables import (
    Array,
    Columns,
    Row,
    Span,
    Table,
    Whole,
    add_to,
    raise_to,
    square_root,
)

_FINE = 16  # parts of a dot in which its moments are taken
_SPAN = 256  # a band's length is scaled to about this, so that no sum of powers overflows
_LEAST_BEND = 12  # a bend must move the dots by more than the height over this
_TIGHTEST = 2  # heights in the least radius
_SHORTEST_BENT = 2  # heights
_FAR = 1 << 40


class Trace(Columns):
    """Of a core's dots in its band. The sums are in `_SPAN`ths, and `far` is u u + v v."""

    uu = "sum"
    far = "sum"
    far_u = "sum"
    far_v = "sum, with v in 256ths of a pixel"
    far_far = "sum"
    before = "_FAR less the least u"
    after = "_FAR more than the greatest u"


def fit_bands(scene: Scene, found: Map, cores: Cores) -> Table[Band]:
    backend, count = scene.backend, len(cores.regions)
    bands, traces = backend.table(count, Band), backend.table(count, Trace)
    backend.run(_aim_band, count, cores.regions, found.grids, cores.sums, cores.traits, bands)
    backend.run(_add_powers, len(cores.dots), cores.dots, cores.owners, bands, traces)
    backend.run(_bend_band, count, cores.regions, traces, bands)
    backend.run(_find_ends, len(cores.dots), cores.dots, cores.owners, bands, traces)
    backend.run(_end_band, count, cores.regions, found.grids, traces, bands)
    return bands


def dot_size(level: Whole) -> Whole:
    return PIXEL << (level + 1)


def _height_of(answer: Whole) -> Whole:
    """From 256ths of a `Place.height` to 256ths of a pixel. A parabola stands in for 2 ** x."""
    octaves, part = answer // OCTAVE >> 8, answer // OCTAVE & 255
    return USUAL_HEIGHT * (256 + part * (168 + part * 88 // 256) // 256) << (octaves + 8) >> 8


def _aim_band(
    row: Whole,
    regions: Table[Region],
    grids: Table[Grid],
    sums: Table[Sums],
    traits: Table[Trait],
    bands: Table[Band],
) -> None:
    """Along the core's longer axis. The rounder that is, the more the network's word counts."""
    region, own, band = regions[row], sums[row], bands[row]
    grid, weight = grids[region[Region.plane]], own[Sums.weight]
    dot = dot_size(grid[Grid.level])
    x, y = _FINE * _FINE * own[Sums.x] // weight, _FINE * _FINE * own[Sums.y] // weight
    band[Band.image] = grid[Grid.image]
    band[Band.x] = dot * region[Region.x0] + dot * x // (_FINE * _FINE) + dot // 2
    band[Band.y] = dot * region[Region.y0] + dot * y // (_FINE * _FINE) + dot // 2
    band[Band.height] = _height_of(256 * own[Sums.height] // weight) * dot // (2 * PIXEL)
    band[Band.length] = dot * (region[Region.x1] - region[Region.x0])
    band[Band.length] += dot * (region[Region.y1] - region[Region.y0])

    level = _FINE * _FINE * (own[Sums.xx] - own[Sums.yy]) // weight - (x * x - y * y) // (
        _FINE * _FINE
    )
    slanted = 2 * (_FINE * _FINE * own[Sums.xy] // weight - x * y // (_FINE * _FINE))
    height = _FINE * band[Band.height] // dot
    trust = height * height // 6  # as much as a core that is about 1.5 heights long
    level += trust * traits[row, Trait.axis_x] // (weight * WHOLE_TURN)
    slanted += trust * traits[row, Trait.axis_y] // (weight * WHOLE_TURN)
    band[Band.angle] = direction(level, slanted) >> 1


def _locate_dot(band: Row[Band], dots: Row[DotRow], x: Whole) -> tuple[Whole, Whole]:
    dot = dot_size(dots[DotRow.level])
    return locate(band, (dots[DotRow.x] + x) * dot + dot // 2, dots[DotRow.y] * dot + dot // 2)


def _add_powers(
    row: Whole, dots: Table[DotRow], owners: Array, bands: Table[Band], traces: Table[Trace]
) -> None:
    own, end = dots[row], Whole(0)
    while own[DotRow.inside] >> end:
        start, end = next_run(own[DotRow.inside], end)
        core = Whole(owners[own[DotRow.start] + start])
        _add_run(traces[core], bands[core], own, (start, end))


def _add_run(trace: Row[Trace], band: Row[Band], dots: Row[DotRow], run: Span) -> None:
    """The band is still straight, so each dot is one step further."""
    scale, dot = band[Band.length] // _SPAN + 1, dot_size(dots[DotRow.level])
    u, v = _locate_dot(band, dots, run[0])
    du, dv = turned(dot, 0, -band[Band.angle])
    uu, fars, far_u, far_v, far_far = Whole(0), Whole(0), Whole(0), Whole(0), Whole(0)
    for _ in range(run[0], run[1]):
        far = (u * u + v * v) // (scale * scale)
        uu, fars, far_far = uu + u * u, fars + far, far_far + far * far
        far_u, far_v = far_u + far * u, far_v + far * v
        u, v = u + du, v + dv
    add_to(trace, Trace.uu, uu // (scale * scale))
    add_to(trace, Trace.far, fars)
    add_to(trace, Trace.far_u, far_u // scale)
    add_to(trace, Trace.far_v, far_v)
    add_to(trace, Trace.far_far, far_far)


def _bend_band(
    row: Whole, regions: Table[Region], traces: Table[Trace], bands: Table[Band]
) -> None:
    """Lay the band on the least-squares circle, on which `v` is linear in `u` and in `far`."""
    trace, band, count = traces[row], bands[row], regions[row, Region.area]
    scale, height = band[Band.length] // _SPAN + 1, band[Band.height]
    uu, far = trace[Trace.uu] // count + 1, trace[Trace.far] // count
    far_u, far_v = trace[Trace.far_u] // count, trace[Trace.far_v] // count
    spread = max(trace[Trace.far_far] // count - far * far - far_u * far_u // uu, 1)
    stubby = scale * square_root(12 * uu) < _SHORTEST_BENT * height
    if stubby or abs(far_v) // square_root(spread) <= height // _LEAST_BEND:
        return
    u, v = scale * far_u // (2 * uu), scale * (scale * spread // far_v) // 2
    radius = distance(distance(u, v), scale * square_root(far))
    if radius < _TIGHTEST * height or radius > _FAR // _SPAN // PIXEL:
        return
    x, y = turned(u, v, band[Band.angle])
    lay_on_circle(band, x, y, radius)


def _find_ends(
    row: Whole, dots: Table[DotRow], owners: Array, bands: Table[Band], traces: Table[Trace]
) -> None:
    """Only the ends of a run of dots can be those of a core."""
    own, end = dots[row], Whole(0)
    while own[DotRow.inside] >> end:
        start, end = next_run(own[DotRow.inside], end)
        core = Whole(owners[own[DotRow.start] + start])
        one, _ = _locate_dot(bands[core], own, start)
        other, _ = _locate_dot(bands[core], own, end - 1)
        raise_to(traces[core], Trace.before, _FAR - min(one, other))
        raise_to(traces[core], Trace.after, _FAR + max(one, other))


def _end_band(
    row: Whole, regions: Table[Region], grids: Table[Grid], traces: Table[Trace], bands: Table[Band]
) -> None:
    band, trace = bands[row], traces[row]
    height, dot = band[Band.height], dot_size(grids[regions[row, Region.plane], Grid.level])
    reach = dot // 2 + height * SHRINK // 100
    start, end = _FAR - trace[Trace.before] - reach, trace[Trace.after] - _FAR + reach
    crop(band, start, end, -(height // 2), height // 2, band)
