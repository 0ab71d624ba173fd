"""The two kinds of shape that `metrics` compares: upright boxes and polygons, on the host."""

from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
import shapely

from gputext.errors import OptionError
from gputext.results.boxes import Boxes
from gputext.support.devices import as_array
from gputext.tables import Array


class Shapes(Protocol):
    def areas(self) -> Array: ...

    def grown(self, margin: float) -> Self:
        """Each grown on every side by this share of its thickness."""

    def overlaps(self, others: Self) -> tuple[Array, Array, Array]:
        """Rows of both and their common area, for at least each shape half inside another."""

    def area_with(self, *others: Self) -> float:
        """The area that these and the others cover between them."""


def shapes_of(**given: Any) -> list[Shapes]:
    """All as polygons if any are. The names are for errors."""
    kind = Polygons if any(map(_are_polygons, given.values())) else Upright
    return [kind.of(shapes, name) for name, shapes in given.items()]


def _are_polygons(shapes: Any) -> bool:
    listed = isinstance(shapes, list | tuple) and len(shapes) > 0
    return as_array(shapes[0]).ndim == 2 if listed else getattr(shapes, "ndim", 0) == 3


@dataclass
class Upright:
    xyxy: Array

    @classmethod
    def of(cls, boxes: Any, name: str) -> "Upright":
        rows = as_array(boxes.xyxy if isinstance(boxes, Boxes) else boxes)
        if rows.shape != (0,) and rows.shape[1:] != (4,):
            raise OptionError(f"{name} must be boxes of shape (n, 4), not {rows.shape}")
        rows = rows.reshape(-1, 4)
        if not np.isfinite(rows).all() or (rows % 1).any() or (rows[:, 2:] < rows[:, :2]).any():
            raise OptionError(
                f"{name} must be x0, y0, x1, y1 in whole pixels, x0 <= x1 and y0 <= y1"
            )
        return cls(rows.astype(np.int64))

    def areas(self) -> Array:
        return self._sides().prod(axis=1)

    def grown(self, margin: float) -> "Upright":
        pixels = np.round(margin * self._sides().min(axis=1, keepdims=True)).astype(np.int64)
        return Upright(self.xyxy + pixels * (-1, -1, 1, 1))

    def overlaps(self, others: "Upright") -> tuple[Array, Array, Array]:
        rows, columns = shapely.STRtree(others.polygons()).query(self.polygons())
        a, b = self.xyxy[rows], others.xyxy[columns]
        common = np.minimum(a[:, 2:], b[:, 2:]) - np.maximum(a[:, :2], b[:, :2])
        return rows, columns, common.clip(0).prod(axis=1)

    def area_with(self, *others: "Upright") -> int:
        return union_area(np.vstack([each.xyxy for each in (self, *others)]).clip(0))

    def polygons(self) -> Array:
        return shapely.box(*self.xyxy.T)

    def _sides(self) -> Array:
        return self.xyxy[:, 2:] - self.xyxy[:, :2]


@dataclass
class Polygons:
    each: Array  # of Shapely's geometries

    @classmethod
    def of(cls, shapes: Any, name: str) -> "Polygons":
        if isinstance(shapes, Boxes):
            shapes = shapes.to_numpy().polygons()
        elif not _are_polygons(shapes):
            return cls(Upright.of(shapes, name).polygons())
        rings = [as_array(ring) for ring in shapes]
        if not all(r.shape[1:] == (2,) and len(r) > 2 and np.isfinite(r).all() for r in rings):
            raise OptionError(f"{name} must be polygons, each of three or more finite x, y points")
        # People's labels sometimes cross themselves.
        return cls(shapely.make_valid(np.array([shapely.Polygon(ring) for ring in rings], object)))

    def areas(self) -> Array:
        return shapely.area(self.each)

    def grown(self, margin: float) -> "Polygons":
        # The shorter side of a rectangle with the same perimeter and area.
        mean_side = shapely.length(self.each) / 4
        thickness = mean_side - np.sqrt((mean_side**2 - self.areas()).clip(0))
        return Polygons(shapely.buffer(self.each, margin * thickness, join_style="mitre"))

    def overlaps(self, others: "Polygons") -> tuple[Array, Array, Array]:
        rows, columns = shapely.STRtree(others.each).query(self.each)
        common = shapely.intersection(self.each[rows], others.each[columns])
        return rows, columns, shapely.area(common)

    def area_with(self, *others: "Polygons") -> float:
        return shapely.union_all(np.concatenate([some.each for some in (self, *others)])).area


def union_area(xyxy: Array) -> int:
    """The pixels in any upright box, counted on the grid of the boxes' own edges."""
    xs, ys = np.unique(xyxy[:, ::2]), np.unique(xyxy[:, 1::2])
    (x0, x1), (y0, y1) = xs.searchsorted(xyxy[:, ::2].T), ys.searchsorted(xyxy[:, 1::2].T)
    depth = np.zeros((len(ys), len(xs)), np.int32)
    for y, x, step in ((y0, x0, 1), (y0, x1, -1), (y1, x0, -1), (y1, x1, 1)):
        np.add.at(depth, (y, x), step)
    depth.cumsum(axis=0, out=depth).cumsum(axis=1, out=depth)
    return int(((depth[:-1, :-1] > 0) * np.diff(xs)).sum(axis=1) @ np.diff(ys))
