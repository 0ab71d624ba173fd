"""Blocks of running text. Each fills a box of a page, in a writer's font and an ink."""

# ruff: noqa: RUF001

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from training.drawing import ornaments
from training.drawing.chance import BLACK, WHITE, Colour, grey
from training.drawing.glyphs import Font
from training.drawing.page import Page
from training.drawing.strips import Box, Piece, pieces_of, plain, space_of, typeset
from training.drawing.wording import COMMON, SCRIPTS
from training.drawing.writer import Writer, any_font

_CODE = """
def A(B, C=#):|if A == #:|if (A != B && !C) {|for (int i = 0; i < #; i++) {|}|}|};|{|]|),|});|else:
return -#;|A = B[#] * (C - #)|A += #|// A B C|/* A */|"A": "B",|A->B = &C;|A.B(C, 'A');|x = -y
__A__ = _B|A <= B >= C|A => B ?? C|- A B|* A|$ A --B -v|<A B="#">|</A>|A_B = {}|A := B % #|@A|...
A = B / # ^ ~C|A B ...|A – B —|A ≈ # ÷ #|"A", B;|-#,|i--;|A = B + \\|`A` = [#, #];|if x == 0
"""
_FORMULAS = """
x^2 + y^2 = z^2|E = mc^2|a_i − b_j ≤ #|f(x) = #x^3 − #|H_2 O + CO_2|# × 10^−# m/s^2|∑ x_i ≠ #
α + β = γ^#|A^# B C^#|A B_# C|−# ± # ≈ π|(a + b)^n ÷ #|A^* B^† C|√2 · x_# → ∞|A B^# C A^#
"""


def rows(box: Box, size: float, leading: float) -> Iterator[int]:
    """The baselines of the lines that fit a box."""
    return map(round, np.arange(box[1] + size, box[3] - 0.3 * size, size * leading))


def _filled(writer: Writer, patterns: str) -> str:
    """One of some patterns, with words for its A, B and C, and numbers for its #."""
    chance = writer.chance
    text = chance.choice(re.split(r"[|\n]", patterns.strip()))
    text = re.sub(r"(?<![A-Z])[ABC](?![A-Z])", lambda _: chance.choice(COMMON[:-20]), text)
    return re.sub("#", lambda _: str(int(chance.spread(1, 300)) - 1), text)


def _fitting(pieces: list[Piece], width: float) -> list[Piece]:
    ends = np.cumsum([piece.advance for piece in pieces]) - pieces[0].space
    return pieces[: max((ends <= width).sum(), 1)]


def justified(pieces: list[Piece], width: float, widest: float) -> list[Piece]:
    """The words with their spaces stretched to fill a width, but to no more than `widest`."""
    slack = width + pieces[0].space - sum(piece.advance for piece in pieces)
    space = min(pieces[0].space + slack / max(len(pieces) - 1, 1), widest)
    return [piece._replace(space=space) for piece in pieces]


def paragraph(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    chance, script, (x0, _, x1, _) = writer.chance, writer.script, box
    leading = script.height * chance.choice([1, 1.08, 1.15, 1.2, 1.3, 1.4, 1.5, 1.7, 2.1])
    align = 0.5 if chance.maybe(0.1) else float(script.rtl)
    flush, paper = chance.maybe(0.3), page.colour_at(box)
    extra = chance.pick({"": 14, "strike": 1.5, "underline": 1.5, "highlight": 1, "colours": 2})
    for y in rows(box, writer.size * (1 + script.height) / 2, leading * 2 / (1 + script.height)):
        last = chance.maybe(0.15)
        pieces = writer.pieces((x1 - x0) * (chance.uniform(0.1, 0.8) if last else 1))
        if flush and not last and script.spaced:
            pieces = justified(pieces, x1 - x0, 0.85 * writer.size)
        if extra == "colours":
            pieces = [
                piece._replace(colour=chance.against(paper)) if chance.maybe(0.25) else piece
                for piece in pieces
            ]
        line = page.write(writer.set(pieces), x0 + align * (x1 - x0), y, ink, align=align)
        if extra == "highlight" and grey(ink) < 70 and chance.maybe(0.5):
            ornaments.highlight(page, chance, line)
        elif extra in ("strike", "underline") and chance.maybe(0.6):
            colour = chance.choice([ink, ink, ink, (215, 30, 30)])
            getattr(ornaments, extra)(page, chance, line, y, colour)


def selected(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    """Lines in which some words are light on a dark bar, as a selection shows them."""
    chance, size, (x0, _, x1, _) = writer.chance, writer.size, box
    if writer.script.rtl:
        return paragraph(page, writer, box, ink)
    paper, leading = page.colour_at(box), chance.uniform(1.3, 1.7) * writer.script.height
    bar, marked = (chance.vivid(), WHITE) if grey(paper) > 128 else (chance.pale(), BLACK)
    tall = size * chance.choice([leading, 1.2 * writer.script.height])
    for y in rows(box, size, leading):
        pieces = writer.pieces(x1 - x0)
        first = chance.randrange(len(pieces))
        end = min(first + chance.choice([0, 1, 2, 2, 3, 5]), len(pieces))
        pens = x0 - pieces[0].space + np.cumsum([0, *(piece.advance for piece in pieces)])
        if end > first:
            middle, left = y - 0.33 * size, pens[first] + pieces[first].space - 1
            page.panel((left, middle - tall / 2, pens[end] + 1, middle + tall / 2), bar)
        pieces[first:end] = [piece._replace(colour=marked) for piece in pieces[first:end]]
        page.write(writer.set(pieces), x0, y, ink)


def headed(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    """A title, perhaps a rule, and a paragraph."""
    chance, (x0, y0, x1, y1) = writer.chance, box
    size = min(writer.size * chance.uniform(1.2, 3), (y1 - y0) / 1.7, (x1 - x0) / 3)
    title = Writer.of(chance, size, writer.script, chance.choice(["text", "display"]))
    align, tall = chance.choice([0.5, float(writer.script.rtl)]), writer.script.height * title.size
    page.write(title.line(x1 - x0, 5), x0 + align * (x1 - x0), y0 + 0.9 * tall, ink, align=align)
    if chance.maybe(0.3):
        ornaments.rule(page, chance, x0, x1, y0 + 1.3 * tall, ink)
    paragraph(page, writer, (x0, y0 + 1.35 * tall + 5, x1, y1), ink)


def code(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    chance, (x0, _, x1, _) = writer.chance, box
    font = any_font(chance, chance.pick({"mono": 4, "text": 1}), writer.size)
    palette = [None, None]
    if chance.maybe(0.5):
        palette += [chance.against(page.colour_at(box)) for _ in range(3)]
    for y in rows(box, font.size, chance.uniform(1.15, 1.8)):
        left = x0 + min(chance.randrange(4) * 1.2 * font.size, (x1 - x0) / 4)
        pieces = pieces_of(_filled(writer, _CODE), font)
        pieces = [piece._replace(colour=chance.choice(palette)) for piece in pieces]
        page.write(typeset(_fitting(pieces, x1 - left)), left, y, ink)


def with_indices(text: str, font: Font) -> list[Piece]:
    """Words in which ^ starts a superscript and _ a subscript."""
    pieces = []
    for word in text.split():
        base, *index = re.split(r"([_^])", word, maxsplit=1)
        pieces.append(Piece(base, font, space_of(font)))
        if index:
            rise = font.size * (0.38 if index[0] == "^" else -0.18)
            pieces.append(Piece(index[1], font.resized(0.65 * font.size), rise=rise))
    return pieces


def formulas(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    font = any_font(writer.chance, "wide", max(writer.size, 12))
    for y in rows(box, font.size, writer.chance.uniform(1.5, 2.2)):
        text = " ".join(_filled(writer, _FORMULAS) for _ in range(writer.chance.randint(1, 3)))
        page.write(typeset(_fitting(with_indices(text, font), box[2] - box[0])), box[0], y, ink)


def letter_spaced(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    chance = writer.chance
    if writer.script.shaped:
        writer = Writer.of(chance, writer.size, SCRIPTS["english"])
    if writer.script.style == "text" and chance.maybe(0.7):
        writer = replace(writer, stock=[word.upper() for word in writer.stock if len(word) > 2])
    writer = replace(writer.resized(writer.size * chance.uniform(1, 1.5)), marks=0, figures=0)
    for y in rows(box, writer.size, chance.uniform(2.2, 3)):
        spaced = writer.with_font(tracking=chance.spread(0.2, 1.3), shaped=False)
        page.write(spaced.line(box[2] - box[0], chance.randint(1, 4)), box[0], y, ink)


def dot_matrix(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    chance, square = writer.chance, writer.script.square
    size = max(min(chance.spread(18, 60), (box[3] - box[1]) / 1.4), 16)
    writer = Writer.of(chance, size, SCRIPTS["chinese" if square else "english"])
    faces = ["DejaVuSansMono.ttf", "LiberationMono-Regular.ttf", "DejaVuSans.ttf"]
    face, dots = ("wqy-zenhei.ttc", 14) if square else (chance.choice(faces), chance.randint(9, 12))
    font = Font(face, writer.size, 2, 0.08, False, dots, chance.uniform(0.7, 1.1))
    stock = [word.upper() for word in writer.stock]
    writer = replace(writer, font=font, stock=stock, figures=0.4, marks=0.05)
    for y in rows(box, font.size, chance.uniform(1.2, 1.8)):
        page.write(writer.line(box[2] - box[0], chance.randint(2, 6)), box[0], y, ink)


def standing_columns(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    chance, (x0, y0, x1, y1) = writer.chance, box
    if not writer.script.square or y1 - y0 < 4 * writer.size:
        return paragraph(page, writer, box, ink)
    size = writer.size
    for x in np.arange(x1 - size / 2, x0 + size / 2, -size * chance.uniform(1.45, 2)):
        page.write(writer.column((y1 - y0) * chance.choice([1, 1, 1, 0.8, 0.5])), x, y0, ink)


def lone(page: Page, writer: Writer, box: Box, ink: Colour) -> None:
    """A page number or a single character, with nothing near it."""
    chance, (x0, y0, x1, y1) = writer.chance, box
    number = str(int(chance.spread(1, 400)))
    texts = [number, number, f"- {number} -", chance.choice("ABCDEGKMQRSXaegkx?§"), "iv"]
    strip = plain(chance.choice(texts), writer.font)
    if not writer.script.shaped and chance.maybe(0.3):
        strip = writer.set([Piece(chance.choice(writer.stock)[0], writer.font)])
    align = chance.choice([0, 0.5, 0.5, 1])
    page.write(strip, x0 + align * (x1 - x0), (y0 + y1 + writer.size / 2) / 2, ink, align=align)
