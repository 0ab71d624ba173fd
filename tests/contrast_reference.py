"""The contrast method's pixel operations once more, slowly and obviously."""

from collections import Counter
from itertools import groupby, pairwise

import numpy as np
from scipy import ndimage

from gputext.backends.plans import DARK, LIGHT


def pyramid(image):
    """A list of levels, each an int array (channels, H, W)."""
    if image.ndim == 3:
        r, g, b = image.astype(int).transpose(2, 0, 1)
        grey = (77 * r + 150 * g + 29 * b + 128) // 256
        level = np.stack([grey, (256 + r - g) // 2, (512 + 2 * b - r - g) // 4])
    else:
        level = image[None].astype(int)
    levels = []
    while not levels or (min(level.shape[1:]) >= 6 and max(level.shape[1:]) >= 16):
        levels.append(level)
        even = np.pad(level, [(0, 0), (0, level.shape[1] % 2), (0, level.shape[2] % 2)], "edge")
        level = (sum(even[:, y::2, x::2] for y in (0, 1) for x in (0, 1)) + 2) // 4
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


def outline_sums(level, channel, region, light, sides_only=False):
    """The sums of one region, given as a mask."""
    sums, (height, width) = Counter(), region.shape
    for y, x in np.argwhere(region).tolist():
        for dy, dx in [(0, -1), (0, 1), (-1, 0), (1, 0)][: 2 if sides_only else 4]:
            if not (0 <= y + dy < height and 0 <= x + dx < width):
                sums["rim"] += 1
            elif not region[y + dy, x + dx]:
                places = {
                    k: (min(max(y + k * dy, 0), height - 1), min(max(x + k * dx, 0), width - 1))
                    for k in range(-1, 4)
                }
                value = {k: abs(255 * light - level[channel][at]) for k, at in places.items()}
                ink, paper = min((0, -1), key=value.get), max((1, 2), key=value.get)
                step, outside = max(value[paper] - value[ink], 0), max(value[paper], value[3])
                sums.update(edges=1, sides=abs(dx), sharp=abs(value[1] - value[0]))
                sums.update(step=step, step2=step**2, outside=outside, outside2=outside**2)
                sums.update(inside=value[ink], inside2=value[ink] ** 2)
                for c, plane in enumerate(level):
                    sums[f"ink{c}"] += plane[places[ink]] - 128 * (c > 0)
                    sums[f"paper{c}"] += plane[places[paper]] - 128 * (c > 0)
                    sums["tint2"] += (plane[places[paper]] - 128) ** 2 * (c > 0)
    return sums


def places(strip):
    """The (y, x) in the image of each of a strip's pixels."""
    row, column = np.indices((strip.height, strip.width))
    along = strip.left + column
    across = strip.top + row + (strip.slope * (2 * along + 1 - strip.pivot) + 1024) // 2048
    return (along, across) if strip.vertical else (across, along)


def shade_and_ink(level, strip):
    y, x = places(strip)
    inside_y, inside_x = y.clip(0, level.shape[1] - 1), x.clip(0, level.shape[2] - 1)
    channels = level[:, inside_y, inside_x] - np.array([0, 128, 128])[: len(level), None, None]
    weighted = sum(w * c for w, c in zip((strip.w0, strip.w1, strip.w2), channels, strict=False))
    value = ((weighted + strip.offset) // 256).clip(0, 255)
    paper = ndimage.grey_closing(value, 2 * strip.paper_radius + 1, mode="nearest")
    darkest = ndimage.minimum_filter(value, 2 * strip.ink_radius + 1, mode="nearest")
    least = (paper * strip.dimming // 256).clip(-(-strip.floor // 4), strip.floor)
    shade = 255 * (paper - value) // np.maximum(paper - darkest, least)
    shade *= (y == inside_y) & (x == inside_x)

    ink = shade >= strip.threshold
    rule = ink & _in_level_stretches(ink, strip.rule_length)
    rule[max(strip.band0, 0) : strip.rule_from] = False
    lost = np.broadcast_to(ink.all(0), ink.shape).copy()
    stretches, _ = ndimage.label(rule, [[0, 1, 0]] * 3)
    padded = np.pad(ink, [(1, 1), (0, 0)])
    for rows, column in ndimage.find_objects(stretches):
        lost[rows, column] |= ~(padded[rows.start, column] & padded[rows.stop + 1, column])
    return shade * ~lost, ink & ~lost


def shown(shade, ink, painted, strip):
    """Which of a strip's pixels go into the ink image."""
    square, rows = np.ones((3, 3)), np.arange(strip.height)[:, None]
    in_line = painted.any(0)
    columns = np.flatnonzero(in_line)
    for before, after in pairwise(columns):
        in_line[before:after] |= after - before - 1 < strip.bridge
    alone = ~ndimage.binary_dilation(ink, square) & (shade >= strip.faint) & in_line
    alone &= (strip.faint0 <= rows) & (rows < strip.faint1)
    return painted | (ndimage.binary_dilation(painted, square) & ~ink) | alone
