"""Finds how each page is turned, and turns each of its lines the right way up.

Level is the default. It is left only on evidence, of which little text gives little.
"""

from gputext.backends.trees import LOGIT
from gputext.layout.angles import DEGREE, HALF, ONE, QUARTER, RADIAN, cosine, sine, tilt, wrapped
from gputext.layout.bands import PIXEL, Band, align, extents, reverse, straighten
from gputext.layout.segments import Page, Script
from gputext.methods.contrast.context import Context
from gputext.methods.contrast.proposals import (
    WEIGHT,
    Appearance,
    Proposal,
    Proposals,
    Style,
    weight_of,
)
from gputext.tables import Array, Columns, Int, Row, Table, add_to, clamp, percent, square_root

_WORD = 3  # heights of text that give a page a direction
_LABEL = 8  # heights, under which a line on a picture may be a slanted watermark or sticker
# In hundredths of a line's height: its length if it is one character, and its leeway if it is long.
_LONE, _LEAST_LEEWAY = 150, 25
_WORD_LEEWAY, _WORD_FALL = 50, 20  # that of a word, which falls by 1 for so much of its length
_PRINT_LEEWAY = 55  # more, on a page of regular print
_PAGEFUL, _REGULAR = 40, 85  # its heights of text that lie along its axes, and their hundredths
_MOST_PRECISE = 32  # heights, past which a longer line says no more of its angle
_BINS = 36  # in half a turn
# Logits that a page is upright, and that a line is written as its page is, before any vote.
_UPRIGHT, _AS_ITS_PAGE = 5 * LOGIT, 6 * LOGIT
_DOUBT = LOGIT  # against each vote, since an unfamiliar script may always vote a little wrongly
_SQUARE_STANDS = 2 * LOGIT  # that square characters in a column stand, and are not turned
_PAGE_SCRIPT = 2 * LOGIT  # that a line has the same kind of script as its page
_OUTWEIGHING = 4  # times the text that is level, which a page needs in another direction
# A page is level if its skew is so small, and moves the ends of its lines by so little.
_LEVEL, _DRIFT = DEGREE * 5 // 2, RADIAN // 6
_WORD_DOUBT = RADIAN * 2 // 3  # or if it is under this, over the root of its text's precision


class _Bin(Columns):
    """Sums over the lines whose characters stand at about one angle, or upside down to that."""

    weight = "their lengths in heights, as far as they are sure"
    precision = "their weights times their lengths"
    offset = "their angles from the bin's middle, times their precision"
    forward = "votes that they are not upside down"
    voters = "how many voted"
    standing = "the weight of those that are columns"


def orient(
    context: Context, table: Table[Proposal], bands: Table[Band], looks: Table[Appearance]
) -> Proposals:
    """Vote on each page's rotation, and then settle each line's direction and script."""
    backend, images, count = context.backend, len(context.images.shapes), len(table)
    scripts, pages = backend.table(count, Script), backend.table(images, Page)
    styles, bins = backend.table(images, Style), backend.xp.zeros((images, _BINS, len(_Bin)), int)
    backend.run(_add_line, count, table, bands, looks, styles, bins)
    backend.run(_settle_page, images, bins, styles, pages)
    backend.run(_count_aligned, count, table, bands, pages, styles)
    backend.run(_settle_line, count, pages, styles, table, looks, bands, scripts)
    return Proposals(table, looks, bands, scripts, pages, styles)


def _is_column(proposal: Row[Proposal], band: Row[Band]) -> bool:
    upright = 2 * abs(cosine(band[Band.angle])) < ONE
    benefit = _SQUARE_STANDS if upright and proposal[Proposal.square] > 0 else 0
    return proposal[Proposal.standing] + benefit > 0 and not _is_lone(band)


def _is_lone(band: Row[Band]) -> bool:
    return percent(band[Band.length], band[Band.height]) < _LONE


def _add_line(
    row: Int,
    proposals: Table[Proposal],
    bands: Table[Band],
    looks: Table[Appearance],
    styles: Table[Style],
    bins: Array,
) -> None:
    proposal, band, look = proposals[row], bands[row], looks[row]
    style, weight = styles[band[Band.image]], weight_of(proposal, band)
    add_to(style, Style.length, WEIGHT * band[Band.length] // band[Band.height])
    add_to(style, Style.weight, weight)
    add_to(style, Style.height, weight * band[Band.height] // PIXEL)
    add_to(style, Style.step, weight * look[Appearance.step])
    add_to(style, Style.leftward, weight * look[Appearance.leftward])
    add_to(style, Style.square, weight * look[Appearance.square])
    slanted = abs(tilt(2 * band[Band.angle])) > 4 * HALF // _BINS
    brief = band[Band.length] < _LABEL * band[Band.height]
    if not (slanted and brief and look[Appearance.hard] != 0):
        _vote(bins[band[Band.image]], proposal, band, look[Appearance.forward])


def _vote(bins: Table[_Bin], proposal: Row[Proposal], band: Row[Band], forward: Int) -> None:
    weight = weight_of(proposal, band)
    angle = band[Band.angle] - (QUARTER if _is_column(proposal, band) else 0)
    index = ((angle * _BINS + HALF // 2) // HALF) % _BINS
    own, off = bins[index], angle - index * HALF // _BINS
    precision = weight * min(band[Band.length] // band[Band.height], _MOST_PRECISE)
    add_to(own, _Bin.weight, weight)
    add_to(own, _Bin.precision, precision)
    add_to(own, _Bin.offset, precision * tilt(off))
    vote = forward if weight > WEIGHT else 0
    add_to(own, _Bin.forward, vote if cosine(off) > 0 else -vote)
    add_to(own, _Bin.voters, Int(vote != 0))
    add_to(own, _Bin.standing, weight if _is_column(proposal, band) else 0)


def _around(bins: Table[_Bin], index: Int, column: _Bin) -> Int:
    return (
        bins[(index - 1) % _BINS, column] + bins[index, column] + bins[(index + 1) % _BINS, column]
    )


def _fullest(bins: Table[_Bin]) -> Int:
    best, most = Int(0), Int(0)
    for index in range(_BINS):
        weight = _around(bins, index, _Bin.weight) + bins[index, _Bin.weight]
        if weight > most:
            best, most = Int(index), weight
    return best


def _settle_page(image: Int, all_bins: Array, styles: Table[Style], pages: Table[Page]) -> None:
    """A page has a main direction if over half of its text, and more than a word, lies in it."""
    bins, page = all_bins[image], pages[image]
    page[Page.leftward] = Int(styles[image, Style.leftward] > 0)
    best = _fullest(bins)
    weight = _around(bins, best, _Bin.weight)
    if percent(weight, styles[image, Style.weight]) <= 50 or weight < _WORD * WEIGHT:
        return
    if best > 1 and best < _BINS - 1 and weight < _OUTWEIGHING * _around(bins, 0, _Bin.weight):
        return
    offset, forward = Int(0), Int(0)
    for index in range(best - 1, best + 2):
        own = bins[index % _BINS]
        offset += own[_Bin.offset] + (index - best) * HALF // _BINS * own[_Bin.precision]
        # Past either end of the bins, the same axis is named by its other direction.
        forward += own[_Bin.forward] if index == index % _BINS else -own[_Bin.forward]
    rotation = best * HALF // _BINS + offset // max(_around(bins, best, _Bin.precision), 1)
    upright = _UPRIGHT + _around(bins, best, _Bin.voters) * _DOUBT
    if forward + upright * cosine(rotation) // ONE < 0:
        rotation += HALF
    skew, precision = tilt(2 * rotation) // 2, _around(bins, best, _Bin.precision)
    unsure = _WORD_DOUBT // (square_root(precision // WEIGHT) + 1)
    level = max(min(_DRIFT // (precision // weight + 1), _LEVEL), unsure)
    page[Page.rotation] = wrapped(rotation - skew if abs(skew) < level else rotation)
    page[Page.standing] = Int(2 * _around(bins, best, _Bin.standing) > weight)
    page[Page.flow] = page[Page.rotation] + QUARTER * page[Page.standing]


def _count_aligned(
    row: Int,
    proposals: Table[Proposal],
    bands: Table[Band],
    pages: Table[Page],
    styles: Table[Style],
) -> None:
    band, image = bands[row], bands[row, Band.image]
    off = tilt(2 * (band[Band.angle] - pages[image, Page.rotation])) // 2
    if band[Band.radius] == 0 and band[Band.length] * abs(sine(off)) // ONE < _leeway(band):
        add_to(styles[image], Style.aligned, weight_of(proposals[row], band))


def _settle_line(
    row: Int,
    pages: Table[Page],
    styles: Table[Style],
    proposals: Table[Proposal],
    looks: Table[Appearance],
    bands: Table[Band],
    scripts: Table[Script],
) -> None:
    proposal, look, band, script = proposals[row], looks[row], bands[row], scripts[row]
    page, style = pages[band[Band.image]], styles[band[Band.image]]
    _align_with_page(band, page, style)
    standing = _stands(proposal, band, page)
    expected = cosine(band[Band.angle] - page[Page.rotation] - (QUARTER if standing else 0))
    if look[Appearance.forward] + _AS_ITS_PAGE * expected // ONE < 0:
        reverse(band)
    look[Appearance.leftward] += clamp(style[Style.leftward], -_PAGE_SCRIPT, _PAGE_SCRIPT)
    proposal[Proposal.square] += clamp(style[Style.square], -_PAGE_SCRIPT, _PAGE_SCRIPT)
    script[Script.standing] = Int(standing)
    script[Script.leftward] = Int(look[Appearance.leftward] > 0 and not standing)
    script[Script.square] = Int(standing or proposal[Proposal.square] > 0)


def _align_with_page(band: Row[Band], page: Row[Page], style: Row[Style]) -> None:
    leeway = _leeway(band)
    regular = percent(style[Style.aligned], style[Style.weight]) >= _REGULAR
    if regular and style[Style.aligned] >= _PAGEFUL * WEIGHT:
        # Among so much regular print, a slight tilt or bend comes of a formula or a tall letter.
        leeway += band[Band.height] * _PRINT_LEEWAY // 100
        straighten(band, band[Band.height] * _PRINT_LEEWAY // 100)
    if _is_lone(band) and band[Band.radius] == 0:
        # A lone character has no direction of its own, and stands as its page does.
        band[Band.length], band[Band.height] = extents(band, page[Page.rotation])
        band[Band.angle] = page[Page.rotation]
    align(band, page[Page.rotation], leeway)
    align(band, page[Page.rotation] + QUARTER, leeway)
    align(band, 0, leeway // 2)


def _leeway(band: Row[Band]) -> Int:
    """How far a band's ends may be moved, to level it. A short one says little of its angle."""
    aspect = percent(band[Band.length], band[Band.height])
    share = max(_WORD_LEEWAY - aspect // _WORD_FALL, 100 - aspect // _WORD)
    return band[Band.height] * max(share, _LEAST_LEEWAY) // 100


def _stands(proposal: Row[Proposal], band: Row[Band], page: Row[Page]) -> bool:
    return (
        _is_column(proposal, band) and 2 * abs(cosine(band[Band.angle] - page[Page.rotation])) < ONE
    )
