"""The regions of the pyramids, and which of them could be letters."""

from gputext.backends.compiling import compiled
from gputext.methods.contrast.colours import COLOURS, distance, ink, paper
from gputext.methods.rules import Rule, at_least, at_most
from gputext.tables import Array, Table, namespace, ratio

MIN_SIDE = 4  # pixels of the region's own plane
MIN_FILL = 10  # hundredths of its box
MAX_RESISTANCE = 55  # hundredths of it that erosion leaves
MAX_SIDE_SPREAD = 50  # the variance of the step at its sides, in hundredths of the mean squared
MAX_STEP_SPREAD = 300  # the same all around it, in thousandths


@compiled
def shape_rules(regions: Table, sides: Table, min_contrast: int) -> list[Rule]:
    """The rules that cost little, and spare most regions the full walk around their outline."""
    width, height = regions.x1 - regions.x0, regions.y1 - regions.y0
    step = ratio(sides.step, sides.sides, 4)
    return [
        at_least("speck", namespace(width).maximum(width, height), MIN_SIDE),
        at_least("sparse", ratio(regions.area, width * height), MIN_FILL),
        at_most("blob", ratio(regions.eroded, regions.area), MAX_RESISTANCE),
        at_least("faint", step >> 2, min_contrast * 3 // 4),
        # The paper around a letter is a region too, but its outer edge is no step at all.
        at_most(
            "halo", ratio(ratio(sides.step2, sides.sides, 16), step * step) - 100, MAX_SIDE_SPREAD
        ),
    ]


@compiled
def describe(regions: Table, sums: Table, planes: Table) -> Table:
    """Regions with their boxes in the input's coordinates, and the means over their outlines."""
    xp, plane = namespace(regions.area), planes[regions.plane]
    level, edges = plane.level, xp.maximum(sums.edges, 1)
    width, height = regions.x1 - regions.x0, regions.y1 - regions.y0
    out = Table(
        image=plane.image,
        level=level,
        channel=plane.channel,
        layer=regions.layer,
        group=2 * regions.plane + regions.layer,
        x0=regions.x0 << level,
        y0=regions.y0 << level,
        x1=xp.minimum(regions.x1 << level, plane.full_width),
        y1=xp.minimum(regions.y1 << level, plane.full_height),
        area=regions.area,
        edges=edges,
        sides=sums.sides,
        step=sums.step // edges,
        sharpness=ratio(sums.sharp, sums.step),
        rim=ratio(sums.rim, edges),
        bar=(width >= 3 * height) & (regions.runs * 10 <= height * 17),
        # A convex blob's outline is no longer than its box's.
        winding=edges * 10 >= (width + height) * 24,
        **{name: getattr(sums, name) // edges for name in COLOURS},
    )
    out.contrast = distance(ink(out), paper(out))
    # A stroke's area is its width times half its outline, less the two ends. In sixteenths.
    ends = 2 * regions.area // xp.maximum(width, height)
    out.stroke = (32 * regions.area << level) // xp.maximum(edges - ends, edges + 1 >> 1)

    def variance(squares: Array, *totals: Array) -> Array:
        means = sum((16 * total // edges) ** 2 for total in totals)
        return xp.maximum(256 * squares // edges - means, 0)

    scale = 16 * (4 * sums.step // edges) ** 2
    out.step_spread = ratio(variance(sums.step2, sums.step), scale, 1000)
    out.ink_spread = ratio(variance(sums.inside2, sums.inside), scale, 1000)
    out.paper_spread = ratio(variance(sums.outside2, sums.outside), scale, 1000)
    out.tint = ratio(variance(sums.tint2, sums.paper1, sums.paper2), (16 * out.contrast) ** 2, 1000)
    return out


def edge_rules(regions: Table) -> list[Rule]:
    return [at_most("uneven edge", regions.step_spread, MAX_STEP_SPREAD)]


def alike(regions: Table, a: Array, b: Array) -> Array:
    """Whether regions have much the same stroke, edge and ink."""
    xp, one, other = namespace(a), regions[a], regions[b]

    def within(x: Array, y: Array, tenths: int) -> Array:
        return xp.maximum(x, y) * 10 <= xp.minimum(x, y) * tenths

    contrast = xp.maximum(one.contrast, other.contrast)
    return (
        within(one.stroke, other.stroke, 19)
        & within(one.step, other.step, 18)
        & (100 * distance(ink(one), ink(other)) <= 42 * contrast)
    )
