"""From the polygons that people and other detectors draw around text, to edges and bands."""

import math
from typing import Any

import numpy as np

from gputext.errors import OptionError
from gputext.results.boxes import Boxes
from gputext.results.geometry import Bands
from gputext.support.devices import as_array
from gputext.tables import Array

_CLEARLY_WIDER = 1.25  # times as far apart, at which a polygon's edges are taken to be mispaired
_CLEARLY_THINNER = 0.8  # of a straight band's height, under which a bent one is taken instead
_OUTSIDE = 0.25  # of an image's size, by which a line may stick out of it


def checked_polygons(shapes: Any, size: tuple[int, int]) -> list[Array]:
    """A caller's boxes or polygons as (k, 2) floats. `size` is the image's width and height."""
    shapes = shapes.to_numpy().polygons() if isinstance(shapes, Boxes) else shapes
    try:
        return [_checked(shape, f"lines[{at}]", np.array(size)) for at, shape in enumerate(shapes)]
    except OptionError:
        raise
    except (TypeError, ValueError) as error:
        raise OptionError(f"lines must be a list of polygons or boxes ({error})") from None


def _checked(shape: Any, name: str, size: Array) -> Array:
    points = as_array(shape).astype(float)
    if not np.isfinite(points).all():
        raise OptionError(f"{name} has a number that is not finite")
    if points.shape == (4,):
        if (points[2:] < points[:2]).any():
            raise OptionError(f"{name} must be x0, y0, x1, y1 with x0 < x1 and y0 < y1")
        points = corners_of(points)
    if not (points.ndim == 1 or points.shape[-1:] == (2,)) or points.size % 2 or points.size < 6:
        raise OptionError(f"{name} must be x0, y0, x1, y1, or a polygon of three or more x, y")
    points = points.reshape(-1, 2)
    if np.linalg.matrix_rank(points - points[0]) < 2:
        raise OptionError(f"{name} is empty: it has no area")
    low, high, slack = points.min(axis=0), points.max(axis=0), _OUTSIDE * size.max()
    if ((high <= 0) | (low >= size) | (low < -slack) | (high > size + slack)).any():
        raise OptionError(f"{name} lies outside the image, which is {size[0]} x {size[1]}")
    return points


def checked_boxes(boxes: Any, name: str) -> Array:
    """A caller's upright box, or several, as (n, 4) whole pixels."""
    try:
        xyxy = as_array(boxes.xyxy if isinstance(boxes, Boxes) else boxes).astype(float)
    except (TypeError, ValueError):
        xyxy = np.array(np.nan)
    if (xyxy.size and xyxy.shape[-1:] != (4,)) or xyxy.ndim > 2 or not np.isfinite(xyxy).all():
        raise OptionError(f"{name} must have four finite numbers to a box: x0, y0, x1, y1")
    xyxy = xyxy.reshape(-1, 4)
    if (xyxy[:, 2:] <= xyxy[:, :2]).any():
        raise OptionError(f"{name} must have x0 < x1 and y0 < y1")
    return xyxy.clip(0, np.iinfo(np.int32).max).round().astype(int)


def band_around(polygon: Array) -> Bands:
    """The one straight or bent band that holds a polygon most tightly."""
    top, bottom = edges_of(polygon)
    middle, rows = (top + bottom) @ [0.5, 0.5j], np.zeros(len(polygon), int)
    start, centre, end = middle[[0]], middle[[(len(middle) - 1) // 2]], middle[[-1]]
    straight = Bands.through(start, (start + end) / 2, end).around(polygon, rows)
    if len(middle) == 2 or not abs((centre - start) * (end - centre)):
        return straight
    bent = Bands.through(start, centre, end).around(polygon, rows)
    return bent if bent.height < _CLEARLY_THINNER * straight.height else straight


def edges_of(polygon: Array, letters: int = 0) -> tuple[Array, Array]:
    """Its top and its bottom, each from the left as its text stands. `letters` is 0 if unknown."""
    if (polygon[0] == polygon[-1]).all() and len(polygon) > 4:  # it was closed
        polygon = polygon[:-1]
    if len(polygon) % 2:
        polygon = rectangle_around(polygon, _main_axis(polygon))
    return halves_of(
        _from_top_left(polygon, letters) if len(polygon) == 4 else _along_the_top(polygon)
    )


def halves_of(polygon: Array) -> tuple[Array, Array]:
    """The top and the bottom of a polygon that runs clockwise from its top left."""
    return polygon[: len(polygon) // 2], polygon[: len(polygon) // 2 - 1 : -1]


def corners_of(box: Any) -> Array:
    return np.array(box, float)[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2)


def _main_axis(points: Array) -> float:
    (xx, xy), (_, yy) = np.cov(points.T)
    return math.atan2(2 * xy, xx - yy) / 2


def rectangle_around(points: Array, angle: float) -> Array:
    axes = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
    (u0, v0), (u1, v1) = (points @ axes.T).min(axis=0), (points @ axes.T).max(axis=0)
    return np.array([[u0, v0], [u1, v0], [u1, v1], [u0, v1]]) @ axes


def _from_top_left(corners: Array, letters: int) -> Array:
    """Clockwise, with the first edge along the text: the most level one, unless it is too short."""
    (ax, ay), (bx, by) = corners[2] - corners[0], corners[3] - corners[1]
    corners = corners if ax * by > ay * bx else corners[::-1]
    edges = np.roll(corners, -1, axis=0) - corners
    lengths = np.linalg.norm(edges, axis=1) + 1e-9
    first = int((edges[:, 0] / lengths).argmax())
    tall = lengths[(first + 1) % 4] / lengths[first]
    runs_down = letters != 1 and tall > (2.5 if letters in (0, 2) else 1.5)
    return np.roll(corners, -first - runs_down, axis=0)


def _along_the_top(points: Array) -> Array:
    """Clockwise, from the start at which the points of the two edges face each other."""
    (x, y), half = points.T, len(points) // 2
    clockwise = x @ np.roll(y, -1) >= y @ np.roll(x, -1)
    points = points if clockwise else points[::-1]
    starts = [np.roll(points, -start, axis=0) for start in range(half)]
    widths = [np.linalg.norm(each[:half] - each[::-1][:half], axis=1).sum() for each in starts]
    if widths[0] > _CLEARLY_WIDER * min(widths):
        points = starts[int(np.argmin(widths))]
    elif clockwise:
        return points
    return points if points[half - 1, 0] >= points[0, 0] else np.roll(points, half, axis=0)
