"""A result's ink, mask and boxes, drawn with Pillow alone."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from gputext.boxes import Boxes
from gputext.tables import Array, on_host

if TYPE_CHECKING:
    from gputext.result import Result

MASK, WORDS, LINES, CHARS = "#dc1e1e", "#005aff", "#009600", "#b4b4b4"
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

    def corners(self, boxes: Boxes) -> Array:
        """The first and last pixel of each box, as they are drawn."""
        xyxy = (on_host(boxes.xyxy) - (self.x0, self.y0) * 2) * self.zoom
        return np.hstack([np.floor(xyxy[:, :2]), np.ceil(xyxy[:, 2:]) - 1]).astype(int)


def portrait(result: "Result", view: View, pixels: Array | None = None) -> Image.Image:
    """The boxes around the ink; or, given the image's `pixels`, around the mask over them."""
    ink = result._on_host("ink") if pixels is None else None
    mask = result._on_host("mask") if ink is None else None
    if pixels is not None:
        picture = view.picture(pixels).point(lambda value: value // 3 + 170).convert("RGB")
    elif ink is not None:
        picture = view.picture(ink).convert("RGB")
    else:
        picture = Image.new("RGB", view.size, "white")
    if mask is not None:
        picture.paste("black" if pixels is None else MASK, mask=view.picture(mask * np.uint8(255)))
    draw = ImageDraw.Draw(picture)
    if pixels is None and ink is None and mask is None:
        for corners in view.corners(result.chars).tolist():
            draw.rectangle(corners, CHARS)
    pen = 1 + max(view.size) // 1500
    lines = view.corners(result.lines)
    heights = (lines[:, 2:] - lines[:, :2]).min(axis=1)
    words = view.zoom >= 1 or 2 * (heights >= _ROOM_FOR_WORDS).sum() > len(heights)
    levels = [(result.words, WORDS, pen)] if words else []
    for boxes, colour, gap in [*levels, (result.lines, LINES, 3 * pen if words else pen)]:
        for corners in (view.corners(boxes) + np.array([-gap, -gap, gap, gap])).tolist():
            draw.rectangle(corners, None, colour, pen)
    return picture
