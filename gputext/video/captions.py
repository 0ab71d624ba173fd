"""Cues as SRT or WebVTT, which FFmpeg writes."""

import html
import re
from collections.abc import Iterable
from fractions import Fraction

from gputext.formats.atomic import replacing
from gputext.support.extras import require
from gputext.video.cues import Cue

FORMATS = {".srt": ("srt", "subrip"), ".vtt": ("webvtt", "webvtt")}  # a container and a codec

_TICK = Fraction(1, 1000)  # seconds
# SRT has no escapes. An unseen character keeps a player from taking text for a tag or a time.
_MARKUP = re.compile(r"<(?=[\w/>]| +[A-Za-z])|\{(?=\\|\w:)|--(?=>)")


def write_cues(cues: Iterable[Cue], path: str) -> tuple[int, int]:
    """Gives how many were written, and how many were left out as they have no text."""
    av, (container, codec) = require("av", "video"), FORMATS[path[-4:].lower()]
    written = unread = 0
    with replacing(path) as file, av.open(file, "w", container) as captions:
        stream = captions.add_mux_stream(codec)
        stream.time_base = _TICK
        captions.start_encoding()
        for cue in cues:
            if not cue.text:
                unread += 1
                continue
            if container == "srt":
                text = _MARKUP.sub("\\g<0>\N{WORD JOINER}", cue.text)
            else:
                text = html.escape(cue.text, quote=False)
            packet = av.Packet(text.encode(errors="backslashreplace"))
            packet.stream, packet.time_base = stream, _TICK
            packet.pts = packet.dts = round(cue.start / _TICK)
            packet.duration = round(cue.end / _TICK) - packet.pts
            captions.mux(packet)
            written += 1
    return written, unread
