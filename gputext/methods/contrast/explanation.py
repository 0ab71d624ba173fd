"""Puts the fates of the cores and the parts into words and maps, for `explain=True`."""

import numpy as np

from gputext.backends.columns import FINE_BITS, Column, Ink, Picture, Region, Strip
from gputext.found import INK, MAP, Explanation, Stage
from gputext.layout.bands import PIXEL, Band
from gputext.methods.contrast.fates import Fate, progress, trace
from gputext.methods.contrast.find.answers import SHRINK
from gputext.methods.contrast.find.tiles import Grid
from gputext.methods.contrast.measures import DECISIONS
from gputext.methods.contrast.model import Model
from gputext.methods.contrast.verdicts import Verdict
from gputext.methods.contrast.work import Work
from gputext.methods.rules import spelled_out
from gputext.tables import NONE, Array, on_host
from gputext.trees import credit

_NAMED = 2  # measures that are named on each side


def explain(work: Work, model: Model, min_contrast: int, min_score: int) -> list[Explanation]:
    """An image's stages are its maps, and last its strips' ink, whose regions are the parts."""
    backend, fates, plan = work.scene.backend, trace(work, min_contrast, min_score), work.map.plan
    pictures, strips = on_host(work.scene.pyramids.pictures), on_host(work.cuts.table)
    regions, parts = on_host(work.cores.regions), on_host(work.cuts.regions)
    grid, dot = plan[regions[:, Region.plane]], 1 << plan[:, Grid.level] + 1
    image = np.concatenate([grid[:, Grid.image], strips[parts[:, Region.plane], Strip.image]])
    sizes = pictures[image][:, [Picture.width, Picture.height] * 2]
    # A core's box is that of its line, so that it holds the letters.
    dots, grown = (
        dot[regions[:, [Region.plane]]],
        on_host(work.bands)[:, [Band.height]] * SHRINK // (100 * PIXEL),
    )
    boxes = regions[:, [Region.x0, Region.y0, Region.x1, Region.y1]] * dots + (grown + 1) * [
        -1,
        -1,
        1,
        1,
    ]
    boxes = np.vstack([boxes, on_host(work.cuts.inks)[:, [Ink.x0, Ink.y0, Ink.x1, Ink.y1]]]).clip(
        0, sizes
    )
    both, all_fates = np.vstack([regions, parts]), np.vstack(fates)
    area = both[:, Region.area] * np.append(dots**2, np.ones(len(parts), np.int64))
    box = np.maximum((boxes[:, 2:] - boxes[:, :2]).prod(axis=1), 1)
    columns = {
        "layer": both[:, Region.layer] - 1,
        **dict(zip(("x0", "y0", "x1", "y1"), boxes.T, strict=True)),
        "area": area,
        "erosion_resistance": both[:, Region.eroded] / both[:, Region.area],
        "density": area / box * (sizes[:, 0] * sizes[:, 1] / box),
        **spelled_out(all_fates, Verdict),
        **_reasons(work, model, all_fates),
    }

    maps = backend.download(backend.region_maps(work.cores.labels))
    inks = _ink_maps(work, pictures, progress(fates.parts[:, Fate.verdict]))
    explanations = []
    for index, ink in enumerate(inks):
        own, rows = (
            np.flatnonzero((plan[:, Grid.image] == index) & work.map.read),
            np.flatnonzero(image == index),
        )
        number = np.full(len(image) + 1, NONE, np.int32)  # the last is for pixels in no region
        number[rows] = np.arange(len(rows))
        shapes = (plan[own][:, [Grid.height, Grid.width]] + 1) // 2
        stages = [
            Stage(MAP, float(dot[at]), number[maps[at][:height, :width]])
            for at, (height, width) in zip(own, shapes, strict=True)
        ]
        stages.append(Stage(INK, 1.0, number[len(regions) :][ink]))
        stage = np.where(rows < len(regions), own.searchsorted(both[rows, Region.plane]), len(own))
        table = {"plane": stage} | {name: column[rows] for name, column in columns.items()}
        explanations.append(Explanation(table, tuple(stages)))
    return explanations


def _reasons(work: Work, model: Model, fates: Array) -> dict[str, Array]:
    """The measures that counted most `for` and `against` each row, in its last fitted decision."""
    reasons = np.full((2, len(fates)), "", object)
    for decision, measures, verdicts in (
        ("core", work.choice.measures, [Verdict.weak_core, Verdict.repeated]),
        ("part", work.parts.measures, [Verdict.stray]),
        ("line", work.scores.measures, [Verdict.low_score, Verdict.text]),
    ):
        judged = np.flatnonzero(np.isin(fates[:, Fate.verdict], verdicts))
        rows, back = np.unique(fates[judged, Fate.row], return_inverse=True)
        given = credit(model.trees[decision], model.expected[decision], on_host(measures)[rows])
        meanings = [column.meaning for column in DECISIONS[decision]]
        for side, signed in enumerate((given, -given)):
            named = [
                ", and ".join(meanings[at] for at in np.argsort(-own)[:_NAMED] if own[at] > 0)
                for own in signed
            ]
            reasons[side, judged] = np.array(named, object)[back]
    return {"for": reasons[0], "against": reasons[1]}


def _ink_maps(work: Work, pictures: Array, came: Array) -> list[Array]:
    """For each image, the part at each pixel that came furthest, or NONE."""
    backend, columns = work.scene.backend, on_host(work.cuts.columns)
    came = np.append(came, -1)
    maps = [np.full((own[Picture.height], own[Picture.width]), NONE, np.int32) for own in pictures]
    strips = backend.download(backend.region_maps(work.cuts.labels))
    for strip, parts in zip(on_host(work.cuts.table), strips, strict=True):
        x, y, part = strip_pixels(strip, columns, parts)
        shown = maps[strip[Strip.image]]
        further = np.flatnonzero(came[part] > came[shown[y, x]])
        further = further[came[part[further]].argsort()]  # two of a strip's parts may share a pixel
        shown[y[further], x[further]] = part[further]
    return maps


def strip_pixels(strip: Array, columns: Array, parts: Array) -> tuple[Array, Array, Array]:
    """On the host, the image's x and y of each pixel that is in a part, and that part."""
    row, column = np.nonzero(parts != NONE)
    own = columns[strip[Strip.first] + column]
    x = (own[:, Column.x] + row * own[:, Column.dx]) >> FINE_BITS
    return x, (own[:, Column.y] + row * own[:, Column.dy]) >> FINE_BITS, parts[row, column]
