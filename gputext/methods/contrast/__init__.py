"""The contrast method, which is the default. docs/contrast.md explains its steps."""

from gputext.methods.contrast.method import Contrast

__all__ = ["Contrast"]
