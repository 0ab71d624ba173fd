"""A picture that records the truth about the text drawn on it."""

import cmath
import math
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFilter

from bench.cases.dice import SCALE, Dice
from training.drawing.chance import BLACK, WHITE, Colour
from training.drawing.glyphs import Font
from training.drawing.page import Page
from training.drawing.strips import Piece, space_of, standing, typeset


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
        chinese = max(text) >= "\u3000"
        words = re.findall(r"( *)(\S+)", text)
        pieces = [Piece(word, font, len(gap) * space_of(font)) for gap, word in words]
        strip = standing(text, font, 1) if vertical else typeset(pieces, spaced=not chinese)
        pen = complex(x + font.size / 2, y - font.size) if vertical else complex(x, y)
        middle = complex(self.width, self.height) / 2
        pen = middle + (pen - middle) * cmath.rect(1, -math.radians(angle))
        sheet, edge = Page(self.width, self.height, BLACK), outline and (WHITE, outline[1])
        sheet.write(strip, pen.real, pen.imag, WHITE, align=align, angle=angle, outline=edge)
        if outline:
            self.paint(sheet.pixels[..., 0] / np.float32(255), outline[0])
        self.paint(sheet.cover / np.float32(255), ink)
        self.record(sheet)

    def record(self, page: Page) -> None:
        """Add a page's text to the truth."""
        self.mask |= page.mask
        for row in page.truth():
            self.lines.append(_tight(row, page.mask))
            if "words" in row:
                self.lines[-1]["words"] = [_tight(word, page.mask) for word in row["words"]]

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
            for box in (line["box"], *words):
                box[:] = np.subtract(box, (x0, y0, x0, y0)).tolist()
        return self


def _hull(boxes: list[list[int]]) -> list[int]:
    x0, y0, x1, y1 = zip(*boxes, strict=True)
    return [min(x0), min(y0), max(x1), max(y1)]


def _tight(row: dict[str, Any], mask: np.ndarray) -> dict[str, Any]:
    x0, y0, x1, y1 = row["box"]
    inside = np.zeros((y1 - y0, x1 - x0), np.uint8)
    cv2.fillPoly(
        inside, [np.int32(16 * np.subtract(row["polygon"], (x0 + 0.5, y0 + 0.5)))], 1, 8, 4
    )
    x, y, width, height = cv2.boundingRect(inside & mask[y0:y1, x0:x1])
    box = [x0 + x, y0 + y, x0 + x + width, y0 + y + height] if width else row["box"]
    return {"box": box, "text": row["text"], "ignore": False}
