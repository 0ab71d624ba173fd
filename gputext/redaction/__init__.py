"""An image with the text that was found in it taken out."""

from typing import Any, NamedTuple

from PIL import Image

from gputext.devices import device_of
from gputext.images.arrays import adopt, is_array
from gputext.images.depth import check_type, to_bytes
from gputext.redaction.covering import cover
from gputext.redaction.patches import patches
from gputext.results.matches import disjoint
from gputext.results.rereading import samples_of
from gputext.results.result import Result, checked, spans_of
from gputext.settings import check_choice
from gputext.tables import Array, namespace

HOWS = ("fill", "blur", "inpaint")

_FAINTEST = 8  # the least alpha, of 255, at which a pixel is seen


class Redaction(NamedTuple):
    """What the command takes out: all lines, or `only` those that match a pattern."""

    how: str
    only: str | None = None

    def chosen(self, result: Result) -> Result:
        return result if self.only is None else result.matching(self.only)

    def count_matches(self, result: Result) -> int:
        return 0 if self.only is None else len(disjoint(spans_of(self.only, result)))


def redact(image: Any, result: Result, how: str = "fill") -> Any:
    """A copy of `image` without the text of `result`. Text that was not found stays.

    Args:
        image: What `detect` was given.
        result: What it found, or a part of that from `Result.select`.
        how: "fill" covers each line with its paper's colour, and "blur" blurs it; for an image
            on a GPU both run there. "inpaint" (extra `redact`) redraws only the strokes.

    Returns:
        A Pillow image for a Pillow image, and else an array, of the same size and channels.

    >>> import gputext
    >>> result = gputext.detect(image := "notebooks/samples/receipt.png")
    >>> redact(image, result).shape[:2] == result.shape
    True
    """
    check_choice("how", how, HOWS)
    checked(result, "pass the image, then its result", needing_ink="ink to redact")
    samples = samples_of(result, image)
    check_type(samples)
    with device_of(samples):
        clean = samples.copy()
        channels = clean if clean.ndim == 3 else clean[..., None]
        cover(channels, patches(result, how), how)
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
