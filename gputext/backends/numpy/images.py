"""A batch of input images, which the CPU reads where they lie."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

import numpy as np

from gputext.tables import Array

# Once glibc has freed a block of this size, it keeps as much for reuse. Otherwise it gives each
# image's memory back to the system, and fetching that again adds a sixth to the next one's time.
np.empty(31 << 20, np.uint8)


class Images(NamedTuple):
    arrays: list[Array]  # C-contiguous uint8 (H, W) or (H, W, 3), perhaps read-only
    shapes: list[tuple[int, int]]


def load(arrays: Sequence[Array]) -> Images:
    return Images(list(arrays), [array.shape[:2] for array in arrays])


def flat(array: Array) -> Array:
    view = array.reshape(-1)
    view.flags.writeable = False  # one signature, so one compilation, for all arrays
    return view


def download(arrays: Sequence[Array]) -> list[Array]:
    return list(arrays)


def placed(array: Array) -> AbstractContextManager[object]:
    return nullcontext()


def capacity() -> int:
    """Enough to spread Python's overhead, during which other threads wait, over many images."""
    return 16 << 20
