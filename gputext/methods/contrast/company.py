"""What the rest of its page says for or against a chain, in thousandths of a score."""

from functools import reduce

from gputext.backends.plans import DARK
from gputext.tables import Array, Groups, Table, namespace, over, ramp, ratio, under

SURE = 270  # a chain of this score helps to set its page's style
ON_A_PAGE = 20  # a chain that gains this much is one of a plain page's lines
_FULL_PAGE = 720  # tenths of a stroke of sure text, from which a page's style counts in full


def of_print(c: Table, own: Array, images: int) -> Array:
    """On a page of sure text, more of the same gains; a faint and blurred likeness of it loses."""
    xp = namespace(own)
    page, grey = Groups(2 * c.image + c.layer - 1, 2 * images), c.channel == 0
    strokes = c.strokes * (grey & (own >= SURE))
    usual = page.averager(strokes * (c.step + 30))
    style = Table(paper=usual(c.paper0), step=usual(c.step), height=usual(c.height))
    style.amount = xp.minimum(page.sum(strokes), _FULL_PAGE)
    # In a photograph, most strong edges belong to nothing like text.
    plainness = page.mean(over(own, 0), (c.edges * c.step * c.step >> 10) * grey)
    style.gain = xp.minimum(over(plainness, 90) * 4 // 10, 61)
    style = style[page.of]

    short_twin = (10 * abs(c.height - style.height) <= 4 * style.height) & (c.aspect < 40)
    gain = style.gain * (1 + (short_twin & (c.near + c.far + c.across <= 60)))
    gain += 60 * under(c.height, 7) * (style.height < 8)
    # Shade dims ink and paper together, so the step counts as a share of the paper.
    strength = ratio(c.step * (style.paper + 16), style.step * (c.paper0 + 16))
    show_through = 24 * under(strength, 50) * ((c.level > 0) | (c.sharpness < 84))
    same = grey & (100 * abs(c.paper0 - style.paper) <= 31 * style.step)
    same &= 10 * c.height <= 22 * style.height
    return (gain * ~c.vertical - show_through) * same * style.amount // _FULL_PAGE


def penned(c: Table, images: int) -> Array:
    """In hundredths, how surely each chain is a stroke of the pen on a handwritten page."""
    xp, page = namespace(c.image), Groups(c.image, images)
    dark, energy = (c.channel == 0) & (c.layer == DARK), c.edges * c.step * c.step >> 8
    usual = page.averager(energy * (dark & (c.depth <= 400)))  # not of rows that are entangled
    upright = usual(c.upright)
    signs = (
        ramp(ratio(page.sum(energy * dark), page.sum(energy)), 82, 89),  # little but dark ink,
        ramp(usual(c.tint), 10, 6),  # on paper of one colour,
        ramp(usual(c.thickness), 14, 10),  # in thin strokes
        ramp(usual(c.ink_spread), 40, 60),  # of uneven pressure,
        *(ramp(upright, 28, 34), ramp(upright, 56, 50)),  # which slant
        ramp(usual(c.depth), 125, 140),  # and loop,
        ramp(usual(c.aspect), 13, 18),  # and lie in rows
    )
    written = dark & (100 * c.step >= 55 * usual(c.step).take(c.image)) & (c.depth >= 110)
    return reduce(xp.minimum, signs).take(c.image) * (written & ~c.vertical)
