"""Cuts a square from a labelled image, scaled, turned and recoloured at random."""

from typing import NamedTuple

import cv2
import numpy as np

from gputext.backends.columns import CELL
from gputext.fitting.labels import TRAITS, UNKNOWN, Example
from gputext.methods.contrast.find.outputs import LEAST_HEIGHT, MOST_HEIGHT

PATCH = 192

# Shares of the patches.
_AIMED = 0.82  # scaled to suit a line, and holding it
_TIGHT = 0.05  # a piece of a line with no margin
_FAR = 0.12  # a whole image, seen from afar
# The running shares of the patches that are level, tilted, and at any angle. Others lie sideways.
_TURNED = 0.58, 0.8, 0.92
_ALONG, _ACROSS = np.array([[-0.5, 0.5, -0.5, 0.5], [-0.5, -0.5, 0.5, 0.5]], complex)
_CELL_STARTS = np.arange(0.5, PATCH, CELL)
_DARK = TRAITS.index("dark")


class Segments(NamedTuple):
    """The straight stretches of some lines, with points as complex numbers.

    `corners` has the start and the end of the top edge, and then of the bottom edge.
    """

    corners: np.ndarray
    outer: np.ndarray  # whether its line starts with it, and whether it ends with it
    ignored: np.ndarray
    traits: np.ndarray

    @property
    def way(self) -> np.ndarray:
        return self.corners.dot(_ALONG) + 1e-6

    @property
    def height(self) -> np.ndarray:
        across, way = self.corners.dot(_ACROSS), self.way
        return np.maximum(abs((across * abs(way) / way).imag), 0.5)


class Picture(NamedTuple):
    """An image at every size, and its labels."""

    levels: list[np.ndarray]
    segments: Segments
    aims: np.ndarray  # the running chance that a patch aims at each segment

    @classmethod
    def of(cls, example: Example) -> "Picture":
        rows = [
            ([*line.top[at : at + 2], *line.bottom[at : at + 2]], (at == 0, at == last), line)
            for line in example.lines
            for last in [len(line.top) - 2]
            for at in range(last + 1)
        ]
        segments = Segments(
            np.reshape([row[0] for row in rows], (-1, 4, 2)) @ np.array([1, 1j]),
            np.reshape([row[1] for row in rows], (-1, 2)).astype(bool),
            np.array([row[2].ignore for row in rows], bool),
            np.reshape([row[2].traits for row in rows], (-1, len(TRAITS))).astype(int),
        )
        aims = np.cumsum(~segments.ignored * np.sqrt(abs(segments.way) * segments.height))
        return cls(_halvings(example.pixels), segments, aims)

    def tight(self, rng: np.random.Generator) -> "Picture":
        """A piece of a level line with hardly any margin; or itself, if the line is not level."""
        index = self.aims.searchsorted(rng.random() * self.aims[-1])
        line = Segments(*(column[index : index + 1] for column in self.segments))
        (corners,), height, (way,) = line.corners, line.height[0], line.way
        (left, right), (top, bottom) = np.sort([corners.real, corners.imag])[:, [0, -1]]
        right, margin = min(right, left + height * rng.uniform(2, 9)), rng.choice([0, 0, 1, 3])
        left, top = int(max(left - margin, 0)), int(max(top - margin, 0))
        pixels = self.levels[0][top : int(bottom + margin), left : int(right + margin)]
        if (
            abs(way.imag) > height / 8
            or way.real < 0
            or min(pixels.shape[:2]) < LEAST_HEIGHT
            or min(right, bottom) < 0
        ):
            return self
        corners = np.minimum(corners.real, right) - left + 1j * (corners.imag - top)
        line = line._replace(corners=corners[None], outer=np.ones((1, 2), bool))
        return Picture(_halvings(np.ascontiguousarray(pixels)), line, np.ones(1))


def _halvings(pixels: np.ndarray) -> list[np.ndarray]:
    levels = [pixels]
    while min(levels[-1].shape[:2]) >= 2 * CELL and len(levels) < 6:
        height, width = (side // 2 for side in levels[-1].shape[:2])
        even = levels[-1][: 2 * height, : 2 * width]
        levels.append(cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA))
    return levels


class Patch(NamedTuple):
    pixels: np.ndarray
    outside: np.ndarray  # for each cell, whether it lies past the image's edge
    segments: Segments


def any_patch(picture: Picture, rng: np.random.Generator) -> Patch:
    if picture.aims.any() and rng.random() < _TIGHT:
        picture = picture.tight(rng)
    size = np.array(picture.levels[0].shape[1::-1])
    centre, scale = _aim(picture, size, rng)
    if size.max() > PATCH and rng.random() < _FAR:
        centre, scale = size / 2, 2 ** rng.uniform(-2.9, 0.2) * PATCH / size.max()
    turns = 0, rng.uniform(-12, 12), rng.uniform(-180, 180), 90 * rng.integers(1, 4)
    turn = turns[np.searchsorted(_TURNED, rng.random())]
    stretch = np.array([2 ** rng.uniform(-0.25, 0.25), 1]) if scale != 1 else np.ones(2)
    linear = cv2.getRotationMatrix2D((0, 0), turn, scale)[:, :2] * stretch
    if rng.random() < 0.85:  # as the first and the last tiles of an image lie
        half = PATCH / 2 / scale / stretch
        first = np.minimum(half, size / 2) if turn else half
        centre = np.maximum(np.minimum(centre, size - half * rng.uniform(0.8, 1)), first)
    shift = (PATCH / 2 - linear @ centre).round()

    level = int(np.clip(np.log2(1.25 / scale), 0, len(picture.levels) - 1))
    matrix = np.column_stack([linear * 2**level, shift + linear.sum(1) * 2**level / 2 - 0.5])
    pixels = cv2.warpAffine(
        picture.levels[level], matrix, (PATCH, PATCH), borderMode=cv2.BORDER_REPLICATE
    )
    x, y = (_CELL_STARTS - shift[0])[None], (_CELL_STARTS - shift[1])[:, None]
    (xx, xy), (yx, yy) = cv2.invert(linear)[1] / size[:, None]
    outside = np.maximum(abs(xx * x - 0.5 + xy * y), abs(yx * x - 0.5 + yy * y)) > 0.5
    pixels, inverted = recoloured(pixels, rng)

    corners = picture.segments.corners
    corners = corners.real * complex(*linear[:, 0]) + corners.imag * complex(*linear[:, 1])
    corners += complex(*shift)
    seen = np.minimum(corners.real.max(1), corners.imag.max(1)) > 0
    seen &= np.maximum(corners.real.min(1), corners.imag.min(1)) < PATCH
    segments = Segments(corners[seen], *(column[seen] for column in picture.segments[1:]))
    if inverted:
        dark = segments.traits[:, _DARK]
        segments.traits[:, _DARK] = np.where(dark == UNKNOWN, UNKNOWN, 1 - dark)
    return Patch(pixels, outside, segments)


def _aim(picture: Picture, size: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, float]:
    """The middle of a patch, and its scale."""
    if not picture.aims.any() or rng.random() > _AIMED:
        least = min(np.log2(PATCH / size.max()), -0.5)
        return rng.random(2) * size, 2 ** rng.uniform(max(least, -3), 0.3)
    index = picture.aims.searchsorted(rng.random() * picture.aims[-1])
    segment = Segments(*(column[index : index + 1] for column in picture.segments))
    height = segment.height[0]
    least, most = 1.3 * LEAST_HEIGHT / height, 0.85 * MOST_HEIGHT / height
    most = min(most, max(min(14 / height, 2), 1))  # only small text is ever enlarged
    scale = 2 ** rng.uniform(np.log2(min(least, 0.7 * most)), np.log2(most))
    if least <= 1 <= most and rng.random() < 0.25:  # resampling would hide how crisp a screen is
        scale = 1
    point = segment.corners.mean() + segment.way[0] * rng.uniform(-0.5, 0.5)
    return [point.real, point.imag] + rng.uniform(-0.35, 0.35, 2) * PATCH / scale, scale


def recoloured(pixels: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, bool]:
    """RGB with other colours and contrast, perhaps blurred; and whether it was inverted."""
    if pixels.ndim == 2:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
    if rng.random() < 0.08:
        pixels = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.4, 1))
    if rng.random() < 0.25:
        return pixels, False
    mixes = np.eye(3), np.eye(3)[rng.permutation(3)], np.tile([0.3, 0.59, 0.11], (3, 1))
    mix, inverted = mixes[np.searchsorted([0.4, 0.85], rng.random())], rng.random() < 0.2
    gain = 2 ** rng.triangular(-1.8, 0, 0.3) * (-1 if inverted else 1)
    offset = 128 * (1 - gain) + rng.normal(0, 10 + 60 * max(1 - abs(gain), 0)) * 0.5
    return cv2.transform(pixels, np.column_stack([mix * gain, np.full(3, offset)])), inverted
