"""Fills, copies, and the least or greatest value in each square window."""

import numpy as np

from gputext.backends.numpy.jit import inner
from gputext.backends.numpy.vectors import LANES, counting, load, store, where
from gputext.tables import Array

MAX, MIN = np.array([0, 255])  # what the pixels are XORed with, so that the one sought is greatest


@inner
def copy(source: Array, start: int, target: Array, to: int, count: int) -> None:
    for i in range(count):
        target[to + i] = source[start + i]


@inner
def fill(target: Array, start: int, count: int, value: int) -> None:
    for i in range(count):
        target[start + i] = value


@inner
def in_whole_vectors(count: int) -> int:
    """Rounded up to a multiple of `LANES`."""
    return (count + LANES - 1) // LANES * LANES


@inner
def _first_lanes(count: int) -> Array:
    return counting(np.uint8, LANES) < min(count, LANES)


@inner
def store_first(target: Array, at: int, count: int, vector: Array) -> None:
    """Change no more than `count` bytes. There must be room for a whole vector."""
    store(target, at, where(_first_lanes(count), vector, load(target, at, LANES)))


@inner
def _slide(pixels: Array, size: int, step: int, length: int) -> None:
    """Give each pixel the greatest of `length` that lie `step` apart, in passes that take four."""
    covered = 1
    while covered < length:
        far = min(3 * covered, length - covered)
        near, middle = min(covered, far), min(2 * covered, far)
        covered += far
        for at in range(0, size - (covered - 1) * step, LANES):
            first = max(load(pixels, at, LANES), load(pixels, at + near * step, LANES))
            second = max(
                load(pixels, at + middle * step, LANES), load(pixels, at + far * step, LANES)
            )
            store(pixels, at, max(first, second))


@inner
def box_filter(
    source: Array,
    stride: int,
    width: int,
    height: int,
    across: int,
    down: int,
    flip: int,
    out: Array,
) -> int:
    """Find the greatest `source ^ flip` within `across` and `down`. Give the stride of `out`."""
    wide = in_whole_vectors(width + 2 * across)
    fill(out, 0, wide * (height + 2 * down), 0)
    for y in range(height):
        for x in range(0, width, LANES):
            values = load(source, y * stride + x, LANES) ^ flip
            store(out, (y + down) * wide + across + x, where(_first_lanes(width - x), values, 0))
    _slide(out, wide * (height + 2 * down), wide, 2 * down + 1)
    _slide(out, wide * height, 1, 2 * across + 1)
    return wide
