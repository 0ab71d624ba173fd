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


class Page(NamedTuple):
    source: Any
    number: int | None
    of: int | None
    shape: tuple[int, int]  # of the input; `pixels` may have been resized
    dpi: tuple[float, float] | None
    pixels: Array


def load(document: Document, index: int, source: Any, settings: Settings) -> Page:
    number, of = document.numbering(index)
    with naming(source, number):
        pixels, dpi, shape = read_page(document, index, settings.max_pixels, settings.max_side)
    shape = shape or pixels.shape[:2]
    if dpi:
        pixels = resampling.squared(pixels, dpi, settings.max_pixels)
    if settings.max_side:
        with device_of(pixels):
            pixels = resampling.shrink(pixels, settings.max_side)
    return Page(source, number, of, shape, dpi, pixels)


def examine(
    pages: Sequence[Page], settings: Settings, backend: Backend, spread: Map = map
) -> list[Result]:
    """Find the text of pages whose pixels lie in one place. `spread` shares out its reading."""
    engine, images = settings.engine, [page.pixels for page in pages]
    keep = {*settings.keep, "ink"} if engine and engine.takes_ink else settings.keep
    request = Request(settings.mode, settings.order, keep, settings.explain)
    found = list(map(_contents, pages, pipeline.find(images, settings.method, backend, request)))
    if engine:
        read_lines(found, images, engine, spread)
    results = []
    for page, contents in zip(pages, found, strict=True):
        contents.ink = contents.ink if "ink" in settings.keep else None
        contents = rescaling.rescaled(contents, page.shape)
        results.append(Result(contents, page.source, page.number, page.of, page.dpi, backend.name))
    return results


def _contents(page: Page, found: pipeline.Detection) -> Contents:
    lines, words, chars = (Boxes(*level) for level in (found.lines, found.words, found.chars))
    rasters = found.mask, found.ink, found.explanation
    shape = page.pixels.shape[:2]
    return Contents(shape, lines, words, chars, *rasters, Boxes(*found.blocks), *found.page)
