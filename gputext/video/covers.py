"""What covers the text of a video's frames. It is held for a while, so that nothing flickers."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from gputext.images.resampling import dilate
from gputext.redaction import Redaction
from gputext.redaction.covering import cover
from gputext.redaction.patches import Patch, patches
from gputext.results.result import Result
from gputext.tables import Array

HOLD = 0.4  # seconds before and after a line was found, for its fades and the frames that miss it

_SLACK = 1 / 8  # of a patch's height, by which it may stick out of a cover: a part of its margin
_ALIKE = 0.6  # of a cover's area, that a patch must fill to keep it there


@dataclass
class _Cover:
    patch: Patch
    shape: tuple[int, int]  # of the frame, which may change where clips were joined
    seen: float

    def stands_for(self, patch: Patch, inner: tuple[Array, Array]) -> bool:
        """Whether it holds the `inner` pixels of a patch, and little more."""
        own = self.patch
        places = [
            inner[axis] + patch.window[axis].start - own.window[axis].start for axis in (0, 1)
        ]
        for along, size in zip(places, own.covered.shape, strict=True):
            if along.min(initial=0) < 0 or along.max(initial=0) >= size:
                return False
        alike = np.count_nonzero(patch.covered) > _ALIKE * np.count_nonzero(own.covered)
        return bool(alike and own.covered[tuple(places)].all())


class Covers:
    """`results` are those of all the frames, in order. It reads `HOLD` seconds ahead in them."""

    def __init__(self, results: Iterable[Result], redaction: Redaction) -> None:
        self._results, self._redaction = iter(results), redaction
        self._next = next(self._results, None)
        self._covers: list[_Cover] = []
        self._read = self._shown = 0.0  # the latest times, which a frame out of order leaves

    def applied(self, pixels: Array, time: float) -> Array:
        time = self._shown = max(time, self._shown)
        while self._next and (seen := max(self._next.time or 0, self._read)) <= time + HOLD:
            self._add(self._next, seen)
            self._read = seen
            self._next = next(self._results, None)
        self._covers = [each for each in self._covers if each.seen >= time - HOLD]
        held = [each.patch for each in self._covers if each.shape == pixels.shape[:2]]
        cover(pixels := pixels.copy(), held, self._redaction.how, self._redaction.colour_in(pixels))
        return pixels

    def _add(self, result: Result, seen: float) -> None:
        for patch in patches(result, self._redaction.how, self._redaction.grow):
            inner = (~dilate(~patch.covered, max(int(_SLACK * patch.height), 1))).nonzero()
            # The same cover serves while the line stays, however its box trembles.
            fitting = (each for each in self._covers if each.shape == result.shape)
            if same := next((each for each in fitting if each.stands_for(patch, inner)), None):
                same.seen = seen
            else:
                self._covers.append(_Cover(patch, result.shape, seen))
