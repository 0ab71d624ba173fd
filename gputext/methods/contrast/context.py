"""What every step of the contrast method starts from."""

from typing import NamedTuple

from gputext.backends.protocol import Backend, Images, Pyramids
from gputext.backends.trees import LOGIT
from gputext.found import Mode
from gputext.methods.contrast.model import Fitted

UNIT = 16  # of every value in a network: a logit of 1, which is odds of e to 1
# Lines are proposed at long odds, and their logits are offset so that those are 0.
EVEN = 3 * LOGIT  # so this is even odds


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
