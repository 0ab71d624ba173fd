"""Joins the regions of a crop's ink, which the edges of its line's body have cut apart.

Ink stays cut only where it runs out of the crop, as where two lines touch, or where it lies beside
the line for more than the line's height, as a stamp's ring does.
"""

from typing import NamedTuple

from gputext.backends.columns import BODY, MARGIN, Crop, Ink, Region
from gputext.layout.glyphs import Extent, WithExtent
from gputext.methods.contrast.context import Context
from gputext.methods.contrast.cut.crops import Cuts, Lattice, in_band
from gputext.tables import Array, Int, Ints, Row, Table, add_to, lower_to, raise_to


class Component(WithExtent):
    """It lies in the row of its first region. The rows of the others have an `area` of 0."""

    crop = "its row, which `band` is too until the component is dropped"
    layer = "BODY if any of it lies in the line; else MARGIN or RULED"
    runs = "level stretches"
    peak = "its greatest depth"
    depth = "the sum of its depths"
    under_ink = "pixels with other ink above them"
    over_ink = "pixels with other ink below them"
    runs_out = "1 if it reaches the top or the bottom of its crop"
    runs_on = "1 if it reaches an end of its crop"


class Components(NamedTuple):
    """`of_regions` has the row of each region's component."""

    table: Table[Component | Extent]
    of_regions: Array


def join_regions(context: Context, cuts: Cuts) -> Components:
    """Unite the regions that touch across the body's edges, and add up their measures."""
    backend, count = context.backend, len(cuts.regions)
    table: Table[Component | Extent] = backend.table(count, Component)
    joinable = backend.xp.empty(count, bool)
    backend.run(
        _take_region, count, cuts.regions, cuts.inks, cuts.table, cuts.lattices, table, joinable
    )
    of_regions = backend.touching(cuts.labels, count)(joinable)
    backend.run(_add_region, count, of_regions, table)
    return Components(table, of_regions)


def _take_region(
    row: Int,
    regions: Table[Region],
    inks: Table[Ink],
    crops: Table[Crop],
    lattices: Table[Lattice],
    components: Table[Component | Extent],
    joinable: Array,
) -> None:
    region, ink, own = regions[row], inks[row], components[row]
    index, layer = region[Region.plane], region[Region.layer]
    crop, lattice = crops[index], lattices[index]
    u0, v0 = in_band(lattice, region[Region.x0], region[Region.y0])
    u1, v1 = in_band(lattice, region[Region.x1], region[Region.y1])
    own[Extent.band] = index
    own[Component.crop] = index
    own[Component.layer] = layer
    own[Extent.u0] = u0
    own[Extent.u1] = u1
    own[Extent.v0] = v0
    own[Extent.v1] = v1
    own[Extent.x0], own[Extent.y0] = ink[Ink.x0], ink[Ink.y0]
    own[Extent.x1], own[Extent.y1] = ink[Ink.x1], ink[Ink.y1]
    own[Extent.area], own[Component.runs] = region[Region.area], region[Region.runs]
    own[Component.peak], own[Component.depth] = ink[Ink.peak], ink[Ink.depth]
    runs_out = region[Region.y0] == 0 or region[Region.y1] == crop[Crop.height]
    runs_on = region[Region.x0] == 0 or region[Region.x1] == crop[Crop.width]
    own[Component.runs_out], own[Component.runs_on] = Int(runs_out), Int(runs_on)

    narrow = region[Region.x1] - region[Region.x0] <= lattice[Lattice.size]
    is_tip = layer == MARGIN and narrow and not runs_out
    joinable[row] = layer == BODY or is_tip
    # Both regions count their seam as an edge, so this one takes it off for both.
    seam = _seam(region, ink, crop) if is_tip else Int(0)
    own[Extent.tops] = ink[Ink.tops] - seam
    own[Component.under_ink] = ink[Ink.under_ink] - seam
    own[Component.over_ink] = ink[Ink.over_ink] - seam


def _seam(region: Row[Region], ink: Row[Ink], crop: Row[Crop]) -> Int:
    """The pixels along which a region beside the line touches ink in the line."""
    if region[Region.y1] == crop[Crop.body_top]:
        return ink[Ink.over_ink]
    return ink[Ink.under_ink] if region[Region.y0] == crop[Crop.body_bottom] else Int(0)


def _add_region(row: Int, of_regions: Ints, components: Table[Component | Extent]) -> None:
    if of_regions[row] == row:
        return
    joined, own = components[row], components[of_regions[row]]
    lower_to(own, Extent.u0, joined[Extent.u0])
    lower_to(own, Extent.v0, joined[Extent.v0])
    lower_to(own, Extent.x0, joined[Extent.x0])
    lower_to(own, Extent.y0, joined[Extent.y0])
    lower_to(own, Component.layer, joined[Component.layer])
    raise_to(own, Extent.u1, joined[Extent.u1])
    raise_to(own, Extent.v1, joined[Extent.v1])
    raise_to(own, Extent.x1, joined[Extent.x1])
    raise_to(own, Extent.y1, joined[Extent.y1])
    raise_to(own, Component.peak, joined[Component.peak])
    raise_to(own, Component.runs_on, joined[Component.runs_on])
    add_to(own, Extent.area, joined[Extent.area])
    add_to(own, Extent.tops, joined[Extent.tops])
    add_to(own, Component.runs, joined[Component.runs])
    add_to(own, Component.depth, joined[Component.depth])
    add_to(own, Component.under_ink, joined[Component.under_ink])
    add_to(own, Component.over_ink, joined[Component.over_ink])
    joined[Extent.area] = 0
