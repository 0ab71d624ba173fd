"""Steps 2 to 7: the regions, and the rules that judge them. Ratios are in thousandths."""

from collections.abc import Callable, Sequence
from functools import cached_property

from gputext.backends.columns import Box, Region, Window
from gputext.backends.protocol import Backend, Planes
from gputext.found import Mode
from gputext.methods.classic.parameters import Parameters
from gputext.methods.classic.voting import Ballot, outcome, vote
from gputext.methods.rules import TEXT, Judgement, at_least, at_most, drop, passed
from gputext.tables import Array, Columns, Int, Ints, Row, Table


class Verdict(Columns):
    """The rules in the order of their use, each with what its `value` and `limit` count."""

    text = ""
    background = "border pixels: its layer has the most"
    low_erosion_resistance = "thousandths left by erosion"
    high_erosion_resistance = "thousandths left by erosion"
    pooling = "pixels of its layer, and of the winner"
    low_density = "density"
    high_density = "density of the rest of its box"
    isolation = "thousandths of its box filled"
    too_few_votes = "pixels left at the input's size"


class Regions:
    """The labelled layers of a batch, which any number of settings can judge.

    Each `apply_` method notes in a table of `Judgement` which regions its rules drop.
    """

    def __init__(self, backend: Backend, layers: Planes, shapes: Sequence[tuple[int, ...]]) -> None:
        self.backend = backend
        self.labels, self.table = backend.label(layers)
        self.image_areas = backend.xp.asarray([height * width for height, width in shapes])

    def unjudged(self) -> Table[Judgement]:
        return self.backend.table(len(self.table), Judgement)

    def all_rows(self) -> Array:
        return self.backend.xp.arange(len(self.table))

    def judge(self, method: Parameters, mode: Mode) -> Table[Judgement]:
        """Apply the rules of erosion, pooling, density and isolation: steps 3 to 6."""
        judged = self.unjudged()
        self.apply_erosion(judged, method, mode)
        kept = passed(judged)
        (rows,) = self.backend.chosen(kept)  # most regions are specks, which later steps skip
        self.apply_pooling(judged, rows, kept)
        if mode == "page":
            self.apply_density(judged, rows, method)
        if mode != "char":
            self.apply_isolation(judged, rows, method)
        return judged

    def apply_erosion(self, judged: Table[Judgement], method: Parameters, mode: Mode) -> None:
        run, most = self.backend.run, method.max_resistance
        if mode != "page":
            run(_test_background, len(judged), self.table, self._border_votes, judged)
            most = 1000
        run(_test_erosion, len(judged), self.table, method.min_resistance, most, judged)

    def apply_pooling(self, judged: Table[Judgement], rows: Array, kept: Array) -> None:
        ballots = vote(self.backend, self.table, rows, self._join_touching(kept), self._areas)
        self.backend.run(_test_pooling, len(rows), rows, self.table, ballots, judged)

    def apply_density(self, judged: Table[Judgement], rows: Array, method: Parameters) -> None:
        self.backend.run(
            _test_density, len(rows), rows, self.table, self.image_areas, method.min_density, judged
        )

    def apply_isolation(self, judged: Table[Judgement], rows: Array, method: Parameters) -> None:
        backend, most = self.backend, method.max_isolated_fill
        windows = backend.table(len(rows), Window)
        backend.run(
            _open_window, len(rows), rows, self.table, judged, most, method.neighbourhood, windows
        )
        crowded = backend.classic.crowded(self.labels, passed(judged), windows)
        backend.run(_test_isolation, len(rows), rows, self.table, crowded, most, judged)

    def paint(self, judged: Table[Judgement]) -> Array:
        """The mask of the regions that passed."""
        return self.backend.classic.paint(self.labels, passed(judged))

    def shrink(self, judged: Table[Judgement], method: Parameters) -> tuple[Array, Table[Box]]:
        """Step 7: that mask at the input's size, and each region's `Box` in it."""
        backend = self.backend
        if method.scale == 1:
            mask, boxes = self.paint(judged), backend.table(len(judged), Box)
            backend.run(_box_region, len(judged), self.table, judged, boxes)
            return mask, boxes
        mask, boxes = backend.classic.paint_halved(self.labels, passed(judged), method.min_votes)
        backend.run(_test_votes, len(judged), boxes, judged)
        return mask, boxes

    def measures(self) -> dict[str, Array]:
        """The ratios that the rules test, as floats for people to read."""
        columns = self.backend.xp.transpose(self.table)
        box = _box_area(columns)
        fill = columns[Region.area] / box
        return {
            "erosion_resistance": columns[Region.eroded] / columns[Region.area],
            "fill": fill,
            "density": fill * (self.image_areas.take(columns[Region.plane]) / box),
        }

    @cached_property
    def _areas(self) -> Array:
        return self.table[:, Region.area].copy()

    @cached_property
    def _join_touching(self) -> Callable[[Array], Array]:
        return self.backend.touching(self.labels, len(self.table))

    @cached_property
    def _border_votes(self) -> Table[Ballot]:
        border = self.backend.classic.border_pixels(self.labels, len(self.table))
        planes = self.table[:, Region.plane].copy()
        return vote(self.backend, self.table, self.all_rows(), planes, border)


def _box_area(region: Row[Region]) -> Int:
    return (region[Region.x1] - region[Region.x0]) * (region[Region.y1] - region[Region.y0])


def _thousandths_up(part: Int, whole: Int) -> Int:
    return (1000 * part + whole - 1) // whole


def _fill(region: Row[Region]) -> Int:
    return _thousandths_up(region[Region.area], _box_area(region))


def _test_background(
    row: Int, regions: Table[Region], ballots: Table[Ballot], judged: Table[Judgement]
) -> None:
    winner, votes, most = outcome(ballots, row)
    if regions[row, Region.layer] == winner:
        drop(judged[row], Verdict.background, votes, most)


def _test_erosion(
    row: Int, regions: Table[Region], least: Int, most: Int, judged: Table[Judgement]
) -> None:
    eroded, area = regions[row, Region.eroded], regions[row, Region.area]
    at_least(judged[row], Verdict.low_erosion_resistance, 1000 * eroded // area, least)
    at_most(judged[row], Verdict.high_erosion_resistance, _thousandths_up(eroded, area), most)


def _test_pooling(
    at: Int, rows: Ints, regions: Table[Region], ballots: Table[Ballot], judged: Table[Judgement]
) -> None:
    winner, votes, most = outcome(ballots, at)
    if regions[rows[at], Region.layer] != winner:
        drop(judged[rows[at]], Verdict.pooling, votes, most)


def _test_density(
    at: Int,
    rows: Ints,
    regions: Table[Region],
    image_areas: Array,
    least: Int,
    judged: Table[Judgement],
) -> None:
    region, judgement = regions[rows[at]], judged[rows[at]]
    area, box, image = region[Region.area], _box_area(region), image_areas[region[Region.plane]]
    at_least(judgement, Verdict.low_density, area * image // box // box, least)
    at_least(judgement, Verdict.high_density, (1 + box - area) * image // box // box, least)


def _open_window(
    at: Int,
    rows: Ints,
    regions: Table[Region],
    judged: Table[Judgement],
    most: Int,
    size: Int,
    windows: Table[Window],
) -> None:
    """A region that needs no company keeps an empty window, which costs nothing to search."""
    region, window = regions[rows[at]], windows[at]
    if judged[rows[at], Judgement.verdict] != TEXT or _fill(region) <= most:
        return
    dx = (region[Region.x1] - region[Region.x0]) * (size - 1000) // 2000
    dy = (region[Region.y1] - region[Region.y0]) * (size - 1000) // 2000
    window[Window.plane], window[Window.region] = region[Region.plane], rows[at]
    window[Window.x0], window[Window.x1] = region[Region.x0] - dx, region[Region.x1] + dx
    window[Window.y0], window[Window.y1] = region[Region.y0] - dy, region[Region.y1] + dy


def _test_isolation(
    at: Int, rows: Ints, regions: Table[Region], crowded: Array, most: Int, judged: Table[Judgement]
) -> None:
    if not crowded[at]:
        at_most(judged[rows[at]], Verdict.isolation, _fill(regions[rows[at]]), most)


def _box_region(
    row: Int, regions: Table[Region], judged: Table[Judgement], boxes: Table[Box]
) -> None:
    region, box = regions[row], boxes[row]
    if judged[row, Judgement.verdict] == TEXT:
        box[Box.x0], box[Box.y0] = region[Region.x0], region[Region.y0]
        box[Box.x1], box[Box.y1] = region[Region.x1], region[Region.y1]
        box[Box.area] = region[Region.area]


def _test_votes(row: Int, boxes: Table[Box], judged: Table[Judgement]) -> None:
    at_least(judged[row], Verdict.too_few_votes, boxes[row, Box.area], 1)
