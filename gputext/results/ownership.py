"""Which character each pixel of ink belongs to, worked out on the host from the boxes."""

import numpy as np

from gputext.results.boxes import bands_of
from gputext.results.contents import Contents
from gputext.results.geometry import extent, runs
from gputext.tables import Array, on_host

_FRINGE = 2  # how far anti-aliasing reaches past a box, in the pixels that the method worked on


def owners(contents: Contents) -> tuple[Array, Array]:
    """The flat index of each pixel of the mask or the ink, and its row in `chars`, or -1.

    A pixel is claimed by the characters whose bands are nearest. Where they overlap, it goes to
    the one whose undisputed ink it is joined to, and else to the smallest. A pixel that is near
    no box goes with the ink that it is joined to.
    """
    marked = np.zeros(contents.shape, bool)
    for name in contents.kept():
        raster = on_host(contents.dense(name))
        marked |= raster if name == "mask" else raster < 255
    pixels, width = np.flatnonzero(marked), contents.shape[1]
    claimed, char = _claims(contents, pixels)

    # With a frame around the image, every pixel has eight neighbours.
    owner = np.full((contents.shape[0] + 2) * (width + 2), -1, np.int32)
    framed = pixels + 2 * (pixels // width) + width + 3
    around = (np.arange(-1, 2)[:, None] * (width + 2) + np.arange(-1, 2)).ravel()
    at, won = framed[claimed], np.bincount(claimed)[claimed] == 1
    while won.any():
        owner[at[won]] = char[won]
        disputed = owner[at] < 0
        at, char = at[disputed], char[disputed]
        won = (owner[at[:, None] + around] == char[:, None]).any(axis=1)
    bands = bands_of(contents.chars)
    largest_first = np.argsort(-(bands.length * bands.height)[char], kind="stable")
    owner[at[largest_first]] = char[largest_first]
    stray = framed[owner[framed] < 0]
    while ((joined := owner[stray[:, None] + around].max(axis=1)) >= 0).any():
        owner[stray] = joined
        stray = stray[joined < 0]
    return pixels, owner[framed]


def _claims(contents: Contents, pixels: Array) -> tuple[Array, Array]:
    """Pairs of a row of the sorted `pixels` and a character whose band is as near as any."""
    height, width = contents.shape
    coarsest = min(getattr(contents, name).shape[1] for name in contents.kept())
    reach = _FRINGE * -(-width // coarsest)
    boxes = on_host(contents.chars.xyxy).astype(int) + np.array([-1, -1, 1, 1]) * reach
    x0, y0, x1, y1 = boxes.clip(0, (width, height) * 2).T
    char, row = runs(y1 - y0)
    first, end = (pixels.searchsorted((y0[char] + row) * width + x[char]) for x in (x0, x1))
    span, number = runs(end - first)
    claimed, char = first[span] + number, char[span]

    rival = np.flatnonzero(np.bincount(claimed)[claimed] > 1)
    bands = bands_of(contents.chars).take(char[rival])
    y, x = divmod(pixels[claimed[rival]], width)
    u, v = bands.locate(x + 0.5, y + 0.5)
    outside = np.maximum(abs(u) - bands.length / 2, abs(v) - bands.height / 2).clip(0)
    nearest, _ = extent(outside, claimed[rival], len(pixels))
    beaten = rival[outside > nearest[claimed[rival]] + 0.25]
    return np.delete(claimed, beaten), np.delete(char, beaten)
