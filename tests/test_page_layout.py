"""Pages are read as a person reads them: columns of prose down, and all else across."""

import random

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import gputext
from gputext.backends import choose
from gputext.found import Request
from gputext.layout.assembly import assemble
from gputext.layout.bands import PIXEL, Band
from gputext.layout.glyphs import Extent, Glyph
from gputext.layout.lines import links_within
from gputext.layout.segments import Page, Script, Segment, Text, Word
from gputext.methods.contrast.state import State
from gputext.results.plain_text import plain_text
from training.drawing.fonts import path_of
from training.drawing.wording import COMMON

WORDS = [word for word in COMMON if word.isalpha() and len(word) > 1]
HEBREW = "שלום עולם בית ספר מים אור ילד לחם דרך עיר שמש ערב בוקר מלך חבר".split()  # noqa: SIM905


class Sheet:
    """A page that knows where each of its lines lies."""

    def __init__(self, width, height, size=18, words=WORDS):
        try:
            face = path_of("DejaVuSans.ttf")
        except FileNotFoundError as error:
            pytest.skip(str(error))
        self.font, self.image = ImageFont.truetype(face, size), Image.new("L", (width, height), 255)
        self.draw, self.pitch = ImageDraw.Draw(self.image), round(1.35 * size)
        self.lines, self.words, self.dice = [], words, random.Random(width)

    def write(self, x, y, text, anchor="ls"):
        self.draw.text((x, y), text, 0, self.font, anchor)
        self.lines.append((text, self.draw.textbbox((x, y), text, self.font, anchor)))
        return text

    def filling(self, width):
        text = self.dice.choice(self.words)
        while self.font.getlength(longer := f"{text} {self.dice.choice(self.words)}") < width:
            text = longer
        return text

    def prose(self, x, y, width, count, anchor="ls"):
        rows = (y + row * self.pitch for row in range(count))
        return "\n".join(self.write(x, row, self.filling(width), anchor) for row in rows)

    def justified(self, x, y, width, count):
        texts = [self.filling(0.97 * width) for _ in range(count)]
        for row, text in enumerate(texts):
            lengths, baseline = [*map(self.font.getlength, text.split())], y + row * self.pitch
            space = (width - sum(lengths)) / (len(lengths) - 1)
            for at, word in enumerate(text.split()):
                self.draw.text(
                    (x + sum(lengths[:at]) + at * space, baseline), word, 0, self.font, "ls"
                )
            self.lines.append((text, (x, baseline - 0.8 * self.font.size, x + width, baseline + 4)))
        return "\n".join(texts)

    def read(self, degrees=0, **options):
        """The text, if each line that is found says what was written at its middle."""
        turned = self.image.rotate(-degrees, Image.Resampling.BICUBIC, True, fillcolor=255)
        lines = gputext.detect(turned, keep=(), backend="numpy", **options).lines
        middles = (lines.band[:, :2] @ [1, 1j] - complex(*turned.size) / 2) * 1j ** (-degrees / 90)
        texts = [self._text_at(at + complex(*self.image.size) / 2) for at in middles]
        return plain_text(texts, lines.block.tolist(), lines.cell.tolist())

    def _text_at(self, at):
        found = (
            text for text, (x0, y0, x1, y1) in self.lines if x0 < at.real < x1 and y0 < at.imag < y1
        )
        return next(found, "?")


TURNS = pytest.mark.parametrize("degrees", [0, 1.3, -7, 90, 180])


@TURNS
@pytest.mark.parametrize("kind", ["prose", "justified"])
def test_columns_with_narrow_gutters_are_read_down_between_their_title_and_their_foot(
    kind, degrees
):
    sheet = Sheet(900, 560)
    parts = [sheet.write(450, 40, "News from the harbour and from the hills", "ms")]
    parts += [getattr(sheet, kind)(x, 100, 265, 14) for x in (35, 318, 601)]
    parts.append(sheet.prose(35, 490, 830, 2))
    assert sheet.read(degrees) == "\n\n".join(parts)


def test_a_running_head_and_a_page_number_stay_out_of_the_columns():
    sheet = Sheet(760, 480)
    head = sheet.write(30, 35, "Harbour Review") + "\t" + sheet.write(730, 35, "Spring issue", "rs")
    columns = [sheet.prose(x, 95, 330, 12) for x in (30, 400)]
    foot = sheet.write(30, 450, "Page 12")
    assert sheet.read() == "\n\n".join([head, *columns, foot])


def test_a_figure_and_an_overhanging_line_do_not_spoil_the_columns():
    sheet = Sheet(760, 460)
    left = [sheet.prose(30, 40, 320, 6), sheet.write(30, 184, "see " + "example/path/" * 3 + "end")]
    left.append(sheet.prose(30, 208, 320, 9))
    sheet.draw.ellipse((500, 130, 660, 250), 150)
    right = [sheet.prose(x, y, 320, count) for x, y, count in [(400, 40, 4), (400, 304, 5)]]
    assert sheet.read() == "\n\n".join(["\n".join(left), *right])


def table(sheet, rows, gap, ruled):
    widths = [max(map(sheet.font.getlength, column)) + gap for column in zip(*rows, strict=True)]
    xs, ys = 30 + np.cumsum([0, *widths]), 30 + (sheet.pitch + 4) * np.arange(len(rows) + 1)
    for row, y in zip(rows, ys[1:], strict=True):
        for cell, x in zip(row, xs[1:], strict=True):
            sheet.write(x - gap / 2, y - 8, cell, "rs")
    for x in xs if ruled else ():
        sheet.draw.line((x, ys[0], x, ys[-1]), 0)
    for y in ys if ruled else ():
        sheet.draw.line((xs[0], y, xs[-1], y), 0)
    return "\n".join(map("\t".join, rows))


OPEN_FAULTS = {
    (9, -7): "pieces of skewed rules that nearly touch the cells pass for letters",
    (70, 90): "a column of sideways numbers passes for a level line",
}


@TURNS
@pytest.mark.parametrize(("gap", "ruled"), [(9, True), (40, True), (24, False), (70, False)])
def test_a_table_is_read_row_by_row(gap, ruled, degrees, request):
    if fault := OPEN_FAULTS.get((gap, degrees)):
        request.applymarker(pytest.mark.xfail(reason=fault, strict=True))
    sheet = Sheet(760, 300)
    numbers = (
        [str(sheet.dice.randrange(10**n // 10, 10**n)) for n in (3, 5, 2, 4)] for _ in range(8)
    )
    rows = [[sheet.dice.choice(["Apples", "Bread", "Coffee", "Honey"]), *row] for row in numbers]
    wanted = table(sheet, rows, gap, ruled)
    assert sheet.read(degrees) == wanted


@pytest.mark.parametrize("order", ["auto", "rows"])
def test_an_invoice_has_each_amount_after_its_label(order):
    sheet = Sheet(640, 240)
    rows = [
        sheet.write(30, y, sheet.filling(380)) + "\t" + sheet.write(610, y, f"{y}.50", "rs")
        for y in range(40, 220, sheet.pitch)
    ]
    assert sheet.read(order=order) == "\n".join(rows)


@pytest.mark.parametrize("ruled", [False, True])
def test_a_cell_of_several_lines_is_read_whole(ruled):
    sheet, rows, y = Sheet(800, 420), [], 45
    for name, counts in {
        "Kettle": (3, 1),
        "Ladder": (1, 2),
        "Pocket": (2, 4),
        "Violin": (2, 1),
    }.items():
        cells = [sheet.prose(x, y, 270, count) for x, count in zip((150, 480), counts, strict=True)]
        rows.append("\t".join([sheet.write(30, y, name), *cells]).replace("\n", " "))
        y += sheet.pitch * max(counts) + 16
        if ruled:
            sheet.draw.line((20, y - 26, 780, y - 26), 0)
    assert sheet.read() == "\n".join(rows)


@pytest.mark.parametrize("space", [0, 12])
def test_a_number_comes_just_before_its_clause(space):
    sheet, rows, y = Sheet(700, 400), [], 40
    for number, count in enumerate([2, 0, 3, 1, 1], 1):
        lines = [sheet.prose(100, y, 560, count), sheet.prose(100, y + count * sheet.pitch, 300, 1)]
        rows.append(sheet.write(30, y, f"4.{number}") + "\t" + " ".join("\n".join(lines).split()))
        y += (count + 1) * sheet.pitch + space
    assert sheet.read() == "\n".join(rows)


def test_hebrew_is_read_from_the_right_in_columns_and_in_rows():
    sheet = Sheet(720, 420, words=HEBREW)
    parts = [sheet.prose(x, 40, 300, 9, "rs") for x in (690, 340)]
    parts.append(sheet.write(360, 290, sheet.filling(600), "ms"))
    rows = [
        "\t".join(sheet.write(x, y, sheet.dice.choice(HEBREW), "rs") for x in (600, 400, 200))
        for y in (335, 365, 395)
    ]
    assert sheet.read() == "\n\n".join([*parts, "\n".join(rows)])


@pytest.mark.parametrize("drop", [0, 11])
def test_each_speech_balloon_is_read_whole(drop):
    sheet, said = Sheet(640, 200), []
    speeches = [
        "WHERE DID\nYOU PUT THE OLD\nBLUE KETTLE",
        "I THINK IT\nIS UNDER THE BIG\nOAK TABLE",
    ]
    for x, y, speech in zip((160, 470), (70, 70 + drop), speeches, strict=True):
        sheet.draw.ellipse((x - 130, y - 50, x + 130, y + 85), None, 0, 2)
        rows = enumerate(speech.splitlines())
        said += [sheet.write(x, y + row * sheet.pitch, text, "ms") for row, text in rows]
    assert sheet.read().split() == " ".join(said).split()


def test_on_a_level_page_every_line_is_level_and_straight():
    sheet = Sheet(900, 700, 16)
    sheet.prose(30, 40, 840, 8)
    for y in range(260, 680, 30):
        for x in range(40, 860, 75):
            sheet.write(x, y, sheet.dice.choice(["7", "f(x)", "Jy", "1/4", "Ap", "(g)", "y = T"]))
    lines = gputext.detect(sheet.image, keep=(), backend="numpy").lines
    assert len(lines) > 150
    assert not lines.angle.any()
    assert not lines.band[:, 4].any()


@pytest.mark.parametrize(("rows", "columns"), [(100, 100), (1, 3000), (3000, 2)])
def test_a_table_of_thousands_of_cells_is_laid_out_whatever_their_first_order(rows, columns):
    host, count = choose("numpy"), rows * columns
    y, x = np.divmod(np.random.default_rng(0).permutation(count), columns)
    text = Text(
        host.table(1, Page), *(host.table(count, each) for each in (Band, Script, Segment, Word))
    )
    text.bands[:, Band.x], text.bands[:, Band.y] = 60 * PIXEL * x, 16 * PIXEL * y
    for boxes in text.segments, text.words:
        boxes[:, Extent.band], boxes[:, Extent.x0], boxes[:, Extent.y0] = range(count), x, y
        boxes[:, Extent.u1], boxes[:, Extent.v1] = 30 * PIXEL, 10 * PIXEL
    text.words[:, Word.segment] = range(count)
    layout, _ = assemble(
        host, text, host.table(0, Glyph), links_within(text.words[:, Extent.band]), 0, "auto"
    )
    assert layout.xyxy[rows:, 1::-1].tolist() == [[*place] for place in np.ndindex(rows, columns)]
    assert layout.cell[rows:].tolist() == [*range(columns)] * rows


def test_text_has_tabs_in_rows_and_leaves_room_for_a_cell_that_says_nothing():
    texts = ["Title", "a", "b", "c", "d", "", "e", "Closing", "words"]
    blocks, cells = [0, 1, 1, 1, 2, 2, 2, 3, 3], [-1, 0, 1, 1, 0, 1, 2, -1, -1]
    assert plain_text(texts, blocks, cells) == "Title\n\na\tb c\nd\t\te\n\nClosing\nwords"


def test_pages_give_the_same_in_a_batch_as_alone():
    """Small print is seen in a closer look, and lone marks are judged by what that saw."""
    sheets = [Sheet(400 + 40 * at, 300, size=9 + at) for at in range(3)]
    for sheet in sheets:
        sheet.prose(10, 20, 380, 8)
        for at, mark in enumerate("1-7+4|0*2:9"):
            sheet.write(20 + 33 * at, 200 + at % 3 * 35, mark)
    images, host = [np.array(sheet.image) for sheet in sheets], choose("numpy")

    def leftovers(batch):
        state = State()
        list(gputext.Contrast().stages(host, host.load(batch), Request(), state))
        return state.leftovers.features

    alone = np.vstack([leftovers([image]) for image in images])
    assert len(alone) > 3
    np.testing.assert_array_equal(leftovers(images), alone)
