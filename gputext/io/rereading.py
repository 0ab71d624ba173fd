"""An image read again, as the detection that gave a result saw it."""

from typing import Any

from gputext.errors import OptionError
from gputext.io.arrays import is_array
from gputext.io.reading import DPI, MAX_PIXELS, read
from gputext.result import Result
from gputext.tables import Array


def pixels_of(result: Result, image: Any) -> Array:
    """The same page, at the same resolution, upright: uint8 (H, W) or (H, W, 3), where it lay."""
    height, width = result.shape
    pixels = read(
        image,
        page=None if is_array(image) else result.page,
        dpi=result.dpi[0] if result.dpi else DPI,
        max_pixels=max(MAX_PIXELS, height * width),
    )
    if pixels.shape[:2] != result.shape:
        raise OptionError(
            f"the image is {pixels.shape[1]} x {pixels.shape[0]}: "
            f"pass the one of {width} x {height} that the result came from"
        )
    return pixels
