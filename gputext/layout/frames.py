"""Where words and lines lie on their page once that is turned upright, and an index of them.

The index sorts frames by page, then by bins of about one line's height, then from the left.
"""

from typing import NamedTuple

import numpy as np

from gputext.backends.protocol import Backend
from gputext.layout.angles import DEGREE, tilt, turned
from gputext.layout.bands import PIXEL, PIXEL_BITS, Band, place
from gputext.layout.glyphs import first_at_least
from gputext.layout.segments import Page
from gputext.tables import HUGE, Array, Columns, Int, Ints, Row, Table, add_to, clamp

FAR = 1 << 40  # further than anything on a page, yet safe to multiply

_ASKEW = 12 * DEGREE
_BIN_BITS, _PLACE_BITS = 17, 29  # of a key
_FINEST_BIN = 4 * PIXEL


class Frame(Columns):
    """An upright box, in 256ths of a pixel. Reading runs from low to high."""

    start = "along the page's lines"
    end = "along the page's lines"
    top = "down the page"
    bottom = "down the page"
    baseline = "down the page"
    height = "of its line"
    image = "row of its image"
    indexed = "1 if it runs as the page's lines do, and others may find it"


class Index(NamedTuple):
    """`order` sorts `keys`. `bins` has the height of each page's bins."""

    keys: Array
    order: Array
    bins: Array


def on_page(band: Row[Band], page: Row[Page], u: Int, v: Int) -> tuple[Int, Int]:
    """How far along the page's lines a point of a band lies, and how far down."""
    x, y = place(band, u, v)
    return turned(x, y, -page[Page.flow])


def follows_flow(band: Row[Band], page: Row[Page]) -> bool:
    """Whether a band runs about as its page's lines do."""
    return abs(tilt(band[Band.angle] - page[Page.flow])) < _ASKEW


def index_of(host: Backend, frames: Table[Frame], images: int) -> Index:
    """Sort the frames that are `indexed`, so that their neighbours can be found by bisection."""
    sums, keys = np.zeros((images, 2), np.int64), np.empty(len(frames), np.int64)
    host.run(_add_height, len(frames), frames, sums)
    bins = np.maximum(sums[:, 0] // (sums[:, 1] + (sums[:, 1] == 0)), _FINEST_BIN)
    host.run(_key_frame, len(frames), frames, bins, keys)
    return Index(keys, host.order(keys), bins)


def bin_at(index: Index, frame: Row[Frame], down: Int) -> Int:
    """The bin of a frame's page that holds the baselines so far below its own."""
    return _bin(
        frame[Frame.image], (frame[Frame.baseline] + down) // index.bins[frame[Frame.image]]
    )


def first_from(index: Index, bin_: Int, start: Int) -> Int:
    """The place in `index.order` of the bin's first frame from `start` on, or past the bin."""
    return first_at_least(index.keys, index.order, _key(bin_, start))


def is_in_bin(index: Index, at: Int, bin_: Int) -> bool:
    return 0 <= at < len(index.order) and index.keys[index.order[at]] >> _PLACE_BITS == bin_


def _bin(image: Int, number: Int) -> Int:
    return (image << _BIN_BITS) + _unsigned(number, _BIN_BITS)


def _key(bin_: Int, start: Int) -> Int:
    return (bin_ << _PLACE_BITS) + _unsigned(start >> PIXEL_BITS, _PLACE_BITS)


def _unsigned(value: Int, bits: Int) -> Int:
    return clamp(value + (1 << (bits - 1)), 0, (1 << bits) - 1)


def _add_height(row: Int, frames: Table[Frame], sums: Table[int]) -> None:
    frame = frames[row]
    add_to(sums[frame[Frame.image]], 0, frame[Frame.indexed] * frame[Frame.height])
    add_to(sums[frame[Frame.image]], 1, frame[Frame.indexed])


def _key_frame(row: Int, frames: Table[Frame], bins: Ints, keys: Ints) -> None:
    frame, image = frames[row], frames[row, Frame.image]
    key = _key(_bin(image, frame[Frame.baseline] // bins[image]), frame[Frame.start])
    keys[row] = key if frame[Frame.indexed] else 4 * HUGE
