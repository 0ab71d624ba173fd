"""What an engine is given, and what it gives back."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from PIL import Image

from gputext.tables import Array


class Crop(NamedTuple):
    """A level line. Where its words are known, each has a row: left, right, number of glyphs."""

    pixels: Array
    words: Array = np.empty((0, 3))

    def columns(self, left: int, right: int) -> "Crop":
        """The part between two columns, with the words whose middle lies in it."""
        middles = self.words[:, :2].mean(axis=1)
        words = self.words[(left <= middles) & (middles < right)]
        return Crop(self.pixels[:, left:right], words - (left, left, 0))

    def scaled(self, height: int) -> Image.Image:
        width = max(round(self.pixels.shape[1] * height / len(self.pixels)), 1)
        return Image.fromarray(self.pixels).resize((width, height), Image.Resampling.BICUBIC)


class Reading(NamedTuple):
    """If the engine tells them, each character but for spaces has a row: its x, its confidence."""

    text: str
    confidence: float
    chars: Array | None = None

    def placed(self, left: float, scale: float = 1) -> "Reading":
        """The same in a crop that is `scale` times as large, and in which this starts at `left`."""
        if self.chars is None:
            return self
        return self._replace(chars=self.chars * (scale, 1) + (left, 0))


def joined(parts: Sequence[Reading]) -> Reading:
    """The parts of one line with spaces between them. With no text, the confidence is 0."""
    if not (read := [part for part in parts if part.text]):
        return Reading("", 0.0)
    chars = [part.chars for part in read if part.chars is not None]
    return Reading(
        " ".join(part.text for part in read),
        fmean(part.confidence for part in parts),
        np.vstack(chars) if len(chars) == len(read) else None,
    )
