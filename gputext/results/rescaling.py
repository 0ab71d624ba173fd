"""What was found in a resized copy, carried back to the input's coordinates."""

import math
from dataclasses import replace

import numpy as np

from gputext.found import Explanation
from gputext.images import resampling
from gputext.results.boxes import Boxes, bands_of, changed
from gputext.results.contents import ALL_LEVELS, Contents
from gputext.results.geometry import wrapped
from gputext.support.devices import beside, device_of
from gputext.tables import Array, namespace

Shape = tuple[int, int]

_ALIKE = 0.005  # factors that differ by a smaller share turn no direction by 0.15 degrees


def rescaled(contents: Contents, shape: Shape) -> Contents:
    """The same in an image of `shape`. The mask and the ink follow when they are read."""
    old = contents.shape
    if old == shape:
        return contents
    moved = replace(contents, shape=shape)
    for level in ALL_LEVELS:
        setattr(moved, level, _boxes(getattr(contents, level), old, shape))
    if contents.explanation:
        moved.explanation = _explanation(contents.explanation, old, shape)
    across, down = _factors(old, shape)
    if across != down:
        turn = math.radians(contents.rotation)
        turn = math.atan2(down * math.sin(turn), across * math.cos(turn))
        moved.rotation = float(wrapped(math.degrees(turn)))
    return moved


def _factors(old: Shape, new: Shape) -> tuple[float, float]:
    """Across and down; the same for both where only the rounding of sizes sets them apart."""
    across, down = new[1] / old[1], new[0] / old[0]
    return (across, across if math.isclose(across, down, rel_tol=_ALIKE) else down)


def _boxes(boxes: Boxes, old: Shape, new: Shape) -> Boxes:
    across, down = _factors(old, new)
    with device_of(boxes.xyxy):
        xyxy = _xyxy(boxes.xyxy, old, new)
        if across != down:
            band, angle = bands_of(boxes).stretched(across, down).columns()
            return changed(boxes, xyxy=xyxy, angle=angle, band=band)
        # One product gives the same bits on the device, and nothing waits for it.
        factors = np.array([across, new[0] / old[0], across, across, 1], np.float32)
        return changed(boxes, xyxy=xyxy, band=boxes.band * beside(xyxy, factors))


def _xyxy(xyxy: Array, old: Shape, new: Shape) -> Array:
    moved = namespace(xyxy).empty_like(xyxy)
    for column, axis in enumerate((1, 0)):
        moved[:, column::2] = resampling.enlarge_edges(xyxy[:, column::2], old[axis], new[axis])
        if new[axis] < old[axis]:  # a box may have fallen between two pixels
            moved[:, column] = moved[:, column].clip(0, new[axis] - 1)
            moved[:, column + 2] = moved[:, column + 2].clip(moved[:, column] + 1, None)
    return moved


def _explanation(explanation: Explanation, old: Shape, new: Shape) -> Explanation:
    edges = ("x0", "y0", "x1", "y1")
    xyxy = _xyxy(np.stack([explanation.regions[edge] for edge in edges], axis=1), old, new)
    across, down = _factors(old, new)
    stages = []
    for stage in explanation.stages:
        # A stage has one scale for both axes, so its map takes on the input's proportions.
        rows, columns = stage.regions.shape
        regions = resampling.enlarge(stage.regions, (max(round(rows * down / across), 1), columns))
        stages.append(stage._replace(scale=stage.scale * across, regions=regions))
    return explanation._replace(
        regions=explanation.regions | dict(zip(edges, xyxy.T.copy(), strict=True)),
        stages=tuple(stages),
    )
