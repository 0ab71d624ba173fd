"""Says where points lie with respect to an image's labels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gputext.fitting.labels import Label
from gputext.tables import Array

_CHUNK = 1 << 18  # pairs of a point and a segment that are compared at once
_NOWHERE = Label(
    np.array([[-1e7, -1e7], [-9e6, -1e7]]), np.array([[-1e7, 1 - 1e7], [-9e6, 1 - 1e7]])
)


class Match(NamedTuple):
    """For each point, its nearest label, and that label's shape there."""

    label: Array
    beyond: Array  # past the label's end, in its heights
    below: Array  # under its centre line, in its heights
    height: Array
    angle: Array
    ignored: Array
    length: Array  # of the whole label
    extent: Array

    def inside(self, slack: float = 0) -> Array:
        return (self.beyond <= slack) & (abs(self.below) <= 0.5 + slack)

    def askew(self, angle: Array) -> Array:
        """In degrees, from 0 to 90."""
        return abs((np.degrees(angle - self.angle) + 90) % 180 - 90)


class Truth:
    """Labels as the straight segments of their centre lines."""

    def __init__(self, labels: Sequence[Label]) -> None:
        labels = [*labels, _NOWHERE]
        counts = [len(label.top) - 1 for label in labels]
        self._label = np.repeat(np.arange(len(labels)), counts)
        self._ignored = np.array([label.ignore for label in labels])
        self._extents = np.array([label.extent for label in labels])
        middles = [label.middle @ [1, 1j] for label in labels]
        sides = [(label.bottom - label.top) @ [1, 1j] for label in labels]
        self._start = np.concatenate([middle[:-1] for middle in middles])
        steps = np.concatenate([np.diff(middle) for middle in middles])
        self._length, self._back = np.maximum(abs(steps), 1e-6), np.exp(-1j * np.angle(steps))
        self._heights = [
            np.maximum(abs((np.concatenate([side[ends] for side in sides]) * self._back).imag), 1)
            for ends in (slice(None, -1), slice(1, None))
        ]

    def match(self, x: Array, y: Array) -> Match:
        places = x + 1j * y
        pieces = np.array_split(places, len(places) * len(self._start) // _CHUNK + 1)
        segment = np.concatenate([self._nearest(piece) for piece in pieces])
        beyond, below, height = self._relate(places, segment)
        label = self._label[segment]
        near = (beyond < 0.25) & (abs(below) < 0.75)
        length = np.bincount(self._label, self._length)[label]
        angle, ignored = -np.angle(self._back[segment]), self._ignored[label] & near
        return Match(label, beyond, below, height, angle, ignored, length, self._extents[label])

    def _nearest(self, places: Array) -> Array:
        beyond, below, _ = self._relate(places[:, None], slice(None))
        return (2 * beyond + abs(below)).argmin(axis=1)

    def _relate(self, places: Array, segment: Array) -> tuple[Array, Array, Array]:
        local = ((places - self._start[segment]) * self._back[segment]).astype(np.complex64)
        length, first, last = (
            each[segment].astype(np.float32) for each in (self._length, *self._heights)
        )
        along = local.real.clip(0, length)
        height = first + along * ((last - first) / length)
        return abs(local.real - along) / height, local.imag / height, height
