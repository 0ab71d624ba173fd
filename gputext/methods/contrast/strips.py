"""Where each line's strip lies, how its ink is told from its paper, and which parts are its own."""

import numpy as np

from gputext.backends.plans import CLIPPED, WHOLE
from gputext.methods.contrast.colours import dot, paper, towards_paper
from gputext.tables import Array, Groups, Table, namespace, ratio
from gputext.tune import T


def tones() -> Array:
    """A little darker than the shade, as OCR engines lose pale strokes."""
    return np.round(255 * (1 - np.arange(256) / 255) ** (T.gamma(15) / 10)).astype(np.uint8)


def plan(lines: Table, images: Table, threshold: int) -> Table:
    """A strip for each line, as `Backend.cut_strips` and `paint_ink` take them."""
    xp, image, size = namespace(lines.u0), images[lines.image], lines.height
    extent = xp.where(lines.vertical, image.height, image.width)
    pad, slack = size * T.pv(35) // 100 + 2, size * T.bp(4) // 100
    reach = size * T.ph(64) // 100 + 2
    left, right = xp.maximum(lines.u0 - reach, 0), xp.minimum(lines.u1 + reach, extent)
    strips = Table(
        image=lines.image,
        plane=image.plane,
        vertical=lines.vertical,
        left=left,
        width=(right - left) * (lines.length > 0),  # a spare line gets no pixels
        top=lines.v0 - pad,
        height=size + pad + size * T.pvb(25) // 100 + 2,
        slope=lines.slope,
        pivot=lines.u0 + lines.u1,
        band0=pad - slack,
        band1=pad + size + slack,
        start=lines.u0 - left,
        end=lines.u1 - left,
        cut_left=left > 0,
        cut_right=right < extent,
        # The paper's window must be wider than any stroke, and narrower than a panel's edge.
        paper_radius=xp.minimum(
            xp.maximum(lines.stroke * T.prs(12) // 160 + 1, size * T.prh(24) // 100), size
        ),
        ink_radius=xp.minimum(lines.stroke * T.irs(29) // 160 + 2, size),
        threshold=xp.full(len(lines), threshold, np.int64),
        rule_length=size * T.rl(20) // 10 + 4,
        rule_from=pad + size * T.rf(60) // 100,
        faint=xp.full(len(lines), threshold * T.faint(50) // 100, np.int64),
        bridge=size,
    )
    _aim(strips, lines)
    return strips


def _aim(strips: Table, lines: Table) -> None:
    """Choose the mix of channels in which the ink is darkest against its paper."""
    xp, change = namespace(lines.u0), towards_paper(lines)
    grey, red, blue = change
    # Files keep colour more coarsely than brightness, so it counts only as far as it is needed.
    need = ratio(abs(red) + abs(blue), abs(grey)) - T.cn(40)
    need = xp.minimum(xp.maximum(need, 0), T.cm(150))
    mix = 100 * grey, need * red, need * blue
    total = abs(mix[0]) + abs(mix[1]) + abs(mix[2])
    w0, w1, w2 = (xp.sign(w) * ratio(abs(w), total, 256) for w in mix)
    strips.w0, strips.w1, strips.w2 = w0, w1, w2
    strips.offset = 255 * xp.maximum(-w0, 0) + 128 * (abs(w1) + abs(w2) + 1)
    contrast = ratio((dot((w0, w1, w2), change) >> 8) * lines.best_contrast, lines.contrast, 1)
    strips.floor = xp.maximum(contrast * T.fl(78) // 100, 4)
    # In a shadow, dark ink on dimmed paper has less contrast.
    lit = dot((w0, w1, w2), paper(lines)) + strips.offset >> 8
    strips.dimming = xp.where(w0 > 128, ratio(strips.floor, lit, 256), 1 << 16)


def judge(parts: Table, sums: Table, strips: Table, lines: Table) -> Array:
    """The fate of each part. What runs out of its strip belongs to something else, or is clipped."""
    xp, strip, line = namespace(parts.area), strips[parts.plane], lines[parts.plane]
    width, height, size = parts.x1 - parts.x0, parts.y1 - parts.y0, line.height
    runs_out = (parts.y0 == 0) | (parts.y1 == strip.height)
    runs_on = (parts.x0 == 0) & strip.cut_left | (parts.x1 == strip.width) & strip.cut_right
    within = xp.minimum(parts.x1, strip.end) - xp.maximum(parts.x0, strip.start)
    beyond = within <= 0

    in_band = ratio(sums.inner, parts.area) >= xp.where(runs_out, T.ino(40), T.ini(25))
    above = (parts.y1 <= strip.band0 + 1) & ~runs_out & (100 * (strip.band0 - parts.y1) <= size * T.ab(20))
    above &= 100 * xp.maximum(width, height) <= size * T.aw(45)
    kept = in_band | above & ~beyond
    kept &= ~(beyond & runs_out) & ~(runs_on & (2 * within < width))
    kept &= -100 * within <= size * T.eg(35)
    kept &= sums.peak >= strip.threshold * xp.where(beyond, T.pkb(183), T.pk(120)) // 100
    dot_area = xp.minimum(line.stroke, size * 16 // 7) ** 2
    kept &= parts.area * 25600 >= dot_area * xp.where(beyond | above, T.spb(48), T.sp(25))
    kept &= (parts.area * T.sz(150) >= size * size) | (sums.peak < T.szp(235))
    low = parts.y0 >= strip.band1 - size * T.as0(25) // 100
    high = parts.y1 <= strip.band0 + size * T.at0(12) // 100
    dash = (width * 10 >= height * T.dash(25)) & (width * 100 > size * T.dw(35))
    kept &= ~(dash & (low | high) & ~line.square)

    # A dotted rule passes for a line at a coarse level, but has no height when seen close.
    of_strip = Groups(parts.plane, len(strips))
    top = of_strip.min(xp.where(kept, parts.y0, strip.height), 1 << 30)
    bottom = of_strip.max(parts.y1 * kept, 0)
    tall = (bottom - top >= T.minh(5)) & (100 * (bottom - top) >= lines.height * T.minf(50))
    strips.faint0, strips.faint1 = xp.maximum(top, strips.band0), xp.minimum(bottom, strips.band1)
    return xp.where(runs_out, CLIPPED, WHOLE) * (kept & tall.take(parts.plane))


def levelled(parts: Table, sums: Table, strips: Table, fate: Array) -> Table:
    """The boxes that the parts keep in their strips, as `layout.words.cut` takes them."""
    xp, strip, clipped = namespace(fate), strips[parts.plane], fate == CLIPPED
    return Table(
        u0=parts.x0,
        u1=parts.x1,
        v0=xp.where(clipped, xp.maximum(parts.y0, strip.band0), parts.y0),
        v1=xp.where(clipped, xp.minimum(parts.y1, strip.band1), parts.y1),
        tops=sums.tops,
    )
