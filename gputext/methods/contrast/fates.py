"""Follows each region and each part through the stages, to the one that dropped it."""

from typing import NamedTuple

import numpy as np

from gputext.layout.bands import Band, locate
from gputext.layout.glyphs import Glyph, Part
from gputext.layout.lines import Line
from gputext.methods.contrast.beads import LEAST_LOOK, Bead, Rivalry, evidence_in
from gputext.methods.contrast.chains import Chain
from gputext.methods.contrast.claims import Claim
from gputext.methods.contrast.letters import Letter, first_failure
from gputext.methods.contrast.measures import ChainMeasure
from gputext.methods.contrast.ribbons import Reading, bead_length
from gputext.methods.contrast.tracks import Track
from gputext.methods.contrast.verdicts import Verdict
from gputext.methods.contrast.work import Work
from gputext.methods.rules import TEXT
from gputext.tables import NONE, Array, Columns, Table, Whole, clamp, on_host
from gputext.trees import NOT_WEIGHED


class Fate(Columns):
    """The columns of `Judgement`, and one more."""

    verdict = "a `Verdict`"
    measured = "what its stage measured"
    limit = "what that needed"
    row = "of the measures that were weighed for it last, or NONE"


class Fates(NamedTuple):
    """On the host."""

    regions: Table
    parts: Table


def trace(work: Work, min_contrast: int, min_score: int) -> Fates:
    """Each stage's fates are those of the next, but for the rows that it dropped itself."""
    backend, letters = work.scene.backend, work.letters
    regions = backend.table(len(letters.regions), Fate)
    backend.run(_screen, len(regions), letters.regions, letters.sides, min_contrast, regions)
    regions, lines = on_host(regions), _of_lines(work, 0 if work.scene.cropped else min_score)
    regions[on_host(letters.rows)] = _of_letters(work, _of_beads(work, _of_tracks(work, lines)))
    return Fates(regions, _of_parts(work, lines))


def progress(verdicts: Array) -> Array:
    return np.where(verdicts == TEXT, len(Verdict), verdicts)


def _screen(row: Whole, regions: Table, sides: Table, min_contrast: Whole, fates: Table) -> None:
    verdict, value, limit = first_failure(regions[row], sides[row], min_contrast)
    fate = fates[row]
    fate[Fate.verdict] = verdict
    fate[Fate.measured] = value
    fate[Fate.limit] = limit
    fate[Fate.row] = NONE


def _fates(verdict: Array, value: Array, limit: Array = 0, row: Array = NONE) -> Table:
    return np.column_stack(np.broadcast_arrays(verdict, value, limit, row)).astype(np.int64)


def _of_lines(work: Work, min_score: int) -> Table:
    score = on_host(work.scores.lines)[:, Line.score]
    verdict = np.where(score >= min_score, TEXT, Verdict.low_score)
    return _fates(verdict, score, min_score, np.arange(len(score)))


def _of_tracks(work: Work, lines: Table) -> Table:
    """A track fares as its best line does."""
    strips = _fates(Verdict.no_ink, np.zeros(len(work.rows.bands)), 1)
    rising = lines[:, Fate.measured].argsort(kind="stable")
    strips[on_host(work.scores.lines)[rising, Part.band]] = lines[rising]
    evidence, strip = on_host(work.tracks.table)[:, Track.evidence], on_host(work.rows.of_track)
    fates = _fates(Verdict.weak_track, evidence, 0, np.arange(len(strip)))
    fates[strip != NONE] = strips[strip[strip != NONE]]
    return fates


def _of_beads(work: Work, tracks: Table) -> Table:
    """For every bead of every ribbon."""
    beads, readings = on_host(work.beads.table), on_host(work.beads.readings)
    fates = _fates(Verdict.unlike_text, evidence_in(readings.T, Reading.text), LEAST_LOOK)
    victor, strength = on_host(work.beads.rivalries)[:, Rivalry.beaten_by], beads[:, Bead.strength]
    standing = _fates(Verdict.repeated, strength, strength[victor])
    standing[victor == NONE] = tracks[on_host(work.tracks.of_bead)[victor == NONE]]
    fates[beads[:, Bead.place]] = standing
    return fates


def _of_letters(work: Work, beads: Table) -> Table:
    """A letter fares as the better of its two chains does: the whole one, and itself taken out."""
    backend, chains, count = work.scene.backend, work.chains, len(work.letters.rows)
    ribbon_of = backend.xp.full(2 * count, NONE, np.int64)
    ribbon_of[work.ribbons.rows] = backend.xp.arange(len(work.ribbons.rows))
    chain = backend.xp.concatenate([chains.of_letter, backend.xp.arange(count, 2 * count)])
    bead = backend.xp.empty(2 * count, np.int64)
    shapes = work.letters.bands, chains.bands
    backend.run(_find_bead, 2 * count, chain, ribbon_of, work.ribbons.starts, *shapes, bead)
    chain, bead = on_host(chain), on_host(bead)
    tries = _fates(Verdict.unlike_a_line, on_host(chains.table)[chain, Chain.evidence], 0, chain)
    spanned = on_host(chains.table)[chain, Chain.spanned] > 0
    tries[spanned] = Verdict.spanned, 0, 0, NONE
    need = on_host(chains.table)[chain, Chain.need]
    tries[need < 0] = _fates(Verdict.needless, need, 0, chain)[need < 0]
    tries[bead != NONE] = beads[bead[bead != NONE]]
    unmade = on_host(chains.measures)[chain, ChainMeasure.members] == 0
    evidence = on_host(work.letters.table)[:, Letter.evidence]
    tries[unmade] = np.tile(_fates(Verdict.unlike_a_letter, evidence, 0, np.arange(count)), (2, 1))[
        unmade
    ]
    whole, alone = tries[:count], tries[count:]
    return np.where((progress(alone[:, 0]) > progress(whole[:, 0]))[:, None], alone, whole)


def _find_bead(
    row: Whole,
    chain: Array,
    ribbon_of: Array,
    starts: Array,
    letters: Table,
    bands: Table,
    bead: Array,
) -> None:
    ribbon, letter = ribbon_of[chain[row]], letters[row % len(letters)]
    bead[row] = NONE
    if ribbon != NONE:
        band, first, end = bands[chain[row]], starts[ribbon], starts[ribbon + 1]
        u, _ = locate(band, letter[Band.x], letter[Band.y])
        bead[row] = clamp((first + end + 2 * u // bead_length(band)) // 2, first, end - 1)


def _of_parts(work: Work, lines: Table) -> Table:
    evidence, claims = on_host(work.parts.evidence), on_host(work.claims.table)
    fates = _fates(Verdict.stray, evidence, 0, np.arange(len(evidence)))
    fates[evidence == NOT_WEIGHED] = Verdict.next_line, 0, 0, NONE
    victor, merit = claims[:, Claim.lost_to] - 1, claims[:, Claim.merit]
    fates[victor != NONE] = _fates(Verdict.claimed, merit, merit[victor])[victor != NONE]
    # The parts that are left are sorted line by line.
    glyphs, spans = on_host(work.glyphs.table), on_host(work.scores.lines)
    last = glyphs[spans[:, Line.end] - 1]
    counts = last[:, Glyph.first] + last[:, Glyph.parts] - glyphs[spans[:, Line.first], Glyph.first]
    fates[on_host(work.glyphs.order)[: counts.sum()]] = lines.repeat(counts, axis=0)
    return fates
