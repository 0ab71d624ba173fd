"""The boxes of one level: characters, words or lines."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from gputext.tables import Array, on_host


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class Boxes:
    """Parallel arrays, a row a box, in reading order. Index it by a mask, a slice or row numbers.

    `xyxy` is int32 (n, 4), half-open and tight around the ink. `parent` is the row one level up,
    or -1 for lines. `score` runs from 0 to 1, and is higher for what is more like text. `angle`
    is in degrees, clockwise as seen, and is near 90 for a line that is read downwards.

    >>> import gputext
    >>> from PIL import Image, ImageDraw
    >>> image = Image.new("L", (260, 60), "white")
    >>> ImageDraw.Draw(image).text((12, 12), "Open house", font_size=32)
    >>> words = gputext.detect(image).words
    >>> words[words.xyxy[:, 0] < 50]
    <Boxes: 1>
    """

    xyxy: Array
    parent: Array
    score: Array
    angle: Array

    def __len__(self) -> int:
        return len(self.xyxy)

    def __getitem__(self, rows: Any) -> "Boxes":
        if isinstance(rows, int) or getattr(rows, "ndim", None) == 0:  # as from CuPy's argmax
            row = range(len(self))[int(rows)]
            rows = slice(row, row + 1)
        return Boxes(*(column[rows] for column in self._columns()))

    def __iter__(self) -> Iterator["Boxes"]:
        return (self[row] for row in range(len(self)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Boxes):
            return NotImplemented
        return all(map(np.array_equal, self.to_numpy()._columns(), other.to_numpy()._columns()))

    def __repr__(self) -> str:
        return f"<Boxes: {len(self)}>"

    def to_numpy(self) -> "Boxes":
        """A copy on the host.

        >>> import gputext
        >>> gputext.detect("notebooks/samples/sign.jpg").lines.to_numpy().xyxy.shape
        (3, 4)
        """
        return Boxes(*(np.array(on_host(column)) for column in self._columns()))

    def _columns(self) -> tuple[Array, ...]:
        return self.xyxy, self.parent, self.score, self.angle


def union_area(xyxy: Array) -> int:
    """The pixels in any box, counted on the grid of the boxes' own edges."""
    xs, ys = np.unique(xyxy[:, ::2]), np.unique(xyxy[:, 1::2])
    (x0, x1), (y0, y1) = xs.searchsorted(xyxy[:, ::2].T), ys.searchsorted(xyxy[:, 1::2].T)
    depth = np.zeros((len(ys), len(xs)), np.int32)
    for y, x, step in ((y0, x0, 1), (y0, x1, -1), (y1, x0, -1), (y1, x1, 1)):
        np.add.at(depth, (y, x), step)
    depth.cumsum(axis=0, out=depth).cumsum(axis=1, out=depth)
    return int(((depth[:-1, :-1] > 0) * np.diff(xs)).sum(axis=1) @ np.diff(ys))
