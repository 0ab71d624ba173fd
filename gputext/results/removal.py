"""What has to go with the text, if no trace of it is to stay."""

import numpy as np

from gputext.images.resampling import dilate
from gputext.results import spans
from gputext.results.boxes import Boxes, bands_of
from gputext.results.contents import Contents
from gputext.results.geometry import grouped
from gputext.support.devices import beside, device_of
from gputext.tables import Array, on_host

_LEAST = 2  # pixels, for anti-aliasing and the ringing of JPEG
_SHARE = 5  # outlines and drop shadows reach up to a fifth of a line's height


def reaches(lines: Boxes) -> Array:
    """On the host, how many pixels each line's outline or shadow may lie from its ink."""
    return np.ceil(bands_of(lines).height / _SHARE).clip(_LEAST).astype(int)


def grown_mask(contents: Contents, mask: Array) -> Array:
    """The mask, with each line's part grown by that line's reach. It stays where it lies."""
    xyxy, lines = on_host(contents.chars.xyxy), contents.lines
    lines_of_chars = (xyxy[rows] for rows in grouped(contents.rows_in("lines"), len(lines)))
    with device_of(mask):
        grown = dilate(mask, _LEAST)
        for reach, chars in zip(reaches(lines).tolist(), lines_of_chars, strict=True):
            if reach == _LEAST or not len(chars):
                continue
            left, top = (chars[:, :2].min(axis=0) - reach).clip(0).tolist()
            right, bottom = (chars[:, 2:].max(axis=0) + reach).tolist()
            window = np.s_[top:bottom, left:right]
            # A slanted heading's box may hold small print, which must not grow as much.
            own = spans.boxed(chars - (left, top) * 2, mask[window].shape)
            grown[window] |= dilate(mask[window] & beside(mask, own), reach)
        return grown
