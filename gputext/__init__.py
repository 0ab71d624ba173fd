"""Find the text in images, on the GPU or the CPU, with no trained weights."""

from gputext.api import detect
from gputext.backends import backend_info
from gputext.boxes import Boxes
from gputext.errors import BackendUnavailable, Error, ImageError
from gputext.result import Result

__all__ = [
    "BackendUnavailable",
    "Boxes",
    "Error",
    "ImageError",
    "Result",
    "backend_info",
    "detect",
]
