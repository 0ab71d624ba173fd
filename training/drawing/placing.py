"""The map from a level strip to its place on a page: moved, turned and bent."""

import cmath
import math

import cv2
import numpy as np

from training.drawing.strips import Box, Strip


def band(box: Box, radius: float = 0) -> np.ndarray:
    """Points along a box's top and back along its bottom, enough to follow a bend of `radius`."""
    x0, y0, x1, y1 = box
    if not radius:
        return np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], float)
    xs = np.linspace(x0, x1, 2 + int((x1 - x0) / abs(radius) / 0.15))
    return np.array([*((x, y0) for x in xs), *((x, y1) for x in xs[::-1])])


class Placing:
    """Puts the point of the baseline that is `align` of the way along it at x, y.

    There the line runs at `angle` degrees, anticlockwise. A positive `radius` bends it like the
    top of a circle, and a negative one like the bottom.
    """

    def __init__(
        self, strip: Strip, x: float, y: float, align: float, angle: float, radius: float
    ) -> None:
        self._anchor = complex(round(strip.pen[0] + align * strip.advance), strip.pen[1])
        self._target = complex(round(x), round(y))
        self._turn = cmath.rect(1, -math.radians(angle))
        self._radius, self._level = radius, not (angle or radius)
        outline = self.points(band((0, 0, *strip.cover.shape[::-1]), radius)).round(3)
        self.corner: list[int] = np.floor(outline.min(0)).astype(int).tolist()
        self._size = np.ceil(outline.max(0)).astype(int) - self.corner

    def points(self, points: np.ndarray) -> np.ndarray:
        """Where (N, 2) points of the strip lie on the page."""
        z = points.view(complex) - self._anchor
        if radius := self._radius:
            z = 1j * (radius - (radius - z.imag) * np.exp(1j * z.real / radius))
        return (z * self._turn + self._target).view(float)

    def moved(self, layer: np.ndarray, border: int = cv2.BORDER_CONSTANT) -> np.ndarray:
        """A layer of the strip as the tile of the page that starts at `corner`."""
        if self._level:
            return layer
        xs, ys = (
            start + 0.5 + np.arange(n) for start, n in zip(self.corner, self._size, strict=True)
        )
        z = ((xs + 1j * ys[:, None] - self._target) / self._turn).astype(np.complex64)
        along, down = z.real, z.imag
        if radius := self._radius:
            spoke = 1 + 1j * z / radius
            along, down = radius * np.angle(spoke), radius * (1 - np.abs(spoke))
        x, y = along + (self._anchor.real - 0.5), down + (self._anchor.imag - 0.5)
        return cv2.remap(layer, x, y, cv2.INTER_CUBIC, borderMode=border)
