"""Looks in the pixels for a ruled line after each word, and under each segment.

A rule is a ridge that survives erosion along its own direction: at every sample it is darker than
what lies on both its sides, or lighter.
"""

from gputext.backends.columns import Picture, Plane, pixel_of
from gputext.backends.protocol import Backend, Pyramids
from gputext.layout.angles import QUARTER, turned
from gputext.layout.bands import PIXEL, PIXEL_BITS, Band, angle_at, place
from gputext.layout.glyphs import Extent
from gputext.layout.segments import Segment, Text, Word
from gputext.tables import Array, Int, Row, Table

_SAMPLES = 7  # along a rule
_CONTRAST = 18  # grey levels
# In hundredths of a line's height.
_AFTER, _BELOW = 300, 150  # how far rules are looked for
_PAST = 15  # by which a rule must reach past the text that it stands beside
_SAMPLED = 250  # of a segment's length


def find_rules(backend: Backend, pyramids: Pyramids, text: Text) -> None:
    """Fill in `Word.rule_after` and `Segment.rule_below`."""
    backend.run(_find_rules, len(text.words), *pyramids, text.bands, text.segments, text.words)


def _find_rules(
    row: Int,
    pixels: Array,
    pictures: Table[Picture],
    planes: Table[Plane],
    bands: Table[Band],
    segments: Table[Segment | Extent],
    words: Table[Word | Extent],
) -> None:
    """A step for each word. A segment's first also looks under that."""
    word = words[row]
    segment = segments[words[row, Word.segment]]
    band = bands[words[row, Extent.band]]
    plane = planes[pictures[band[Band.image], Picture.plane]]
    height = segment[Extent.v1] - segment[Extent.v0]
    past, reach = height * _PAST // 100, height * _AFTER // 100
    if word[Word.end] < segment[Segment.end]:
        reach = words[row + 1, Extent.u0] - word[Extent.u1]
    start = place(band, word[Extent.u1], segment[Extent.v1] + past)
    angle = angle_at(band, word[Extent.u1])
    word[Word.rule_after] = _distance_to_rule(
        pixels, plane, start, angle, reach, -height - 2 * past, height
    )
    if word[Word.first] == segment[Segment.first]:
        length = (
            min(segment[Extent.u1] - segment[Extent.u0] + past, height * _SAMPLED // 100) + past
        )
        start = place(band, segment[Extent.u0] - past, segment[Extent.v1])
        angle, reach = angle_at(band, segment[Extent.u0]) + QUARTER, height * _BELOW // 100
        segment[Segment.rule_below] = _distance_to_rule(
            pixels, plane, start, angle, reach, -length, height
        )


def _distance_to_rule(
    pixels: Array,
    plane: Row[Plane],
    start: tuple[Int, Int],
    angle: Int,
    reach: Int,
    length: Int,
    height: Int,
) -> Int:
    """How far from `start` towards `angle` a rule of this `length` stands across the way; or 0."""
    dx, dy = turned(PIXEL, 0, angle)
    along_x, along_y = turned(0, length // (_SAMPLES - 1), angle)
    side = 2 + height // (24 * PIXEL)
    for step in range(reach >> PIXEL_BITS):
        x, y = start[0] + step * dx + dx // 2, start[1] + step * dy + dy // 2
        darker, lighter, sample = Int(0), Int(0), Int(0)
        while sample < _SAMPLES and max(darker, lighter) >= sample - 1:
            at_x, at_y = x + sample * along_x, y + sample * along_y
            own = _grey_at(pixels, plane, at_x, at_y)
            before = _grey_at(pixels, plane, at_x - side * dx, at_y - side * dy)
            after = _grey_at(pixels, plane, at_x + side * dx, at_y + side * dy)
            darker += Int(min(before, after) - own >= _CONTRAST)
            lighter += Int(own - max(before, after) >= _CONTRAST)
            sample += 1
        if max(darker, lighter) >= _SAMPLES - 1:
            return step * PIXEL + PIXEL // 2
    return Int(0)


def _grey_at(pixels: Array, plane: Row[Plane], x: Int, y: Int) -> Int:
    return pixel_of(pixels, plane, x >> PIXEL_BITS, y >> PIXEL_BITS)
