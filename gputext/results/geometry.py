"""Many bands at once, in floats and on the host. `layout.bands` has them in integers, for steps."""

from typing import NamedTuple

import numpy as np

from gputext.layout.angles import TURN
from gputext.layout.bands import PIXEL, Band
from gputext.tables import Array

_STRAY = 0.25  # pixels by which an outline may leave its arc
_MOST_STEPS = 64  # along one side of an outline
_SLIGHTEST = 1e-20  # a curvature that stands in for none, where one is divided by


class Bands(NamedTuple):
    """Float columns, with angles in radians, clockwise as seen.

    The centre line is a circular arc. Its middle is at `x`, `y`, where it runs towards `angle`,
    and it turns by `bend` over its `length`. `u` runs along that line from its middle, and `v`
    runs across it, towards the glyphs' feet.
    """

    x: Array
    y: Array
    length: Array
    height: Array
    bend: Array
    angle: Array

    @classmethod
    def of(cls, band: Array, angle: Array) -> "Bands":
        """From the columns of `Boxes`."""
        x, y, length, height, bend = band.astype(float).T
        return cls(x, y, length, height, np.radians(bend), np.radians(angle, dtype=float))

    @classmethod
    def of_table(cls, table: Array) -> "Bands":
        """From a table of `Band`."""
        x, y, length, height = table[:, [Band.x, Band.y, Band.length, Band.height]].T / PIXEL
        radius = table[:, Band.radius] / PIXEL
        bend = np.divide(length, radius, out=np.zeros(len(table)), where=radius != 0)
        return cls(x, y, length, height, bend, table[:, Band.angle] * (2 * np.pi / TURN))

    @classmethod
    def in_boxes(cls, xyxy: Array, angle: Array) -> "Bands":
        """The straight bands at `angle` degrees that just fit into upright boxes."""
        (x0, y0, x1, y1), angle = xyxy.astype(float).T, np.radians(angle, dtype=float)
        wide, high, cos, sin = x1 - x0, y1 - y0, abs(np.cos(angle)), abs(np.sin(angle))
        total = (wide + high) / (cos + sin)  # of the length and the height
        # Near the diagonal, bands of any thickness have the same box: take a usual line's.
        known = abs(cos - sin) > 0.1
        excess = np.divide(wide - high, cos - sin, out=0.7 * total, where=known)
        most = (total - 2).clip(0)
        excess = excess.clip(-most, most)
        length, height = (total + excess) / 2, (total - excess) / 2
        return cls((x0 + x1) / 2, (y0 + y1) / 2, length, height, np.zeros_like(angle), angle)

    @classmethod
    def through(cls, start: Array, middle: Array, end: Array) -> "Bands":
        """Bands of one pixel at `middle`, on the arcs through three points given as x + yj."""
        first, second = middle - start, end - middle
        turn = np.angle(second / first)  # between its chords, an arc turns by half of its turn
        curvature = 2 * np.sin(turn) / abs(end - start)
        angle = np.angle(first / abs(first) * abs(second) + second / abs(second) * abs(first))
        ones = np.ones_like(angle)
        return cls(middle.real, middle.imag, ones, ones, curvature.round(9), angle)

    def table(self) -> Array:
        """As a table of `Band`, all in the first image and no smaller than a pixel."""
        radius = np.divide(self.length, self.bend, out=0 * self.bend, where=self.bend != 0)
        lengths = self.x, self.y, radius, self.length.clip(1), self.height.clip(1)
        table = np.zeros((len(radius), len(Band)), np.int64)
        table[:, [Band.x, Band.y, Band.radius, Band.length, Band.height]] = (
            np.transpose(lengths) * PIXEL
        )
        table[:, Band.angle] = np.rint(self.angle * TURN / (2 * np.pi))
        return table

    def columns(self) -> tuple[Array, Array]:
        """The `band` and `angle` of `Boxes`."""
        band = np.stack([*self[:4], np.degrees(self.bend)], axis=1)
        return band.astype(np.float32), wrapped(np.degrees(self.angle)).astype(np.float32)

    def take(self, rows: Array | slice) -> "Bands":
        return Bands(*(column[rows] for column in self))

    def grown(self, margin: Array | float) -> "Bands":
        length = self.length + 2 * margin
        bend = (self.curvature * length).clip(-2 * np.pi, 2 * np.pi)
        return self._replace(length=length, height=self.height + 2 * margin, bend=bend)

    @property
    def curvature(self) -> Array:
        return self.bend / np.maximum(self.length, 1)

    def angle_at(self, u: Array) -> Array:
        return self.angle + self.curvature * u

    def place(self, u: Array | float, v: Array | float) -> tuple[Array, Array]:
        """The image's x and y of a point of each band."""
        turn = self.curvature * u
        # A chord points half way between the directions at its ends.
        chord, half, whole = u * np.sinc(turn / (2 * np.pi)), turn / 2, self.angle + turn
        return (
            self.x + chord * np.cos(whole - half) - v * np.sin(whole),
            self.y + chord * np.sin(whole - half) + v * np.cos(whole),
        )

    def locate(self, x: Array, y: Array) -> tuple[Array, Array]:
        """Each band's u and v of a point of the image."""
        x, y, cos, sin = x - self.x, y - self.y, np.cos(self.angle), np.sin(self.angle)
        ahead, below = x * cos + y * sin, y * cos - x * sin
        curvature = np.where(self.curvature == 0, _SLIGHTEST, self.curvature)
        # The same point seen from the arc's centre, in radii.
        aside, out = curvature * ahead, 1 - curvature * below
        # This is (1 - its distance) / curvature, in a form that is exact for a straight band.
        v = (2 * below - curvature * (ahead**2 + below**2)) / (1 + np.hypot(aside, out))
        return np.arctan2(aside, out) / curvature, v

    def steps(self) -> Array:
        """How many straight pieces it takes to follow each band's outer side."""
        bend = abs(self.bend)
        sag = bend * (self.length + bend * self.height / 2) / 8  # of one piece; n have 1 / n**2
        return np.ceil(np.sqrt(sag / _STRAY)).clip(1, _MOST_STEPS).astype(int)

    def outlines(self) -> tuple[Array, Array]:
        """The (k, 2) points of all outlines, clockwise from each top left, and each one's band."""
        steps = self.steps()
        row, number = runs(2 * steps + 2)
        bands, steps = self.take(row), steps[row]
        lower = number > steps
        u = (np.where(lower, 2 * steps + 1 - number, number) / steps - 0.5) * bands.length
        v = (lower - 0.5) * bands.height
        v = v / np.maximum(v * bands.curvature, 1)  # never past the arc's centre
        return np.stack(bands.place(u, v), axis=1), row

    def around(self, points: Array, row: Array) -> "Bands":
        """Bands that run as these do, tight around their `points`. Each must have some."""
        u, v = self.take(row).locate(*points.T)
        (start, end), (top, bottom) = (extent(each, row, len(self.x)) for each in (u, v))
        middle, depth, curvature = (start + end) / 2, (top + bottom) / 2, self.curvature
        return Bands(
            *self.place(middle, depth),
            length=(end - start) * (1 - curvature * depth),
            height=bottom - top,
            bend=curvature * (end - start),
            angle=self.angle_at(middle),
        )

    def rectangles(self) -> "Bands":
        """The straight bands around these."""
        return self._replace(bend=np.zeros_like(self.bend)).around(*self.outlines())

    def stretched(self, across: float, down: float) -> "Bands":
        """The bands around these when the image is stretched by two factors."""
        places = (self.place(share * np.maximum(self.length, 1), 0) for share in (-0.45, 0, 0.45))
        start, middle, end = (x * across + 1j * y * down for x, y in places)
        points, row = self.outlines()
        arcs = Bands.through(start, middle, end)
        return arcs.around(points * (across, down), row)


def wrapped(degrees: Array) -> Array:
    """The same direction, above -180 and up to 180."""
    return 180 - (180 - np.round(degrees, 4)) % 360


def runs(lengths: Array) -> tuple[Array, Array]:
    """For runs of these lengths laid end to end, each item's run and its number within it."""
    run = np.arange(len(lengths)).repeat(lengths)
    return run, np.arange(len(run)) - (lengths.cumsum() - lengths)[run]


def stretches(mask: Array) -> list[slice]:
    """Where a row of bools is true."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return list(map(slice, edges[::2], edges[1::2]))


def grouped(row: Array, count: int) -> list[Array]:
    """The items that belong to each of `count` rows, given each item's row, or -1 for none."""
    order = row.argsort(kind="stable")
    return np.split(order, row[order].searchsorted(np.arange(count)))[1:]


def extent(values: Array, row: Array, count: int) -> tuple[Array, Array]:
    """The least and the greatest of the values that belong to each of `count` rows."""
    least, greatest = np.full(count, np.inf), np.full(count, -np.inf)
    np.minimum.at(least, row, values)
    np.maximum.at(greatest, row, values)
    return least, greatest
