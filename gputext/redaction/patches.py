"""The pixels that go with each line, and the colour of the paper under them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gputext.images.resampling import dilate
from gputext.results import spans
from gputext.results.boxes import bands_of
from gputext.results.geometry import extent, grouped
from gputext.results.removal import reaches
from gputext.results.result import Result
from gputext.support.devices import beside
from gputext.tables import Array, namespace, on_host

_RIM = 2  # pixels
_SAMPLES, _TRIALS = 256, 32  # pixels that are compared, and colours that are tried as paper
_SHADES = 16  # into which the range of colours is cut: those of one shade are alike
_PLAIN = 0.15  # of the pixels around a line, that plain paper has to its own colour


class Patch(NamedTuple):
    """A line and what may belong to it, on the host. The masks have the window's shape."""

    window: tuple[slice, slice]
    height: float
    glyphs: Array  # their boxes
    band: Array
    inside: Array  # with the reach of outlines and shadows
    rim: Array  # just outside that
    around: Array  # to half a line's height outside it
    covered: Array  # all that is inside or, for inpainting, the removal mask
    ink: Array = None  # for inpainting


def patches(result: Result, how: str, grow: int = 0) -> Iterator[Patch]:
    """Whole lines, since the shapes of words would still say what they were."""
    contents = result._found
    bands, reach = bands_of(contents.lines), reaches(contents.lines) + grow
    chars, line_of_char = on_host(contents.chars.xyxy), contents.rows_in("lines")
    heights = bands.height + 2 * reach
    grown = [bands.grown(by) for by in (0, reach, reach + _RIM, reach + _RIM + heights / 2)]
    # All that was found must go, even a mark that lies outside its line's band.
    points, line = grown[-1].outlines()
    points, line = np.vstack([points, chars.reshape(-1, 2)]), np.r_[line, line_of_char.repeat(2)]
    (x0, x1), (y0, y1) = (extent(along, line, len(reach)) for along in points.T)
    windows = np.column_stack([np.floor(x0), np.floor(y0), np.ceil(x1), np.ceil(y1)])
    windows = windows.clip(0, result.shape[::-1] * 2).astype(int)
    masks = zip(*(spans.painted(each, result.shape, windows) for each in grown), strict=True)
    rasters = []
    if how == "inpaint":
        rasters = [dilate(on_host(result.removal_mask()), grow), on_host(result.mask)]
    lines = zip(windows.tolist(), heights, grouped(line_of_char, len(reach)), masks, strict=True)
    for (left, top, right, bottom), height, own, painted in lines:
        glyphs = spans.boxed(chars[own] - (left, top) * 2, painted[0].shape)
        tight, inside, near, far = (glyphs | each for each in painted)
        window = np.s_[top:bottom, left:right]
        covered = [raster[window].copy() for raster in rasters] or [inside]
        yield Patch(window, height, glyphs, tight, inside, near & ~inside, far & ~inside, *covered)


def paper(view: Array, patch: Patch) -> Array:
    """The colour that is common both between the glyphs and around them, or else the rim's median.

    The rim alone may run along a table's rules, and what is between may be the glyphs' outlines.
    """
    xp = namespace(view)
    between, rim, around = (
        _sampled(view, mask) for mask in (patch.inside & ~patch.glyphs, patch.rim, patch.around)
    )
    trials = between[:, :: between.shape[1] // _TRIALS + 1]
    distances = [
        abs(each[..., None].astype(float) - trials[:, None]).max(axis=0)
        for each in (between, around)
    ]
    farthest = xp.maximum(distances[0].max(), distances[1].max())
    shares = [(farthest - _SHADES * each).clip(0).mean(axis=0) for each in distances]
    best = xp.minimum(*shares).argmax()[None]
    is_plain = shares[1].take(best) > _PLAIN * farthest
    return xp.where(is_plain, trials.take(best, axis=1)[:, 0], xp.sort(rim)[:, rim.shape[1] // 2])


def _sampled(view: Array, mask: Array) -> Array:
    """(C, n) pixels of a mask, or of the view if it is empty. To index by it would be a sync."""
    pixels = np.flatnonzero(mask if mask.any() else ~mask)
    rows, columns = divmod(pixels[:: len(pixels) // _SAMPLES + 1], mask.shape[1])
    return view[beside(view, rows), beside(view, columns)].T.copy()
