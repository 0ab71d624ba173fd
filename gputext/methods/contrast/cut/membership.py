"""Decides which of the ink in a crop belongs to its text."""

from typing import NamedTuple

import numpy as np

from gputext.backends.columns import BODY, MARGIN
from gputext.backends.trees import LOGIT
from gputext.layout.bands import PIXEL, Band
from gputext.layout.glyphs import Extent
from gputext.methods.contrast.context import Context
from gputext.methods.contrast.cut.components import Component
from gputext.methods.contrast.cut.crops import Cuts, Lattice, in_crop
from gputext.methods.contrast.features import ComponentFeature as Feature
from gputext.methods.contrast.proposals import Appearance, Proposal, Proposals
from gputext.tables import Array, Columns, Int, Row, Table, add_to, percent, raise_to, ratio

_SPECKS_A_SQUARE = 200  # so many specks would not fill a square of the line's height
_CROP_LOGIT = 4 * LOGIT
_LEAST_OF_CHAR = 100  # a cropped character's own components have one in so many of its pixels


class Totals(Columns):
    """Sums over the components of a crop."""

    body = "pixels in the line"
    components = "components in the line"
    tops = "pixels of their upward edges"
    runs = "their level stretches"
    margin = "pixels beside it"
    specks = "tiny components, anywhere"
    peak = "the greatest depth in the line; no sum"


class Membership(NamedTuple):
    """A component belongs to its line if its logit is not below 0."""

    features: Table[Feature]
    logits: Array
    totals: Table[Totals]


def judge_components(
    context: Context,
    lines: Proposals,
    cuts: Cuts,
    table: Table[Component | Extent],
    min_contrast: int,
) -> Membership:
    """Measure each component beside the rest of its crop, and let the trees judge it."""
    backend, run, count = context.backend, context.backend.run, len(table)
    features, totals = backend.table(count, Feature), backend.table(len(cuts.table), Totals)
    asked, inks = backend.xp.empty(count, bool), (table, lines.looks, lines.bands, cuts.lattices)
    run(_screen_component, count, *inks, min_contrast, int(context.given), totals, asked)
    run(_measure_component, count, *inks, asked, lines.table, cuts.contrasts, totals, features)
    if context.mode == "char":
        logits = backend.xp.empty(count, np.int64)
        run(_judge_component_of_char, count, table, cuts.contrasts, totals, asked, logits)
    else:
        logits = backend.predict(context.fitted.trees["component"], features, asked)
    return Membership(features, logits, totals)


def _screen_component(
    row: Int,
    components: Table[Component | Extent],
    looks: Table[Appearance],
    bands: Table[Band],
    lattices: Table[Lattice],
    min_contrast: Int,
    ends_known: Int,
    totals: Table[Totals],
    asked: Array,
) -> None:
    """Add to the crop's totals, and ask the trees unless it is faint or lies in the next line."""
    ink = components[row]
    crop = components[row, Component.crop]
    area = components[row, Extent.area]
    apart = ink[Component.under_ink] + ink[Component.over_ink] <= 0
    in_next = ink[Component.layer] == MARGIN and ink[Component.runs_out] != 0 and apart
    seen = looks[crop, Appearance.contrast] >= min_contrast
    past_end = abs(ink[Extent.u0] + ink[Extent.u1]) > bands[crop, Band.length]
    asked[row] = area > 0 and seen and not in_next and not (ends_known != 0 and past_end)
    if area == 0:
        return
    sums, size = totals[crop], lattices[crop, Lattice.size]
    if ink[Component.layer] == BODY:
        raise_to(sums, Totals.peak, ink[Component.peak])
        add_to(sums, Totals.body, area)
        add_to(sums, Totals.components, 1)
        add_to(sums, Totals.tops, ink[Extent.tops])
        add_to(sums, Totals.runs, ink[Component.runs])
    else:
        add_to(sums, Totals.margin, area)
    if _SPECKS_A_SQUARE * area < size * size and apart:
        add_to(sums, Totals.specks, 1)


def _judge_component_of_char(
    row: Int,
    components: Table[Component | Extent],
    contrasts: Array,
    totals: Table[Totals],
    asked: Array,
    logits: Array,
) -> None:
    """In a crop of one character, all ink is its own but for specks and stains."""
    ink, crop = components[row], components[row, Component.crop]
    large = _LEAST_OF_CHAR * ink[Extent.area] >= totals[crop, Totals.body]
    dark = 2 * ink[Component.peak] >= contrasts[crop]
    logits[row] = _CROP_LOGIT if asked[row] and large and dark else -_CROP_LOGIT


def _measure_component(
    row: Int,
    components: Table[Component | Extent],
    looks: Table[Appearance],
    bands: Table[Band],
    lattices: Table[Lattice],
    asked: Array,
    proposals: Table[Proposal],
    contrasts: Array,
    totals: Table[Totals],
    features: Table[Feature],
) -> None:
    own, ink, crop = features[row], components[row], components[row, Component.crop]
    proposal, look = proposals[crop], looks[crop]
    own[Feature.line], own[Feature.square] = proposal[Proposal.logit], proposal[Proposal.square]
    own[Feature.leftward], own[Feature.hard] = look[Appearance.leftward], look[Appearance.hard]
    own[Feature.contrast], own[Feature.paper] = look[Appearance.contrast], proposal[Proposal.paper]
    own[Feature.ink_spread] = look[Appearance.ink_spread]
    own[Feature.roughness] = look[Appearance.roughness]
    if asked[row]:
        _measure_shape(own, ink, lattices[crop], totals[crop])
        _measure_ink(own, ink, contrasts[crop], totals[crop])
        _measure_place(own, ink, bands[crop], totals[crop])


def _measure_shape(
    own: Row[Feature], ink: Row[Component | Extent], lattice: Row[Lattice], totals: Row[Totals]
) -> None:
    width = in_crop(lattice, ink[Extent.u1] - ink[Extent.u0])
    height = in_crop(lattice, ink[Extent.v1] - ink[Extent.v0])
    area, size = ink[Extent.area], lattice[Lattice.size]
    own[Feature.layer], own[Feature.pixels] = ink[Component.layer], area
    own[Feature.width], own[Feature.height] = (percent(width, size), percent(height, size))
    own[Feature.area] = ratio(area, size * size, 10_000)
    own[Feature.among_others] = percent(area * totals[Totals.components], totals[Totals.body])
    own[Feature.fill] = percent(area, width * height)
    own[Feature.thickness] = percent(
        ratio(area, ink[Component.runs] + ink[Extent.tops], PIXEL),
        ratio(totals[Totals.body], totals[Totals.runs] + totals[Totals.tops], PIXEL),
    )
    own[Feature.crossings] = percent(ink[Component.runs], height)
    own[Feature.stacking] = percent(ink[Extent.tops], width)
    own[Feature.under_ink] = percent(ink[Component.under_ink], width)
    own[Feature.over_ink] = percent(ink[Component.over_ink], width)


def _measure_ink(
    own: Row[Feature], ink: Row[Component | Extent], contrast: Int, totals: Row[Totals]
) -> None:
    area = ink[Extent.area]
    peak = ink[Component.peak]
    depth = ink[Component.depth]
    own[Feature.peak] = percent(peak, contrast)
    own[Feature.depth] = percent(depth, area * contrast)
    own[Feature.evenness] = percent(depth, area * peak)
    own[Feature.among_ink] = percent(peak, max(totals[Totals.peak], peak))
    own[Feature.spill] = percent(totals[Totals.margin], totals[Totals.body])


def _measure_place(
    own: Row[Feature], ink: Row[Component | Extent], band: Row[Band], totals: Row[Totals]
) -> None:
    height = band[Band.height]
    length = band[Band.length]
    start = ink[Extent.u0]
    end = ink[Extent.u1]
    own[Feature.top] = percent(ink[Extent.v0], height)
    own[Feature.bottom] = percent(ink[Extent.v1], height)
    own[Feature.beyond] = percent(max(max(start, -end) - length // 2, 0), height)
    own[Feature.past_end] = percent(max(max(end, -start) - length // 2, -height), height)
    own[Feature.share_of_line] = percent(end - start, length)
    own[Feature.runs_out] = ink[Component.runs_out]
    own[Feature.runs_on] = ink[Component.runs_on]
    own[Feature.size], own[Feature.length] = (height // PIXEL, percent(length, height))
    own[Feature.specks] = percent(totals[Totals.specks] * height, length + 2 * height)
    own[Feature.components] = percent(totals[Totals.components] * height, length)
