"""The tables that pixel operations take and give, and the numbers that both backends share."""

from collections.abc import Sequence

import numpy as np

from gputext.tables import Array, Columns, Int, Row, clamp

CHANNELS = ("grey", "red-green", "blue-yellow")
BODY, MARGIN, RULED = 1, 2, 3  # the layers of a crop
FINE_BITS = 16  # a crop's columns are placed in 65,536ths of a pixel

CELL = 4  # pixels in the side of a cell, which a network takes in as one place
TILE_CELLS = 8  # cells in the side of a tile
TILE = CELL * TILE_CELLS
CELL_VALUES = 32
MEAN_GREY, OUTSIDE = (
    30,
    26,
)  # their places among the values of a tile's cell, and of a scaled crop's
STEP_BITS = 4  # by which the steps between a scaled crop's pixels are finer than their places
DARKENING = 3  # grey levels for each unit of a cover, so that odds of 14 to 1 are black
# Values have 7 bits and weights have small `half_sums`, so that AVX2's sums fit their 16 bits.
MOST_ACTIVE = 127
MOST_HALF = ((1 << 15) - 1) // MOST_ACTIVE
BLANK = 64  # a cell's value where it shows no change, and all of them where there is no cell
LAST_MAPS = 3  # that `convolve` gives
AROUND, ITSELF = 9, 4  # a tile and its neighbours, row by row; and its own place among those

HOT_PIXELS = 16  # that an image may have
ENLARGED = -1  # the level at which an image has twice its size
MEAN_LEVEL = 4  # whose pixels are the local means for `threshold`. Every image has it


class Box(Columns):
    """Half-open, in pixels."""

    x0 = "left"
    y0 = "top"
    x1 = "right"
    y1 = "bottom"
    area = "pixels of ink in it"


class Region(Columns):
    """A connected region of one layer. Lengths are in pixels of its plane."""

    plane = "row of its plane"
    layer = "the value of its pixels"
    x0 = "left"
    y0 = "top"
    x1 = "right, half-open"
    y1 = "bottom, half-open"
    area = "pixels"
    eroded = "pixels whose 8 neighbours are all in it"
    runs = "level stretches"


class Window(Columns):
    """Where a region looks for others. It is half-open, in pixels, and may reach past the plane."""

    plane = "row of its plane"
    region = "row of the region"
    x0 = "left"
    y0 = "top"
    x1 = "right"
    y1 = "bottom"


class Plane(Columns):
    """One channel of one image at one size. Level 0 is grey alone."""

    image = "row of its image"
    level = "how often the image was halved"
    channel = "index into CHANNELS"
    width = "pixels"
    height = "pixels"
    start = "index of its first pixel in the pyramids' pixels"
    stride = "from one row's index to the next"


class Strided(Columns):
    """Where a plane lies among flat pixels that steps may use."""

    start = "index of its first pixel"
    stride = "from one row's index to the next"
    width = "pixels"
    height = "pixels"


class Picture(Columns):
    """An image of a batch."""

    plane = "row of its first plane"
    channels = "of each level but the first: 3, or 1 if it is grey"
    levels = "how many it has"
    width = "pixels"
    height = "pixels"


class Tile(Columns):
    """A square of `TILE` pixels of one level of an image."""

    grid = "row of its grid"
    image = "row of its image"
    level = "how often the image was halved, from ENLARGED on"
    column = "in tiles"
    row = "in tiles"


class Conv(Columns):
    """A convolution of a network. Map 0 holds the cells, and layer `n` makes map `n + 1`.

    A map is int8 (tiles, side, side, channels). Output place `p` reads the input places around
    `p * stride`, also in the neighbouring tiles. Where there is none, map 0 is BLANK and others 0.
    """

    source = "the map that it reads"
    onto = "0, or a map of twice its side: it makes no map, but adds each place to four of that"
    size = "1 or 3: the side of the square that it reads"
    stride = "1 or 2"
    side = "of its source"
    inputs = "channels; a multiple of 16"
    outputs = "channels; a multiple of 16"
    least = "0, or -MOST_ACTIVE where it gives the network's outputs"
    weights = "index of its first weight; see `Network`"
    biases = "index of its first bias and shift"


class CellColumn(Columns):
    """A column of cells in a tile of a scaled crop, which is a line cut out at a fixed height."""

    image = "row of its image, or NONE to leave the cells as they are"
    level = "of the planes that are sampled. Colour has none under 1"
    x = "the middle of its top edge, in 256ths of a pixel of the image"
    y = "the same"
    dx = "from one of its pixels to the next on the right, with STEP_BITS more bits"
    dy = "the same"
    grey = "the value that becomes BLANK, in 256ths"
    red = "the same"
    blue = "the same"
    grey_gain = "by which differences from that are stretched, in 256ths; under 2 ** 15"
    red_gain = "the same"
    blue_gain = "the same"


class Crop(Columns):
    """A stretch of an image, cut out level. Lengths are in its own pixels."""

    image = "row of its image"
    width = "columns"
    height = "rows"
    first = "row of its first column in the table of columns"
    level = "1 if it is a plain window of the image, which a backend may read faster"
    red = "weight, in 256ths"
    green = "weight, in 256ths"
    blue = "weight, in 256ths"
    offset = "added to the weighted colours, in 256ths"
    paper = "the value of its pixels that lie past the image's edge"
    scaled_columns = "of the tiles whose covers it is drawn from; or 0, to cut it from the image"
    scaled_rows = "of those tiles"
    scaled_first = "row of the first. They are numbered column by column"
    scaled_x = "where its first pixel lies among theirs, in 65,536ths"
    scaled_y = "the same"
    scaled_step = "from one of its pixels to the next, likewise"
    start = "column where the text is expected to start"
    end = "column where it is expected to end; after `start`"
    body_top = "row where the text is expected to start"
    body_bottom = "row where it is expected to end; after `body_top`"
    paper_radius = "of the square in which the paper is found; or 0 if that is `paper` throughout"
    ink_radius = "of the square in which the darkest ink is found"
    letter_radius = "of the stretch in which a letter's darkest ink is found"
    near_share = "256ths of that ink's depth that count as full ink"
    least_share = "256ths of the crop's contrast that count as full ink"
    threshold = "the least shade of ink, from 1 to 255"
    rule_length = "of a level run that may be a ruled line"
    faint = "the least shade that is shown for OCR away from ink"
    bridge = "the gap between letters in which such shades are shown"
    gain = "by which shades are darkened for OCR, in sixteenths"


class Column(Columns):
    """Row `j` of a crop's column is the image's pixel at (x + j dx, y + j dy) >> FINE_BITS."""

    x = "65,536ths of a pixel"
    y = "65,536ths of a pixel"
    dx = "65,536ths of a pixel"
    dy = "65,536ths of a pixel"


class Ink(Columns):
    """What is measured of a part of a crop."""

    x0 = "left, in the image"
    y0 = "top, in the image"
    x1 = "right, in the image, half-open"
    y1 = "bottom, in the image, half-open"
    peak = "its greatest depth"
    depth = "the sum of its depths"
    tops = "pixels with none of its layer above them"
    under_ink = "of those, the pixels with another layer above them"
    over_ink = "pixels with another layer, and not 0, below them"


def is_bilevel(over_one: Int, over_zero: Int) -> bool:
    """Whether bytes with these counts are zeros and ones, but for a few hot pixels."""
    return over_one <= HOT_PIXELS and 2 * over_one < over_zero


def half_sums(weights: Array) -> Array:
    """(sixteens, outputs, 2): what the weights of one sign add up to, which is at most MOST_HALF.

    `weights` is (fours, outputs, 4). One half of 16 inputs has the first two of each of their
    fours, and the other half the last two.
    """
    halves = weights.reshape(-1, 4, weights.shape[1], 2, 2)
    return (abs(halves).sum((1, 4)) + abs(halves.sum((1, 4)))) / 2


def plane_of(picture: Row[Picture], level: Int, channel: Int) -> Int:
    """The row of the plane that has a channel, at a level or else at the nearest finer one."""
    level = clamp(level, 1 if channel else 0, picture[Picture.levels] - 1)
    if level == 0:
        return picture[Picture.plane]
    return picture[Picture.plane] + 1 + (level - 1) * picture[Picture.channels] + channel


def pixel_of(pixels: Array, plane: Row[Plane], x: Int, y: Int) -> Int:
    """A plane's value at a pixel. Past its edge, the last pixel is repeated."""
    x, y = clamp(x, 0, plane[Plane.width] - 1), clamp(y, 0, plane[Plane.height] - 1)
    return Int(pixels[plane[Plane.start] + y * plane[Plane.stride] + x])


def plan_pyramids(shapes: Sequence[tuple[int, int]], coloured: Sequence[bool]) -> tuple[Array, ...]:
    """On the host, the tables of `Picture` and `Plane`. A backend fills in `start` and `stride`.

    Planes are ordered by image, level and channel. Each level halves the one before, rounding up.
    """
    pictures: list[tuple[int, ...]] = []
    planes: list[tuple[int, ...]] = []
    for image, ((full_height, full_width), colour) in enumerate(zip(shapes, coloured, strict=True)):
        first, channels, levels = len(planes), 3 if colour else 1, 1
        planes.append((image, 0, 0, full_width, full_height, 0, 0))
        height, width = (full_height + 1) // 2, (full_width + 1) // 2
        while levels <= MEAN_LEVEL or max(height, width) > CELL:
            planes += [(image, levels, channel, width, height, 0, 0) for channel in range(channels)]
            height, width, levels = (height + 1) // 2, (width + 1) // 2, levels + 1
        pictures.append((first, channels, levels, full_width, full_height))
    return np.array(pictures, np.int64), np.array(planes, np.int64)
