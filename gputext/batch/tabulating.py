"""A run's Parquet tables, which also record what it has done."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from gputext.batch import inputs
from gputext.batch.done import Span
from gputext.batch.inputs import Change, Input, change_of
from gputext.batch.ledger import Ledger
from gputext.batch.lock import Guard
from gputext.batch.outputs import notes_of
from gputext.batch.plan import Plan
from gputext.batch.shards import Place, settle
from gputext.errors import OutputError
from gputext.formats.earlier import upgraded_notes
from gputext.formats.parquet import Form, Tables, as_text, results_of
from gputext.formats.pieces import Batches, Pieces
from gputext.formats.store import Draft, Store
from gputext.ocr.doubts import Doubts
from gputext.ocr.engines import Engine
from gputext.results.result import Result
from gputext.support.extras import require


class Tabulated(NamedTuple):
    """All that comes back from a worker that made a task's rows itself."""

    parts: list[Draft | Tables]
    done: int
    failures: list[tuple[Exception, str]]
    doubts: Doubts
    passed_over: Counter[str]


def tabulate(
    out: str, engine: Engine | None, results: Iterable[Result], of_shard: bool
) -> Tabulated:
    """On a worker. A shard's rows go into `out`; those of loose files are too few for a piece.

    Only the client turns drafts into pieces, so a task that runs twice doubles no row.
    """
    parts: list[Draft | Tables] = []
    done, failures, doubts = 0, [], Doubts()
    passed_over = Counter[str]()
    batches = Batches(
        lambda tables: parts.append(Store(out).draft(tables) if of_shard else tables), timed=False
    )
    for result in results:
        batches.add(result, **notes_of(place := settle(result)))
        passed_over = place.passed_over or passed_over
        if result.error:
            failures.append((result.error, str(place)))
        else:
            done += 1
            doubts += Doubts.of(result, engine)
    batches.flush()
    return Tabulated(parts, done, failures, doubts, passed_over)


class Tabulator:
    """`renames` gives rows their inputs' names in this run; `retry` drops failed members' rows."""

    def __init__(self, plan: Plan, guard: Guard, renames: bool, retry: bool) -> None:
        self._plan, self._renames, self._retry = plan, renames, retry
        self._pieces = Pieces(plan.out, Form(text_sources=True, notes=True), guard)
        self._batches = Batches(self._pieces.add)
        self.ledger = Ledger()

    def inputs_with_text(self) -> Iterator[Input]:
        """Before the review, so with nothing changed."""
        for images in self._pieces.stored_images():
            if "text" in images.column_names:
                read = images.filter(images["text"].is_valid())
                yield from (recorded for _, recorded, _, _ in _spans(read))

    def review(self) -> None:
        """Drop the rows of the plan's inputs that failed or are stale, and enter the rest."""
        self._pieces.review(self._edit)

    def add(self, result: Result, place: Place) -> None:
        if not self.ledger.holds(place.source.path, Span(place.entry, 1, result.page)):
            self._batches.add(result, **notes_of(place))

    def take(self, parts: Iterable[Draft | Tables]) -> None:
        try:
            for part in parts:
                if isinstance(part, Draft):
                    self._pieces.publish(part)
                else:
                    self._batches.extend(part)
        except FileNotFoundError as error:
            raise OutputError(
                f"a worker's rows are not in {self._plan.out}: "
                "give -o a URL, or a folder that all machines share"
            ) from error

    def results(self) -> Iterator[tuple[Result, str | None]]:
        """Each image, and its input's name."""
        for tables in self._pieces:
            yield from ((result, row["name"]) for result, row in results_of(tables))

    def flush(self) -> None:
        self._batches.flush()

    def finish(self) -> None:
        self._pieces.close()

    def _edit(self, images: Any) -> tuple[Any, Any] | None:
        kept = np.ones(len(images), bool)
        relabelled = []
        for rows, recorded, span, in_shard in _spans(images):
            source = self._plan.recognise(recorded)
            retried = span.failed and (self._retry or not in_shard)
            outdated = source and (change_of(recorded, source) > Change.NONE or retried)
            if outdated or not self.ledger.enter((source or recorded).path, span):
                kept[rows] = False
            elif source:
                source = source if self._renames else source._replace(name=recorded.name)
                stored = images["path"][rows.start].as_py(), recorded.name
                if (source.path, as_text(source.name)) != stored:
                    relabelled.append((rows, source))
        if kept.all() and not relabelled:
            return None
        for name in ("source", "name", "path") if relabelled else ():
            values = np.array(images[name].to_pylist(), object)
            for rows, source in relabelled:
                values[rows] = as_text(getattr(source, name))
            column = require("pyarrow", "tables").array(values, "string")
            images = images.set_column(images.column_names.index(name), name, column)
        return images, kept


def _spans(images: Any) -> Iterator[tuple[slice, Input, Span, bool]]:
    """Each span's rows, its input, and whether it lies in a shard. A sound shard is one span."""
    if not len(images) or "path" not in images.column_names:  # as from `write_parquet`
        return
    paths = images["path"].combine_chunks().dictionary_encode().indices.fill_null(-1).to_numpy()
    entries = images["entry"].fill_null(0).to_numpy()
    alone = images["page"].is_valid().to_numpy() | images["error"].is_valid().to_numpy()
    joined = (np.diff(paths) == 0) & (np.diff(entries) == 1) & ~alone[1:] & ~alone[:-1]
    ends = np.append(np.flatnonzero(~joined) + 1, len(images))
    bounds = itertools.pairwise([0, *ends.tolist()])
    for (start, end), row in zip(bounds, images.take(ends - 1).to_pylist(), strict=True):
        if row["path"] is None:
            continue
        notes = upgraded_notes(row)
        numbering = int(entries[start]), end - start, row["page"], row["page_count"]
        span = Span(*numbering, notes["last"], row["error"] is not None)
        in_shard = any(row[name] is not None for name in ("member", "row", "time"))
        yield slice(start, end), inputs.recorded(notes), span, in_shard
