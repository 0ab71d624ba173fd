"""The lines that stand still in a video. Text is looked for in some frames, and followed in all."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from gputext.results.result import Result
from gputext.tables import Array
from gputext.video.frames import Frame
from gputext.video.strokes import Strokes
from gputext.video.tracks import Track

# In seconds.
SHORTEST = 0.25
_LOOK_EVERY = 0.4
_LOOK_BACK = 1.7  # enough for two looks that miss a line, and for its fade
_LONGEST, _LONGEST_SHOT = 20, 7  # for which a subtitle stays; and one that fills its shots
_JOINED = 0.1  # a gap within one showing of a line

_LOW, _CENTRED = 3 / 4, 0.05  # of the frame's height, and of its width
_TALLEST = 1 / 5  # of the frame's height
_FOLLOWED = 0.7  # of a line's width, that a track must hold
_INK = 128  # the grey below which a pixel is ink
_LEVEL = 5  # degrees
_WIDEST_SPACE = 3  # heights


@dataclass(eq=False)
class Line:
    """`picture` is the mean of its frames, and like `ink` it holds their rows from `top` on."""

    start: float
    end: float
    box: Array
    picture: Array
    ink: Array
    top: int
    strokes: Strokes
    frame_shape: tuple[int, int]
    comes_or_goes: bool

    @property
    def is_subtitle(self) -> bool:
        """Lettering in the scene comes and goes with its shot, and a logo stays."""
        height, width = self.frame_shape
        centred = abs((self.box[0] + self.box[2]) / 2 - width / 2) < _CENTRED * width
        low = self.box[3] > _LOW * height
        if not self.comes_or_goes:
            return centred and low and self.end - self.start < _LONGEST_SHOT
        return (centred or (low and self.box[0] < width / 2)) and self.end - self.start < _LONGEST


class Finder:
    """Is shown each frame in turn, and gathers `lines` as they end."""

    def __init__(self, detect: Callable[[Array], Result]) -> None:
        self.lines: list[Line] = []
        self._detect = detect
        self._tracks: list[Track] = []
        self._recent: deque[Frame] = deque()  # the latest first
        self._next_look, self._in_colour = 0.0, False

    @property
    def settled(self) -> float:
        """The time before which `lines` will not change."""
        if not self._recent:
            return math.inf
        spans = (track.steady for track in self._tracks)
        starts = [start for start, end in spans if end - start < _LONGEST]
        return min([self._recent[0].start, *starts]) - _LOOK_BACK

    def see(self, frame: Frame) -> None:
        if self._recent and frame.grey.shape != self._recent[0].grey.shape:
            self.finish()
        for track in self._tracks[:]:
            track.follow(frame)
            if track.is_over:
                self._close(track)
        if frame.start >= self._next_look:
            self._next_look = frame.start + _LOOK_EVERY
            self._look(frame)
        self._recent.appendleft(frame)
        while self._recent[-1].start < frame.start - _LOOK_BACK:
            self._recent.pop()

    def finish(self) -> None:
        for track in self._tracks[:]:
            self._close(track)
        self._recent.clear()

    def _look(self, frame: Frame) -> None:
        # By turns, since a colour may set a line off from the picture, or only add clutter.
        self._in_colour = not self._in_colour
        found = self._detect(frame.rgb() if self._in_colour else frame.grey)
        for box in sorted(_candidates(found), key=lambda box: box[0] - box[2]):  # widest first
            shown = (track.box for track in self._tracks if track.is_shown)
            if any(shared(box, other) > _FOLLOWED for other in shown):
                continue
            if found.mask[box[1] : box[3], box[0] : box[2]].any():
                strokes = Strokes(frame.grey, found.mask, box)
                if strokes.stand_out:
                    self._tracks.append(Track(strokes, box, frame, self._earlier(box)))

    def _earlier(self, box: Array) -> Iterator[Frame]:
        """The frames since another line was in this place."""
        ends = [line.end for line in self.lines if shared(box, line.box) > _FOLLOWED]
        for track in self._tracks:
            start, end = track.steady
            if end - start >= SHORTEST and shared(box, track.box) > _FOLLOWED:
                ends.append(end)
        since = max(ends, default=0)
        return takewhile(lambda frame: frame.start >= since, self._recent)

    def _close(self, track: Track) -> None:
        self._tracks.remove(track)
        start, end = track.steady
        if end - start < SHORTEST or track.has_moved or not (line := self._line_of(track)):
            return
        for other in self.lines[::-1]:
            if _are_one(line, other):
                self.lines.remove(other)
                line = _joined(line, other)
        self.lines.append(line)

    def _line_of(self, track: Track) -> Line | None:
        """The line as it is found in the mean of its frames, where it is clearest."""
        (picture, ink), top = track.pictures(), track.rows.start
        found, box = self._detect(ink), track.box - (0, top) * 2
        reach = box + np.array([-1, 0, 1, 0]) * _WIDEST_SPACE * (box[3] - box[1])
        own = found.select([shared(each, reach) > 0 for each in found.lines.xyxy])
        if own.mask.any() and shared(box, whole := around(own.lines.xyxy)) > _FOLLOWED:
            box, ink, mask = whole, own.ink(), own.mask
        elif track.comes_or_goes:  # which bears out that it is text
            mask = ink < _INK
        else:
            return None
        strokes, shape = Strokes(picture, mask, box), self._recent[0].grey.shape
        box = box + (0, top) * 2
        return Line(*track.times, box, picture, ink, top, strokes, shape, track.comes_or_goes)


def shared(box: Array, other: Array) -> float:
    """The share of a box's width that another covers, if the two are in one row."""
    width, height = np.minimum(box[2:], other[2:]) - np.maximum(box[:2], other[:2])
    in_one_row = 2 * height > max(box[3] - box[1], other[3] - other[1])
    return max(width, 0) / (box[2] - box[0]) if in_one_row else 0


def around(boxes: Array) -> Array:
    return np.append(np.min(boxes, axis=0)[:2], np.max(boxes, axis=0)[2:])


def _candidates(found: Result) -> Array:
    """The boxes of the lines that could be subtitles, or parts of them."""
    (height, width), (x0, y0, x1, y1) = found.shape, found.lines.xyxy.T
    level = abs((found.lines.angle + 90) % 180 - 90) < _LEVEL
    space = _WIDEST_SPACE * (y1 - y0)
    placed = (x0 - space < width / 2) & ((x1 + space > width / 2) | (y1 > _LOW * height))
    return found.lines.xyxy[level & placed & (y1 - y0 < _TALLEST * height)]


def _are_one(line: Line, other: Line) -> bool:
    """Whether they meet in time, and each one's picture holds the other's glyphs."""
    gap = max(line.start, other.start) - min(line.end, other.end)
    if gap > _JOINED or line.frame_shape != other.frame_shape or not shared(line.box, other.box):
        return False
    return line.strokes.are_in(_moved(other, line)) and other.strokes.are_in(_moved(line, other))


def _moved(line: Line, onto: Line) -> Array:
    """One line's picture, in the rows of another's."""
    rows = np.arange(len(onto.picture)) + onto.top - line.top
    return line.picture.take(rows, axis=0, mode="clip")


def _joined(*parts: Line) -> Line:
    longest = max(parts, key=lambda part: part.end - part.start)
    longest.start, longest.end = min(part.start for part in parts), max(part.end for part in parts)
    longest.comes_or_goes = any(part.comes_or_goes for part in parts)
    return longest
