"""Pages and crops turned level and unbent. Pillow does the sampling, on the host."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from PIL import Image

from gputext.results.boxes import Boxes, bands_of
from gputext.results.geometry import Bands, grouped
from gputext.support.devices import beside, device_of
from gputext.tables import Array, namespace, on_host

_SMOOTHLY = Image.Resampling.BICUBIC


def upright(ink: Array, degrees: float) -> Array:
    """Undo a clockwise turn of dark-on-white `ink`, on a canvas that holds all of it."""
    if _is_square_on(math.radians(degrees), max(ink.shape)):
        with device_of(ink):
            return namespace(ink).rot90(ink, round(degrees / 90)).copy()
    # The white frame keeps the blend at the very edge from being cut.
    page = Image.fromarray(np.pad(on_host(ink), 1, constant_values=255))
    return beside(ink, np.array(page.rotate(degrees, _SMOOTHLY, expand=True, fillcolor=255)))


def ink_crops(ink: Array, boxes: Boxes, pixels: Array, owner: Array) -> Iterator[Array]:
    """Each box's own ink: the `pixels`, as flat indices, whose `owner` it is."""
    for (box, band, standing), rows in zip(_each(boxes), grouped(owner, len(boxes)), strict=True):
        y, x = divmod(pixels[rows], ink.shape[1])
        if not _is_plain(band) and len(x):
            # The ink is the truth, where a band may leave out a mark or be only a guess.
            band = band.around(np.stack([x, y], axis=1) + 0.5, np.zeros_like(x)).grown(0.5)
        x0, y0, x1, y1 = window = _window(box, band, 0)
        own = np.full((y1 - y0, x1 - x0), 255, np.uint8)
        inside = (x0 <= x) & (x < x1) & (y0 <= y) & (y < y1)
        own[y[inside] - y0, x[inside] - x0] = ink[y[inside], x[inside]]
        yield _levelled(own, window, band, standing, 0)


def image_crops(image: Array, boxes: Boxes, margin: int) -> Iterator[Array]:
    """Each box and `margin` pixels around it. Past the image's edge, the edge is repeated."""
    for box, band, standing in _each(boxes):
        x0, y0, x1, y1 = window = _window(box, band, margin)
        rows = np.arange(y0, y1).clip(0, image.shape[0] - 1)
        piece = image[rows[:, None], np.arange(x0, x1).clip(0, image.shape[1] - 1)]
        yield _levelled(piece, window, band, standing, margin)


def _each(boxes: Boxes) -> Iterator[tuple[list[int], Bands, bool]]:
    bands = bands_of(boxes)
    singles = (bands.take(slice(row, row + 1)) for row in range(len(boxes)))
    return zip(on_host(boxes.xyxy).tolist(), singles, on_host(boxes.standing).tolist(), strict=True)


def _is_square_on(angle: float, length: float) -> bool:
    """Whether something so long is within a pixel of an axis. Turning it would only blur it."""
    return abs(math.remainder(angle, math.pi / 2)) * length < 1


def _is_plain(band: Bands) -> bool:
    """Whether a band is so nearly straight, and along an axis, that its box will do."""
    size = max(band.length[0], band.height[0])
    return _is_square_on(band.angle[0], size) and band.steps()[0] == 1


def _window(box: list[int], band: Bands, margin: int) -> list[int]:
    """The pixels that a crop is made from."""
    if _is_plain(band):
        return [box[0] - margin, box[1] - margin, box[2] + margin, box[3] + margin]
    points, _ = band.grown(margin + 3).outlines()
    return np.r_[np.floor(points.min(axis=0)), np.ceil(points.max(axis=0))].astype(int).tolist()


def _levelled(piece: Array, window: list[int], band: Bands, standing: bool, margin: int) -> Array:
    if _is_plain(band):
        return np.rot90(piece, round(band.angle[0] / (math.pi / 2)) - standing).copy()
    width, height = (max(round(side[0]), 1) + 2 * margin for side in (band.length, band.height))
    # The crop is a row of slices, each filled from four corners in the piece.
    cuts = np.unique(np.linspace(0, width, band.steps()[0] + 1).round().astype(int))
    top, bottom = (
        (np.stack(band.place(cuts - width / 2, v), axis=1) - window[:2]).tolist()
        for v in (-height / 2, height / 2)
    )
    mesh = [
        ((left, 0, right, height), (*top[at], *bottom[at], *bottom[at + 1], *top[at + 1]))
        for at, (left, right) in enumerate(pairwise(cuts.tolist()))
    ]
    crop = Image.fromarray(piece).transform(
        (width, height), Image.Transform.MESH, mesh, _SMOOTHLY, fillcolor="white"
    )
    return np.rot90(np.asarray(crop), -standing).copy()
