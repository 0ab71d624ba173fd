"""One line, followed from the frame in which it was found to the first and last that show it."""

from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from gputext.tables import Array
from gputext.video.frames import Frame
from gputext.video.strokes import Strokes

_LONGEST_FADE = 0.8  # seconds
_SETTLING = 0.2  # seconds, after which the picture's moving pixels are known from the line's
_FAINT, _FADING = 0.08, 0.03  # of the full contrast: what is not seen, and the least step of a fade
_REPLACED = 0.45  # of the full contrast: more than other text in its place has


class _End(NamedTuple):
    """Where a track stops, going one way."""

    last: Frame  # that shows the line steadily
    beyond: list[tuple[Frame, float]]  # the frames after that, and the line's strength in each

    @property
    def floor(self) -> float:
        """The picture, or other text in the line's place, has some strength too."""
        return max(min((strength for _, strength in self.beyond), default=1), 0)

    @property
    def outermost(self) -> Frame:
        """The last frame of the fade, if there is one."""
        fading = takewhile(lambda each: each[1] > self.floor + _FAINT, self.beyond)
        return [self.last, *(frame for frame, _ in fading)][-1]


class Track:
    """It sums the `rows` of the frames that show it, in which a moving picture cancels."""

    extends_a_line = False  # whether it is just the words that another track's line has gained

    def __init__(
        self, strokes: Strokes, box: Array, frame: Frame, earlier: Iterable[Frame]
    ) -> None:
        """`earlier` goes back in time from `frame`."""
        self.box, self._strokes = box, strokes
        margin = (box[3] - box[1]) // 2 + 2
        self.rows = slice(max(box[1] - margin, 0), box[3] + margin)
        self._sum, self._squares = np.zeros((2, *frame.grey[self.rows].shape), np.float32)
        self._count = 0
        self._add(frame)
        self._ends = [_End(frame, []), _End(frame, [])]
        for each in earlier:
            if self._is_over(0):
                break
            self._follow(0, each)

    def follow(self, frame: Frame) -> None:
        self._follow(1, frame)

    @property
    def is_shown(self) -> bool:
        return not self._ends[1].beyond

    @property
    def is_over(self) -> bool:
        return self._is_over(1)

    @property
    def steady(self) -> tuple[float, float]:
        """From when until when it was shown, less its fades."""
        return self._ends[0].last.start, self._ends[1].last.end

    @property
    def times(self) -> tuple[float, float]:
        return self._ends[0].outermost.start, self._ends[1].outermost.end

    @property
    def has_moved(self) -> bool:
        return any(self._strokes.have_moved(end.last.grey) for end in self._ends)

    @property
    def comes_or_goes(self) -> bool:
        """Whether it was seen to appear or to vanish within a shot."""
        start, end = self._ends
        comes = start.floor < _REPLACED and not start.last.is_cut
        return comes or (end.floor < _REPLACED and not end.beyond[0][0].is_cut)

    def pictures(self) -> tuple[Array, Array]:
        """The mean of its frames, and what stayed like its strokes in them, dark on white."""
        mean = self._sum / self._count
        variance = (self._squares / self._count - mean**2).clip(0)
        return mean.astype(np.uint8), self._strokes.keyed(mean, variance, self.rows.start)

    def _add(self, frame: Frame) -> None:
        rows = frame.grey[self.rows].astype(np.float32)
        self._sum += rows
        self._squares += np.square(rows, out=rows)
        self._count += 1

    def _follow(self, way: int, frame: Frame) -> None:
        start, end = self.steady
        last, beyond = self._ends[way]
        closely = end - start > _SETTLING and not (last, frame)[way].is_cut
        if not beyond and self._strokes.follow(frame.grey, closely):
            self._ends[way] = _End(frame, beyond)
            self._add(frame)
        else:
            beyond.append((frame, self._strokes.strength(frame.grey)))

    def _is_over(self, way: int) -> bool:
        """Whether it has faded out, or has stopped growing fainter."""
        last, beyond = self._ends[way]
        if not beyond:
            return False
        frame, strength = beyond[-1]
        before = beyond[-2][1] if beyond[1:] else 1
        too_long = abs(frame.start - last.start) > _LONGEST_FADE
        return too_long or not 0 < strength < before - _FADING
