"""Numbers of any type to 8 bits, on the host or the device.

A type does not say which range is in use, so the range is read from the values. It is one of the
usual ranges wherever one fits: stretching would give a faint picture another result.
"""

import math
from typing import Any

import numpy as np

from gputext.backends.columns import HOT_PIXELS, is_bilevel
from gputext.errors import ImageError
from gputext.tables import Array, namespace

_USUAL_BITS = (8, 12, 16, 32, 64)
_OVERSHOOT = 0.25  # how far resampling and sharpening carry floats past their range


def to_bytes(values: Array) -> Array:
    """(H, W[, C]) as uint8. Of a device array, only its extremes and like scalars are read."""
    if values.dtype == np.uint8:
        return _from_bytes(values)
    if values.dtype == bool:
        return (values != 0).astype(np.uint8) * np.uint8(255)
    check_type(values)
    if values.dtype.kind != "f":
        return _from_integers(values, *extremes(values))
    if not namespace(values).isfinite(values).all():
        raise ImageError("some pixels are NaN or infinite: replace them, as with numpy.nan_to_num")
    return _from_floats(values, *extremes(values))


def check_type(values: Array) -> None:
    if values.dtype.kind not in "biuf":
        raise ImageError(f"pixels of type {values.dtype} are no image: pass bool, integer or float")


def _from_bytes(values: Array) -> Array:
    """Zeros and ones are black and white."""
    if not isinstance(values, np.ndarray):
        from gputext.backends.cupy.bilevel import widened

        return widened(values)
    for rows in values[:1], values[::16], values:  # a look at a few mostly settles it
        if (strays := np.count_nonzero(rows > 1)) > HOT_PIXELS:
            return values
    bilevel = is_bilevel(int(strays), int(np.count_nonzero(values)))
    return np.where(values, np.uint8(255), values) if bilevel else values


def extremes(values: Array) -> tuple[Any, Any]:
    """The least and the greatest value that two neighbours reach, so hot pixels have no say."""
    xp = namespace(values)
    pairs = [(view[1:], view[:-1]) for view in (values, values.swapaxes(0, 1)) if len(view) > 1]
    if pairs:
        low = xp.stack([xp.maximum(*pair).min() for pair in pairs]).min().item()
        high = xp.stack([xp.minimum(*pair).max() for pair in pairs]).max().item()
        if low < high:
            return low, high
    return values.min().item(), values.max().item()  # single pixels are all that it shows


def _from_floats(values: Array, low: float, high: float) -> Array:
    xp = namespace(values)
    if low >= -_OVERSHOOT and high <= 1 + _OVERSHOOT:
        return spread(values, 0, 1)
    if -1 <= low < 0 and high <= 1:
        return spread(values, -1, 1)
    if low >= -255 * _OVERSHOOT and high <= 255 * (1 + _OVERSHOOT):
        # Small fractions are standardised values or radiances, not a nearly black picture.
        if high >= 16 or (low >= 0 and not (values.clip(low, high) % 1).any()):
            return spread(values, 0, 255)
    elif low >= 0 and high < 2**32:
        whole = xp.rint(values.clip(low, high)).astype(np.uint32)
        return _from_integers(whole, round(low), round(high))
    return spread(values, low, high)


def _from_integers(values: Array, low: int, high: int) -> Array:
    width = 8 * values.dtype.itemsize
    if low < 0:
        unsigned = values.astype(f"u{width // 8}") ^ (1 << (width - 1))
        if _is_widened(unsigned, width):
            return (unsigned >> (width - 8)).astype(np.uint8)
        return spread(values, low, high)
    if high == 1:
        return to_bytes(values > 0)
    if high < 256:
        return _clipped(values)
    used = high.bit_length()
    room = width - (values.dtype.kind == "i")
    usual = min(room, next(bits for bits in _USUAL_BITS if bits >= used))
    sensor = min(room, used + used % 2)  # such as 10 or 14 bits
    bits = usual if usual == sensor or _is_widened(values.clip(low, high), usual) else sensor
    return _clipped(values >> (bits - 8))


def _clipped(values: Array) -> Array:
    return values.clip(0, min(np.iinfo(values.dtype).max, 255)).astype(np.uint8)


def _is_widened(values: Array, bits: int) -> bool:
    """Whether this is an 8-bit picture that was shifted or multiplied up to `bits`."""
    top = values >> (bits - 8)
    if (top << (bits - 8) == values).all():
        return True
    step = (2**bits - 1) / 255
    return bool((abs(top * step - values) < max(1, step / 1e6)).all())


def spread(values: Array, black: float, white: float) -> Array:
    xp = namespace(values)
    gain = 127.5 / (white / 2 - black / 2 or math.inf)  # halved, or the difference may overflow
    scaled = values.astype(np.float32 if values.dtype.itemsize <= 4 else np.float64)
    scaled.clip(black, white, out=scaled)
    scaled *= gain
    if black:
        scaled -= black * gain
    return xp.rint(scaled, out=scaled).clip(0, 255, out=scaled).astype(np.uint8)
