"""The pixels that go with each line, and the colour of the paper under them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gputext.devices import beside
from gputext.results import spans
from gputext.results.boxes import bands_of
from gputext.results.geometry import grouped
from gputext.results.removal import reaches
from gputext.results.result import Result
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


def patches(result: Result, how: str) -> Iterator[Patch]:
    """Whole lines, since the shapes of words would still say what they were."""
    lines, chars = result.lines, on_host(result.chars.xyxy)
    bands, reach = bands_of(lines), reaches(lines)
    line_of_char = on_host(result.words.parent)[on_host(result.chars.parent)]
    rasters = [on_host(result.removal_mask()), on_host(result.mask)] if how == "inpaint" else []
    for row, own in enumerate(grouped(line_of_char, len(lines))):
        band = bands.take(slice(row, row + 1))
        height = band.grown(reach[row]).height[0]
        margins = 0, reach[row], reach[row] + _RIM, reach[row] + _RIM + height / 2
        points = np.vstack([band.grown(margins[-1]).outlines()[0], chars[own].reshape(-1, 2)])
        left, top = np.floor(points.min(axis=0)).astype(int).clip(0).tolist()
        right, bottom = np.ceil(points.max(axis=0)).astype(int).clip(0, result.shape[::-1]).tolist()
        band, shape = band._replace(x=band.x - left, y=band.y - top), (bottom - top, right - left)
        # All that was found must go, even a mark that lies outside its line's band.
        glyphs = spans.boxed(chars[own] - (left, top) * 2, shape)
        tight, inside, near, far = (glyphs | spans.painted(band.grown(m), shape) for m in margins)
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
    rows, columns = (mask if mask.any() else ~mask).nonzero()
    step = len(rows) // _SAMPLES + 1
    return view[beside(view, rows[::step]), beside(view, columns[::step])].T.copy()
