"""The GPU backend's operations, gathered under the protocol's names."""

from contextlib import AbstractContextManager

import cupy

from gputext.backends.cupy import (
    cells,
    contacts,
    crops,
    ink,
    levels,
    network,
    painting,
    prediction,
    pyramid,
    regions,
    scans,
    sets,
    steps,
    transfers,
)
from gputext.backends.cupy.packing import Packing
from gputext.backends.cupy.planes import canvas, from_arrays, to_arrays
from gputext.backends.cupy.probe import refuse_after_fork
from gputext.backends.protocol import ClassicPixels, ContrastPixels
from gputext.tables import Array, Columns, width_of

_BYTES_A_PIXEL = 128  # of input: several times what a page needs, since noise needs more
_MOST_PIXELS = 96 << 20  # larger batches gain nothing, and their canvases near the limit


class _Classic:
    planes = staticmethod(from_arrays)
    arrays = staticmethod(to_arrays)
    grey = staticmethod(levels.grey)
    histograms = staticmethod(levels.histograms)
    look_up = staticmethod(levels.look_up)
    border_pixels = staticmethod(contacts.border_pixels)
    crowded = staticmethod(contacts.crowded)
    paint = staticmethod(painting.paint)
    paint_halved = staticmethod(painting.paint_halved)


class _Contrast:
    pyramids = staticmethod(pyramid.build)
    fill_cells = staticmethod(cells.fill_cells)
    convolve = staticmethod(network.convolve)
    canvas = staticmethod(canvas)
    threshold = staticmethod(pyramid.threshold)
    region_pixels = staticmethod(regions.region_pixels)
    sample_scaled_crops = staticmethod(cells.sample_scaled_crops)
    sample_crops = staticmethod(crops.sample_crops)
    separate = staticmethod(crops.separate)
    measure_ink = staticmethod(ink.measure_ink)
    paint_mask = staticmethod(ink.paint_mask)
    paint_ink = staticmethod(ink.paint_ink)


class CupyBackend:
    name = "cupy"
    xp = cupy
    classic: ClassicPixels = _Classic()
    contrast: ContrastPixels = _Contrast()

    load = staticmethod(transfers.load)
    download = staticmethod(transfers.download)
    upload = staticmethod(transfers.upload)
    concatenate = staticmethod(transfers.concatenate)
    pack = staticmethod(Packing)
    run = staticmethod(steps.run)
    predict = staticmethod(prediction.predict)
    chosen = staticmethod(scans.chosen)
    starts = staticmethod(scans.starts)
    order = staticmethod(sets.order)
    group = staticmethod(sets.group)
    join = staticmethod(sets.join)
    label = staticmethod(regions.label)
    touching = staticmethod(contacts.touching)
    region_maps = staticmethod(regions.region_maps)

    def __init__(self) -> None:
        refuse_after_fork()
        self._device = cupy.cuda.Device().id

    def pin(self, array: Array) -> Array:
        with cupy.cuda.Device(self._device):  # a new thread would start CUDA on the first GPU
            return transfers.pin(array)

    def placed(self, array: Array) -> AbstractContextManager[object]:
        refuse_after_fork()
        # A new Device object, as each remembers what to switch back to and threads share arrays.
        return cupy.cuda.Device(array.device.id if isinstance(array, cupy.ndarray) else None)

    def table(self, count: int, columns: type[Columns]) -> Array:
        return cupy.zeros((count, width_of(columns)), cupy.int64)

    def capacity(self) -> int:
        free = cupy.cuda.runtime.memGetInfo()[0] + cupy.get_default_memory_pool().free_bytes()
        return min(free // _BYTES_A_PIXEL, _MOST_PIXELS)
