"""Puts the fates of the regions and the parts into words and maps, for `explain=True`."""

import numpy as np

from gputext.backends.columns import CHANNELS, FINE_BITS, Column, Ink, Picture, Plane, Region, Strip
from gputext.found import INK, Explanation, Stage
from gputext.methods.contrast.fates import Fate, progress, trace
from gputext.methods.contrast.measures import DECISIONS
from gputext.methods.contrast.model import Model
from gputext.methods.contrast.verdicts import Verdict
from gputext.methods.contrast.work import Work
from gputext.methods.rules import spelled_out
from gputext.tables import NONE, Array, Table, on_host
from gputext.trees import credit

_NAMED = 2  # measures that are named on each side


def explain(work: Work, model: Model, min_contrast: int, min_score: int) -> list[Explanation]:
    """An image's stages are its planes, and last its strips' ink, whose regions are the parts."""
    backend, fates = work.scene.backend, trace(work, min_contrast, min_score)
    pictures, planes = on_host(work.scene.pyramids.pictures), on_host(work.scene.pyramids.planes)
    regions, parts = on_host(work.letters.regions), on_host(work.cuts.regions)
    plane, strips = planes[regions[:, Region.plane]], on_host(work.cuts.table)
    image = np.concatenate([plane[:, Plane.image], strips[parts[:, Region.plane], Strip.image]])
    sizes = pictures[image][:, [Picture.width, Picture.height] * 2]
    boxes = regions[:, Region.x0 : Region.area] << plane[:, [Plane.level]]
    boxes = np.vstack([boxes, on_host(work.cuts.inks)[:, : Ink.peak]]).clip(0, sizes)
    both, all_fates = np.vstack([regions, parts]), np.vstack(fates)
    area = both[:, Region.area] << 2 * np.concatenate([plane[:, Plane.level], 0 * parts[:, 0]])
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

    maps = backend.download(backend.region_maps(work.letters.labels))
    inks = _ink_maps(work, pictures, progress(fates.parts[:, Fate.verdict]))
    # An empty colour plane shows nothing, and a backend need not have made it.
    shown = np.union1d(np.flatnonzero(planes[:, Plane.channel] == 0), regions[:, Region.plane])
    explanations = []
    for index, ink in enumerate(inks):
        own, rows = shown[planes[shown, Plane.image] == index], np.flatnonzero(image == index)
        number = np.full(len(image) + 1, NONE, np.int32)  # the last is for pixels in no region
        number[rows] = np.arange(len(rows))
        stages = [
            Stage(
                CHANNELS[planes[at, Plane.channel]],
                2.0 ** planes[at, Plane.level],
                number[maps[at]],
            )
            for at in own
        ]
        stages.append(Stage(INK, 1.0, number[len(regions) :][ink]))
        stage = np.where(rows < len(regions), own.searchsorted(both[rows, Region.plane]), len(own))
        table = {"plane": stage} | {name: column[rows] for name, column in columns.items()}
        explanations.append(Explanation(table, tuple(stages)))
    return explanations


def _reasons(work: Work, model: Model, fates: Table) -> dict[str, Array]:
    """The measures that counted most `for` and `against` each row, in its last fitted decision."""
    reasons = np.full((2, len(fates)), "", object)
    for decision, measures, verdicts in (
        ("letter", work.letters.measures, [Verdict.unlike_a_letter]),
        ("chain", work.chains.measures, [Verdict.unlike_a_line]),
        ("need", work.needs, [Verdict.needless]),
        ("track", work.tracks.measures, [Verdict.weak_track]),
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


def _ink_maps(work: Work, pictures: Table, came: Array) -> list[Array]:
    """For each image, the part at each pixel that came furthest, or NONE."""
    backend, columns = work.scene.backend, on_host(work.cuts.columns)
    came = np.append(came, -1)
    maps = [np.full((own[Picture.height], own[Picture.width]), NONE, np.int32) for own in pictures]
    strips = backend.download(backend.region_maps(work.cuts.labels))
    for strip, parts in zip(on_host(work.cuts.table), strips, strict=True):
        x, y, part = strip_pixels(strip, columns, parts)
        shown = maps[strip[Strip.image]]
        further = came[part] > came[shown[y, x]]
        shown[y[further], x[further]] = part[further]
    return maps


def strip_pixels(strip: Array, columns: Table, parts: Array) -> tuple[Array, Array, Array]:
    """On the host, the image's x and y of each pixel that is in a part, and that part."""
    row, column = np.nonzero(parts != NONE)
    own = columns[strip[Strip.first] + column]
    x = (own[:, Column.x] + row * own[:, Column.dx]) >> FINE_BITS
    return x, (own[:, Column.y] + row * own[:, Column.dy]) >> FINE_BITS, parts[row, column]
