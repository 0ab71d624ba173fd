"""Where each line's strip lies, and how its ink is told from its paper."""

import numpy as np

from gputext.backends.compiling import compiled
from gputext.layout.bands import GENTLE
from gputext.methods.contrast.colours import dot, paper, towards_paper
from gputext.methods.contrast.company import ON_A_PAGE
from gputext.tables import Array, Table, clip, namespace, over, ramp, ratio

# In hundredths of the line's height.
PAD = 22
HEADROOM = 25
REACH = 41
REACH_ON_A_PAGE = 200


@compiled
def plan(lines: Table, images: Table, threshold: int) -> Table:
    """A strip for each line, as `Backend.cut_strips` takes them."""
    xp, image, size = namespace(lines.u0), images[lines.image], lines.height
    extent = xp.where(lines.vertical, image.height, image.width)
    # The corners of a steep line's characters stick out of the band through their centres.
    slack = size * over(abs(lines.slope), GENTLE) >> 12
    pad = size * PAD // 100 + 2 + slack
    # Where all letters are of one height, their dots and accents stand well above the band.
    even = (20 * lines.ascent <= 16 * size) & ~lines.vertical & ~lines.square
    above = pad + size * HEADROOM // 100 * even
    reach = size * xp.where(lines.company >= ON_A_PAGE, REACH_ON_A_PAGE, REACH) // 100 + 2
    left = xp.maximum(lines.u0 - clip(lines.u0 - lines.room0, 2, reach), 0)
    right = xp.minimum(lines.u1 + clip(lines.room1 - lines.u1, 2, reach), extent)
    # Real ink is uneven, and is seen to end nearer the paper than halfway from its darkest.
    uneven = xp.minimum(lines.step_spread * 27 // 100, 16) * clip(lines.stroke - 15, 0, 16) // 16
    # Large, bold letters do not fade as hairlines do, so what is pale beside them is a stain.
    bold = ramp(size, 24, 40) * ramp(lines.stroke, 30, 50) // 100
    ink_window = 20 + 45 * bold * (100 - lines.pen) // 10_000  # in tenths of a stroke
    strips = Table(
        image=lines.image,
        plane=image.plane,
        vertical=lines.vertical,
        left=left,
        width=(right - left) * (lines.length > 0),  # a spare line gets no pixels
        top=lines.v0 - above,
        height=above + size + pad,
        slope=lines.slope,
        pivot=lines.u0 + lines.u1,
        band0=above - slack,
        band1=above + size + slack,
        start=lines.u0 - left,
        end=lines.u1 - left,
        cut_left=left > 0,
        cut_right=right < extent,
        size=size,
        even=even,
        stroke=lines.stroke,
        square=lines.square,
        sure=(lines.score >= 600) & (lines.company >= 2 * ON_A_PAGE),
        crisp=lines.step_spread <= 20,
        # The paper's window must be wider than any stroke, and narrower than a panel's edge.
        paper_radius=clip(lines.stroke * 14 // 160 + 1, size // 5, size),
        ink_radius=xp.minimum(lines.stroke * ink_window // 160 + 2, size),
        threshold=threshold * (100 - uneven) // 100,
        stain_margin=bold // 2,  # how much darker a small part must be to be no stain
        rule_length=2 * size + 4,
        rule_from=above + size * 6 // 10,
    )
    _aim(strips, lines)
    return strips


@compiled
def style(strips: Table, top: Array, bottom: Array, threshold: int) -> Table:
    """For `Backend.paint_ink`: within a line, OCR gains from strokes too pale to mask."""
    xp = namespace(top)
    # Fine strokes of large type, as from a till, break up unless they are darkened.
    fine = ramp(strips.size, 15, 21) * ramp(ratio(strips.stroke, 16 * strips.size), 16, 11) // 100
    return Table(
        faint=xp.full(strips.count, threshold // 2, np.int64),
        faint0=xp.maximum(top, strips.band0),
        faint1=xp.minimum(bottom, strips.band1),
        bridge=strips.size,
        gain=16 + 7 * fine // 100,
    )


def _aim(strips: Table, lines: Table) -> None:
    """Choose the mix of channels in which the ink is darkest against its paper."""
    xp, change = namespace(lines.u0), towards_paper(lines)
    grey, red, blue = change
    # Files keep colour more coarsely than brightness, so it counts only as far as it is needed.
    need = clip(ratio(abs(red) + abs(blue), abs(grey)) - 40, 0, 150)
    mix = 100 * grey, need * red, need * blue
    total = abs(mix[0]) + abs(mix[1]) + abs(mix[2])
    w0, w1, w2 = (xp.sign(w) * ratio(abs(w), total, 256) for w in mix)
    strips.w0, strips.w1, strips.w2 = w0, w1, w2
    strips.offset = 255 * xp.maximum(-w0, 0) + 128 * (abs(w1) + abs(w2) + 1)
    contrast = ratio((dot((w0, w1, w2), change) >> 8) * lines.best_contrast, lines.contrast, 1)
    strips.floor = xp.maximum(contrast * (95 + lines.pen // 4) // 100, 4)
    # In a shadow, dark ink on dimmed paper has less contrast.
    lit = dot((w0, w1, w2), paper(lines)) + strips.offset >> 8
    strips.dimming = xp.where(w0 > 128, ratio(strips.floor, lit, 256), 1 << 16)
