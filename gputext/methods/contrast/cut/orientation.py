"""Finds how each page is turned, and turns each of its lines the right way up.

Level is the default. It is left only on evidence, of which little text gives little.
"""

import numpy as np

from gputext.layout.angles import DEGREE, HALF, ONE, QUARTER, RADIAN, cosine, sine, tilt, wrapped
from gputext.layout.bands import PIXEL, Band, align, extents, reverse, straighten
from gputext.layout.segments import Page, Script
from gputext.methods.contrast.cut.glances import Glance
from gputext.methods.contrast.cut.tones import Tone, Tones
from gputext.methods.contrast.measures import ToneMeasure
from gputext.methods.contrast.proposals import WEIGHT, Proposal, Proposals, Style, weight_of
from gputext.methods.contrast.scene import Scene
from gputext.tables import Array, Columns, Row, Table, Whole, add_to, clamp, percent, square_root
from gputext.trees import EVIDENCE

_WORD = 3  # heights of text that give a page a direction
_LABEL = 8  # heights, under which a line on a picture may be a slanted watermark or sticker
# In hundredths of a line's height: its length if it is one character, and its leeway if it is long.
_LONE, _LEAST_LEEWAY = 150, 25
_WORD_LEEWAY, _WORD_FALL = 50, 20  # that of a word, which falls by 1 for so much of its length
_PRINT_LEEWAY = 55  # more, on a page of regular print
_PAGEFUL, _REGULAR = 40, 85  # its heights of text that lie along its axes, and their hundredths
_MOST_PRECISE = 32  # heights, past which a longer line says no more of its angle
_BINS = 36  # in half a turn
# Evidence that a page is upright, and that a line is written as its page is, before any vote.
_UPRIGHT, _AS_ITS_PAGE = 5 * EVIDENCE, 6 * EVIDENCE
_DOUBT = EVIDENCE  # against each vote, since an unfamiliar script may always vote a little wrongly
_SQUARE_STANDS = 2 * EVIDENCE  # that square characters in a column stand, and are not turned
_PAGE_SCRIPT = 2 * EVIDENCE  # that a line has the same kind of script as its page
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
    scene: Scene, table: Table[Proposal], bands: Table[Band], tones: Tones, glances: Table[Glance]
) -> Proposals:
    """It also settles each line's script."""
    backend, images, count = scene.backend, len(scene.images.shapes), len(table)
    scripts, pages = backend.table(count, Script), backend.table(images, Page)
    styles, bins = (
        backend.table(images, Style),
        backend.xp.zeros((images, _BINS, len(_Bin)), np.int64),
    )
    backend.run(_add_style, count, table, bands, tones.measures, glances, styles)
    backend.run(_vote, count, table, bands, tones.table, glances, bins)
    backend.run(_settle_page, images, bins, styles, pages)
    backend.run(_count_aligned, count, table, bands, pages, styles)
    backend.run(_turn_line, count, table, glances, pages, styles, bands)
    backend.run(_settle_script, count, glances, bands, pages, styles, table, scripts)
    return Proposals(table, bands, scripts, pages, styles)


def _is_column(proposal: Row[Proposal], band: Row[Band]) -> bool:
    upright = 2 * abs(cosine(band[Band.angle])) < ONE
    benefit = _SQUARE_STANDS if upright and proposal[Proposal.square] > 0 else 0
    return proposal[Proposal.standing] + benefit > 0 and not _is_lone(band)


def _is_lone(band: Row[Band]) -> bool:
    return percent(band[Band.length], band[Band.height]) < _LONE


def _add_style(
    row: Whole,
    proposals: Table[Proposal],
    bands: Table[Band],
    tone_measures: Table[ToneMeasure],
    glances: Table[Glance],
    styles: Table[Style],
) -> None:
    proposal, band = proposals[row], bands[row]
    style, weight = styles[band[Band.image]], weight_of(proposal, band)
    add_to(style, Style.length, WEIGHT * band[Band.length] // band[Band.height])
    add_to(style, Style.weight, weight)
    add_to(style, Style.height, weight * band[Band.height] // PIXEL)
    add_to(style, Style.step, weight * tone_measures[row, ToneMeasure.step])
    add_to(style, Style.leftward, weight * glances[row, Glance.leftward])
    add_to(style, Style.square, weight * glances[row, Glance.square])


def _vote(
    row: Whole,
    proposals: Table[Proposal],
    bands: Table[Band],
    tones: Table[Tone],
    glances: Table[Glance],
    bins: Array,
) -> None:
    proposal, band, weight = proposals[row], bands[row], weight_of(proposals[row], bands[row])
    slanted = abs(tilt(2 * band[Band.angle])) > 4 * HALF // _BINS
    if slanted and tones[row, Tone.hard] and band[Band.length] < _LABEL * band[Band.height]:
        return
    angle = band[Band.angle] - (QUARTER if _is_column(proposal, band) else 0)
    index = ((angle * _BINS + HALF // 2) // HALF) % _BINS
    own, off = bins[band[Band.image], index], angle - index * HALF // _BINS
    precision = weight * min(band[Band.length] // band[Band.height], _MOST_PRECISE)
    add_to(own, _Bin.weight, weight)
    add_to(own, _Bin.precision, precision)
    add_to(own, _Bin.offset, precision * tilt(off))
    vote = glances[row, Glance.forward] if weight > WEIGHT else 0
    add_to(own, _Bin.forward, vote if cosine(off) > 0 else -vote)
    add_to(own, _Bin.voters, Whole(vote != 0))
    add_to(own, _Bin.standing, weight if _is_column(proposal, band) else 0)


def _around(bins: Table[_Bin], index: Whole, column: _Bin) -> Whole:
    return (
        bins[(index - 1) % _BINS, column] + bins[index, column] + bins[(index + 1) % _BINS, column]
    )


def _fullest(bins: Table[_Bin]) -> Whole:
    best, most = Whole(0), Whole(0)
    for index in range(_BINS):
        weight = _around(bins, index, _Bin.weight) + bins[index, _Bin.weight]
        if weight > most:
            best, most = Whole(index), weight
    return best


def _settle_page(image: Whole, all_bins: Array, styles: Table[Style], pages: Table[Page]) -> None:
    """A page has a main direction if over half of its text, and more than a word, lies in it."""
    bins, page = all_bins[image], pages[image]
    page[Page.leftward] = Whole(styles[image, Style.leftward] > 0)
    best = _fullest(bins)
    weight = _around(bins, best, _Bin.weight)
    if percent(weight, styles[image, Style.weight]) <= 50 or weight < _WORD * WEIGHT:
        return
    if best > 1 and best < _BINS - 1 and weight < _OUTWEIGHING * _around(bins, 0, _Bin.weight):
        return
    offset, forward = Whole(0), Whole(0)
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
    page[Page.standing] = Whole(2 * _around(bins, best, _Bin.standing) > weight)
    page[Page.flow] = page[Page.rotation] + QUARTER * page[Page.standing]


def _count_aligned(
    row: Whole,
    proposals: Table[Proposal],
    bands: Table[Band],
    pages: Table[Page],
    styles: Table[Style],
) -> None:
    band, image = bands[row], bands[row, Band.image]
    off = tilt(2 * (band[Band.angle] - pages[image, Page.rotation])) // 2
    if band[Band.radius] == 0 and band[Band.length] * abs(sine(off)) // ONE < _leeway(band):
        add_to(styles[image], Style.aligned, weight_of(proposals[row], band))


def _turn_line(
    row: Whole,
    proposals: Table[Proposal],
    glances: Table[Glance],
    pages: Table[Page],
    styles: Table[Style],
    bands: Table[Band],
) -> None:
    proposal, band = proposals[row], bands[row]
    page, style, leeway = pages[band[Band.image]], styles[band[Band.image]], _leeway(band)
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
    upright = cosine(band[Band.angle] - page[Page.rotation])
    standing = _stands(proposal, band, page)
    expected = cosine(band[Band.angle] - page[Page.rotation] - QUARTER) if standing else upright
    if glances[row, Glance.forward] + _AS_ITS_PAGE * expected // ONE < 0:
        reverse(band)


def _leeway(band: Row[Band]) -> Whole:
    """How far its ends may be moved across, to level it. A short core says little of its angle."""
    aspect = percent(band[Band.length], band[Band.height])
    share = max(_WORD_LEEWAY - aspect // _WORD_FALL, 100 - aspect // _WORD)
    return band[Band.height] * max(share, _LEAST_LEEWAY) // 100


def _stands(proposal: Row[Proposal], band: Row[Band], page: Row[Page]) -> bool:
    return (
        _is_column(proposal, band) and 2 * abs(cosine(band[Band.angle] - page[Page.rotation])) < ONE
    )


def _settle_script(
    row: Whole,
    glances: Table[Glance],
    bands: Table[Band],
    pages: Table[Page],
    styles: Table[Style],
    proposals: Table[Proposal],
    scripts: Table[Script],
) -> None:
    proposal, script, style = proposals[row], scripts[row], styles[bands[row, Band.image]]
    standing = _stands(proposal, bands[row], pages[bands[row, Band.image]])
    proposal[Proposal.leftward] = glances[row, Glance.leftward] + clamp(
        style[Style.leftward], -_PAGE_SCRIPT, _PAGE_SCRIPT
    )
    proposal[Proposal.square] += clamp(style[Style.square], -_PAGE_SCRIPT, _PAGE_SCRIPT)
    script[Script.standing] = Whole(standing)
    script[Script.leftward] = Whole(proposal[Proposal.leftward] > 0 and not standing)
    script[Script.square] = Whole(standing or proposal[Proposal.square] > 0)
