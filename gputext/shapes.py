"""The two kinds of shape that `metrics` compares: upright boxes and polygons, on the host."""

from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
import shapely
from scipy.spatial import KDTree

from gputext.devices import as_array
from gputext.errors import OptionError
from gputext.results.boxes import Boxes, union_area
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
        # A box that lies half inside another has its centre there, which spares trying all pairs.
        own, their = (each.xyxy[:, :2] + each.xyxy[:, 2:] for each in (self, others))  # doubled
        near = KDTree(own).query_ball_point(their, others._sides().max(axis=1), p=np.inf)
        rows = np.concatenate([[], *near]).astype(np.intp)
        columns = np.repeat(np.arange(len(their)), np.fromiter(map(len, near), np.intp))
        a, b = self.xyxy[rows], others.xyxy[columns]
        common = np.minimum(a[:, 2:], b[:, 2:]) - np.maximum(a[:, :2], b[:, :2])
        return rows, columns, common.clip(0).prod(axis=1)

    def area_with(self, *others: "Upright") -> int:
        return union_area(np.vstack([each.xyxy for each in (self, *others)]).clip(0))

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
            return cls(shapely.box(*Upright.of(shapes, name).xyxy.T))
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
