"""A run from files to files, which does only what is missing, and leaves all outputs agreeing.

The outputs are their own record. At the start, those of changed inputs are removed, and the
tables take in what only the JSON files hold. The COCO file is hidden until the end, and then
made anew.
"""

import errno
import functools
import os
from collections.abc import Collection, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from typing import Any, NamedTuple

from gputext.batch.ahead import ahead, threads
from gputext.batch.inputs import Change, Input, change_of
from gputext.batch.items import Item, failure, item_of
from gputext.batch.ledger import Ledger
from gputext.batch.lock import hold
from gputext.batch.many import stream
from gputext.batch.names import COCO, STALE_COCO
from gputext.batch.outputs import IN_THE_WAY, Files, Record
from gputext.batch.plan import Plan
from gputext.batch.progress import bar
from gputext.batch.shards import Place, settle
from gputext.batch.tabulating import Tabulated, Tabulator, tabulate
from gputext.batch.tally import Tally
from gputext.batch.videos import RedactedVideo
from gputext.detection.settings import Settings
from gputext.errors import Error, FormatError, ImageError, OptionError, OutputError
from gputext.formats import coco
from gputext.formats.pieces import holds_tables
from gputext.images.kinds import shard_kind
from gputext.ocr.doubts import Doubts
from gputext.redaction import Redaction
from gputext.remote.urls import absolute, is_url
from gputext.results.result import Result
from gputext.support.machine import cores

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT)
_PIXELS_A_WRITER = 16_000_000


class Wanted(NamedTuple):
    """What a run is asked to write."""

    files: bool  # whether each image gets its JSON
    endings: Collection[str]  # of the files beside that
    tables: bool = False
    coco: bool = False
    redaction: Redaction | None = None
    retry: bool = False  # whether a finished shard's failed members are tried again


class Run:
    """It holds the output folder until `stack` is closed."""

    def __init__(
        self, plan: Plan, settings: Settings, wanted: Wanted, tally: Tally, stack: ExitStack
    ) -> None:
        self._plan, self._settings, self._wanted, self._tally = plan, settings, wanted, tally
        if wanted.files:
            if is_url(plan.out):
                raise OptionError(
                    f"{plan.out} is a URL, which takes only tables: add --tables-only"
                )
            plan.check_names()
        guard = stack.enter_context(hold(plan.out))
        files = Files(plan.out, settings, wanted.endings, wanted.redaction)
        self._files = stack.enter_context(closing(files))
        self._tables = None
        if wanted.tables or holds_tables(plan.out):
            renames = wanted.files
            self._tables = Tabulator(plan, guard, renames, retry=wanted.retry or renames)
            stack.callback(self._tables.ledger.close)
        # Where files are wanted, they say what is done. The tables hold at least as much.
        self._ledger = stack.enter_context(closing(Ledger()))
        if self._tables and not wanted.files:
            self._ledger = self._tables.ledger

    def refuse_losses(self) -> None:
        """Before anything is changed."""
        if lost := next(self._losses(), None):
            raise OutputError(
                f"{lost} is from other settings or another version, and would be deleted: "
                "ask for it again, choose another -o, or add --overwrite"
            )

    def complete(self, workers: int | None, client: Any, progress: bool | None) -> None:
        for error in self._plan.missing:
            self._tally.fail(error)
        self._tally.passed_over += self._plan.passed_over
        for video in self._videos():
            video.remove_if_stale()
        path, stale = (os.path.join(self._plan.out, name) for name in (COCO, STALE_COCO))
        if os.path.isfile(path) and coco.is_ours(path):
            os.replace(path, stale)  # so that a run which is stopped leaves none that is wrong
        try:
            if self._tables:
                self._tables.review()
            for record in self._files.records():
                self._review(record)
            self._detect(workers, client, progress)
            if redaction := self._wanted.redaction:
                self._redact_videos(redaction, workers, client, progress)
        finally:
            if self._tables:
                self._tables.flush()
        if self._tables:
            self._tables.finish()
        self._export_coco(path, stale)

    def _losses(self) -> Iterator[str]:
        """The outputs that this run's settings make false, and that it would not write again."""
        videos = list(self._videos())
        for record in self._files.records():
            if self._plan.redoes(record.place.source):
                yield from self._files.unasked(record)
                loses_text = "read" in record.settings and not self._settings.read
                if loses_text or not self._wanted.files:
                    yield f"{record.stem}.json"
            if video := self._video_under_old_name(record):
                videos.append(video)
        if not self._wanted.redaction:
            yield from (video.path for video in videos if video.change() is Change.SETTINGS)
        if self._tables and not self._settings.read:
            redone = filter(self._plan.redoes, self._tables.inputs_with_text())
            yield from (f"the text of {source} in the tables" for source in redone)

    def _review(self, record: Record) -> None:
        source = self._plan.recognise(record.place.source)
        change = change_of(record.place.source, source) if source else Change.NONE
        try:
            current = self._updated(record, source, change) if source else record
            if source and (old := self._video_under_old_name(record)):
                old.remove_if_stale()
                name = (current.place.source if current else source).name
                old.move(RedactedVideo(self._plan.out, source._replace(name=name)))
            if not current or change is Change.ENGINE:
                return
            path = current.place.source.path
            if self._tables and not self._tables.ledger.holds(path, current.span):
                self._tables.add(self._files.read(current), current.place)
                self._tables.ledger.enter(path, current.span)
            in_place = source and source.name == current.place.source.name
            if in_place and self._wanted.files and self._files.is_complete(current):
                if self._tally.counts_matches:
                    self._count_matches(self._files.read(current))
                self._ledger.enter(path, current.span)
        except FormatError as error:
            if source:  # it is made again
                self._files.clear(record.stem)
            else:
                self._tally.fail(error)

    def _updated(self, record: Record, source: Input, change: Change) -> Record | None:
        """Remove files that are stale, and move those whose input has another path or name."""
        recorded = record.place.source
        source = source._replace(stamp=recorded.stamp)
        as_named = source._replace(name=recorded.name)
        source = source if self._wanted.files else as_named
        if change <= Change.ENGINE:
            if (source.path, source.name) == (recorded.path, recorded.name):
                return record
            if moved := self._files.move(record, source):
                return moved
            owner = self._files.owner(record.place._replace(source=source), record.span.page)
            if owner and not self._plan.recognise(owner):  # the name stays taken, so keep the old
                return self._files.move(record, as_named)
        self._files.clear(record.stem)
        return None

    def _detect(self, workers: int | None, client: Any, progress: bool | None) -> None:
        total = self._survey()
        into_tables = functools.partial(tabulate, absolute(self._plan.out), self._settings.engine)
        sink = None if self._wanted.files else into_tables
        outcomes = stream(self._items(), self._settings, workers, client, sink)
        saved = self._saved(outcomes, workers or cores())
        with closing(outcomes), closing(saved), bar(total, progress) as advance:
            for outcome in saved:
                if isinstance(outcome, Tabulated):
                    self._take(outcome)
                    advance(outcome.done + len(outcome.failures))
                else:
                    self._count(*outcome)
                    advance(outcome[0])

    def _videos(self) -> Iterator[RedactedVideo]:
        """The copy of each video, but for those whose name another input has taken."""
        for source in self._plan:
            if shard_kind(source.source) == "video" and not is_url(self._plan.out):
                owner = self._files.owner(Place(source, time=0), None)
                if not owner or self._plan.recognise(owner) == source:
                    yield RedactedVideo(self._plan.out, source)

    def _video_under_old_name(self, record: Record) -> RedactedVideo | None:
        """Where the copy lies, if this is the first frame of a video that has a new name."""
        recorded = record.place.source
        source = self._plan.recognise(recorded) if record.place.time == 0 else None
        if source and source.name != recorded.name:
            return RedactedVideo(self._plan.out, source._replace(name=recorded.name))
        return None

    def _redact_videos(
        self, redaction: Redaction, workers: int | None, client: Any, progress: bool | None
    ) -> None:
        for video in self._videos():
            try:
                if (matches := video.matches(redaction)) is None:
                    matches = video.write(redaction, self._settings, workers, client, progress)
                    self._tally.videos += 1
                self._tally.matches += matches
            except (OSError, ValueError, MemoryError, Error) as error:
                self._tally.fail(error, video.source)

    def _survey(self) -> int:
        """Count what is done, and give the number of files that are left."""
        left = 0
        for source in self._plan:
            done = self._ledger.done(source.path)
            self._tally.skipped += done.results - done.failures
            if done.failures:
                cause = f"{done.failures:,} of its images failed before: --retry tries them again"
                self._tally.fail(ImageError(f"{source}: {cause}"), source, done.failures)
            left += not done.finished
        return left

    def _items(self) -> Iterator[Item]:
        for source in self._plan:
            if not (done := self._ledger.done(source.path)).finished:
                yield item_of(source, source.location, self._plan.sampling, done)

    def _saved(self, outcomes: Iterable[Any], workers: int) -> Generator[Any, None, None]:
        """Each result with its place, once its files are written."""
        if not self._wanted.files:
            yield from (each if isinstance(each, Tabulated) else _placed(each) for each in outcomes)
            return
        with threads(workers) as pool:
            saving = (
                (pool.submit(self._save, *_placed(result)), 0 if result.error else _pixels(result))
                for result in outcomes
            )
            yield from ahead(saving, 2 * workers, workers * _PIXELS_A_WRITER)

    def _save(self, result: Result, place: Place) -> tuple[Result, Place]:
        try:
            if not result.error:
                self._files.write(result, place)
        except (OSError, MemoryError, Error) as error:
            if isinstance(error, OSError) and error.strerror:  # or it would blame the input
                error.strerror = f"cannot write to {self._plan.out} ({error.strerror})"
            return _placed(failure(error, place, result.page, result.page_count))
        return result, place

    def _count(self, result: Result, place: Place) -> None:
        if result.page == result.page_count:
            self._tally.passed_over.update(place.passed_over)
        if result.error:
            self._tally.fail(result.error, place)
            if getattr(result.error, "errno", None) in _DISK_FULL:
                raise OutputError("stopped, as the disk is full: make room and run again")
        else:
            self._tally.done += 1
            self._tally.doubts += Doubts.of(result, self._settings.engine)
            self._count_matches(result)
        if self._tables:
            self._tables.add(result, place)

    def _count_matches(self, result: Result) -> None:
        if self._wanted.redaction and result.time is None:  # a video is counted as a whole
            self._tally.matches += self._wanted.redaction.count_matches(result)

    def _take(self, tabulated: Tabulated) -> None:
        assert self._tables
        self._tables.take(tabulated.parts)
        self._tally.done += tabulated.done
        self._tally.doubts += tabulated.doubts
        self._tally.passed_over += tabulated.passed_over
        for error, place in tabulated.failures:
            self._tally.fail(error, place)

    def _export_coco(self, path: str, stale: str) -> None:
        if not os.path.lexists(path):
            if self._wanted.coco or os.path.exists(stale):
                coco.write_coco(self._everything(), path)
        elif self._wanted.coco:
            raise OutputError(IN_THE_WAY.format(path))
        if os.path.exists(stale):
            os.remove(stale)

    def _everything(self) -> Iterator[Result]:
        """All that the folder holds, from any run, by its name there."""
        named: Iterable[tuple[Result, str | None]]
        if self._tables:
            named = self._tables.results()
        else:
            records = self._files.records()
            named = ((self._files.read(each), each.place.source.name) for each in records)
        for result, name in named:
            result.source = name.replace(os.sep, "/") if name else result.source
            yield result


def _placed(result: Result) -> tuple[Result, Place]:
    place = settle(result)
    result.source = place.source.source
    return result, place


def _pixels(result: Result) -> int:
    return result.shape[0] * result.shape[1]
