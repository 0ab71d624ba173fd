"""A picture that records the truth about the text drawn on it."""

import cmath
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFilter

from bench.cases.dice import Dice
from bench.cases.fonts import SCALE, Font
from training.drawing.chance import BLACK, WHITE, Colour

Placed = tuple[str, complex]  # a character, and the left end of its baseline as x + yj


class Canvas:
    """Float RGB `pixels`, the `mask` of glyphs, and `lines` of boxes in the order of drawing.

    A pixel is in the mask where glyphs cover at least half of it, and boxes are tight around the
    mask. `stored_as` says how `save` is to write the picture.
    """

    def __init__(self, width: int, height: int, paper: Colour = WHITE) -> None:
        self.width, self.height = width, height
        self.pixels = np.full((height, width, 3), paper, np.float32)
        self.mask = np.zeros((height, width), bool)
        self.lines: list[dict[str, Any]] = []
        self.stored_as("png")

    def stored_as(
        self,
        suffix: str,
        encode: Callable[[Image.Image], Image.Image] = Image.Image.copy,
        **options: Any,
    ) -> Self:
        self._suffix, self._encode, self._options = suffix, encode, options
        return self

    def save(self, stem: Path) -> Path:
        """Write the picture, and return its path, which is `stem` with the format's suffix."""
        path = stem.with_suffix(f".{self._suffix}")
        self._encode(self.image()).save(path, **self._options)
        return path

    def image(self) -> Image.Image:
        return Image.fromarray(self.pixels.round().clip(0, 255).astype(np.uint8))

    def ramp(self, degrees: float) -> np.ndarray:
        """An (H, W, 1) plane that rises from 0 to 1 in a direction; 90 is downwards."""
        y, x = np.indices((self.height, self.width), np.float32)
        along = x * math.cos(math.radians(degrees)) + y * math.sin(math.radians(degrees))
        return ((along - along.min()) / np.ptp(along))[..., None]

    def paint(self, cover: np.ndarray, colour: ArrayLike) -> None:
        """Blend in a colour, or an image, by an (H, W) or (H, W, 1) plane from 0 to 1."""
        cover = cover.reshape(self.mask.shape)
        where = np.nonzero(cover)
        target = np.broadcast_to(colour, self.pixels.shape)[where]
        self.pixels[where] += cover[where][:, None] * (target - self.pixels[where])

    def shape(
        self, kind: str, xy: ArrayLike, colour: ArrayLike, blur: float = 0, **sizes: float
    ) -> None:
        """Fill one of ImageDraw's shapes, with smooth edges."""
        large = Image.new("L", (self.width * SCALE, self.height * SCALE))
        scaled = {name: round(size * SCALE) for name, size in sizes.items()}
        getattr(ImageDraw.Draw(large), kind)((np.ravel(xy) * SCALE).tolist(), fill=255, **scaled)
        cover = large.reduce(SCALE).filter(ImageFilter.GaussianBlur(blur))
        self.paint(np.asarray(cover, np.float32) / 255, colour)

    def panel(self, box: Sequence[float], colour: Colour) -> None:
        x0, y0, x1, y1 = map(round, box)
        self.pixels[y0:y1, x0:x1] = colour

    def text(
        self,
        x: float,
        y: float,
        text: str,
        font: Font,
        ink: Colour = BLACK,
        *,
        align: float = 0,
        vertical: bool = False,
        angle: float = 0,
        outline: tuple[Colour, float] | None = None,
    ) -> None:
        """Draw a line on the baseline `y`; `align` is 0 for left, 0.5 for centre and 1 for right.

        `angle` turns it anticlockwise about the middle of the canvas.
        """
        pairs = itertools.pairwise(text)
        steps = (font.size * 1j if vertical else font.advance(*pair) for pair in pairs)
        pens = itertools.accumulate(steps, initial=complex(x - align * font.width(text), y))
        middle, turn = complex(self.width, self.height) / 2, cmath.rect(1, -math.radians(angle))
        placed = [
            (char, middle + (pen - middle) * turn) for char, pen in zip(text, pens, strict=True)
        ]
        if outline:
            colour, width = outline
            self.paint(self._cover(list(self._glyphs(placed, font, angle, width))), colour)
        glyphs = list(self._glyphs(placed, font, angle))
        cover = self._cover(glyphs)
        self.paint(cover, ink)
        self.mask |= cover >= 0.5
        self._record(text, [_ink_box(cover, *glyph) for glyph in glyphs])

    def paragraph(
        self,
        dice: Dice,
        font: Font,
        ink: Colour = BLACK,
        box: Sequence[float] | None = None,
        *,
        leading: float | None = None,
        angle: float = 0,
        **wording: Any,
    ) -> Self:
        """Fill a box, or the canvas within a margin, with random lines."""
        margin = dice.randint(20, 44)
        x0, y0, x1, y1 = box or (margin, margin, self.width - margin, self.height - 20)
        pitch = font.size * (leading or dice.uniform(1.35, 1.7))
        for y in np.arange(y0 + font.size, y1 - font.size / 4, pitch):
            self.text(x0, round(y), dice.line(font, x1 - x0, **wording), font, ink, angle=angle)
        return self

    def trimmed(self, margin: int) -> Self:
        """Cut the canvas down to its text and a margin."""
        x0, y0, x1, y1 = _hull([line["box"] for line in self.lines])
        x0, y0 = max(x0 - margin, 0), max(y0 - margin, 0)
        window = np.s_[y0 : y1 + margin, x0 : x1 + margin]
        self.pixels, self.mask = self.pixels[window], self.mask[window]
        self.height, self.width = self.mask.shape
        for line in self.lines:
            words = [word["box"] for word in line.get("words", [])]
            for box in (line["box"], *words, *line["chars"]):
                box[:] = np.subtract(box, (x0, y0, x0, y0)).tolist()
        return self

    def _glyphs(
        self, placed: list[Placed], font: Font, angle: float, outline: float = 0
    ) -> Iterator[tuple[tuple[slice, slice], np.ndarray]]:
        """Each character's window on the canvas, and the share of each pixel that it covers."""
        reach = math.ceil(1.3 * font.size + outline)
        for char, pen in placed:
            x0, y0 = max(int(pen.real) - reach // 2, 0), max(int(pen.imag) - reach, 0)
            x1 = min(int(pen.real) + reach, self.width)
            y1 = min(int(pen.imag) + reach // 2, self.height)
            tile = Image.new("L", ((x1 - x0) * SCALE, (y1 - y0) * SCALE))
            origin = round((pen.real - x0) * SCALE), round((pen.imag - y0) * SCALE)
            ImageDraw.Draw(tile).text(
                origin, char, 255, font.enlarged, "ls", stroke_width=outline * SCALE
            )
            tile = tile.rotate(angle, Image.Resampling.BILINEAR, center=origin).reduce(SCALE)
            yield np.s_[y0:y1, x0:x1], np.asarray(tile, np.float32) / 255

    def _cover(self, glyphs: list[tuple[tuple[slice, slice], np.ndarray]]) -> np.ndarray:
        cover = np.zeros(self.mask.shape, np.float32)
        for window, share in glyphs:
            cover[window] = np.minimum(cover[window] + share, 1)
        return cover

    def _record(self, text: str, boxes: list[list[int] | None]) -> None:
        chars = [box for box in boxes if box]
        line: dict[str, Any] = _entry(text, chars) | {"chars": chars}
        if max(text) < "\u3000":  # Chinese has no words
            line["words"], start = [], 0
            for word in text.split(" "):
                if inked := [box for box in boxes[start : start + len(word)] if box]:
                    line["words"].append(_entry(word, inked))
                start += len(word) + 1
        self.lines.append(line)


def _ink_box(cover: np.ndarray, window: tuple[slice, slice], share: np.ndarray) -> list[int] | None:
    """The box of the mask's pixels that owe a third or more of their ink to one glyph."""
    y, x = np.nonzero((cover[window] >= 0.5) & (3 * share >= cover[window]))
    if not len(x):
        return None
    y, x = y + window[0].start, x + window[1].start
    return [int(x.min()), int(y.min()), int(x.max()) + 1, int(y.max()) + 1]


def _hull(boxes: list[list[int]]) -> list[int]:
    x0, y0, x1, y1 = zip(*boxes, strict=True)
    return [min(x0), min(y0), max(x1), max(y1)]


def _entry(text: str, boxes: list[list[int]]) -> dict[str, Any]:
    return {"box": _hull(boxes), "text": text, "ignore": False}
