"""Labelled text as bands: the form in which fitting compares it with what was found."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from gputext.results.polygons import corners_of, edges_of, halves_of, rectangle_around
from gputext.tables import Array

UNKNOWN = -1
TRAITS = ("dark", "forward", "standing", "leftward", "square")

_LEVEL_ENOUGH = 40  # degrees within which a label that says no more is taken to be upright
_FIRST_SQUARE = "\u2e80"  # Chinese and Japanese lie from here to Korean, which has spaces
_PAST_SQUARE = "\uac00"


@dataclass(frozen=True)
class Label:
    """The points of a line's or a word's top and bottom edge, each in the order of writing.

    `traits` has 1, 0 or UNKNOWN for each of TRAITS. "forward" is 1 if the order of the points is
    known to be right.
    """

    top: Array
    bottom: Array
    ignore: bool = False
    traits: tuple[int, ...] = (UNKNOWN,) * len(TRAITS)
    words: tuple["Label", ...] = ()

    @property
    def height(self) -> float:
        return float(np.linalg.norm(self.bottom - self.top, axis=1).mean())

    @property
    def middle(self) -> Array:
        return (self.top + self.bottom) / 2

    @property
    def extent(self) -> float:
        """The diagonal of the box around its centre line: its length, if it is straight."""
        return float(np.linalg.norm(np.ptp(self.middle, axis=0)))

    def mapped(self, matrix: Array) -> "Label":
        """Moved by an affine (2, 3) matrix."""
        top, bottom = (edge @ matrix[:, :2].T + matrix[:, 2] for edge in (self.top, self.bottom))
        words = tuple(word.mapped(matrix) for word in self.words)
        return replace(self, top=top, bottom=bottom, words=words)


class Example(NamedTuple):
    """An image and its lines. `ends_known` is false where those were pieced together."""

    pixels: Array
    lines: list[Label]
    ends_known: bool = True
    mask: Array | None = None


def from_entry(entry: dict[str, Any]) -> Label:
    """From a `polygon` or a `box`, with `text`, `ignore` and `words` if it has them."""
    points = np.array(entry["polygon"], float) if "polygon" in entry else corners_of(entry["box"])
    text, exact = entry.get("text") or "", "dark" in entry
    top, bottom = halves_of(points) if exact else edges_of(points, len(text))
    traits: tuple[int, ...]
    if exact:
        traits = entry["dark"], True, entry["standing"], entry["rtl"], entry["square"]
    else:
        traits = _guessed_traits(top, text)
    words = tuple(map(from_entry, entry.get("words", ())))
    return Label(top, bottom, bool(entry.get("ignore")), tuple(map(int, traits)), words)


def lines_of(words: list[Label]) -> list[Label]:
    """Piece words together, where one goes on closely from another."""
    lines = [[word] for word in words if word.ignore]
    wanted = (word for word in words if not word.ignore)
    for word in sorted(wanted, key=lambda each: each.top[0, 0]):
        line = next((line for line in lines if _goes_on(line[-1], word)), None)
        if line is None:
            lines.append([word])
        else:
            line.append(word)
    return list(map(_joined, lines))


def _goes_on(before: Label, word: Label) -> bool:
    (dx, dy), height = word.middle[0] - before.middle[-1], max(before.height, word.height)
    unlike = height > 2 * min(before.height, word.height)
    if before.ignore or unlike or abs(dx) + abs(dy) > 2 * height:
        return False
    angle = _direction(before.middle)
    along = dx * math.cos(angle) + dy * math.sin(angle)
    across = dy * math.cos(angle) - dx * math.sin(angle)
    parallel = math.cos(angle - _direction(word.middle)) > math.cos(math.radians(20))
    return parallel and -height / 2 < along < height and abs(across) < height / 3


def _joined(words: list[Label]) -> Label:
    if len(words) == 1:
        return replace(words[0], words=tuple(words))
    points = np.vstack([edge for word in words for edge in (word.top, word.bottom)])
    corners = rectangle_around(points, _direction(sum(word.middle[[0, -1]] for word in words)))
    return replace(words[0], top=corners[:2], bottom=corners[:1:-1], words=tuple(words))


def _direction(path: Array) -> float:
    dx, dy = path[-1] - path[0]
    return math.atan2(dy, dx)


def _guessed_traits(top: Array, text: str) -> tuple[int, ...]:
    level = abs(math.degrees(_direction(top))) < _LEVEL_ENOUGH
    square = 2 * sum(_FIRST_SQUARE <= sign < _PAST_SQUARE for sign in text) > len(text)
    leftward = any("\u0590" <= sign < "\u0800" for sign in text)
    forward, standing = (1, 0) if level else (1, 1) if square else (UNKNOWN, UNKNOWN)
    return UNKNOWN, forward, standing, leftward, square if text else UNKNOWN
