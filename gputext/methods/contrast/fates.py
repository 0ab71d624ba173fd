"""Follows each text kernel and each component to the stage that dropped it."""

from typing import NamedTuple

import numpy as np

from gputext.backends.trees import NOT_PREDICTED
from gputext.layout.glyphs import Extent, Glyph
from gputext.layout.segments import Word
from gputext.methods.contrast.cut.claims import Claim
from gputext.methods.contrast.features import ComponentFeature, ToneFeature
from gputext.methods.contrast.find.suppression import MOST_COVERED, WEAKEST
from gputext.methods.contrast.proposals import Proposal
from gputext.methods.contrast.state import State
from gputext.methods.contrast.verdicts import Verdict
from gputext.methods.rules import TEXT
from gputext.tables import NONE, Array, Columns, on_host


class Fate(Columns):
    """The columns of `Judgement`, and one more."""

    verdict = "a `Verdict`"
    measured = "what its stage measured"
    limit = "what that needed"
    row = "of the features that its last trees judged, or NONE"


class Fates(NamedTuple):
    """On the host."""

    text_kernels: Array
    components: Array


def trace(state: State, min_contrast: int, min_score: int) -> Fates:
    """The verdict on each region: that of its line, unless an earlier stage dropped it."""
    lines = _of_lines(state, min_score)
    text_kernels = _of_text_kernels(state, _of_proposals(state, lines, min_contrast))
    return Fates(text_kernels, _of_components(state, lines, min_contrast))


def progress(verdicts: Array) -> Array:
    """How far each verdict's region came: the greater, the later the stage."""
    return np.where(verdicts == TEXT, len(Verdict), verdicts)


def _fates(verdict: Array, value: Array, limit: Array = 0, row: Array = NONE) -> Array:
    return np.column_stack(np.broadcast_arrays(verdict, value, limit, row)).astype(np.int64)


def _note_faint(fates: Array, contrasts: Array, min_contrast: int) -> None:
    faint = contrasts < min_contrast
    fates[faint] = _fates(Verdict.faint, contrasts[faint], min_contrast)


def _of_lines(state: State, min_score: int) -> Array:
    """The fate of each word, which is that of its line."""
    verdict = np.where(state.word_scores >= min_score, TEXT, Verdict.low_score)
    return _fates(verdict, state.word_scores, min_score, state.text.words[:, Word.segment])


def _of_proposals(state: State, lines: Array, min_contrast: int) -> Array:
    """A proposal fares as its best line does."""
    contrast = on_host(state.tones.features)[:, ToneFeature.contrast]
    fates = _fates(Verdict.no_ink, 0 * contrast, 1)
    _note_faint(fates, contrast, min_contrast)
    rising = lines[:, Fate.measured].argsort(kind="stable")
    fates[state.text.words[rising, Extent.band]] = lines[rising]
    return fates


def _of_text_kernels(state: State, proposals: Array) -> Array:
    logits = on_host(state.suppression.table)[:, Proposal.logit]
    covered = on_host(state.suppression.covered)[:, 0]
    rows = np.arange(len(logits))
    fates = _fates(Verdict.repeated, covered, MOST_COVERED, rows)
    weak = logits < WEAKEST
    fates[weak] = _fates(Verdict.weak_core, logits, WEAKEST, rows)[weak]
    sources = on_host(state.sources)
    own = (sources != NONE) & (sources < len(fates))
    fates[sources[own]] = proposals[own]
    return fates


def _of_components(state: State, lines: Array, min_contrast: int) -> Array:
    logits, claims = on_host(state.membership.logits), on_host(state.claims.table)
    fates = _fates(Verdict.stray, logits, 0, np.arange(len(logits)))
    fates[logits == NOT_PREDICTED] = Verdict.next_line, 0, 0, NONE
    contrast = on_host(state.membership.features)[:, ComponentFeature.contrast]
    _note_faint(fates, contrast, min_contrast)
    victor, merit = claims[:, Claim.lost_to] - 1, claims[:, Claim.merit]
    fates[victor != NONE] = _fates(Verdict.claimed, merit, merit[victor])[victor != NONE]
    # The components that are left are sorted word by word.
    glyphs, spans = on_host(state.glyphs.table), state.text.words
    first, last = glyphs[spans[:, Word.first]], glyphs[spans[:, Word.end] - 1]
    counts = last[:, Glyph.first] + last[:, Glyph.components] - first[:, Glyph.first]
    fates[on_host(state.glyphs.order)[: counts.sum()]] = lines.repeat(counts, axis=0)
    return fates[on_host(state.components.of_regions)]
