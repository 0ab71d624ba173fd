"""What every step of the contrast method starts from, and how a step reads a plane."""

from typing import NamedTuple

from gputext.backends.columns import Picture, Plane
from gputext.backends.protocol import Backend, Images, Pyramids
from gputext.backends.trees import LOGIT
from gputext.found import Mode
from gputext.layout.angles import DEGREE, tilt
from gputext.methods.contrast.model import Fitted
from gputext.tables import Array, Int, Row, clamp

UNIT = 16  # of every value in a network: a logit of 1, which is odds of e to 1
# Lines are proposed at long odds, and their logits are offset so that those are 0.
EVEN = 3 * LOGIT  # so this is even odds
USUAL_MAX_GAP = 1560  # the `max_gap` at which the trees were fitted


class Context(NamedTuple):
    """A loaded batch, the model on its backend, and what the caller said of the images."""

    backend: Backend
    images: Images
    pyramids: Pyramids
    fitted: Fitted
    mode: Mode
    given: bool = False  # whether the caller gave the lines
    explain: bool = False  # whether the caller asked why

    @property
    def cropped(self) -> bool:
        """Whether each image is known to show one line or one character."""
        return self.mode != "page"

    @property
    def lines_known(self) -> bool:
        """Whether each band is known to be one line, which is neither cut, joined nor dropped."""
        return self.cropped or self.given


def plane_of(picture: Row[Picture], level: Int, channel: Int) -> Int:
    """The row of the plane that has a channel, at a level or else at the nearest finer one."""
    level = clamp(level, 1 if channel else 0, picture[Picture.levels] - 1)
    if level == 0:
        return picture[Picture.plane]
    return picture[Picture.plane] + 1 + (level - 1) * picture[Picture.channels] + channel


def pixel_of(pixels: Array, plane: Row[Plane], x: Int, y: Int) -> Int:
    """A plane's value at a pixel. Past its edge, the last pixel is repeated."""
    x, y = clamp(x, 0, plane[Plane.width] - 1), clamp(y, 0, plane[Plane.height] - 1)
    return Int(pixels[plane[Plane.start] + y * plane[Plane.stride] + x])


def degrees_apart(angle: Int, other: Int) -> Int:
    """The angle between two axes, from 0 to 90."""
    return abs(tilt(angle - other)) // DEGREE
