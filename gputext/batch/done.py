"""What earlier runs did of one input."""

import bisect
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple


class Span(NamedTuple):
    """Results that follow one another: whole entries of an input, or one page of one entry.

    An entry is an image of a shard, counted from 0. A plain file has just one.
    """

    first: int
    length: int = 1
    page: int | None = None
    page_count: int | None = None
    last: bool = True  # whether the input ends with it
    failed: bool = False


class Done:
    """It stays small however many entries there are, as they come in long runs."""

    def __init__(self, spans: Iterable[Span] = ()) -> None:
        self.results = self.failures = 0
        self._pages: dict[int, set[int]] = defaultdict(set)
        self._runs: list[tuple[int, int]] = []
        self._total = None
        for span in spans:
            self.results += span.length
            self.failures += span.failed
            if span.last:
                self._total = span.first + span.length
            if span.page:
                self._pages[span.first].add(span.page)
            if not span.page or len(self._pages[span.first]) == span.page_count:
                self._runs.append((span.first, span.first + span.length))
        self._runs.sort()

    @property
    def finished(self) -> bool:
        return sum(end - first for first, end in self._runs) == self._total

    def has(self, entry: int) -> bool:
        after = bisect.bisect_right(self._runs, entry, key=lambda run: run[0])
        return after > 0 and entry < self._runs[after - 1][1]

    def pages(self, entry: int) -> frozenset[int]:
        return frozenset(self._pages.get(entry, ()))
