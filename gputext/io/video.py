"""A video's frames, by time, decoded by PyAV."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from typing import IO, Any

import numpy as np

from gputext.errors import ImageError
from gputext.extras import require
from gputext.io.document import too_large
from gputext.io.entry import Entry

_SLACK = 1  # seconds by which a whole video may fall short of the length that it states


def video_entries(file: IO[bytes], every: float, max_pixels: int) -> Iterator[Entry]:
    """What is on the screen at 0, `every`, 2 x `every`... seconds; or, for 0, each frame."""
    av = require("av", "video")
    step, tick = Fraction(str(every)), Fraction(0)
    # A playlist under a video's name must not make FFmpeg open other files or addresses.
    with av.open(file, "r", container_options={"protocol_whitelist": "none"}) as container:
        stream = container.streams.best("video")
        if stream is None:
            raise ImageError("it holds no video")
        if (pixels := stream.width * stream.height) > max_pixels:
            raise too_large(pixels, max_pixels)
        for frame, start, end in _showings(av, container, stream):
            if not step:
                yield Entry(partial(_upright, frame), time=float(start))
            while step and tick < end:
                yield Entry(partial(_upright, frame), time=float(tick))
                tick += step


def _showings(av: Any, container: Any, stream: Any) -> Iterator[tuple[Any, Fraction, Fraction]]:
    """Each frame, and from when until when it is shown, counted from the first."""
    usual = 1 / Fraction(stream.guessed_rate or 25)
    origin = shown = None
    start = end = Fraction(0)
    fault = None
    try:
        for frame, sound in _frames(av, container, stream):
            time = end if frame.pts is None else frame.pts * stream.time_base
            if origin is None:
                origin = time
            else:
                yield shown, start - origin, time - origin
            shown, start = frame if sound else None, time
            end = time + (frame.duration * stream.time_base if frame.duration else usual)
    except Exception as error:  # the frame in hand is still good
        fault = error
    if origin is not None:
        yield shown, start - origin, end - origin
    if fault:
        raise fault


def _frames(av: Any, container: Any, stream: Any) -> Iterator[tuple[Any, bool]]:
    """Each frame, and whether it is sound. Damage spoils all up to the next key frame."""
    sound, reached = True, 0
    for packet in container.demux():  # the audio too, which may be what lasts longest
        if packet.pts is not None:
            reached = max(reached, (packet.pts + (packet.duration or 0)) * packet.time_base)
        if packet.stream is not stream:
            continue
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            frames, sound = [], False
        for frame in frames:
            sound = (sound or frame.key_frame) and not frame.is_corrupt
            yield frame, sound
    stated = (container.duration or 0) / av.time_base
    if reached < stated - _SLACK:
        raise EOFError(f"it ends after {float(reached):.1f} of {stated:.1f} seconds")


def _upright(frame: Any) -> Any:
    if frame is None:
        return ImageError("the video is damaged here: fetch or encode it again")
    return np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90))
