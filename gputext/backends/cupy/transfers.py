"""Moves arrays between the host and the device, through pinned memory."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cupy
import cupyx
import numpy as np

from gputext.backends.cupy.columns import Source
from gputext.tables import Array, Table

_ALIGNMENT = 64
_OUT_OF_MEMORY = 2  # a value of cudaError_t


@dataclass(frozen=True)
class Images:
    shapes: list[tuple[int, int]]
    coloured: list[bool]
    sources: Table
    owner: Any  # keeps the pixels alive
    arrived: Any  # the event that ends their upload, if there was one

    def fields(self) -> tuple[Array]:
        # Waiting at first use, not in `load`, lets the batch before this one run meanwhile.
        if self.arrived:
            cupy.cuda.get_current_stream().wait_event(self.arrived)
        return (self.sources,)


def load(arrays: Sequence[Array]) -> Images:
    """Device arrays stay where they are. Host arrays set off in one copy, on a side stream."""
    shapes = [array.shape[:2] for array in arrays]
    if isinstance(arrays[0], np.ndarray):
        pinned, views = _pinned_like(arrays)
        for view, array in zip(views, arrays, strict=True):
            view[...] = array
        side = _side_stream(cupy.cuda.Device().id)
        # The pool may hand the side stream a block that kernels queued earlier still read.
        side.wait_event(cupy.cuda.get_current_stream().record())
        with side:
            owner = cupy.asarray(pinned)  # CuPy holds on to `pinned` until the copy is done
        arrived = side.record()
        addresses = [owner.data.ptr + view.ctypes.data - pinned.ctypes.data for view in views]
    else:
        owner, arrived = list(arrays), None
        addresses = [array.data.ptr for array in arrays]
    sources = np.empty((len(arrays), len(Source)), np.int64)
    sources[:, Source.address], sources[:, [Source.height, Source.width]] = addresses, shapes
    sources[:, Source.channels] = [array.nbytes for array in arrays] // np.prod(shapes, axis=1)
    coloured = [array.ndim == 3 for array in arrays]
    return Images(shapes, coloured, cupy.asarray(sources), owner, arrived)


def download(arrays: Sequence[Array]) -> list[Array]:
    _, views = _pinned_like(arrays)
    try:
        for view, array in zip(views, arrays, strict=True):
            array.get(out=view, blocking=False)
    finally:  # the pinned block must not go back to its pool while a copy is under way
        cupy.cuda.get_current_stream().synchronize()
    return [view.copy() for view in views]  # pinned memory is too scarce to keep results in


def _pinned_like(arrays: Sequence[Array]) -> tuple[Array, list[Array]]:
    starts = np.cumsum([0, *(-(-array.nbytes // _ALIGNMENT) * _ALIGNMENT for array in arrays)])
    pinned = _pinned_bytes(max(int(starts[-1]), 1))
    return pinned, [
        pinned[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
        for start, array in zip(starts, arrays, strict=False)
    ]


def _pinned_bytes(count: int) -> Array:
    """Running out is a `MemoryError`, as on the device, so that the batch is halved."""
    try:
        return cupyx.empty_pinned(count, np.uint8)
    except cupy.cuda.runtime.CUDARuntimeError as error:
        if error.status != _OUT_OF_MEMORY:
            raise
        raise MemoryError(f"the host cannot pin another {count:,} bytes for the GPU") from error


@functools.cache
def _side_stream(device: int) -> Any:
    return cupy.cuda.Stream(non_blocking=True)
