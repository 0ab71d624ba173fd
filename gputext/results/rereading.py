"""An image read again, as the detection that gave a result saw it."""

from typing import TYPE_CHECKING, Any

from gputext.errors import OptionError
from gputext.images.arrays import is_array, to_pixels
from gputext.images.reading import DPI, MAX_PIXELS, read_samples
from gputext.tables import Array

if TYPE_CHECKING:
    from gputext.results.result import Result


def pixels_of(result: "Result", image: Any) -> Array:
    """Uint8 (H, W) or (H, W, 3), where it lay."""
    return to_pixels(samples_of(result, image))


def samples_of(result: "Result", image: Any) -> Array:
    """The same page, at the same resolution, upright, in its own depth and with its alpha."""
    height, width = result.shape
    samples = read_samples(
        image,
        page=None if is_array(image) else result.page,
        dpi=result.dpi[0] if result.dpi else DPI,
        max_pixels=max(MAX_PIXELS, height * width),
    )
    if samples.shape[:2] != result.shape:
        raise OptionError(
            f"the image is {samples.shape[1]} x {samples.shape[0]}: "
            f"pass the one of {width} x {height} that the result came from"
        )
    return samples
