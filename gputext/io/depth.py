"""Numbers of any type to 8 bits, on the host or the device.

A type does not say which range is in use, so the range is read from the values. It is one of the
usual ranges wherever one fits: stretching would give a faint picture another result.
"""

import math

import numpy as np

from gputext.errors import ImageError
from gputext.tables import Array, namespace

_USUAL_BITS = (8, 12, 16, 32, 64)
_OVERSHOOT = 0.25  # how far resampling and sharpening carry floats past their range


def to_bytes(values: Array) -> Array:
    """`values` as uint8. Of a device array, only its extremes and like scalars are read."""
    if values.dtype == np.uint8:
        return values
    if values.dtype == bool:
        return (values != 0).astype(np.uint8) * np.uint8(255)
    if values.dtype.kind not in "iuf":
        raise ImageError(f"pixels of type {values.dtype} are no image: pass bool, integer or float")
    low, high = values.min().item(), values.max().item()
    if not (math.isfinite(low) and math.isfinite(high)):
        raise ImageError("some pixels are NaN or infinite: replace them, as with numpy.nan_to_num")
    convert = _from_floats if values.dtype.kind == "f" else _from_integers
    return convert(values, low, high)


def _from_floats(values: Array, low: float, high: float) -> Array:
    xp = namespace(values)
    if low >= -_OVERSHOOT and high <= 1 + _OVERSHOOT:
        return _spread(values, 0, 1)
    if -1 <= low < 0 and high <= 1:
        return _spread(values, -1, 1)
    if low >= -255 * _OVERSHOOT and high <= 255 * (1 + _OVERSHOOT):
        # Small fractions are standardised values or radiances, not a nearly black picture.
        if high >= 16 or (low >= 0 and (xp.rint(values) == values).all()):
            return _spread(values, 0, 255)
    elif low >= 0 and high < 2**32:
        return _from_integers(xp.rint(values).astype(np.uint32), round(low), round(high))
    return _spread(values, low, high)


def _from_integers(values: Array, low: int, high: int) -> Array:
    width = 8 * values.dtype.itemsize
    if low < 0:
        unsigned = values.astype(f"u{width // 8}") ^ (1 << (width - 1))
        if _is_widened(unsigned, width):
            return (unsigned >> (width - 8)).astype(np.uint8)
        return _spread(values, low, high)
    if high < 256:
        return values.astype(np.uint8)
    used = high.bit_length()
    room = width - (values.dtype.kind == "i")
    usual = min(room, next(bits for bits in _USUAL_BITS if bits >= used))
    sensor = min(room, used + used % 2)  # such as 10 or 14 bits
    bits = usual if usual == sensor or _is_widened(values, usual) else sensor
    return (values >> (bits - 8)).astype(np.uint8)


def _is_widened(values: Array, bits: int) -> bool:
    """Whether this is an 8-bit picture that was shifted or multiplied up to `bits`."""
    top = values >> (bits - 8)
    if (top << (bits - 8) == values).all():
        return True
    step = (2**bits - 1) / 255
    return bool((abs(top * step - values) < max(1, step / 1e6)).all())


def _spread(values: Array, black: float, white: float) -> Array:
    xp = namespace(values)
    gain = 127.5 / (white / 2 - black / 2 or math.inf)  # halved, or the difference may overflow
    scaled = values.astype(np.float32 if values.dtype.itemsize <= 4 else np.float64)
    scaled *= gain
    if black:
        scaled -= black * gain
    return xp.rint(scaled, out=scaled).clip(0, 255, out=scaled).astype(np.uint8)
