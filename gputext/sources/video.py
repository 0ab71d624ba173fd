"""A video's frames, by time, decoded by PyAV."""

import math
import re
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from typing import IO, Any, NamedTuple

import numpy as np

from gputext.errors import ImageError
from gputext.images.document import too_large
from gputext.sources.broken import until_broken
from gputext.sources.entry import Entry
from gputext.sources.timeline import Timeline
from gputext.support.extras import require

_SLACK = 1  # seconds by which a whole video may fall short of the length that it states
_OPTIONS = {
    "protocol_whitelist": "none",  # a playlist under a video's name must open no other address
    "merge_pmt_versions": "1",  # a joined clip goes on with the same stream, whatever its number
}
# How the files start of which FFmpeg reads only the first, if several are joined byte to byte.
_STARTS = {"flv": rb"FLV\x01.\0\0\0\x09", "asf": rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11\xa6\xd9"}
_TAIL = 1 << 22  # bytes, within which a file ends after its last packet
_YCGCO = 8  # the matrices of colour, as H.273 numbers them
_CONVERTIBLE = (0, 1, 2, 4, 5, 6, 7, 9)  # by FFmpeg's scaler
_FROM_YCGCO = np.array([[1, 1, 1], [-1, 1, -1], [1, 0, -1]], np.int16)


class Showing(NamedTuple):
    """A frame, and from when until when it is shown, in seconds from the first."""

    pixels: Callable[..., Any]  # gives them, `grey=` if asked, or else the damage as an error
    start: Fraction
    end: Fraction


def video_entries(file: IO[bytes], every: float, max_pixels: int) -> Iterator[Entry]:
    """What is on the screen at 0, `every`, 2 x `every`... seconds; or, for 0, each frame."""
    step, tick = Fraction(str(every)), Fraction(0)
    for pixels, start, end in showings(file, max_pixels):
        if not step:
            yield Entry(pixels, time=float(start))
        while step and tick < end:
            yield Entry(pixels, time=float(tick))
            tick += step


def opened(file: IO[bytes]) -> Any:
    return require("av", "video").open(_FailingOnce(file), "r", container_options=_OPTIONS)


class _FailingOnce:
    """A file that ends at its first error. At a second, PyAV would print the first's traceback."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._failed = file, False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)

    def read(self, count: int) -> bytes:
        try:
            return b"" if self._failed else self._file.read(count)
        except Exception:
            self._failed = True
            raise


def showings(file: IO[bytes], max_pixels: int) -> Iterator[Showing]:
    with opened(file) as container:
        stream = container.streams.best("video")
        if stream is None:
            raise ImageError("it holds no video")
        aspect = stream.sample_aspect_ratio or Fraction(1)
        if (pixels := math.prod(_squared(stream, aspect))) > max_pixels:
            raise too_large(pixels, max_pixels)
        for frame, start, end in _showings(container, stream, file):
            yield Showing(partial(_upright, frame, aspect), start, end)


def _showings(
    container: Any, stream: Any, file: IO[bytes]
) -> Iterator[tuple[Any, Fraction, Fraction]]:
    """Each frame, and from when until when it is shown, counted from the first."""
    usual, tick = 1 / Fraction(stream.guessed_rate or 25), stream.time_base
    timeline, held = Timeline(container), None
    with until_broken(_frames(container, stream, file)) as frames:
        for frame, stamp, duration in frames:
            clock = None if stamp is None else stamp * tick
            start, end = timeline.place(clock, duration * tick if duration else usual)
            if held:
                yield *held, start
            held = frame, start
        if held:
            yield *held, end


def _frames(container: Any, stream: Any, file: IO[bytes]) -> Iterator[tuple[Any, int | None, int]]:
    """Each frame, its time stamp and its duration. From damage to the next key frame it is None."""
    av = require("av", "video")
    reached = key_frame = position = 0
    sound_from = -math.inf  # a stamp, since frames come out later than their packets go in
    for packet in container.demux():  # the audio too, which may be what lasts longest
        position = max(position, packet.pos or 0)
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
            elif stamp >= sound_from:
                sound_from = -math.inf  # for the clock may yet jump back
            yield frame if stamp >= sound_from else None, frame.pts, frame.duration
    if (start := _STARTS.get(container.format.name)) and file.seekable():
        file.seek(position + 1)
        if re.search(start, file.read(_TAIL), re.DOTALL):
            raise ImageError("another video is joined on to its end: pass each as its own file")
    stated = (container.duration or 0) / av.time_base
    if reached < stated - _SLACK:
        raise EOFError(f"it ends after {float(reached):.1f} of {stated:.1f} seconds")


def _upright(frame: Any, aspect: Fraction, grey: bool = False) -> Any:
    """Pixels as a player shows it: with square pixels, and turned or mirrored as the file says."""
    from av.sidedata.sidedata import SideDataContainer

    if frame is None:
        return ImageError("the video is damaged here: fetch or encode it again")
    pixels = (_grey if grey else _rgb)(frame, *_squared(frame, aspect))
    # `frame.side_data` would tie the frame into a cycle, and keep its memory.
    if (matrix := SideDataContainer(frame).get("DISPLAYMATRIX")) is None:  # type: ignore[call-arg]
        return pixels
    (across, x_down, _), (y_across, down, _), _ = np.frombuffer(matrix, np.int32).reshape(3, 3)
    if abs(x_down) > abs(across):
        pixels, across, down = pixels.swapaxes(0, 1), y_across, x_down
    return pixels[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1]


def _squared(picture: Any, aspect: Fraction) -> tuple[int, int]:
    """The width and height of a stream or a frame, with the coarser axis stretched."""
    return round(picture.width * max(aspect, 1)), round(picture.height / min(aspect, 1))


def _grey(frame: Any, width: int, height: int) -> Any:
    """The brightness as it is coded, which for most video takes no conversion."""
    same = {"src_colorspace": "itu709", "dst_colorspace": "itu709"}
    luma = frame.reformat(width, height, "yuv420p", **same).planes[0]
    return np.frombuffer(luma, np.uint8).reshape(height, -1)[:, :width]


def _rgb(frame: Any, width: int, height: int) -> Any:
    convert = partial(frame.to_ndarray, width=width, height=height)
    if frame.colorspace in _CONVERTIBLE:
        return convert(format="rgb24")
    as_usual = partial(convert, src_colorspace="itu709", dst_colorspace="itu709")
    if frame.colorspace != _YCGCO:  # the others keep the brightness, and so the text
        return as_usual(format="rgb24")
    planes = as_usual(format="yuv444p", dst_color_range="JPEG").transpose(1, 2, 0)
    centred = planes - np.array([0, 128, 128], np.int16)
    return (centred @ _FROM_YCGCO).clip(0, 255).astype(np.uint8)
