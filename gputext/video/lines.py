"""The lines that stand still in a video. Text is looked for in some frames, and followed in all."""

import logging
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

logger = logging.getLogger(__name__)

# In seconds.
SHORTEST = 0.25
_LOOK_EVERY = 0.4
_LOOK_BACK = 1.7  # enough for two looks that miss a line, and for its fade
_LONGEST = 20  # for which a subtitle stays
_JOINED = 0.1  # a gap within one showing of a line

_LOW, _CENTRED = 3 / 4, 0.05  # of the frame's height, and of its width
_TALLEST = 1 / 5  # of the frame's height
_FOLLOWED = 0.7  # of a line's width, that a track must hold
_INK = 128  # the grey below which a pixel is ink
_LEVEL = 5  # degrees
_WIDEST_SPACE, _NARROWEST = 3, 0.5  # heights: within a line, and of a word with its space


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
    anywhere: bool  # whether the frame is just the region in which subtitles are

    @property
    def is_subtitle(self) -> bool:
        """Unlike a logo, it does not stay."""
        return self.is_in_place and self.end - self.start < _LONGEST

    @property
    def is_in_place(self) -> bool:
        """Whether it is where subtitles are. A sign in the scene comes and goes with its shot."""
        if self.anywhere:
            return True
        height, width = self.frame_shape
        centred = abs((self.box[0] + self.box[2]) / 2 - width / 2) < _CENTRED * width
        low = self.box[3] > _LOW * height
        if not self.comes_or_goes:
            return centred and low
        return centred or (low and self.box[0] < width / 2)


class LineTracker:
    """Is shown each frame in turn, and gathers `lines` as they end."""

    def __init__(self, detect: Callable[[Array], Result], anywhere: bool = False) -> None:
        self.lines: list[Line] = []
        self._detect, self._anywhere = detect, anywhere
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
        candidates = _candidates(found, self._anywhere)
        for whole in sorted(candidates, key=lambda box: box[0] - box[2]):  # widest first
            x0, y0, x1, y1 = box = _unfollowed(whole, [t.box for t in self._tracks if t.is_shown])
            if x1 - x0 > _NARROWEST * (y1 - y0) and found.mask[y0:y1, x0:x1].any():
                strokes = Strokes(frame.grey, found.mask, box)
                if strokes.stand_out:
                    self._tracks.append(track := Track(strokes, box, frame, self._earlier(box)))
                    track.extends_a_line = box is not whole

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
        if track.extends_a_line and not track.comes_or_goes:  # clutter beside it
            return
        start, end = track.steady
        if end - start < SHORTEST or track.has_moved or not (line := self._line_of(track)):
            return
        for other in self.lines[::-1]:
            if not _meet(line, other):
                continue
            # What takes a subtitle's place may be too like it to be seen to come.
            line.comes_or_goes = other.comes_or_goes = line.comes_or_goes or other.comes_or_goes
            if _are_one(line, other) and not _has_grown(line, other):
                self.lines.remove(other)
                line = _joined(line, other)
        if line.is_in_place and not line.is_subtitle:
            logger.warning(
                "A line that stays from %.1f to %.1f s is left out as a logo", line.start, line.end
            )
        self.lines.append(line)

    def _line_of(self, track: Track) -> Line | None:
        """The line as it is found in the mean of its frames, where it is clearest."""
        (picture, ink), top = track.pictures(), track.rows.start
        found, box = self._detect(ink), track.box - (0, top) * 2
        reach = box + np.array([-1, 0, 1, 0]) * _WIDEST_SPACE * (box[3] - box[1])
        own = found.select([shared(each, reach) > 0 for each in found.lines.xyxy])
        # A word that came later is faint.
        words = [xy for xy in own.words.xyxy if ink[xy[1] : xy[3], xy[0] : xy[2]].min() < _INK]
        if words and shared(box, whole := around(words)) > _FOLLOWED:
            box, ink, mask = whole, own.ink(), own.mask
        elif track.comes_or_goes:  # which bears out that it is text
            mask = ink < _INK
        else:
            return None
        strokes, shape = Strokes(picture, mask, box), self._recent[0].grey.shape
        place = box + (0, top) * 2, picture, ink, top
        return Line(*track.times, *place, strokes, shape, track.comes_or_goes, self._anywhere)


def shared(box: Array, other: Array) -> float:
    """The share of a box's width that another covers, if the two are in one row."""
    width, height = np.minimum(box[2:], other[2:]) - np.maximum(box[:2], other[:2])
    in_one_row = 2 * height > max(box[3] - box[1], other[3] - other[1])
    return max(width, 0) / (box[2] - box[0]) if in_one_row else 0


def around(boxes: Array) -> Array:
    return np.append(np.min(boxes, axis=0)[:2], np.max(boxes, axis=0)[2:])


def _candidates(found: Result, anywhere: bool) -> Array:
    """The boxes of the lines that could be subtitles, or parts of them."""
    (height, width), (x0, y0, x1, y1) = found.shape, found.lines.xyxy.T
    level = abs((found.lines.angle + 90) % 180 - 90) < _LEVEL
    space = _WIDEST_SPACE * (y1 - y0)
    placed = (x0 - space < width / 2) & ((x1 + space > width / 2) | (y1 > _LOW * height))
    return found.lines.xyxy[level & (anywhere | (placed & (y1 - y0 < _TALLEST * height)))]


def _unfollowed(box: Array, followed: list[Array]) -> Array:
    """A line's box or, if it is being followed, the wider of the ends by which it has grown."""
    parts = [each for each in followed if max(shared(each, box), shared(box, each)) > _FOLLOWED]
    if not parts:
        return box
    (x0, y0, x1, y1), (left, _, right, _) = box, around(parts)
    return np.array([x0, y0, left, y1] if left - x0 > x1 - right else [right, y0, x1, y1])


def _meet(line: Line, other: Line) -> bool:
    """Whether they are in one place, at one time or one right after the other."""
    gap = max(line.start, other.start) - min(line.end, other.end)
    in_one_place = line.frame_shape == other.frame_shape and shared(line.box, other.box) > 0
    return in_one_place and gap <= _JOINED


def _are_one(line: Line, other: Line) -> bool:
    """Whether each one's picture holds the other's glyphs."""
    return line.strokes.are_in(_moved(other, line)) and other.strokes.are_in(_moved(line, other))


def _has_grown(*lines: Line) -> bool:
    """Whether the later of two lines came with another word, while the first was still shown."""
    first, later = sorted(lines, key=lambda line: line.start)
    less, more = sorted([first.box[0] - later.box[0], later.box[2] - first.box[2]])
    at_one_end = abs(less) < _NARROWEST * (first.box[3] - first.box[1]) < more
    return at_one_end and first.start + SHORTEST < later.start < first.end


def _moved(line: Line, onto: Line) -> Array:
    """One line's picture, in the rows of another's."""
    rows = np.arange(len(onto.picture)) + onto.top - line.top
    return line.picture.take(rows, axis=0, mode="clip")


def _joined(*parts: Line) -> Line:
    longest = max(parts, key=lambda part: part.end - part.start)
    longest.start, longest.end = min(part.start for part in parts), max(part.end for part in parts)
    return longest
