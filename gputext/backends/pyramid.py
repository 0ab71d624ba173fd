"""Which planes make up the pyramids of a batch. Both backends build them to this plan."""

from collections.abc import Sequence

import numpy as np

from gputext.tables import Table

CHANNELS = ("grey", "red-green", "blue-yellow")
_SHORTEST, _LONGEST = 6, 16  # a level with sides under these could hold no letter


def plan(shapes: Sequence[tuple[int, ...]], coloured: Sequence[bool]) -> Table:
    """On the host, a row a plane, ordered by `image`, `level` and `channel`.

    Each level halves the one before, rounding up. `channels` is 3, or 1 for a grey image.
    """
    rows = []
    for image, ((height, width), colour) in enumerate(zip(shapes, coloured, strict=True)):
        channels, level = 3 if colour else 1, 0
        while not level or (min(height, width) >= _SHORTEST and max(height, width) >= _LONGEST):
            rows += [(image, level, c, channels, width, height) for c in range(channels)]
            height, width, level = height + 1 >> 1, width + 1 >> 1, level + 1
    names = ("image", "level", "channel", "channels", "width", "height")
    return Table(**dict(zip(names, np.array(rows, np.int64).T.copy(), strict=True)))
