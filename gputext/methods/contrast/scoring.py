"""How much each chain looks like a line of text, in thousandths. docs/contrast.md has the table."""

from gputext.tables import Array, Groups, Table, namespace, ratio
from gputext.tune import T


def score(chains: Table, images: int) -> None:
    """Add `score`, and `square` for chains with strokes at every height, as Chinese has."""
    xp = namespace(chains.step)
    numerals = _only_bars(chains)
    chains.square = numerals | (chains.depth >= T.sqd(180))
    # Each stroke adds to the case for text, and less than the one before.
    credit = T.cr(1690) - T.cs(123000) // (chains.outline + 150) + numerals * T.bb(100)
    own = credit - _flaws_of_print(chains, numerals) - _flaws_of_shape(chains) * ~numerals
    chains.own = own
    chains.score = xp.maximum(own + _company(chains, own, images), 0) * (chains.members > 0)


def over(value: Array, limit: int, rate: int) -> Array:
    """`rate` tenths of a point for each unit past the limit."""
    return namespace(value).maximum(value - limit, 0) * rate // 10


def under(value: Array, limit: int, rate: int) -> Array:
    return namespace(value).maximum(limit - value, 0) * rate // 10


def _only_bars(c: Table) -> Array:
    """Clean level bars in stacks, such as 二 and 三, which have none of a letter's shape."""
    stacked = (c.bars >= 75) & (c.members >= 3) & (c.depth >= 130) & (c.aspect >= 15)
    return stacked & (c.paper_spread < 8) & ~c.vertical


def _flaws_of_print(c: Table, numerals: Array) -> Array:
    """Text is one ink on one paper, with a crisp edge and a calm margin."""
    xp = namespace(c.step)
    in_colour = c.channel > 0
    dirt = xp.minimum(2 * c.tint + c.paper_spread + c.near_across, T.dc(80))
    return (
        over(c.step_spread, T.un0(100), T.un1(10))
        + over(c.ink_spread, T.is0(30), T.is1(6))
        + over(c.tint, 0, T.ti1(18))
        + xp.minimum(c.tint, 5) * T.ti2(15)
        + under(xp.where(in_colour, c.contrast, c.step), T.fa0(40), T.fa1(74))
        + under(c.sharpness, T.sh0(85), T.sh1(43))
        + over(c.across, 0, T.ca1(15))
        + over(c.near, T.ra0(20), T.ra1(30))
        + over(c.far, 0, T.rb1(35))
        + over(c.rim, T.rm0(5), T.rm1(150))
        + under(c.height, 7, T.he1(1600))
        + under(c.height >> c.level, 6, T.px1(200))
        + in_colour * T.ch(200)
        # With few strokes to speak for it, a mark must be spotless.
        + dirt * under(c.strokes, T.ld0(50), T.ld1(60)) // 100 * ~numerals
    )


def _flaws_of_shape(c: Table) -> Array:
    """Letters stand side by side, and are made of strokes, most of them upright."""
    return (
        under(c.letters, T.le0(4), T.sp1(500))
        + under(c.aspect, T.asp0(30), T.as1(90))
        + under(c.upright, T.up0(57), T.up1(75))
        + under(ratio(c.strokes, c.aspect), T.sd0(70), T.sd1(50))
        + over(c.cover, T.cx0(100), T.cx1(20))
        + under(c.depth, T.de0(110), T.de1(106))
        + over(c.depth, T.dx0(380), T.dx1(20))
        + under(c.thickness, T.tn0(12), T.tn1(185))
        + under(c.thickness, 3, T.tx1(600))
        + over(c.thickness, T.th0(30), T.th1(30))
        + c.vertical * T.ve(300)
    )


def _company(c: Table, own: Array, images: int) -> Array:
    """On a page of sure text, more of the same gains; a faint and blurred likeness of it loses."""
    xp = namespace(own)
    page = Groups(2 * c.image + c.layer - 1, 2 * images)
    grey = c.channel == 0
    strokes = c.strokes * (grey & (own >= T.sure(450)))
    say = strokes * (c.step + T.say(30))
    paper, step, size = (page.mean(x, say).take(page.of) for x in (c.paper0, c.step, c.height))
    amount = xp.minimum(page.sum(strokes), T.am(720)).take(page.of)
    plainness = page.mean(xp.maximum(own, 0), (c.edges * c.step * c.step >> 10) * grey)
    same = (
        grey & (abs(c.paper0 - paper) * 100 <= step * T.hp(31)) & (c.height * 10 <= size * T.hz(22))
    )
    gain = xp.minimum(over(plainness, T.cm0(150), T.cm1(4)), T.cm2(102)).take(page.of)
    # Shade dims ink and paper together, so the step counts as a share of the paper.
    strength = ratio(c.step * (paper + 16), step * (c.paper0 + 16))
    blurred = (c.level > 0) | (c.sharpness < T.ghs(70))
    show_through = under(strength, T.gh0(50), T.gh1(400)) * blurred
    return (gain - show_through) * same * amount // T.am(720)
