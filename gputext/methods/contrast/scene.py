"""What every step of the contrast method starts from, and how a step reads a plane."""

from typing import NamedTuple

import numpy as np

from gputext.backends.columns import Picture, Plane
from gputext.backends.protocol import Backend, Images, Pyramids
from gputext.found import Mode
from gputext.layout.angles import DEGREE, tilt
from gputext.layout.bands import PIXEL_BITS
from gputext.methods.contrast.model import Fitted
from gputext.tables import HUGE, Array, Row, Whole, clamp
from gputext.trees import EVIDENCE

# Letters, chains and tracks go on at long odds, from which their evidence is counted.
EVEN = 3 * EVIDENCE  # so this is their evidence at even odds
SURE = EVEN + 3 * EVIDENCE // 2
USUAL_MAX_GAP = 1560  # the `max_gap` at which the trees were fitted


class Scene(NamedTuple):
    backend: Backend
    images: Images
    pyramids: Pyramids
    fitted: Fitted
    mode: Mode

    @property
    def cropped(self) -> int:
        """1 if each image is known to show one line or one character."""
        return int(self.mode != "page")

    @property
    def least_evidence(self) -> int:
        """What a candidate needs to go on. In a crop all do, since one of them is the text."""
        return -HUGE if self.cropped else 0


def plane_of(picture: Row, level: Whole, channel: Whole) -> Whole:
    """The plane nearest to a level that has a channel."""
    level = clamp(level, 1 if channel else 0, picture[Picture.levels] - 1)
    if level == 0:
        return picture[Picture.plane]
    return picture[Picture.plane] + 1 + (level - 1) * picture[Picture.channels] + channel


def pixel_at(pixels: Array, plane: Row, x: Whole, y: Whole) -> Whole:
    """The plane's nearest pixel to a place in the input."""
    shift = PIXEL_BITS + plane[Plane.level]
    column = clamp(x >> shift, 0, plane[Plane.width] - 1)
    row = clamp(y >> shift, 0, plane[Plane.height] - 1)
    return np.int64(pixels[plane[Plane.start] + row * plane[Plane.stride] + column])


def degrees_apart(angle: Whole, other: Whole) -> Whole:
    """Between two axes, from 0 to 90."""
    return abs(tilt(angle - other)) // DEGREE
