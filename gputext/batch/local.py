"""Items to results on this machine: threads open and decode ahead while the backend works."""

from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Executor
from typing import Any, NamedTuple

import numpy as np

from gputext import pages, pipeline
from gputext.backends import Backend
from gputext.batch.ahead import ahead, now, threads
from gputext.batch.items import Item, failure, is_path
from gputext.io.document import Document
from gputext.io.reading import Raster, naming, open_document
from gputext.pages import Page
from gputext.result import Result
from gputext.settings import Settings

_OPENERS = 4  # reading headers mostly waits for the disk or the network
_PIXELS_A_THREAD = 32_000_000
_PAGES_A_THREAD = 8
_OPEN_FILES = 512  # the usual limit is 1024
_LEAST_PIXELS = 4096  # what a page counts for, however small


class _Job(NamedTuple):
    source: Any
    document: Document
    page: int  # an index
    last: bool


def stream(
    items: Iterable[Item], settings: Settings, backend: Backend, workers: int
) -> Generator[Result, None, None]:
    """A result for each page, in order."""
    return _Stream(settings, backend).run(items, workers)


class _Stream:
    def __init__(self, settings: Settings, backend: Backend) -> None:
        self._settings = settings
        self._backend = backend
        self._open: set[Document] = set()
        self._stopped = False

    def run(self, items: Iterable[Item], workers: int) -> Generator[Result, None, None]:
        try:
            with threads(_OPENERS) as openers, threads(workers) as pool:
                try:
                    jobs = self._jobs(items, openers)
                    if self._backend.xp is np:
                        count = min(workers * _PAGES_A_THREAD, _OPEN_FILES)
                        yield from self._map(
                            self._do, jobs, pool, count, workers * _PIXELS_A_THREAD
                        )
                    else:
                        room = pipeline.batch_pixels(self._backend)
                        loaded = self._map(self._load, jobs, pool, _OPEN_FILES, room)
                        for batch in _gather(loaded, room):
                            yield from self._examine(batch)
                            batch.clear()
                finally:
                    self._stopped = True
        finally:
            for document in self._open:
                document.close()

    def _jobs(self, items: Iterable[Item], openers: Executor) -> Iterator[_Job | Result]:
        # What is already in memory has weight, so that none of it waits here uncounted.
        opening = (
            (openers.submit(self._split, item), 0)
            if is_path(item.image)
            else (now(self._split, item), 1)
            for item in items
        )
        for opened in ahead(opening, 2 * _OPENERS, 1):
            yield from opened.result()

    def _split(self, item: Item) -> list[_Job | Result]:
        if isinstance(item.image, Exception):
            return [failure(item.image, item.source)]
        try:
            with naming(item.source):
                document = open_document(item.image, self._settings.dpi, self._settings.max_pixels)
        except Exception as error:
            return [failure(error, item.source)]
        wanted = [at for at in range(len(document.sizes)) if at + 1 not in item.skip]
        self._open.add(document)
        if not wanted:
            self._close(document)
        return [_Job(item.source, document, at, at == wanted[-1]) for at in wanted]

    def _map(
        self, work: Any, jobs: Iterable[_Job | Result], pool: Executor, count: int, pixels: int
    ) -> Iterator[Any]:
        def start(job: _Job | Result) -> tuple[Any, int]:
            if isinstance(job, Result):
                return (now(lambda: job), None), 0
            document = job.document
            # A device array is worked on in the caller's thread, whose stream it belongs to.
            here = isinstance(document, Raster) and not isinstance(document.array, np.ndarray)
            future = now(work, job) if here else pool.submit(work, job)
            width, height = document.sizes[job.page]
            return (future, document if job.last and document.paged else None), width * height

        for future, finished in ahead(map(start, jobs), count, pixels):
            outcome = future.result()
            if finished:
                self._close(finished)
            yield outcome

    def _load(self, job: _Job) -> Page | Result:
        try:
            return pages.load(job.document, job.page, job.source, self._settings)
        except Exception as error:
            return failure(error, job.source, *job.document.numbering(job.page))
        finally:
            if not job.document.paged:
                self._close(job.document)

    def _do(self, job: _Job) -> Page | Result:
        page = self._load(job)
        if isinstance(page, Result) or self._stopped:
            return page
        try:
            return pages.examine([page], self._settings, self._backend)[0]
        except Exception as error:
            return failure(error, page.source, page.number, page.of)

    def _examine(self, batch: list[Page | Result]) -> list[Result]:
        """On the GPU. Any error but lack of memory is the device's, not a file's, and is raised."""
        good = [page for page in batch if isinstance(page, Page)]
        try:
            found = iter(pages.examine(good, self._settings, self._backend))
            return [next(found) if isinstance(page, Page) else page for page in batch]
        except MemoryError as error:
            if len(batch) == 1:
                plain = MemoryError(f"{good[0].source}: {error}: pass max_side")
                return [failure(plain, good[0].source, good[0].number, good[0].of)]
        return [result for page in batch for result in self._examine([page])]

    def _close(self, document: Document) -> None:
        self._open.discard(document)
        document.close()


def _gather(loaded: Iterable[Page | Result], room: int) -> Iterator[list[Page | Result]]:
    """Batches of about `room` pixels that lie in one place. Failures keep their turn."""
    batch: list[Page | Result] = []
    pixels, place = 0, None
    try:
        for page in loaded:
            if isinstance(page, Page):
                here = getattr(page.pixels.device, "id", None)
                if batch and here != place:
                    yield batch
                    batch, pixels = [], 0
                place = here
                pixels += page.pixels.shape[0] * page.pixels.shape[1]
            batch.append(page)
            pixels += _LEAST_PIXELS
            if pixels >= room:
                yield batch
                batch, pixels = [], 0
    except Exception:  # what came before a broken source is still good
        yield batch
        raise
    yield batch
