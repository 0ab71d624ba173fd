"""Paints the components of the lines that were kept: as a mask, and as an image for OCR."""

from collections.abc import Collection

from gputext.backends.columns import Crop
from gputext.layout.glyphs import Extent, Glyph
from gputext.layout.segments import Word
from gputext.methods.contrast.cut.crops import Lattice
from gputext.methods.contrast.cut.membership import Totals
from gputext.methods.contrast.proposals import Appearance
from gputext.methods.contrast.state import State
from gputext.tables import Array, Int, Ints, Table, percent

# Fine strokes of large type, as from a till, break up in OCR unless they are darkened.
_FINE_FROM = 18  # pixels of height
_FINE = 12  # hundredths of that, in a stroke's width
_GAIN, _FINE_GAIN = 16, 23  # sixteenths
_PALE_UP_TO = 36  # pixels of height
_FULL = 255  # a shade that is always ink


def paint(state: State, min_score: int, keep: Collection[str]) -> tuple[Array | None, Array | None]:
    """Paint the kept lines' components as a mask and as ink, if the caller keeps those."""
    if not keep:
        return None, None
    backend, cuts, mask, ink = state.context.backend, state.cuts, None, None
    xp, glyphs, words = backend.xp, state.glyphs, state.scores.words
    inked, wanted = xp.zeros(len(glyphs.order), bool), xp.asarray(state.word_scores >= min_score)
    backend.run(_keep_word, len(words), wanted, words, glyphs.table, glyphs.order, inked)
    kept = inked.take(state.components.of_regions)
    if "mask" in keep:
        mask = backend.contrast.paint_mask(cuts.crops, cuts.labels, kept)
    if "ink" in keep:
        looks, totals = state.tones.looks, state.membership.totals
        backend.run(_choose_tones, len(looks), looks, cuts.lattices, totals, cuts.table)
        ink = backend.contrast.paint_ink(cuts.crops, cuts.labels, kept)
    return mask, ink


def _keep_word(
    row: Int,
    wanted: Array,
    words: Table[Word | Extent],
    glyphs: Table[Glyph | Extent],
    order: Ints,
    inked: Array,
) -> None:
    first, last = glyphs[words[row, Word.first]], glyphs[words[row, Word.end] - 1]
    for at in range(first[Glyph.first], last[Glyph.first] + last[Glyph.components]):
        inked[order[at]] = wanted[row]


def _choose_tones(
    row: Int,
    looks: Table[Appearance],
    lattices: Table[Lattice],
    totals: Table[Totals],
    crops: Table[Crop],
) -> None:
    crop, sums, size = crops[row], totals[row], lattices[row, Lattice.size]
    # Between small letters, OCR gains from strokes that are too pale for the mask. Between large
    # ones such shades are dirt, and where the segmenter drew the ink they are its doubt.
    has_pale_strokes = size <= _PALE_UP_TO and not looks[row, Appearance.hard]
    crop[Crop.faint] = (crop[Crop.threshold] + 1) // 2 if has_pale_strokes else _FULL
    crop[Crop.bridge] = size
    stroke = percent(sums[Totals.body], (sums[Totals.runs] + sums[Totals.tops]) * size)
    crop[Crop.gain] = _FINE_GAIN if size >= _FINE_FROM and stroke < _FINE else _GAIN
