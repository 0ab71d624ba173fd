"""The subtitles of a video: the lines that are shown together, and when."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gputext import backends
from gputext.detection.api import detect
from gputext.detection.pipeline import Method
from gputext.errors import OptionError
from gputext.ocr.doubts import Doubts
from gputext.ocr.engines import Engine, Read, engine_of
from gputext.ocr.lines import margin_of, read_crops
from gputext.ocr.readings import Crop
from gputext.results.polygons import checked_boxes
from gputext.results.result import Result
from gputext.support.extras import require
from gputext.tables import Array
from gputext.video.frames import Frame, grey_frames
from gputext.video.lines import SHORTEST, Line, LineTracker, around, shared

_Groups = Iterator[tuple[float, float, list[Line]]]  # lines that are shown together, and when

_HIDDEN = 4  # heights of a line that may go unfound at one end
_NEAR = 1.6  # heights from one line of a cue to another


@dataclass(frozen=True, eq=False)
class Cue:
    """One subtitle, of one line or several.

    Attributes:
        start, end: In seconds from the video's first frame. They take in its fades.
        box: (x0, y0, x1, y1) in the upright frame.
        ink: Uint8, of the box's size: its text dark on white, made from all its frames.
        text: With `read=`, what it says, a line to a line. Otherwise None.
    """

    start: float
    end: float
    box: tuple[int, ...]
    ink: Array = field(repr=False)
    text: str | None = None


def subtitles(
    video: str | os.PathLike[str],
    read: Read = None,
    *,
    region: Sequence[float] | None = None,
    method: str | Method = "contrast",
    backend: str = "auto",
) -> Iterator[Cue]:
    """Yield the subtitles that are burned into a video (extra `video`), by their starts.

    `video` is a path or a URL. With a `region`, (x0, y0, x1, y1) in the upright frame, lines are
    taken from anywhere in that and from nowhere else. The other options are those of `detect`.

    >>> import gputext
    >>> for cue in gputext.subtitles("notebooks/samples/ferry.mp4", read="rapidocr"):
    ...     print(cue.start, cue.end, cue.text)
    0.5 2.0 Is the ferry late?
    3.0 5.0 It left at seven
    5.0 7.0 Then we walk
    """
    if not isinstance(video, str | os.PathLike):
        raise OptionError(f"video must be a path or a URL, not a {type(video).__name__}")
    require("av", "video")
    backends.choose(backend)

    def find(grey: Array) -> Result:
        return detect(grey, method=method, backend=backend)

    boxes = np.array([[0, 0, None, None]]) if region is None else checked_boxes(region, "region")
    if len(boxes) != 1:
        raise OptionError("region must be one box: x0, y0, x1, y1")
    ((x0, y0, x1, y1),) = boxes.tolist()
    frames = grey_frames(os.fsdecode(video), np.s_[y0:y1, x0:x1])
    groups = _groups(frames, LineTracker(find, anywhere=region is not None))
    return _without_repeats(_cues(groups, (x0, y0), engine_of(read)))


def _cues(groups: _Groups, origin: tuple[int, int], engine: Engine | None) -> Iterator[Cue]:
    doubts = Doubts()
    for start, end, lines in groups:
        box = around([line.box for line in lines])
        ink = np.full((box[3] - box[1], box[2] - box[0]), 255, np.uint8)
        for line in lines:
            x0, y0, x1, y1 = line.box - np.tile(box[:2], 2)
            np.minimum(ink[y0:y1, x0:x1], _crop(line.ink, line), out=ink[y0:y1, x0:x1])
        cue = Cue(start, end, tuple((box + origin * 2).tolist()), ink)
        if engine:
            texts, confidences, _ = zip(*read_crops(_crops(lines, engine), engine), strict=True)
            cue = replace(cue, text="\n".join(filter(None, texts)))
            doubts += Doubts.among(np.array(confidences), engine)
        yield cue
    doubts.warn()


def _without_repeats(cues: Iterator[Cue]) -> Iterator[Cue]:
    """A change in the picture can pass for one in the text, which the reading then disproves."""
    held = next(cues, None)
    while held:
        cue = next(cues, None)
        if cue and cue.text and (held.end, held.text) == (cue.start, cue.text):
            cue = replace(held, end=cue.end)
        else:
            yield held
        held = cue


def _groups(frames: Iterator[Frame], tracker: LineTracker) -> _Groups:
    for frame in frames:
        tracker.see(frame)
        yield from _take(tracker.lines, tracker.settled)
    tracker.finish()
    yield from _take(tracker.lines, tracker.settled)


def _take(lines: list[Line], settled: float) -> _Groups:
    """Remove the cues that are over. One lasts while the same lines are shown in its place."""
    lines[:] = [line for line in lines if line.is_subtitle or line.end > settled]
    while waiting := [line for line in lines if line.is_subtitle]:
        first = min(waiting, key=lambda line: line.start)
        start, near = first.start, [first]
        for line in near:  # which grows
            near += [each for each in waiting if each not in near and _are_near(each.box, line.box)]
        together = [line for line in near if line.start < start + SHORTEST]
        later = [line.start for line in near if line not in together]
        end = min([line.end for line in together] + later)
        if end + SHORTEST > settled:
            return
        for line in together:
            if line.end < end + SHORTEST:
                lines.remove(line)
            else:
                line.start = end
        if end - start >= SHORTEST:
            yield start, end, _distinct(together)


def _are_near(box: Array, other: Array) -> bool:
    across, down = np.maximum(box[:2], other[:2]) - np.minimum(box[2:], other[2:])
    return across < 0 and down < _NEAR * max(box[3] - box[1], other[3] - other[1])


def _distinct(lines: list[Line]) -> list[Line]:
    """From the top, and without those that are part of a wider one."""
    kept: list[Line] = []
    for line in sorted(lines, key=lambda line: line.box[0] - line.box[2]):
        if not any(shared(line.box, other.box) for other in kept):
            kept.append(line)
    return sorted(kept, key=lambda line: line.box[1])


def _crops(lines: list[Line], engine: Engine) -> list[Crop]:
    """Clutter may hide a line's end. As most lines are centred, the other end says where it is."""
    crops = []
    for line in lines:
        (x0, y0, x1, y1), width = line.box, line.frame_shape[1]
        if abs(x0 + x1 - width) < _HIDDEN * (y1 - y0):
            line = replace(line, box=around([line.box, (width - x1, y0, width - x0, y1)]))
        rows = line.ink if engine.takes_ink else line.picture
        crops.append(Crop(_crop(rows, line, margin_of(y1 - y0))))
    return crops


def _crop(rows: Array, line: Line, margin: int = 0) -> Array:
    x0, y0, x1, y1 = line.box - (0, line.top) * 2
    return rows[max(y0 - margin, 0) : y1 + margin, max(x0 - margin, 0) : x1 + margin]
