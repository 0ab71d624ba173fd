"""The quick look: the lines that `find` proposes are given as they are, and no ink is cut."""

from gputext.backends.columns import Picture
from gputext.found import Layout, Order
from gputext.layout.assembly import assemble, fetch
from gputext.layout.bands import PIXEL, Band, place
from gputext.layout.glyphs import Glyph, Part, start_with
from gputext.layout.lines import links_within
from gputext.layout.segments import Page, Segment, Text, Word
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
    segments: Table[Segment | Part] = backend.table(count, Segment)
    words: Table[Word | Part] = backend.table(count, Word)
    pages, chances = turned.pages, scene.fitted.chances
    backend.run(span_band, count, bands, scene.pyramids.pictures, segments, words)
    backend.run(_score_line, count, proposals, bands, chances, segments, pages)
    text = fetch(backend, Text(pages, bands, turned.scripts, segments, words))
    links = links_within(text.words[:, Part.band])
    return assemble(backend, text, backend.table(0, Glyph), links, min_score, order).layout


def span_band(
    row: Whole,
    bands: Table[Band],
    pictures: Table[Picture],
    segments: Table[Segment | Part],
    words: Table[Word | Part],
) -> None:
    """Each band is one segment, of one word that has no characters."""
    band, line = bands[row], segments[row]
    line[Part.band] = row
    line[Part.u0], line[Part.u1] = -band[Band.length] // 2, band[Band.length] // 2
    line[Part.v0], line[Part.v1] = -band[Band.height] // 2, band[Band.height] // 2
    _box_within(line, band, pictures[band[Band.image]])
    start_with(words[row], line)
    words[row, Word.segment], words[row, Word.baseline] = row, line[Part.v1]


def _box_within(line: Row[Part], band: Row[Band], picture: Row[Picture]) -> None:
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
    segments: Table[Segment | Part],
    pages: Table[Page],
) -> None:
    score = chance(chances, proposals[row, Proposal.evidence] - EVEN)
    segments[row, Segment.score] = score
    raise_to(pages[bands[row, Band.image]], Page.score, score)
