"""Makes masks and ink small for the way to the host: bits, and the values that are not white."""

from collections.abc import Sequence

import cupy
import numpy as np

from gputext.backends.cupy import scans
from gputext.backends.cupy.launch import Kernels
from gputext.backends.cupy.transfers import to_device
from gputext.found import raster_starts
from gputext.tables import Array

_WORD = 64
_WHITE = 255

_kernels = Kernels("packing.cu")


class Packing:
    def __init__(
        self, mask: Array | None, ink: Array | None, shapes: Sequence[tuple[int, int]]
    ) -> None:
        starts = raster_starts(shapes)
        stops = starts[:-1] + [height * width for height, width in shapes]
        stops = to_device(stops)
        self._ink = ink
        self._mask_bits, _ = _pack(mask, 0, stops)
        self._ink_bits, counts = _pack(ink, _WHITE, stops)
        self._before = scans.starts(counts)
        self.firsts = self._before.take(to_device(starts // _WORD * (ink is not None)))

    def finish(self, count: int) -> tuple[Array, Array, Array]:
        values = cupy.empty(count, np.uint8)
        words = len(self._before) - 1
        _kernels.per_row("gather_values", words, self._ink, self._ink_bits, self._before, values)
        return self._mask_bits, self._ink_bits, values


def _pack(raster: Array | None, blank: int, stops: Array) -> tuple[Array, Array]:
    """The bits of the pixels that are not `blank`, and how many each word has."""
    words = 0 if raster is None else len(raster) // _WORD
    bits, counts = cupy.empty(words * 8, np.uint8), cupy.empty(words, np.int64)
    _kernels.per_row("pack_bits", words, raster, blank, stops, len(stops), bits, counts)
    return bits, counts
