"""Every frame of a video, with errors that name it."""

import contextlib
import logging
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from gputext.errors import ImageError, OptionError
from gputext.images.reading import MAX_PIXELS, name_of, naming
from gputext.remote import urls
from gputext.sources.video import showings
from gputext.support.extras import require
from gputext.tables import Array

logger = logging.getLogger(__name__)

_SAMPLED_ROWS, _AVERAGED = 90, 8  # for a thumbnail, which motion changes little
_CUT = 10  # grey levels by which a new shot changes the picture more than its motion did


class Frame(NamedTuple):
    grey: Array
    rgb: Callable[[], Array]
    start: float
    end: float
    is_cut: bool  # whether it opens a shot


def grey_frames(location: Any, window: tuple[slice, slice]) -> Iterator[Frame]:
    """A window of each frame. Damaged frames are left out, with a warning."""
    before, motion, damaged = np.empty(0, np.int16), 0.0, 0
    with failing_as(location), urls.open_file(location) as file:
        for pixels, start, end in showings(file, MAX_PIXELS):
            if isinstance(grey := pixels(grey=True), ImageError):
                damaged += 1
                continue
            step = max(len(grey) // _SAMPLED_ROWS, 1)
            small = np.array(Image.fromarray(grey[::step, ::step]).reduce(_AVERAGED), np.int16)
            is_new = before.shape != small.shape
            change = 0.0 if is_new else abs(small - before).mean()
            if not (seen := grey[window]).size:
                raise OptionError(f"region lies outside the frame of {grey.shape[1]} x {len(grey)}")
            rgb = partial(_within, pixels, window)
            yield Frame(seen, rgb, float(start), float(end), is_new or change > motion + _CUT)
            before, motion = small, change
    if damaged:
        logger.warning("%s: %d damaged frames were left out", name_of(location), damaged)


def _within(pixels: Callable[[], Array], window: tuple[slice, slice]) -> Array:
    return pixels()[window]


@contextlib.contextmanager
def failing_as(location: Any) -> Iterator[None]:
    av = require("av", "video")
    with naming(name_of(location)):
        try:
            yield
        except (av.InvalidDataError, EOFError) as error:
            raise ImageError(f"it is truncated or damaged ({error}): fetch it again") from None
        except av.FFmpegError as error:
            raise ImageError(f"FFmpeg cannot go on with it: {error}") from None
