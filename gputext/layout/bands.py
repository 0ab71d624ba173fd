"""Bands: the straight or bent stretches of an image in which things lie.

A band's centre line is a straight line or an arc of a circle. In its own coordinates, `u` runs
along that line from its middle, and `v` runs across it, downwards as the text is read.
"""

from gputext.layout.angles import (
    HALF,
    ONE_BITS,
    QUARTER,
    RADIAN,
    cosine,
    direction,
    sine,
    tilt,
    turned,
    wrapped,
)
from gputext.tables import Columns, Int, Row, square_root

PIXEL_BITS = 8
PIXEL = 1 << PIXEL_BITS  # the unit of all places and lengths, unless another is named
RIM_POINTS = 6  # that show where a box lies, even in a bent band


class Band(Columns):
    """Places and lengths are in 256ths of a pixel of the input."""

    image = "row of its image"
    x = "the middle of the centre line"
    y = "the middle of the centre line"
    angle = "the direction there"
    radius = "of the centre line: over 0 if it turns clockwise, and 0 if it is straight"
    length = "of the centre line"
    height = "across it"


def bend(band: Row[Band], u: Int) -> Int:
    """The angle by which the centre line has turned between its middle and `u`."""
    return u * RADIAN // band[Band.radius] if band[Band.radius] else 0


def angle_at(band: Row[Band], u: Int) -> Int:
    """The direction of the centre line at `u`."""
    return band[Band.angle] + bend(band, u)


def place(band: Row[Band], u: Int, v: Int) -> tuple[Int, Int]:
    """The image's x and y of a point of the band."""
    radius = band[Band.radius]
    if radius:
        angle, from_centre = bend(band, u), radius - v
        u = (from_centre * sine(angle)) >> ONE_BITS
        v = radius - ((from_centre * cosine(angle)) >> ONE_BITS)
    x, y = turned(u, v, band[Band.angle])
    return band[Band.x] + x, band[Band.y] + y


def rim_point(band: Row[Band], box: tuple[Int, ...], point: Int) -> tuple[Int, Int]:
    """One of `RIM_POINTS` of a box (u0, u1, v0, v1): the ends and the middle of both its edges."""
    u0, u1, v0, v1 = box
    return place(band, u0 + (u1 - u0) * (point >> 1) // 2, v1 if point & 1 else v0)


def locate(band: Row[Band], x: Int, y: Int) -> tuple[Int, Int]:
    """The band's u and v of a point of the image."""
    u, v = turned(x - band[Band.x], y - band[Band.y], -band[Band.angle])
    radius = band[Band.radius]
    if radius == 0:
        return u, v
    side = 1 if radius > 0 else -1
    inwards = side * (radius - v)
    from_centre = distance(u, inwards)
    return direction(inwards, u) * abs(radius) // RADIAN, radius - side * from_centre


def extents(band: Row[Band], angle: Int) -> tuple[Int, Int]:
    """The length and height, along another direction, of the ellipse that the band holds."""
    cos, sin = cosine(band[Band.angle] - angle), sine(band[Band.angle] - angle)
    length, height = band[Band.length], band[Band.height]
    along = distance((length * cos) >> ONE_BITS, (height * sin) >> ONE_BITS)
    return along, distance((length * sin) >> ONE_BITS, (height * cos) >> ONE_BITS)


def area_of(band: Row[Band]) -> Int:
    """A band's area in pixels."""
    return (band[Band.length] // PIXEL) * (band[Band.height] // PIXEL)


def distance(dx: Int, dy: Int) -> Int:
    """The length of a vector."""
    return square_root(dx * dx + dy * dy)


def sub_band(band: Row[Band], u0: Int, u1: Int, v0: Int, v1: Int, out: Row[Band]) -> None:
    """Make `out`, which may be `band`, the band of a box in its coordinates."""
    u, v, radius = (u0 + u1) >> 1, (v0 + v1) >> 1, band[Band.radius]
    x, y = place(band, u, v)
    angle = wrapped(angle_at(band, u))
    out[Band.image], out[Band.x], out[Band.y], out[Band.angle] = band[Band.image], x, y, angle
    out[Band.length], out[Band.height], out[Band.radius] = u1 - u0, v1 - v0, 0
    if radius:
        out[Band.length], out[Band.radius] = abs((u1 - u0) * (radius - v) // radius), radius - v


def lay_on_circle(band: Row[Band], x: Int, y: Int, radius: Int) -> None:
    """Move it to the nearest point of a circle, whose centre is at `x`, `y` from its middle."""
    inwards = direction(x, y)
    back_x, back_y = turned(radius, 0, inwards)
    band[Band.x], band[Band.y] = band[Band.x] + x - back_x, band[Band.y] + y - back_y
    band[Band.angle], band[Band.radius] = inwards - QUARTER, radius


def reverse(band: Row[Band]) -> None:
    """Make it run the other way."""
    band[Band.angle], band[Band.radius] = wrapped(band[Band.angle] + HALF), -band[Band.radius]


def align(band: Row[Band], angle: Int, leeway: Int) -> None:
    """Lay a straight band along an axis near it, if that shifts an end by under `leeway`."""
    off = tilt(band[Band.angle] - angle)
    shift = (band[Band.length] * abs(sine(off))) >> ONE_BITS
    if band[Band.radius] == 0 and shift < leeway and abs(off) <= QUARTER // 2:
        band[Band.angle] = wrapped(band[Band.angle] - off)


def straighten(band: Row[Band], leeway: Int) -> None:
    """Make it straight, if its middle lies less than `leeway` from the chord between its ends."""
    radius = band[Band.radius]
    sag = band[Band.length] * band[Band.length] // (8 * radius) if radius else Int(0)
    if radius and abs(sag) < leeway:
        x, y = turned(0, sag // 3, band[Band.angle])  # to the mean of the arc
        band[Band.x], band[Band.y], band[Band.radius] = band[Band.x] + x, band[Band.y] + y, 0
