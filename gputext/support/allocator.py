"""A setting for the processes that gputext has to itself: the command's, and Dask's workers."""

import numpy as np

_LARGEST_KEPT = 31 << 20  # bytes; glibc learns nothing from a block of 32 MiB


def keep_freed_memory() -> None:
    """Once glibc has freed a block of this size, it keeps as much for reuse.

    Otherwise it gives each image's memory back to the system, and must fetch it for the next.
    """
    np.empty(_LARGEST_KEPT, np.uint8)
