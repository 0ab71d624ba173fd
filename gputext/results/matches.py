"""Where a regular expression matches the text of some lines."""

import re
from collections.abc import Iterator
from itertools import accumulate, groupby
from typing import NamedTuple

from gputext.errors import OptionError

_WORD = re.compile(r"\w+|\S")


class Span(NamedTuple):
    """A match. Each end is a line's row, and an offset into that line's text."""

    start: tuple[int, int]
    end: tuple[int, int]

    @property
    def lines(self) -> range:
        return range(self.start[0], self.end[0] + 1)


def compiled(pattern: str | re.Pattern[str]) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, TypeError) as error:
        raise OptionError(f"{pattern!r} is no regular expression: {error}") from None


def find(pattern: str | re.Pattern[str], texts: list[str], blocks: list[int]) -> set[Span]:
    """The matches within each line, and those that run over the lines of a block."""
    pattern = compiled(pattern)
    spans = {
        Span((row, match.start()), (row, match.end()))
        for row, text in enumerate(texts)
        for match in pattern.finditer(text)
    }
    for _, rows in groupby(range(len(texts)), blocks.__getitem__):
        spans.update(_in_block(pattern, {row: texts[row] for row in rows if texts[row]}))
    return spans


def disjoint(spans: set[Span]) -> list[Span]:
    """As many of the spans as do not overlap, which is how a reader would count them."""
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.end, span.start)):
        if not kept or span.start >= kept[-1].end:
            kept.append(span)
    return kept


def _in_block(pattern: re.Pattern[str], texts: dict[int, str]) -> Iterator[Span]:
    joined = " ".join(texts.values())
    places = [(row, at) for row, text in texts.items() for at in range(len(text) + 1)]
    breaks = [end - 1 for end in accumulate(len(text) + 1 for text in texts.values())][:-1]
    # One match may swallow the start of the next, so each word is tried too.
    starts = {match.start() for each in (pattern, _WORD) for match in each.finditer(joined)}
    for start in starts:
        matched = places[start : _end_of_match(pattern, joined, start, breaks)]
        if touched := [(row, at) for row, at in matched if at < len(texts[row])]:
            row, last = touched[-1]
            yield Span(touched[0], (row, last + 1))


def _end_of_match(pattern: re.Pattern[str], text: str, start: int, breaks: list[int]) -> int:
    """The spaces at `breaks` stand for line ends, which a space matches and `.` does not."""

    def end_in(text: str) -> int:
        return match.end() if (match := pattern.match(text, start)) else start

    end = end_in(text)
    for at in breaks:
        # Where any character would do as well as the space, the pattern has a wildcard.
        if start <= at < end and end_in(f"{text[:at]}\0{text[at + 1 :]}") == end:
            end = end_in(text := f"{text[:at]}\n{text[at + 1 :]}")
    return end
