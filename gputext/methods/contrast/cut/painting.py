"""Paints the parts of the lines that were kept: as a mask, and as an image for OCR."""

from collections.abc import Collection

from gputext.backends.columns import Strip
from gputext.methods.contrast.cut.parts import Totals
from gputext.methods.contrast.cut.strips import Lattice
from gputext.methods.contrast.work import Work
from gputext.tables import Array, Table, Whole, percent

# Fine strokes of large type, as from a till, break up in OCR unless they are darkened.
_LARGE = 18  # pixels of height
_FINE = 12  # hundredths of that, in a stroke's width
_GAIN, _FINE_GAIN = 16, 23  # sixteenths


def paint(work: Work, keep: Collection[str]) -> tuple[Array | None, Array | None]:
    """The mask and the ink, as far as they are to be kept."""
    if not keep:
        return None, None
    backend, cuts, mask, ink = work.scene.backend, work.cuts, None, None
    kept = work.scores.inked.take(work.pieces.of_slices)
    if "mask" in keep:
        mask = backend.contrast.paint_mask(cuts.strips, cuts.labels, kept)
    if "ink" in keep:
        backend.run(_choose_tones, len(cuts.table), cuts.lattices, work.parts.totals, cuts.table)
        ink = backend.contrast.paint_ink(cuts.strips, cuts.labels, kept)
    return mask, ink


def _choose_tones(
    row: Whole, lattices: Table[Lattice], totals: Table[Totals], strips: Table[Strip]
) -> None:
    strip, sums, size = strips[row], totals[row], lattices[row, Lattice.size]
    # Between the letters, OCR gains from strokes that are too pale for the mask.
    strip[Strip.faint], strip[Strip.bridge] = (strip[Strip.threshold] + 1) // 2, size
    stroke = percent(sums[Totals.core], (sums[Totals.runs] + sums[Totals.tops]) * size)
    strip[Strip.gain] = _FINE_GAIN if size >= _LARGE and stroke < _FINE else _GAIN
