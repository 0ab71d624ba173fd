"""A video written again with other pictures, and with its timing and sound as they were."""

import heapq
import operator
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import IO, Any, TypeAlias

import numpy as np

from gputext.errors import ImageError
from gputext.formats.atomic import replacing
from gputext.remote import urls
from gputext.sources.timeline import Timeline
from gputext.sources.video import opened, showings
from gputext.support.extras import require
from gputext.tables import Array
from gputext.video.frames import failing_as

Timed: TypeAlias = Iterator[tuple[Fraction, list[Any]]]  # packets, by the time of their making

CONTAINERS = {"mp4": "mp4", "m4v": "mp4", "mov": "mov", "mkv": "matroska"}

_H264 = {"crf": "18", "preset": "veryfast"}  # a quality at which no loss is seen
_TICK = Fraction(1, 90_000)  # seconds
_SAMPLE_RATE = 48_000
_BT709, _UNTAGGED, _LIMITED = 1, 2, 1  # FFmpeg's numbers for two matrices of colour, and a range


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
        # Players guess the matrix of an untagged video, and must guess the same for its copy.
        is_guessed = video.colorspace == _UNTAGGED and video.format and "yuv" in video.format.name
        stream.colorspace, stream.color_range = _UNTAGGED if is_guessed else _BT709, _LIMITED
        tracks = {each: _track_for(each, copy) for each in original.streams.audio}
        pictures = _pictures(av, for_pictures, stream, redraw, max_pixels)
        sound = _sound(original, tracks, (video.start_time or 0) * video.time_base)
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
        pixels = redraw(pixels, float(start))
        height, width, _ = pixels.shape
        pixels = np.pad(pixels, [(0, height % 2), (0, width % 2), (0, 0)], "edge")  # for 4:2:0
        if stamp < 0:
            stream.height, stream.width = pixels.shape[:2]
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels))
        colour = {"dst_colorspace": stream.colorspace, "dst_color_range": _LIMITED}
        frame = frame.reformat(stream.width, stream.height, "yuv420p", **colour)
        stamp = max(round(start / _TICK), stamp + 1)
        frame.pts, frame.time_base = stamp, _TICK
        durations[stamp] = max(round((end - start) / _TICK), 1)
        yield start, encoded(frame)
    yield start, encoded(None)


def _track_for(track: Any, copy: Any) -> Any:
    if track.name in copy.supported_codecs:
        return copy.add_stream_from_template(track)
    return copy.add_stream("aac", _SAMPLE_RATE, layout=f"{track.channels}c")


def _sound(original: Any, tracks: dict[Any, Any], origin: Fraction) -> Timed:
    """Counted from `origin`. A track is encoded again if its copy has another codec."""
    timelines = {track: Timeline(original, origin) for track in tracks}
    time = origin
    for packet in original.demux(*tracks) if tracks else ():
        track, tick = packet.stream, packet.time_base
        if packet.size:  # an empty one ends each track
            clock = None if packet.dts is None else packet.dts * tick
            time, _ = timelines[track].place(clock, (packet.duration or 0) * tick)
            packet.pts = packet.dts = round(time / tick)
        if (copy := tracks[track]).name != track.name:
            frames = packet.decode() + [None] * (not packet.size)
            yield time, [each for frame in frames for each in copy.encode(frame)]
        elif packet.size:
            packet.stream = copy
            yield time, [packet]
