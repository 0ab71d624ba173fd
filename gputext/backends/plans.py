"""What both backends must agree on for the contrast method: its planes, and its tables' columns."""

from collections.abc import Sequence

import numpy as np

from gputext.tables import Table

CHANNELS = ("grey", "red-green", "blue-yellow")
DARK, LIGHT = 1, 2
DROPPED, CLIPPED, WHOLE = range(3)  # what becomes of a part of a strip
MARGIN_SAMPLES = 12

# The protocol says what these mean.
OUTLINE_SUMS = (
    *("edges", "sides", "rim", "step", "step2", "sharp", "inside", "inside2", "outside"),
    *("outside2", "ink0", "ink1", "ink2", "paper0", "paper1", "paper2", "tint2"),
)
MARGIN_FIELDS = ("plane", "vertical", "u0", "u1", "above", "below", "slope", "contrast")
STRIP_FIELDS = (
    *("image", "plane", "vertical", "left", "top", "slope", "pivot", "w0", "w1", "w2", "offset"),
    *("paper_radius", "ink_radius", "floor", "dimming", "threshold"),
    *("band0", "band1", "rule_length", "rule_from"),
)
PAINT_FIELDS = ("faint", "faint0", "faint1", "bridge", "gain")

_SHORTEST, _LONGEST = 6, 16  # a level with sides under these could hold no letter


def pyramid_plan(shapes: Sequence[tuple[int, int]], coloured: Sequence[bool]) -> Table:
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
