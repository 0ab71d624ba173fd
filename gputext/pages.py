"""One page's way from its document to its result, for one image and for streams alike."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gputext import pipeline, resampling
from gputext.backends import Backend
from gputext.boxes import Boxes
from gputext.found import Explanation
from gputext.io.arrays import device_of
from gputext.io.document import Document
from gputext.io.reading import naming, read_page
from gputext.result import Contents, Result
from gputext.settings import Settings
from gputext.tables import Array, namespace


class Page(NamedTuple):
    source: Any
    number: int | None
    of: int | None
    shape: tuple[int, int]  # of the input; `pixels` may be smaller
    dpi: tuple[float, float] | None
    pixels: Array


def load(document: Document, index: int, source: Any, settings: Settings) -> Page:
    number, of = document.numbering(index)
    with naming(source, number):
        pixels, dpi = read_page(document, index, settings.max_pixels)
    shape = pixels.shape[:2]
    if settings.max_side:
        with device_of(pixels):
            pixels = resampling.shrink(pixels, settings.max_side)
    return Page(source, number, of, shape, dpi, pixels)


def examine(pages: Sequence[Page], settings: Settings, backend: Backend) -> list[Result]:
    """Find the text of pages whose pixels lie in one place."""
    detections = pipeline.find(
        [page.pixels for page in pages],
        method=settings.method,
        mode=settings.mode,
        backend=backend,
        keep=settings.keep,
        explain=settings.explain,
    )
    return [
        Result(_contents(page, found), page.source, page.number, page.of, page.dpi, backend.name)
        for page, found in zip(pages, detections, strict=True)
    ]


def _contents(page: Page, found: pipeline.Detection) -> Contents:
    levels = [found.lines, found.words, found.chars]
    explanation = found.explanation
    if page.pixels.shape[:2] != page.shape:
        with device_of(page.pixels):
            levels = [(_enlarged(level[0], page), *level[1:]) for level in levels]
        explanation = explanation and _enlarged_explanation(explanation, page)
    lines, words, chars = (Boxes(*level) for level in levels)
    return Contents(page.shape, lines, words, chars, found.mask, found.ink, explanation)


def _enlarged(xyxy: Array, page: Page) -> Array:
    enlarged = namespace(xyxy).empty_like(xyxy)
    for column, axis in enumerate((1, 0)):
        enlarged[:, column::2] = resampling.enlarge_edges(
            xyxy[:, column::2], page.pixels.shape[axis], page.shape[axis]
        )
    return enlarged


def _enlarged_explanation(explanation: Explanation, page: Page) -> Explanation:
    edges = ("x0", "y0", "x1", "y1")
    xyxy = _enlarged(np.stack([explanation.regions[edge] for edge in edges], axis=1), page)
    factor = max(page.shape) / max(page.pixels.shape[:2])
    return explanation._replace(
        regions=explanation.regions | dict(zip(edges, xyxy.T.copy(), strict=True)),
        stages=tuple(stage._replace(scale=stage.scale * factor) for stage in explanation.stages),
    )
