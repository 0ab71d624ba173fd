"""What a method finds in a batch, before it is shared out among the images' results."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from gputext.tables import Array, Table

Mode: TypeAlias = Literal["page", "line", "char"]


class Layout(NamedTuple):
    """The boxes of a batch, ordered by image and then as they are read.

    The columns are `image`, `x0`, `y0`, `x1`, `y1`, `parent` (a row of the table one level up, -1
    for lines), `score` (thousandths) and `angle` (tenths of a degree, clockwise as seen; about 900
    for a line that is read downwards). Counting rows would cost a sync, so a table may end in
    spare rows, whose `image` is past the batch's last.
    """

    chars: Table
    words: Table
    lines: Table


class Stage(NamedTuple):
    """One plane of one image that was cut into regions."""

    name: str
    scale: float  # input pixels to one of the plane's
    regions: Array  # int32, on the host: each pixel's row in the image's table, or -1


class Explanation(NamedTuple):
    """Why one image's regions were kept or dropped, on the host."""

    regions: dict[str, Array]
    stages: tuple[Stage, ...]


@dataclass(frozen=True)
class Found:
    """`mask` (bool) and `ink` (uint8) hold the images' pixels end to end, at `raster_starts`."""

    layout: Layout
    mask: Array | None
    ink: Array | None  # None also where the ink is the mask, black on white
    explanations: list[Explanation] | None = None


def raster_starts(shapes: Sequence[tuple[int, ...]]) -> Array:
    """Where each image starts, and the last ends. Multiples of 64, so that bits pack by image."""
    return np.cumsum([0, *(-(-shape[0] * shape[1] // 64) * 64 for shape in shapes)])
