"""One page's way from its document to its result, for one image and for streams alike."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gputext import pipeline
from gputext.backends import Backend
from gputext.devices import device_of
from gputext.found import Request
from gputext.images import resampling
from gputext.images.document import Document
from gputext.images.reading import naming, read_page
from gputext.ocr.lines import Map, read_lines
from gputext.results import rescaling
from gputext.results.boxes import Boxes
from gputext.results.contents import Contents
from gputext.results.result import Result
from gputext.settings import Settings
from gputext.tables import Array


class LoadedPage(NamedTuple):
    source: Any
    number: int | None
    of: int | None
    shape: tuple[int, int]  # of the input; `pixels` may have been resized
    dpi: tuple[float, float] | None
    pixels: Array


def load(document: Document, index: int, source: Any, settings: Settings) -> LoadedPage:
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
    return LoadedPage(source, number, of, shape, dpi, pixels)


def examine(
    pages: Sequence[LoadedPage], settings: Settings, backend: Backend, spread: Map = map
) -> list[Result]:
    """Find the text of pages whose pixels lie in one place. `spread` shares out its reading."""
    engine, images = settings.engine, [page.pixels for page in pages]
    kept = settings.keep or ()
    keep = {*kept, "ink"} if engine and engine.takes_ink else kept
    request = Request(settings.mode, settings.order, keep, settings.explain, settings.quick)
    detections = pipeline.find(images, settings.method, backend, request)
    found = [_contents(*each, settings.quick) for each in zip(pages, detections, strict=True)]
    if engine:
        read_lines(found, images, engine, spread)
    results = []
    for page, contents in zip(pages, found, strict=True):
        contents.ink = contents.ink if "ink" in kept else None
        contents = rescaling.rescaled(contents, page.shape)
        results.append(Result(contents, page.source, page.number, page.of, page.dpi, backend.name))
    return results


def _contents(page: LoadedPage, found: pipeline.Detection, quick: bool) -> Contents:
    lines, words, chars = (Boxes(*level) for level in (found.lines, found.words, found.chars))
    rasters = found.mask, found.ink, found.explanation
    shape, blocks, (rotation, score) = page.pixels.shape[:2], Boxes(*found.blocks), found.page
    return Contents(shape, lines, words, chars, *rasters, blocks, rotation, score, quick)
