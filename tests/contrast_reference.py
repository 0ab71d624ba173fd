"""The contrast method's pixel operations once more, slowly and obviously."""

from functools import partial
from itertools import groupby, pairwise

import numpy as np
from scipy import ndimage

from gputext.backends.columns import BLANK, BODY, FINE_BITS, MARGIN, MOST_ACTIVE, RULED, Column


def _sums_of_four(level):
    even = np.pad(level, [(0, 0), (0, level.shape[1] % 2), (0, level.shape[2] % 2)], "edge")
    return sum(even[:, y::2, x::2] for y in (0, 1) for x in (0, 1))


def _colours(image):
    return np.broadcast_to(image.astype(int).reshape(*image.shape[:2], -1), (*image.shape[:2], 3))


def pyramid(image):
    """A list of levels, each an int array (channels, H, W)."""
    levels = [(_colours(image) @ [77, 150, 29] + 128)[None] // 256]
    level = (_sums_of_four(levels[0]) + 2) // 4
    if image.ndim == 3:
        r, g, b = _sums_of_four(_colours(image).transpose(2, 0, 1))
        level = np.stack([level[0], (1024 + r - g) // 8, (2048 + 2 * b - r - g) // 16])
    while len(levels) < 5 or max(level.shape[1:]) > 4:
        levels.append(level)
        level = (_sums_of_four(level) + 2) // 4
    return levels


def _at(plane, y, x):
    return plane[np.clip(y, 0, len(plane) - 1), np.clip(x, 0, plane.shape[1] - 1)]


def _interpolated(plane, y, x):
    """In 256ths, at places in 256ths."""
    upper, lower = (
        (256 - x % 256) * plane(y // 256 + down, x // 256)
        + x % 256 * plane(y // 256 + down, x // 256 + 1)
        for down in (0, 1)
    )
    return upper + (lower - upper) * (y % 256) // 256


def _compared(values, mean, gain):
    d = abs(values - mean) * gain // 16
    added = np.minimum.reduce([3 * d // 2, 13 + 5 * d // 8, 38 + 5 * d // 32]).clip(0, 63)
    return BLANK + np.sign(values - mean) * added


def cell(levels, level, y, x, gain):
    """The values of one cell of a level."""
    coarse, values = levels[level + 2], np.full(32, BLANK)
    if y >= coarse.shape[1] or x >= coarse.shape[2]:
        return values
    down, across = np.mgrid[4 * y : 4 * y + 4, 4 * x : 4 * x + 4].reshape(2, -1)
    greys = _at(levels[max(level, 0)][0], down, across)
    if level < 0:
        plane = partial(_at, levels[0][0])
        greys = (_interpolated(plane, 128 * down - 64, 128 * across - 64) + 128) // 256
    values[:16], values[30:] = _compared(greys, coarse[0, y, x], gain), (coarse[0, y, x] // 2, 127)
    for channel, means in enumerate(coarse):
        following, own = _at(means, [y, y + 1], [x + 1, x]), gain * (2 if channel else 1)
        values[24 + 2 * channel :][:2] = _compared(following, means[y, x], own)
        if channel and level >= 0:
            colours = _at(
                levels[level + 1][channel], *np.mgrid[2 * y : 2 * y + 2, 2 * x : 2 * x + 2]
            )
            values[12 + 4 * channel :][:4] = _compared(colours, means[y, x], own).ravel()
    return values


def scaled_crop_values(levels, column, channel):
    """One channel down a column of cells, and which of its pixels lie outside the image."""
    half, level = (2, max(column.level, 1)) if channel else (1, column.level)
    below, aside = (2 * np.indices((32 // half, 4 // half)) + 1) * half - [[[0]], [[4]]]
    x = column.x + (aside * column.dx - below * column.dy) // 32
    y = column.y + (aside * column.dy + below * column.dx) // 32
    outside = (
        (np.minimum(x, y) < 0) | (y // 256 >= levels[0].shape[1]) | (x // 256 >= levels[0].shape[2])
    )
    value = _interpolated(
        partial(_at, levels[level][channel]), (y >> level) - 128, (x >> level) - 128
    )
    change = (value - column.means[channel]) * column.gains[channel] >> 16
    return (BLANK + change * ~outside).clip(1, MOST_ACTIVE), outside


def _drawn(crop, ink_logits):
    rows, columns = crop.scaled_rows, crop.scaled_columns
    tiles = ink_logits[crop.scaled_first :][: rows * columns].reshape(columns, rows, 8, 8, 4, 4)
    whole = tiles.transpose(1, 2, 4, 0, 3, 5).reshape(32 * rows, -1).astype(int)
    padded = np.pad(whole, 1, constant_values=-MOST_ACTIVE)
    y, x = np.indices((crop.height, crop.width)) * crop.scaled_step
    places = (y + crop.scaled_y) // 256 + 256, (x + crop.scaled_x) // 256 + 256
    return (128 + -3 * _interpolated(partial(_at, padded), *places) // 256).clip(0, 255)


def _in_level_stretches(layers, length):
    runs = [[len(list(run)) for _, run in groupby(row)] for row in layers.tolist()]
    return np.array([np.repeat(row, row) for row in runs]) >= length


def _above(array):
    return np.pad(array, [(1, 0), (0, 0)])[:-1]


def _below(array):
    return np.pad(array, [(0, 1), (0, 0)])[1:]


def convolved(layers, cells, present):
    """The maps (H, W, C) of one picture, of whose tiles only those that are `present` exist.

    A layer has `factors` (outputs, size, size, inputs), `offsets` and `shifts` beside its columns.
    """
    maps = [cells.astype(int)]
    for layer in layers:
        source, blank, edge = maps[layer.source], 0 if layer.source else BLANK, layer.size // 2
        shown = present.repeat(layer.side, 0).repeat(layer.side, 1)[..., None]
        padded = np.pad(
            np.where(shown, source, blank), [(edge, edge)] * 2 + [(0, 0)], constant_values=blank
        )
        windows = np.lib.stride_tricks.sliding_window_view(padded, (layer.size,) * 2, (0, 1))
        sums = np.einsum(
            "rciyx,oyxi->rco", windows[:: layer.stride, :: layer.stride], layer.factors
        )
        values = ((sums + layer.offsets) >> layer.shifts).clip(layer.least, MOST_ACTIVE)
        if layer.onto:
            values = np.minimum(maps[layer.onto] + values.repeat(2, 0).repeat(2, 1), MOST_ACTIVE)
            maps[layer.onto] = values
        maps.append(values)
    return maps


def places(crop, columns):
    """The (y, x) in the image of each of a crop's pixels."""
    own, row = columns[crop.first :][: crop.width].T, np.arange(crop.height)[:, None]
    y, x = own[Column.y] + row * own[Column.dy], own[Column.x] + row * own[Column.dx]
    return y >> FINE_BITS, x >> FINE_BITS


def _closing(values, radius):
    return ndimage.grey_closing(values, 2 * radius + 1, mode="nearest")


def depths(image, crop, columns, ink_logits):
    y, x = places(crop, columns)
    inside_y, inside_x = y.clip(0, image.shape[0] - 1), x.clip(0, image.shape[1] - 1)
    weighted = _colours(image)[inside_y, inside_x] @ [crop.red, crop.green, crop.blue]
    value = ((weighted + crop.offset) // 256).clip(0, 255)
    inside = (y == inside_y) & (x == inside_x)
    value[~inside] = crop.paper
    value = _drawn(crop, ink_logits) if crop.scaled_columns else value
    paper = _closing(value, crop.paper_radius) if crop.paper_radius else crop.paper
    return (paper - value).clip(0) * inside


def shades_and_contrast(depth, crop):
    inks = _closing(depth[crop.body_top : crop.body_bottom].max(0), crop.letter_radius)
    contrast = int(inks[crop.start : crop.end].mean())
    least = np.maximum(inks * crop.near_share // 256, max(contrast * crop.least_share // 256, 1))
    deepest = ndimage.maximum_filter(depth, 2 * crop.ink_radius + 1, mode="nearest")
    return 255 * depth // np.maximum(deepest, least), contrast


def _in_text_kernel(crop):
    rows = np.arange(crop.height)[:, None]
    return (crop.body_top <= rows) & (rows < crop.body_bottom)


def crop_layers(shade, crop):
    ink = shade >= crop.threshold
    ruled = np.broadcast_to(ink.all(0), ink.shape).copy()
    stretches, _ = ndimage.label(ink & _in_level_stretches(ink, crop.rule_length), [[0, 1, 0]] * 3)
    for rows, column in ndimage.find_objects(stretches):
        crossed = _above(ink)[rows.start, column] & _below(ink)[rows.stop - 1, column]
        ruled[rows, column] |= ~crossed
    return np.where(ruled, RULED, np.where(_in_text_kernel(crop), BODY, MARGIN)) * ink


def part_sums(part, layers, depth, y, x):
    """The `Ink` of one part, given as a mask."""
    layer, above, below = layers[part][0], _above(layers)[part], _below(layers)[part]
    return {
        **{"x0": x[part].min(), "y0": y[part].min(), "x1": x[part].max() + 1},
        **{"y1": y[part].max() + 1, "peak": depth[part].max(), "depth": depth[part].sum()},
        "tops": (above != layer).sum(),
        "under_ink": ((above != layer) & (above != 0)).sum(),
        "over_ink": ((below != layer) & (below != 0)).sum(),
    }


def shown(shade, ink, kept, crop):
    """Which of a crop's pixels go into the ink image."""
    square, in_line = np.ones((3, 3)), kept.any(0)
    for before, after in pairwise(np.flatnonzero(in_line)):
        in_line[before + 1 : after] = after - before - 1 < crop.bridge
    alone = ~ndimage.binary_dilation(ink, square) & (shade >= crop.faint) & in_line
    return kept | (ndimage.binary_dilation(kept, square) & ~ink) | (alone & _in_text_kernel(crop))
