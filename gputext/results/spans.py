"""The part of an image that shapes cover. A band is cut into a span for each row of pixels."""

from collections.abc import Iterator

import numpy as np

from gputext.results.geometry import Bands, grouped, runs
from gputext.tables import Array


def area(bands: Bands, shape: tuple[int, int]) -> float:
    """How many pixels of the image lie in any band."""
    _, y, start, end = _spans(bands, shape)
    # With the rows laid end to end, each span adds what lies past all that start before it.
    start, end = start + y * shape[1], end + y * shape[1]
    order = start.argsort()
    start, reached = start[order], np.maximum.accumulate(end[order])
    start[1:] = np.maximum(start[1:], reached[:-1])
    return float((reached - start).sum())


def painted(bands: Bands, shape: tuple[int, int], windows: Array) -> Iterator[Array]:
    """For each band, a mask of the pixels whose middle lies in it, in an xyxy window around it."""
    band, y, *ends = _spans(bands, shape)
    spans = np.column_stack([y, *np.rint(ends).astype(int)]) - windows[band][:, [1, 0, 0]]
    for own, (x0, y0, x1, y1) in zip(grouped(band, len(windows)), windows.tolist(), strict=True):
        inside = np.zeros((y1 - y0, x1 - x0), bool)
        for row, start, end in spans[own].tolist():
            inside[row, start:end] = True
        yield inside


def boxed(xyxy: Array, shape: tuple[int, int]) -> Array:
    """Bool (H, W): the pixels in any of some upright boxes."""
    inside = np.zeros(shape, bool)
    for x0, y0, x1, y1 in xyxy.clip(0).tolist():
        inside[y0:y1, x0:x1] = True
    return inside


def _spans(bands: Bands, shape: tuple[int, int]) -> tuple[Array, ...]:
    """Each span's band, row, start and end, within the image."""
    points, band = bands.outlines()
    following = np.arange(1, len(band) + 1)
    following[np.diff(band, append=-1) != 0] = np.flatnonzero(np.diff(band, prepend=-1))
    (x0, y0), (x1, y1) = points.T, points[following].T
    row0, row1 = np.ceil([y0 - 0.5, y1 - 0.5]).clip(0, shape[0]).astype(int)
    edge, number = runs(abs(row1 - row0))
    y = np.minimum(row0, row1)[edge] + number
    x = x0[edge] + (y + 0.5 - y0[edge]) * (x1 - x0)[edge] / (y1 - y0)[edge]
    x = x.clip(0, shape[1])
    # In each row of a band, the crossings of its outline take turns to enter and to leave.
    order = np.lexsort((x, band[edge] * shape[0] + y))
    return band[edge[order[::2]]], y[order[::2]], x[order[::2]], x[order[1::2]]
