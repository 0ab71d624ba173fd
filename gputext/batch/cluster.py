"""Items to results on a Dask cluster."""

import dataclasses
import os
import pickle
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from typing import Any

import numpy as np

from gputext import backends
from gputext.batch import local
from gputext.batch.items import Item, failure, is_path, unpacked
from gputext.batch.shards import Shard
from gputext.detection.settings import Settings
from gputext.errors import WorkerKilled
from gputext.images.document import Document
from gputext.remote.urls import absolute
from gputext.results.result import Result
from gputext.sources.broken import until_broken
from gputext.support.machine import cores, keep_freed_memory

# Chunks start small, so that a short run is shared out, and double until they fill a GPU.
_FIRST_CHUNK, _FULL_CHUNK = 16, 256
_CHUNK_WEIGHT = 64_000_000  # bytes or pixels that travel with a task
_TASKS_A_THREAD = 2
_DECODERS_A_GPU = 16

# Takes a task's results, and whether they are a shard's.
Sink = Callable[[Iterable[Result], bool], Any]


def stream(
    items: Iterable[Item],
    settings: Settings,
    client: Any,
    workers: int | None,
    sink: Sink | None = None,
) -> Generator[Any, None, None]:
    """A result for each page, in order.

    With a `sink`, a task's results go into it on their worker, and only what it gives comes back.
    Without one, shards are read here and sent in chunks, since a task's results come all at once.
    """
    from distributed import KilledWorker, wait

    flying: deque[tuple[Any, list[Item]]] = deque()

    def submit(chunk: list[Item]) -> Any:
        return client.submit(detect_chunk, _Parcel(chunk), settings, workers, sink, pure=False)

    def alone(item: Item) -> Iterator[Any]:
        try:
            yield from map(pickle.loads, submit([item]).result())
        except KilledWorker:
            if isinstance(item.image, Shard):  # read it here, to find the member that does it
                yield from stream([item], settings, client, workers)
            else:
                cause = "it killed each worker that took it: check the file, or add memory"
                yield failure(WorkerKilled(f"{item.source}: {cause}"), item.source)

    def land() -> Iterator[Any]:
        future, chunk = flying[0]
        try:
            yield from map(pickle.loads, future.result())
        except KilledWorker:
            # Dask blames every task that a dying worker held. Only one that runs alone is guilty.
            wait([other for other, _ in flying])
            for item in chunk:
                yield from alone(item)
        flying.popleft()

    def limit() -> int:
        return _TASKS_A_THREAD * max(1, sum(client.nthreads().values()))

    try:
        with until_broken(map(_portable, items if sink else unpacked(items))) as portable:
            for chunk in _chunks(portable, _sizes(limit)):
                flying.append((submit(chunk), chunk))
                while len(flying) >= limit():
                    yield from land()
            while flying:
                yield from land()
    except CancelledError as error:
        raise ConnectionError(f"the cluster dropped the run: {error}") from error
    finally:
        if flying and client.status == "running":
            client.cancel([future for future, _ in flying])


class _Parcel:
    """Keeps Dask from searching the items for tasks and keys."""

    def __init__(self, items: list[Item]) -> None:
        self.items = items


def detect_chunk(
    parcel: _Parcel, settings: Settings, workers: int | None, sink: Sink | None
) -> list[bytes]:
    """On a worker. Each result is pickled as it comes, which is what makes it small."""
    keep_freed_memory()
    backend = backends.choose(settings.backend)
    if settings.engine:
        settings.engine.check()
    # Dask gives a CPU worker a task for each core, and a GPU worker one task in all.
    workers = workers or (1 if backend.xp is np else min(cores(), _DECODERS_A_GPU))
    results = local.stream(parcel.items, settings, backend, workers)
    of_shard = isinstance(parcel.items[0].image, Shard)
    return list(map(pickle.dumps, [sink(results, of_shard)] if sink else results))


def _sizes(limit: Callable[[], int]) -> Iterator[int]:
    size = _FIRST_CHUNK
    while True:
        yield from [size] * limit()
        size = min(2 * size, _FULL_CHUNK)


def _chunks(items: Iterable[Item], sizes: Iterator[int]) -> Iterator[list[Item]]:
    """Each shard by itself, and other items together."""
    chunk: list[Item] = []
    size, weight = next(sizes), 0
    for item in items:
        is_shard = isinstance(item.image, Shard)
        if is_shard and chunk:
            yield chunk
            chunk = []
        chunk.append(item)
        weight += _weight(item.image)
        if is_shard or len(chunk) == size or weight >= _CHUNK_WEIGHT:
            yield chunk
            chunk, size, weight = [], next(sizes), 0
    if chunk:
        yield chunk


def _portable(item: Item) -> Item:
    """Workers have working folders of their own."""
    image = item.image
    if isinstance(image, Shard) and isinstance(image.location, str):
        image = dataclasses.replace(image, location=absolute(image.location))
    return item._replace(image=absolute(os.fsdecode(image)) if is_path(image) else image)


def _weight(image: Any) -> int:
    if isinstance(image, Document):
        return image.pixels
    return len(image) if isinstance(image, bytes) else getattr(image, "nbytes", 0)
