"""A result as JSON, and back."""

import json
import math
import os
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from gputext.errors import FormatError
from gputext.formats.atomic import replacing
from gputext.formats.earlier import upgraded_record
from gputext.images.reading import read
from gputext.results.boxes import Boxes
from gputext.results.contents import LEVELS, RASTERS, Contents
from gputext.results.result import PLACES, Result
from gputext.tables import Array

FORMAT = 1

_START, _LINES, _END = b'{"format": %d, "source": ' % FORMAT, b', "lines": [\n', b"\n]}\n"

Record = dict[str, Any]


def write_json(result: Result, path: str | os.PathLike[str], **more: Any) -> None:
    """All but the lines go on the file's first line, where `read_head` finds them cheaply."""
    head = {
        "format": FORMAT,
        "source": str(result.source),
        "page": result.page,
        "page_count": result.page_count,
        **place_of(result),
        "width": result.shape[1],
        "height": result.shape[0],
        "dpi": result.dpi,
        **more,
        "rotation": result.rotation,
        "score": result.score,
        **({"quick": True} if result.quick else {}),
        **({} if result.lines.text is None else {"text": result.text}),
        "blocks": _records(result.blocks.to_numpy(), polygons=True),
    }
    lines = ",\n".join(map(json.dumps, _nested(result)))
    with replacing(path) as file:
        file.write(json.dumps(head)[:-1].encode() + _LINES + lines.encode() + _END)


def place_of(result: Result) -> Record:
    return {name: value for name in PLACES if (value := getattr(result, name)) is not None}


def flat_polygons(boxes: Boxes) -> list[list[float]]:
    """Each polygon as x, y, x, y..., to a hundredth of a pixel."""
    polygons = boxes.polygons()
    numbers = iter(np.concatenate([[], *map(np.ravel, polygons)]).round(2).tolist())
    return [list(islice(numbers, polygon.size)) for polygon in polygons]


def _nested(result: Result) -> list[Record]:
    """The lines, each with its words, and those with their characters."""
    above = lines = _records(boxes := result.lines.to_numpy(), polygons=True)
    for line, block, cell in zip(lines, boxes.block.tolist(), boxes.cell.tolist(), strict=True):
        line |= {"block": block} if cell < 0 else {"block": block, "cell": cell}
    for level in result.levels[1:]:
        boxes = getattr(result, level).to_numpy()
        records = _records(boxes, polygons=level == "words")
        for parent in above:
            parent[level] = []
        for record, row in zip(records, boxes.parent.tolist(), strict=True):
            above[row][level].append(record)
        above = records
    return lines


def _records(boxes: Boxes, polygons: bool) -> list[Record]:
    columns = boxes.xyxy.tolist(), _short(boxes.score), _short(boxes.angle)
    records = [
        {"box": box, "score": score, "angle": angle}
        for box, score, angle in zip(*columns, strict=True)
    ]
    # Most text is level, and its band would only repeat its box.
    plain = Boxes(boxes.xyxy, boxes.parent, boxes.score, boxes.angle)
    telling = np.flatnonzero((boxes.angle != 0) | (boxes.band != plain.band).any(axis=1))
    for row, band in zip(telling.tolist(), _short(boxes.band[telling]), strict=True):
        records[row]["band"] = band
    for row in np.flatnonzero(boxes.standing).tolist():
        records[row]["standing"] = True
    if boxes.text is not None:
        for own, text, sure in zip(records, boxes.text, _short(boxes.confidence), strict=True):
            own |= {"text": text, "confidence": sure}
    if polygons:
        for record, polygon in zip(records, flat_polygons(boxes), strict=True):
            record["polygon"] = polygon
    return records


def _short(values: Array) -> list[Any]:
    """Float32 values with few decimals, wherever those give the same values back."""
    rounded = values.astype(float).round(4)
    return np.where(rounded.astype(np.float32) == values, rounded, values).tolist()


def read_head(path: str) -> Any:
    """What a JSON file holds, perhaps less its lines.

    None if it is missing, or is one of `write_json`'s that was cut off. Empty if it is no JSON.
    """
    try:
        with open(path, "rb") as file:
            first = file.readline()
            if first.endswith(_LINES):
                file.seek(-len(_END), os.SEEK_END)
                if file.read() == _END:
                    return json.loads(first.removesuffix(_LINES) + b', "lines": null}')
            file.seek(0)
            return json.load(file) or {}
    except FileNotFoundError:
        return None
    except ValueError:
        start = first[: len(_START)].rstrip(b"\0")  # a power cut may leave zeros
        return None if _START.startswith(start) else {}


def read_json(path: str | os.PathLike[str]) -> Result:
    """Read a result that `gputext detect` wrote, with the mask and ink if they lie beside it.

    >>> import pathlib, tempfile
    >>> text = '{"format": 1, "source": "a.png", "width": 30, "height": 20, "lines": []}'
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "a.png.json")
    ...     _ = path.write_text(text)
    ...     read_json(path)
    <Result of 'a.png': 30 x 20, 0 lines, 0 words, 0 chars>
    """
    result = read_boxes(path)
    contents, stem = result._found, os.fspath(path).removesuffix(".json")
    for name in () if result.quick else RASTERS:
        if os.path.exists(picture := f"{stem}.{name}.png"):
            pixels = read(picture, max_pixels=math.prod(result.shape))
            setattr(contents, name, pixels > 0 if name == "mask" else pixels)
    return result


def read_boxes(path: str | os.PathLike[str]) -> Result:
    with open(path, "rb") as file:
        try:
            record = json.load(file)
            if record["format"] != FORMAT:
                raise ValueError(f"its format is {record['format']!r}, and this reads {FORMAT}")
            facts = {name: record.get(name) for name in ("page", "page_count", *PLACES)}
            dpi = tuple(record["dpi"]) if record.get("dpi") else None
            return Result(_contents(upgraded_record(record)), record["source"], dpi=dpi, **facts)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise FormatError(
                f"{path}: not a result that can be read ({cause}): run gputext detect again"
            ) from None


def _contents(record: Record) -> Contents:
    quick = bool(record.get("quick"))
    rows = [[(-1, line) for line in record["lines"]]]
    for level in LEVELS[1:]:
        parents = [] if quick else rows[-1]
        rows.append([(at, child) for at, (_, row) in enumerate(parents) for child in row[level]])
    shape = record["height"], record["width"]
    block = np.array([line["block"] for line in record["lines"]], np.int32)
    if ((block < 0) | (block >= len(record["blocks"]))).any():
        raise ValueError("a line is in a block that is not there")
    lines = _boxes(rows[0], block, np.array([row.get("cell", -1) for _, row in rows[0]], np.int32))
    words = _within(lines, rows[1])
    if "text" in record:
        lines = _with_text(lines, rows[0])
        if all("text" in word for _, word in rows[1]):  # those of 0.3.0 have none
            words = _with_text(words, rows[1])
    chars = _within(words, rows[2])
    numbers = np.arange(len(record["blocks"]), dtype=np.int32)
    blocks = _boxes([(-1, each) for each in record["blocks"]], numbers)
    rotation, score = float(record["rotation"]), float(record["score"])
    return Contents(
        shape, lines, words, chars, blocks=blocks, rotation=rotation, score=score, quick=quick
    )


def _with_text(boxes: Boxes, rows: list[tuple[int, Record]]) -> Boxes:
    confidence = np.array([row["confidence"] for _, row in rows], np.float32)
    return replace(boxes, text=[str(row["text"]) for _, row in rows], confidence=confidence)


def _within(parents: Boxes, rows: list[tuple[int, Record]]) -> Boxes:
    above = [parent for parent, _ in rows]
    return _boxes(rows, parents.block[above], parents.cell[above])


def _boxes(rows: list[tuple[int, Record]], block: Array, cell: Array = None) -> Boxes:
    plain = Boxes(
        np.array([row["box"] for _, row in rows], np.int32).reshape(len(rows), 4),
        np.array([parent for parent, _ in rows], np.int32),
        np.array([row["score"] for _, row in rows], np.float32),
        np.array([row.get("angle", 0) for _, row in rows], np.float32),
    )
    bands = [row.get("band", own) for (_, row), own in zip(rows, plain.band.tolist(), strict=True)]
    band = np.array(bands, np.float32).reshape(len(rows), 5)
    standing = np.array([row.get("standing", False) for _, row in rows], bool)
    return Boxes(plain.xyxy, plain.parent, plain.score, plain.angle, band, block, standing, cell)
