"""What earlier versions stored, in today's form. Nothing else knows how they differed.

0.1.0 had no bands, blocks or shards, and no checksums. It noted only an input's unresolved path
and its stamp. 0.2.0 stored URLs with their secrets. 0.3.0 had no cells, and no text of words.
"""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from gputext.formats.parquet import BAND, EDGES, NOTES, Collector, Tables, results_of
from gputext.remote.credentials import public
from gputext.remote.urls import resolved
from gputext.results.boxes import Boxes


def upgraded_record(record: dict[str, Any]) -> dict[str, Any]:
    """Of a JSON file. Each line becomes a block, and the page has its best line's score."""
    if "blocks" in record:
        return record
    lines = record["lines"]
    words = [word for line in lines for word in line["words"]]
    for box in (*lines, *words, *(char for word in words for char in word["chars"])):
        box["standing"] = bool(_stands(box.get("angle", 0)))
    for number, line in enumerate(lines):
        line["block"] = number
    score = max((line["score"] for line in lines), default=0)
    return record | {"blocks": lines, "rotation": 0, "score": score}


def upgraded_tables(tables: Tables) -> Tables:
    """With the values that the JSON files of the same images are read as."""
    boxes, images = tables
    if "cell" not in boxes.column_names:
        boxes = boxes.append_column("cell", [np.full(len(boxes), -1, np.int32)])
    if "polygon" in boxes.column_names:
        return Tables(boxes, images)
    parent, score, angle = (boxes[name].to_numpy() for name in ("parent", "score", "angle"))
    bands = Boxes(np.column_stack(boxes.select(EDGES).columns), parent, score, angle).band
    for name, column in (*zip(BAND, bands.T, strict=True), ("standing", _stands(angle))):
        boxes = boxes.append_column(name, [column])
    rows = Collector()
    for result, row in results_of(Tables(boxes, images)):
        rows.add(result, **{name: row[name] for name in NOTES if name in row})
    return rows.take()


def upgraded_notes(notes: Mapping[str, Any]) -> dict[str, Any]:
    """Of an input, from a JSON file or a row. Its `name` stays None if there was none."""
    filled = dict.fromkeys(NOTES) | {"entry": 0, "last": True}
    filled |= {name: value for name, value in notes.items() if value is not None}
    path = public(notes["path"] if filled["mark"] else resolved(notes["path"]))
    return filled | {"source": public(notes["source"]), "path": path}


def name_of_input(path: str, output: str) -> str:
    """Where no name was noted: that of its output, or "" if the run's OUT lay deeper."""
    return output if path.endswith(os.sep + output) else ""


def _stands(angle: Any) -> Any:
    """All that was read downwards was a column of upright characters."""
    return abs(angle - 90) <= 45
