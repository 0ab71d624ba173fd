"""Steps 2 to 6: the regions, and the rules that judge them. Ratios are in thousandths."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from gputext.backends.protocol import Backend, Planes
from gputext.found import Mode
from gputext.methods.rules import Rule, Verdicts, at_least, at_most, passes
from gputext.tables import HUGE, Array, Groups, Table, namespace

if TYPE_CHECKING:
    from gputext.methods.classic.method import Classic


class Regions:
    """The labelled layers of a batch, which any number of settings can judge."""

    def __init__(self, backend: Backend, layers: Planes, shapes: Sequence[tuple[int, ...]]) -> None:
        self.backend = backend
        self.labels, self.table = backend.label(layers)
        self.image_areas = backend.xp.asarray([height * width for height, width in shapes])

    def judge(self, method: "Classic", mode: Mode, verdicts: Verdicts | None = None) -> Array:
        """Whether each region is text. Two syncs."""
        rules = self.erosion_rules(method, mode)
        kept = passes(rules)
        rows = kept.nonzero()[0]  # most regions are specks, and the later steps skip them
        later = [self.pooling_rule(kept, rows)]
        if mode == "page":
            later += self.density_rules(rows, method)
        kept[rows] = passes(later)
        if mode != "char":
            later.append(self.isolation_rule(kept, rows, method))
            kept[rows] = passes(later)
        if verdicts:
            verdicts.record(rules)
            verdicts.record(later, passes(rules).cumsum() - 1)
        return kept

    def erosion_rules(self, method: "Classic", mode: Mode) -> list[Rule]:
        rounded_down, rounded_up = self._resistance
        low = at_least("low erosion resistance", rounded_down, method.min_resistance)
        if mode != "page":
            return [self._background_rule, low]
        return [low, at_most("high erosion resistance", rounded_up, method.max_resistance)]

    def pooling_rule(self, kept: Array, rows: Array) -> Rule:
        pool = self._join_touching(kept).take(rows)
        own = self.table[rows]
        wins, votes, most = _majority(Groups(pool, len(kept)), own.layer, own.area)
        return Rule("pooling", wins, votes, most)

    def density_rules(self, rows: Array, method: "Classic") -> list[Rule]:
        own = self.table[rows]
        box, image = box_area(own), self.image_areas.take(own.plane)
        return [
            at_least("low density", own.area * image // box // box, method.min_density),
            at_least(
                "high density", (1 + box - own.area) * image // box // box, method.min_density
            ),
        ]

    def isolation_rule(self, kept: Array, rows: Array, method: "Classic") -> Rule:
        own = self.table[rows]
        fill = -(-1000 * own.area // box_area(own))
        passed = (fill <= method.max_isolated_fill) | ~kept.take(rows)
        asked = (~passed).nonzero()[0]
        solid = own[asked]
        dx = (solid.x1 - solid.x0) * (method.neighbourhood - 1000) // 2000
        dy = (solid.y1 - solid.y0) * (method.neighbourhood - 1000) // 2000
        grown = {"x0": solid.x0 - dx, "y0": solid.y0 - dy, "x1": solid.x1 + dx, "y1": solid.y1 + dy}
        windows = Table(plane=solid.plane, region=rows.take(asked), **grown)
        passed[asked] = self.backend.crowded(self.labels, kept, windows)
        return Rule("isolation", passed, fill, method.max_isolated_fill)

    def measures(self) -> dict[str, Array]:
        """The ratios that the rules test, as floats for people to read."""
        table, box = self.table, box_area(self.table)
        fill = table.area / box
        return {
            "erosion_resistance": table.eroded / table.area,
            "fill": fill,
            "density": fill * (self.image_areas.take(table.plane) / box),
        }

    @cached_property
    def _join_touching(self) -> Callable[[Array], Array]:
        return self.backend.touching(self.labels, len(self.table))

    @cached_property
    def _resistance(self) -> tuple[Array, Array]:
        eroded, area = 1000 * self.table.eroded, self.table.area
        rounded_down = eroded // area
        return rounded_down, rounded_down + (rounded_down * area < eroded)

    @cached_property
    def _background_rule(self) -> Rule:
        border = self.backend.border_pixels(self.labels, len(self.table))
        planes = Groups(self.table.plane, len(self.image_areas))
        wins, votes, most = _majority(planes, self.table.layer, border)
        return Rule("background", ~wins, votes, most)


def box_area(table: Table) -> Array:
    return (table.x1 - table.x0) * (table.y1 - table.y0)


def _majority(groups: Groups, layer: Array, weight: Array) -> tuple[Array, Array, Array]:
    """Whether a row's layer weighs most in its group (tie: the lowest), its weight, the most."""
    xp = namespace(layer)
    key = groups.of * np.int64(1 << 31) + layer
    party = xp.sort(key).searchsorted(key)
    votes = Groups(party, len(party)).sum(weight).take(party)
    most = groups.max(votes).take(groups.of)
    winner = groups.min(xp.where(votes == most, layer, HUGE)).take(groups.of)
    return layer == winner, votes, most
