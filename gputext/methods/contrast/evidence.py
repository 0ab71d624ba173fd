"""How much each chain of regions looks like a line of text."""

from gputext.layout import bands
from gputext.tables import Array, Groups, Table, namespace, ratio
from gputext.tune import T


def summarise(lines: Table, line: Groups, regions: Table) -> None:
    """Add to the lines what their regions have in common."""
    xp, of = namespace(line.of), line.of
    first = regions[line.best(regions.edges)]
    lines.image, lines.level, lines.channel, lines.layer = first.image, first.level, first.channel, first.layer
    lines.edges = line.sum(regions.edges)
    for name in ("step", "open", "uneven", "ink_spread", "paper_spread", "stroke", "ink0", "ink1", "ink2", "paper0", "paper1", "paper2", "contrast"):
        setattr(lines, name, ratio(line.sum(getattr(regions, name) * regions.edges), lines.edges, 1))
    vertical = lines.vertical.take(of)
    box, own = bands.turned(regions, vertical), lines[of]
    height = box.v1 - box.v0
    lines.members = line.size()
    lines.tall = line.sum(height * 2 > own.height)
    lines.size = line.mean(height, regions.edges)
    lines.pixels = lines.height >> lines.level
    upright = line.sum(xp.where(vertical, regions.edges - regions.sides, regions.sides))
    lines.strokes = ratio(upright << lines.level, xp.maximum(lines.size, lines.height * 2 // 3), 5)
    lines.upright = ratio(upright, lines.edges)
    covered = line.sum(box.u1 - box.u0)
    lines.cover = ratio(covered, lines.length)
    lines.depth = ratio(lines.edges - upright << lines.level, xp.minimum(covered, lines.length), 50)
    lines.thick = ratio(lines.stroke, lines.height * 16)
    lines.stroke_spread = ratio(line.mean(abs(regions.stroke - own.stroke), regions.edges), lines.stroke)
    lines.step_spread = ratio(line.mean(abs(regions.step - own.step), regions.edges), lines.step)
    area = line.sum(regions.area)
    lines.solid = ratio(area, line.sum(regions.w * regions.h))
    lines.eroded = ratio(line.sum(regions.eroded), area)
    rise = bands.rise(own, box.u0 + box.u1)
    ragged = []
    for edge in (box.v0 - rise, box.v1 - rise):
        edge = edge * 8
        ragged.append(line.mean(abs(edge - line.mean(edge, regions.edges).take(of)), regions.edges))
    lines.ragged = ratio(xp.minimum(*ragged), lines.height * 8)
    lines.full = ratio(lines.size, lines.height)
    lines.aspect = ratio(lines.length, lines.height, 10)


def over(value: Array, limit: int, rate: int) -> Array:
    return namespace(value).maximum(value - limit, 0) * rate // 10


def under(value: Array, limit: int, rate: int) -> Array:
    return namespace(value).maximum(limit - value, 0) * rate // 10


def score(c: Table) -> None:
    xp = namespace(c.step)
    flaws = (
        over(c.uneven, T.un0(20), T.un1(25))
        + over(c.paper_spread, T.ps0(10), T.ps1(15))
        + over(c.open, T.op0(5), T.op1(100))
        + over(c.ragged, T.rg0(4), T.rg1(200))
        + over(c.stroke_spread, T.ss0(10), T.ss1(100))
        + over(c.step_spread, T.st0(8), T.st1(100))
        + over(c.thick, T.th0(25), T.th1(150))
        + under(c.thick, T.tn0(4), T.tn1(600))
        + over(c.solid, T.so0(70), T.so1(100))
        + under(c.step, T.fa0(60), T.fa1(40))
        + under(c.pixels, T.px0(8), T.px1(600))
        + under(c.depth, T.de0(125), T.de1(80))
        + under(c.cover, T.co0(60), T.co1(60))
        + under(c.full, T.fu0(65), T.fu1(80))
        + c.vertical * T.ve(100)
        + (c.channel > 0) * T.ch(50)
    )
    credit = T.cr(900) - T.cs(12000) // xp.maximum(c.strokes + T.c0(5), 1)
    c.flaws = flaws
    c.score = xp.minimum(xp.maximum(credit - flaws, 0), 1000)
