"""Paints the parts of the lines that were kept: as a mask, and as an image for OCR."""

from collections.abc import Collection

from gputext.backends.columns import Strip
from gputext.methods.contrast.cut.parts import Totals
from gputext.methods.contrast.cut.strips import Lattice
from gputext.methods.contrast.cut.tones import Tone
from gputext.methods.contrast.work import Work
from gputext.tables import Array, Table, Whole, percent

# Fine strokes of large type, as from a till, break up in OCR unless they are darkened.
_LARGE = 18  # pixels of height
_FINE = 12  # hundredths of that, in a stroke's width
_GAIN, _FINE_GAIN = 16, 23  # sixteenths
_SMALL = 36  # pixels of height
_FULL = 255  # a shade that is always ink


def paint(work: Work, keep: Collection[str]) -> tuple[Array | None, Array | None]:
    """The mask and the ink, as far as they are to be kept."""
    if not keep:
        return None, None
    backend, cuts, mask, ink = work.scene.backend, work.cuts, None, None
    kept = work.scores.inked.take(work.pieces.of_slices)
    if "mask" in keep:
        mask = backend.contrast.paint_mask(cuts.strips, cuts.labels, kept)
    if "ink" in keep:
        tones, totals = work.tones.table, work.parts.totals
        backend.run(_choose_tones, len(tones), tones, cuts.lattices, totals, cuts.table)
        ink = backend.contrast.paint_ink(cuts.strips, cuts.labels, kept)
    return mask, ink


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
    has_pale_strokes = size <= _SMALL and not tones[row, Tone.hard]
    strip[Strip.faint] = (strip[Strip.threshold] + 1) // 2 if has_pale_strokes else _FULL
    strip[Strip.bridge] = size
    stroke = percent(sums[Totals.core], (sums[Totals.runs] + sums[Totals.tops]) * size)
    strip[Strip.gain] = _FINE_GAIN if size >= _LARGE and stroke < _FINE else _GAIN
