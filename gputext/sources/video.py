"""A video's frames, by time, decoded by PyAV."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from typing import IO, Any

import numpy as np

from gputext.errors import ImageError
from gputext.extras import require
from gputext.images.document import too_large
from gputext.sources.entry import Entry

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
    origin = shown = fault = None
    start = end = Fraction(0)
    try:
        for frame, stamp, duration in _frames(av, container, stream):
            time = end if stamp is None else stamp * stream.time_base
            if origin is None:
                origin = time
            else:
                yield shown, start - origin, time - origin
            shown, start = frame, time
            end = time + (duration * stream.time_base if duration else usual)
    except Exception as error:  # the frame in hand is still good
        fault = error
    if origin is not None:
        yield shown, start - origin, end - origin
    if fault:
        raise fault


def _frames(av: Any, container: Any, stream: Any) -> Iterator[tuple[Any, int | None, int]]:
    """Each frame, its time stamp and its duration. From damage to the next key frame it is None."""
    reached = key_frame = 0
    sound_from = -math.inf  # a stamp, since frames come out later than their packets go in
    for packet in container.demux():  # the audio too, which may be what lasts longest
        if packet.pts is not None:
            reached = max(reached, (packet.pts + (packet.duration or 0)) * packet.time_base)
        if packet.stream is not stream:
            continue
        if packet.is_keyframe:
            key_frame = packet.pts or 0
            sound_from = key_frame if sound_from == math.inf else sound_from
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            frames, sound_from = [], math.inf
            yield None, packet.dts, packet.duration
        for frame in frames:
            stamp = frame.pts or 0
            if frame.is_corrupt:
                sound_from = key_frame if key_frame > stamp else math.inf
            yield frame if stamp >= sound_from else None, frame.pts, frame.duration
    stated = (container.duration or 0) / av.time_base
    if reached < stated - _SLACK:
        raise EOFError(f"it ends after {float(reached):.1f} of {stated:.1f} seconds")


def _upright(frame: Any) -> Any:
    if frame is None:
        return ImageError("the video is damaged here: fetch or encode it again")
    return np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90))
