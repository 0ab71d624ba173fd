"""What a backend does: the work that touches pixels or needs a loop.

A backend holds no threshold and makes no decision about text. Every operation takes a whole
batch, works in integers, and gives the same bits on either backend. Columns are int64. A "sync"
is a point where the host waits for the device; an operation has none unless it says so.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol, TypeAlias

from gputext.tables import Array, Table

# Each backend has its own form of these, which only it looks into.
Planes: TypeAlias = Any  # many uint8 images of one channel and of any sizes
Labels: TypeAlias = Any  # the connected regions of some planes
Images: TypeAlias = Any  # a batch of grey or RGB images; `shapes` lists each (H, W)

LEVELS = 16 * 255 + 1


class Backend(Protocol):
    name: str
    xp: Any  # NumPy or CuPy

    def placed(self, array: Array) -> AbstractContextManager[object]:
        """Work on the device that holds `array`, if one does."""

    def capacity(self) -> int:
        """How many pixels of input make a good batch."""

    def load(self, arrays: Sequence[Array]) -> Images:
        """Take in C-contiguous uint8 (H, W) and (H, W, 3) arrays, which must not change in use."""

    def download(self, arrays: Sequence[Array]) -> list[Array]:
        """The arrays on the host. One sync."""

    def planes(self, arrays: Sequence[Array]) -> Planes:
        """Copy uint8 (H, W) arrays into planes. Planes that are only labelled may be int32."""

    def arrays(self, planes: Planes) -> list[Array]:
        """Copy planes into uint8 (H, W) arrays."""

    def grey(self, images: Images) -> Planes:
        """A plane an image: 0.299 R + 0.587 G + 0.114 B, rounded half up."""

    def histograms(self, grey: Planes, enlarge: bool) -> Array:
        """On the host, how many samples of each plane have each of the `LEVELS`. One sync.

        A sample is a pixel in sixteenths; with `enlarge`, a pixel of the plane at twice the size,
        interpolated with the weights 9, 3, 3 and 1 and with the edges repeated.
        """

    def look_up(self, grey: Planes, enlarge: bool, tables: Array) -> Planes:
        """Planes of `tables[plane, sample]`, where `tables` is uint8 and on the host."""

    def label(self, layers: Planes) -> tuple[Labels, Table]:
        """Find and measure the 8-connected regions of equal, non-zero value. One sync.

        The rows are ordered by plane, then by each region's first pixel. The columns are `plane`,
        `layer` (the value), the half-open box `x0`, `y0`, `x1`, `y1`, `area`, `eroded` (the pixels
        whose 8 neighbours are all in the region) and `runs` (the horizontal stretches).
        """

    def region_maps(self, labels: Labels) -> list[Array]:
        """For each plane, an int32 array with each pixel's row in the table, or -1."""

    def border_pixels(self, labels: Labels, count: int) -> Array:
        """How many pixels each of the `count` regions has on its plane's border."""

    def touching(self, labels: Labels, count: int) -> Callable[[Array], Array]:
        """A function that unites the chosen regions that touch, as `join` does, for any choice."""

    def crowded(self, labels: Labels, chosen: Array, windows: Table) -> Array:
        """Whether each window holds a pixel of a chosen region other than its own.

        Windows have `plane`, `region` and a half-open box, which may reach past the plane.
        """

    def paint(self, labels: Labels, chosen: Array) -> Array:
        """The mask of the chosen regions: the planes' pixels end to end, at `raster_starts`."""

    def paint_halved(self, labels: Labels, chosen: Array, votes: int) -> tuple[Array, Table]:
        """Paint at half the size each pixel that has `votes` of its four, and measure the result.

        The planes have even sizes, and no chosen regions touch. The table has a row a region: its
        `area` in the mask, and unless that is 0, its box there.
        """

    def within(self, windows: Table, points: Table) -> tuple[Array, Array]:
        """The rows (window, point) of every point that lies in a window of its group. One sync.

        Windows have `group` and a half-open box, which may be empty or reach past the image.
        Points have `group` (below 0 to take no part), and `x` and `y`, which are not negative.
        The pairs come in no particular order.
        """

    def join(self, count: int, a: Array, b: Array, linked: Array) -> Array:
        """Unite rows `a[i]` and `b[i]` where `linked[i]`; give each row its set's lowest row."""


class Packing(Protocol):
    firsts: Array  # for each image, and past the last, how many ink values come before

    def finish(self, count: int) -> tuple[Array, Array, Array]:
        """The mask's bits, the ink's bits and its `count` values; empty for a missing raster."""


class DeviceBackend(Backend, Protocol):
    def pack(
        self, mask: Array | None, ink: Array | None, shapes: Sequence[tuple[int, int]]
    ) -> Packing:
        """Make a batch's rasters small for the way to the host, as `gputext.rasters` does."""
