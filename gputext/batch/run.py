"""A run from files to files, which does only what is missing."""

import errno
import os
import re
import time
from collections import Counter
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from contextlib import closing
from typing import Any

from gputext.batch.ahead import ahead, cores, threads
from gputext.batch.items import Item, failure
from gputext.batch.ledger import Ledger
from gputext.batch.many import stream
from gputext.batch.outputs import IN_THE_WAY, Files
from gputext.batch.plan import COCO, Input, Plan
from gputext.batch.progress import tracked
from gputext.errors import Error, OutputError
from gputext.io import coco
from gputext.result import Result
from gputext.settings import Settings

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT)
_PIXELS_A_WRITER = 16_000_000
_CAUSES_SHOWN = 10


class Tally:
    """Counts images, and passes each failure to `report` as one line."""

    def __init__(self, report: Callable[[str], None]) -> None:
        self.done = self.skipped = 0
        self.causes: Counter[str] = Counter()
        self._report = report
        self._start = time.perf_counter()

    def fail(self, error: BaseException, source: object = None) -> None:
        if isinstance(error, OSError) and error.strerror:
            cause = error.strerror
            line = f"{source or error.filename or 'the output'}: {cause}"
        else:
            line = str(error) if isinstance(error, Error) else f"{source}: {error!r}"
            detail = line.removeprefix(str(source or "")).partition(": ")[2]
            cause = re.sub(r"\d[\d,]*", "N", re.split(r": | ?\(", detail)[0])
        self._report(line)
        self.causes[cause] += 1

    def __str__(self) -> str:
        seconds = time.perf_counter() - self._start
        counts = f"{self.done} done, {self.skipped} skipped, {self.causes.total()} failed"
        lines = [f"{counts} in {seconds:.1f} s ({self.done / seconds:.1f} images a second)"]
        lines += [f"  {count} x {cause}" for cause, count in self.causes.most_common(_CAUSES_SHOWN)]
        return "\n".join(lines)


class Run:
    """`pictures` is None for a run that writes no file an image."""

    def __init__(
        self,
        plan: Plan,
        settings: Settings,
        tally: Tally,
        pictures: Collection[str] | None,
        tables: bool,
    ) -> None:
        self._plan, self._settings, self._tally = plan, settings, tally
        os.makedirs(plan.out, exist_ok=True)
        self._files = None if pictures is None else Files(plan.out, pictures, settings)
        self._ledger = Ledger(plan) if tables else None

    def detect(self, workers: int | None, client: Any, progress: bool | None) -> None:
        for error in self._plan.missing:
            self._tally.fail(error)
        try:
            left = dict(self._survey())
            results = stream(self._items(left), self._settings, workers, client)
            with closing(results), closing(self._saved(results, workers or cores())) as saved:
                for result in tracked(saved, len(left), progress):
                    if getattr(result.error, "errno", None) in _DISK_FULL:
                        self._tally.fail(result.error, result.source)  # type: ignore[arg-type]
                        raise OutputError("stopped, as the disk is full: make room and run again")
                    self._count(result)
        finally:
            if self._ledger:
                self._ledger.flush()

    def export_coco(self) -> None:
        """From the files, so that it also holds what earlier runs did."""
        path = os.path.join(self._plan.out, COCO)
        if os.path.exists(path) and not coco.is_ours(path):
            raise OutputError(IN_THE_WAY.format(path))
        coco.write_coco(self._written(), path)

    def _written(self) -> Iterator[Result]:
        files = Files(self._plan.out, (), self._settings)
        for source in self._plan:
            try:
                pages = files.finished(source)
            except (OSError, OutputError):
                continue  # it was reported as failed
            for page in pages:
                result = files.read(source, page)
                result.source = source.name.replace(os.sep, "/")
                yield result

    def _survey(self) -> Iterator[tuple[str, tuple[int | None, ...]]]:
        """The name of each input that needs work, and its pages that do not."""
        store = self._files or self._ledger
        assert store
        for source in self._plan:
            try:
                pages = store.finished(source)
            except (OSError, OutputError):
                pages = {}  # it fails in its turn
            if self._files and self._ledger:
                for page in pages:
                    if page not in self._ledger.finished(source):
                        self._ledger.add(self._files.read(source, page))
            self._tally.skipped += len(pages)
            if None not in pages and len(pages) not in pages.values():
                yield source.name, tuple(pages)

    def _items(self, left: dict[str, tuple[int | None, ...]]) -> Iterator[Item]:
        for name, skip in left.items():
            source: Input = self._plan[name]
            image: Any = source.path
            try:
                if self._files:
                    self._files.clear_stale(source)
            except (OSError, OutputError) as error:
                image = error
            yield Item(source, image, frozenset(skip))

    def _saved(self, results: Iterable[Result], workers: int) -> Generator[Result, None, None]:
        if not self._files:
            yield from results
            return
        with closing(self._files), threads(workers) as pool:
            saving = (
                (pool.submit(self._save, result), 0 if result.error else _pixels(result))
                for result in results
            )
            yield from ahead(saving, 2 * workers, workers * _PIXELS_A_WRITER)

    def _save(self, result: Result) -> Result:
        try:
            if self._files and not result.error:
                self._files.write(result)
        except (OSError, MemoryError, Error) as error:
            if isinstance(error, OSError) and error.strerror:  # or it would blame the input
                error.strerror = f"cannot write to {self._plan.out} ({error.strerror})"
            return failure(error, result.source, result.page, result.page_count)
        return result

    def _count(self, result: Result) -> None:
        if result.error:
            self._tally.fail(result.error, result.source)
        else:
            self._tally.done += 1
        if self._ledger:
            self._ledger.add(result)


def _pixels(result: Result) -> int:
    return result.shape[0] * result.shape[1]
