"""A result's ink, mask and boxes, drawn with Pillow alone."""

import io
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from gputext.results.boxes import Boxes, bands_of
from gputext.results.geometry import grouped
from gputext.tables import Array, on_host

if TYPE_CHECKING:
    from gputext.results.result import Result

MASK, WORDS, LINES, CHARS = "#dc1e1e", "#005aff", "#009600", "#b4b4b4"
_SHOWN = 900, 700  # the most pixels that a result takes in a notebook, across and down
_ROOM_FOR_WORDS = 14  # in lines shrunk to fewer pixels, the words' boxes would hide the ink


class View(NamedTuple):
    """A box of the input, and the size at which it is drawn."""

    x0: int
    y0: int
    x1: int
    y1: int
    zoom: float = 1

    @classmethod
    def whole(cls, result: "Result") -> "View":
        return cls(0, 0, result.shape[1], result.shape[0])

    def within(self, width: float, height: float, most: float = 1) -> "View":
        zoom = min(width / (self.x1 - self.x0), height / (self.y1 - self.y0), most)
        return self._replace(zoom=zoom)

    @property
    def size(self) -> tuple[int, int]:
        width, height = (self.x1 - self.x0) * self.zoom, (self.y1 - self.y0) * self.zoom
        return max(round(width), 1), max(round(height), 1)

    def picture(self, pixels: Array) -> Image.Image:
        inside = Image.fromarray(pixels[self.y0 : self.y1, self.x0 : self.x1])
        return inside.resize(self.size, Image.Resampling.BOX)

    def outlines(self, boxes: Boxes, gap: float) -> list[list[float]]:
        """Each box's polygon as it is drawn: through the pixels that lie `gap` outside it."""
        points, row = bands_of(boxes).grown((gap - 0.5) / self.zoom).outlines()
        pixels = np.floor((points - (self.x0, self.y0)) * self.zoom)
        return [pixels[own].ravel().tolist() for own in grouped(row, len(boxes))]


def png_of(result: "Result") -> bytes:
    """What a notebook shows."""
    portrait(result, View.whole(result).within(*_SHOWN)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def portrait(result: "Result", view: View, pixels: Array | None = None) -> Image.Image:
    """The polygons around the ink; or, given the image's `pixels`, around the mask over them."""
    draw = ImageDraw.Draw(picture := _ground(result, view, pixels))
    pen = 1 + max(view.size) // 1500
    heights = bands_of(result.lines).height * view.zoom
    words = view.zoom >= 1 or 2 * (heights >= _ROOM_FOR_WORDS).sum() > len(heights)
    words = words and not result.quick
    levels = [(result.words, WORDS, 0)] if words else []
    for boxes, colour, gap in [*levels, (result.lines, LINES, 2 * pen if words else 0)]:
        for outline in view.outlines(boxes, gap + (pen + 1) // 2):
            draw.line(outline + outline[:2], colour, pen)
    return picture


def _ground(result: "Result", view: View, pixels: Array | None) -> Image.Image:
    """The best picture of the text that the result has kept."""
    if pixels is not None:
        picture = view.picture(pixels).point(lambda value: value // 3 + 170).convert("RGB")
    elif "ink" in result.kept:
        return view.picture(on_host(result.ink())).convert("RGB")
    else:
        picture = Image.new("RGB", view.size, "white")
    if "mask" in result.kept:
        mask = view.picture(on_host(result.mask) * np.uint8(255))
        picture.paste("black" if pixels is None else MASK, mask=mask)
    elif pixels is None:
        draw = ImageDraw.Draw(picture)
        for outline in view.outlines(getattr(result, result.levels[-1]), 0):
            draw.polygon(outline, CHARS)
    return picture
