"""What every kind of input becomes: pages whose sizes are known before they are decoded."""

import contextlib
import logging
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from gputext.errors import ImageError
from gputext.tables import Array

# What these decoders only log is harmless, or is raised by us. With no handler it would be printed.
for _decoder in ("imagecodecs", "tifffile"):
    logging.getLogger(_decoder).addHandler(logging.NullHandler())


class PagePixels(NamedTuple):
    pixels: Array  # upright, (H, W) or (H, W, 1 to 4), in the input's own depth and with its alpha
    dpi: tuple[float, float] | None = None
    shape: tuple[int, int] | None = None  # the page's own, if the decoder has shrunk `pixels`


class Document:
    sizes: Sequence[tuple[int, int]]  # each page's width and height
    paged = False  # whether its results carry page numbers

    @property
    def pixels(self) -> int:
        return sum(width * height for width, height in self.sizes)

    def read(self, index: int, max_side: int | None = None) -> PagePixels:
        """The page, which a decoder that can may shrink to no less than `max_side`."""
        raise NotImplementedError

    def decoded_size(self, index: int, max_side: int | None) -> tuple[int, int]:
        """The width and height that decide what `read` costs."""
        return self.sizes[index]

    def close(self) -> None:
        """Release the file, if there is one."""

    def numbering(self, index: int) -> tuple[int | None, int | None]:
        """Page so many, of so many."""
        return (index + 1, len(self.sizes)) if self.paged else (None, None)


def oriented(
    stored: Array, orientation: Any, dpi: Sequence[float], shape: tuple[int, int] | None = None
) -> PagePixels:
    """Turn stored pixels upright, as an orientation of EXIF says. Metadata may be nonsense."""
    x, y = map(float, dpi)
    if orientation in (5, 6, 7, 8):
        stored, x, y, shape = stored.swapaxes(0, 1), y, x, shape and (shape[1], shape[0])
    down = -1 if orientation in (3, 4, 7, 8) else 1
    across = -1 if orientation in (2, 3, 6, 7) else 1
    # Many writers put 1 for a resolution that they do not know.
    stated = math.isfinite(x + y) and min(x, y) > 1 and max(x, y) < 1e7
    return PagePixels(stored[::down, ::across], (x, y) if stated else None, shape)


@contextlib.contextmanager
def decoding() -> Iterator[None]:
    """Turn the decoders' many kinds of error into one."""
    try:
        yield
    except (ImageError, MemoryError):
        raise
    except Exception as error:
        raise damaged(error) from error


def damaged(error: Exception) -> ImageError:
    cause = " ".join(str(error).split()) or type(error).__name__
    return ImageError(f"the image is truncated or damaged ({cause}): fetch or save it again")


def too_large(pixels: int, max_pixels: int, size: str = "") -> ImageError:
    return ImageError(
        f"{size}{pixels:,} pixels is more than the limit of {max_pixels:,}: "
        "raise max_pixels if the size is right"
    )
