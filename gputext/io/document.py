"""What every kind of input becomes: pages whose sizes are known before they are decoded."""

from collections.abc import Sequence
from typing import NamedTuple

from gputext.errors import ImageError
from gputext.tables import Array


class Picture(NamedTuple):
    pixels: Array  # upright, C-contiguous uint8 (H, W) or (H, W, 3)
    dpi: tuple[float, float] | None = None


class Document:
    sizes: Sequence[tuple[int, int]]  # each page's width and height
    paged = False  # whether its results carry page numbers

    @property
    def pixels(self) -> int:
        return sum(width * height for width, height in self.sizes)

    def read(self, index: int) -> Picture:
        raise NotImplementedError

    def close(self) -> None:
        """Release the file, if there is one."""

    def numbering(self, index: int) -> tuple[int | None, int | None]:
        """Page so many, of so many."""
        return (index + 1, len(self.sizes)) if self.paged else (None, None)


def too_large(pixels: int, max_pixels: int, size: str = "") -> ImageError:
    return ImageError(
        f"{size}{pixels:,} pixels is more than the limit of {max_pixels:,}: "
        "raise max_pixels if the size is right"
    )
