"""Grows each text kernel back into the band of its line, as DBNet unclips its polygons."""

from gputext.backends.columns import Region
from gputext.layout.angles import direction, turned
from gputext.layout.bands import PIXEL, Band, distance, lay_on_circle, locate, sub_band
from gputext.methods.contrast.context import Context
from gputext.methods.contrast.find.detector import Maps
from gputext.methods.contrast.find.outputs import (
    OCTAVE,
    SHRINK,
    USUAL_HEIGHT,
    WHOLE_TURN,
    LineOutput,
)
from gputext.methods.contrast.find.text_kernels import MaskRow, Sums, TextKernels, next_run
from gputext.methods.contrast.find.tiles import Grid
from gputext.tables import Array, Columns, Int, Row, Span, Table, add_to, raise_to, square_root

_FINE = 16  # parts of a pixel in which its moments are taken
_SQUARE = _FINE * _FINE
_SPAN = 256  # a band's length is scaled to about this, so that no sum of powers overflows
_LEAST_BEND = 12  # a bend must move the pixels by more than the height over this
_TIGHTEST = 2  # heights in the least radius
_SHORTEST_BENT = 2  # heights
_FAR = 1 << 40
_POWERS, _ENDS = range(2)  # what a pass over the runs notes


class Trace(Columns):
    """Of a text kernel's pixels in its band. Sums are in `_SPAN`ths, and `far` is u u + v v."""

    uu = "sum"
    far = "sum"
    far_u = "sum"
    far_v = "sum, with v in 256ths of a pixel"
    far_far = "sum"
    before = "_FAR less the least u"
    after = "_FAR more than the greatest u"


def unclip(context: Context, maps: Maps, text_kernels: TextKernels) -> Table[Band]:
    """Fit a straight or bent band to each text kernel, and grow it back to its line's size."""
    backend, run, regions = context.backend, context.backend.run, text_kernels.regions
    count, rows, owners = len(regions), text_kernels.rows, text_kernels.owners
    bands, traces = backend.table(count, Band), backend.table(count, Trace)
    run(_aim_band, count, regions, maps.grids, text_kernels.sums, text_kernels.line_sums, bands)
    run(_trace_runs, len(rows), rows, owners, bands, _POWERS, traces)
    run(_bend_band, count, regions, traces, bands)
    run(_trace_runs, len(rows), rows, owners, bands, _ENDS, traces)
    run(_end_band, count, regions, maps.grids, traces, bands)
    return bands


def mask_stride(level: Int) -> Int:
    """The side of a pixel of a level's mask, in 256ths of a pixel of the image."""
    return PIXEL << (level + 1)


def _height_of(output: Int) -> Int:
    """From 256ths of the output to 256ths of a pixel. A parabola stands in for 2 ** x."""
    octaves, part = output // OCTAVE >> 8, output // OCTAVE & 255
    return USUAL_HEIGHT * (256 + part * (168 + part * 88 // 256) // 256) << (octaves + 8) >> 8


def _aim_band(
    row: Int,
    regions: Table[Region],
    grids: Table[Grid],
    sums: Table[Sums],
    line_sums: Table[LineOutput],
    bands: Table[Band],
) -> None:
    """Lay a band along the principal axis. The rounder that is, the more the outputs count."""
    region, own, band = regions[row], sums[row], bands[row]
    grid, weight = grids[region[Region.plane]], own[Sums.weight]
    stride = mask_stride(grid[Grid.level])
    x, y = _SQUARE * own[Sums.x] // weight, _SQUARE * own[Sums.y] // weight
    band[Band.image] = grid[Grid.image]
    band[Band.x] = stride * region[Region.x0] + stride * x // _SQUARE + stride // 2
    band[Band.y] = stride * region[Region.y0] + stride * y // _SQUARE + stride // 2
    band[Band.height] = _height_of(256 * own[Sums.height] // weight) * stride // (2 * PIXEL)
    band[Band.length] = stride * (region[Region.x1] - region[Region.x0])
    band[Band.length] += stride * (region[Region.y1] - region[Region.y0])

    level = _SQUARE * (own[Sums.xx] - own[Sums.yy]) // weight - (x * x - y * y) // _SQUARE
    slanted = 2 * (_SQUARE * own[Sums.xy] // weight - x * y // _SQUARE)
    height = _FINE * band[Band.height] // stride
    trust = height * height // 6  # as much as a text kernel that is about 1.5 heights long
    level += trust * line_sums[row, LineOutput.axis_x] // (weight * WHOLE_TURN)
    slanted += trust * line_sums[row, LineOutput.axis_y] // (weight * WHOLE_TURN)
    band[Band.angle] = direction(level, slanted) >> 1


def _locate_pixel(band: Row[Band], row: Row[MaskRow], x: Int) -> tuple[Int, Int]:
    stride = mask_stride(row[MaskRow.level])
    left, top = (row[MaskRow.x] + x) * stride, row[MaskRow.y] * stride
    return locate(band, left + stride // 2, top + stride // 2)


def _trace_runs(
    row: Int,
    rows: Table[MaskRow],
    owners: Array,
    bands: Table[Band],
    noted: Int,
    traces: Table[Trace],
) -> None:
    own, end = rows[row], Int(0)
    while own[MaskRow.inside] >> end:
        start, end = next_run(own[MaskRow.inside], end)
        owner = Int(owners[own[MaskRow.start] + start])
        if noted == _POWERS:
            _add_powers(traces[owner], bands[owner], own, (start, end))
        else:
            one, _ = _locate_pixel(bands[owner], own, start)
            other, _ = _locate_pixel(bands[owner], own, end - 1)
            raise_to(traces[owner], Trace.before, _FAR - min(one, other))
            raise_to(traces[owner], Trace.after, _FAR + max(one, other))


def _add_powers(trace: Row[Trace], band: Row[Band], row: Row[MaskRow], run: Span) -> None:
    """The band is still straight, so each pixel is one step further."""
    scale, stride = band[Band.length] // _SPAN + 1, mask_stride(row[MaskRow.level])
    u, v = _locate_pixel(band, row, run[0])
    du, dv = turned(stride, 0, -band[Band.angle])
    uu, fars, far_u, far_v, far_far = Int(0), Int(0), Int(0), Int(0), Int(0)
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


def _bend_band(row: Int, regions: Table[Region], traces: Table[Trace], bands: Table[Band]) -> None:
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


def _end_band(
    row: Int, regions: Table[Region], grids: Table[Grid], traces: Table[Trace], bands: Table[Band]
) -> None:
    band, trace = bands[row], traces[row]
    height, stride = band[Band.height], mask_stride(grids[regions[row, Region.plane], Grid.level])
    reach = stride // 2 + height * SHRINK // 100
    start, end = _FAR - trace[Trace.before] - reach, trace[Trace.after] - _FAR + reach
    sub_band(band, start, end, -(height // 2), height // 2, band)
