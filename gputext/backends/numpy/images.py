"""A batch of input images, which the CPU reads where they lie."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from gputext.tables import Array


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
