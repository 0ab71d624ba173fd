"""The contrast method's parameters, and its steps in order."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gputext import layout
from gputext.backends.plans import DROPPED
from gputext.backends.protocol import Backend, Images, Pyramids
from gputext.found import Found, Mode, raster_starts
from gputext.layout import bands, words
from gputext.layout.chains import chain
from gputext.methods.contrast import measures, parts, pooling, regions, scoring, strips
from gputext.methods.contrast.colours import COLOURS
from gputext.methods.contrast.explanation import RecordedTrail, Trail
from gputext.methods.parameters import check_ranges
from gputext.methods.rules import Rule, at_least, passes
from gputext.tables import Array, Groups, Table, namespace, needed

RULE_LENGTH = 48  # pixels of a level: a straight stretch this long is no stroke of a letter there

_RANGES = {
    "min_contrast": (2, 170),
    "min_score": (1, 1000),
    "ink_threshold": (100, 900),
    "max_gap": (100, 100_000),
}
_FROM_STRONGEST_CHAIN = (
    *("image", "score", "company", "pen", "square", "stroke"),
    *("step_spread", "contrast", *COLOURS),
)


class Scene(NamedTuple):
    """A batch's pyramids, and for each image its first `plane`, its `channels` and its size."""

    backend: Backend
    pyramids: Pyramids
    images: Table
    shapes: list[tuple[int, int]]


class Chains(NamedTuple):
    regions: Table
    of_region: Groups
    table: Table


@dataclass(frozen=True, kw_only=True)
class Contrast:
    """The parameters of the contrast method. All are whole numbers; ratios are in thousandths.

    Attributes:
        min_contrast: The least difference in grey, of 255, that counts as an edge.
        min_score: The score that a line needs to stand alone. Lower finds more, true and false.
        ink_threshold: How far from paper to ink a pixel must be to enter the mask.
        max_gap: The gap that cuts a line in two, as a ratio to its em.

    >>> Contrast(min_score=200).min_contrast
    16
    """

    min_contrast: int = 16
    min_score: int = 280
    ink_threshold: int = 460
    max_gap: int = 1560

    def __post_init__(self) -> None:
        check_ranges(self, _RANGES)

    def find(
        self, backend: Backend, images: Images, *, mode: Mode, keep: Collection[str], explain: bool
    ) -> Found:
        """Run the method on a loaded batch. `gputext.detect` calls this."""
        trail = RecordedTrail() if explain else Trail()
        scene, chains = self._chains(backend, images, trail)
        lines = None if chains is None else self._lines(scene, chains, mode, trail)
        found = None if lines is None else self._ink(scene, lines, mode, keep, trail)
        if found is None:
            mask = backend.xp.zeros(int(raster_starts(images.shapes)[-1]), bool) if keep else None
            found = Found(layout.nothing(backend), mask, None)
        return Found(found.layout, found.mask, found.ink, trail.explanations())

    def _chains(
        self, backend: Backend, images: Images, trail: Trail
    ) -> tuple[Scene, Chains | None]:
        """Cut the pyramids into regions, and chain those that could be letters. Five syncs."""
        pyramids, planes = backend.pyramids(images)
        firsts = planes.image.searchsorted(backend.xp.arange(len(images.shapes)))
        scene = Scene(backend, pyramids, planes[firsts], images.shapes)
        scene.images.plane = firsts
        whole = scene.images[planes.image]
        planes.full_width, planes.full_height = whole.width, whole.height

        floor = self.min_contrast
        layers = backend.local_layers(pyramids, floor, floor * 3 // 2, RULE_LENGTH)
        labels, table = backend.label(layers)
        trail.begin(backend, labels, table, planes)
        rules = regions.shape_rules(table, backend.side_steps(pyramids, labels, len(table)), floor)
        rows = _passing(rules, trail)
        sums = backend.outline_sums(pyramids, labels, len(table), rows)
        table = regions.describe(table[rows], sums, planes)
        del labels, layers  # they are large
        table = table[_passing(regions.edge_rules(table), trail)]
        if not len(table):
            return scene, None

        of_region, chains = chain(backend, table, regions.alike)
        trail.gather(of_region.of)
        measures.measure(chains, of_region, table)
        measures.measure_margins(backend, pyramids, chains, scene.images)
        return scene, Chains(table, of_region, chains)

    def _lines(self, scene: Scene, chains: Chains, mode: Mode, trail: Trail) -> Table | None:
        """Score and pool the chains, and fit a band to each line that they make. Two syncs."""
        xp, table = scene.backend.xp, chains.table
        scoring.score(table, len(scene.shapes), mode)
        # Below a third of the score, no neighbour can speak for a chain.
        rows = _passing([at_least("unlike text", table.score, -(-self.min_score // 3))], trail)
        if not len(rows):
            return None
        hopeful = table[rows]
        hopeful.weight = pooling.weigh(hopeful)
        if mode == "page":
            pooled = pooling.pool(scene.backend, hopeful, self.min_score)
        else:
            pooled = pooling.pool_as_one(hopeful, len(scene.shapes))
        trail.judge(pooled.rules)
        trail.gather(pooled.lines.of)

        # The regions of all chains that lost go to one more group, which is left out.
        count, won = pooled.lines.count, passes(pooled.rules)
        line_of_chain = xp.full(len(table), count, np.int64)
        line_of_chain[rows] = xp.where(won, pooled.lines.of, count)
        line = Groups(line_of_chain.take(chains.of_region.of), count + 1)
        of_chain = Groups(pooled.lines.of, count + 1)
        strongest = of_chain.best(hopeful.weight)
        best = hopeful[strongest]
        lines = bands.fit_lines(line, chains.regions, best.vertical)
        for name in _FROM_STRONGEST_CHAIN:
            setattr(lines, name, getattr(best, name))
        lines.room0, lines.room1 = of_chain.max(pooled.room.start, 0), of_chain.min(pooled.room.end)
        lines.best_contrast = pooled.contrast.take(strongest)
        rows = needed(lines.length[:count] > 0)
        trail.pick(rows)
        return _widened(lines[rows], scene.images, mode) if len(rows) else None

    def _ink(
        self, scene: Scene, lines: Table, mode: Mode, keep: Collection[str], trail: Trail
    ) -> Found | None:
        """Find each line's ink at full size, and cut it into words and characters. Three syncs."""
        backend, threshold = scene.backend, self.ink_threshold * 256 // 1000
        plan = strips.plan(lines, scene.images, threshold)
        cut, layers = backend.cut_strips(scene.pyramids, plan)
        labels, table = backend.label(layers)
        vars(table).update(vars(backend.measure_parts(cut, labels, len(table))))
        fate = parts.judge(table, plan, threshold)
        rules = parts.line_rules(table, plan, fate != DROPPED, mode)
        trail.judge(rules)
        fate *= passes(rules).take(table.plane)
        kept = fate != DROPPED
        rows = needed(kept)
        if not len(rows):
            return None
        mask, boxes = backend.paint_parts(cut, labels, fate, scene.shapes)
        ink = None
        if "ink" in keep:
            style = strips.style(plan, *parts.rows_of_ink(table, plan, kept), threshold)
            ink = backend.paint_ink(cut, labels, fate, scene.shapes, style)
        # On a device, the dropped parts go on as one more line, which has no box.
        line = Groups(backend.xp.where(kept, table.plane, len(lines)).take(rows), len(lines) + 1)
        pieces = words.cut(parts.levelled(table, plan, fate)[rows], line, mode, self.max_gap)
        pieces = pieces._replace(origin=pieces.origin % len(lines))
        return Found(layout.assemble(backend, boxes[rows], pieces, lines), mask, ink)


def _passing(rules: list[Rule], trail: Trail) -> Array:
    """The rows that pass. One sync."""
    rows = passes(rules).nonzero()[0]
    trail.judge(rules)
    trail.pick(rows)
    return rows


def _widened(lines: Table, images: Table, mode: Mode) -> Table:
    """A crop's line runs from end to end, and its character takes in the parts around it."""
    if mode == "page":
        return lines
    xp, image = namespace(lines.u0), images[lines.image]
    length = xp.where(lines.vertical, image.height, image.width)
    shift = bands.rise(lines, length)
    v0, v1 = lines.v0 + shift, lines.v1 + shift
    if mode == "char":
        reach = xp.maximum(lines.length, lines.height) * 6 // 10
        across = xp.where(lines.vertical, image.width, image.height)
        v0, v1 = xp.maximum(lines.v0 - reach, 0), xp.minimum(lines.v1 + reach, across)
        lines.slope, lines.square = 0 * length, length > 0
    lines.u0, lines.u1, lines.v0, lines.v1, lines.height = 0 * length, length, v0, v1, v1 - v0
    return lines
