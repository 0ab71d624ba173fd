"""How much each chain looks like a line of text, in thousandths. docs/contrast.md has the table."""

from gputext.found import Mode
from gputext.tables import Array, Groups, Table, namespace, ratio

SURE = 270  # a chain of this score helps to set its page's style
_FULL_PAGE = 720  # tenths of a stroke of sure text, from which a page's style counts in full


def score(chains: Table, images: int, mode: Mode) -> None:
    """Add `score`, the part of it that is due to `company`, and `square` for Chinese's like."""
    numerals = _only_bars(chains)
    chains.square = numerals | (chains.depth >= 173)
    # Each stroke adds to the case for text, and less than the one before.
    credit = 1014 - 73_800 // (chains.outline + 150)
    shape = (_flaws_of_shape(chains) + _doubt(chains)) * ~numerals
    if mode != "page":  # a crop is known to hold text, be it a single bar
        shape = namespace(shape).minimum(shape, 2000 + shape // 10)
    own = credit - (_flaws_of_print(chains) + shape) // 10
    chains.company = _company(chains, own, images)
    chains.score = _over(own + chains.company, 0) * (chains.members > 0)


def _over(value: Array, limit: int) -> Array:
    return namespace(value).maximum(value - limit, 0)


def _under(value: Array, limit: int) -> Array:
    return namespace(value).maximum(limit - value, 0)


def _only_bars(c: Table) -> Array:
    """Clean level bars in stacks, such as 二 and 三, which have none of a letter's shape."""
    stacked = (c.bars >= 75) & (c.members >= 3) & (c.depth >= 130) & (c.aspect >= 15)
    return stacked & (c.paper_spread < 8) & ~c.vertical


def _flaws_of_print(c: Table) -> Array:
    """Text is one ink on one paper, with a crisp edge and a calm margin."""
    xp = namespace(c.step)
    # On clean paper, what fills the margin is more likely other text than texture.
    clutter = 9 * c.across + 12 * _over(c.near, 20) + 21 * c.far
    return (
        clutter * xp.minimum(120 + c.paper_spread, 208) // 200
        + 6 * _over(c.step_spread, 100)
        + 4 * _over(c.ink_spread, 30)
        + 4 * _over(c.paper_spread, 80)
        + 11 * c.tint
        + 90 * xp.minimum(c.tint, 5)
        + 44 * _under(xp.where(c.channel > 0, c.contrast, c.step), 40)
        + 26 * _under(c.sharpness, 85)
        + 90 * _over(c.rim, 5)
        + 960 * _under(c.height, 7)
        + 600 * (c.channel > 0)
    )


def _flaws_of_shape(c: Table) -> Array:
    """Letters stand side by side, and are made of strokes, most of them upright."""
    return (
        300 * _under(c.letters, 4)
        + 54 * _under(c.aspect, 30)
        + 45 * _under(c.upright, 57)
        + 130 * _under(c.upright, 38)
        + 30 * _under(ratio(c.strokes, c.aspect), 85)
        + 12 * _over(c.cover, 121)
        + 75 * _under(c.depth, 133)
        + 24 * _over(c.depth, 380)
        + 111 * _under(c.thickness, 12)
        + 90 * _over(c.thickness, 35)
        + 1800 * c.vertical
    )


def _doubt(c: Table) -> Array:
    """With few strokes to speak for it, a mark must be spotless."""
    dirt = namespace(c.tint).minimum(2 * c.tint + c.paper_spread + c.near_across, 80)
    return 49 * dirt * _under(c.strokes, 50) // 100 - 90 * _under(dirt, 6)


def _company(c: Table, own: Array, images: int) -> Array:
    """On a page of sure text, more of the same gains; a faint and blurred likeness of it loses."""
    xp = namespace(own)
    page, grey = Groups(2 * c.image + c.layer - 1, 2 * images), c.channel == 0
    strokes = c.strokes * (grey & (own >= SURE))
    usual = page.averager(strokes * (c.step + 30))
    style = Table(paper=usual(c.paper0), step=usual(c.step), height=usual(c.height))
    style.amount = xp.minimum(page.sum(strokes), _FULL_PAGE)
    # In a photograph, most strong edges belong to nothing like text.
    plainness = page.mean(_over(own, 0), (c.edges * c.step * c.step >> 10) * grey)
    style.gain = xp.minimum(_over(plainness, 90) * 4 // 10, 61)
    style = style[page.of]

    short_twin = (10 * abs(c.height - style.height) <= 4 * style.height) & (c.aspect < 40)
    gain = style.gain * (1 + (short_twin & (c.near + c.far + c.across <= 60)))
    gain += 60 * _under(c.height, 7) * (style.height < 8)
    # Shade dims ink and paper together, so the step counts as a share of the paper.
    strength = ratio(c.step * (style.paper + 16), style.step * (c.paper0 + 16))
    show_through = 24 * _under(strength, 50) * ((c.level > 0) | (c.sharpness < 84))
    same = grey & (100 * abs(c.paper0 - style.paper) <= 31 * style.step)
    same &= 10 * c.height <= 22 * style.height
    return (gain * ~c.vertical - show_through) * same * style.amount // _FULL_PAGE
