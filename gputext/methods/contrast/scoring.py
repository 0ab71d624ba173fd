"""How much each chain looks like a line of text, in thousandths. docs/contrast.md has the table."""

from gputext.backends.compiling import compiled
from gputext.found import Mode
from gputext.methods.contrast import company
from gputext.tables import Array, Table, namespace, over, ratio, under


@compiled
def score(chains: Table, images: int, mode: Mode) -> None:
    """Add `score`, its part that is due to `company`, `pen`, and `square` for Chinese's like."""
    numerals = _only_bars(chains)
    chains.square = numerals | (chains.depth >= 173)
    # Each stroke adds to the case for text, and less than the one before.
    credit = 1014 - 73_800 // (chains.outline + 150)
    shape = (_flaws_of_shape(chains) + _doubt(chains)) * ~numerals
    if mode != "page":  # a crop is known to hold text, be it a single bar
        shape = namespace(shape).minimum(shape, 2000 + shape // 10)
    # Joined writing has few separate letters, and its loops reach into the next line's margin.
    chains.pen = company.penned(chains, images)
    disorder = (shape + _clutter(chains)) * (100 - chains.pen) // 100
    own = credit - (_flaws_of_print(chains) + disorder) // 10
    chains.company = company.of_print(chains, own, images)
    chains.score = over(own + chains.company, 0) * (chains.members > 0)


def _only_bars(c: Table) -> Array:
    """Clean level bars in stacks, such as 二 and 三, which have none of a letter's shape."""
    stacked = (c.bars >= 75) & (c.members >= 3) & (c.depth >= 130) & (c.aspect >= 15)
    return stacked & (c.paper_spread < 8) & ~c.vertical


def _clutter(c: Table) -> Array:
    """Text has a calm margin. On clean paper, what fills it is more likely text than texture."""
    clutter = 9 * c.across + 12 * over(c.near, 20) + 21 * c.far
    return clutter * namespace(clutter).minimum(120 + c.paper_spread, 208) // 200


def _flaws_of_print(c: Table) -> Array:
    """Text is one ink on one paper, with a crisp edge."""
    xp = namespace(c.step)
    return (
        6 * over(c.step_spread, 100)
        + 4 * over(c.ink_spread, 30)
        + 4 * over(c.paper_spread, 80)
        + 11 * c.tint
        + 90 * xp.minimum(c.tint, 5)
        + 44 * under(xp.where(c.channel > 0, c.contrast, c.step), 40)
        + 26 * under(c.sharpness, 85)
        + 90 * over(c.rim, 5)
        + 960 * under(c.height, 7)
        + 600 * (c.channel > 0)
    )


def _flaws_of_shape(c: Table) -> Array:
    """Letters stand side by side, and are made of strokes, most of them upright."""
    return (
        300 * under(c.letters, 4)
        + 54 * under(c.aspect, 30)
        + 45 * under(c.upright, 57)
        + 130 * under(c.upright, 38)
        + 30 * under(ratio(c.strokes, c.aspect), 85)
        + 12 * over(c.cover, 121)
        + 75 * under(c.depth, 133)
        + 24 * over(c.depth, 380)
        + 111 * under(c.thickness, 12)
        + 12 * under(c.thickness, 6) * under(c.aspect, 40)
        + 90 * over(c.thickness, 35)
        + 400 * over(c.thickness, 40)  # a row of keys or cells, each with a letter for a hole
        + 1800 * c.vertical
    )


def _doubt(c: Table) -> Array:
    """With few strokes to speak for it, a mark must be spotless."""
    dirt = namespace(c.tint).minimum(2 * c.tint + c.paper_spread + c.near_across, 80)
    return 49 * dirt * under(c.strokes, 50) // 100 - 90 * under(dirt, 6)
