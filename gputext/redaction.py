"""An image with the text that was found in it taken out."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from gputext.devices import beside, device_of
from gputext.extras import require
from gputext.images.arrays import adopt, is_array
from gputext.images.depth import check_type
from gputext.results import spans
from gputext.results.boxes import bands_of
from gputext.results.geometry import grouped
from gputext.results.removal import reaches
from gputext.results.rereading import samples_of
from gputext.results.result import Result, checked
from gputext.settings import check_choice
from gputext.tables import Array, namespace, on_host

HOWS = ("fill", "blur", "inpaint")

_RIM = 2  # pixels around a patch, from which its fill takes its colour
_BLURS = 3  # box blurs in a row, which come close to a Gaussian
_INPAINTING_RADIUS = 3


class Redaction(NamedTuple):
    """What the command takes out: all lines, or `only` those that match a pattern."""

    how: str
    only: str | None = None

    def chosen(self, result: Result) -> Result:
        return result if self.only is None else result.matching(self.only)


class Patch(NamedTuple):
    """A line and what may belong to it, on the host. The masks have the window's shape."""

    window: tuple[slice, slice]
    inside: Array
    rim: Array
    height: float


def redact(image: Any, result: Result, how: str = "fill") -> Any:
    """A copy of `image` without the text of `result`. Text that was not found stays.

    Args:
        image: What `detect` was given.
        result: What it found, or a part of that from `Result.select`.
        how: "fill" covers each line with the colour around it, and "blur" blurs it; for an image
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
        _redact(clean if clean.ndim == 3 else clean[..., None], result, how)
    if isinstance(image, Image.Image):
        picture = Image.fromarray(clean)
        return picture.convert("1", dither=Image.Dither.NONE) if image.mode == "1" else picture
    channels_first = is_array(image) and adopt(image).shape != clean.shape
    return clean.transpose(2, 0, 1) if channels_first else clean


def _redact(channels: Array, result: Result, how: str) -> None:
    """Alpha is covered too: letters that it holds, however faintly, can be stretched and read."""
    if how == "inpaint":
        holes = on_host(result.removal_mask())
        channels[...] = beside(channels, inpainted(on_host(channels), holes))
    else:
        cover(channels, patches(result), how)


def cover(channels: Array, chosen: Iterable[Patch], how: str) -> None:
    """Fill or blur patches of an (H, W, C) array."""
    colours = np.s_[..., : 3 if channels.shape[2] > 2 else 1]
    for patch in chosen:
        view = channels[patch.window]
        new = namespace(view).empty_like(view)
        new[...] = _paper(view, patch)
        if how == "blur":
            new[colours] = _blurred(view[colours], patch.height)
        view[...] = namespace(view).where(beside(view, patch.inside[..., None]), new, view)


def patches(result: Result) -> Iterator[Patch]:
    """Whole lines, since the shapes of words would still say what they were."""
    lines, chars = result.lines, on_host(result.chars.xyxy)
    bands = bands_of(lines).grown(reaches(lines))
    line_of_char = on_host(result.words.parent)[on_host(result.chars.parent)]
    for row, own in enumerate(grouped(line_of_char, len(lines))):
        band = bands.take(slice(row, row + 1))
        points, _ = band.grown(band.height / 2 + _RIM).outlines()
        points = np.vstack([points, chars[own].reshape(-1, 2)])
        left, top = np.floor(points.min(axis=0)).astype(int).clip(0).tolist()
        right, bottom = np.ceil(points.max(axis=0)).astype(int).clip(0, result.shape[::-1]).tolist()
        band, shape = band._replace(x=band.x - left, y=band.y - top), (bottom - top, right - left)
        inside, wider = (spans.painted(band.grown(more), shape) for more in (0, _RIM))
        # All that was found must go, even a mark that lies outside its line's band.
        inside |= spans.boxed(chars[own] - (left, top) * 2, shape)
        yield Patch(np.s_[top:bottom, left:right], inside, wider & ~inside, band.height[0])


def _paper(view: Array, patch: Patch) -> Array:
    """The median of the rim, which may run through a neighbouring line."""
    rim = patch.rim if patch.rim.any() else np.ones_like(patch.rim)
    rows, columns = (beside(view, each) for each in rim.nonzero())  # a mask would be a sync
    around = view[rows, columns]
    return namespace(view).sort(around, axis=0)[len(around) // 2]


def _blurred(view: Array, height: float) -> Array:
    xp, radius = namespace(view), int(height / 3) + 1
    values = view.astype(np.float64)
    for _ in range(2 * _BLURS):  # down and across in turn
        rows = np.arange(len(values))
        first, end = (rows - radius).clip(0), (rows + radius + 1).clip(0, len(rows))
        sums = xp.concatenate([xp.zeros_like(values[:1]), values.cumsum(axis=0)])
        values = sums.take(beside(view, end), 0) - sums.take(beside(view, first), 0)
        values = (values / beside(view, (end - first).astype(float)[:, None, None])).swapaxes(0, 1)
    return _as_type(values, view.dtype)


def inpainted(channels: Array, holes: Array) -> Array:
    cv2 = require("cv2", "redact")
    clean = channels.copy()
    if not holes.any():
        return clean
    for plane in np.moveaxis(clean, 2, 0):
        plane[holes] = plane[~holes][:1].sum()  # OpenCV lets what lies in a hole show through
        # OpenCV's weights are tuned to the range of bytes, though it takes floats.
        low, high = float(plane.min()), float(plane.max())
        if low < high:
            levels = ((plane.astype(np.float64) - low) * 255 / (high - low)).astype(np.float32)
            drawn = cv2.inpaint(levels, holes.view(np.uint8), _INPAINTING_RADIUS, cv2.INPAINT_NS)
            values = drawn[holes].astype(np.float64).clip(0, 255) * (high - low) / 255 + low
            plane[holes] = _as_type(values, plane.dtype)
    return clean


def _as_type(values: Array, dtype: Any) -> Array:
    return (values if dtype.kind == "f" else namespace(values).rint(values)).astype(dtype)
