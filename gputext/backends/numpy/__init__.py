"""The CPU backend: NumPy arrays, with the loops compiled by Numba."""

from typing import Any

import numpy as np

from gputext.backends.numpy import (
    contacts,
    images,
    ink,
    layers,
    levels,
    outlines,
    painting,
    pyramid,
    regions,
    search,
    sets,
    strips,
)
from gputext.backends.numpy.planes import from_arrays, to_arrays


class NumpyBackend:
    name = "numpy"
    xp: Any = np

    placed = staticmethod(images.placed)
    capacity = staticmethod(images.capacity)
    load = staticmethod(images.load)
    download = staticmethod(images.download)
    planes = staticmethod(from_arrays)
    arrays = staticmethod(to_arrays)
    grey = staticmethod(levels.grey)
    histograms = staticmethod(levels.histograms)
    look_up = staticmethod(levels.look_up)
    label = staticmethod(regions.label)
    region_maps = staticmethod(regions.region_maps)
    border_pixels = staticmethod(contacts.border_pixels)
    touching = staticmethod(contacts.touching)
    crowded = staticmethod(contacts.crowded)
    paint = staticmethod(painting.paint)
    paint_halved = staticmethod(painting.paint_halved)
    within = staticmethod(search.within)
    join = staticmethod(sets.join)
    local_layers = staticmethod(layers.local_layers)
    side_steps = staticmethod(outlines.side_steps)
    margins = staticmethod(outlines.margins)
    outline_sums = staticmethod(outlines.outline_sums)
    pyramids = staticmethod(pyramid.build)
    cut_strips = staticmethod(strips.cut_strips)
    measure_parts = staticmethod(strips.measure_parts)
    paint_parts = staticmethod(ink.paint_parts)
    paint_ink = staticmethod(ink.paint_ink)
