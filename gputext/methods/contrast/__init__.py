"""The contrast method, which is the default. docs/contrast.md explains its stages."""

from gputext.methods.contrast.method import Contrast
from gputext.methods.contrast.verdicts import VERDICTS

__all__ = ["VERDICTS", "Contrast"]
