"""The CPU backend: NumPy arrays, with the loops compiled by Numba."""

from typing import Any

import numpy as np

from gputext.backends.numpy import (
    cells,
    contacts,
    crops,
    images,
    ink,
    levels,
    network,
    painting,
    prediction,
    pyramid,
    regions,
    scaled_crops,
    sets,
    steps,
)
from gputext.backends.numpy.planes import canvas, from_arrays, to_arrays
from gputext.backends.protocol import ClassicPixels, ContrastPixels
from gputext.tables import Array, Columns, width_of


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
    sample_scaled_crops = staticmethod(scaled_crops.sample_scaled_crops)
    sample_crops = staticmethod(crops.sample_crops)
    separate = staticmethod(crops.separate)
    measure_ink = staticmethod(ink.measure_ink)
    paint_mask = staticmethod(ink.paint_mask)
    paint_ink = staticmethod(ink.paint_ink)


class NumpyBackend:
    name = "numpy"
    xp: Any = np
    classic: ClassicPixels = _Classic()
    contrast: ContrastPixels = _Contrast()

    placed = staticmethod(images.placed)
    capacity = staticmethod(images.capacity)
    load = staticmethod(images.load)
    download = staticmethod(images.download)
    upload = staticmethod(images.download)
    concatenate = staticmethod(np.concatenate)
    run = staticmethod(steps.run)
    predict = staticmethod(prediction.predict)
    group = staticmethod(sets.group)
    starts = staticmethod(sets.starts)
    join = staticmethod(sets.join)
    label = staticmethod(regions.label)
    touching = staticmethod(contacts.touching)
    region_maps = staticmethod(regions.region_maps)

    def table(self, count: int, columns: type[Columns]) -> Array:
        return np.zeros((count, width_of(columns)), np.int64)

    def chosen(self, *flags: Array) -> list[Array]:
        return [each.nonzero()[0] for each in flags]

    def order(self, keys: Array) -> Array:
        return keys.argsort(kind="stable")
