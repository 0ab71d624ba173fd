"""Results as two tables, a row a box and a row an image: in memory, or as Parquet in pieces."""

import os
import re
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gputext.errors import OutputError
from gputext.extras import require
from gputext.io.atomic import remove, replacing
from gputext.result import LEVELS, Result

FOLDERS = ("boxes.parquet", "images.parquet")

_PIECE = re.compile(r"part-\d{8}\.parquet")
_PIECE_ROWS = 1_000_000
_FIRST_WAIT, _LONGEST_WAIT = 1, 60  # seconds between pieces: all that a killed run can lose


class Tables(NamedTuple):
    boxes: Any
    images: Any


def to_dataframes(results: Iterable[Result]) -> Tables:
    """Two pandas DataFrames: `boxes`, with a row a box, and `images`, with a row an image.

    >>> import numpy, gputext
    >>> results = gputext.detect_many({"blank": numpy.zeros((20, 30)), "empty": b""})
    >>> boxes, images = to_dataframes(results)
    >>> len(boxes), images.source[images.error.notna()].tolist()
    (0, ['empty'])
    """
    pandas, rows = require("pandas", "tables"), Rows()
    for result in results:
        rows.add(result)
    whole_numbers = {rows.arrow.int32(): pandas.Int32Dtype()}  # which may be missing
    boxes, images = rows.take()
    boxes = boxes.to_pandas().astype({"page": "Int32"})
    return Tables(boxes, images.to_pandas(types_mapper=whole_numbers.get))


def write_parquet(results: Iterable[Result], folder: str | os.PathLike[str]) -> None:
    """Write the tables of `to_dataframes` in flat memory, as `boxes.parquet` and `images.parquet`.

    Each is a folder of pieces, which pandas, PyArrow, Dask and DuckDB read as one table.

    >>> import tempfile, numpy, pandas, gputext
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_parquet(gputext.detect_many(numpy.zeros((3, 20, 30))), folder)
    ...     pandas.read_parquet(f"{folder}/images.parquet").coverage.tolist()
    [0.0, 0.0, 0.0]
    """
    pieces = Pieces(folder)
    if pieces.names():
        raise OutputError(f"{folder} already holds tables: remove them, or name another folder")
    try:
        for result in results:
            pieces.add(result)
    finally:
        pieces.flush()


def as_text(value: object) -> str | None:
    """Arrow holds only UTF-8, which a file's name need not be."""
    return None if value is None else str(value).encode(errors="backslashreplace").decode()


class Rows:
    """Collects rows for both tables. Images take the `notes` as further columns of text."""

    def __init__(self, notes: Sequence[str] = ()) -> None:
        arrow = self.arrow = require("pyarrow", "tables")
        whole = [
            (name, arrow.int32()) for name in ("page", "page_count", "width", "height", *LEVELS)
        ]
        text = [(name, arrow.string()) for name in ("error", *notes)]
        self._schema = arrow.schema(
            [("source", arrow.string()), *whole, ("coverage", arrow.float64()), *text]
        )
        self._images: list[dict[str, Any]] = []
        self._boxes: list[Any] = []
        self.count = 0

    def add(self, result: Result, **notes: str) -> None:
        row: dict[str, Any] = {
            **{name: as_text(value) for name, value in notes.items()},
            "source": as_text(result.source),
            "page": result.page,
            "page_count": result.page_count,
        }
        boxes = []
        if result.error:
            row["error"] = as_text(result.error) or type(result.error).__name__
        else:
            boxes = [getattr(result, level).to_numpy() for level in LEVELS]
            row |= dict(zip(LEVELS, map(len, boxes), strict=True))
            row["height"], row["width"] = result.shape
            row["coverage"] = result.coverage
        self._images.append(row)
        self._boxes += boxes
        self.count += 10 + sum(map(len, boxes))  # an image's row is as heavy as ten boxes'

    def take(self) -> Tables:
        """The rows so far as Arrow tables. Boxes are in the order of their images."""
        arrow, boxes = self.arrow, self._boxes
        images = arrow.Table.from_pylist(self._images, self._schema)
        self._images, self._boxes, self.count = [], [], 0

        def joined(name: str, dtype: type, *shape: int) -> Any:
            return np.concatenate(
                [np.empty((0, *shape), dtype), *(getattr(b, name) for b in boxes)]
            )

        sizes = np.array([len(level) for level in boxes], np.int64)
        image = np.repeat(np.arange(len(images), dtype=np.int32), box_counts(images))
        level = np.repeat(np.arange(len(boxes)) % 3, sizes).astype(np.int8)
        index = np.arange(len(image)) - np.repeat(sizes.cumsum() - sizes, sizes)
        sources = images["source"].combine_chunks().dictionary_encode()
        columns = {
            "source": sources.take(image),
            "page": images["page"].take(image),
            "level": arrow.DictionaryArray.from_arrays(level, [name[:-1] for name in LEVELS]),
            "number": index.astype(np.int32),
            "parent": joined("parent", np.int32),
            **dict(
                zip(("x0", "y0", "x1", "y1"), joined("xyxy", np.int32, 4).T.copy(), strict=True)
            ),
            "score": joined("score", np.float32),
            "angle": joined("angle", np.float32),
        }
        return Tables(arrow.table(columns), images)


def box_counts(images: Any) -> Any:
    return sum(images[level].fill_null(0).to_numpy() for level in LEVELS)


class Pieces:
    """A folder's tables. A piece is a file in each, and counts only if the two agree."""

    def __init__(self, folder: str | os.PathLike[str], notes: Sequence[str] = ()) -> None:
        self._parquet = require("pyarrow.parquet", "tables")
        self._folders = Tables(*(Path(folder, name) for name in FOLDERS))
        self._rows = Rows(notes)
        self._next = max((int(name[5:-8]) for name in self.names()), default=-1) + 1
        self._wait, self._flushed = _FIRST_WAIT, time.monotonic()

    def names(self) -> list[str]:
        """The pieces. Among another program's files, ours would spoil both tables."""
        names: set[str] = set()
        for folder in filter(Path.exists, self._folders):
            # Readers of Parquet pass over names that start with these signs.
            held = {path.name for path in folder.glob("[!._]*")}
            if not folder.is_dir() or not all(map(_PIECE.fullmatch, held)):
                raise OutputError(f"{folder} is another program's: move it, or name another folder")
            names |= held
        return sorted(names)

    def add(self, result: Result, **notes: str) -> None:
        self._rows.add(result, **notes)
        if self._rows.count >= _PIECE_ROWS or time.monotonic() - self._flushed >= self._wait:
            self.flush()
            self._wait = min(2 * self._wait, _LONGEST_WAIT)

    def flush(self) -> None:
        """Write what is waiting. Even a run of nothing leaves tables that can be read."""
        if self._rows.count or not self.names():
            name, self._next = f"part-{self._next:08}.parquet", self._next + 1
            self._write(name, self._rows.take())
        self._flushed = time.monotonic()

    def prune(self, stays: Callable[[dict[str, Any]], bool]) -> None:
        """Drop half-written pieces, and the images whose row does not stay, with their boxes."""
        for folder in self._folders:
            for draft in folder.glob(".*.part"):
                remove(draft)
        for name in self.names():
            paths = Tables(*(folder / name for folder in self._folders))
            images = self._whole(paths)
            kept = np.array([stays(row) for row in images.to_pylist()] if images else [], bool)
            if not kept.any():
                remove(paths.images)
                remove(paths.boxes)
            elif not kept.all():
                boxes = self._read(paths.boxes).filter(kept.repeat(box_counts(images)))
                self._write(name, Tables(boxes, images.filter(kept)))

    def _whole(self, paths: Tables) -> Any:
        """A piece's images, or None if it is missing a file, is damaged, or was half replaced."""
        try:
            images = self._read(paths.images)
            with open(paths.boxes, "rb") as file:
                boxes = self._parquet.read_metadata(file).num_rows
        except (FileNotFoundError, self._rows.arrow.ArrowInvalid):
            return None
        return images if box_counts(images).sum() == boxes else None

    def _read(self, path: Path) -> Any:
        with open(path, "rb") as file:
            return self._parquet.ParquetFile(file).read(use_threads=False)

    def _write(self, name: str, tables: Tables) -> None:
        # Both are drafted before either is renamed, so a full disk leaves the old piece whole.
        with (
            replacing(self._folders.images / name) as images,
            replacing(self._folders.boxes / name) as boxes,
        ):
            for table, file in zip(tables, (boxes, images), strict=True):
                self._parquet.write_table(table, file, compression="zstd")
                file.flush()
                os.fsync(file.fileno())
