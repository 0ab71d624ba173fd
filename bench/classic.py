"""Times the classic rules against the same rules from OpenCV calls, and a sweep against one run.

python bench/classic.py [FOLDER ...]

Without a folder of images it uses the samples. Everything runs on one core.
"""

import argparse
import itertools
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from gputext import Classic, classic

SAMPLES = Path(__file__).parents[1] / "notebooks" / "samples"
SQUARE = np.ones((3, 3), np.uint8)
SETTINGS = [
    Classic(min_resistance=least, max_resistance=most, min_density=floor)
    for least, most, floor in itertools.product(
        (0, 50, 100, 200, 300), range(500, 1000, 100), (8, 16)
    )
]


def opencv_text_mask(layers: np.ndarray) -> np.ndarray:
    """Steps 2 to 6 in page mode, with no Python loop over regions."""
    resistant = np.zeros(layers.shape, np.uint8)
    for layer in range(int(layers.max()) + 1):
        own = (layers == layer).view(np.uint8)
        count, labels, stats, _ = cv2.connectedComponentsWithStats(own)
        survivors = cv2.erode(own, SQUARE, borderType=cv2.BORDER_CONSTANT, borderValue=0)
        eroded, area = np.bincount(labels[survivors.view(bool)], minlength=count), stats[:, 4]
        keep = (10 * eroded >= area) & (10 * eroded <= 9 * area.astype(np.int64))
        keep[0] = False
        resistant |= keep.view(np.uint8).take(labels)

    count, pools = cv2.connectedComponents(resistant)
    at = np.flatnonzero(resistant)
    pool, layer, depth = pools.take(at), layers.take(at), int(layers.max()) + 1
    winner = np.bincount(pool * depth + layer, minlength=count * depth).reshape(-1, depth).argmax(1)
    resistant.put(at[layer != winner[pool]], 0)

    _, labels, stats, _ = cv2.connectedComponentsWithStats(resistant)
    x, y, w, h, area = stats.T.astype(np.int64)
    box = np.maximum(w * h, 1)
    keep = np.minimum(area, 1 + box - area) * layers.size // box >= 16 * box
    keep[0] = False
    sums = cv2.integral(keep.view(np.uint8).take(labels))
    x0, x1 = np.clip([x - w, x + 2 * w], 0, layers.shape[1])
    y0, y1 = np.clip([y - h, y + 2 * h], 0, layers.shape[0])
    near = sums[y1, x1] - sums[y0, x1] - sums[y1, x0] + sums[y0, x0]
    return (keep & ((near > area) | (4 * area <= 3 * box))).take(labels)


def seconds(work: Callable[[np.ndarray], object], inputs: Sequence[np.ndarray]) -> float:
    """The sum over the inputs of each one's best time in three."""

    def once(array: np.ndarray) -> float:
        start = time.thread_time()
        work(array)
        return time.thread_time() - start

    return sum(min(once(array) for _ in range(3)) for array in inputs)


def sweep(image: np.ndarray, methods: Sequence[Classic]) -> None:
    for _ in classic.sweep(image, methods):
        pass


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, default=[SAMPLES])
    parser.add_argument("--limit", type=int, default=10, help="images from each folder")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    known = Image.registered_extensions()
    for folder in options.folders:
        paths = sorted(path for path in folder.iterdir() if path.suffix.lower() in known)
        images = [np.asarray(Image.open(path).convert("RGB")) for path in paths[: options.limit]]
        maps = [classic.split_layers(classic.prepare(image)) for image in images]
        for layers in maps:
            np.testing.assert_array_equal(classic.text_mask(layers), opencv_text_mask(layers))
        size = sum(layers.size for layers in maps) / 1e6
        ours, theirs = seconds(classic.text_mask, maps), seconds(opencv_text_mask, maps)
        single = seconds(lambda image: sweep(image, [Classic()]), images)
        swept = seconds(lambda image: sweep(image, SETTINGS), images)
        print(
            f"{folder}: text_mask {size / ours:.0f} Mpx/s, OpenCV {size / theirs:.0f} Mpx/s, "
            f"{theirs / ours:.1f} times as fast; {len(SETTINGS)} settings cost "
            f"{swept / single:.1f} single runs of {4e3 * single / size:.1f} ms a megapixel"
        )


if __name__ == "__main__":
    main()
