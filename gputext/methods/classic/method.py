"""The classic method's steps in order."""

from dataclasses import dataclass

from gputext.backends.columns import Region
from gputext.backends.protocol import Backend, Images
from gputext.found import Explanation, Found, Request, Stage
from gputext.layout.assembly import assemble, fetch
from gputext.layout.glyphs import Extent
from gputext.layout.lines import links_within
from gputext.methods.classic.layers import prepare_and_split
from gputext.methods.classic.parameters import Parameters
from gputext.methods.classic.regions import Regions, Verdict
from gputext.methods.classic.text import arrange, parts_of
from gputext.methods.rules import Judgement, meanings, spelled_out
from gputext.tables import Table

VERDICTS = meanings(Verdict)


@dataclass(frozen=True, kw_only=True)
class Classic(Parameters):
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

    def find(self, backend: Backend, images: Images, request: Request) -> Found:
        """Run the method on a loaded batch. `gputext.detect` calls this."""
        regions = cut(backend, images, self)
        judged = regions.judge(self, request.mode)
        mask, boxes = regions.shrink(judged, self)
        explanations = _explain(regions, judged, self.scale) if request.explain else None
        parts = parts_of(backend, regions.table, boxes, self.scale)
        del regions, judged, boxes  # they are large, and grouping has no use for them
        text, glyphs = arrange(backend, parts, len(images.shapes), request.mode)
        text = fetch(backend, text)
        layout, _ = assemble(
            backend, text, glyphs, links_within(text.words[:, Extent.band]), 0, request.order
        )
        return Found(layout, mask if request.keep else None, None, explanations)


def cut(backend: Backend, images: Images, method: Classic) -> Regions:
    """Prepare the images, split them into layers and label those: steps 0 to 2.

    They depend on `scale`, `power` and `smoothing` alone.
    """
    scale = method.scale
    layers = prepare_and_split(
        backend, images, enlarge=scale == 2, power=method.power, smoothing=method.smoothing
    )
    return Regions(backend, layers, [(scale * h, scale * w) for h, w in images.shapes])


def _explain(regions: Regions, judged: Table[Judgement], scale: int) -> list[Explanation]:
    backend, ratios = regions.backend, regions.measures()
    table, judged, *values = backend.download([regions.table, judged, *ratios.values()])
    image = table[:, Region.plane]
    columns = {
        "plane": 0 * image,
        "layer": table[:, Region.layer] - 1,
        "x0": table[:, Region.x0] // scale,
        "y0": table[:, Region.y0] // scale,
        "x1": -(-table[:, Region.x1] // scale),
        "y1": -(-table[:, Region.y1] // scale),
        "area": -(-table[:, Region.area] // scale**2),
        **dict(zip(ratios, values, strict=True)),
        **spelled_out(judged, Verdict),
    }
    explanations = []
    for index, rows in enumerate(backend.download(backend.region_maps(regions.labels))):
        first, beyond = image.searchsorted([index, index + 1]).tolist()
        own = {name: column[first:beyond].copy() for name, column in columns.items()}
        explanations.append(Explanation(own, (Stage("layers", 1 / scale, rows - first),)))
    return explanations
