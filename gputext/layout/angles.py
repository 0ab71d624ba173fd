"""Angles in integers, since a device's own sine might round otherwise. They run clockwise."""

from gputext.tables import Int

TURN = 1 << 20
HALF, QUARTER = TURN // 2, TURN // 4
DEGREE = TURN // 360
RADIAN = 166_886
ONE_BITS = 20
ONE = 1 << ONE_BITS  # of a sine

# Odd polynomials, in units of ONE: of the sine over a quarter turn, and of the arctangent up to 1.
_SINE1, _SINE3, _SINE5 = 1_647_094, -677_268, 83_293
_SINE7 = ONE - _SINE1 - _SINE3 - _SINE5
_ARC1, _ARC3, _ARC5, _ARC7, _ARC9 = 1_048_435, -346_344, 188_892, -89_268, 21_847
_LARGEST = 1 << 40  # that can be multiplied by ONE


def wrapped(angle: Int) -> Int:
    """The same direction, from over -HALF to HALF."""
    return HALF - ((HALF - angle) & (TURN - 1))


def tilt(angle: Int) -> Int:
    """The same axis, from over -QUARTER to QUARTER."""
    return QUARTER - ((QUARTER - angle) & (HALF - 1))


def sine(angle: Int) -> Int:
    x = abs(tilt(angle)) * (ONE // QUARTER)
    square = (x * x) >> ONE_BITS
    total = _SINE5 + ((_SINE7 * square) >> ONE_BITS)
    total = _SINE3 + ((total * square) >> ONE_BITS)
    total = _SINE1 + ((total * square) >> ONE_BITS)
    value = (total * x) >> ONE_BITS
    return -value if angle & HALF else value


def cosine(angle: Int) -> Int:
    return sine(angle + QUARTER)


def direction(x: Int, y: Int) -> Int:
    """The angle of a vector; 0 for the zero vector."""
    lesser, greater = min(abs(x), abs(y)), max(abs(x), abs(y))
    while greater >= _LARGEST:
        lesser, greater = lesser >> 8, greater >> 8
    slope = lesser * ONE // max(greater, 1)
    square = (slope * slope) >> ONE_BITS
    total = _ARC7 + ((_ARC9 * square) >> ONE_BITS)
    total = _ARC5 + ((total * square) >> ONE_BITS)
    total = _ARC3 + ((total * square) >> ONE_BITS)
    total = _ARC1 + ((total * square) >> ONE_BITS)
    angle = (((total * slope) >> ONE_BITS) * RADIAN) >> ONE_BITS
    if abs(y) > abs(x):
        angle = QUARTER - angle
    if x < 0:
        angle = HALF - angle
    return -angle if y < 0 else angle


def turned(x: Int, y: Int, angle: Int) -> tuple[Int, Int]:
    """A vector, turned clockwise by an angle."""
    if angle == 0:
        return x, y
    cos, sin = cosine(angle), sine(angle)
    return (x * cos - y * sin) >> ONE_BITS, (x * sin + y * cos) >> ONE_BITS


def degrees_apart(angle: Int, other: Int) -> Int:
    """The angle between two axes, from 0 to 90."""
    return abs(tilt(angle - other)) // DEGREE
