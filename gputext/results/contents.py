"""A result's data, and what can be told from it without the image."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from gputext.errors import NotKept
from gputext.found import Explanation
from gputext.images import resampling
from gputext.results.boxes import Boxes, changed
from gputext.results.rasters import Packed
from gputext.support.devices import device_of
from gputext.tables import Array, on_host

LEVELS = ("lines", "words", "chars")  # each is the parent of the next
ALL_LEVELS = ("blocks", *LEVELS)
RASTERS = ("mask", "ink")
WHY_NO_INK = "a quick look stops before any ink is cut: detect without quick"


@dataclass(repr=False, eq=False)
class Contents:
    """The rasters may be packed, and of another size than `shape`, until they are read."""

    shape: tuple[int, int]
    lines: Boxes
    words: Boxes
    chars: Boxes
    mask: Array | Packed | None = None
    ink: Array | Packed | None = None
    explanation: Explanation | None = None
    blocks: Boxes = None  # type: ignore[assignment]  # if there are none, each line is one
    rotation: Array | float = 0.0
    score: Array | float = None  # if there is none, it is the best line's
    quick: bool = False  # if so, `words` and `chars` are empty, as they were not looked for

    def __post_init__(self) -> None:
        if self.blocks is None:
            for name in LEVELS:
                setattr(self, name, changed(getattr(self, name), block=self.rows_in("lines", name)))
            self.blocks = self.lines
        if self.score is None:
            self.score = on_host(self.lines.score).max(initial=0)

    def levels(self) -> tuple[str, ...]:
        """Those of `LEVELS` that were looked for."""
        return LEVELS[:1] if self.quick else LEVELS

    def require_ink(self, wanted: str) -> None:
        if self.quick:
            raise NotKept(f"this result has no {wanted}, since {WHY_NO_INK}")

    def boxes(self, level: str) -> Boxes:
        """One of `ALL_LEVELS`, if it was looked for."""
        if level in LEVELS[1:]:
            self.require_ink(level)
        return getattr(self, level)

    def rows_in(self, level: str, of: str = "chars") -> Array:
        """On the host, the row of `level` that each box of the lower level `of` belongs to."""
        if level == "blocks":
            return on_host(self.lines.block)[self.rows_in("lines", of)]
        rows = np.arange(len(getattr(self, of)), dtype=np.int32)
        for below in LEVELS[LEVELS.index(of) : LEVELS.index(level) : -1]:
            rows = on_host(getattr(self, below).parent)[rows]
        return rows

    def kept(self) -> tuple[str, ...]:
        return tuple(name for name in RASTERS if getattr(self, name) is not None)

    def dense(self, name: str) -> Array:
        """The "mask" or the "ink" at the input's size, which may be the very array that is held."""
        self.require_ink(name)
        raster = getattr(self, name)
        if raster is None:
            raise NotKept(f"this result has no {name}: detect with {name!r} in keep")
        if isinstance(raster, Packed):
            raster = raster.unpack()
        if raster.shape == self.shape:
            return raster
        with device_of(raster):
            return resampling.enlarge(raster, self.shape)

    def on_host(self, convert: Callable[[Array], Array | Packed]) -> "Contents":
        """A copy, whose rasters are what `convert` makes of those that are not packed."""
        levels = {level: getattr(self, level).to_numpy() for level in ALL_LEVELS}
        copy = replace(self, rotation=float(self.rotation), score=float(self.score), **levels)
        for name in self.kept():
            if not isinstance(raster := getattr(self, name), Packed):
                setattr(copy, name, convert(on_host(raster)))
        return copy
