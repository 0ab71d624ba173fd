"""The boxes of one level: characters, words, lines or blocks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from gputext.results.geometry import Bands
from gputext.support.devices import beside, device_of
from gputext.tables import Array, on_host


@dataclass(frozen=True, eq=False, repr=False)
class Boxes:
    """Parallel arrays, a row a box, in reading order. Index it by a mask, a slice or row numbers.

    Attributes:
        xyxy: int32 (n, 4), the upright box around the ink, half-open.
        parent: The row one level up, or -1 for lines and blocks.
        score: From 0 to 1, and higher for what is more like text.
        angle: The direction at the middle, from left to right as the glyphs stand, in degrees
            clockwise as seen: 90 runs downwards, -90 upwards, and 180 is upside down.
        band: float32 (n, 5), the band that holds the text: the x and y of the middle of its
            centre line, its length along that line, its height, and the degrees by which that
            line, a circular arc, turns clockwise from its start to its end.
        block: The row of `Result.blocks` that it belongs to.
        standing: Whether it is, or is part of, a column of upright characters.
        cell: If its block is a row of a table, its cell's number in that; otherwise -1.
        text: Of lines and words that were read, a list of what each says. Otherwise None.
        confidence: Beside `text`, float32 from 0 to 1: how sure the engine was.

    >>> import gputext
    >>> from PIL import Image, ImageDraw
    >>> image = Image.new("L", (260, 60), "white")
    >>> ImageDraw.Draw(image).text((12, 12), "Open house", font_size=32)
    >>> words = gputext.detect(image).words
    >>> words[words.xyxy[:, 0] < 50]
    <Boxes: 1>
    >>> words.corners.shape
    (2, 4, 2)
    """

    xyxy: Array
    parent: Array
    score: Array
    angle: Array
    band: Array = None
    block: Array = None
    standing: Array = None
    cell: Array = None
    text: list[str] | None = None
    confidence: Array = None

    def __post_init__(self) -> None:
        """Columns that are left out are those of straight text that just fits its box."""
        plain = {
            "band": lambda: Bands.in_boxes(on_host(self.xyxy), on_host(self.angle)).columns()[0],
            "block": lambda: np.full(len(self), -1, np.int32),
            "standing": lambda: np.zeros(len(self), bool),
            "cell": lambda: np.full(len(self), -1, np.int32),
        }
        for name, make in plain.items():
            if getattr(self, name) is None:
                object.__setattr__(self, name, beside(self.xyxy, make()))

    @property
    def corners(self) -> Array:
        """Float32 (n, 4, 2): the tight turned rectangle, clockwise from the text's top left."""
        points, _ = self._outlines(bands_of(self).rectangles())
        return points.reshape(-1, 4, 2)

    def polygons(self) -> list[Array]:
        """A float32 (k, 2) for each box: its corners or, if it bends, an outline that follows it.

        >>> import gputext
        >>> gputext.detect("notebooks/samples/line.png").chars.polygons()[0].shape
        (4, 2)
        """
        points, starts = self._outlines(bands_of(self))
        return [points[start:end] for start, end in pairwise(starts)]

    def to_numpy(self) -> "Boxes":
        """A copy on the host.

        >>> import gputext
        >>> gputext.detect("notebooks/samples/sign.jpg").lines.to_numpy().xyxy.shape
        (3, 4)
        """
        return self._map(lambda column: np.array(on_host(column)))

    def __len__(self) -> int:
        return len(self.xyxy)

    def __getitem__(self, rows: Any) -> "Boxes":
        if isinstance(rows, int) or getattr(rows, "ndim", None) == 0:  # as from CuPy's argmax
            row = range(len(self))[int(rows)]
            rows = slice(row, row + 1)
        with device_of(self.xyxy):
            return self._map(lambda column: column[rows])

    def __iter__(self) -> Iterator["Boxes"]:
        return (self[row] for row in range(len(self)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Boxes):
            return NotImplemented
        ours, theirs = self.to_numpy(), other.to_numpy()
        return all(
            np.array_equal(getattr(ours, each.name), getattr(theirs, each.name))
            for each in fields(self)
        )

    def __repr__(self) -> str:
        return f"<Boxes: {len(self)}>"

    def _map(self, change: Callable[[Array], Array]) -> "Boxes":
        given = {name: column for name, column in columns_of(self).items() if column is not None}
        if (text := given.pop("text", None)) is not None:  # which stays on the host
            rows = change(beside(self.xyxy, np.arange(len(self))))
            text = [text[row] for row in rows.tolist()]
        return Boxes(**{name: change(column) for name, column in given.items()}, text=text)

    def _outlines(self, bands: Bands) -> tuple[Array, list[int]]:
        """The points of all outlines, and where each starts and the last ends."""
        points, row = bands.outlines()
        starts = row.searchsorted(np.arange(len(self) + 1))
        # A column's top left is where a line that ran the same way would have its bottom left.
        first, count = starts[row], np.diff(starts)[row]
        order = first + (np.arange(len(row)) - first - on_host(self.standing)[row]) % count
        points = points[order].round(4) + 0.0  # without the dust of sines, or negative zeros
        return beside(self.xyxy, points.astype(np.float32)), starts.tolist()


def _fetched(index: int) -> Any:
    return cached_property(lambda boxes: boxes.source[index])


class LazyBoxes(Boxes):
    """Boxes that take each column from a `source` when it is first read.

    To cut all of an image's columns from its batch's takes the host as long as the GPU takes for
    half a megapixel.
    """

    xyxy, parent, score, angle, band, block, standing, cell = map(_fetched, range(8))

    @classmethod
    def of(cls, source: Sequence[Array]) -> Boxes:
        boxes = object.__new__(cls)
        object.__setattr__(boxes, "source", source)
        return boxes

    def __reduce__(self) -> tuple[Any, ...]:
        return Boxes, tuple(columns_of(self).values())


def columns_of(boxes: Boxes) -> dict[str, Any]:
    return {each.name: getattr(boxes, each.name) for each in fields(boxes)}


def bands_of(boxes: Boxes) -> Bands:
    return Bands.of(on_host(boxes.band), on_host(boxes.angle))


def changed(boxes: Boxes, **columns: Array) -> Boxes:
    """The same boxes with other columns, which are moved to where the rest lie."""
    return Boxes(
        **columns_of(boxes) | {name: beside(boxes.xyxy, new) for name, new in columns.items()}
    )
