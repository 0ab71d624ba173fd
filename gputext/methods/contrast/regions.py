"""The regions of the pyramids, and which of them could be letters."""

from gputext.methods.rules import Rule, at_least, at_most
from gputext.tables import Array, Table, namespace, ratio
from gputext.tune import T


def shape_rules(regions: Table, sides: Table) -> list[Rule]:
    xp = namespace(regions.area)
    width, height = regions.x1 - regions.x0, regions.y1 - regions.y0
    return [
        at_least("speck", xp.maximum(width, height), T.minside(4)),
        at_least("speck", regions.area, T.minarea(4)),
        at_least("sparse", ratio(regions.area, width * height), T.fill(10)),
        at_most("blob", ratio(regions.eroded, regions.area), T.blob(55)),
        at_least("faint", ratio(sides.step, sides.sides, 1), T.sstep(10)),
        at_most(
            "halo",
            ratio(ratio(sides.step2, sides.sides, 16), ratio(sides.step, sides.sides, 4) ** 2),
            T.halo(135),
        ),
    ]


def describe(regions: Table, sums: Table, planes: Table) -> Table:
    """Regions in the input's coordinates, with their outlines' means."""
    xp = namespace(regions.area)
    plane = planes[regions.plane]
    level = plane.level
    edges = xp.maximum(sums.edges, 1)
    out = Table(
        image=plane.image,
        level=level,
        channel=plane.channel,
        layer=regions.layer,
        plane=regions.plane,
    )
    out.x0, out.y0 = regions.x0 << level, regions.y0 << level
    out.x1 = xp.minimum(regions.x1 << level, plane.full_width)
    out.y1 = xp.minimum(regions.y1 << level, plane.full_height)
    out.area, out.eroded, out.runs, out.edges = regions.area, regions.eroded, regions.runs, edges
    out.w, out.h = regions.x1 - regions.x0, regions.y1 - regions.y0
    out.stroke = (32 * regions.area << level) // xp.maximum(
        edges - 2 * regions.area // xp.maximum(out.w, out.h), edges + 1 >> 1
    )
    out.step = sums.step // edges
    square = xp.maximum(sums.step * 4 // edges, 1) ** 2

    def spread(total: Array, squares: Array) -> Array:
        return (
            xp.maximum(squares * 256 // edges - (total * 16 // edges) ** 2, 0)
            * 1000
            // (16 * square)
        )

    out.uneven = spread(sums.step, sums.step2)
    out.ink_spread = spread(sums.inside, sums.inside2)
    out.paper_spread = spread(sums.outside, sums.outside2)
    out.sides = sums.sides
    out.rim = ratio(sums.rim, edges)
    out.bar = (out.w >= 3 * out.h) & (regions.runs * 10 <= out.h * T.barr(17))
    out.sharp = ratio(sums.sharp, sums.step)
    for name in ("ink0", "ink1", "ink2", "paper0", "paper1", "paper2"):
        setattr(out, name, getattr(sums, name) // edges)
    out.contrast = distance(out, out, "ink", "paper")
    out.tint = (
        xp.maximum(
            sums.tint2 * 256 // edges
            - (sums.paper1 * 16 // edges) ** 2
            - (sums.paper2 * 16 // edges) ** 2,
            0,
        )
        * 1000
        // (256 * xp.maximum(out.contrast, 1) ** 2)
    )
    return out


def edge_rules(regions: Table) -> list[Rule]:
    return [
        at_most("uneven edge", regions.uneven, T.unev(300)),
        at_least("faint", regions.step, T.step(12)),
    ]


def distance(a: Table, b: Table, first: str = "ink", second: str = "ink") -> Array:
    return sum(abs(getattr(a, f"{first}{c}") - getattr(b, f"{second}{c}")) for c in range(3))


def alike(regions: Table, a: Array, b: Array) -> Array:
    xp = namespace(a)
    one, other = regions[a], regions[b]
    thin, thick = xp.minimum(one.stroke, other.stroke), xp.maximum(one.stroke, other.stroke)
    faint, strong = xp.minimum(one.step, other.step), xp.maximum(one.step, other.step)
    return (
        (thick * 10 <= thin * T.swr(19))
        & (strong * 10 <= faint * T.stepr(18))
        & (distance(one, other) * 100 <= xp.maximum(one.contrast, other.contrast) * T.cd(42))
    )
