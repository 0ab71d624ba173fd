"""Lines cut out as an engine reads them best, and what it reads in them."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from statistics import fmean
from typing import Any, TypeAlias

import numpy as np

from gputext.ocr.engines import Engine, Reading
from gputext.results import turning
from gputext.results.boxes import changed
from gputext.results.contents import Contents
from gputext.results.geometry import grouped
from gputext.results.result import Result
from gputext.tables import Array, on_host

Map: TypeAlias = Callable[..., Iterable[Any]]  # `map`, or that of a pool of threads

_MARGIN = 0.25  # of a line's height
_LONGEST = 100  # heights. An engine's memory grows with the square of a crop's length
_CROPS_A_CALL = 128
_GLYPH = 1 / 3  # of a line's height: the size of a whole letter
_MISSING = 2  # glyphs, by which a reading must fall short to be doubted


def read_lines(
    found: Sequence[Contents], images: Sequence[Array], engine: Engine, spread: Map = map
) -> None:
    """Give each image's lines their text and confidence."""
    crops = [crop for each in zip(found, images, strict=True) for crop in _crops(*each, engine)]
    readings = iter(read_crops(crops, engine, spread))
    for contents in found:
        own = list(islice(readings, len(contents.lines)))
        texts, confidence = [text for text, _ in own], np.array([sure for _, sure in own])
        if engine.drops_letters:
            confidence *= [*map(_share_read, texts, _glyph_counts(contents))]
        lines = changed(contents.lines, confidence=confidence.round(4).astype(np.float32))
        contents.lines = replace(lines, text=texts)


def read_crops(crops: list[Array], engine: Engine, spread: Map = map) -> list[Reading]:
    """A crop that cannot be read has no text, and a confidence of 0."""
    # Tesseract would make up letters for a piece that is blank.
    pieces_of_crops = [[piece for piece in _pieces(crop) if np.ptp(piece)] for crop in crops]
    pieces = [piece for own in pieces_of_crops for piece in own]
    calls = [pieces[at : at + _CROPS_A_CALL] for at in range(0, len(pieces), _CROPS_A_CALL)]
    read = (reading for readings in spread(engine.read, calls) for reading in readings)
    readings = []
    for own in pieces_of_crops:
        parts = list(islice(read, len(own)))
        text = " ".join(part for part, _ in parts if part)
        readings.append((text, round(fmean(sure for _, sure in parts), 4) if text else 0.0))
    return readings


def margin_of(height: float) -> int:
    return max(round(height * _MARGIN), 1)


def _glyph_counts(contents: Contents) -> Iterator[int]:
    """Each line's characters, less small marks. 0 if most are slivers, as in broken print."""
    sizes, heights = on_host(contents.chars.band)[:, 2:4], on_host(contents.lines.band)[:, 3]
    for rows, height in zip(grouped(contents.rows_in("lines"), len(heights)), heights, strict=True):
        wide, tall = (sizes[rows] > _GLYPH * height).sum(axis=0)
        yield tall if 2 * wide > len(rows) else 0


def _share_read(text: str, glyphs: int) -> float:
    """The share of a line's glyphs that its text accounts for, or 1 if it is nearly all."""
    # A Chinese character often lies in two parts, side by side.
    read = sum(1 + (unicodedata.east_asian_width(sign) in "WF") for sign in "".join(text.split()))
    return read / glyphs if glyphs - read >= _MISSING else 1


def _crops(contents: Contents, image: Array, engine: Engine) -> Iterator[Array]:
    """A column is laid on its side with its top to the left, as the engines have learned them."""
    if not len(lines := contents.lines.to_numpy()):
        return
    margins = [margin_of(height) for height in lines.band[:, 3].tolist()]
    if engine.takes_ink:
        inks = zip(Result(contents).crops(), margins, strict=True)
        crops = [np.pad(on_host(ink), margin, constant_values=255) for ink, margin in inks]
    else:
        image, each = on_host(image), zip(lines, margins, strict=True)
        crops = [next(turning.image_crops(image, line, margin)) for line, margin in each]
    yield from map(np.rot90, crops, lines.standing.astype(int))


def _pieces(crop: Array) -> Iterator[Array]:
    """A very long line is cut where it is blankest, which is at a space."""
    height = len(crop)
    while crop.shape[1] > (longest := _LONGEST * height):
        columns = np.atleast_3d(crop[:, longest // 2 : longest]).std(axis=0).sum(axis=1)
        space = height // 3 + 1
        cut = longest // 2 + np.convolve(columns, np.ones(space), "valid").argmin() + space // 2
        yield crop[:, :cut]
        crop = crop[:, cut:]
    yield crop
