"""One page's way from its document to its result, for one image and for streams alike."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gputext.backends import Backend
from gputext.detection import pipeline
from gputext.detection.settings import Settings
from gputext.found import Request
from gputext.images import resampling
from gputext.images.document import Document
from gputext.images.reading import naming, read_page
from gputext.layout.bands import Band
from gputext.ocr.detectors import GivenLines, is_detector, polygons_from
from gputext.ocr.lines import read_lines
from gputext.results import rescaling
from gputext.results.boxes import Boxes, LazyBoxes
from gputext.results.contents import Contents
from gputext.results.polygons import band_around, checked_polygons
from gputext.results.result import Result
from gputext.support.devices import device_of
from gputext.tables import Array


class LoadedPage(NamedTuple):
    source: Any
    number: int | None
    of: int | None
    shape: tuple[int, int]  # of the input; `pixels` may have been resized
    dpi: tuple[float, float] | None
    pixels: Array
    lines: Array | None = None  # a table of `Band` in `pixels`, if the lines are given


def load(document: Document, index: int, source: Any, settings: Settings) -> LoadedPage:
    """Decode a page of a document, and resize it as the settings ask."""
    number, of = document.numbering(index)
    enough = settings.side_to_decode(*document.sizes[index])
    with naming(source, number):
        pixels, dpi, shape = read_page(document, index, settings.max_pixels, enough)
    shape = shape or pixels.shape[:2]
    if dpi:
        pixels = resampling.squared(pixels, dpi, settings.max_pixels)
    if settings.max_side:
        with device_of(pixels):
            pixels = resampling.shrink(pixels, settings.max_side)
    lines = None if settings.lines is None else _given_bands(settings.lines, pixels, shape)
    return LoadedPage(source, number, of, shape, dpi, pixels, lines)


def _given_bands(lines: GivenLines, pixels: Array, shape: tuple[int, int]) -> Array:
    """Polygons are in the input's coordinates, and a detector's in those of what it was shown."""
    if is_detector(lines):
        lines, shape = polygons_from(lines, pixels), pixels.shape[:2]
    scale = np.divide(pixels.shape[1::-1], shape[::-1])
    bands = [band_around(each * scale).table() for each in checked_polygons(lines, shape[::-1])]
    return np.vstack([np.empty((0, len(Band)), np.int64), *bands])


def examine(
    pages: Sequence[LoadedPage], settings: Settings, backend: Backend, threads: int = 1
) -> list[Result]:
    """Find the text of pages whose pixels lie in one place. `threads` share its reading."""
    engine, images = settings.engine, [page.pixels for page in pages]
    kept = settings.keep or ()
    keep = {*kept, "ink"} if engine and engine.takes_ink else kept
    lines = None if settings.lines is None else [page.lines for page in pages]
    request = Request(settings.mode, settings.order, keep, settings.explain, settings.quick, lines)
    detections = pipeline.find(images, settings.method, backend, request)
    found = [_contents(*each, settings.quick) for each in zip(pages, detections, strict=True)]
    if engine:
        read_lines(found, images, engine, threads)
    results = []
    for page, contents in zip(pages, found, strict=True):
        contents.ink = contents.ink if "ink" in kept else None
        contents = rescaling.rescaled(contents, page.shape)
        results.append(Result(contents, page.source, page.number, page.of, page.dpi, backend.name))
    return results


def _contents(page: LoadedPage, found: pipeline.Detection, quick: bool) -> Contents:
    blocks, lines, words, chars = (
        Boxes(*level) if isinstance(level, tuple) else LazyBoxes.of(level)
        for level in (found.blocks, found.lines, found.words, found.chars)
    )
    rasters = found.mask, found.ink, found.explanation
    shape, (rotation, score) = page.pixels.shape[:2], found.page
    return Contents(shape, lines, words, chars, *rasters, blocks, rotation, score, quick)
