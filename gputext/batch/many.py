"""Finding the text of many images."""

import os
from collections.abc import Collection, Generator, Iterable, Sized
from contextlib import closing
from typing import Any, Literal

from gputext import backends
from gputext.batch import cluster, local
from gputext.batch.items import Item, itemise
from gputext.batch.progress import bar
from gputext.batch.shards import Sampling, settle
from gputext.detection.pipeline import Method
from gputext.detection.settings import Settings, check_choice, check_count
from gputext.errors import OptionError
from gputext.found import Mode, Order
from gputext.images.reading import DPI, MAX_PIXELS
from gputext.ocr.detectors import GivenLines, is_detector
from gputext.ocr.doubts import Doubts
from gputext.ocr.engines import Read, UsersRapidOCR
from gputext.results.result import Result
from gputext.support.machine import cores


def detect_many(
    sources: Any,
    *,
    method: str | Method = "contrast",
    mode: Mode = "page",
    order: Order = "auto",
    backend: str = "auto",
    explain: bool = False,
    dpi: float = DPI,
    max_pixels: int = MAX_PIXELS,
    max_side: int | None = None,
    keep: Collection[str] | None = None,
    read: Read = None,
    quick: bool = False,
    lines: GivenLines = None,
    column: str | None = None,
    key: str | None = None,
    every: float = 1.0,
    workers: int | None = None,
    client: Any = None,
    progress: bool | None = None,
    on_error: Literal["record", "raise"] = "record",
) -> Generator[Result, None, None]:
    """Yield what `detect` gives for each image or page: lazily, in order, and in flat memory.

    Args:
        sources: A folder (searched recursively, sorted), a glob, a tar, zip, Parquet or video
            file, any of these as a URL, one (N, H, W[, C]) array, or any iterable of those, of
            what `detect` takes or of `(key, image)` pairs. A result's `source` is the key, else
            the path, else the position; its `member`, `row` or `time` says where in that file.
        column: The Parquet column that holds the images, if several hold bytes.
        key: A Parquet column whose value becomes each result's `key`.
        every: The seconds from one frame of a video to the next that is taken. 0 takes all.
        workers: The number of threads. By default, one for each core that the process may use.
        client: A `dask.distributed.Client`, whose workers then read the files and do the work.
        progress: Whether to show a bar. By default, in terminals and notebooks.
        on_error: "record" gives a failed item a result with `error` set; "raise" stops at it.

    The other options are those of `detect`.

    >>> import numpy as np
    >>> blank = np.zeros((20, 30), np.uint8)
    >>> for result in detect_many([("blank", blank), ("cut off", b"")]):
    ...     print(result.error or result)
    <Result of 'blank': 30 x 20, 0 lines, 0 words, 0 chars>
    cut off: the file is empty: fetch or save it again
    """
    settings = Settings(
        method, mode, backend, explain, dpi, max_pixels, max_side, keep, order, read, quick, lines
    )
    if lines is not None and not is_detector(lines):
        raise OptionError("polygons fit only one image: lines must be a function or 'rapidocr'")
    if client is not None and isinstance(settings.engine, UsersRapidOCR):
        raise OptionError("a RapidOCR cannot be sent to workers: pass a function that makes one")
    check_count("workers", workers)
    check_choice("on_error", on_error, ("record", "raise"))
    sampling = Sampling(column, key, every, max_pixels)
    results = stream(itemise(sources, settings, sampling), settings, workers, client)
    counted = isinstance(sources, Sized) and not isinstance(sources, str | bytes | os.PathLike)
    total = len(sources) if counted else None

    def delivered() -> Generator[Result, None, None]:
        doubts = Doubts()
        with closing(results), bar(total, progress) as advance:
            for result in results:
                settle(result)
                advance(result)
                if on_error == "raise" and result.error:
                    raise result.error
                doubts += Doubts.of(result, settings.engine)
                yield result
        doubts.warn()

    return delivered()  # so that wrong options fail at the call


def stream(
    items: Iterable[Item],
    settings: Settings,
    workers: int | None,
    client: Any,
    sink: cluster.Sink | None = None,
) -> Generator[Any, None, None]:
    """A result for each page, in order. Only a cluster uses the `sink`: see `cluster.stream`."""
    if client is not None:
        return cluster.stream(items, settings, client, workers, sink)
    return local.stream(items, settings, backends.choose(settings.backend), workers or cores())
