"""The lines of a video that match a pattern in any frame, in all the frames that show them."""

import pickle
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from typing import IO, NamedTuple

import numpy as np

from gputext.results.matches import disjoint
from gputext.results.result import Result, spans_of
from gputext.tables import Array
from gputext.video.covers import HOLD

_OVERLAP = 1 / 3  # of the smaller box, that a line's boxes in two frames have in common
_TELLING = 8  # characters in a row, that two lines do not share by chance


class _Sighting(NamedTuple):
    box: Array
    text: str  # the last that was read surely, less its spaces
    time: float
    track: int


def matching_throughout(
    results: Iterable[Result], pattern: str, sure: float, spool: IO[bytes]
) -> tuple[int, Iterator[Result]]:
    """The number of matches, and each frame's part of the lines that they ever touch.

    A reading is trusted from the confidence `sure`. The results wait in `spool` until the last.
    """
    tracks, frames = _Tracks(sure), 0
    touched: set[int] = set()
    counted: set[int] = set()
    for result in results:
        own, spans = tracks.follow(result), spans_of(pattern, result)
        touched.update(own[row] for span in spans for row in span.lines)
        counted.update(own[span.lines[0]] for span in disjoint(spans))
        pickle.dump((result, own), spool)
        frames += 1
    spool.seek(0)
    chosen, stored = set(map(tracks.root, touched)), (pickle.load(spool) for _ in range(frames))
    parts = (result.select([tracks.root(each) in chosen for each in own]) for result, own in stored)
    return len(set(map(tracks.root, counted))), parts


class _Tracks:
    """Links each line to those just before it in its place, from which it grew or moved."""

    def __init__(self, sure: float) -> None:
        self._sure = sure
        self._parents: list[int] = []  # a union-find, as lines join and split
        self._latest: list[_Sighting] = []

    def root(self, track: int) -> int:
        while track != self._parents[track]:
            track = self._parents[track]
        return track

    def follow(self, result: Result) -> list[int]:
        """The track of each line of the next frame."""
        lines, time = result.lines, result.time or 0
        boxes = np.reshape([each.box for each in self._latest], (-1, 4))
        seen, continued = [], set()
        for box, text, confidence in zip(
            lines.xyxy, lines.text or (), lines.confidence, strict=True
        ):
            text = "".join(text.split()) if confidence >= self._sure else ""
            rows = [row for row in _overlapping(box, boxes) if _alike(text, self._latest[row].text)]
            continued.update(rows)
            before = [self._latest[row] for row in rows]
            text = text or max((each.text for each in before), key=len, default="")
            seen.append(_Sighting(box, text, time, self._joined([each.track for each in before])))
        missed = (each for row, each in enumerate(self._latest) if row not in continued)
        self._latest = seen + [each for each in missed if each.time >= time - HOLD]
        return [each.track for each in seen]

    def _joined(self, tracks: list[int]) -> int:
        """One track for them all, or a new one for none."""
        if not (roots := set(map(self.root, tracks))):
            self._parents.append(len(self._parents))
        for root in roots:
            self._parents[root] = min(roots)
        return min(roots, default=len(self._parents) - 1)


def _overlapping(box: Array, boxes: Array) -> list[int]:
    common = (np.minimum(box[2:], boxes[:, 2:]) - np.maximum(box[:2], boxes[:, :2])).clip(0)
    smaller = np.minimum((box[2:] - box[:2]).prod(), (boxes[:, 2:] - boxes[:, :2]).prod(axis=1))
    return np.flatnonzero(common.prod(axis=1) > _OVERLAP * smaller).tolist()


def _alike(one: str, other: str) -> bool:
    """Whether half of the shorter is in the other. No text, or one character, is like any."""
    common = SequenceMatcher(None, one, other, autojunk=False).find_longest_match().size
    return common >= min(len(one) // 2, len(other) // 2, _TELLING)
