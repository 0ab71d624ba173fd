"""What every step of the contrast method starts from, and how a step reads a plane."""

from typing import NamedTuple

from gputext.backends.columns import Picture, Plane
from gputext.backends.protocol import Backend, Images, Pyramids
from gputext.found import Mode
from gputext.layout.angles import DEGREE, tilt
from gputext.methods.contrast.model import Fitted
from gputext.tables import Array, Row, Whole, clamp
from gputext.trees import EVIDENCE

UNIT = 16  # of every value in a network: of evidence, this is odds of e to 1
# Lines are proposed at long odds, from which their evidence is counted.
EVEN = 3 * EVIDENCE  # so this is their evidence at even odds
USUAL_MAX_GAP = 1560  # the `max_gap` at which the trees were fitted


class Scene(NamedTuple):
    backend: Backend
    images: Images
    pyramids: Pyramids
    fitted: Fitted
    mode: Mode
    given: bool = False  # whether the caller gave the lines

    @property
    def cropped(self) -> bool:
        """Whether each image is known to show one line or one character."""
        return self.mode != "page"

    @property
    def lines_known(self) -> bool:
        """Whether each band is known to be one line, which is neither cut, joined nor dropped."""
        return self.cropped or self.given


def plane_of(picture: Row[Picture], level: Whole, channel: Whole) -> Whole:
    """The row of the plane that has a channel, at a level or else at the nearest finer one."""
    level = clamp(level, 1 if channel else 0, picture[Picture.levels] - 1)
    if level == 0:
        return picture[Picture.plane]
    return picture[Picture.plane] + 1 + (level - 1) * picture[Picture.channels] + channel


def pixel_of(pixels: Array, plane: Row[Plane], x: Whole, y: Whole) -> Whole:
    """Past its edge, a plane repeats its last pixel."""
    x, y = clamp(x, 0, plane[Plane.width] - 1), clamp(y, 0, plane[Plane.height] - 1)
    return Whole(pixels[plane[Plane.start] + y * plane[Plane.stride] + x])


def degrees_apart(angle: Whole, other: Whole) -> Whole:
    """Between two axes, from 0 to 90."""
    return abs(tilt(angle - other)) // DEGREE
