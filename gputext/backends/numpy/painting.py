"""Turns chosen regions back into pixels."""

import numpy as np

from gputext.backends.columns import Box
from gputext.backends.numpy.jit import inner, kernel
from gputext.backends.numpy.regions import Runs
from gputext.backends.numpy.words import (
    count_bits,
    first_bits,
    highest_bit,
    lowest_bit,
    without_lowest,
)
from gputext.found import raster_starts
from gputext.tables import Array

_EVEN = 0x5555_5555_5555_5555


def paint(runs: Runs, chosen: Array) -> Array:
    frames = runs.layers.frames
    starts = raster_starts(frames[:, 2:].tolist())
    mask = np.zeros(starts[-1], bool)
    _paint(frames, *runs[1:], chosen, starts, mask)
    return mask


def paint_halved(runs: Runs, chosen: Array, votes: int) -> tuple[Array, Array]:
    frames = runs.layers.frames
    starts = raster_starts((frames[:, 2:] // 2).tolist())
    mask = np.zeros(starts[-1], bool)
    boxes = np.zeros((len(chosen), len(Box)), np.int64)
    widest = frames[:, 2].max()
    bits, picked = np.zeros((3, widest // 64 + 1), np.int64), np.empty(2 * widest, np.uint32)
    _paint_halved(frames, *runs[1:], chosen, votes, bits, picked, starts, mask, boxes)
    return mask, boxes


@kernel
def _paint(
    frames: Array,
    rows: Array,
    x0: Array,
    x1: Array,
    region: Array,
    chosen: Array,
    starts: Array,
    mask: Array,
) -> None:
    row = 0
    for plane in range(len(frames)):
        for y in range(frames[plane, 3]):
            origin = starts[plane] + y * frames[plane, 2]
            for run in range(rows[row], rows[row + 1]):
                if chosen[region[run]]:
                    for at in range(origin + x0[run], origin + x1[run]):
                        mask[at] = True
            row += 1


@inner
def _span(word: int, left: int, right: int) -> int:
    """The bits of one word of a row that lie from `left` to `right`."""
    return first_bits(right - 64 * word) & -1 << max(left - 64 * word, 0)


@inner
def _vote(top: int, bottom: int, votes: int) -> int:
    """In the even bits, whether each 2 x 2 block of two rows has enough bits set."""
    some_top, some_bottom = top | top >> 1, bottom | bottom >> 1
    both_top, both_bottom = top & top >> 1, bottom & bottom >> 1
    if votes == 1:
        return _EVEN & (some_top | some_bottom)
    if votes == 2:
        return _EVEN & (both_top | both_bottom | some_top & some_bottom)
    if votes == 3:
        return _EVEN & (both_top & some_bottom | some_top & both_bottom)
    return _EVEN & both_top & both_bottom


@inner
def _add_row(box: Array, x: int, y: int, text: int) -> None:
    """Take in the pixels from `x` on that the even bits of `text` mark. Rows come in order."""
    left, right = x + (lowest_bit(text) >> 1), x + (highest_bit(text) >> 1) + 1
    if box[Box.area] == 0:
        box[Box.x0], box[Box.y0] = left, y
    box[Box.x0], box[Box.x1], box[Box.y1] = min(box[Box.x0], left), max(box[Box.x1], right), y + 1
    box[Box.area] += count_bits(text)


@kernel
def _paint_halved(
    frames: Array,
    rows: Array,
    x0: Array,
    x1: Array,
    region: Array,
    chosen: Array,
    votes: int,
    bits: Array,
    picked: Array,
    starts: Array,
    mask: Array,
    boxes: Array,
) -> None:
    """`bits` has room for two rows of chosen pixels, and for the outcome of their vote."""
    row = -2
    for plane in range(len(frames)):
        for y in range(frames[plane, 3] >> 1):
            row, count = row + 2, 0
            for run in range(rows[row], rows[row + 2]):
                picked[count] = run
                count += chosen[region[run]]
            for at in range(count):
                run = picked[at]
                left, right = np.int64(x0[run]), np.int64(x1[run])
                for word in range(left >> 6, (right + 63) >> 6):
                    bits[np.int64(run >= rows[row + 1]), word] |= _span(word, left, right)
            origin = starts[plane] + y * (frames[plane, 2] >> 1)
            for word in range((frames[plane, 2] + 63) >> 6 if count else 0):
                bits[2, word] = text = _vote(bits[0, word], bits[1, word], votes)
                bits[0, word] = bits[1, word] = 0
                while text:
                    mask[origin + 32 * word + (lowest_bit(text) >> 1)] = True
                    text = without_lowest(text)
            for at in range(count):
                run = picked[at]
                left, right, r = np.int64(x0[run]) & ~1, np.int64(x1[run]), region[run]
                for word in range(left >> 6, (right + 63) >> 6):
                    text = bits[2, word] & _span(word, left, right)
                    if text:
                        bits[2, word] ^= text  # so that the run below does not count them again
                        _add_row(boxes[r], 32 * word, y, text)
