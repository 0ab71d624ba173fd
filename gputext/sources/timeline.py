"""A stream's time stamps as seconds from its start, however its clock jumps."""

from fractions import Fraction
from typing import Any

from gputext.support.extras import require

_LONGEST_GAP = 10  # seconds; in a stream that is made to be spliced, FFmpeg takes more for a splice
_REORDERED = 1  # seconds by which frames may be out of order, where a file lacks their true times


class Timeline:
    """Where clips were joined byte to byte, the later one follows on from the earlier."""

    def __init__(self, container: Any, origin: Fraction | None = None) -> None:
        """Without an `origin`, the first stamp is the time 0."""
        splices = require("av", "video").format.Flags.ts_discont.value
        self._is_for_splicing = container.format.flags & splices
        self._leeway = 0 if "matroska" in container.format.name else _REORDERED
        self._origin = origin
        self._last: tuple[Fraction, Fraction] | None = None

    def place(self, clock: Fraction | None, duration: Fraction) -> tuple[Fraction, Fraction]:
        """The start and end of the next frame or packet. Without a `clock`, it follows on."""
        start = end = self._last[1] if self._last else Fraction(0)
        if clock is not None:
            if self._origin is None or self._is_splice(clock - self._origin):
                self._origin = clock - end
            start = clock - self._origin
        self._last = start, start + duration
        return self._last

    def _is_splice(self, time: Fraction) -> bool:
        if self._last is None:
            return False
        start, end = self._last
        if self._is_for_splicing:
            return not start < time < end + _LONGEST_GAP
        return time < start - self._leeway
