"""A colour that has a name, in the numbers of an image."""

import numpy as np
from PIL import Image, ImageColor

from gputext.errors import OptionError
from gputext.images.depth import extremes
from gputext.support.devices import beside
from gputext.tables import Array

_WHITES = 1, 255, 2**10 - 1, 2**12 - 1, 2**14 - 1, 2**16 - 1


def rgb_of(name: str) -> tuple[int, ...]:
    """Without any alpha, through which the text would show."""
    try:
        return ImageColor.getrgb(name)[:3]
    except (AttributeError, TypeError, ValueError):
        raise OptionError(f"color must be a name such as 'black' or '#c00', not {name!r}") from None


def in_samples(rgb: tuple[int, ...], channels: Array) -> Array:
    """An opaque value for each channel of an (H, W, C) image. A grey one takes the brightness."""
    mode = ("L", "LA", "RGB", "RGBA")[channels.shape[2] - 1]
    black, white = _black_and_white(channels)
    levels = np.array(Image.new("RGB", (1, 1), rgb).convert(mode), float).ravel()
    values = black + levels * (white - black) / 255
    values = values if channels.dtype.kind == "f" else values.round()
    return beside(channels, values.astype(channels.dtype))


def _black_and_white(channels: Array) -> tuple[float, float]:
    """The least of the usual ranges that holds the values, since their type does not say."""
    if channels.dtype == np.uint8:
        return 0.0, 255.0
    low, high = map(float, extremes(channels))
    most = np.iinfo(channels.dtype).max if channels.dtype.kind in "iu" else np.inf
    usual = [white for white in _WHITES if low >= 0 and high <= white <= most]
    return min(low, 0.0), min(usual, default=high)
