"""A line's pixels in one frame, and what other frames show in their place."""

import numpy as np

from gputext.images.resampling import dilate
from gputext.tables import Array

_RIM = 2  # pixels around the strokes, against which they stand out
_SAME = 24  # grey levels by which compression may change a pixel
_OTHER = 0.4  # of the contrast: a pixel that changes by more shows something else
_KEYED = 80  # grey levels from the strokes' own, at which nothing of a pixel is ink
_WEAK = 0.6  # of its contrast: a line with less is fading, or is no longer the same
_BETTER = 0.06  # of its contrast
_GONE = 0.2  # of all strokes
_CHANGED = 0.15  # of a glyph's strokes, such as the difference between 3 and 8


class Strokes:
    """The pixels of the `mask` that have its usual brightness, and those of its rim."""

    def __init__(self, grey: Array, mask: Array, box: Array) -> None:
        x0, y0, x1, y1 = box.tolist()
        self._window = np.s_[max(y0 - _RIM, 0) : y1 + _RIM, max(x0 - _RIM, 0) : x1 + _RIM]
        grey, mask = grey[self._window].astype(np.int16), mask[self._window]
        strokes = np.flatnonzero(mask & (abs(grey - _usual(grey[mask])) <= _SAME))
        self._pixels = np.append(strokes, np.flatnonzero(dilate(mask, _RIM) & ~mask))
        self._strokes, self._rim = np.s_[: len(strokes)], np.s_[len(strokes) :]
        self._glyph = 2 * (self._pixels % mask.shape[1]) // (y1 - y0)  # about one to a number
        self._least_change = _CHANGED * len(strokes) / len(np.unique(self._glyph[self._strokes]))
        self._still = np.ones(len(self._pixels), bool)
        self._start_from(grey.take(self._pixels))

    @property
    def stand_out(self) -> bool:
        return abs(self._contrast) > _SAME

    def strength(self, grey: Array) -> float:
        """The contrast in a frame, as a share of that in the first."""
        return self._contrast_of(self._values(grey)) / self._contrast

    def follow(self, grey: Array, closely: bool) -> bool:
        """Whether the line is still there in the next frame; if `closely`, in every glyph.

        Some frames must have been followed before that, to show which pixels are the picture's.
        """
        values = self._values(grey)
        change, strength = abs(values - self._first), self._contrast_of(values) / self._contrast
        jumped = self._still & (change > max(_OTHER * abs(self._contrast), _SAME))
        jumped[self._rim] &= abs(values[self._rim] - self._level) <= _SAME  # into new strokes
        if (
            strength < _WEAK
            or jumped[self._strokes].mean() > _GONE
            or (closely and self._fill_a_glyph(jumped))
        ):
            return False
        self._still &= change <= _SAME
        if strength > 1 + _BETTER:  # as when it was found in a fade
            self._start_from(values)
        return True

    def are_in(self, grey: Array) -> bool:
        """Whether every glyph is there, however faintly."""
        values = self._values(grey)
        level, rim = np.median(values[self._strokes]), values[self._rim].mean()
        absent = (values - (level + rim) / 2) * self._contrast <= 0
        absent[self._rim] = False
        return not self._fill_a_glyph(absent)

    def keyed(self, mean: Array, variance: Array, top: int) -> Array:
        """Of some frames' rows from `top` on: black what kept the strokes' brightness in all."""
        rows, columns = self._window
        window = np.s_[rows.start - top : rows.stop - top, columns]
        strokes = self._pixels[self._strokes]
        distance = np.sqrt((mean - np.median(mean[window].take(strokes))) ** 2 + variance)
        distance -= np.median(distance[window].take(strokes))
        return (distance * (255 / _KEYED)).clip(0, 255).astype(np.uint8)

    def have_moved(self, grey: Array) -> bool:
        """Whether either half of the line fits a frame better one pixel to some side."""
        window, strokes = grey[self._window], self._pixels[self._strokes]
        width = window.shape[1]
        steps = np.array([0, 1, -1, width, -width])[:, None]
        for half in np.array_split(strokes[np.argsort(strokes % width)], min(len(strokes), 2)):
            fits = window.take(half + steps, mode="clip").mean(axis=1) / self._contrast
            if fits.max() > fits[0] + _BETTER:
                return True
        return False

    def _start_from(self, values: Array) -> None:
        self._first, self._contrast = values, self._contrast_of(values)
        self._level = _usual(values[self._strokes])
        self._still[self._strokes] = True

    def _values(self, grey: Array) -> Array:
        return grey[self._window].take(self._pixels).astype(np.int16)

    def _contrast_of(self, values: Array) -> float:
        rim = values[self._rim]
        return float(values[self._strokes].mean() - rim.mean()) if len(rim) else 0.0

    def _fill_a_glyph(self, pixels: Array) -> bool:
        return np.bincount(self._glyph[pixels]).max(initial=0) > self._least_change


def _usual(levels: Array) -> int:
    counts = np.bincount(levels, minlength=256)
    return int(np.convolve(counts, np.bartlett(_SAME + 1), "same").argmax())
