"""The pieces that make up a folder's tables.

A piece is never changed: a new version is written, and then the old one is removed. So a kill at
any moment leaves each row in one whole piece, or in two versions of it, of which the later is kept.
"""

import contextlib
import itertools
import logging
import os
import re
import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from gputext.errors import OutputError
from gputext.formats.parquet import (
    IMAGE_WEIGHT,
    Collector,
    Form,
    Tables,
    box_counts,
    conform,
    joined,
)
from gputext.formats.store import FOLDERS, HAS_CELLS, Damaged, Draft, Store
from gputext.results.result import Result

logger = logging.getLogger(__name__)

_PIECE = re.compile(
    r"(?P<stem>part-(?P<number>\d{8})(-[0-9a-f]{8})?)(-v(?P<version>\d+))?\.parquet"
)
_PIECE_ROWS = 1_000_000
_LOOSE_ROWS = 50_000  # as Python's objects, which take ten times the memory of Arrow's
_FIRST_WAIT, _LONGEST_WAIT = 1, 60  # seconds between pieces: all that a killed run can lose

# Takes a piece's images. Gives None to leave it, or them as they should be and a mask of the kept.
Edit = Callable[[Any], tuple[Any, Any] | None]


def write_parquet(results: Iterable[Result], folder: str | os.PathLike[str]) -> None:
    """Write the tables of `to_dataframes` in flat memory, as `boxes.parquet` and `images.parquet`.

    Each is a folder of pieces, which pandas, PyArrow, Dask and DuckDB read as one table. `folder`
    may be a URL.

    >>> import tempfile, numpy, pandas, gputext
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_parquet(gputext.detect_many(numpy.zeros((3, 20, 30))), folder)
    ...     pandas.read_parquet(f"{folder}/images.parquet").coverage.tolist()
    [0.0, 0.0, 0.0]
    """
    pieces = Pieces(os.fsdecode(folder))
    if pieces.found:
        raise OutputError(f"{folder} already holds tables: remove them, or name another folder")
    with contextlib.closing(pieces), contextlib.closing(Batches(pieces.add)) as batches:
        for result in results:
            batches.add(result)


def holds_tables(folder: str) -> bool:
    """Whether a local folder has tables of ours, even if a kill has left them empty."""
    paths = [os.path.join(folder, table) for table in FOLDERS]
    if not any(map(os.path.isdir, paths)):
        return False
    names = _visible(os.listdir(path) for path in paths if os.path.isdir(path))
    return not names or any(map(_PIECE.fullmatch, names))


class Batches:
    """Gathers results, and passes them on as tables when they are many or have waited long."""

    def __init__(self, write: Callable[[Tables], object], timed: bool = True) -> None:
        self._write, self._rows = write, Collector()
        self._ready: list[Tables] = []
        self._ready_rows = 0
        self._wait, self._flushed = _FIRST_WAIT if timed else float("inf"), time.monotonic()

    def add(self, result: Result, **notes: Any) -> None:
        self._rows.add(result, **notes)
        if self._rows.weight >= _LOOSE_ROWS:
            self.extend(self._rows.take())
        self._flush_if_due()

    def extend(self, tables: Tables) -> None:
        self._ready.append(tables)
        self._ready_rows += len(tables.boxes) + IMAGE_WEIGHT * len(tables.images)
        self._flush_if_due()

    def flush(self) -> None:
        ready, self._ready, self._ready_rows = self._ready, [], 0
        if self._rows.weight:
            ready.append(self._rows.take())
        if ready:
            self._write(joined(ready))
        self._flushed = time.monotonic()

    close = flush

    def _flush_if_due(self) -> None:
        if time.monotonic() - self._flushed >= self._wait:
            self._wait = min(2 * self._wait, _LONGEST_WAIT)
            self.flush()
        elif self._rows.weight + self._ready_rows >= _PIECE_ROWS:
            self.flush()


class Pieces:
    """Keeps all of a folder's pieces in one form, so that they read as one table.

    `guard` is called before each change, and raises if the folder is no longer ours to change.
    """

    def __init__(
        self, folder: str, form: Form | None = None, guard: Callable[[], None] = lambda: None
    ) -> None:
        self._store, self._guard = Store(folder), guard
        self._form = form or Form()
        self._forms: dict[str, Form | None] = {}  # by name; None if it lacks a column or its proof
        self._sizes = self._listing()
        self.found = _visible(self._sizes)
        numbers = (int(_parts(name)["number"]) for name in self.found)
        self._numbers = itertools.count(max(numbers, default=-1) + 1)
        self._run = secrets.token_hex(4)  # so that no two runs can choose one name

    def stored_images(self) -> Iterator[Any]:
        """The images of each piece that can be read, as they were found."""
        for name in self.found & self._sizes.images.keys():
            with contextlib.suppress(Damaged):
                yield self._store.decode(FOLDERS.images, name)

    def review(self, edit: Edit) -> None:
        """Clear away what a kill left, and let `edit` see each piece, the newest first."""
        self._remove_drafts(self._sizes)
        settled = None
        for name in sorted(self.found, key=_age, reverse=True):
            stem = _parts(name)["stem"]
            if stem == settled or name not in self._sizes.images:
                self._remove(name)
                continue
            try:
                images = self._store.checked_images(name, self._sizes.boxes.get(name))
            except Damaged as error:
                self._set_aside(name, error)
                continue
            settled, form = stem, Form.of(images)
            self._form |= form
            has_cells = HAS_CELLS in (images.schema.metadata or ())
            complete = has_cells and images.schema.equals(form.schema())
            self._forms[name] = form if complete else None
            if edited := edit(images):
                self._rewrite(name, *edited)
            elif not len(images):
                self._remove(name)
        self._unify()

    def add(self, tables: Tables) -> None:
        self._widen(Form.of(tables.images))
        self._write(self._new_name(), tables)

    def publish(self, draft: Draft) -> None:
        """Take in a piece that a worker wrote. Until now it counted for nothing."""
        self._widen(draft.form)
        if draft.form != self._form:
            self.add(self._store.read(draft.name))
            return
        self._guard()
        self._store.rename(draft.name, name := self._new_name())
        self._forms[name] = draft.form

    def __iter__(self) -> Iterator[Tables]:
        return map(self._store.read, sorted(self._forms, key=_age))

    def close(self) -> None:
        if not self._forms:  # even a run of nothing leaves tables that can be read
            self.add(Collector().take())
        self._guard()
        self._remove_drafts(sizes := self._listing())
        if self._forms.keys() != sizes.images.keys() & _visible(sizes):
            raise OutputError(f"another program changed {self._store.folder} meanwhile: run again")

    def _widen(self, form: Form) -> None:
        if self._form | form != self._form:
            self._form |= form
            self._unify()

    def _unify(self) -> None:
        for name in [name for name, form in self._forms.items() if form != self._form]:
            self._write(_next_version(name), self._store.read(name))
            self._remove(name)

    def _rewrite(self, name: str, images: Any, kept: Any) -> None:
        if kept.any():
            boxes = self._store.read(name).boxes.filter(kept.repeat(box_counts(images)))
            self._write(_next_version(name), Tables(boxes, images.filter(kept)))
        self._remove(name)

    def _write(self, name: str, tables: Tables) -> None:
        self._guard()
        self._store.write(name, conform(tables, self._form))
        self._forms[name] = self._form

    def _remove(self, name: str) -> None:
        self._guard()
        self._store.remove(name)
        self._forms.pop(name, None)

    def _set_aside(self, name: str, error: Damaged) -> None:
        """It may hold rows of inputs that are gone, which someone may want to save."""
        self._guard()
        tables = [table for table, held in zip(FOLDERS, self._sizes, strict=True) if name in held]
        self._store.rename(name, aside := f".{name}.damaged", tables)
        logger.warning("%s is damaged: it is now %s, and its images are done again", error, aside)

    def _remove_drafts(self, sizes: Tables) -> None:
        for name in {*sizes.boxes, *sizes.images}:
            if name.startswith(".") and name.endswith(".part"):
                self._store.remove(name)

    def _listing(self) -> Tables:
        """Among another program's files, ours would spoil both tables."""
        sizes = self._store.sizes()
        for table, held in zip(FOLDERS, sizes, strict=True):
            if not all(map(_PIECE.fullmatch, _visible([held]))):
                folder = os.path.join(self._store.folder, table)
                raise OutputError(f"{folder} is another program's: move it, or name another folder")
        return sizes

    def _new_name(self) -> str:
        return f"part-{next(self._numbers):08}-{self._run}.parquet"


def _visible(listings: Iterable[Iterable[str]]) -> set[str]:
    """Readers of Parquet pass over names that start with these signs."""
    return {name for names in listings for name in names if not name.startswith((".", "_"))}


def _parts(name: str) -> Any:
    return _PIECE.fullmatch(name)


def _age(name: str) -> tuple[str, int]:
    return _parts(name)["stem"], int(_parts(name)["version"] or 1)


def _next_version(name: str) -> str:
    stem, version = _age(name)
    return f"{stem}-v{version + 1}.parquet"
