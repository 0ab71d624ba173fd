"""Shrinking, enlarging and growing pixels, with the same result on the host and the device."""

import numpy as np
from PIL import Image

from gputext.tables import Array, namespace

_CACHED = 1 << 18  # samples in a band that stays in the CPU's cache
# Ratios of two resolutions. One nearer to 1 does no harm, and a greater one is a writer's mistake.
_LEAST_SQUASH, _MOST_SQUASH = 1.1, 4.5


def squared(pixels: Array, dpi: tuple[float, float], max_pixels: int) -> Array:
    """A file's pixels with the coarser axis stretched to match the finer, as a fax needs."""
    squash, (height, width) = max(dpi) / min(dpi), pixels.shape[:2]
    if not _LEAST_SQUASH < squash < _MOST_SQUASH:
        return pixels
    resolution = max(dpi) * min((max_pixels / (height * width * squash)) ** 0.5, 1)
    across, down = (resolution / own for own in dpi)
    size = max(round(width * across), 1), max(round(height * down), 1)
    return np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BILINEAR))


def shrink(pixels: Array, max_side: int) -> Array:
    """Average uint8 `pixels` by area, so that neither side is longer than `max_side`."""
    longest = max(pixels.shape[:2])
    if longest <= max_side:
        return pixels
    xp, (height, width) = namespace(pixels), pixels.shape[:2]
    rows, columns = (max(1, round(side * max_side / longest)) for side in (height, width))
    flat = pixels.reshape(height, -1)
    down, down_weights = map(xp.asarray, _taps(height, rows, 1))
    across, across_weights = map(xp.asarray, _taps(width, columns, flat.shape[1] // width))
    small = xp.empty((rows, across.shape[1]), np.uint8)
    step = max(1, _CACHED // flat.shape[1]) if xp is np else rows
    for top in range(0, rows, step):
        band = slice(top, top + step)
        lower = _blend(flat, 0, down[:, band], down_weights[:, band, None])
        small[band] = _blend(lower, 1, across, across_weights)
    return small.reshape(rows, columns, *pixels.shape[2:])


def _taps(old: int, new: int, channels: int) -> tuple[Array, Array]:
    """The old samples that each new one covers, and their weights in 256ths; a row a tap."""
    starts = np.arange(new) * old  # in steps of which an old pixel has `new`, and a new one `old`
    taps = starts // new + np.arange(-(-old // new) + 2)[:, None]
    # Rounding the running total makes each pixel's weights add up to exactly 256.
    weights = np.diff(((taps * new - starts).clip(0, old) * 256 + old // 2) // old, axis=0)
    used = weights.any(axis=1)
    samples = taps[:-1][used].clip(max=old - 1)[..., None] * channels + np.arange(channels)
    return samples.reshape(len(samples), -1), weights[used].repeat(channels, 1).astype(np.uint16)


def _blend(samples: Array, axis: int, taps: Array, weights: Array) -> Array:
    total: Array = 128
    for tap, weight in zip(taps, weights, strict=True):
        total += samples.take(tap, axis) * weight
    return total >> 8


def enlarge(raster: Array, shape: tuple[int, int]) -> Array:
    """Repeat pixels, or leave some out, to give `shape`."""
    xp = namespace(raster)
    for axis in (1, 0):
        new = shape[axis]
        raster = raster.take((2 * xp.arange(new) + 1) * raster.shape[axis] // (2 * new), axis)
    return raster


def enlarge_edges(edges: Array, old: int, new: int) -> Array:
    """Where `enlarge` puts the edges between pixels."""
    return ((2 * new * edges.astype(np.int64) + old - 1) // (2 * old)).astype(edges.dtype)


def dilate(mask: Array, radius: int) -> Array:
    """Grow by a square, in steps that double."""
    grown = mask.copy()
    for view in (grown, grown.T):
        reach, goal = 0, min(radius, len(view) - 1)
        while reach < goal:
            step = min(reach + 1, goal - reach)
            before = view.copy(order="K")
            view[step:] |= before[:-step]
            view[:-step] |= before[step:]
            reach += step
    return grown
