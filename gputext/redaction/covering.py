"""Patches filled, blurred or inpainted, in place in an (H, W, C) array."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from gputext.images.resampling import dilate
from gputext.redaction.patches import Patch, paper
from gputext.results.geometry import stretches
from gputext.support.devices import beside
from gputext.support.extras import require
from gputext.tables import Array, namespace, on_host

_BLURS = 3  # box blurs in a row, which come close to a Gaussian
_INPAINTING_RADIUS = 3
_OFF_PAPER = 1 / 5  # of the image's range, by which a rule differs from the paper
_SHORTEST, _EDGE = 1.5, 0.2  # in patches' heights: a rule, and how far into a band it may lie
_FRINGE = np.ones((7, 7), np.uint8)  # within which a rule gives way to the paper
_STRAY = 1 / 8  # of a rule's pixels near a line, that may lie in its band


def cover(channels: Array, patches: Iterable[Patch], how: str, colour: Array = None) -> None:
    """A fill has the paper's colour, unless it is given one with a value for each channel.

    Alpha is covered too: letters that it holds, however faintly, can be stretched and read.
    """
    if how == "inpaint":
        channels[...] = beside(channels, _inpainted(on_host(channels), list(patches)))
        return
    for patch in patches:
        view = channels[patch.window]
        new = [*(paper(view, patch) if colour is None else colour)]
        if how == "blur":
            count = 3 if len(new) > 2 else 1
            new[:count] = _blurred(view[..., :count], patch.height).transpose(2, 0, 1)
        inside = beside(view, patch.inside)
        for plane, values in zip(view.transpose(2, 0, 1), new, strict=True):
            namespace(view).copyto(plane, values, where=inside)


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


def _inpainted(channels: Array, patches: list[Patch]) -> Array:
    """Frames and rules are taken for paper meanwhile, so that they neither run nor vanish."""
    holes, ink, bands, kept, lost = np.zeros((5, *channels.shape[:2]), bool)
    for patch in patches:
        holes[patch.window] |= patch.covered
        ink[patch.window] |= dilate(patch.ink, 1)
        bands[patch.window] |= patch.band
    if not holes.any():
        return channels
    shown = channels.reshape(ink.size, -1).compress(~ink.ravel(), axis=0)
    tolerance = _OFF_PAPER * (float(shown.max()) - float(shown.min())) if shown.size else 0
    source = channels.copy()
    for patch in patches:
        view, window = channels[patch.window], patch.window
        colour = paper(view, patch)
        planes = view.transpose(2, 0, 1).astype(np.float32, order="C")
        off_paper = np.where(ink[window], np.nan, abs(planes - colour[:, None, None]).max(axis=0))
        rules = dilate(_rules(off_paper, tolerance, bands[window], patch), 1) & ~ink[window]
        source[window][rules] = colour
        kept[window] |= rules
        lost[window] |= patch.inside & ~rules  # a neighbour sees too little of it to judge
    # OpenCV's time goes with the area too, so it is given only the surroundings of the holes.
    near = dilate(holes, _INPAINTING_RADIUS + 1)
    for rows in stretches(near.any(axis=1)):
        left, right = np.flatnonzero(near[rows].any(axis=0))[[0, -1]]
        window = rows, slice(left, right + 1)
        for plane in source[window].transpose(2, 0, 1):
            _inpaint(plane, holes[window].copy())
    frames = kept & ~(holes & lost)
    source[frames] = channels[frames]
    return source


def _rules(off_paper: Array, tolerance: float, bands: Array, patch: Patch) -> Array:
    """The long, sharp marks that keep out of the text, as no outline or shadow does.

    A band may take in a tight frame. So a mark with paper all around need only avoid its middle.
    """
    cv2 = require("cv2", "redact")
    marks = off_paper > tolerance
    count, labels, stats, _ = cv2.connectedComponentsWithStats(marks.view(np.uint8))
    corner, size = stats[:, :2], stats[:, 2:4]
    if not (is_long := size.max(axis=1) > _SHORTEST * patch.height)[1:].any():
        return np.zeros_like(marks)
    is_enclosed = ((corner > 0) & (corner + size < marks.shape[::-1])).all(axis=1)
    middles = ~dilate(~bands, int(_EDGE * patch.height))
    near, in_bands, in_middles = (
        np.bincount(labels[mask], minlength=count) for mask in (patch.inside, bands, middles)
    )
    keeps_out = np.where(is_enclosed, in_middles == 0, in_bands <= _STRAY * near)
    nearest = cv2.dilate(labels.astype(np.float32), _FRINGE).astype(int)
    clear, unmarked = (
        np.bincount(nearest[off_paper <= most], minlength=count)
        for most in (tolerance / 2, tolerance)
    )
    is_sharp = 2 * clear > unmarked  # unlike a shade in a photograph
    return marks & (keeps_out & is_sharp & is_long)[labels]


def _inpaint(plane: Array, holes: Array) -> None:
    cv2 = require("cv2", "redact")
    plane[holes] = plane[~holes][:1].sum()  # OpenCV lets what lies in a hole show through
    # OpenCV's weights are tuned to the range of bytes, though it takes floats.
    low, high = float(plane.min()), float(plane.max())
    if low < high:
        levels = ((plane.astype(np.float64) - low) * 255 / (high - low)).astype(np.float32)
        drawn = cv2.inpaint(levels, holes.view(np.uint8), _INPAINTING_RADIUS, cv2.INPAINT_NS)
        values = drawn[holes].astype(np.float64).clip(0, 255) * (high - low) / 255 + low
        plane[holes] = _as_type(values, plane.dtype)


def _as_type(values: Array, dtype: Any) -> Array:
    return (values if dtype.kind == "f" else namespace(values).rint(values)).astype(dtype)
