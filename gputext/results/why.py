"""`Result.why`, and the order and colour of each verdict."""

import math
import operator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gputext.errors import NotKept, OptionError
from gputext.found import INK, MAP, Explanation, Stage
from gputext.methods import classic, contrast
from gputext.tables import Array, on_host

if TYPE_CHECKING:
    from gputext.results.result import Result

BEFORE, POOLING, AFTER = range(3)


class Look(NamedTuple):
    step: int
    colour: str


# Each method's verdicts in the order of their use. Those that drop backgrounds are pale.
VERDICTS = {
    "background": Look(BEFORE, "#d9ead3"),
    "low erosion resistance": Look(BEFORE, "#f28e2b"),
    "high erosion resistance": Look(BEFORE, "#d4e6f7"),
    "pooling": Look(POOLING, "#e0218a"),
    "low density": Look(AFTER, "#4fb06d"),
    "high density": Look(AFTER, "#2f6fde"),
    "isolation": Look(AFTER, "#8e44ad"),
    "too few votes": Look(AFTER, "#8c564b"),
    "weak core": Look(BEFORE, "#e03131"),
    "repeated": Look(POOLING, "#9a9fa8"),
    "faint": Look(AFTER, "#f5df7a"),
    "no ink": Look(AFTER, "#8c564b"),
    "next line": Look(AFTER, "#b5a642"),
    "stray": Look(AFTER, "#8e44ad"),
    "claimed": Look(AFTER, "#0b7285"),
    "low score": Look(AFTER, "#2b8a3e"),
    "text": Look(AFTER, "#000000"),
}
_MEASURES = classic.VERDICTS | contrast.VERDICTS


def explanation_of(result: "Result") -> Explanation:
    if result.regions is None or result.stages is None:
        raise NotKept("this result has no explanation: detect with explain=True")
    return Explanation(result.regions, result.stages)


def progress(verdicts: Array) -> Array:
    """How far each region came: the place of its verdict in `VERDICTS`."""
    places = {name: place for place, name in enumerate(VERDICTS)}
    return np.fromiter(map(places.__getitem__, verdicts), np.int8, len(verdicts))


def shrinkage(stages: tuple[Stage, ...], plane: int) -> float:
    """Beside the image. A map has half the size of what the detector saw, and ink the full size."""
    seen = stages[plane].scale / (2 if stages[plane].name == MAP else 1)
    return seen / stages[-1].scale


def plane_name(stages: tuple[Stage, ...], plane: int) -> str:
    size = f" at {size_name(shrinkage(stages, plane))}" * (stages[plane].name == MAP)
    return f"plane {plane} ({stages[plane].name}{size})"


def size_name(shrunk: float) -> str:
    return "twice the size" if shrunk < 1 else "full size" if shrunk == 1 else f"1/{shrunk:.0f}"


def why(result: "Result", x: int, y: int) -> str:
    (regions, stages), (height, width) = explanation_of(result), result.shape
    x, y = operator.index(x), operator.index(y)
    if not (0 <= x < width and 0 <= y < height):
        raise OptionError(f"x={x}, y={y} is outside the image, which is {width} x {height}")
    rows = np.unique(np.concatenate([_rows_under(stage, x, y) for stage in stages]))
    # A text kernel lies only along the middle of its line, but its box holds all of that.
    of_map = np.array([stage.name == MAP for stage in stages])[regions["plane"]]
    held = (regions["x0"] <= x) & (x < regions["x1"]) & (regions["y0"] <= y) & (y < regions["y1"])
    rows = np.union1d(rows[rows >= 0], np.flatnonzero(of_map & held))
    in_mask = bool(result.mask[y, x]) if "mask" in result.kept else None
    lines = [f"x={x}, y={y} is {_outcome(result, x, y, in_mask)}."]
    of_ink = np.array([stage.name == INK for stage in stages])[regions["plane"][rows]]
    # The ink is cut afresh, so it has the last word on a pixel, whatever proposed its line.
    proposes = stages[-1].name == INK
    if proposes and not of_ink.any() and "text" in regions["verdict"][rows]:
        lines.append("- paper: it is too pale beside its line's ink (see `ink_threshold`).")
    for at in np.lexsort((-progress(regions["verdict"][rows]), ~of_ink)):
        region = {name: column[rows[at]] for name, column in regions.items()}
        box = " ".join(str(region[edge]) for edge in ("x0", "y0", "x1", "y1"))
        place = f"Region {rows[at]}, box {box}, layer {region['layer']}"
        if len(stages) > 1:
            place += f" of {plane_name(stages, region['plane'])}"
        led_to_line = proposes and not of_ink[at] and region["verdict"] == "text"
        fate = "proposed a line" if led_to_line else _fate(region)
        lines.append(f"- {fate}. {place}")
        lines += [
            f"  {side.title()}: {region[side]}." for side in ("for", "against") if region.get(side)
        ]
    if not len(rows) and proposes:
        lines.append("No region holds it: the detector sees no line here.")
    elif not len(rows):
        lines.append("No region holds it: it differs too little from what is around it.")
    return "\n".join(lines)


def _rows_under(stage: Stage, x: int, y: int) -> Array:
    down, across = (
        slice(min(int(at / stage.scale), size - 1), math.ceil((at + 1) / stage.scale))
        for at, size in zip((y, x), stage.regions.shape, strict=True)
    )
    return stage.regions[down, across].ravel()


def _outcome(result: "Result", x: int, y: int, in_mask: bool | None) -> str:
    x0, y0, x1, y1 = on_host(result.lines.xyxy).T
    holders = np.flatnonzero((x0 <= x) & (x < x1) & (y0 <= y) & (y < y1))
    boxed = f"in the box of line {holders[0]}" if len(holders) else "in no line's box"
    return boxed if in_mask is None else f"{'text' if in_mask else 'not text'}, {boxed}"


def _fate(region: dict[str, Any]) -> str:
    verdict, value, limit = region["verdict"], region["value"], region["limit"]
    if verdict == "text":
        return verdict
    if value == limit == 0:  # nothing was measured
        return f"{verdict}: {_MEASURES[verdict]}"
    sign = "<" if value < limit else ">" if value > limit else "="
    return f"{verdict}: {value:.0f} {sign} {limit:.0f} ({_MEASURES[verdict]})"
