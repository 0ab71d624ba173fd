"""The classic method again, slowly and obviously: a region at a time, in exact fractions."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from scipy import ndimage

from gputext.methods.classic import Classic

EIGHT = np.ones((3, 3), bool)
PUBLISHED = Classic()


@dataclass
class Region:
    layer: int
    pixels: np.ndarray
    verdict: str = "text"

    @property
    def area(self):
        return int(self.pixels.sum())

    @property
    def eroded(self):
        return int(ndimage.binary_erosion(self.pixels, EIGHT).sum())

    @property
    def box(self):
        ys, xs = self.pixels.nonzero()
        return int(xs.min()), int(ys.min()), int(xs.max()) + 1, int(ys.max()) + 1

    @property
    def box_area(self):
        x0, y0, x1, y1 = self.box
        return (x1 - x0) * (y1 - y0)


def regions_of(layers):
    """In the order of their first pixels."""
    regions = []
    for layer in np.unique(layers):
        labels, count = ndimage.label(layers == layer, EIGHT)
        regions += [Region(int(layer), labels == label) for label in range(1, count + 1)]
    return sorted(regions, key=lambda region: region.pixels.argmax())


def border_of(shape):
    return ~ndimage.binary_erosion(np.ones(shape, bool), EIGHT)


def prepare(image, method=PUBLISHED):
    grey = image.astype(np.int64)
    if grey.ndim == 3:
        grey = (grey @ [299, 587, 114] + 500) // 1000
    # Sixteenths of whole numbers, which floats hold exactly.
    large = ndimage.zoom(grey.astype(float), method.scale, order=1, mode="nearest", grid_mode=True)
    raised = np.rint(16 * large).astype(int).astype(object) ** method.power
    low, span = raised.min(), raised.max() - raised.min() or 1
    rounded = [int(Fraction(255 * (value - low), span) + Fraction(1, 2)) for value in raised.flat]
    return np.array(rounded, np.uint8).reshape(raised.shape)


def split_layers(grey, method=PUBLISHED):
    layers = np.zeros(grey.shape, np.uint8)
    sigma = method.smoothing / 1000 * grey.std()
    if not sigma:
        return layers
    height = [np.exp(-0.5 * ((grey - float(level)) / sigma) ** 2).sum() for level in range(256)]
    for first in range(1, 255):
        last = first
        while last < 255 and np.isclose(height[last + 1], height[first], 1e-13, 0):
            last += 1
        if last < 255 and min(height[first - 1], height[last + 1]) > height[first] * (1 + 1e-13):
            layers += grey >= (first + last) / 2
    return layers


def judge(layers, mode="page", method=PUBLISHED):
    regions = regions_of(layers)

    def kept():
        return [region for region in regions if region.verdict == "text"]

    def drop(verdict, fails):
        for region in [region for region in kept() if fails(region)]:
            region.verdict = verdict

    def commonest(chosen):
        values, counts = np.unique(layers[chosen], return_counts=True)
        return values[counts.argmax()]

    def resistance(region):
        return Fraction(1000 * region.eroded, region.area)

    def density(pixels, region):
        return Fraction(pixels, region.box_area) * Fraction(layers.size, region.box_area)

    def alone(region):
        x0, y0, x1, y1 = region.box
        dx, dy = ((method.neighbourhood - 1000) * side // 2000 for side in (x1 - x0, y1 - y0))
        others = union(kept(), layers.shape) & ~region.pixels
        return not others[max(y0 - dy, 0) : y1 + dy, max(x0 - dx, 0) : x1 + dx].any()

    if mode != "page":
        drop("background", lambda r: r.layer == commonest(border_of(layers.shape)))
    drop("low erosion resistance", lambda r: resistance(r) < method.min_resistance)
    if mode == "page":
        drop("high erosion resistance", lambda r: resistance(r) > method.max_resistance)
    pools, _ = ndimage.label(union(kept(), layers.shape), EIGHT)
    drop("pooling", lambda r: r.layer != commonest(pools == pools[r.pixels][0]))
    if mode == "page":
        drop("low density", lambda r: density(r.area, r) < method.min_density)
        drop("high density", lambda r: density(1 + r.box_area - r.area, r) < method.min_density)
    if mode != "char":
        most = Fraction(method.max_isolated_fill, 1000)
        drop("isolation", lambda r: Fraction(r.area, r.box_area) > most and alone(r))
    return regions


def union(regions, shape):
    return np.any([np.zeros(shape, bool), *(region.pixels for region in regions)], 0)


def text_mask(layers, mode="page", method=PUBLISHED):
    return union([r for r in judge(layers, mode, method) if r.verdict == "text"], layers.shape)


def shrink(mask, method=PUBLISHED):
    if method.scale == 1:
        return mask
    return mask.reshape(len(mask) // 2, 2, -1, 2).sum((1, 3)) >= method.min_votes


def detect(image, mode="page", method=PUBLISHED):
    layers = split_layers(prepare(image, method), method)
    return shrink(text_mask(layers, mode, method), method)
