"""Lines cut out as an engine reads them best, and what it reads in them."""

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
from gputext.results.result import Result
from gputext.tables import Array, on_host

Map: TypeAlias = Callable[..., Iterable[Any]]  # `map`, or that of a pool of threads

_MARGIN = 0.25  # of a line's height
_LONGEST = 100  # heights. An engine's memory grows with the square of a crop's length
_CROPS_A_CALL = 128


def read_lines(
    found: Sequence[Contents], images: Sequence[Array], engine: Engine, spread: Map = map
) -> None:
    """Give each image's lines their text and confidence."""
    crops = [crop for each in zip(found, images, strict=True) for crop in _crops(*each, engine)]
    readings = iter(read_crops(crops, engine, spread))
    for contents in found:
        own = list(islice(readings, len(contents.lines)))
        confidence = np.array([confidence for _, confidence in own], np.float32)
        contents.lines = changed(contents.lines, confidence=confidence)
        contents.lines = replace(contents.lines, text=[text for text, _ in own])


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
