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
Pyramids: TypeAlias = Any  # the planes of `plans.pyramid_plan`
Strips: TypeAlias = Any  # lines cut out level, with the shade of each pixel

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

    def pyramids(self, images: Images) -> tuple[Pyramids, Table]:
        """The pyramids, and their plan as a table on the device.

        The channels are (77 R + 150 G + 29 B + 128) >> 8, (256 + R - G) >> 1 and
        (512 + 2 B - R - G) >> 2. Each further level has the means of 2 x 2, rounded half up.
        Past a plane's edge, all operations read its nearest pixel. An RGB image whose channels are
        equal may be planned as a grey one.
        """

    def local_layers(
        self, pyramids: Pyramids, floor: int, colour_floor: int, rule_length: int
    ) -> Planes:
        """`LIGHT` where a pixel is above the middle of its 5 x 5 window's range, else `DARK`.

        It is 0 where that range is under `floor`; in a colour plane, under `colour_floor` or half
        the grey's range, rounded down. Then every level or upright stretch of `rule_length` or
        more pixels of one layer (an even number, up to 128) becomes 0.
        """

    def side_steps(self, pyramids: Pyramids, labels: Labels, count: int) -> Table:
        """For all regions, `outline_sums`' `sides`, and its `step` and `step2` over those alone."""

    def outline_sums(self, pyramids: Pyramids, labels: Labels, count: int, rows: Array) -> Table:
        """For the regions in `rows`, sums over the edges between their pixels and other layers'.

        `edges` counts them, and `sides` the upright ones. `rim` counts the edges on the plane's
        border, which take no further part. Light regions are read inverted. At an edge the ink is
        the darker of the two pixels inside, and the paper the lighter of the two outside; of equals
        the nearer. `step` is paper less ink, or 0, and `sharp` the difference of the two pixels
        that meet. `inside` is the ink, and `outside` the lightest of three pixels. A 2 means
        squared, but `ink0` to `paper2` are the channels at those places: never inverted, and the
        colours less 128, or 0 in a grey image. `tint2` is the squares of the paper's two colours.
        """

    def margins(self, pyramids: Pyramids, bands: Table) -> Table:
        """Compare colours at `MARGIN_SAMPLES` evenly spaced points of two rows beside each band.

        Bands have `MARGIN_FIELDS`, in the input's coordinates: the rows lie at `above` and `below`,
        and are read from the level whose grey is `plane`. A difference is twice the sum over the
        channels, but at most `contrast`. `across` sums those between the rows, and `along` those
        between each point and the next.
        """

    def cut_strips(self, pyramids: Pyramids, table: Table) -> tuple[Strips, Planes]:
        """Cut out strips of `width` x `height`, with `STRIP_FIELDS`; give their ink as 1. One sync.

        Column u of a strip lies at `left` + u along the image, and starts across it at `top`, moved
        by `slope` about `pivot` / 2. Rows may leave the image, but columns may not; `floor` and
        `threshold` are at least 1. A value is (`w0`, `w1`, `w2`) times the channels, the colours
        less 128, plus `offset`, over 256, held to 0..255. The paper is the values' closing, and the
        ink their minimum, over squares of `paper_radius` and `ink_radius` within the strip. A shade
        is 255 (paper - value) // span, and 0 outside the image. The span is paper - ink, but at
        least paper x `dimming` >> 8, held between a quarter of `floor`, rounded up, and `floor`.

        Ink is a shade of `threshold` or more. Rules then lose ink and shade: a column that is all
        ink, and level stretches of `rule_length` in rows before `band0` or from `rule_from` on, but
        for a column's stretch of such pixels that has other ink at both ends.
        """

    def measure_parts(self, strips: Strips, labels: Labels, count: int) -> Table:
        """Each part's `peak` shade, its pixels in rows `band0` to `band1` (`inner`), and those with
        no ink above them (`tops`).
        """

    def paint_parts(
        self, strips: Strips, labels: Labels, fate: Array, shapes: Sequence[tuple[int, int]]
    ) -> tuple[Array, Table]:
        """The mask of the parts that are `WHOLE`, and of the inner pixels of those `CLIPPED`.

        The table has the box of each part's painted pixels in the image, if it has any.
        """

    def paint_ink(
        self,
        strips: Strips,
        labels: Labels,
        fate: Array,
        shapes: Sequence[tuple[int, int]],
        style: Table,
    ) -> Array:
        """White, less `gain` sixteenths of the shade for what is shown; the darkest counts.

        Shown are the painted pixels, and the paper next to them. So are shades of `faint` or more
        with no ink next to them, in rows `faint0` to `faint1`, and in columns that have painted
        pixels or lie in a gap of under `bridge` between such. `style` has a row a strip.
        """


class Packing(Protocol):
    firsts: Array  # for each image, and past the last, how many ink values come before

    def finish(self, count: int) -> tuple[Array, Array, Array]:
        """The mask's bits, the ink's bits and its `count` values; empty for a missing raster."""


class DeviceBackend(Backend, Protocol):
    def pack(
        self, mask: Array | None, ink: Array | None, shapes: Sequence[tuple[int, int]]
    ) -> Packing:
        """Make a batch's rasters small for the way to the host, as `gputext.rasters` does."""
