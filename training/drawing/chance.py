"""Random numbers, colours and noise, all from one seed."""

import colorsys
import math
import random
from collections.abc import Mapping
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import ArrayLike

Colour = tuple[int, int, int]
BLACK, WHITE = (0, 0, 0), (255, 255, 255)
T = TypeVar("T")


def grey(colour: ArrayLike) -> float:
    return float(np.dot(colour, (0.299, 0.587, 0.114)))


def mixed(one: ArrayLike, other: ArrayLike, share: float) -> Colour:
    """The colour that lies `share` of the way from one to the other."""
    red, green, blue = (round(a + share * (b - a)) for a, b in zip(one, other, strict=True))
    return red, green, blue


class Chance(random.Random):
    """A seeded source of everything that varies between two drawings."""

    def maybe(self, probability: float) -> bool:
        return self.random() < probability

    def spread(self, least: float, most: float) -> float:
        """A number whose logarithm is uniform, as suits a size."""
        return math.exp(self.uniform(math.log(least), math.log(most)))

    def pick(self, weights: Mapping[T, float]) -> T:
        return self.choices(list(weights), list(weights.values()))[0]

    def colour(
        self, saturation: tuple[float, float] = (0, 1), value: tuple[float, float] = (0, 1)
    ) -> Colour:
        rgb = colorsys.hsv_to_rgb(self.random(), self.uniform(*saturation), self.uniform(*value))
        red, green, blue = (round(255 * channel) for channel in rgb)
        return red, green, blue

    def pale(self) -> Colour:
        return self.colour((0.03, 0.16), (0.93, 1))

    def dark(self) -> Colour:
        return self.colour((0.4, 0.9), (0.12, 0.4))

    def vivid(self) -> Colour:
        """A strong colour on which white can be read."""
        while grey(colour := self.colour((0.7, 1), (0.5, 0.95))) > 130:
            pass
        return colour

    def against(self, paper: ArrayLike, contrast: float = 80) -> Colour:
        """A colour whose grey differs from the paper's by `contrast`, which is 127 at most."""
        while True:
            colour = self.choice([BLACK, WHITE, self.colour(), self.colour((0.6, 1), (0.6, 1))])
            if abs(grey(colour) - grey(paper)) >= contrast:
                return colour

    def array(self) -> np.random.Generator:
        return np.random.default_rng(self.getrandbits(64))

    def field(self, shape: tuple[int, ...], grain: float = 1, along: float = 1) -> np.ndarray:
        """(H, W) Gaussian noise with blobs `grain` pixels high and `along` times as wide."""
        height, width = shape[:2]
        cells = math.ceil(height / grain), math.ceil(width / grain / along)
        coarse = self.array().standard_normal(cells, np.float32)
        return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
