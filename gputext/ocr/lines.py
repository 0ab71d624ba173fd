"""Lines cut out as an engine reads them best, and what it reads in them and in their words."""

import math
import unicodedata
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice

import numpy as np

from gputext.ocr.engines import Engine
from gputext.ocr.readings import Crop, Reading, joined
from gputext.ocr.words import share_out
from gputext.results import turning
from gputext.results.boxes import Boxes, bands_of, changed
from gputext.results.contents import Contents
from gputext.results.geometry import grouped
from gputext.results.result import Result
from gputext.tables import Array, on_host

_MARGIN = 0.25  # of a line's height
_LONGEST = 100  # heights. An engine's memory grows with the square of a crop's length
_GLYPH = 1 / 3  # of a line's height: the size of a whole letter
_MISSING = 2  # glyphs, by which a reading must fall short to be doubted


def read_lines(
    found: Sequence[Contents], images: Sequence[Array], engine: Engine, threads: int = 1
) -> None:
    """Give each image's lines and words their text and confidence."""
    pages = [list(_crops(*each, engine)) for each in zip(found, images, strict=True)]
    readings = iter(read_crops([crop for crops in pages for crop in crops], engine, threads))
    for contents, crops in zip(found, pages, strict=True):
        lines: list[tuple[str, float]] = []
        words: list[tuple[str, float]] = []
        for crop, glyphs, reading in zip(crops, _glyph_counts(contents), readings, strict=False):
            share = _share_read(reading.text, glyphs) if engine.drops_letters else 1
            lines.append((reading.text, reading.confidence * share))
            words += [(text, sure * share) for text, sure in share_out(reading, crop.words)]
        contents.lines = _with_text(contents.lines, lines)
        contents.words = _with_text(contents.words, words)


def read_crops(crops: list[Crop], engine: Engine, threads: int = 1) -> list[Reading]:
    """A crop that cannot be read has no text, and a confidence of 0."""
    # Tesseract would make up letters for a piece that is blank.
    cut = [{at: piece for at, piece in _pieces(crop) if np.ptp(piece.pixels)} for crop in crops]
    read = iter(_read_all([piece for own in cut for piece in own.values()], engine, threads))
    return [joined(list(map(Reading.placed, islice(read, len(own)), own))) for own in cut]


def margin_of(height: float) -> int:
    return max(round(height * _MARGIN), 1)


def _read_all(crops: list[Crop], engine: Engine, threads: int) -> list[Reading]:
    size = int(np.clip(math.ceil(len(crops) / threads), *engine.crops_a_call))
    calls = [crops[at : at + size] for at in range(0, len(crops), size)]
    with ThreadPoolExecutor(threads, "gputext") as pool:
        spread = pool.map if engine.runs_in_parallel and min(threads, len(calls)) > 1 else map
        return [reading for readings in spread(engine.read, calls) for reading in readings]


def _with_text(boxes: Boxes, read: list[tuple[str, float]]) -> Boxes:
    confidence = np.array([sure for _, sure in read], float).round(4).astype(np.float32)
    return replace(changed(boxes, confidence=confidence), text=[text for text, _ in read])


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


def _crops(contents: Contents, image: Array, engine: Engine) -> Iterator[Crop]:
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
    laid = map(np.rot90, crops, lines.standing.astype(int))
    for pixels, words in zip(laid, _words_along_lines(contents), strict=True):
        middle = pixels.shape[1] / 2
        if engine.takes_ink and len(words):  # its crop may hold the ink alone, and not all the line
            middle = (pixels < 255).any(axis=0).argmax() - words[:, 0].min()
        yield Crop(pixels, words + np.array([middle, middle, 0]))


def _words_along_lines(contents: Contents) -> list[Array]:
    """Each line's `Crop.words`, measured from its middle."""
    words, line = bands_of(contents.words), on_host(contents.words.parent)
    along, _ = bands_of(contents.lines).take(line).locate(words.x, words.y)
    glyphs = np.bincount(on_host(contents.chars.parent), minlength=len(line))
    table = np.column_stack([along - words.length / 2, along + words.length / 2, glyphs])
    return [table[rows] for rows in grouped(line, len(contents.lines))]


def _pieces(crop: Crop) -> Iterator[tuple[int, Crop]]:
    """Each piece's left, and the piece. A very long line is cut where it is blankest: at spaces."""
    (height, width), left = crop.pixels.shape[:2], 0
    while width - left > (longest := _LONGEST * height):
        start, space = left + longest // 2, height // 3 + 1
        columns = np.atleast_3d(crop.pixels[:, start : left + longest]).std(axis=0).sum(axis=1)
        cut = start + int(np.convolve(columns, np.ones(space), "valid").argmin()) + space // 2
        yield left, crop.columns(left, cut)
        left = cut
    yield left, crop.columns(left, width)
