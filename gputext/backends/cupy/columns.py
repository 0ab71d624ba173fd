"""The tables that only this backend has."""

from gputext.tables import Columns

TILE_WIDTH, TILE_HEIGHT = 32, 16  # a warp takes a tile, and each of its lanes a column of that
WARPS = 8  # in a block
THREADS = TILE_WIDTH * WARPS
GROUP = 16  # outputs of a convolution that a thread works out together, and values in a load


class Placing(Columns):
    """Where a plane lies on its canvas, in pixels."""

    left = "a multiple of TILE_WIDTH"
    top = "its first row"
    width = "columns"
    height = "rows"


class Source(Columns):
    """An image of a batch."""

    address = "of its first pixel"
    width = "pixels"
    height = "pixels"
    channels = "bytes a pixel"
