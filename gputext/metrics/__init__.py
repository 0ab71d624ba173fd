"""Scores against labelled masks, boxes and polygons. Needs the extra `metrics`.

Each function takes NumPy or CuPy arrays, or `Boxes`, and counts on the host. Boxes are rows of
half-open `x0, y0, x1, y1`, and a polygon is (k, 2) points. Where any of the shapes are polygons,
`Boxes` count by their polygons too. What lies in `ignore` counts neither for nor against.

>>> labels = [[10, 10, 50, 20], [10, 30, 50, 40]]
>>> match_boxes([[11, 10, 50, 21]], labels)
Tally(hits=1, found=1, wanted=2)
"""

import math
import numbers
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from gputext.errors import OptionError
from gputext.metrics.shapes import Shapes, Upright, shapes_of
from gputext.support.devices import as_array
from gputext.tables import Array

__all__ = ["Tally", "match_area", "match_boxes", "match_pixels", "score_set"]

MARGINS = (0, -0.2, -0.1, 0.1, 0.2)


@dataclass(frozen=True)
class Tally:
    """How many things were `found`, how many were `wanted`, and how many are both.

    Add tallies to pool a set of images, or average their `f` to give each image one vote.

    >>> total = sum([Tally(1, 1, 4), Tally(2, 3, 2)], Tally())
    >>> total.precision, total.recall, total.f
    (0.75, 0.5, 0.6)
    """

    hits: float = 0
    found: float = 0
    wanted: float = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.hits + other.hits, self.found + other.found, self.wanted + other.wanted)

    @property
    def precision(self) -> float:
        """The share of what was found that is right; 1 if nothing was found."""
        return self.hits / self.found if self.found else 1.0

    @property
    def recall(self) -> float:
        """The share of what was wanted that was found; 1 if nothing was wanted."""
        return self.hits / self.wanted if self.wanted else 1.0

    @property
    def f(self) -> float:
        """The harmonic mean of precision and recall."""
        return 2 * self.hits / (self.found + self.wanted) if self.found or self.wanted else 1.0


def match_pixels(found: Any, wanted: Any, *, ignore: Any = ()) -> Tally:
    """Compare two (H, W) masks, in which text is True, or any one value other than 0.

    >>> match_pixels([[True, True, False]], [[255, 0, 255]], ignore=[[2, 0, 3, 1]])
    Tally(hits=1, found=2, wanted=1)
    """
    found, wanted = _mask(found, "found"), _mask(wanted, "wanted")
    if found.shape != wanted.shape:
        raise OptionError(f"the masks differ in shape: {found.shape} and {wanted.shape}")
    for x0, y0, x1, y1 in Upright.of(ignore, "ignore").xyxy.clip(0):
        found[y0:y1, x0:x1] = wanted[y0:y1, x0:x1] = False
    return Tally(*(int(np.count_nonzero(mask)) for mask in (found & wanted, found, wanted)))


def match_boxes(found: Any, wanted: Any, *, ignore: Any = (), margin: float = 0) -> Tally:
    """Pair as many shapes as possible, one to one, at an intersection over union of 0.5 or more.

    A shape left unpaired is not counted if more than half of it lies in one of `ignore`.
    `margin` grows each found shape on every side, by that share of its thickness.

    >>> twice, label = [[0, 0, 10, 10], [1, 0, 10, 10]], [[0, 0, 10, 10]]
    >>> match_boxes(twice, label)
    Tally(hits=1, found=2, wanted=1)
    """
    found, wanted, ignore = shapes_of(found=found, wanted=wanted, ignore=ignore)
    return _paired(found.grown(_checked(margin)), wanted, ignore)


def match_area(found: Any, wanted: Any, *, ignore: Any = (), margin: float = 0) -> Tally:
    """Compare the areas that two sets of shapes cover, however those are split up.

    >>> words, line = [[0, 0, 4, 2], [6, 0, 10, 2]], [[0, 0, 10, 2]]
    >>> match_area(words, line)
    Tally(hits=16, found=16, wanted=20)
    """
    found, wanted, ignore = shapes_of(found=found, wanted=wanted, ignore=ignore)
    return _covered(found.grown(_checked(margin)), wanted, ignore)


class Figures(NamedTuple):
    """A set's two F-measures, and the margin at which each is reached."""

    box: float
    area: float
    box_margin: float
    area_margin: float


def score_set(images: Iterable[Sequence[Any]], margins: Sequence[float] = MARGINS) -> Figures:
    """The `box` and `area` figures that gputext's own accuracy is given in.

    `images` gives `(found, wanted)` or `(found, wanted, ignore)` for each image. `box` pools the
    tallies of `match_boxes`, and `area` is the mean F of `match_area`. Sets differ in how loosely
    they were labelled, so each figure is the best over `margins`, with one for the whole set.

    >>> score_set([([[12, 12, 48, 22]], [[10, 10, 50, 24]])])
    Figures(box=1.0, area=1.0, box_margin=0, area_margin=0.2)
    """
    boxes = {_checked(margin): Tally() for margin in margins}
    areas: dict[float, list[float]] = {margin: [] for margin in boxes}
    for image in images:
        found, wanted, ignore = (*image, ())[:3]
        found, wanted, ignore = shapes_of(found=found, wanted=wanted, ignore=ignore)
        for margin in boxes:
            grown = found.grown(margin)
            boxes[margin] += _paired(grown, wanted, ignore)
            areas[margin].append(_covered(grown, wanted, ignore).f)
    if not any(areas.values()):
        raise OptionError("there is nothing to score: pass at least one image and one margin")
    box = max(boxes, key=lambda margin: boxes[margin].f)
    area = max(areas, key=lambda margin: sum(areas[margin]))
    return Figures(boxes[box].f, float(np.mean(areas[area])), box, area)


def _paired(found: Shapes, wanted: Shapes, ignore: Shapes) -> Tally:
    sizes, labels = found.areas(), wanted.areas()
    rows, columns, both = found.overlaps(wanted)
    close = (both > 0) & (2 * both >= sizes[rows] + labels[columns] - both)
    graph = csr_array((close[close], (rows[close], columns[close])), (len(sizes), len(labels)))
    rows, _, inside = found.overlaps(ignore)
    counted = np.ones(len(sizes), bool)
    counted[rows[2 * inside > sizes[rows]]] = False
    # Some largest pairing also pairs as many counted shapes as any can, so order does not matter.
    hits = _most_pairs(graph)
    return Tally(hits, hits + int(counted.sum()) - _most_pairs(graph[counted]), len(labels))


def _covered(found: Shapes, wanted: Shapes, ignore: Shapes) -> Tally:
    ignored, *areas = (ignore.area_with(*more) for more in ([], [found], [wanted], [found, wanted]))
    # Sums of floats would leave a speck of area where there is none.
    in_found, in_wanted, in_either = (round(area - ignored, 6) for area in areas)
    return Tally(round(in_found + in_wanted - in_either, 6), in_found, in_wanted)


def _checked(margin: float) -> float:
    if not (isinstance(margin, numbers.Real) and -0.5 < margin < math.inf):
        raise OptionError(f"margin must be a number above -0.5, not {margin!r}")
    return margin


def _mask(values: Any, name: str) -> Array:
    """A copy as bool. Grey is refused, since any cut through it would be a guess."""
    values = as_array(values)
    if values.ndim != 2:
        raise OptionError(f"{name} must be a mask of shape (H, W), not {values.shape}")
    mask = values.astype(bool)
    if values.dtype != bool and (mask & (values != values.max(initial=0))).any():
        raise OptionError(f"{name} has shades of grey: make it a mask first, such as {name} > 127")
    return mask


def _most_pairs(graph: csr_array) -> int:
    return int((maximum_bipartite_matching(graph) >= 0).sum())
