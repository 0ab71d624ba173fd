"""Scores against labelled masks and boxes. Needs the extra `metrics`.

Each function takes NumPy or CuPy arrays, or `Boxes`, and counts on the host. Boxes are rows of
half-open `x0, y0, x1, y1`. What lies in an `ignore` box counts neither for nor against.

>>> labels = [[10, 10, 50, 20], [10, 30, 50, 40]]
>>> match_boxes([[11, 10, 50, 21]], labels)
Tally(hits=1, found=1, wanted=2)
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching
from scipy.spatial import KDTree

from gputext.boxes import Boxes, union_area
from gputext.errors import OptionError
from gputext.tables import Array, on_host

__all__ = ["Tally", "match_area", "match_boxes", "match_pixels"]


@dataclass(frozen=True)
class Tally:
    """How many things were `found`, how many were `wanted`, and how many are both.

    Add tallies to pool a set of images, or average their `f` to give each image one vote.

    >>> total = sum([Tally(1, 1, 4), Tally(2, 3, 2)], Tally())
    >>> total.precision, total.recall, total.f
    (0.75, 0.5, 0.6)
    """

    hits: int = 0
    found: int = 0
    wanted: int = 0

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
    for x0, y0, x1, y1 in _xyxy(ignore, "ignore").clip(0):
        found[y0:y1, x0:x1] = wanted[y0:y1, x0:x1] = False
    return Tally(*(int(np.count_nonzero(mask)) for mask in (found & wanted, found, wanted)))


def match_boxes(found: Any, wanted: Any, *, ignore: Any = ()) -> Tally:
    """Pair as many boxes as possible, one to one, at an intersection over union of 0.5 or more.

    A box left unpaired is not counted if more than half of it lies in one `ignore` box.

    >>> twice, label = [[0, 0, 10, 10], [1, 0, 10, 10]], [[0, 0, 10, 10]]
    >>> match_boxes(twice, label)
    Tally(hits=1, found=2, wanted=1)
    """
    found, wanted, ignore = _xyxy(found, "found"), _xyxy(wanted, "wanted"), _xyxy(ignore, "ignore")
    rows, columns, both = _overlaps(found, wanted)
    close = 2 * both >= np.maximum(_areas(found)[rows] + _areas(wanted)[columns] - both, 1)
    graph = csr_array((close[close], (rows[close], columns[close])), (len(found), len(wanted)))
    rows, _, inside = _overlaps(found, ignore)
    counted = np.ones(len(found), bool)
    counted[rows[2 * inside > _areas(found)[rows]]] = False
    # Some largest pairing also pairs as many counted boxes as any can, so order does not matter.
    hits = _most_pairs(graph)
    return Tally(hits, hits + int(counted.sum()) - _most_pairs(graph[counted]), len(wanted))


def match_area(found: Any, wanted: Any, *, ignore: Any = ()) -> Tally:
    """Compare the pixels that two sets of boxes cover, however those are split into boxes.

    >>> words, line = [[0, 0, 4, 2], [6, 0, 10, 2]], [[0, 0, 10, 2]]
    >>> match_area(words, line)
    Tally(hits=16, found=16, wanted=20)
    """
    found, wanted, ignore = _xyxy(found, "found"), _xyxy(wanted, "wanted"), _xyxy(ignore, "ignore")
    ignored, *areas = (
        union_area(np.vstack([ignore, *boxes]).clip(0))
        for boxes in ([], [found], [wanted], [found, wanted])
    )
    in_found, in_wanted, in_either = (area - ignored for area in areas)
    return Tally(in_found + in_wanted - in_either, in_found, in_wanted)


def _host(values: Any) -> Array:
    return on_host(values) if hasattr(values, "__cuda_array_interface__") else np.asarray(values)


def _mask(values: Any, name: str) -> Array:
    """A copy as bool. Grey is refused, since any cut through it would be a guess."""
    values = _host(values)
    if values.ndim != 2:
        raise OptionError(f"{name} must be a mask of shape (H, W), not {values.shape}")
    mask = values.astype(bool)
    if values.dtype != bool and (mask & (values != values.max(initial=0))).any():
        raise OptionError(f"{name} has shades of grey: make it a mask first, such as {name} > 127")
    return mask


def _xyxy(boxes: Any, name: str) -> Array:
    rows = _host(boxes.xyxy if isinstance(boxes, Boxes) else boxes)
    if rows.shape != (0,) and rows.shape[1:] != (4,):
        raise OptionError(f"{name} must be boxes of shape (n, 4), not {rows.shape}")
    rows = rows.reshape(-1, 4)
    if not np.isfinite(rows).all() or (rows % 1).any() or (rows[:, 2:] < rows[:, :2]).any():
        raise OptionError(f"{name} must be x0, y0, x1, y1 in whole pixels, x0 <= x1 and y0 <= y1")
    return rows.astype(np.int64)


def _areas(boxes: Array) -> Array:
    return (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)


def _overlaps(boxes: Array, others: Array) -> tuple[Array, Array, Array]:
    """Rows of both and their common area, for at least each box that lies half inside another.

    Such a box has its centre in the other, which spares comparing all pairs.
    """
    doubled_centres = KDTree(boxes[:, :2] + boxes[:, 2:])
    longer_sides = (others[:, 2:] - others[:, :2]).max(axis=1)
    near = doubled_centres.query_ball_point(others[:, :2] + others[:, 2:], longer_sides, p=np.inf)
    rows = np.concatenate([[], *near]).astype(np.intp)
    columns = np.repeat(np.arange(len(others)), np.fromiter(map(len, near), np.intp))
    a, b = boxes[rows], others[columns]
    common = np.minimum(a[:, 2:], b[:, 2:]) - np.maximum(a[:, :2], b[:, :2])
    return rows, columns, common.clip(0).prod(axis=1)


def _most_pairs(graph: csr_array) -> int:
    return int((maximum_bipartite_matching(graph) >= 0).sum())
