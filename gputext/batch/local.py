"""Items to results on this machine: threads open and decode ahead while the backend works."""

import math
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Executor
from typing import Any, NamedTuple, TypeAlias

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
_PAGES_A_TASK = 8
_OPEN_FILES = 512  # the usual limit is 1024
_LEAST_PIXELS = 4096  # what a page counts for, however small


class _Job(NamedTuple):
    source: Any
    document: Document
    page: int  # an index
    last: bool


_Task: TypeAlias = list[_Job | Result]  # a failure keeps its turn among the jobs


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
                    room = pipeline.batch_pixels(self._backend)
                    if self._backend.xp is np:
                        tasks = _tasks(jobs, room // 2, workers)  # so that the last page fits too
                        yield from self._map(
                            self._do, tasks, pool, 2 * workers, workers * _PIXELS_A_THREAD
                        )
                    else:
                        singly = ([job] for job in jobs)
                        loaded = self._map(self._load_all, singly, pool, _OPEN_FILES, room)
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
        self, work: Any, tasks: Iterable[_Task], pool: Executor, count: int, pixels: int
    ) -> Iterator[Any]:
        def start(task: _Task) -> tuple[Any, int]:
            # A device array is worked on in the caller's thread, whose stream it belongs to.
            future = now(work, task) if any(map(_on_device, task)) else pool.submit(work, task)
            jobs = [job for job in task if isinstance(job, _Job)]
            ending = [job.document for job in jobs if job.last and job.document.paged]
            return (future, ending), sum(map(_pixels, task))

        for future, finished in ahead(map(start, tasks), count, pixels):
            outcomes = future.result()
            for document in finished:
                self._close(document)
            yield from outcomes

    def _load_all(self, task: _Task) -> list[Page | Result]:
        return [
            job if isinstance(job, Result) else self._load(job) for job in task if not self._stopped
        ]

    def _load(self, job: _Job) -> Page | Result:
        try:
            return pages.load(job.document, job.page, job.source, self._settings)
        except Exception as error:
            return failure(error, job.source, *job.document.numbering(job.page))
        finally:
            if not job.document.paged:
                self._close(job.document)

    def _do(self, task: _Task) -> list[Result]:
        loaded = self._load_all(task)
        return [] if self._stopped else self._examine(loaded)

    def _examine(self, batch: list[Page | Result]) -> list[Result]:
        good = [page for page in batch if isinstance(page, Page)]
        try:
            found = iter(pages.examine(good, self._settings, self._backend))
            return [next(found) if isinstance(page, Page) else page for page in batch]
        except Exception as error:
            short = isinstance(error, MemoryError)
            if not short and self._backend.xp is not np:  # the device's fault, not a file's
                raise
            if len(batch) == 1:
                page = good[0]
                cause = MemoryError(f"{page.source}: {error}: pass max_side") if short else error
                return [failure(cause, page.source, page.number, page.of)]
        return [result for page in batch for result in self._examine([page])]

    def _close(self, document: Document) -> None:
        self._open.discard(document)
        document.close()


def _pixels(job: _Job | Result) -> int:
    return 0 if isinstance(job, Result) else math.prod(job.document.sizes[job.page])


def _on_device(job: _Job | Result) -> bool:
    document = job.document if isinstance(job, _Job) else None
    return isinstance(document, Raster) and not isinstance(document.array, np.ndarray)


def _tasks(jobs: Iterable[_Job | Result], room: int, workers: int) -> Iterator[_Task]:
    """Gather pages for a thread, since the part of a call that holds the GIL is the same for many.

    The first tasks are short, so that a few images are still shared out and come back soon.
    """
    most = max(min(_PAGES_A_TASK, _OPEN_FILES // (2 * workers)), 1)
    task: _Task = []
    started = 0
    try:
        for job in jobs:
            if task and _on_device(job):
                yield task
                task = []
            task.append(job)
            length = min(1 + started // workers * 3, most)
            if len(task) >= length or sum(map(_pixels, task)) >= room or _on_device(job):
                yield task
                task, started = [], started + 1
    except Exception:  # what came before a broken source is still good
        yield task
        raise
    yield task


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
