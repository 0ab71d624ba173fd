"""How much each chain of regions looks like a line of text."""

from gputext.layout import bands
from gputext.tables import Array, Groups, Table, namespace, ratio
from gputext.tune import T


def summarise(lines: Table, line: Groups, regions: Table) -> None:
    """Add to the lines what their regions have in common."""
    xp, of = namespace(line.of), line.of
    first = regions[line.best(regions.edges)]
    lines.image, lines.level, lines.channel, lines.layer = (
        first.image,
        first.level,
        first.channel,
        first.layer,
    )
    lines.edges = line.sum(regions.edges)
    for name in (
        "rim",
        "tint",
        "sharp",
        "step",
        "uneven",
        "ink_spread",
        "paper_spread",
        "stroke",
        "ink0",
        "ink1",
        "ink2",
        "paper0",
        "paper1",
        "paper2",
        "contrast",
    ):
        setattr(
            lines, name, ratio(line.sum(getattr(regions, name) * regions.edges), lines.edges, 1)
        )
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
    lines.stroke_spread = ratio(
        line.mean(abs(regions.stroke - own.stroke), regions.edges), lines.stroke
    )
    lines.step_spread = ratio(line.mean(abs(regions.step - own.step), regions.edges), lines.step)
    area = line.sum(regions.area)
    lines.solid = ratio(area, line.sum(regions.w * regions.h))
    lines.eroded = ratio(line.sum(regions.eroded), area)
    rise = bands.rise(own, box.u0 + box.u1)
    ragged = []
    for edge in (box.v0 - rise, box.v1 - rise):
        edge = edge * 8
        ragged.append(line.mean(abs(edge - line.mean(edge, regions.edges).take(of)), regions.edges))
    agree = []
    for edge in (box.v0 - rise, box.v1 - rise):
        agree.append(
            abs(edge * 8 - line.mean(edge * 8, regions.edges).take(of)) * 8
            <= own.height * 8 + (16 << own.level)
        )
    lines.aligned = xp.maximum(*(line.sum(a & (height * 2 > own.height)) for a in agree))
    lines.shaped = line.sum(
        (height * 2 > own.height)
        & (regions.edges * 10 >= (regions.w + regions.h) * 24)
        & (box.u1 - box.u0 < 2 * height)
    )
    lines.ragged = ratio(xp.minimum(*ragged), lines.height * 8)
    lines.full = ratio(lines.size, lines.height)
    lines.outline = ratio(lines.edges << lines.level, lines.height, 5)
    lines.bars = line.mean(regions.bar * 100, regions.edges)
    lines.aspect = ratio(lines.length, lines.height, 10)


def over(value: Array, limit: int, rate: int) -> Array:
    return namespace(value).maximum(value - limit, 0) * rate // 10


def under(value: Array, limit: int, rate: int) -> Array:
    return namespace(value).maximum(limit - value, 0) * rate // 10


def score(c: Table) -> None:
    xp = namespace(c.step)
    bars = (
        (c.bars >= 75)
        & (c.members >= 3)
        & (c.depth >= 130)
        & (c.paper_spread < 8)
        & (c.aspect >= 15)
        & ~c.vertical
    )
    shape = (
        under(ratio(c.strokes, c.aspect), T.sd0(70), T.sd1(50))
        + over(c.cover, 100, T.cx1(20))
        + under(c.upright, T.up0(57), T.up1(75))
        + under(c.shaped, 4, T.sp1(500))
        + over(c.solid, T.so0(75), T.so1(20))
    )
    strokes = xp.where(bars, c.members * 12, c.strokes)
    dirt = xp.minimum(2 * c.tint + c.paper_spread + c.crossa // 4, T.dc(80))
    flaws = shape * ~bars + (
        over(c.uneven, T.un0(100), T.un1(10))
        + over(c.ink_spread, 30, T.is1(6))
        + over(c.rougha, 100, T.ra1(6))
        + over(c.roughb, 0, T.rb1(7))
        + over(xp.minimum(c.crossa, c.crossb), 0, T.ca1(3))
        + over(c.tint, 0, T.ti1(18))
        + xp.minimum(c.tint, 5) * T.ti2(15)
        + over(c.rim, T.rm0(5), T.rm1(150))
        + over(c.depth, T.dx0(380), T.dx1(20))
        + under(c.thick, 3, T.tx1(600))
        + c.vertical * T.ve(300)
        + under(xp.where(c.channel > 0, c.contrast, c.step), T.fa0(40), T.fa1(74))
        + under(c.sharp, T.sh0(85), T.sh1(43))
        + under(c.height, 7, T.he1(1600))
        + under(c.pixels, 6, T.px1(200))
        + under(c.depth, T.de0(110), T.de1(106))
        + under(c.thick, T.tn0(12), T.tn1(185))
        + over(c.thick, T.th0(30), T.th1(30))
        + under(c.aspect, 30, T.as1(90))
        + (c.channel > 0) * T.ch(200)
        + dirt * under(strokes, T.ld0(50), T.ld1(60)) // 100
    )
    c.square = bars | (c.depth >= T.sqd(180))
    own = bars * T.bb(100) + T.cr(1690) - T.cs(123000) // (c.outline + 150) - flaws
    c.own = own
    # The company that a chain keeps.
    side = Groups(c.image * 2 + c.layer - 1, 2 * len(c.image) if False else 2)
    weight = (c.edges * c.step * c.step >> 10) * (c.channel == 0)
    company = side.mean(xp.maximum(own, 0), weight).take(side.of)
    sure = own >= T.sure(450)
    amount = xp.minimum(side.sum(c.strokes * sure * (c.channel == 0)).take(side.of), T.am(720))
    say = c.strokes * sure * (c.channel == 0) * (c.step + T.say(30))
    size = side.mean(c.height, say).take(side.of)
    paper = side.mean(c.paper0, say).take(side.of)
    step = side.mean(c.step, say).take(side.of)
    same = (abs(c.paper0 - paper) * 100 <= step * T.hp(31)) & (c.channel == 0)
    bonus = (
        over(company, T.cm0(150), T.cm1(4))
        * amount
        // T.am(720)
        * same
        * (c.height * 10 <= size * T.hz(25))
    )
    ghost = (
        under(ratio(c.step * (paper + 16), step * (c.paper0 + 16)), T.gh0(50), T.gh1(400))
        * ((c.level > 0) | (c.sharp < T.ghs(70)))
        * same
        * amount
        // T.am(720)
        * (c.height <= 2 * size)
    )
    c.score = xp.minimum(xp.maximum(own + xp.minimum(bonus, T.cm2(102)) - ghost, 0), 1000)


def surround(backend, pyramids, c, base):
    xp = backend.xp
    level = xp.maximum(c.level - 1, 0)
    image = base[c.image]
    rows = Table(
        plane=image.plane + level * image.channels,
        vertical=c.vertical,
        u0=c.u0,
        u1=c.u1,
        slope=c.slope,
        contrast=c.contrast,
    )
    for n, d in (("a", c.height // 10 + (1 << level)), ("b", c.height // 3 + (2 << level))):
        rows.above, rows.below = c.v0 - d, c.v1 + d - 1
        m = backend.margins(pyramids, rows)
        setattr(c, "cross" + n, ratio(m.across, c.contrast * 12, 500))
        setattr(c, "rough" + n, ratio(m.along, c.contrast * 24, 500))
