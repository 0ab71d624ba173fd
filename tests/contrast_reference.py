"""The contrast method's pixel operations once more, slowly and obviously."""

from collections import Counter
from itertools import groupby, pairwise

import numpy as np
from scipy import ndimage

from gputext.backends.columns import (
    CORE,
    DARK,
    FINE_BITS,
    LIGHT,
    MARGIN,
    MOST_ACTIVE,
    RULED,
    WEIGHT_BITS,
    Column,
)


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
    while min(level.shape[1:]) >= 6 and max(level.shape[1:]) >= 16:
        levels.append(level)
        level = (_sums_of_four(level) + 2) // 4
    return levels


def _in_level_stretches(layers, length):
    runs = [[len(list(run)) for _, run in groupby(row)] for row in layers.tolist()]
    return np.array([np.repeat(row, row) for row in runs]) >= length


def layers(level, floor, colour_floor, rule_length):
    low = ndimage.minimum_filter(level, (1, 5, 5), mode="nearest")
    high = ndimage.maximum_filter(level, (1, 5, 5), mode="nearest")
    span, cut = high - low, np.where(2 * level > low + high, LIGHT, DARK)
    cut[0] *= span[0] >= floor
    cut[1:] *= span[1:] >= np.maximum(span[0] // 2, colour_floor)
    return [
        plane
        * ~_in_level_stretches(plane, rule_length)
        * ~_in_level_stretches(plane.T, rule_length).T
        for plane in cut
    ]


def _above(array):
    return np.pad(array, [(1, 0), (0, 0)])[:-1]


def _below(array):
    return np.pad(array, [(0, 1), (0, 0)])[1:]


def region_sums(plane, region, light):
    """The `Sides` and the `Outline` of one region, given as a mask."""
    sums, width = Counter(), region.shape[1]
    values = 255 - plane if light else plane
    for y, x in np.argwhere(region).tolist():
        for dx in (-1, 1):
            if 0 <= x + dx < width and not region[y, x + dx]:
                behind, here, near, far = values[y].take(x + dx * np.arange(-1, 3), mode="clip")
                ink, paper = min(behind, here), max(near, far)
                step = max(paper - ink, 0)
                sums.update(count=1, step=step, step2=step**2, sharp=abs(near - here))
                sums.update(ink=ink, ink2=ink**2, paper=paper, paper2=paper**2)
    y, x = (each - each.min() for each in region.nonzero())
    sums.update(x=x.sum(), y=y.sum(), xx=x @ x, xy=x @ y, yy=y @ y)
    sums.update(tops=(region & ~_above(region)).sum())
    return sums


def read_ribbon(convolutions, ribbon):
    """Each convolution is (weights, biases, stride), with weights (outputs, W, H, inputs)."""
    values = ribbon.reshape(-1, ribbon.shape[-1], 1).astype(int)
    for weights, biases, stride in convolutions:
        _, width, height, _ = weights.shape
        padded = np.pad(values, [((width - 1) // 2, width // 2), (0, 0), (0, 0)])
        windows = np.lib.stride_tricks.sliding_window_view(padded, (width, height), (0, 1))
        sums = np.einsum("crixy,oxyi->cro", windows[::stride, ::stride], weights) + biases
        signed = (sums >> WEIGHT_BITS).clip(-MOST_ACTIVE, MOST_ACTIVE)
        values = signed.clip(0)
    return signed[:, 0]


def places(strip, columns):
    """The (y, x) in the image of each of a strip's pixels."""
    own, row = columns[strip.first :][: strip.width].T, np.arange(strip.height)[:, None]
    y, x = own[Column.y] + row * own[Column.dy], own[Column.x] + row * own[Column.dx]
    return y >> FINE_BITS, x >> FINE_BITS


def _closing(values, radius):
    return ndimage.grey_closing(values, 2 * radius + 1, mode="nearest")


def depths(image, strip, columns):
    y, x = places(strip, columns)
    inside_y, inside_x = y.clip(0, image.shape[0] - 1), x.clip(0, image.shape[1] - 1)
    weighted = _colours(image)[inside_y, inside_x] @ [strip.red, strip.green, strip.blue]
    value = ((weighted + strip.offset) // 256).clip(0, 255)
    return (_closing(value, strip.paper_radius) - value) * ((y == inside_y) & (x == inside_x))


def shades_and_contrast(depth, strip):
    inks = _closing(depth[strip.core0 : strip.core1].max(0), strip.letter_radius)
    contrast = int(inks[strip.start : strip.end].mean())
    least = np.maximum(inks * strip.near_share // 256, max(contrast * strip.least_share // 256, 1))
    deepest = ndimage.maximum_filter(depth, 2 * strip.ink_radius + 1, mode="nearest")
    return 255 * depth // np.maximum(deepest, least), contrast


def _in_core(strip):
    rows = np.arange(strip.height)[:, None]
    return (strip.core0 <= rows) & (rows < strip.core1)


def strip_layers(shade, strip):
    ink = shade >= strip.threshold
    ruled = np.broadcast_to(ink.all(0), ink.shape).copy()
    stretches, _ = ndimage.label(ink & _in_level_stretches(ink, strip.rule_length), [[0, 1, 0]] * 3)
    for rows, column in ndimage.find_objects(stretches):
        crossed = _above(ink)[rows.start, column] & _below(ink)[rows.stop - 1, column]
        ruled[rows, column] |= ~crossed
    return np.where(ruled, RULED, np.where(_in_core(strip), CORE, MARGIN)) * ink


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


def shown(shade, ink, kept, strip):
    """Which of a strip's pixels go into the ink image."""
    square, in_line = np.ones((3, 3)), kept.any(0)
    for before, after in pairwise(np.flatnonzero(in_line)):
        in_line[before + 1 : after] = after - before - 1 < strip.bridge
    alone = ~ndimage.binary_dilation(ink, square) & (shade >= strip.faint) & in_line
    return kept | (ndimage.binary_dilation(kept, square) & ~ink) | (alone & _in_core(strip))
