"""Whole pages and screens, put together from blocks."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from training.drawing import controls, damage, graphs, ornaments, prose, tables
from training.drawing.chance import BLACK, WHITE, Chance, mixed
from training.drawing.page import Page
from training.drawing.strips import Box
from training.drawing.wording import SCRIPTS
from training.drawing.writer import Writer, any_script

_PRINTED = {
    prose.paragraph: 26,
    prose.headed: 14,
    prose.code: 6,
    prose.formulas: 4,
    prose.letter_spaced: 4,
    prose.dot_matrix: 3,
    prose.standing_columns: 8,
    prose.lone: 3,
    tables.table: 12,
    tables.form: 7,
    tables.contents: 2,
    tables.receipt: 6,
    graphs.chart: 2,
    controls.choices: 1.5,
    controls.diagram: 2,
}
_ON_SCREEN = {
    prose.paragraph: 3,
    prose.headed: 3,
    prose.selected: 2,
    prose.code: 4,
    prose.dot_matrix: 1,
    tables.table: 2,
    controls.menu: 4,
    controls.buttons: 4,
    controls.keypad: 2,
    graphs.chart: 2,
    controls.choices: 1.5,
    controls.diagram: 1,
    controls.display: 2.5,
}


def any_size(chance: Chance, least: float = 0.3, most: float = 0.48) -> tuple[int, int]:
    """A width and a height, whose product is between two numbers of megapixels."""
    area, aspect = 1e6 * chance.uniform(least, most), chance.spread(0.62, 1.9)
    return round((area * aspect) ** 0.5), round((area / aspect) ** 0.5)


def divided(chance: Chance, box: Box, size: float, depth: int) -> Iterator[Box]:
    """A box cut into rows and columns that suit text of a size."""
    x0, y0, x1, y1 = box
    share = chance.uniform(0.35, 0.65)
    if depth and x1 - x0 > 24 * size and chance.maybe(0.45):
        x, gap = x0 + share * (x1 - x0), size * chance.uniform(1, 1.8)
        parts = (x0, y0, x - gap, y1), (x + gap, y0, x1, y1)
    elif depth and y1 - y0 > 9 * size:
        y, gap = y0 + share * (y1 - y0), size * chance.uniform(0.4, 0.9)
        parts = (x0, y0, x1, y - gap), (x0, y + gap, x1, y1)
    else:
        yield box
        return
    for part in parts:
        yield from divided(chance, part, size, depth - 1)


def any_turn(chance: Chance) -> float:
    """The angle at which a sheet lies."""
    quarter, skew = chance.choice([90, 180, 270]), chance.uniform(-3, 3)
    return chance.pick({0: 48, skew: 27, quarter: 9, quarter + skew: 4, chance.uniform(0, 360): 12})


def document(chance: Chance, photos: Sequence[Path]) -> Page:
    angle, clean = any_turn(chance), chance.maybe(0.42)
    askew = 4 < angle % 90 < 86
    paper = chance.pick({WHITE: 12, chance.pale(): 6, chance.dark(): 1, chance.colour(): 1})
    ink = chance.pick(
        {BLACK: 5, mixed(BLACK, WHITE, chance.uniform(0.05, 0.35)): 3, chance.dark(): 2}
    )
    if min(paper) < 190:
        ink = chance.against(paper, 110)
    page = Page(*(any_size(chance, 0.2, 0.3) if askew else any_size(chance)), paper)
    size = chance.pick(
        {chance.uniform(7, 11): 1, chance.spread(11, 27): 9, chance.uniform(27, 46): 1}
    )
    writer = Writer.of(chance, size, style=chance.pick({"text": 9, "mono": 1}))
    margin = chance.uniform(16, 45) + 60 * (size < 11)
    box = margin, margin, page.width - margin, page.height - margin
    if chance.maybe(0.35):
        box = *box[:3], box[3] - 3 * writer.size
        prose.lone(page, writer, (margin, box[3] + writer.size, box[2], page.height - margin), ink)
    for part in divided(chance, box, 1.1 * writer.size, chance.choice([0, 1, 2, 2, 3])):
        if chance.maybe(0.25):
            script = chance.choice([writer.script, writer.script, SCRIPTS["english"]])
            writer = Writer.of(chance, max(size * chance.uniform(0.75, 1.1), 7), script)
        chance.pick(_PRINTED)(page, writer, part, ink)
    if min(paper) >= 190 and len(page.lines) > 8:
        _overprint(page, writer)
    if angle:
        ground = paper if clean or chance.maybe(0.7) else chance.colour((0, 0.3))
        page = page.turned(angle, ground, whole=abs(angle) > 3)
    if not clean:
        damage.scanned(page, chance)
    return page


def _overprint(page: Page, writer: Writer) -> None:
    chance = writer.chance
    if chance.maybe(0.09):
        x, y = chance.choice(page.lines).polygon.mean(0)
        ornaments.seal(page, writer, x, y, chance.randint(55, 110))
    elif chance.maybe(0.08):
        large = Writer.of(chance, chance.uniform(70, 130), writer.script, "display")
        ornaments.watermark(page, chance, large.line(0.85 * page.width, 2))


def screen(chance: Chance, photos: Sequence[Path]) -> Page:
    base = chance.choice([WHITE, chance.pale(), chance.colour((0, 0.4), (0.08, 0.25))])
    page, size, script = Page(*any_size(chance), base), chance.spread(10, 24), any_script(chance)
    for x0, y0, x1, y1 in divided(chance, (4, 4, page.width - 4, page.height - 4), size, 3):
        paper = chance.pick({base: 3, mixed(base, (128,) * 3, 0.15): 3, chance.colour(): 1})
        page.panel((x0, y0, x1, y1), paper, chance.choice([0, 0, 8]))
        writer = Writer.of(chance, size * chance.uniform(0.8, 1.15), script)
        ink = mixed(chance.against(paper, 120), paper, chance.choice([0, 0, 0.15, 0.4]))
        chance.pick(_ON_SCREEN)(page, writer, (x0 + 9, y0 + 6, x1 - 9, y1 - 6), ink)
    if chance.maybe(0.15):
        page = page.turned(chance.uniform(-12, 12), base, whole=False)
        damage.photographed(page, chance)
    elif chance.maybe(0.3):
        damage.jpeg(page, chance.randint(40, 90))
    return page
