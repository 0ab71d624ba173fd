"""Where each line's strip lies, how its ink is told from its paper, and which parts are its own."""

from gputext.methods.rules import Rule, at_least, at_most
from gputext.tables import Array, Groups, Table, namespace, ratio
from gputext.tune import T

DROPPED, CLIPPED, WHOLE = range(3)


def strips(lines: Table, base: Table) -> Table:
    xp = namespace(lines.u0)
    height = lines.height
    extent = xp.where(lines.vertical, base.height, base.width)
    pad = height * T.pv(22) // 100 + 2
    reach = height * T.ph(64) // 100 + 2
    left = xp.maximum(lines.u0 - reach, 0)
    out = Table(
        image=lines.image, plane=base.plane, channels=base.channels, vertical=lines.vertical
    )
    out.left, out.width = left, xp.minimum(lines.u1 + reach, extent) - left
    out.open_left, out.open_right = left > 0, lines.u1 + reach < extent
    out.top, out.height = lines.v0 - pad, height + 2 * pad
    out.slope, out.pivot = lines.slope, lines.u0 + lines.u1
    out.band0, out.band1 = pad - (height * T.bp(4) // 100), pad + height + (height * T.bp(4) // 100)
    out.start, out.end = lines.u0 - left, lines.u1 - left
    out.square = lines.square
    out.size, out.stroke = height, lines.stroke

    # Colour is stored more coarsely than brightness, so it counts only as far as it is needed.
    d0, d1, d2 = lines.paper0 - lines.ink0, lines.paper1 - lines.ink1, lines.paper2 - lines.ink2
    need = xp.minimum(xp.maximum(ratio(abs(d1) + abs(d2), abs(d0)) - T.cn(40), 0), T.cm(150))
    w0, w1, w2 = d0 * 100, d1 * need, d2 * need
    total = xp.maximum(abs(w0) + abs(w1) + abs(w2), 1)
    out.w0, out.w1, out.w2 = (xp.sign(w) * (abs(w) * 256 // total) for w in (w0, w1, w2))
    out.offset = 255 * xp.maximum(-out.w0, 0) + 128 * (abs(out.w1) + abs(out.w2) + 1)
    contrast = out.w0 * d0 + out.w1 * d1 + out.w2 * d2 >> 8
    out.floor = xp.maximum(ratio(contrast * lines.depth_of_ink, lines.contrast, T.fl(78)) // 100, 4)
    out.dimming = xp.where(
        out.w0 > 128,
        ratio(
            out.floor,
            out.w0 * lines.paper0 + out.w1 * lines.paper1 + out.w2 * lines.paper2 + out.offset >> 8,
            256,
        ),
        1 << 16,
    )
    out.paper_radius = xp.minimum(
        xp.maximum(lines.stroke * T.prs(12) // 160 + 1, height * T.prh(24) // 100), pad + height
    )
    out.ink_radius = xp.minimum(lines.stroke * T.irs(29) // 160 + 2, pad + height)
    out.threshold = xp.full(len(lines), T.thr(120), xp.int64)
    out.rule_length = height * T.rl(20) // 10 + 4
    out.rule_from = pad + height * T.rf(60) // 100
    return out


def judge(parts: Table, strips: Table) -> Array:
    xp = namespace(parts.area)
    strip = strips[parts.plane]
    runs_out = (parts.y0 == 0) | (parts.y1 == strip.height)
    at_end = ((parts.x0 == 0) & strip.open_left) | ((parts.x1 == strip.width) & strip.open_right)
    beyond = (parts.x1 <= strip.start) | (parts.x0 >= strip.end)
    within = xp.minimum(parts.x1, strip.end) - xp.maximum(parts.x0, strip.start)
    inner = ratio(parts.inner, parts.area)
    above = (
        (parts.y1 <= strip.band0 + 1)
        & (parts.y1 * 4 >= strip.band0 * 4 - strip.size)
        & ~runs_out
        & (parts.x1 - parts.x0 < strip.size)
    )
    kept = (inner >= xp.where(runs_out, T.ino(40), T.ini(25))) | (above & ~beyond)
    kept &= ~(beyond & (runs_out | at_end)) & ~(at_end & (within * 2 < parts.x1 - parts.x0))
    kept &= parts.peak >= xp.where(beyond, T.pkb(220), T.pk(144))
    stroke = xp.minimum(strip.stroke, strip.size * 16 // 7)
    kept &= parts.area * 256 * 100 >= stroke * stroke * xp.where(
        beyond | above, T.spb(48), T.sp(25)
    )
    gap = xp.maximum(strip.start - parts.x1, parts.x0 - strip.end)
    kept &= gap * 100 <= strip.size * T.eg(35)
    width, height = parts.x1 - parts.x0, parts.y1 - parts.y0
    aside = (parts.y0 >= strip.band1 - strip.size * T.as0(25) // 100) | (
        parts.y1 <= strip.band0 + strip.size * T.at0(12) // 100
    )
    kept &= ~(
        aside
        & (width * 10 >= height * T.dash(25))
        & (width * 100 > strip.size * T.dw(35))
        & ~strip.square
    )
    of_strip = Groups(parts.plane, len(strips))
    tall = of_strip.max(parts.y1 * kept, 0) - of_strip.min(xp.where(kept, parts.y0, 1 << 30))
    kept &= ((tall >= T.minh(5)) & (tall * 100 >= strips.size * T.minf(50))).take(parts.plane)
    return xp.where(runs_out & (parts.inner > 0), CLIPPED, WHOLE) * kept
