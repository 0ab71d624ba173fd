"""A video written again with other pictures, and with its timing and sound as they were."""

import heapq
import math
import operator
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import IO, Any, TypeAlias

import numpy as np

from gputext.errors import ImageError
from gputext.extras import require
from gputext.formats.atomic import replacing
from gputext.remote import urls
from gputext.sources.video import LONGEST_GAP, opened, showings
from gputext.tables import Array
from gputext.video.frames import failing_as

Timed: TypeAlias = Iterator[tuple[Fraction, list[Any]]]  # packets, by the time of their making

CONTAINERS = {"mp4": "mp4", "m4v": "mp4", "mov": "mov", "mkv": "matroska"}

_H264 = {"crf": "18", "preset": "veryfast"}  # a quality at which no loss is seen
_TICK = Fraction(1, 90_000)  # seconds
_BT709, _LIMITED = 1, 1  # FFmpeg's numbers for a matrix of colour, and for a range
_COLOUR: dict[str, Any] = {"dst_colorspace": _BT709, "dst_color_range": _LIMITED}


def rewrite(
    source: str, path: str, redraw: Callable[[Array, float], Array], note: str, max_pixels: int
) -> None:
    """`redraw` gets each upright RGB frame and its time. Nothing else is copied but the sound."""
    av = require("av", "video")
    with (
        failing_as(source),
        urls.open_file(source) as for_pictures,
        urls.open_file(source) as for_sound,
        opened(for_sound) as original,
        replacing(path) as file,
        av.open(file, "w", CONTAINERS[path.rpartition(".")[2]]) as copy,
    ):
        copy.metadata["comment"] = note
        if (video := original.streams.best("video")) is None:
            raise ImageError("it holds no video")
        stream = copy.add_stream("libx264", video.guessed_rate, _H264, time_base=_TICK)
        stream.codec_context.time_base = _TICK
        stream.color_primaries, stream.color_trc = video.color_primaries, video.color_trc
        stream.colorspace, stream.color_range = _BT709, _LIMITED
        tracks = {each: copy.add_stream_from_template(each) for each in original.streams.audio}
        pictures = _pictures(av, for_pictures, stream, redraw, max_pixels)
        sound = _sound(av, original, tracks, (video.start_time or 0) * video.time_base)
        for _, packets in heapq.merge(pictures, sound, key=operator.itemgetter(0)):
            copy.mux(packets)


def note_of(path: str) -> str:
    av = require("av", "video")
    try:
        with open(path, "rb") as file, opened(file) as container:
            metadata = {key.lower(): text for key, text in container.metadata.items()}
            return metadata.get("comment", "")
    except av.FFmpegError:
        return ""


def _pictures(
    av: Any, file: IO[bytes], stream: Any, redraw: Callable[[Array, float], Array], max_pixels: int
) -> Timed:
    durations: dict[int, int] = {}  # of the frames within the encoder, which forgets them

    def encoded(frame: Any) -> list[Any]:
        for packet in (packets := stream.encode(frame)):
            packet.duration = durations.pop(packet.pts)
        return packets

    stamp, start = -1, Fraction(0)
    for decode, start, end in showings(file, max_pixels):
        if isinstance(pixels := decode(), ImageError):
            raise pixels
        if stamp < 0:
            stream.height, stream.width = size = pixels.shape[:2]
            stream.pix_fmt = "yuv444p" if math.gcd(*size) % 2 else "yuv420p"  # for even sides
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(redraw(pixels, float(start))))
        frame = frame.reformat(stream.width, stream.height, stream.pix_fmt, **_COLOUR)
        stamp = max(round(start / _TICK), stamp + 1)
        frame.pts, frame.time_base = stamp, _TICK
        durations[stamp] = max(round((end - start) / _TICK), 1)
        yield start, encoded(frame)
    yield start, encoded(None)


def _sound(av: Any, original: Any, tracks: dict[Any, Any], origin: Fraction) -> Timed:
    """Counted from the first frame. Where clips were joined, the later one follows on."""
    may_be_spliced = original.format.flags & av.format.Flags.ts_discont.value
    origins = {track: round(origin / track.time_base) for track in tracks}
    reached: dict[Any, tuple[int, int]] = {}  # each track's last stamp, and the end of that packet
    for packet in original.demux(*tracks) if tracks else ():
        if packet.dts is None:
            continue
        track = packet.stream
        if may_be_spliced and track in reached:
            last, end = reached[track]
            if not last < packet.dts - origins[track] < end + LONGEST_GAP / track.time_base:
                origins[track] = packet.dts - end
        packet.pts = packet.dts = stamp = packet.dts - origins[track]
        reached[track], packet.stream = (stamp, stamp + (packet.duration or 0)), tracks[track]
        yield stamp * track.time_base, [packet]
