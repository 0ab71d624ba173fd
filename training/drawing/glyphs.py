"""Words as tiles of glyph coverage."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageFont

from training.drawing.fonts import characters, path_of

FALLBACK = "DejaVuSans.ttf"


@dataclass(frozen=True)
class Font:
    """A face at a size, and how it is printed."""

    face: str
    size: int  # of the em, in pixels
    scale: int = 1  # glyphs are drawn this much larger and averaged down, which undoes hinting
    tracking: float = 0  # extra space after each character, in ems
    shaped: bool = True  # words are laid out whole, with joins and kerning, but no tracking
    dots: int = 0  # for dot-matrix print, the number of dots to the em
    dot_width: float = 0.8  # as a share of the dots' pitch
    stretch: float = 1

    def resized(self, size: float) -> "Font":
        return replace(self, size=max(round(size), 6))


class Tile(NamedTuple):
    """Coverage from 0 to 255, its top left corner from the pen, and the pen's advance."""

    cover: np.ndarray
    x: int
    y: int
    advance: float


@lru_cache(48)
def _load(face: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path_of(face), size, layout_engine=ImageFont.Layout.RAQM)


@lru_cache(4096)
def _rendered(face: str, size: int, text: str, mode: str = "L") -> Tile:
    font = _load(face if characters(face).issuperset(text) else FALLBACK, size)
    core, (x, y) = font.getmask2(text, mode, anchor="ls")
    cover = np.asarray(Image.Image()._new(core)) if all(core.size) else np.zeros((1, 1), np.uint8)
    return Tile(cover, x, y, font.getlength(text, mode))


def _dotted(font: Font, char: str) -> Tile:
    coarse = _rendered(font.face, font.dots, char, "1")
    pitch = font.size * font.scale / font.dots
    dot = np.zeros((12, 12), np.uint8)
    cv2.circle(dot, (88, 88), round(96 * font.dot_width), 255, -1, cv2.LINE_AA, 4)
    size = [round(side * pitch) for side in coarse.cover.shape[::-1]]
    cover = cv2.resize(np.kron(coarse.cover > 0, dot), size, interpolation=cv2.INTER_AREA)
    return Tile(cover, round(coarse.x * pitch), round(coarse.y * pitch), coarse.advance * pitch)


def joined(tiles: list[Tile], advance: float) -> Tile:
    """One tile from several, whose corners are all given from the same pen."""
    left, top = min(tile.x for tile in tiles), min(tile.y for tile in tiles)
    right = max(tile.x + tile.cover.shape[1] for tile in tiles)
    bottom = max(tile.y + tile.cover.shape[0] for tile in tiles)
    cover = np.zeros((bottom - top, right - left), np.uint8)
    for part, x, y, _ in tiles:
        window = cover[y - top : y - top + part.shape[0], x - left : x - left + part.shape[1]]
        np.maximum(window, part, out=window)
    return Tile(cover, left, top, advance)


def _spelt(font: Font, text: str) -> Tile:
    tiles, pen, em = [], 0.0, font.size * font.scale
    for char in text:
        cover, x, y, advance = _dotted(font, char) if font.dots else _rendered(font.face, em, char)
        tiles.append(Tile(cover, x + round(pen), y, advance))
        pen += advance + font.tracking * em
    return joined(tiles, pen)


@lru_cache(1024)
def tile(font: Font, text: str) -> Tile:
    """A word's glyphs. What the face lacks is drawn in FALLBACK."""
    scale = font.scale
    large = _rendered(font.face, font.size * scale, text) if font.shaped else _spelt(font, text)
    if scale == 1 and font.stretch == 1:
        return large
    (x, left), (y, top) = divmod(large.x, scale), divmod(large.y, scale)
    height, width = large.cover.shape
    bottom, right = -(top + height) % scale, -(left + width) % scale
    cover = cv2.copyMakeBorder(large.cover, top, bottom, left, right, cv2.BORDER_CONSTANT)
    size = max(round(cover.shape[1] * font.stretch / scale), 1), cover.shape[0] // scale
    cover = cv2.resize(cover, size, interpolation=cv2.INTER_AREA)
    return Tile(cover, round(x * font.stretch), y, large.advance * font.stretch / scale)
