"""The quick look: the lines that `find` proposes are given as they are, and no ink is cut."""

from gputext.backends.columns import TILE_CELLS, Picture, Tile
from gputext.backends.trees import chance
from gputext.found import Layout, Order
from gputext.layout.assembly import assemble, fetch
from gputext.layout.bands import PIXEL, Band, place
from gputext.layout.glyphs import Extent, Glyph, start_with
from gputext.layout.lines import links_within
from gputext.layout.segments import Page, Segment, Text, Word
from gputext.methods.contrast.context import EVEN, UNIT, Context
from gputext.methods.contrast.cut.orientation import orient
from gputext.methods.contrast.find.detector import Maps
from gputext.methods.contrast.find.outputs import CellOutput
from gputext.methods.contrast.find.tiles import FLAT
from gputext.methods.contrast.proposals import Appearance, Proposal
from gputext.tables import HUGE, Array, Int, Ints, Row, Table, add_to, clamp, raise_to

_STEPS = 8  # of each edge of a band, whose ends show where a bent one lies
_SURE, _EVEN_CELLS = 5 * UNIT // 2, 150  # a logit of text; so many such cells give even odds


def lay_out(
    context: Context,
    maps: Maps,
    found: tuple[Table[Proposal], Table[Band]],
    min_score: int,
    order: Order,
) -> Layout:
    """Order the proposals as lines, with no words or characters.

    A page scores as its best line does, or by its amount of text that is too small to give lines.
    """
    (proposals, bands), backend = found, context.backend
    count, small = len(bands), backend.xp.zeros(len(context.images.shapes), int)
    # Nothing votes on which way is up, so each page is taken to be as upright as it can be.
    turned = orient(context, proposals, bands, backend.table(count, Appearance))
    segments: Table[Segment | Extent] = backend.table(count, Segment)
    words: Table[Word | Extent] = backend.table(count, Word)
    pages, chances = turned.pages, context.fitted.chances
    backend.run(span_band, count, bands, context.pyramids.pictures, segments, words)
    backend.run(_score_line, count, proposals, bands, chances, segments, pages)
    backend.run(_count_small, len(maps.tiles), maps.tiles, maps.contrasts, maps.cell_outputs, small)
    backend.run(_score_small, len(small), small, pages)
    text = fetch(backend, Text(pages, bands, turned.scripts, segments, words))
    links = links_within(text.words[:, Extent.band])
    return assemble(backend, text, backend.table(0, Glyph), links, min_score, order).layout


def span_band(
    row: Int,
    bands: Table[Band],
    pictures: Table[Picture],
    segments: Table[Segment | Extent],
    words: Table[Word | Extent],
) -> None:
    """Each band is one segment, of one word that has no characters."""
    band, line = bands[row], segments[row]
    line[Extent.band] = row
    line[Extent.u0], line[Extent.u1] = -band[Band.length] // 2, band[Band.length] // 2
    line[Extent.v0], line[Extent.v1] = -band[Band.height] // 2, band[Band.height] // 2
    _box_within(line, band, pictures[band[Band.image]])
    start_with(words[row], line)
    words[row, Word.segment], words[row, Word.baseline] = row, line[Extent.v1]


def _box_within(line: Row[Extent], band: Row[Band], picture: Row[Picture]) -> None:
    """The upright box holds at least one of the image's pixels."""
    left, top, right, bottom = Int(HUGE), Int(HUGE), Int(-HUGE), Int(-HUGE)
    for point in range(2 * (_STEPS + 1)):
        u = line[Extent.u0] + band[Band.length] * (point >> 1) // _STEPS
        x, y = place(band, u, line[Extent.v1] if point & 1 else line[Extent.v0])
        left, right = min(left, x), max(right, x)
        top, bottom = min(top, y), max(bottom, y)
    width, height = picture[Picture.width], picture[Picture.height]
    line[Extent.x0] = clamp(left // PIXEL, 0, width - 1)
    line[Extent.y0] = clamp(top // PIXEL, 0, height - 1)
    line[Extent.x1] = clamp((right + PIXEL - 1) // PIXEL, line[Extent.x0] + 1, width)
    line[Extent.y1] = clamp((bottom + PIXEL - 1) // PIXEL, line[Extent.y0] + 1, height)


def _score_line(
    row: Int,
    proposals: Table[Proposal],
    bands: Table[Band],
    chances: Array,
    segments: Table[Segment | Extent],
    pages: Table[Page],
) -> None:
    score = chance(chances, proposals[row, Proposal.logit] - EVEN)
    segments[row, Segment.score] = score
    raise_to(pages[bands[row, Band.image]], Page.score, score)


def _count_small(
    row: Int, tiles: Table[Tile], contrasts: Ints, outputs: Array, small: Ints
) -> None:
    """Count a tile's cells that surely lie on text, and ask for a closer look."""
    count = Int(0)
    for at in range(TILE_CELLS**2 if contrasts[row] > FLAT else 0):
        cell = outputs[row, at // TILE_CELLS, at % TILE_CELLS]
        count += Int((cell[CellOutput.text] > _SURE) & (cell[CellOutput.closer] > 0))
    add_to(small, tiles[row, Tile.image], count)


def _score_small(image: Int, small: Ints, pages: Table[Page]) -> None:
    score = 1000 * small[image] // (small[image] + _EVEN_CELLS)
    pages[image, Page.score] = max(pages[image, Page.score], score)
