"""Moves arrays between the host and the device, through pinned memory."""

import functools
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cupy
import numpy as np

from gputext.backends.cupy.columns import Source
from gputext.tables import Array

_ALIGNMENT = 64
_WORTH_A_COPY = 1 << 18  # bytes. Smaller images are quicker to gather than to send one by one
# Bytes in a process, in use or kept for reuse. Four batches in colour must fit, since to pin memory
# anew takes longer than to find the text in it.
_MOST_PINNED = 2 << 30
_SENT_AT_ONCE = 1 << 16  # bytes that CUDA takes from ordinary memory without waiting for the device
_OUT_OF_MEMORY = 2  # a value of cudaError_t


@dataclass(frozen=True)
class Images:
    shapes: list[tuple[int, int]]
    coloured: list[bool]
    sources: Array
    owners: list[Array]  # which keep the pixels alive
    arrived: Any  # the event that ends their upload, if there was one

    def fields(self) -> tuple[Array]:
        # Waiting at first use, not in `load`, lets the batch before this one run meanwhile.
        if self.arrived:
            cupy.cuda.get_current_stream().wait_event(self.arrived)
        return (self.sources,)


def load(arrays: Sequence[Array]) -> Images:
    """Device arrays stay where they are. Host arrays set off on a side stream."""
    shapes = [array.shape[:2] for array in arrays]
    if isinstance(arrays[0], np.ndarray):
        side = _side_stream(cupy.cuda.Device().id)
        # The pool may hand the side stream a block that kernels queued earlier still read.
        side.wait_event(cupy.cuda.get_current_stream().record())
        with side:
            owners, addresses = _upload(arrays)
        arrived = side.record()
    else:
        owners, arrived = list(arrays), None
        addresses = [array.data.ptr for array in arrays]
    sources = np.empty((len(arrays), len(Source)), np.int64)
    sources[:, Source.address], sources[:, [Source.height, Source.width]] = addresses, shapes
    sources[:, Source.channels] = [array.nbytes for array in arrays] // np.prod(shapes, axis=1)
    coloured = [array.ndim == 3 for array in arrays]
    return Images(shapes, coloured, to_device(sources), owners, arrived)


def _upload(arrays: Sequence[Array]) -> tuple[list[Array], list[int]]:
    """What `pin` made goes as it is, and all the rest in one copy. Gives each array's address."""
    loose = [array for array in arrays if not _is_pinned(array)]
    gathered, views = _pinned_like(loose)
    for view, array in zip(views, loose, strict=True):
        view[...] = array
    joint, own = _send(gathered), [_send(each) for each in arrays if _is_pinned(each)]
    in_joint = (joint.data.ptr + view.ctypes.data - gathered.ctypes.data for view in views)
    in_own = (array.data.ptr for array in own)
    return [joint, *own], [next(in_own if _is_pinned(each) else in_joint) for each in arrays]


def _send(array: Array) -> Array:
    if _is_pinned(array):
        return cupy.asarray(array)  # which holds on to it until the copy is done
    sent = cupy.empty(array.shape, array.dtype)
    sent.set(array)  # `asarray` would pin a copy
    return sent


def pin(array: Array) -> Array:
    if not isinstance(array, np.ndarray) or array.nbytes < _WORTH_A_COPY:
        return array
    _, (pinned,) = _pinned_like([array])
    if not _is_pinned(pinned):
        return array
    pinned[...] = array
    return pinned


def _is_pinned(array: Array) -> bool:
    while isinstance(array, np.ndarray):
        array = array.base
    return isinstance(array, cupy.cuda.PinnedMemoryPointer)


def to_device(table: Array) -> Array:
    """As `cupy.asarray`, which is slow to pin a small array."""
    if not (0 < table.nbytes <= _SENT_AT_ONCE and table.flags.c_contiguous):
        return cupy.asarray(table)
    sent = cupy.empty(table.shape, table.dtype)
    sent.data.copy_from_host_async(table.ctypes.data, table.nbytes)
    return sent


def upload(tables: Sequence[Array]) -> list[Array]:
    joint, start, parts = to_device(np.concatenate(tables, axis=None, dtype=np.int64)), 0, []
    for table in tables:
        parts.append(cupy.ndarray(table.shape, np.int64, joint.data + 8 * start))
        start += table.size
    return parts


def concatenate(arrays: Sequence[Array]) -> Array:
    """By plain copies, which cost the host less than CuPy's kernels."""
    joint = cupy.empty((sum(map(len, arrays)), *arrays[0].shape[1:]), arrays[0].dtype)
    end = joint.data
    for array in arrays:
        end.copy_from_device_async(array.data, array.nbytes)
        end = end + array.nbytes
    return joint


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
    """Or ordinary ones, which travel more slowly, if no more can be pinned."""
    try:
        return np.ndarray(count, np.uint8, _pool.malloc(count))
    except cupy.cuda.runtime.CUDARuntimeError as error:
        if error.status != _OUT_OF_MEMORY:
            raise
        return np.empty(count, np.uint8)


def _new_block(size: int) -> Any:
    """On a refusal, the pool frees the blocks that are not in use and asks once more."""
    if size + sum(block.size for block in _blocks) > _MOST_PINNED:
        raise cupy.cuda.runtime.CUDARuntimeError(_OUT_OF_MEMORY)
    block = cupy.cuda.PinnedMemory(size, cupy.cuda.runtime.hostAllocPortable)
    _blocks.add(block)
    return cupy.cuda.PinnedMemoryPointer(block, 0)


_blocks: weakref.WeakSet[Any] = weakref.WeakSet()
_pool = cupy.cuda.PinnedMemoryPool(_new_block)


@functools.cache
def _side_stream(device: int) -> Any:
    return cupy.cuda.Stream(non_blocking=True)
