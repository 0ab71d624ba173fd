"""The classic method's parameters, and its steps in order."""

from collections.abc import Collection
from dataclasses import dataclass

from gputext.backends.protocol import Backend, Images
from gputext.errors import OptionError
from gputext.found import Explanation, Found, Mode, Stage
from gputext.layout import arrange
from gputext.methods.classic.layers import prepare_and_split
from gputext.methods.classic.steps import Regions
from gputext.methods.parameters import check_ranges
from gputext.methods.rules import Verdicts, at_least
from gputext.tables import Array, Table

_RANGES = {
    "scale": (1, 2),
    "power": (1, 4),
    "smoothing": (0, 10_000),
    "min_resistance": (0, 1000),
    "max_resistance": (0, 1000),
    "min_density": (0, 1 << 31),
    "neighbourhood": (1000, 100_000),
    "max_isolated_fill": (0, 1000),
    "min_votes": (1, 4),
}


@dataclass(frozen=True, kw_only=True)
class Classic:
    """The parameters of the classic method. All are whole numbers, and ratios are in thousandths.

    Attributes:
        scale: How many times the image is enlarged, 1 or 2.
        power: The power to which greys are raised.
        smoothing: The histogram's Gaussian, as a ratio to the image's standard deviation.
        min_resistance: The least share of a region that must survive erosion.
        max_resistance: The greatest share that may.
        min_density: The floor of both density rules.
        neighbourhood: Where a region looks for others, as a ratio to its box's width and height.
        max_isolated_fill: The most of its box that a region may fill if it finds none.
        min_votes: How many of its four enlarged pixels make a pixel text.

    >>> Classic(min_resistance=50).max_resistance
    900
    """

    scale: int = 2
    power: int = 2
    smoothing: int = 200
    min_resistance: int = 100
    max_resistance: int = 900
    min_density: int = 16
    neighbourhood: int = 3000
    max_isolated_fill: int = 750
    min_votes: int = 2

    def __post_init__(self) -> None:
        check_ranges(self, _RANGES)
        if self.min_resistance > self.max_resistance:
            raise OptionError("min_resistance must not be above max_resistance")

    def find(
        self, backend: Backend, images: Images, *, mode: Mode, keep: Collection[str], explain: bool
    ) -> Found:
        """Run the method on a loaded batch. `gputext.detect` calls this."""
        regions = cut(backend, images, self)
        verdicts = Verdicts(len(regions.table)) if explain else None
        mask, parts = paint(regions, regions.judge(self, mode, verdicts), self)
        explanations = None
        if verdicts:
            verdicts.record([at_least("too few votes", parts.area, 1)])
            explanations = _explain(regions, verdicts, self.scale)
        table = regions.table
        # Erosion takes the outline, of which half less the runs' ends faces up.
        tops = ((table.area - table.eroded) // 2 - table.runs) // self.scale
        parts = Table(image=table.plane, tops=tops, **vars(parts))
        del regions  # grouping has no use for the labels, which are large
        layout = arrange(backend, parts.where(parts.area > 0), mode)
        return Found(layout, mask if keep else None, None, explanations)


def cut(backend: Backend, images: Images, method: Classic) -> Regions:
    """Steps 0 to 2, which depend on `scale`, `power` and `smoothing` alone. Two syncs."""
    scale = method.scale
    layers = prepare_and_split(
        backend, images, enlarge=scale == 2, power=method.power, smoothing=method.smoothing
    )
    return Regions(backend, layers, [(scale * h, scale * w) for h, w in images.shapes])


def paint(regions: Regions, kept: Array, method: Classic) -> tuple[Array, Table]:
    """Step 7: the mask at the input's size, and each region's box and area in it."""
    if method.scale == 2:
        return regions.backend.paint_halved(regions.labels, kept, method.min_votes)
    table = regions.table
    parts = Table(x0=table.x0, y0=table.y0, x1=table.x1, y1=table.y1, area=table.area * kept)
    return regions.backend.paint(regions.labels, kept), parts


def _explain(regions: Regions, verdicts: Verdicts, scale: int) -> list[Explanation]:
    backend, table = regions.backend, regions.table
    measured = {
        "plane": 0 * table.plane,
        "layer": table.layer - 1,
        "x0": table.x0 // scale,
        "y0": table.y0 // scale,
        "x1": -(-table.x1 // scale),
        "y1": -(-table.y1 // scale),
        "area": -(-table.area // scale**2),
        **regions.measures(),
    }
    image, *values = backend.download([table.plane, *measured.values()])
    columns = dict(zip(measured, values, strict=True))
    columns |= {"verdict": verdicts.verdict, "value": verdicts.value, "limit": verdicts.limit}
    explanations = []
    for index, rows in enumerate(backend.download(backend.region_maps(regions.labels))):
        first, beyond = image.searchsorted([index, index + 1]).tolist()
        own = {name: column[first:beyond].copy() for name, column in columns.items()}
        explanations.append(Explanation(own, (Stage("layers", 1 / scale, rows - first),)))
    return explanations
