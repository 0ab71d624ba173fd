"""Lines of text, set level on a strip of their own before they are put on a page."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from training.drawing.chance import Colour
from training.drawing.glyphs import Font, Tile, joined, tile

Box = tuple[float, float, float, float]
EDGE = 100  # the coverage, of 255, from which a pixel counts towards a band


class Piece(NamedTuple):
    """A word, or a part of one if no space comes before it."""

    text: str
    font: Font
    space: float = 0  # before it, in pixels
    rise: float = 0
    colour: Colour | None = None

    @property
    def advance(self) -> float:
        return self.space + tile(self.font, self.text).advance


@dataclass(frozen=True)
class Strip:
    """A line's coverage, and where its pen starts and its words lie within that."""

    cover: np.ndarray
    pen: tuple[float, float]
    advance: float
    text: str
    size: float
    words: list[tuple[str, Box]] | None
    colours: Sequence[tuple[int, int, Colour]] = ()  # spans of columns with an ink of their own
    rtl: bool = False
    square: bool = False
    standing: bool = False


def ink_box(cover: np.ndarray, x: float = 0, y: float = 0) -> Box:
    """The box around a tile's ink, if the tile's corner is at x, y."""
    left, top, width, height = cv2.boundingRect((cover >= min(EDGE, cover.max())).view(np.uint8))
    return x + left, y + top, x + left + width, y + top + height


def typeset(
    pieces: Sequence[Piece], *, rtl: bool = False, square: bool = False, spaced: bool = True
) -> Strip:
    """Set pieces side by side. A script that is not `spaced` gets no words."""
    pieces = [pieces[0]._replace(space=0), *pieces[1:]]
    width, pen, tiles = sum(piece.advance for piece in pieces), 0.0, []
    for piece in pieces:
        cover, x, y, advance = tile(piece.font, piece.text)
        start = width - pen - piece.advance if rtl else pen + piece.space
        tiles.append(Tile(cover, x + round(start), y - round(piece.rise), advance))
        pen += piece.advance
    whole = joined(tiles, width)
    words: list[tuple[str, Box]] = []
    colours = []
    for piece, (cover, x, y, _) in zip(pieces, tiles, strict=True):
        text, box = piece.text, ink_box(cover, x - whole.x, y - whole.y)
        if words and not piece.space:
            start, before = words.pop()
            text, box = start + text, (*map(min, before[:2], box), *map(max, before[2:], box[2:]))
        words.append((text, box))
        if piece.colour:
            colours.append((x - whole.x, x - whole.x + cover.shape[1], piece.colour))
    text, size = " ".join(text for text, _ in words), pieces[0].font.size
    origin = -whole.x, -whole.y
    return Strip(
        whole.cover, origin, width, text, size, words if spaced else None, colours, rtl, square
    )


def space_of(font: Font) -> float:
    """The width of a space, within what a reader takes for one."""
    return min(max(tile(font, " ").advance, 0.24 * font.size), (0.62 + font.tracking) * font.size)


def pieces_of(text: str, font: Font, colour: Colour | None = None) -> list[Piece]:
    return [Piece(word, font, space_of(font), colour=colour) for word in text.split()]


def width_of(text: str, font: Font) -> float:
    return sum(tile(font, word).advance for word in text.split()) + text.count(" ") * space_of(font)


def plain(text: str, font: Font) -> Strip:
    """Left-to-right words in one font."""
    return typeset(pieces_of(text, font))


def standing(text: str, font: Font, pitch: float = 1.05) -> Strip:
    """A column of upright characters, as a strip that is to be turned clockwise by a quarter."""
    font, tiles = replace(font, tracking=0), []
    for row, char in enumerate(text):
        cover, x, y, advance = tile(font, char)
        down = round((row * pitch + 0.88) * font.size)
        tiles.append(Tile(cover, x - round(advance / 2), y + down, 0))
    cover, x, y, advance = joined(tiles, len(text) * pitch * font.size)
    pen, cover = (-y, cover.shape[1] + x), np.ascontiguousarray(np.rot90(cover))
    return Strip(cover, pen, advance, text, font.size, None, square=True, standing=True)
