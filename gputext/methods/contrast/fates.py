"""Follows each core and each part through the stages, to the one that dropped it."""

from typing import NamedTuple

import numpy as np

from gputext.layout.glyphs import Glyph, Part
from gputext.layout.segments import Word
from gputext.methods.contrast.cut.claims import Claim
from gputext.methods.contrast.find.choice import MOST_COVERED
from gputext.methods.contrast.measures import PartMeasure, ToneMeasure
from gputext.methods.contrast.proposals import Proposal
from gputext.methods.contrast.verdicts import Verdict
from gputext.methods.contrast.work import Work
from gputext.methods.rules import TEXT
from gputext.tables import NONE, Array, Columns, on_host
from gputext.trees import NOT_WEIGHED


class Fate(Columns):
    """The columns of `Judgement`, and one more."""

    verdict = "a `Verdict`"
    measured = "what its stage measured"
    limit = "what that needed"
    row = "of the measures that were weighed for it last, or NONE"


class Fates(NamedTuple):
    """On the host."""

    cores: Array
    parts: Array


def trace(work: Work, min_contrast: int, min_score: int) -> Fates:
    """Each stage's fates are those of the next, but for the rows that it dropped itself."""
    lines = _of_lines(work, min_score)
    cores = _of_cores(work, _of_proposals(work, lines, min_contrast))
    return Fates(cores, _of_parts(work, lines, min_contrast))


def progress(verdicts: Array) -> Array:
    return np.where(verdicts == TEXT, len(Verdict), verdicts)


def _fates(verdict: Array, value: Array, limit: Array = 0, row: Array = NONE) -> Array:
    return np.column_stack(np.broadcast_arrays(verdict, value, limit, row)).astype(np.int64)


def _of_lines(work: Work, min_score: int) -> Array:
    """The fate of each word, which is that of its line."""
    verdict = np.where(work.word_scores >= min_score, TEXT, Verdict.low_score)
    return _fates(verdict, work.word_scores, min_score, work.text.words[:, Word.segment])


def _of_proposals(work: Work, lines: Array, min_contrast: int) -> Array:
    """A proposal fares as its best line does."""
    contrast = on_host(work.tones.measures)[:, ToneMeasure.contrast]
    fates = _fates(Verdict.no_ink, 0 * contrast, 1)
    fates[contrast < min_contrast] = _fates(Verdict.faint, contrast, min_contrast)[
        contrast < min_contrast
    ]
    rising = lines[:, Fate.measured].argsort(kind="stable")
    fates[work.text.words[rising, Part.band]] = lines[rising]
    return fates


def _of_cores(work: Work, proposals: Array) -> Array:
    evidence, covered = (
        on_host(work.choice.table)[:, Proposal.evidence],
        on_host(work.choice.covered)[:, 0],
    )
    rows = np.arange(len(evidence))
    fates = _fates(Verdict.repeated, covered, MOST_COVERED, rows)
    fates[evidence < 0] = _fates(Verdict.weak_core, evidence, 0, rows)[evidence < 0]
    cores = on_host(work.proposed_cores)
    fates[cores[cores != NONE]] = proposals[: len(cores)][cores != NONE]
    return fates


def _of_parts(work: Work, lines: Array, min_contrast: int) -> Array:
    evidence, claims = on_host(work.parts.evidence), on_host(work.claims.table)
    fates = _fates(Verdict.stray, evidence, 0, np.arange(len(evidence)))
    fates[evidence == NOT_WEIGHED] = Verdict.next_line, 0, 0, NONE
    contrast = on_host(work.parts.measures)[:, PartMeasure.contrast]
    fates[contrast < min_contrast] = _fates(Verdict.faint, contrast, min_contrast)[
        contrast < min_contrast
    ]
    victor, merit = claims[:, Claim.lost_to] - 1, claims[:, Claim.merit]
    fates[victor != NONE] = _fates(Verdict.claimed, merit, merit[victor])[victor != NONE]
    # The parts that are left are sorted word by word.
    glyphs, spans = on_host(work.glyphs.table), work.text.words
    last = glyphs[spans[:, Word.end] - 1]
    counts = last[:, Glyph.first] + last[:, Glyph.parts] - glyphs[spans[:, Word.first], Glyph.first]
    fates[on_host(work.glyphs.order)[: counts.sum()]] = lines.repeat(counts, axis=0)
    return fates[on_host(work.pieces.of_slices)]
