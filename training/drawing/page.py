"""A picture that records the truth about the text drawn on it."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike

from training.drawing.chance import BLACK, WHITE, Colour, grey
from training.drawing.placing import Placing, band
from training.drawing.strips import Box, Strip, ink_box

LEAST_CONTRAST = 14  # in grey levels; a fainter line is marked to be ignored
LEAST_SIZE = 6


@dataclass
class Line:
    """A strip as it lies on a page."""

    strip: Strip
    polygon: np.ndarray
    words: list[np.ndarray]
    size: float
    contrast: float  # the fill's grey, less that of what touches it
    ignore: bool = False

    @property
    def box(self) -> Box:
        return (*self.polygon.min(0), *self.polygon.max(0))


class Page:
    """RGB `pixels`, the `cover` of the text's fill from 0 to 255, and `lines` in drawing order."""

    def __init__(self, width: int, height: int, paper: ArrayLike = WHITE) -> None:
        self.width, self.height = width, height
        self.pixels = np.empty((height, width, 3), np.uint8)
        self.pixels[:] = paper if np.ndim(paper) > 1 else np.tile(paper, (width, 1))
        self.cover = np.zeros((height, width), np.uint8)
        self.lines: list[Line] = []
        self.jpeg: bytes | None = None  # the file that `pixels` were decoded from, if any

    @property
    def mask(self) -> np.ndarray:
        return self.cover > 127

    def colour_at(self, box: Box) -> Colour:
        """The mean colour in a box."""
        x0, y0 = (int(min(max(v, 0), top - 1)) for v, top in zip(box, self.size, strict=False))
        window = self.pixels[y0 : max(int(box[3]), y0 + 1), x0 : max(int(box[2]), x0 + 1)]
        red, green, blue = map(round, cv2.mean(window)[:3])
        return red, green, blue

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    def _windows(self, shape: tuple[int, ...], x: int, y: int) -> tuple[Any, Any]:
        """Where a tile with its corner at x, y meets the page: in the page, and in the tile."""
        x0, y0 = max(x, 0), max(y, 0)
        x1, y1 = max(min(x + shape[1], self.width), x0), max(min(y + shape[0], self.height), y0)
        return np.s_[y0:y1, x0:x1], np.s_[y0 - y : y1 - y, x0 - x : x1 - x]

    def paint(self, cover: np.ndarray, colour: ArrayLike, x: int = 0, y: int = 0) -> None:
        """Blend in a colour, or an image of the cover's size. That is not text."""
        here, there = self._windows(cover.shape, x, y)
        share = cover[there] * np.float32(1 / 255)
        if not share.size:
            return
        if np.ndim(colour) > 1:
            source = colour[there]
        else:
            source = cv2.merge([np.full(share.shape, channel, np.uint8) for channel in colour])
        self.pixels[here] = cv2.blendLinear(source, self.pixels[here], share, 1 - share)

    def tint(self, cover: np.ndarray, colour: Colour, x: int = 0, y: int = 0) -> None:
        """Lay on a see-through ink, under which print stays dark."""
        here, there = self._windows(cover.shape, x, y)
        if cover[there].size:
            passed = [cv2.convertScaleAbs(cover[there], None, c / 255 - 1, 255) for c in colour]
            self.pixels[here] = cv2.multiply(self.pixels[here], cv2.merge(passed), scale=1 / 255)

    def panel(self, box: Box, colour: Colour, radius: float = 0) -> None:
        x0, y0, x1, y1 = map(round, box)
        if radius:
            cv2.fillPoly(self.pixels, [_rounded(box, radius)], colour, cv2.LINE_AA, 4)
        elif x1 > x0 and y1 > y0:
            cv2.rectangle(self.pixels, (x0, y0), (x1 - 1, y1 - 1), colour, -1)

    def frame(self, box: Box, colour: Colour, width: int = 1, radius: float = 0) -> None:
        smooth = cv2.LINE_AA if radius else cv2.LINE_8
        cv2.polylines(self.pixels, [_rounded(box, radius)], True, colour, width, smooth, 4)

    def stroke(self, points: ArrayLike, colour: Colour, width: float = 1) -> None:
        """A line through points, or with a width of 0 the polygon that they enclose."""
        fixed = [np.round(np.multiply(points, 16)).astype(np.int32)]
        if width:
            cv2.polylines(self.pixels, fixed, False, colour, math.ceil(width), cv2.LINE_AA, 4)
        else:
            cv2.fillPoly(self.pixels, fixed, colour, cv2.LINE_AA, 4)

    def write(
        self,
        strip: Strip,
        x: float,
        y: float,
        ink: ArrayLike = BLACK,
        *,
        align: float = 0,
        angle: float = 0,
        radius: float = 0,
        outline: tuple[Colour, float] | None = None,
        shadow: tuple[Colour, int, int, float] | None = None,
    ) -> Line:
        """Put a strip's baseline through x, y, as `Placing` describes.

        `ink` is a colour, or an image that is stretched over the strip. `outline` is a colour and
        a width, and `shadow` a colour, a step right, a step down and a blur.
        """
        placing = Placing(strip, x, y, align, angle - 90 * strip.standing, radius)
        if np.ndim(ink) > 1:
            ink = cv2.resize(ink, strip.cover.shape[::-1])
        elif strip.colours:
            ink = np.full((*strip.cover.shape, 3), ink, np.uint8)
            for start, stop, colour in strip.colours:
                ink[:, start:stop] = colour
        cover, (left, top) = placing.moved(strip.cover), placing.corner
        if np.ndim(ink) > 1:
            ink = placing.moved(ink, cv2.BORDER_REPLICATE)
        self._surround(cover, left, top, outline, shadow)
        here, there = self._windows(cover.shape, left, top)
        contrast = 0.0
        if cover[there].any():
            inked = (cover[there] > cover[there].max() // 2).view(np.uint8)
            fill = cv2.mean(ink[there], inked)[:3] if np.ndim(ink) > 1 else ink
            contrast = grey(fill) - grey(cv2.mean(self.pixels[here], inked)[:3])
        self.paint(cover, ink, left, top)
        np.maximum(self.cover[here], cover[there], out=self.cover[here])
        boxes = [ink_box(strip.cover), *(box for _, box in strip.words or ())]
        polygon, *words = (placing.points(band(box, radius)) for box in boxes)
        # Strokes that are far thinner than a pixel leave next to nothing in the mask.
        hairline = 255 * np.count_nonzero(cover > 127) < 0.3 * cover.sum()
        self.lines.append(Line(strip, polygon, words, strip.size, contrast, bool(hairline)))
        return self.lines[-1]

    def _surround(
        self, cover: np.ndarray, x: int, y: int, outline: tuple | None, shadow: tuple | None
    ) -> None:
        if not (outline or shadow):
            return
        pad = math.ceil((outline[1] if outline else 0) + (3 * shadow[3] if shadow else 0)) + 1
        cover, x, y = np.pad(cover, pad), x - pad, y - pad
        if outline:
            distance = cv2.distanceTransform((cover < 110).view(np.uint8), cv2.DIST_L2, 5)
            cover = np.maximum(cover, (255 * (outline[1] + 1 - distance).clip(0, 1)).astype("u1"))
        if shadow:
            colour, right, down, blur = shadow
            soft = cv2.GaussianBlur(cover, (0, 0), blur) if blur else cover
            self.paint(soft, colour, x + right, y + down)
        if outline:
            self.paint(cover, outline[0], x, y)

    def paste(self, other: "Page", matrix: np.ndarray) -> None:
        """Lay another page, with its text, over this one by a 3 x 3 perspective matrix."""

        def moved(points: np.ndarray) -> np.ndarray:
            return cv2.perspectiveTransform(points[None].astype(float), matrix)[0]

        corners = moved(band((0, 0, *other.size)))
        x, y = np.floor(corners.min(0)).clip(0, np.subtract(self.size, 1)).astype(int).tolist()
        size = (np.ceil(corners.max(0)).clip((x + 1, y + 1), self.size) - (x, y)).astype(int)
        # OpenCV counts from the middle of the first pixel, and polygons from its corner.
        local = shift(-x - 0.5, -y - 0.5) @ matrix @ shift(0.5, 0.5)
        layers = cv2.merge([other.pixels, other.cover])
        how = {"flags": cv2.INTER_CUBIC, "borderMode": cv2.BORDER_REPLICATE}
        layers = cv2.warpPerspective(layers, local, size.tolist(), **how)
        inside = cv2.warpPerspective(np.full_like(other.cover, 255), local, size.tolist())
        self.paint(inside, cv2.cvtColor(layers, cv2.COLOR_RGBA2RGB), x, y)
        here, _ = self._windows(inside.shape, x, y)
        np.copyto(self.cover[here], layers[..., 3], where=inside > 127)
        for line in other.lines:
            polygon, words = moved(line.polygon), [moved(word) for word in line.words]
            size = line.size * math.sqrt(_area(polygon) / max(_area(line.polygon), 1e-6))
            self.lines.append(Line(line.strip, polygon, words, size, line.contrast, line.ignore))

    def turned(self, degrees: float, ground: ArrayLike = WHITE, *, whole: bool = True) -> Self:
        """The page turned anticlockwise, on a ground that holds it `whole` or has its size."""
        turn = np.vstack([cv2.getRotationMatrix2D((0, 0), degrees, 1), (0, 0, 1)])
        width, height = np.abs(turn[:2, :2]) @ self.size if whole else self.size
        page = type(self)(round(width), round(height), ground)
        centred = turn @ shift(-self.width / 2, -self.height / 2)
        page.paste(self, shift(page.width / 2, page.height / 2) @ centred)
        return page

    def truth(self) -> list[dict[str, Any]]:
        """The lines that can be seen, in the form that is saved as JSON."""
        rows = []
        for line in self.lines:
            strip, seen = line.strip, self._seen(line.polygon)
            if not seen:
                continue
            unreadable = line.size < LEAST_SIZE or abs(line.contrast) < LEAST_CONTRAST
            row = self._entry(strip.text, line.polygon) | {
                "ignore": bool(line.ignore or unreadable or seen < 0.85),
                "dark": line.contrast < 0,
                "rtl": strip.rtl,
                "square": strip.square,
                "standing": strip.standing,
            }
            if strip.words:
                words = zip(strip.words, line.words, strict=True)
                row["words"] = [self._entry(text, at) for (text, _), at in words if self._seen(at)]
            rows.append(row)
        return rows

    def _seen(self, polygon: np.ndarray) -> float:
        """The share of a polygon that lies on the page."""
        if polygon.min() >= 0 and (polygon <= self.size).all():
            return 1
        hull, page = cv2.convexHull(np.float32(polygon)), np.float32(band((0, 0, *self.size)))
        return cv2.intersectConvexConvex(hull, page)[0] / max(_area(hull), 1e-6)

    def _entry(self, text: str, polygon: np.ndarray) -> dict[str, Any]:
        points = polygon.round(1).tolist()
        xs, ys = zip(*points, strict=True)
        start = [max(math.floor(min(xs)), 0), max(math.floor(min(ys)), 0)]
        end = [min(math.ceil(max(xs)), self.width), min(math.ceil(max(ys)), self.height)]
        return {"box": start + end, "polygon": points, "text": text}

    def save(self, folder: Path, name: str) -> None:
        """Write NAME into the folder's images/, boxes/ and masks/, which has the cover in grey."""
        image = self.jpeg or cv2.imencode(".png", cv2.cvtColor(self.pixels, cv2.COLOR_RGB2BGR))[1]
        mask = cv2.imencode(".png", self.cover)[1]
        files = {
            f"images/{name}.{'jpg' if self.jpeg else 'png'}": image,
            f"masks/{name}.png": mask,
            f"boxes/{name}.json": json.dumps(self.truth(), ensure_ascii=False).encode(),
        }
        for path, content in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)


def shift(x: float, y: float) -> np.ndarray:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)


def _area(polygon: np.ndarray) -> float:
    return cv2.contourArea(np.float32(polygon))


def _rounded(box: Box, radius: float) -> np.ndarray:
    """The outline of a box with round corners, in sixteenths of a pixel."""
    x0, y0, x1, y1 = map(round, box)
    radius = min(radius, (x1 - x0) / 2, (y1 - y0) / 2)
    centres = band((x0 + radius, y0 + radius, x1 - radius, y1 - radius))
    turns = (np.arange(4)[:, None] + np.linspace(2, 3, 8)) * np.pi / 2
    points = centres[:, None] + radius * np.stack([np.cos(turns), np.sin(turns)], -1)
    return np.round(16 * points.reshape(-1, 2)).astype(np.int32)
