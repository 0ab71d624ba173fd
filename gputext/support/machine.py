"""What the process may take of its machine."""

import os

import numpy as np

_LARGEST_KEPT = 31 << 20  # bytes; glibc learns nothing from a block of 32 MiB


def cores() -> int:
    """How many CPU cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def keep_freed_memory() -> None:
    """Make glibc keep freed memory for the next image, by freeing one large block.

    It is for processes that gputext has to itself: the command's, and Dask's workers.
    """
    np.empty(_LARGEST_KEPT, np.uint8)
