"""What a method is asked for, and what it finds in a batch."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from gputext.tables import Array

Mode: TypeAlias = Literal["page", "line", "char"]
Order: TypeAlias = Literal["auto", "ltr", "rtl", "rows"]

MAP, INK = "map", "ink"  # stages whose regions are text kernels, and the ink of their lines


class Request(NamedTuple):
    """What a method is asked for. `gputext.detect` explains each."""

    mode: Mode = "page"
    order: Order = "auto"
    keep: Collection[str] = ("mask", "ink")
    explain: bool = False
    quick: bool = False
    lines: Sequence[Array] | None = None  # for each image, a table of `Band` on the host


class Layout(NamedTuple):
    """The boxes of a batch, as the columns of `Boxes`: all blocks, lines, words, then characters.

    `firsts` is on the host. It says where each image's boxes of those four levels start, and in
    its last row where the levels end. `pages` has each image's rotation and score.
    """

    firsts: Array
    xyxy: Array
    parent: Array
    score: Array
    angle: Array
    band: Array
    block: Array
    standing: Array
    cell: Array
    pages: Array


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
