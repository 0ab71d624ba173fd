"""Items to results on this machine: threads open and decode ahead while the backend works."""

import math
import os
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor
from functools import partial
from itertools import repeat
from typing import Any, NamedTuple, TypeAlias, TypeVar, cast

import numpy as np

from gputext.backends.protocol import Backend, DeviceBackend
from gputext.batch.ahead import ahead, now, threads
from gputext.batch.items import Item, failure, is_path, unpacked
from gputext.detection import pages, pipeline
from gputext.detection.pages import LoadedPage
from gputext.detection.settings import Settings
from gputext.errors import ReadError
from gputext.images.document import Document
from gputext.images.reading import Raster, naming, open_document
from gputext.results.result import Result
from gputext.sources.broken import until_broken

_OPENERS = 4  # reading headers mostly waits for the disk or the network
_PIXELS_A_THREAD = 32_000_000
_PAGES_A_TASK = 16
_TASKS_BEFORE = 4  # a task is at most this fraction of what each thread has had
_MOST_PAGES = 512
_TASK_SECONDS, _BATCH_SECONDS = 0.1, 2  # for which a slow source may keep pages waiting for more


class _Job(NamedTuple):
    source: Any
    document: Document
    page: int  # an index
    last: bool


_Task: TypeAlias = list[_Job | Result]  # a failure keeps its turn among the jobs
T = TypeVar("T", bound=_Job | LoadedPage | Result)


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
        self._busy: set[int] = set()  # the tasks that threads are working on
        self._stopped = False

    def run(self, items: Iterable[Item], workers: int) -> Generator[Result, None, None]:
        try:
            with threads(_OPENERS) as openers, threads(workers) as pool:
                try:
                    jobs = self._jobs(items, openers)
                    if self._backend.xp is np:
                        yield from self._on_cpu(jobs, pool, workers)
                    else:
                        yield from self._on_gpu(jobs, pool, workers)
                finally:
                    self._stopped = True
        finally:
            for document in self._open:
                document.close()

    def _on_cpu(
        self, jobs: Iterable[_Job | Result], pool: Executor, workers: int
    ) -> Iterator[Result]:
        """A thread takes several pages, since a call holds the GIL little longer for many."""
        count = min(2 * workers, _most_pages())
        most = min(_PAGES_A_TASK, _most_pages() // count)
        room = pipeline.batch_pixels(self._backend) // 2  # so that the last page fits too
        tasks = _gather(jobs, room, _TASK_SECONDS, _task_lengths(workers, most))
        return self._map(partial(self._do, workers), tasks, pool, count, workers * _PIXELS_A_THREAD)

    def _on_gpu(
        self, jobs: Iterable[_Job | Result], pool: Executor, workers: int
    ) -> Iterator[Result]:
        room = pipeline.batch_pixels(self._backend)
        loaded = self._map(self._load_pinned, ([job] for job in jobs), pool, _most_pages(), room)
        for batch in _gather(loaded, room, _BATCH_SECONDS, repeat(math.inf)):
            yield from self._examine(batch, workers)
            batch.clear()

    def _jobs(self, items: Iterable[Item], openers: Executor) -> Iterator[_Job | Result]:
        # What is already in memory has weight, so that none of it waits here uncounted.
        opening = (
            (openers.submit(self._split, item), 0)
            if is_path(item.image)
            else (now(self._split, item), 1)
            for item in unpacked(items)
        )
        for opened in ahead(opening, 2 * _OPENERS, 1):
            yield from opened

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
        self,
        work: Callable[[_Task], list[T]],
        tasks: Iterable[_Task],
        pool: Executor,
        count: int,
        pixels: int,
    ) -> Iterator[T]:
        def do(task: _Task) -> tuple[list[T], list[Document]]:
            ending = [job.document for job in task if isinstance(job, _Job) and job.last]
            return work(task), [document for document in ending if document.paged]

        # A device array is worked on in the caller's thread, whose stream it belongs to.
        started = (
            (
                pool.submit(do, task) if _device(task[0]) is None else now(do, task),
                sum(map(_pixels, task)),
            )
            for task in tasks
        )
        for outcomes, finished in ahead(started, count, pixels):
            for document in finished:
                self._close(document)
            yield from outcomes

    def _load_all(self, task: _Task) -> list[LoadedPage | Result]:
        return [
            job if isinstance(job, Result) else self._load(job) for job in task if not self._stopped
        ]

    def _load_pinned(self, task: _Task) -> list[LoadedPage | Result]:
        """So that the GPU does not wait while one thread copies a whole batch."""
        pin = cast(DeviceBackend, self._backend).pin
        return [
            page._replace(pixels=pin(page.pixels)) if isinstance(page, LoadedPage) else page
            for page in self._load_all(task)
        ]

    def _load(self, job: _Job) -> LoadedPage | Result:
        try:
            return pages.load(job.document, job.page, job.source, self._settings)
        except Exception as error:
            return failure(error, job.source, *job.document.numbering(job.page))
        finally:
            if not job.document.paged:
                self._close(job.document)

    def _do(self, workers: int, task: _Task) -> list[Result]:
        """Where there are fewer tasks than workers, those that are idle help with the reading."""
        self._busy.add(id(task))
        try:
            loaded = self._load_all(task)
            return [] if self._stopped else self._examine(loaded, workers // len(self._busy) or 1)
        finally:
            self._busy.discard(id(task))

    def _examine(self, batch: list[LoadedPage | Result], threads: int = 1) -> list[Result]:
        good = [page for page in batch if isinstance(page, LoadedPage)]
        try:
            found = iter(pages.examine(good, self._settings, self._backend, threads))
            return [next(found) if isinstance(page, LoadedPage) else page for page in batch]
        except Exception as error:
            short, unread = isinstance(error, MemoryError), isinstance(error, ReadError)
            if not (short or unread or self._backend.xp is np):  # the device's fault, not a file's
                raise
            if len(batch) == 1:
                page = good[0]
                cause = MemoryError(f"{page.source}: {error}: pass max_side") if short else error
                cause = ReadError(f"{page.source}: {error}") if unread else cause
                return [failure(cause, page.source, page.number, page.of)]
        return [result for page in batch for result in self._examine([page])]

    def _close(self, document: Document) -> None:
        self._open.discard(document)
        document.close()


def _task_lengths(workers: int, most: int) -> Iterator[int]:
    """They grow slowly, so that wherever the input ends, no thread has much left to do alone."""
    given = 0
    while True:
        length = min(given // (_TASKS_BEFORE * workers) + 1, most)
        yield length
        given += length


def _most_pages() -> int:
    """How many may be in hand, each with its file open. macOS allows a process 256 files."""
    files = os.sysconf("SC_OPEN_MAX") if hasattr(os, "sysconf") else -1
    return min(_MOST_PAGES, files // 2) if files > 0 else _MOST_PAGES


def _pixels(page: _Job | LoadedPage | Result) -> int:
    if isinstance(page, _Job):
        return math.prod(page.document.sizes[page.page])
    return math.prod(page.pixels.shape[:2]) if isinstance(page, LoadedPage) else 0


def _device(page: _Job | LoadedPage | Result) -> int | None:
    """The GPU on which the pixels lie, if any."""
    if isinstance(page, _Job) and isinstance(page.document, Raster):
        return getattr(page.document.array.device, "id", None)
    return getattr(page.pixels.device, "id", None) if isinstance(page, LoadedPage) else None


def _gather(
    waiting: Iterable[T], room: int, seconds: float, lengths: Iterator[float]
) -> Iterator[list[T]]:
    """Runs of pages that lie in one place, each ended by `room` pixels, its length or the time."""
    run: list[T] = []
    pixels, length, due = 0, next(lengths), time.monotonic() + seconds
    with until_broken(waiting) as arriving:
        for page in arriving:
            if run and _device(page) != _device(run[0]):
                yield run
                run, pixels = [], 0
            run.append(page)
            pixels += _pixels(page) + pipeline.IMAGE_OVERHEAD
            if pixels >= room or len(run) >= length or time.monotonic() > due:
                yield run
                run, pixels, length, due = [], 0, next(lengths), time.monotonic() + seconds
        if run:
            yield run
