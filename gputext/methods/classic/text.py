"""Makes lines, words and characters of the regions that passed. The article leaves this open."""

from typing import NamedTuple

from gputext.backends.columns import Box, Region
from gputext.backends.protocol import Backend
from gputext.found import Mode
from gputext.layout.angles import QUARTER, wrapped
from gputext.layout.bands import PIXEL, Band, angle_at, extents, locate, reverse
from gputext.layout.glyphs import NEW_WORD, Extent, Glyph, Spacing, gather
from gputext.layout.segments import Page, Script, Segment, Text, group_glyphs, join_glyph
from gputext.methods.classic.bands import fit
from gputext.methods.classic.chains import chain, is_column
from gputext.tables import HUGE, Int, Ints, Row, Table, add_to, raise_to


class Parts(NamedTuple):
    """The regions that are text, each as an `Extent` and as a level `Band`."""

    table: Table[Extent]
    bands: Table[Band]


def parts_of(backend: Backend, regions: Table[Region], boxes: Table[Box], scale: int) -> Parts:
    """The regions that have pixels in the mask, as parts of text."""
    (rows,) = backend.chosen(boxes[:, Box.area] > 0)
    parts, bands = backend.table(len(rows), Extent), backend.table(len(rows), Band)
    backend.run(_make_part, len(rows), rows, regions, boxes, scale, parts, bands)
    return Parts(parts, bands)


def arrange(
    backend: Backend, parts: Parts, images: int, mode: Mode
) -> tuple[Text, Table[Glyph | Extent]]:
    """Chain the parts into segments of words, and give those with their glyphs."""
    run, table = backend.run, parts.table
    # A band has the row of its first part or, where an image is one line, the row of its image.
    if mode == "page":
        band_of, count = chain(backend, table, parts.bands), len(table)
    else:
        band_of, count = parts.bands[:, Band.image].copy(), images
    bands, scripts = backend.table(count, Band), backend.table(count, Script)
    rows, starts = backend.group(band_of, count)
    run(_fit_band, count, rows, starts, parts.bands, int(mode != "char"), bands, scripts)
    run(_place_part, len(table), band_of, parts.bands, bands, table)

    glyphs = gather(backend, table, count)
    if mode == "char":
        run(join_glyph, len(table), glyphs.table)
    else:
        run(_find_spaces, count, glyphs.table, glyphs.spacings, scripts)
    (lines, words), pages = group_glyphs(backend, glyphs, scripts), backend.table(images, Page)
    run(_score_line, len(lines), lines, bands, scripts, pages)
    run(_settle_flow, images, pages)
    return Text(pages, bands, scripts, lines, words), glyphs.table


def _make_part(
    row: Int,
    rows: Ints,
    regions: Table[Region],
    boxes: Table[Box],
    scale: Int,
    parts: Table[Extent],
    bands: Table[Band],
) -> None:
    region, box, part, band = regions[rows[row]], boxes[rows[row]], parts[row], bands[row]
    part[Extent.x0], part[Extent.y0] = box[Box.x0], box[Box.y0]
    part[Extent.x1], part[Extent.y1] = box[Box.x1], box[Box.y1]
    # Erosion takes the outline, of which half less the runs' ends faces up.
    outline = region[Region.area] - region[Region.eroded]
    part[Extent.area] = box[Box.area]
    part[Extent.tops] = (outline // 2 - region[Region.runs]) // scale
    band[Band.image] = region[Region.plane]
    _lay_level(
        band, PIXEL * box[Box.x0], PIXEL * box[Box.y0], PIXEL * box[Box.x1], PIXEL * box[Box.y1]
    )


def _lay_level(band: Row[Band], x0: Int, y0: Int, x1: Int, y1: Int) -> None:
    band[Band.x], band[Band.y] = (x0 + x1) >> 1, (y0 + y1) >> 1
    band[Band.length], band[Band.height] = x1 - x0, y1 - y0
    band[Band.angle], band[Band.radius] = 0, 0


def _fit_band(
    row: Int,
    rows: Ints,
    starts: Ints,
    members: Table[Band],
    may_turn: Int,
    bands: Table[Band],
    scripts: Table[Script],
) -> None:
    """A line is level, unless it is a column, or a turned band is clearly thinner than its box."""
    first, end, band = starts[row], starts[row + 1], bands[row]
    if first == end:
        return
    x0, y0, x1, y1 = Int(HUGE), Int(HUGE), Int(0), Int(0)
    tallest = Int(0)
    for index in range(first, end):
        member = members[rows[index]]
        half_width, half_height = member[Band.length] >> 1, member[Band.height] >> 1
        x0, x1 = min(x0, member[Band.x] - half_width), max(x1, member[Band.x] + half_width)
        y0, y1 = min(y0, member[Band.y] - half_height), max(y1, member[Band.y] + half_height)
        tallest = max(tallest, member[Band.height])
    fit(band, members, rows, (first, end))
    if may_turn and is_column(x1 - x0, y1 - y0, tallest):
        _lay_level(band, x0, y0, x1, y1)
        band[Band.angle], band[Band.length], band[Band.height] = QUARTER, y1 - y0, x1 - x0
        scripts[row, Script.standing], scripts[row, Script.square] = 1, 1
    elif not may_turn or 3 * max(band[Band.height], tallest) > min(2 * (y1 - y0), x1 - x0):
        _lay_level(band, x0, y0, x1, y1)
    elif abs(wrapped(band[Band.angle])) > QUARTER:
        reverse(band)


def _place_part(
    row: Int, band_of: Ints, members: Table[Band], bands: Table[Band], parts: Table[Extent]
) -> None:
    part, member, band = parts[row], members[row], bands[band_of[row]]
    u, v = locate(band, member[Band.x], member[Band.y])
    along, across = extents(member, angle_at(band, u))
    part[Extent.band] = band_of[row]
    part[Extent.u0] = u - along // 2
    part[Extent.u1] = u + along // 2
    part[Extent.v0], part[Extent.v1] = v - across // 2, v + across // 2


def _find_spaces(
    row: Int, glyphs: Table[Glyph | Extent], spacings: Table[Spacing], scripts: Table[Script]
) -> None:
    """A space is wider than the gaps between letters by a fifth of their size."""
    spacing = spacings[row]
    size = spacing[Spacing.size]
    limit = min(spacing[Spacing.gap] + size // 5 + PIXEL // 4, size)
    if _is_square(spacing, glyphs):
        scripts[row, Script.square] = 1
    if scripts[row, Script.square]:
        limit = max(limit, spacing[Spacing.height] // 3)
    for index in range(spacing[Spacing.first] + 1, spacing[Spacing.end]):
        if glyphs[index, Glyph.gap] > limit:
            glyphs[index, Glyph.begins] = NEW_WORD


def _is_square(spacing: Row[Spacing], glyphs: Table[Glyph | Extent]) -> bool:
    """Whether a line is Chinese or the like: a cut across it meets well over two strokes."""
    tops, widths = 0, 0
    for index in range(spacing[Spacing.first], spacing[Spacing.end]):
        tops += glyphs[index, Extent.tops]
        widths += glyphs[index, Extent.u1] - glyphs[index, Extent.u0]
    return 4 * PIXEL * tops > 9 * widths


def _score_line(
    row: Int,
    lines: Table[Segment | Extent],
    bands: Table[Band],
    scripts: Table[Script],
    pages: Table[Page],
) -> None:
    """Company is all that tells text from a stray shape here. The line's ink votes on the flow."""
    line = lines[row]
    page = pages[bands[line[Extent.band], Band.image]]
    count = line[Segment.end] - line[Segment.first]
    line[Segment.score] = 1000 * count // (count + 2)
    raise_to(page, Page.score, line[Segment.score])
    standing = scripts[line[Extent.band], Script.standing]
    add_to(page, Page.standing, line[Extent.area] if standing else -line[Extent.area])


def _settle_flow(row: Int, pages: Table[Page]) -> None:
    pages[row, Page.standing] = Int(pages[row, Page.standing] > 0)
    pages[row, Page.flow] = QUARTER * pages[row, Page.standing]
