"""Decides which of the ink in a strip belongs to its text."""

from typing import NamedTuple

import numpy as np

from gputext.backends.columns import CORE, MARGIN
from gputext.layout.bands import PIXEL, Band
from gputext.layout.glyphs import Part
from gputext.methods.contrast.cut.pieces import Piece, Pieces
from gputext.methods.contrast.cut.strips import Cuts, Lattice, in_strip
from gputext.methods.contrast.cut.tones import Tone, Tones
from gputext.methods.contrast.measures import PartMeasure, ToneMeasure
from gputext.methods.contrast.proposals import Proposal, Proposals
from gputext.methods.contrast.scene import Scene
from gputext.tables import Array, Columns, Row, Table, Whole, add_to, percent, raise_to, ratio
from gputext.trees import EVIDENCE

_SPECKS_A_SQUARE = 200  # a part is a speck if so many would not fill a square of the line's height
_CROP_EVIDENCE = 4 * EVIDENCE
_LEAST_OF_CHAR = 100  # a part of a cropped character has at least one in so many of its pixels


class Totals(Columns):
    """Sums over the parts of a strip."""

    core = "pixels in the line"
    pieces = "parts in the line"
    tops = "pixels of their upward edges"
    runs = "their level stretches"
    margin = "pixels beside it"
    specks = "tiny parts, anywhere"
    peak = "the greatest depth in the line; no sum"


class Parts(NamedTuple):
    """A piece belongs to its line, and is a part of it, if its `evidence` is not below 0."""

    measures: Table[PartMeasure]
    evidence: Array
    totals: Table[Totals]


def judge_parts(
    scene: Scene, lines: Proposals, tones: Tones, cuts: Cuts, pieces: Pieces, min_contrast: int
) -> Parts:
    backend, run, table, count = scene.backend, scene.backend.run, pieces.table, len(pieces.table)
    measures, totals = backend.table(count, PartMeasure), backend.table(len(cuts.table), Totals)
    asked = backend.xp.empty(count, bool)
    limits = min_contrast, int(scene.given)
    run(
        _screen_piece,
        count,
        table,
        lines.bands,
        cuts.lattices,
        tones.measures,
        *limits,
        totals,
        asked,
    )
    run(_measure_look, count, table, lines.table, tones.table, tones.measures, measures)
    run(
        _measure_piece,
        count,
        asked,
        table,
        lines.bands,
        cuts.lattices,
        cuts.contrasts,
        totals,
        measures,
    )
    if scene.mode == "char":
        evidence = backend.xp.empty(count, np.int64)
        run(_judge_piece_of_char, count, table, cuts.contrasts, totals, asked, evidence)
    else:
        evidence = backend.weigh(scene.fitted.trees["part"], measures, asked)
    return Parts(measures, evidence, totals)


def _screen_piece(
    row: Whole,
    pieces: Table[Piece | Part],
    bands: Table[Band],
    lattices: Table[Lattice],
    tone_measures: Table[ToneMeasure],
    min_contrast: Whole,
    ends_known: Whole,
    totals: Table[Totals],
    asked: Array,
) -> None:
    """Nothing is asked about a piece of too faint a line, or one that plainly lies in the next."""
    piece, strip, area = pieces[row], pieces[row, Piece.strip], pieces[row, Part.area]
    apart = piece[Piece.under_ink] + piece[Piece.over_ink] <= 0
    in_next = piece[Piece.layer] == MARGIN and piece[Piece.runs_out] != 0 and apart
    seen = tone_measures[strip, ToneMeasure.contrast] >= min_contrast
    past_end = abs(piece[Part.u0] + piece[Part.u1]) > bands[strip, Band.length]
    asked[row] = area > 0 and seen and not in_next and not (ends_known != 0 and past_end)
    if area == 0:
        return
    sums, size = totals[strip], lattices[strip, Lattice.size]
    if piece[Piece.layer] == CORE:
        raise_to(sums, Totals.peak, piece[Piece.peak])
        add_to(sums, Totals.core, area)
        add_to(sums, Totals.pieces, 1)
        add_to(sums, Totals.tops, piece[Part.tops])
        add_to(sums, Totals.runs, piece[Piece.runs])
    else:
        add_to(sums, Totals.margin, area)
    if _SPECKS_A_SQUARE * area < size * size and apart:
        add_to(sums, Totals.specks, 1)


def _judge_piece_of_char(
    row: Whole,
    pieces: Table[Piece | Part],
    contrasts: Array,
    totals: Table[Totals],
    asked: Array,
    evidence: Array,
) -> None:
    """In a crop of one character, all ink is its own but for specks and stains."""
    piece, strip = pieces[row], pieces[row, Piece.strip]
    large = _LEAST_OF_CHAR * piece[Part.area] >= totals[strip, Totals.core]
    dark = 2 * piece[Piece.peak] >= contrasts[strip]
    evidence[row] = _CROP_EVIDENCE if asked[row] and large and dark else -_CROP_EVIDENCE


def _measure_look(
    row: Whole,
    pieces: Table[Piece | Part],
    proposals: Table[Proposal],
    tones: Table[Tone],
    tone_measures: Table[ToneMeasure],
    measures: Table[PartMeasure],
) -> None:
    own, strip = measures[row], pieces[row, Piece.strip]
    own[PartMeasure.line] = proposals[strip, Proposal.evidence]
    own[PartMeasure.square] = proposals[strip, Proposal.square]
    own[PartMeasure.leftward] = proposals[strip, Proposal.leftward]
    own[PartMeasure.hard] = tones[strip, Tone.hard]
    own[PartMeasure.contrast] = tone_measures[strip, ToneMeasure.contrast]
    own[PartMeasure.ink_spread] = tone_measures[strip, ToneMeasure.ink_spread]
    own[PartMeasure.roughness] = tone_measures[strip, ToneMeasure.roughness]


def _measure_piece(
    row: Whole,
    asked: Array,
    pieces: Table[Piece | Part],
    bands: Table[Band],
    lattices: Table[Lattice],
    contrasts: Array,
    totals: Table[Totals],
    measures: Table[PartMeasure],
) -> None:
    if asked[row]:
        own, piece, strip = measures[row], pieces[row], pieces[row, Piece.strip]
        _measure_shape(own, piece, lattices[strip], totals[strip])
        _measure_ink(own, piece, contrasts[strip], totals[strip])
        _measure_place(own, piece, bands[strip], totals[strip])


def _measure_shape(
    own: Row[PartMeasure], piece: Row[Piece | Part], lattice: Row[Lattice], totals: Row[Totals]
) -> None:
    width = in_strip(lattice, piece[Part.u1] - piece[Part.u0])
    height = in_strip(lattice, piece[Part.v1] - piece[Part.v0])
    area, size = piece[Part.area], lattice[Lattice.size]
    own[PartMeasure.layer], own[PartMeasure.pixels] = piece[Piece.layer], area
    own[PartMeasure.width], own[PartMeasure.height] = percent(width, size), percent(height, size)
    own[PartMeasure.area] = ratio(area, size * size, 10_000)
    own[PartMeasure.among_parts] = percent(area * totals[Totals.pieces], totals[Totals.core])
    own[PartMeasure.fill] = percent(area, width * height)
    own[PartMeasure.thickness] = percent(
        ratio(area, piece[Piece.runs] + piece[Part.tops], PIXEL),
        ratio(totals[Totals.core], totals[Totals.runs] + totals[Totals.tops], PIXEL),
    )
    own[PartMeasure.crossings] = percent(piece[Piece.runs], height)
    own[PartMeasure.stacking] = percent(piece[Part.tops], width)
    own[PartMeasure.under_ink] = percent(piece[Piece.under_ink], width)
    own[PartMeasure.over_ink] = percent(piece[Piece.over_ink], width)


def _measure_ink(
    own: Row[PartMeasure], piece: Row[Piece | Part], contrast: Whole, totals: Row[Totals]
) -> None:
    area, peak, depth = piece[Part.area], piece[Piece.peak], piece[Piece.depth]
    own[PartMeasure.peak] = percent(peak, contrast)
    own[PartMeasure.depth] = percent(depth, area * contrast)
    own[PartMeasure.evenness] = percent(depth, area * peak)
    own[PartMeasure.among_ink] = percent(peak, max(totals[Totals.peak], peak))
    own[PartMeasure.spill] = percent(totals[Totals.margin], totals[Totals.core])


def _measure_place(
    own: Row[PartMeasure], piece: Row[Piece | Part], band: Row[Band], totals: Row[Totals]
) -> None:
    height, length, start, end = (
        band[Band.height],
        band[Band.length],
        piece[Part.u0],
        piece[Part.u1],
    )
    own[PartMeasure.top] = percent(piece[Part.v0], height)
    own[PartMeasure.bottom] = percent(piece[Part.v1], height)
    own[PartMeasure.beyond] = percent(max(max(start, -end) - length // 2, 0), height)
    own[PartMeasure.past_end] = percent(max(max(end, -start) - length // 2, -height), height)
    own[PartMeasure.share_of_line] = percent(end - start, length)
    own[PartMeasure.runs_out], own[PartMeasure.runs_on] = (
        piece[Piece.runs_out],
        piece[Piece.runs_on],
    )
    own[PartMeasure.size], own[PartMeasure.length] = height // PIXEL, percent(length, height)
    own[PartMeasure.specks] = percent(totals[Totals.specks] * height, length + 2 * height)
    own[PartMeasure.pieces] = percent(totals[Totals.pieces] * height, length)
