"""What each verdict means, in words and in colour."""

import math
import operator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gputext.errors import NotKept, OptionError
from gputext.found import Explanation, Stage
from gputext.tables import Array, on_host

if TYPE_CHECKING:
    from gputext.result import Result


BEFORE, POOLING, AFTER = range(3)


class Verdict(NamedTuple):
    step: int
    colour: str
    measure: str = ""  # what the `value` and `limit` of `Result.regions` count


# Each method's rules in the order of their use. Those that drop backgrounds are pale.
VERDICTS = {
    "background": Verdict(BEFORE, "#d9ead3", "border pixels: its layer has the most"),
    "low erosion resistance": Verdict(BEFORE, "#f28e2b", "thousandths left by erosion"),
    "high erosion resistance": Verdict(BEFORE, "#d4e6f7", "thousandths left by erosion"),
    "pooling": Verdict(POOLING, "#e0218a", "pixels of its layer, and of the winner"),
    "low density": Verdict(AFTER, "#4fb06d", "density"),
    "high density": Verdict(AFTER, "#2f6fde", "density of the rest of its box"),
    "isolation": Verdict(AFTER, "#8e44ad", "thousandths of its box filled"),
    "too few votes": Verdict(AFTER, "#8c564b", "pixels left at the input's size"),
    "speck": Verdict(BEFORE, "#f28e2b", "longer side, in the plane's pixels"),
    "sparse": Verdict(BEFORE, "#a8dba8", "percent of its box filled"),
    "blob": Verdict(BEFORE, "#b39ddb", "percent left by erosion"),
    "faint": Verdict(BEFORE, "#f5df7a", "step across its edge"),
    "halo": Verdict(BEFORE, "#d4e6f7", "spread of the step across its edge"),
    "uneven edge": Verdict(BEFORE, "#6fd3d3", "spread of the step across its edge"),
    "unlike text": Verdict(BEFORE, "#e03131", "score of its chain"),
    "outline": Verdict(POOLING, "#2b8a3e", "percent of its chain around other letters"),
    "outweighed": Verdict(POOLING, "#2f6fde", "weight of the chains inside, in percent"),
    "covered": Verdict(POOLING, "#f06fc0", "percent of its chain under a stronger one"),
    "repeated": Verdict(POOLING, "#9a9fa8", "percent of its chain found already"),
    "no ink": Verdict(AFTER, "#8c564b", "pixels of ink across its line"),
    "dust": Verdict(AFTER, "#b5a642", "percent of its line's ink in letters"),
    "grain": Verdict(AFTER, "#8e44ad", "ink beside its line, in percent of that in it"),
    "bars": Verdict(AFTER, "#0b7285", "percent of its line's ink in plain bars"),
    "curve": Verdict(AFTER, "#a61e4d", "percent of its line's ink in one curve"),
    "text": Verdict(AFTER, "#000000"),
}


def explanation_of(result: "Result") -> Explanation:
    if result.regions is None or result.stages is None:
        raise NotKept("this result has no explanation: detect with explain=True")
    return Explanation(result.regions, result.stages)


def progress(verdicts: Array) -> Array:
    """How far each region came: the place of its verdict in `VERDICTS`."""
    places = {name: place for place, name in enumerate(VERDICTS)}
    return np.fromiter(map(places.__getitem__, verdicts), np.int8, len(verdicts))


def shrinkage(stages: tuple[Stage, ...], plane: int) -> int:
    return round(stages[plane].scale / stages[0].scale)


def plane_name(stages: tuple[Stage, ...], plane: int) -> str:
    shrunk = shrinkage(stages, plane)
    return f"plane {plane} ({stages[plane].name}{f' at 1/{shrunk}' * (shrunk > 1)})"


def why(result: "Result", x: int, y: int) -> str:
    (regions, stages), (height, width) = explanation_of(result), result.shape
    x, y = operator.index(x), operator.index(y)
    if not (0 <= x < width and 0 <= y < height):
        raise OptionError(f"x={x}, y={y} is outside the image, which is {width} x {height}")
    rows = np.unique(np.concatenate([_rows_under(stage, x, y) for stage in stages]))
    rows = rows[rows >= 0]
    lines = [f"x={x}, y={y} is {_outcome(result, x, y)}."]
    for row in rows[np.argsort(-progress(regions["verdict"][rows]), kind="stable")]:
        region = {name: column[row] for name, column in regions.items()}
        place = "Region {row}, box {x0} {y0} {x1} {y1}, layer {layer}".format(row=row, **region)
        if len(stages) > 1:
            place += f" of {plane_name(stages, region['plane'])}"
        lines.append(f"- {_fate(region['verdict'], region['value'], region['limit'])}. {place}")
    if not len(rows):
        lines.append("No region holds it: it differs too little from what is around it.")
    return "\n".join(lines)


def _rows_under(stage: Stage, x: int, y: int) -> Array:
    down, across = (
        slice(min(int(at / stage.scale), size - 1), math.ceil((at + 1) / stage.scale))
        for at, size in zip((y, x), stage.regions.shape, strict=True)
    )
    return stage.regions[down, across].ravel()


def _outcome(result: "Result", x: int, y: int) -> str:
    x0, y0, x1, y1 = on_host(result.lines.xyxy).T
    holders = np.flatnonzero((x0 <= x) & (x < x1) & (y0 <= y) & (y < y1))
    boxed = f"in the box of line {holders[0]}" if len(holders) else "in no line's box"
    mask = result._on_host("mask")
    return boxed if mask is None else f"{'text' if mask[y, x] else 'not text'}, {boxed}"


def _fate(verdict: str, value: float, limit: float) -> str:
    if verdict == "text" or value == limit == 0:  # nothing was measured
        return verdict
    sign = "<" if value < limit else ">" if value > limit else "="
    return f"{verdict}: {value:.0f} {sign} {limit:.0f} ({VERDICTS[verdict].measure})"
