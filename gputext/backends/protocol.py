"""What a backend does: it runs steps, sorts and joins rows, and does the work on pixels.

Every operation takes a whole batch, works in integers, and gives the same bits on either backend.
A "sync" is a point where the host waits for the device; an operation has none unless it says so.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar

from gputext.backends.columns import (
    Box,
    CellColumn,
    Column,
    Crop,
    Ink,
    Picture,
    Plane,
    Region,
    Strided,
    Tile,
    Window,
)
from gputext.tables import Arguments, Array, Columns, Int, Table

# Each backend has its own form of these, which only it looks into.
Planes: TypeAlias = Any  # many uint8 images of one channel and of any sizes
Labels: TypeAlias = Any  # the connected regions of some planes
Images: TypeAlias = Any  # a batch of grey or RGB images; `shapes` lists each (H, W)
Crops: TypeAlias = Any  # lines cut out level, with the depth and the shade of each pixel

Declared = TypeVar("Declared", bound=Columns)

LEVELS = 16 * 255 + 1


class Pyramids(NamedTuple):
    """Steps may read its flat uint8 `pixels` through its tables."""

    pixels: Array
    pictures: Table[Picture]
    planes: Table[Plane]


class Groups(NamedTuple):
    """The members of group `g` are `rows[starts[g]:starts[g + 1]]`."""

    rows: Array
    starts: Array


class Canvas(NamedTuple):
    """`planes`, and for steps their flat uint8 `pixels` and a `Strided` for each among those."""

    planes: Planes
    pixels: Array
    frames: Table[Strided]


class Network(NamedTuple):
    """`layers` is a table of `Conv`, on the host; the others lie where the backend works.

    A layer's int8 `weights` have the shape (size, size, inputs / 4, outputs, 4): each output has
    those of four neighbouring inputs together. `biases` and `shifts` are int32, one an output.
    """

    layers: Array
    weights: Array
    biases: Array
    shifts: Array


class ClassicPixels(Protocol):
    """The pixel operations of the classic method."""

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

    def border_pixels(self, labels: Labels, count: int) -> Array:
        """How many pixels each of the `count` regions has on its plane's border."""

    def crowded(self, labels: Labels, chosen: Array, windows: Table[Window]) -> Array:
        """Whether each `Window` holds a pixel of a chosen region other than its own."""

    def paint(self, labels: Labels, chosen: Array) -> Array:
        """The mask of the chosen regions: the planes' pixels end to end, at `raster_starts`."""

    def paint_halved(self, labels: Labels, chosen: Array, votes: int) -> tuple[Array, Table[Box]]:
        """Paint at half the size each pixel that has `votes` of its four, and measure the result.

        The planes have even sizes, and no chosen regions touch. The table of `Box` has a row a
        region: its `area` in the mask, and unless that is 0, its box there.
        """


class ContrastPixels(Protocol):
    """The pixel operations of the contrast method."""

    def pyramids(self, images: Images) -> Pyramids:
        """The planes of `plan_pyramids`. Past a plane's edge, operations read its nearest pixel.

        Grey is (77 R + 150 G + 29 B + 128) >> 8. At level 1, with R, G and B summed over 2 x 2
        pixels, the colours are (1024 + R - G) >> 3 and (2048 + 2 B - R - G) >> 4. All else has the
        means of 2 x 2 pixels of the level before, rounded half up. An RGB image whose channels
        are equal may be planned as a grey one.
        """

    def fill_cells(self, pyramids: Pyramids, tiles: Table[Tile], gain: int) -> tuple[Array, Array]:
        """Map 0 of the tiles, and each one's contrast: how far its first 24 values get from BLANK.

        A cell's values are its 16 greys and 4 of each colour; for each channel, the cells to its
        right and below; half its mean grey; and MOST_ACTIVE. The first 30 are differences from its
        own mean, times `gain` sixteenths, or twice that for colour. One of size `d` adds to BLANK,
        or takes from it, the least of 3 d // 2, 13 + 5 d // 8, 38 + 5 d // 32 and 63.

        `ENLARGED` pixels have 9, 3, 3 and 1 sixteenths of the nearest four, and no colours.
        """

    def convolve(self, network: Network, cells: Array, neighbours: Array) -> list[Array]:
        """The `LAST_MAPS` of a network, from `cells`, which is map 0.

        `neighbours` has the rows of the tiles `AROUND` each, or NONE. A tile that has NONE for
        `ITSELF` is skipped, and its maps hold anything. A value is (bias + the weighted inputs) >>
        shift, held to `least`..MOST_ACTIVE, as is its sum with a map that it is added `onto`.
        """

    def canvas(self, sizes: Array) -> Canvas:
        """Planes of zeros, for steps to paint. `sizes` is (W, H), on the host."""

    def threshold(self, pyramids: Pyramids, signs: Array, contrast: int, planes: Planes) -> None:
        """Set to 1 each pixel whose grey is `contrast` or more from the mean at `MEAN_LEVEL`.

        There is a plane for each image, of its size or less. Its sign is above 0 to take the
        darker pixels, below 0 to take the lighter ones, and 0 to take none.
        """

    def region_pixels(self, labels: Labels) -> Array:
        """Laid out as a `Canvas`'s pixels, the int32 row of each one's region, if it has one."""

    def sample_scaled_crops(
        self, pyramids: Pyramids, columns: Table[CellColumn], cells: Array
    ) -> None:
        """Fill in each cell's 16 greys and, unless the image is grey, its 4 of each colour.

        They are interpolated between four pixels, stretched, and held to 1..MOST_ACTIVE. Past the
        image they are BLANK, and the value at `OUTSIDE` is BLANK and 3 more for each such grey.
        """

    def sample_crops(
        self,
        images: Images,
        crops: Table[Crop],
        sizes: Array,
        columns: Table[Column],
        ink_logits: Array,
    ) -> Crops:
        """Give each `Crop` its values. `sizes` is (W, H), on the host.

        A pixel's value is (the weighted colours + `offset`) >> 8, held to 0..255; a grey image has
        three equal colours. Past the image lies `paper`, so a stroke at its edge is still one.

        A crop with a scaled crop has 128 less `DARKENING` times the `ink_logits`, which are a map
        of 16 pixels a cell. Those are interpolated in 256ths, and are -MOST_ACTIVE past the scaled
        crop.
        """

    def separate(self, crops: Crops) -> tuple[Planes, Array]:
        """Give each crop's layers and its contrast.

        The paper is the values' closing over squares of `paper_radius`. Depth is paper less value,
        at least 0, and 0 outside the image. All windows end at the crop's edges.

        A column's peak is its greatest depth from `body_top` to `body_bottom`, and its ink is the
        peaks' closing over `letter_radius`. The crop's contrast is the mean ink from `start` to
        `end`, rounded down. A pixel's span is the greatest of: the depths within `ink_radius`, its
        column's ink x `near_share` >> 8, the contrast x `least_share` >> 8, and 1. Its shade is 255
        depth // span.

        Ink is a shade of `threshold` or more. It is `RULED` in a column that is all ink. It is also
        `RULED` in level runs of `rule_length` or more, unless a column's stretch of such pixels has
        other ink at both ends. The rest is `BODY` from `body_top` to `body_bottom`, and `MARGIN`
        elsewhere.
        """

    def measure_ink(self, crops: Crops, labels: Labels, count: int) -> Table[Ink]:
        """The `Ink` of all the `count` regions of the crops' layers."""

    def paint_mask(self, crops: Crops, labels: Labels, kept: Array) -> Array:
        """The mask of the regions that are `kept`: the images' pixels, at `raster_starts`."""

    def paint_ink(self, crops: Crops, labels: Labels, kept: Array) -> Array:
        """White, less `gain` sixteenths of the shade for what is shown; the darkest counts.

        Shown are the kept regions, and the pixels of no region next to them. So are shades of
        `faint` or more from `body_top` to `body_bottom` with no region next to them, in columns
        that have kept pixels or lie in a gap of under `bridge` between such.
        """


class Backend(Protocol):
    name: str
    xp: Any  # NumPy or CuPy
    classic: ClassicPixels
    contrast: ContrastPixels

    def placed(self, array: Array) -> AbstractContextManager[object]:
        """Work on the device that holds `array`, if one does."""

    def capacity(self) -> int:
        """How many pixels of input make a good batch."""

    def load(self, arrays: Sequence[Array]) -> Images:
        """Take in C-contiguous uint8 (H, W) and (H, W, 3) arrays, which must not change in use."""

    def download(self, arrays: Sequence[Array]) -> list[Array]:
        """The arrays on the host. One sync."""

    def upload(self, tables: Sequence[Array]) -> list[Array]:
        """The host's int64 arrays where the backend works, in one copy."""

    def concatenate(self, arrays: Sequence[Array]) -> Array:
        """Join C-contiguous arrays along their first axis."""

    def table(self, count: int, columns: type[Declared]) -> Table[Declared]:
        """A table of zeros."""

    def run(
        self, step: Callable[[Int, *Arguments], None], count: int, *arguments: *Arguments
    ) -> None:
        """Call `step(row, *arguments)` for each row below `count`, in any order. One launch.

        The arguments are integers and C-contiguous arrays.
        """

    def predict(self, trees: Array, features: Table[Any], asked: Array | None = None) -> Array:
        """Each row's `trees.predict`; but `NOT_PREDICTED` where the bools `asked` are not set."""

    def chosen(self, *flags: Array) -> list[Array]:
        """For each array of bools, the rows that are set. One sync."""

    def order(self, keys: Array) -> Array:
        """The rows in the order of their int64 keys, and of equal keys the lower first."""

    def group(self, group_of: Array, count: int) -> Groups:
        """Gather rows by their group, in rising order. Those of group `NONE` are in none."""

    def starts(self, sizes: Array) -> Array:
        """Where things of these sizes start if they lie end to end, and where the last ends."""

    def join(self, links: Array) -> Array:
        """Unite each row with those that it lists, but `NONE`; give each its set's lowest row."""

    def label(self, layers: Planes, erode: bool = True) -> tuple[Labels, Table[Region]]:
        """Find each 8-connected `Region` of equal, non-zero value. One sync.

        The rows are ordered by plane, then by each region's first pixel. Without `erode`, which
        costs a GPU a pass over the canvas, `Region.eroded` is 0.
        """

    def touching(self, labels: Labels, count: int) -> Callable[[Array], Array]:
        """A function that unites the chosen regions that touch, as `join` does, for any choice."""

    def region_maps(self, labels: Labels) -> list[Array]:
        """For each plane, an int32 array with each pixel's row in the table, or -1."""


class Packing(Protocol):
    firsts: Array  # for each image, and past the last, how many ink values come before

    def finish(self, count: int) -> tuple[Array, Array, Array]:
        """The mask's bits, the ink's bits and its `count` values; empty for a missing raster."""


class DeviceBackend(Backend, Protocol):
    def pin(self, array: Array) -> Array:
        """The array, or a copy that `load` takes in without copying. Any thread may call this."""

    def pack(
        self, mask: Array | None, ink: Array | None, shapes: Sequence[tuple[int, int]]
    ) -> Packing:
        """Make a batch's rasters small for the way to the host, as `results.rasters` does."""
