"""Puts the fates of the regions into words and maps, for `explain=True`."""

import numpy as np

from gputext.backends.columns import FINE_BITS, Column, Crop, Ink, Picture, Region
from gputext.backends.trees import credit
from gputext.found import INK, MAP, Explanation, Stage
from gputext.layout.bands import PIXEL, Band
from gputext.methods.contrast.fates import Fate, progress, trace
from gputext.methods.contrast.features import DECISIONS
from gputext.methods.contrast.find.outputs import SHRINK
from gputext.methods.contrast.find.tiles import Grid
from gputext.methods.contrast.model import Model
from gputext.methods.contrast.state import State
from gputext.methods.contrast.verdicts import Verdict
from gputext.methods.rules import spelled_out
from gputext.tables import NONE, Array, on_host

_NAMED = 2  # features that are named on each side


def explain(state: State, model: Model, min_contrast: int, min_score: int) -> list[Explanation]:
    """For each image, a table of its regions, and their maps: each level's mask, then the ink."""
    backend, plan = state.context.backend, state.maps.plan
    fates, pictures = (
        trace(state, min_contrast, min_score),
        on_host(state.context.pyramids.pictures),
    )
    in_masks, in_crops = on_host(state.text_kernels.regions), on_host(state.cuts.regions)
    image_of_crop, stride = on_host(state.cuts.table)[:, Crop.image], 1 << plan[:, Grid.level] + 1
    image = np.append(
        plan[in_masks[:, Region.plane], Grid.image], image_of_crop[in_crops[:, Region.plane]]
    )
    regions, all_fates = np.vstack([in_masks, in_crops]), np.vstack(fates)
    strides = np.append(stride[in_masks[:, Region.plane]], np.ones(len(in_crops), np.int64))
    sizes = pictures[image][:, [Picture.width, Picture.height] * 2]
    boxes = _boxes(state, in_masks, strides[: len(in_masks), None]).clip(0, sizes)
    area, box = (
        regions[:, Region.area] * strides**2,
        (boxes[:, 2:] - boxes[:, :2]).prod(axis=1).clip(1),
    )
    columns = {
        "layer": regions[:, Region.layer] - 1,
        **dict(zip(("x0", "y0", "x1", "y1"), boxes.T, strict=True)),
        "area": area,
        "erosion_resistance": regions[:, Region.eroded] / regions[:, Region.area],
        "density": area / box * (sizes[:, 0] * sizes[:, 1] / box),
        **spelled_out(all_fates, Verdict),
        **_reasons(state, model, all_fates),
    }

    maps = backend.download(backend.region_maps(state.text_kernels.labels))
    inks = _ink_maps(state, pictures, progress(fates.components[:, Fate.verdict]))
    explanations = []
    for index, ink in enumerate(inks):
        own = np.flatnonzero((plan[:, Grid.image] == index) & state.maps.read)
        rows = np.flatnonzero(image == index)
        number = np.full(len(image) + 1, NONE, np.int32)  # the last is for pixels in no region
        number[rows] = np.arange(len(rows))
        shapes = (plan[own][:, [Grid.height, Grid.width]] + 1) // 2
        stages = [
            Stage(MAP, float(stride[at]), number[maps[at][:height, :width]])
            for at, (height, width) in zip(own, shapes, strict=True)
        ]
        stages.append(Stage(INK, 1.0, number[len(in_masks) :][ink]))
        level = own.searchsorted(regions[rows, Region.plane])
        table = {"plane": np.where(rows < len(in_masks), level, len(own))}
        table |= {name: column[rows] for name, column in columns.items()}
        explanations.append(Explanation(table, tuple(stages)))
    return explanations


def _boxes(state: State, text_kernels: Array, strides: Array) -> Array:
    """In the image. A text kernel's box is grown to that of its line, to hold the letters."""
    grown = on_host(state.bands)[:, [Band.height]] * SHRINK // (100 * PIXEL) + 1
    shrunk = text_kernels[:, [Region.x0, Region.y0, Region.x1, Region.y1]] * strides
    inks = on_host(state.cuts.inks)[:, [Ink.x0, Ink.y0, Ink.x1, Ink.y1]]
    return np.vstack([shrunk + grown * [-1, -1, 1, 1], inks])


def _reasons(state: State, model: Model, fates: Array) -> dict[str, Array]:
    """The features that counted most `for` and `against` each row, in its last fitted decision."""
    reasons = np.full((2, len(fates)), "", object)
    for decision, features, verdicts in (
        ("text_kernel", state.suppression.features, [Verdict.weak_core, Verdict.repeated]),
        ("component", state.membership.features, [Verdict.stray]),
        ("line", state.scores.features, [Verdict.low_score, Verdict.text]),
    ):
        judged = np.flatnonzero(np.isin(fates[:, Fate.verdict], verdicts))
        rows, back = np.unique(fates[judged, Fate.row], return_inverse=True)
        given = credit(model.trees[decision], model.expected[decision], on_host(features)[rows])
        meanings = [column.meaning for column in DECISIONS[decision]]
        for side, signed in enumerate((given, -given)):
            named = [
                ", and ".join(meanings[at] for at in np.argsort(-own)[:_NAMED] if own[at] > 0)
                for own in signed
            ]
            reasons[side, judged] = np.array(named, object)[back]
    return {"for": reasons[0], "against": reasons[1]}


def _ink_maps(state: State, pictures: Array, came: Array) -> list[Array]:
    """For each image, the region at each pixel that came furthest, or NONE."""
    backend, columns = state.context.backend, on_host(state.cuts.columns)
    came = np.append(came, -1)
    maps = [np.full((own[Picture.height], own[Picture.width]), NONE, np.int32) for own in pictures]
    crops = backend.download(backend.region_maps(state.cuts.labels))
    for crop, regions in zip(on_host(state.cuts.table), crops, strict=True):
        x, y, region = crop_pixels(crop, columns, regions)
        shown = maps[crop[Crop.image]]
        further = np.flatnonzero(came[region] > came[shown[y, x]])
        further = further[came[region[further]].argsort()]  # two may share a pixel
        shown[y[further], x[further]] = region[further]
    return maps


def crop_pixels(crop: Array, columns: Array, regions: Array) -> tuple[Array, Array, Array]:
    """On the host, the image's x and y of each of a crop's pixels in a region, and that region."""
    row, column = np.nonzero(regions != NONE)
    own = columns[crop[Crop.first] + column]
    x = (own[:, Column.x] + row * own[:, Column.dx]) >> FINE_BITS
    return x, (own[:, Column.y] + row * own[:, Column.dy]) >> FINE_BITS, regions[row, column]
