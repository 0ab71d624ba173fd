"""How the default's time grows with the image and with the batch."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PIL import Image

import gputext
from bench.speed import pages
from bench.speed.measuring import best, megapixels, print_table
from bench.speed.stages import find, peak_bytes
from gputext.backends import choose

SMALL = 200, 300
LARGE = 12  # megapixels
BATCHES = 1, 4, 16, 64


def with_size(backend: str, largest: float, rounds: int) -> None:
    """Copies of one small page side by side, so that every size has the same share of text."""
    tile, rows = pages.poster(*SMALL), []
    counts = [n for n in (1, 2, 4, 8, 16, 32) if n == 1 or n * n * megapixels([tile]) <= largest]
    images = [np.tile(tile, (n, n, 1)) for n in counts]
    jobs = [partial(gputext.detect, image, backend=backend) for image in images]
    # Each size runs several times in a row, so that a larger one has not just emptied the caches.
    seconds = np.reshape(best([job for job in jobs for _ in range(3)], rounds), (-1, 3)).min(axis=1)
    costs = seconds / [megapixels([image]) / 1e3 for image in images]
    for image, cost in zip(images, costs, strict=True):
        name = f"{image.shape[1]} x {image.shape[0]}"
        rows.append((name, cost, cost / costs[-1], peak_bytes([image], backend)))
    print_table(["Image", "ms/Mpx", "Times the largest's", "Peak bytes a pixel"], rows)


def with_resolution(images: Sequence[np.ndarray], backend: str, rounds: int) -> None:
    """Some of the images at 12 megapixels, and the same at a third of their sides."""
    detect, seconds = partial(gputext.detect, backend=backend, keep=("mask",)), []
    for image in images[:: max(len(images) // 8, 1)]:
        size = np.multiply(image.shape[1::-1], (LARGE / megapixels([image])) ** 0.5) // 3
        large = Image.fromarray(image).resize(
            (3 * size).astype(int).tolist(), Image.Resampling.BICUBIC
        )
        seconds.append(
            best([partial(detect, np.asarray(each)) for each in (large, large.reduce(3))], rounds)
        )
    costs = 1e3 * np.mean(seconds, axis=0) / [LARGE, LARGE / 9]
    rows = zip((LARGE, LARGE / 9), costs, costs / costs[1], strict=True)
    print_table(["The same pictures, in Mpx", "ms/Mpx", "Times the smaller's"], rows)


def with_batch(backend: str, rounds: int) -> None:
    images = [pages.poster(*SMALL, seed) for seed in range(BATCHES[-1])]
    jobs = [partial(find, images[:count], choose(backend)) for count in BATCHES]
    costs = 1e3 * np.divide(best(jobs, rounds), BATCHES)
    rows = zip(BATCHES, costs, costs[0] / costs, strict=True)
    print_table([f"Images of {SMALL[1]} x {SMALL[0]}", "ms each", "Times as fast as one"], rows)
