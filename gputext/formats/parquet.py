"""Results as two tables, with a row for each box and a row for each image."""

import functools
import numbers
import operator
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from gputext.errors import Error
from gputext.results.boxes import Boxes
from gputext.results.contents import LEVELS, Contents
from gputext.results.geometry import runs
from gputext.results.result import PLACES, Result
from gputext.support.extras import require

_PLACE = ("source", *PLACES, "page")  # an image's, which its boxes repeat
EDGES = ("x0", "y0", "x1", "y1")
BAND = ("x", "y", "length", "height", "bend")
_NUMBERS = ("xyxy", "parent", "score", "angle", "band", "block", "standing", "cell")  # of `Boxes`
_MEASURES = ("coverage", "score", "rotation")
NOTES = {
    **dict.fromkeys(("name", "path", "stamp", "mark"), "string"),
    "entry": "int64",
    "last": "bool",
}
_OUTLINES_AT_ONCE = 50_000  # working them out takes many times their own memory
IMAGE_WEIGHT = 100  # while it waits, an image takes the memory of about so many boxes
_NO_BOXES = Boxes(np.empty((0, 4), np.int32), np.empty(0, np.int32), *np.empty((2, 0), np.float32))


class Tables(NamedTuple):
    boxes: Any
    images: Any


class Form(NamedTuple):
    """All in which two pairs of tables may differ."""

    text_sources: bool = False  # else they are integers
    text_keys: bool = False
    notes: bool = False  # whether they have the command's columns, for resuming

    def __or__(self, other: "Form") -> "Form":
        """The form that can hold both."""
        return Form(*map(max, self, other))  # type: ignore[arg-type]

    @classmethod
    def of(cls, images: Any) -> "Form":
        text = {field.name for field in images.schema if field.type == "string"}
        return cls("source" in text, "key" in text, "path" in text)

    def schema(self) -> Any:
        """That of the images."""
        kinds = {
            "source": "string" if self.text_sources else "int64",
            "member": "string",
            "row": "int64",
            "key": "string" if self.text_keys else "int64",
            "time": "float64",
            **dict.fromkeys(("page", "page_count", "width", "height", *LEVELS), "int32"),
            **dict.fromkeys(_MEASURES, "float64"),
            "text": "string",
            "error": "string",
        }
        return _arrow().schema((kinds | NOTES if self.notes else kinds).items())


def to_dataframes(results: Iterable[Result]) -> Tables:
    """Two pandas DataFrames: `boxes`, with a row a box, and `images`, with a row an image.

    >>> import numpy, gputext
    >>> results = gputext.detect_many({"blank": numpy.zeros((20, 30)), "empty": b""})
    >>> boxes, images = to_dataframes(results)
    >>> len(boxes), images.source[images.error.notna()].tolist()
    (0, ['empty'])
    """
    pandas, arrow, rows = require("pandas", "tables"), _arrow(), Collector()
    for result in results:
        rows.add(result)
    may_be_missing = {arrow.int32(): pandas.Int32Dtype(), arrow.int64(): pandas.Int64Dtype()}
    boxes, images = rows.take()
    frame = boxes.to_pandas(types_mapper=may_be_missing.get)
    frame = frame.astype(dict.fromkeys(("number", "parent", "block", "cell", *EDGES), np.int32))
    return Tables(frame, images.to_pandas(types_mapper=may_be_missing.get))


def as_text(value: object) -> str | None:
    """Arrow holds only UTF-8, which a file's name need not be."""
    return None if value is None else str(value).encode(errors="backslashreplace").decode()


class Collector:
    """Collects rows for both tables."""

    def __init__(self) -> None:
        self._images: list[dict[str, Any]] = []
        self._boxes: list[Boxes] = []
        self.weight = 0  # in boxes

    def add(self, result: Result, **notes: Any) -> None:
        row = {name: getattr(result, name) for name in (*_PLACE, "page_count")} | notes
        boxes = []
        if result.error:
            row["error"] = str(result.error) or type(result.error).__name__
        else:
            boxes = [getattr(result, level).to_numpy() for level in result.levels]
            row |= dict(zip(result.levels, map(len, boxes), strict=True))
            boxes += [_NO_BOXES] * (len(LEVELS) - len(boxes))
            row["height"], row["width"] = result.shape
            row |= {name: getattr(result, name) for name in _MEASURES}
            row["text"] = None if result.lines.text is None else result.text
        self._images.append(row)
        self._boxes += boxes
        self.weight += IMAGE_WEIGHT + sum(map(len, boxes))

    def take(self) -> Tables:
        """The rows so far as Arrow tables. Boxes are in the order of their images."""
        rows, boxes = self._images, self._boxes
        self._images, self._boxes, self.weight = [], [], 0
        form = Form(
            not all(_is_integer(row["source"]) for row in rows),
            not all(_is_integer(row["key"]) for row in rows),
            any("path" in row for row in rows),
        )
        columns = {}
        for field in (schema := form.schema()):
            values = [row.get(field.name) for row in rows]
            columns[field.name] = list(map(as_text, values)) if field.type == "string" else values
        return conform(Tables(_box_table(boxes), _arrow().table(columns, schema)), form)


def conform(tables: Tables, form: Form) -> Tables:
    """Give tables all the columns of a form."""
    arrow, (boxes, images) = _arrow(), tables
    images = _with_schema(images, form.schema())
    boxes = _with_schema(boxes, _box_table([]).schema)
    owner = np.repeat(np.arange(len(images), dtype=np.int32), box_counts(images))
    columns = {}
    for name in (*_PLACE, *["path"] * form.notes):
        column = images[name].combine_chunks()
        column = column.dictionary_encode() if column.type == "string" else column
        columns[name] = column.take(owner)
    columns |= zip(boxes.column_names, boxes.columns, strict=True)
    return Tables(arrow.table(columns), images)


def joined(parts: list[Tables]) -> Tables:
    form = functools.reduce(operator.or_, (Form.of(part.images) for part in parts))
    parts = [part if Form.of(part.images) == form else conform(part, form) for part in parts]
    return Tables(*map(_arrow().concat_tables, zip(*parts, strict=True)))


def box_counts(images: Any) -> Any:
    return sum(images[level].fill_null(0).to_numpy() for level in LEVELS)


def results_of(tables: Tables) -> Iterator[tuple[Result, dict[str, Any]]]:
    """Each image as a result, with its row. It has lines, words and characters, but no blocks."""
    boxes, start = tables.boxes, 0

    def stacked(names: tuple[str, ...]) -> Any:
        return np.stack([boxes[name].to_numpy() for name in names], axis=1)

    columns = {name: boxes[name].to_numpy() for name in ("parent", "score", "angle", "standing")}
    every = Boxes(stacked(EDGES), band=stacked(BAND), **columns)
    for row in tables.images.to_pylist():
        place = {name: row.get(name) for name in (*_PLACE, "page_count")}
        if row["error"] is None:
            counts = (row[level] or 0 for level in LEVELS)
            lines, words, chars = [every[start : (start := start + count)] for count in counts]
            shape, quick = (row["height"], row["width"]), row["words"] is None
            yield Result(Contents(shape, lines, words, chars, quick=quick), **place), row
        else:
            yield Result(None, error=Error(row["error"]), **place), row


def _box_table(levels: list[Boxes]) -> Any:
    """The boxes' own columns, from each image's lines, words and characters in turn."""
    every = (_NO_BOXES, *levels)
    columns: Any = (np.concatenate([getattr(each, name) for each in every]) for name in _NUMBERS)
    boxes = Boxes(*columns)
    arrow = _arrow()
    owner, number = runs(np.array([len(level) for level in levels], np.int64))
    level = (owner % len(LEVELS)).astype(np.int8)
    return arrow.table(
        {
            "level": arrow.DictionaryArray.from_arrays(level, [name[:-1] for name in LEVELS]),
            "number": number.astype(np.int32),
            "parent": boxes.parent,
            **dict(zip(EDGES, boxes.xyxy.T.copy(), strict=True)),
            **{
                name: getattr(boxes, name)
                for name in ("score", "angle", "block", "cell", "standing")
            },
            **dict(zip(BAND, boxes.band.T.copy(), strict=True)),
            "polygon": _polygons(boxes, level != LEVELS.index("chars")),
            **_readings(levels),
        }
    )


def _readings(levels: list[Boxes]) -> dict[str, Any]:
    """They are null but for lines and words that were read."""
    arrow = _arrow()
    texts: list[str | None] = []
    confidences: list[float | None] = []
    for level in levels:
        texts += map(as_text, level.text) if level.text else [None] * len(level)
        confidences += level.confidence.tolist() if level.text else [None] * len(level)
    return {"text": arrow.array(texts, "string"), "confidence": arrow.array(confidences, "float32")}


def _polygons(boxes: Boxes, wanted: Any) -> Any:
    """Each as x, y, x, y... Those of characters would double the table, and are null."""
    arrow, parts = _arrow(), []
    for start in range(0, len(boxes), _OUTLINES_AT_ONCE):
        rows = slice(start, start + _OUTLINES_AT_ONCE)
        polygons = boxes[rows][wanted[rows]].polygons()
        sizes = np.zeros(len(wanted[rows]) + 1, np.int32)
        sizes[1:][wanted[rows]] = [polygon.size for polygon in polygons]
        numbers = np.concatenate([np.empty((0, 2), np.float32), *polygons]).ravel()
        ends, missing = sizes.cumsum(dtype=np.int32), arrow.array(~wanted[rows])
        parts.append(arrow.ListArray.from_arrays(ends, numbers, mask=missing))
    return arrow.chunked_array(parts, arrow.list_(arrow.float32()))


def _with_schema(table: Any, schema: Any) -> Any:
    """A column that the table lacks is all nulls."""
    arrow, held = _arrow(), table.column_names
    columns = [table[name] if name in held else arrow.nulls(len(table)) for name in schema.names]
    return arrow.table(columns, schema.names).cast(schema)


def _is_integer(value: Any) -> bool:
    """Whether a column of int64 can hold it."""
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        return -(2**63) <= int(value) < 2**63
    return value is None


def _arrow() -> Any:
    return require("pyarrow", "tables")
