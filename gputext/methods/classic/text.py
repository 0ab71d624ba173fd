"""Makes lines, words and characters of the regions that passed. The article leaves this open."""

from typing import NamedTuple

from gputext.backends.columns import Box, Region
from gputext.backends.protocol import Backend
from gputext.found import Mode
from gputext.layout.angles import QUARTER, wrapped
from gputext.layout.bands import PIXEL, Band, angle_at, extents, locate, reverse
from gputext.layout.glyphs import NEW_WORD, Glyph, Part, Spacing, gather
from gputext.layout.segments import Page, Script, Segment, Text, group_glyphs, join_glyph
from gputext.methods.classic.bands import fit
from gputext.methods.classic.chains import chain, is_column
from gputext.tables import HUGE, Row, Table, Whole, Wholes, add_to, raise_to


class Parts(NamedTuple):
    """The regions that are text, each as a `Part` and as a level `Band`."""

    table: Table[Part]
    bands: Table[Band]


def parts_of(backend: Backend, regions: Table[Region], boxes: Table[Box], scale: int) -> Parts:
    """One sync."""
    (rows,) = backend.chosen(boxes[:, Box.area] > 0)
    parts, bands = backend.table(len(rows), Part), backend.table(len(rows), Band)
    backend.run(_make_part, len(rows), rows, regions, boxes, scale, parts, bands)
    return Parts(parts, bands)


def arrange(
    backend: Backend, parts: Parts, images: int, mode: Mode
) -> tuple[Text, Table[Glyph | Part]]:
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
    row: Whole,
    rows: Wholes,
    regions: Table[Region],
    boxes: Table[Box],
    scale: Whole,
    parts: Table[Part],
    bands: Table[Band],
) -> None:
    region, box, part, band = regions[rows[row]], boxes[rows[row]], parts[row], bands[row]
    part[Part.x0], part[Part.y0] = box[Box.x0], box[Box.y0]
    part[Part.x1], part[Part.y1] = box[Box.x1], box[Box.y1]
    # Erosion takes the outline, of which half less the runs' ends faces up.
    outline = region[Region.area] - region[Region.eroded]
    part[Part.area], part[Part.tops] = box[Box.area], (outline // 2 - region[Region.runs]) // scale
    band[Band.image] = region[Region.plane]
    _lay_level(
        band, PIXEL * box[Box.x0], PIXEL * box[Box.y0], PIXEL * box[Box.x1], PIXEL * box[Box.y1]
    )


def _lay_level(band: Row[Band], x0: Whole, y0: Whole, x1: Whole, y1: Whole) -> None:
    band[Band.x], band[Band.y] = (x0 + x1) >> 1, (y0 + y1) >> 1
    band[Band.length], band[Band.height] = x1 - x0, y1 - y0
    band[Band.angle], band[Band.radius] = 0, 0


def _fit_band(
    row: Whole,
    rows: Wholes,
    starts: Wholes,
    members: Table[Band],
    may_turn: Whole,
    bands: Table[Band],
    scripts: Table[Script],
) -> None:
    """A line is level, unless it is a column, or a turned band is clearly thinner than its box."""
    first, end, band = starts[row], starts[row + 1], bands[row]
    if first == end:
        return
    x0, y0, x1, y1 = Whole(HUGE), Whole(HUGE), Whole(0), Whole(0)
    tallest = Whole(0)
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
    row: Whole, band_of: Wholes, members: Table[Band], bands: Table[Band], parts: Table[Part]
) -> None:
    part, member, band = parts[row], members[row], bands[band_of[row]]
    u, v = locate(band, member[Band.x], member[Band.y])
    along, across = extents(member, angle_at(band, u))
    part[Part.band], part[Part.u0], part[Part.u1] = band_of[row], u - along // 2, u + along // 2
    part[Part.v0], part[Part.v1] = v - across // 2, v + across // 2


def _find_spaces(
    row: Whole, glyphs: Table[Glyph | Part], spacings: Table[Spacing], scripts: Table[Script]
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


def _is_square(spacing: Row[Spacing], glyphs: Table[Glyph | Part]) -> bool:
    """Whether a line is Chinese or the like: a cut across it meets well over two strokes."""
    tops, widths = 0, 0
    for index in range(spacing[Spacing.first], spacing[Spacing.end]):
        tops += glyphs[index, Part.tops]
        widths += glyphs[index, Part.u1] - glyphs[index, Part.u0]
    return 4 * PIXEL * tops > 9 * widths


def _score_line(
    row: Whole,
    lines: Table[Segment | Part],
    bands: Table[Band],
    scripts: Table[Script],
    pages: Table[Page],
) -> None:
    """Company is all that tells text from a stray shape here. The line's ink votes on the flow."""
    line = lines[row]
    page, count = pages[bands[line[Part.band], Band.image]], line[Segment.end] - line[Segment.first]
    line[Segment.score] = 1000 * count // (count + 2)
    raise_to(page, Page.score, line[Segment.score])
    standing = scripts[line[Part.band], Script.standing]
    add_to(page, Page.standing, line[Part.area] if standing else -line[Part.area])


def _settle_flow(row: Whole, pages: Table[Page]) -> None:
    pages[row, Page.standing] = Whole(pages[row, Page.standing] > 0)
    pages[row, Page.flow] = QUARTER * pages[row, Page.standing]
