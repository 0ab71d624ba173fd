"""Items to results on a Dask cluster."""

import os
import pickle
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from typing import Any

import numpy as np

from gputext import backends
from gputext.batch import local
from gputext.batch.ahead import cores
from gputext.batch.items import Item, failure, is_path
from gputext.errors import WorkerKilled
from gputext.io.document import Document
from gputext.result import Result
from gputext.settings import Settings

# Chunks start small, so that a short run is shared out, and double until they fill a GPU.
_FIRST_CHUNK, _FULL_CHUNK = 16, 256
_CHUNK_WEIGHT = 64_000_000  # bytes or pixels that travel with a task
_TASKS_A_THREAD = 2
_DECODERS_A_GPU = 16


def stream(
    items: Iterable[Item], settings: Settings, client: Any, workers: int | None
) -> Generator[Result, None, None]:
    """A result for each page, in order."""
    from distributed import KilledWorker, wait

    def submit(chunk: list[Item]) -> Any:
        return client.submit(detect_chunk, _Parcel(chunk), settings, workers, pure=False)

    flying: deque[tuple[Any, list[Item]]] = deque()

    def land() -> Iterator[Result]:
        future, chunk = flying[0]
        try:
            yield from map(pickle.loads, future.result())
        except KilledWorker:
            # Dask blames every task that a dying worker held. Only one that runs alone is guilty.
            wait([other for other, _ in flying])
            for item in chunk:
                try:
                    yield from map(pickle.loads, submit([item]).result())
                except KilledWorker:
                    cause = "it killed each worker that took it: check the file, or add memory"
                    yield failure(WorkerKilled(f"{item.source}: {cause}"), item.source)
        flying.popleft()

    items = iter(items)
    size, sent = _FIRST_CHUNK, 0
    try:
        while True:
            chunk, fault = _take(items, size)
            if chunk:
                flying.append((submit(chunk), chunk))
            if fault or not chunk:
                break
            limit = _TASKS_A_THREAD * max(1, sum(client.nthreads().values()))
            sent += 1
            if sent >= limit:
                size, sent = min(2 * size, _FULL_CHUNK), 0
            while len(flying) >= limit:
                yield from land()
        while flying:
            yield from land()
        if fault:
            raise fault
    except CancelledError as error:
        raise ConnectionError(f"the cluster dropped the run: {error}") from error
    finally:
        if flying and client.status == "running":
            client.cancel([future for future, _ in flying])


class _Parcel:
    """Keeps Dask from searching the items for tasks and keys."""

    def __init__(self, items: list[Item]) -> None:
        self.items = items


def detect_chunk(parcel: _Parcel, settings: Settings, workers: int | None) -> list[bytes]:
    """On a worker. Each result is pickled as it comes, which is what makes it small."""
    backend = backends.choose(settings.backend)
    # Dask gives a CPU worker a task for each core, and a GPU worker one task in all.
    workers = workers or (1 if backend.xp is np else min(cores(), _DECODERS_A_GPU))
    return list(map(pickle.dumps, local.stream(parcel.items, settings, backend, workers)))


def _take(items: Iterator[Item], size: int) -> tuple[list[Item], Exception | None]:
    """The next chunk, and the error at which the source broke off, if it did."""
    chunk: list[Item] = []
    weight = 0
    try:
        for item in items:
            if is_path(item.image):  # workers have working folders of their own
                item = item._replace(image=os.path.join(os.getcwd(), item.image))
            elif isinstance(item.image, bytes):
                weight += len(item.image)
            elif isinstance(item.image, Document):
                weight += item.image.pixels
            chunk.append(item)
            if len(chunk) == size or weight >= _CHUNK_WEIGHT:
                break
    except Exception as error:
        return chunk, error
    return chunk, None
