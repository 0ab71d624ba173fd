"""The quick look: the lines that `find` proposes are given as they are, and no ink is cut."""

from gputext.backends.columns import Picture
from gputext.found import Layout, Order
from gputext.layout.assembly import assemble
from gputext.layout.bands import PIXEL, Band, place
from gputext.layout.glyphs import Glyph, Part
from gputext.layout.lines import Line, Page, Text
from gputext.methods.contrast.cut.glances import Glance
from gputext.methods.contrast.cut.orientation import orient
from gputext.methods.contrast.cut.tones import Tone, Tones
from gputext.methods.contrast.measures import ToneMeasure
from gputext.methods.contrast.proposals import Proposal
from gputext.methods.contrast.scene import EVEN, Scene
from gputext.tables import HUGE, Array, Row, Table, Whole, clamp, raise_to
from gputext.trees import chance

_PIECES = 8  # of each edge of a band, whose ends show where a bent one lies


def lay_out(
    scene: Scene, proposals: Table[Proposal], bands: Table[Band], min_score: int, order: Order
) -> Layout:
    """Lines and blocks, with no words or characters. A page has its best line's score."""
    backend, count = scene.backend, len(bands)
    # Nothing votes on which way is up, so each page is taken to be as upright as it can be.
    no_tones = Tones(backend.table(count, Tone), None, backend.table(count, ToneMeasure))
    turned = orient(scene, proposals, bands, no_tones, backend.table(count, Glance))
    lines: Table[Line | Part] = backend.table(count, Line)
    kept = backend.xp.empty(count, bool)
    chances = scene.fitted.chances
    backend.run(_span_band, count, bands, scene.pyramids.pictures, lines)
    backend.run(_score_line, count, proposals, bands, chances, min_score, lines, kept, turned.pages)
    lines = lines.take(backend.chosen(kept), axis=0)
    text = Text(turned.pages, bands, turned.scripts, backend.table(0, Glyph), lines)
    return assemble(backend, text, order)


def _span_band(
    row: Whole, bands: Table[Band], pictures: Table[Picture], lines: Table[Line | Part]
) -> None:
    band, line = bands[row], lines[row]
    line[Part.band] = row
    line[Part.u0], line[Part.u1] = -band[Band.length] // 2, band[Band.length] // 2
    line[Part.v0], line[Part.v1] = -band[Band.height] // 2, band[Band.height] // 2
    _box_within(line, band, pictures[band[Band.image]])


def _box_within(line: Row[Line | Part], band: Row[Band], picture: Row[Picture]) -> None:
    """The upright box holds at least one of the image's pixels."""
    left, top, right, bottom = Whole(HUGE), Whole(HUGE), Whole(-HUGE), Whole(-HUGE)
    for point in range(2 * (_PIECES + 1)):
        u = line[Part.u0] + band[Band.length] * (point >> 1) // _PIECES
        x, y = place(band, u, line[Part.v1] if point & 1 else line[Part.v0])
        left, right = min(left, x), max(right, x)
        top, bottom = min(top, y), max(bottom, y)
    width, height = picture[Picture.width], picture[Picture.height]
    line[Part.x0] = clamp(left // PIXEL, 0, width - 1)
    line[Part.y0] = clamp(top // PIXEL, 0, height - 1)
    line[Part.x1] = clamp((right + PIXEL - 1) // PIXEL, line[Part.x0] + 1, width)
    line[Part.y1] = clamp((bottom + PIXEL - 1) // PIXEL, line[Part.y0] + 1, height)


def _score_line(
    row: Whole,
    proposals: Table[Proposal],
    bands: Table[Band],
    chances: Array,
    min_score: Whole,
    lines: Table[Line | Part],
    kept: Array,
    pages: Table[Page],
) -> None:
    score = chance(chances, proposals[row, Proposal.evidence] - EVEN)
    lines[row, Line.score], kept[row] = score, score >= min_score
    raise_to(pages[bands[row, Band.image]], Page.score, score)
