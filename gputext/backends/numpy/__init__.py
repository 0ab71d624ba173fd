"""The CPU backend: NumPy arrays, with the loops compiled by Numba."""

import contextlib

import numpy as np

from gputext.backends.numpy import images, regions, search, sets
from gputext.backends.numpy.planes import from_arrays, to_arrays


class NumpyBackend:
    name = "numpy"
    xp = np

    placed = staticmethod(contextlib.nullcontext)
    capacity = staticmethod(images.capacity)
    load = staticmethod(images.load)
    download = staticmethod(list)
    planes = staticmethod(from_arrays)
    arrays = staticmethod(to_arrays)
    label = staticmethod(regions.label)
    region_maps = staticmethod(regions.region_maps)
    within = staticmethod(search.within)
    join = staticmethod(sets.join)
