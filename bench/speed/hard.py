"""How time and memory grow on pictures that are hard for a labelling."""

from collections.abc import Callable
from functools import partial

import numpy as np

from bench.speed import pages
from bench.speed.measuring import best, megapixels, print_table
from bench.speed.stages import find, peak_bytes
from gputext.backends import choose


def page(side: int) -> np.ndarray:
    return np.tile(pages.poster(500, 500), (side // 500 + 1, side // 500 + 1, 1))[:side, :side]


def noise(side: int) -> np.ndarray:
    return np.random.default_rng(0).integers(0, 256, (side, side, 3), np.uint8)


def halftone(side: int) -> np.ndarray:
    y, x = np.ogrid[:side, :side]
    return 255 * (np.cos(0.8 * (x + y)) + np.cos(0.8 * (x - y)) < np.sin(x / 90) * np.cos(y / 70))


def checkerboard(side: int) -> np.ndarray:
    y, x = np.ogrid[:side, :side]
    return 255 * ((x + y) % 2)


def spiral(side: int) -> np.ndarray:
    y, x = np.ogrid[-side // 2 : side // 2, -side // 2 : side // 2]
    return 255 * ((np.hypot(x, y) / 6 + np.arctan2(y, x) / (2 * np.pi)) % 1 < 0.5)


def strip(side: int) -> np.ndarray:
    return np.random.default_rng(0).integers(0, 256, (1, side * side // 10))


def specks(side: int) -> np.ndarray:
    """A million of them at ten megapixels."""
    return 255 * (np.random.default_rng(0).random((side, side)) > 0.1)


PICTURES: tuple[Callable[[int], np.ndarray], ...] = (
    *(page, noise, halftone, checkerboard, spiral, strip, specks),
)


def growth(backend: str, rounds: int) -> None:
    rows = []
    for draw in PICTURES:
        images = [np.ascontiguousarray(draw(side), np.uint8) for side in (1000, 3162)]
        row: list[str | float] = [draw.__name__]
        for method in ("contrast", "classic"):
            jobs = [partial(find, [image], choose(backend), method) for image in images]
            small, large = best(jobs, rounds)
            less, more = (peak_bytes([image], backend, method) for image in images)
            row += [1e3 * large / megapixels(images[1:]), large / small, more, 10 * more / less]
        rows.append(row)
    measures = ("ms/Mpx", "time x", "bytes/px", "memory x")
    heads = [f"{method}: {name}" for method in ("Default", "Classic") for name in measures]
    print_table(["Ten times the pixels", *heads], rows)
