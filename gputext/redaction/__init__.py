"""An image with the text that was found in it taken out."""

import numbers
from dataclasses import dataclass
from typing import Any

from PIL import Image

from gputext.detection.settings import check_choice
from gputext.errors import OptionError
from gputext.images.arrays import adopt, is_array
from gputext.images.depth import check_type, to_bytes
from gputext.redaction.colours import in_samples, rgb_of
from gputext.redaction.covering import cover
from gputext.redaction.patches import patches
from gputext.results.matches import compiled, disjoint
from gputext.results.rereading import samples_of
from gputext.results.result import Result, checked, spans_of
from gputext.support.devices import device_of
from gputext.tables import Array, namespace

HOWS = ("fill", "blur", "inpaint")

_FAINTEST = 8  # the least alpha, of 255, at which a pixel is seen


@dataclass(frozen=True)
class Redaction:
    """The options of `redact`, checked once. The command may take out `only` what matches."""

    how: str
    color: str | None = None
    grow: int = 0
    only: str | None = None
    level: str = "lines"

    def __post_init__(self) -> None:
        check_choice("how", self.how, HOWS)
        compiled(self.only or "")
        if not isinstance(self.grow, numbers.Integral) or self.grow < 0:
            raise OptionError(f"grow must be a whole number of pixels from 0, not {self.grow!r}")
        if self.color is not None:
            rgb_of(self.color)
            if self.how != "fill":
                raise OptionError(f"only 'fill' takes a color, and {self.how!r} does not")

    def chosen(self, result: Result) -> Result:
        return result if self.only is None else result.matching(self.only, self.level)

    def colour_in(self, channels: Array) -> Array:
        return None if self.color is None else in_samples(rgb_of(self.color), channels)

    def count_matches(self, result: Result) -> int:
        return 0 if self.only is None else len(disjoint(spans_of(self.only, result)))


def redact(
    image: Any, result: Result, how: str = "fill", *, color: str | None = None, grow: int = 0
) -> Any:
    """A copy of `image` without the text of `result`. Text that was not found stays.

    Args:
        image: What `detect` was given.
        result: What it found, or a part of that from `select`, `within` or `matching`.
        how: "fill" covers each line with its paper's colour, and "blur" blurs it; for an image
            on a GPU both run there. "inpaint" (extra `redact`) redraws only the strokes.
        color: Fill with a bar that shows, in a colour that Pillow knows: "black", "#c00".
        grow: The pixels by which to widen the margin around the text.

    Returns:
        A Pillow image for a Pillow image, and else an array, of the same size and channels.

    >>> import gputext
    >>> result = gputext.detect(image := "notebooks/samples/receipt.png")
    >>> redact(image, result).shape[:2] == result.shape
    True
    """
    redaction = Redaction(how, color, grow)
    checked(result, "pass the image, then its result", "ink to inpaint" if how == "inpaint" else "")
    samples = samples_of(result, image)
    check_type(samples)
    with device_of(samples):
        clean = samples.copy()
        channels = clean if clean.ndim == 3 else clean[..., None]
        cover(channels, patches(result, how, grow), how, redaction.colour_in(channels))
        _clear_unseen(channels)
    if isinstance(image, Image.Image):
        picture = Image.fromarray(clean)
        return picture.convert("1", dither=Image.Dither.NONE) if image.mode == "1" else picture
    channels_first = is_array(image) and adopt(image).shape != clean.shape
    return clean.transpose(2, 0, 1) if channels_first else clean


def _clear_unseen(channels: Array) -> None:
    """Text may lie under transparent pixels, where no detection sees it."""
    if channels.shape[2] in (2, 4):
        seen = to_bytes(channels[..., -1]) >= _FAINTEST
        channels[...] = namespace(channels).where(seen[..., None], channels, channels.dtype.type(0))
