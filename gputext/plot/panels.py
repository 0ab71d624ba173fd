"""The stages of an explanation as pictures."""

from collections.abc import Iterable, Iterator
from functools import reduce

import numpy as np
from PIL import Image, ImageColor

from gputext.found import INK, Explanation, Stage
from gputext.results.portrait import View
from gputext.results.why import (
    AFTER,
    BEFORE,
    VERDICTS,
    plane_name,
    progress,
    shrinkage,
    size_name,
)
from gputext.tables import Array

_FINER = 2  # samples along each drawn pixel, so that thin strokes show
_COLOURS = np.array([ImageColor.getrgb(each.colour) for each in VERDICTS.values()], np.uint8)
_STEPS = np.array([each.step for each in VERDICTS.values()])
_COARSEST = 8  # planes that are shrunk this much or more share a panel
_ON_THE_INK = " on the ink"
_WHITE, _NO_LAYER = (255, 255, 255), (150, 172, 196)


def panels(
    explanation: Explanation, view: View, plane: int | None
) -> Iterator[tuple[str, Image.Image]]:
    """The title and picture of the layers, the regions, the verdicts and the pooling."""
    regions, stages = explanation
    came = progress(regions["verdict"])
    shown = _richest(explanation) if plane is None else plane
    of = f" of {plane_name(stages, shown)}" * (len(stages) > 1)

    def painted(rows: Array, colours: Array, elsewhere: tuple[int, ...] = _WHITE) -> Image.Image:
        pixels = np.vstack([colours, elsewhere]).astype(np.uint8)[rows]
        return Image.fromarray(pixels).resize(view.size, Image.Resampling.BOX)

    rows = _sampled(stages[shown], view)
    lightest = regions["layer"][regions["plane"] == shown].max(initial=1)
    greys = 255 * regions["layer"] // lightest
    yield f"Layers{of}", painted(rows, greys[:, None].repeat(3, 1), _NO_LAYER)
    yield f"Regions{of}", painted(rows, np.random.default_rng(0).integers(40, 236, (len(came), 3)))

    # Coarse regions would bury the small letters, so each size has a panel of its own.
    groups = {of: [rows]} if plane is not None or len(stages) == 1 else _by_size(stages, view)
    judged = {title: _furthest(maps, came) for title, maps in groups.items()}
    for title, rows in judged.items():
        yield f"Verdicts{title}", painted(rows, _COLOURS[came])

    if len(judged) > 1:  # the ink's parts take no part in pooling
        judged.pop(_ON_THE_INK, None)
    colours = _COLOURS[came]
    colours[_STEPS[came] == BEFORE], colours[_STEPS[came] == AFTER] = 255, 0
    yield "Pooling, with the winners in black", painted(_furthest(judged.values(), came), colours)


def _richest(explanation: Explanation) -> int:
    """The plane with most regions that came as far as the pooling."""
    regions, stages = explanation
    pooled = _STEPS[progress(regions["verdict"])] != BEFORE
    counts = np.bincount(regions["plane"][pooled], minlength=len(stages))
    return int((counts * [stage.name != INK for stage in stages]).argmax())


def _by_size(stages: tuple[Stage, ...], view: View) -> dict[str, list[Array]]:
    groups: dict[str, list[Array]] = {}
    for plane, stage in enumerate(stages):
        shrunk = min(shrinkage(stages, plane), _COARSEST)
        size = size_name(shrunk) + " and less" * (shrunk == _COARSEST)
        title = _ON_THE_INK if stage.name == INK else f" at {size}"
        groups.setdefault(title, []).append(_sampled(stage, view))
    return groups


def _furthest(maps: Iterable[Array], came: Array) -> Array:
    """At each pixel, the region that came furthest."""
    came = np.append(came, -1)
    return reduce(lambda best, rows: np.where(came[rows] > came[best], rows, best), maps)


def _sampled(stage: Stage, view: View) -> Array:
    rows, (width, height) = stage.regions, view.size
    for axis, start, stop, size in (0, view.y0, view.y1, height), (1, view.x0, view.x1, width):
        centres = start + (np.arange(_FINER * size) + 0.5) * (stop - start) / (_FINER * size)
        rows = rows.take((centres / stage.scale).astype(int), axis, mode="clip")
    return rows
