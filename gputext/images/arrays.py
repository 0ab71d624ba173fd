"""Arrays of any library, layout and type to the pixels that the methods take."""

import sys
from typing import Any

import numpy as np

from gputext import backends
from gputext.errors import ImageError
from gputext.images.alpha import flatten
from gputext.images.depth import to_bytes
from gputext.support.devices import device_of
from gputext.tables import Array, namespace

_DLPACK_CUDA = (2, 13)  # device and managed memory


def is_array(thing: object) -> bool:
    return hasattr(thing, "__dlpack__") or hasattr(thing, "__array__")


def adopt(array: Any) -> Array:
    """A NumPy or CuPy view of `array`, wherever it lies."""
    if type(array) is np.ndarray or isinstance(
        array, getattr(sys.modules.get("cupy"), "ndarray", ())
    ):
        return array
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack__"):
        return np.asarray(array)
    if getattr(array, "requires_grad", False):
        array = array.detach()
    if str(getattr(array, "dtype", "")) == "torch.bfloat16":  # which NumPy lacks
        array = array.float()
    kind, device = array.__dlpack_device__()
    if kind in _DLPACK_CUDA:
        cupy = backends.choose("cupy").xp
        # The exchange makes that device's current stream wait for the producer's.
        with cupy.cuda.Device(device):
            return cupy.from_dlpack(array)
    try:
        return np.from_dlpack(array)
    except (BufferError, RuntimeError, TypeError) as error:
        raise ImageError(f"the array cannot be shared ({error}): pass a NumPy copy") from error


def channels_last(array: Array) -> Array:
    """A view of shape (H, W) or (H, W, 1 to 4)."""
    shape = array.shape
    if array.ndim == 4:
        raise ImageError(f"shape {shape} is a batch: pass one image, or use detect_many")
    if array.ndim not in (2, 3) or (array.ndim == 3 and min(shape[0], shape[2]) > 4):
        raise ImageError(
            f"shape {shape} is no image: pass (H, W) or (H, W, 1 to 4), or a stack to detect_many"
        )
    if array.size == 0:
        raise ImageError(f"shape {shape} is empty: pass at least one pixel")
    if array.ndim == 2:
        return array
    if shape[2] > 4:
        return array.transpose(1, 2, 0)
    if shape[0] in (3, 4) and shape[1] > 4:
        raise ImageError(
            f"shape {shape} may have its channels first or last: pass a grey (H, W) array, "
            "or PIL.Image.fromarray of the (H, W, C) array"
        )
    return array


def to_pixels(array: Array) -> Array:
    """(H, W[, C]) of any type to C-contiguous uint8 (H, W) or (H, W, 3); itself if it is that."""
    with device_of(array):
        if array.ndim == 3 and array.shape[2] in (2, 4):
            array = flatten(to_bytes(array[..., :-1]), to_bytes(array[..., -1]))
        if array.ndim == 3 and array.shape[2] == 1:
            array = array[..., 0]
        return namespace(array).ascontiguousarray(to_bytes(array))
