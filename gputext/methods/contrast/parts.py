"""Which of the ink in a strip is its line's own."""

from gputext.backends.compiling import compiled
from gputext.backends.plans import CLIPPED, WHOLE
from gputext.found import Mode
from gputext.layout.intervals import gaps
from gputext.methods.rules import Rule, at_least, at_most
from gputext.tables import Array, Groups, Table, after, before, namespace, needed, numbered, ratio

LEAST_PEAK = 115  # of a part, in hundredths of the threshold
MIN_HEIGHT = 5  # pixels of ink across a line
MIN_IN_LETTERS = 15  # hundredths of a band's ink that are in parts of a letter's size
MAX_GRAIN = 330  # hundredths of a pixel: the mean run of dither or of a halftone
MIN_FIGURE = 14  # pixels of height, under which letters too blur into bars and curves
MIN_BARS = 16  # more than a row of l, I and 1 has
MAX_IN_FIGURE = 70  # hundredths of a line's ink
MAX_SPILL = 65  # runs to a row beside the band, in hundredths of those inside it


@compiled
def judge(parts: Table, strips: Table, threshold: int) -> Array:
    """The fate of each part. What runs out of its strip is something else's, or is clipped."""
    xp, strip = namespace(parts.area), strips[parts.plane]
    parts.width, parts.height = parts.x1 - parts.x0, parts.y1 - parts.y0
    runs_out = (parts.y0 == 0) | (parts.y1 == strip.height)
    runs_on = (parts.x0 == 0) & strip.cut_left | (parts.x1 == strip.width) & strip.cut_right
    within = xp.minimum(parts.x1, strip.end) - xp.maximum(parts.x0, strip.start)
    beyond = within <= 0  # past the ends of the chains that made the line
    accent = _accent(parts, strip) & ~runs_out & ~beyond

    kept = accent | (ratio(parts.inner, parts.area) >= xp.where(runs_out, 40, 25))
    kept &= ~(beyond & runs_out) & ~(runs_on & (2 * within < parts.width))
    # A thin stem between two pixels is pale, and a stain is too, but not so tall and narrow.
    stem = (100 * parts.height >= 45 * strip.size) & (10 * parts.width <= 4 * parts.height)
    # What is as tall as a letter may be pale for lying in a shadow.
    least = LEAST_PEAK + strip.stain_margin * (2 * parts.height < strip.size)
    dark = 100 * parts.peak >= threshold * xp.where(beyond, 200, least)
    kept &= dark | stem & ~beyond & ~runs_out
    kept &= ~_speck(parts, strip, beyond | accent) & ~_piece_of_rule(parts, strip)

    bar = dark & ~runs_out & ~beyond & _bar(parts, strip)
    rows = needed(kept | bar)
    row = xp.where(kept | bar, parts.plane, strips.count).take(rows)
    order, gap = gaps(row, parts.x0.take(rows), parts.x1.take(rows))
    order = rows.take(order)
    size, letter = strip.size.take(order), kept.take(order)
    letter |= _written(bar.take(order), _low(parts, strip).take(order), letter, gap, size)
    # Past the chains' ends, a line goes on only as far as its letters follow closely.
    stretch = numbered(gap > size // 2)
    kept[order] = letter & stretch.any(~beyond.take(order)).take(stretch.of)

    return xp.where(runs_out, CLIPPED, WHOLE) * kept


@compiled
def line_rules(parts: Table, strips: Table, kept: Array, mode: Mode) -> list[Rule]:
    """What passes for a line at a coarse level may be seen, at full size, to be none."""
    xp, strip = namespace(kept), Groups(parts.plane, strips.count)
    top, bottom = rows_of_ink(parts, strips, kept)
    height = xp.maximum(bottom - top, 0)
    if mode != "page":
        return [at_least("no ink", height, 1)]
    large = 10 * xp.maximum(parts.width, parts.height) >= 4 * strips.size.take(parts.plane)
    in_letters = ratio(strip.sum(parts.inner * (kept & large)), strip.sum(parts.inner))
    # Grain and dither go on past the band, where text has only a few descenders.
    inner_runs = 16 * parts.runs * parts.inner // parts.area
    band = strips.band1 - strips.band0
    outer = strip.sum(16 * parts.runs - inner_runs) * band
    spill = ratio(outer, strip.sum(inner_runs) * (strips.height - band))
    # Worn print spills too, but is neither so fine nor so crisp.
    spill *= ratio(strip.sum(parts.area), strip.sum(parts.runs)) <= MAX_GRAIN * (1 + strips.crisp)
    spill *= ~strips.sure  # closely set lines spill into one another
    return [
        at_least("no ink", height, MIN_HEIGHT),
        at_least("dust", in_letters, MIN_IN_LETTERS),
        at_most("grain", spill, MAX_SPILL),
        *_figure_rules(parts, strips, kept),
    ]


def _figure_rules(parts: Table, strips: Table, kept: Array) -> list[Rule]:
    """A bar code and a graph's curve are rows of crisp strokes too."""
    strip, size = Groups(parts.plane, strips.count), strips.size.take(parts.plane)
    tall = kept & (size >= MIN_FIGURE) & (2 * parts.height >= size)
    fill = ratio(parts.area, parts.width * parts.height)
    bar = tall & (fill >= 65) & (10 * parts.runs <= 12 * parts.height)
    # A column crosses a curve once, and joined writing more often.
    curve = tall & (fill <= 40) & (parts.width >= 3 * parts.height)
    curve &= 100 * parts.tops <= 115 * parts.width
    share = strip.averager(parts.area * kept)
    return [
        at_most("bars", share(100 * bar) * (strip.sum(bar) >= MIN_BARS), MAX_IN_FIGURE),
        at_most("curve", share(100 * curve), MAX_IN_FIGURE),
    ]


def rows_of_ink(parts: Table, strips: Table, kept: Array) -> tuple[Array, Array]:
    """Where each strip's kept parts begin and end, across it."""
    where, strip = namespace(kept).where, Groups(parts.plane, strips.count)
    return strip.min(where(kept, parts.y0, 1 << 30), 1 << 30), strip.max(parts.y1 * kept, 0)


def levelled(parts: Table, strips: Table, fate: Array) -> Table:
    """The boxes that the parts keep in their strips, as `layout.words.cut` takes them."""
    xp, strip, clipped = namespace(fate), strips[parts.plane], fate == CLIPPED
    v0 = xp.where(clipped, xp.maximum(parts.y0, strip.band0), parts.y0)
    v1 = xp.where(clipped, xp.minimum(parts.y1, strip.band1), parts.y1)
    return Table(u0=parts.x0, u1=parts.x1, v0=v0, v1=v1, tops=parts.tops)


def _accent(parts: Table, strip: Table) -> Array:
    """Small marks just above the band, such as the dot of an i."""
    clearance = strip.band0 - parts.y1
    small = 100 * namespace(clearance).maximum(parts.width, parts.height) <= 45 * strip.size
    dot = strip.even & (parts.width <= 2 * parts.height) & (3 * clearance <= strip.size + 1)
    return small & (clearance >= -1) & (dot | (5 * clearance <= strip.size))


def _speck(parts: Table, strip: Table, apart: Array) -> Array:
    """Smaller than this line's dots. A piece of a broken hairline is as small, but never black."""
    xp = namespace(apart)
    dot = xp.minimum(strip.stroke, strip.size * 16 // 7) ** 2  # in 256ths of a pixel
    black_grain = (150 * parts.area < strip.size**2) & (parts.peak >= 235)
    black_grain &= strip.size >= 18  # in smaller type, a dot is one pixel
    return black_grain | (25_600 * parts.area < dot * xp.where(apart, 58, 25))


def _piece_of_rule(parts: Table, strip: Table) -> Array:
    """Dashes along the line's foot or head, where only Chinese has strokes of its own."""
    high = 8 * (parts.y1 - strip.band0) <= strip.size
    dash = (2 * parts.width >= 5 * parts.height) & (100 * parts.width > 28 * strip.size)
    return dash & (_low(parts, strip) | high) & ~strip.square


def _low(parts: Table, strip: Table) -> Array:
    return 4 * (strip.band1 - parts.y0) <= strip.size


def _bar(parts: Table, strip: Table) -> Array:
    """Clean level strokes, about as wide as a letter."""
    clean = (10 * parts.area >= 9 * parts.width * parts.height) & (
        2 * parts.width >= 5 * parts.height
    )
    return clean & (2 * parts.width > strip.size - 4) & (parts.width <= strip.size + 2)


def _written(bar: Array, low: Array, letter: Array, gap: Array, size: Array) -> Array:
    """Which bars, of parts in their order along a line, are no pieces of a rule.

    An underscore fills the gap between two letters, and the strokes of 二 lie one over the other.
    """
    abuts = (-8 * gap <= size + 4) & (4 * gap <= size)
    between = abuts & after(abuts, False) & before(letter, False) & after(letter, False)
    stacked = bar & before(bar, False) & (-2 * gap >= size)
    return bar & low & between | stacked | after(stacked, False)
