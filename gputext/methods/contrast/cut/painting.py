"""Paints the parts of the lines that were kept: as a mask, and as an image for OCR."""

from collections.abc import Collection

from gputext.backends.columns import Strip
from gputext.layout.glyphs import Glyph, Part
from gputext.layout.segments import Word
from gputext.methods.contrast.cut.parts import Totals
from gputext.methods.contrast.cut.strips import Lattice
from gputext.methods.contrast.cut.tones import Tone
from gputext.methods.contrast.work import Work
from gputext.tables import Array, Table, Whole, Wholes, percent

# Fine strokes of large type, as from a till, break up in OCR unless they are darkened.
_FINE_FROM = 18  # pixels of height
_FINE = 12  # hundredths of that, in a stroke's width
_GAIN, _FINE_GAIN = 16, 23  # sixteenths
_PALE_UP_TO = 36  # pixels of height
_FULL = 255  # a shade that is always ink


def paint(work: Work, min_score: int, keep: Collection[str]) -> tuple[Array | None, Array | None]:
    """The mask and the ink, as far as they are to be kept."""
    if not keep:
        return None, None
    backend, cuts, mask, ink = work.scene.backend, work.cuts, None, None
    xp, glyphs, words = backend.xp, work.glyphs, work.scores.words
    inked, wanted = xp.zeros(len(glyphs.order), bool), xp.asarray(work.word_scores >= min_score)
    backend.run(_keep_parts, len(words), wanted, words, glyphs.table, glyphs.order, inked)
    kept = inked.take(work.pieces.of_slices)
    if "mask" in keep:
        mask = backend.contrast.paint_mask(cuts.strips, cuts.labels, kept)
    if "ink" in keep:
        tones, totals = work.tones.table, work.parts.totals
        backend.run(_choose_tones, len(tones), tones, cuts.lattices, totals, cuts.table)
        ink = backend.contrast.paint_ink(cuts.strips, cuts.labels, kept)
    return mask, ink


def _keep_parts(
    row: Whole,
    wanted: Array,
    words: Table[Word | Part],
    glyphs: Table[Glyph | Part],
    order: Wholes,
    inked: Array,
) -> None:
    first, last = glyphs[words[row, Word.first]], glyphs[words[row, Word.end] - 1]
    for at in range(first[Glyph.first], last[Glyph.first] + last[Glyph.parts]):
        inked[order[at]] = wanted[row]


def _choose_tones(
    row: Whole,
    tones: Table[Tone],
    lattices: Table[Lattice],
    totals: Table[Totals],
    strips: Table[Strip],
) -> None:
    strip, sums, size = strips[row], totals[row], lattices[row, Lattice.size]
    # Between small letters, OCR gains from strokes that are too pale for the mask. Between large
    # ones such shades are dirt, and where the network drew the ink they are its doubt.
    has_pale_strokes = size <= _PALE_UP_TO and not tones[row, Tone.hard]
    strip[Strip.faint] = (strip[Strip.threshold] + 1) // 2 if has_pale_strokes else _FULL
    strip[Strip.bridge] = size
    stroke = percent(sums[Totals.core], (sums[Totals.runs] + sums[Totals.tops]) * size)
    strip[Strip.gain] = _FINE_GAIN if size >= _FINE_FROM and stroke < _FINE else _GAIN
