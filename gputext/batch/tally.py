"""What a run tells its user."""

import re
import time
from collections import Counter
from collections.abc import Callable

from gputext.errors import Error
from gputext.ocr.doubts import Doubts

_CAUSES_SHOWN = 10


class Tally:
    """Counts images, and passes each failure to `report` as one line."""

    def __init__(self, report: Callable[[str], None], counts_matches: bool) -> None:
        self.done = self.skipped = self.videos = self.matches = 0
        self.counts_matches = counts_matches
        self.causes: Counter[str] = Counter()
        self.doubts = Doubts()
        self.passed_over: Counter[str] = Counter()
        self._report = report
        self._start = time.perf_counter()

    def fail(self, error: BaseException, source: object = None, count: int = 1) -> None:
        if isinstance(error, OSError) and error.strerror:
            cause = error.strerror
            line = f"{source or error.filename or 'the output'}: {cause}"
        else:
            line = str(error) if isinstance(error, Error) else f"{source}: {error!r}"
            detail = line.removeprefix(str(source or "")).partition(": ")[2]
            cause = re.sub(r"\d[\d,]*", "N", re.split(r": | ?\(", detail)[0])
        self._report(line)
        self.causes[cause] += count

    def __str__(self) -> str:
        seconds = time.perf_counter() - self._start
        counts = f"{self.done} done, {self.skipped} skipped, {self.causes.total()} failed"
        lines = [f"{counts} in {seconds:.1f} s ({self.done / seconds:.1f} images a second)"]
        lines += [f"  {count} x {cause}" for cause, count in self.causes.most_common(_CAUSES_SHOWN)]
        lines += [f"{self.videos} redacted as video"] if self.videos else []
        if self.counts_matches:
            some = f"{self.matches:,} match{'es' * (self.matches > 1)} of --only removed"
            lines.append(some if self.matches else "no match of --only: nothing was removed")
        lines += [str(self.doubts)] if self.doubts.lines else []
        if total := self.passed_over.total():
            kinds = [f"{count} {kind}" for kind, count in self.passed_over.most_common()]
            rest = ["..."] * (len(kinds) > _CAUSES_SHOWN)
            lines.append(f"{total} passed over: {', '.join(kinds[:_CAUSES_SHOWN] + rest)}")
        return "\n".join(lines)
