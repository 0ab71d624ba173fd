"""A result as JSON, and back."""

import json
import os
from typing import Any

import numpy as np

from gputext.boxes import Boxes
from gputext.errors import FormatError
from gputext.io.atomic import replacing
from gputext.io.reading import read
from gputext.result import LEVELS, Contents, Result

FORMAT = 1

_START, _LINES, _END = b'{"format": %d, "source": ' % FORMAT, b', "lines": [\n', b"\n]}\n"


def write_json(result: Result, path: str, **more: Any) -> None:
    """All but the boxes go on the first line, where `read_head` finds them cheaply."""
    head = {
        "format": FORMAT,
        "source": str(result.source),
        "page": result.page,
        "page_count": result.page_count,
        "width": result.shape[1],
        "height": result.shape[0],
        "dpi": result.dpi,
        **more,
    }
    nested: list[str] = []
    below = None
    for level in reversed(LEVELS):
        boxes = getattr(result, level).to_numpy()
        tails = ["}"] * len(boxes)
        if below:
            children: list[list[str]] = [[] for _ in tails]
            for parent, text in zip(below[1], nested, strict=True):
                children[parent].append(text)
            tails = [f', "{below[0]}": [{", ".join(own)}]}}' for own in children]
        columns = boxes.xyxy.tolist(), boxes.score.tolist(), boxes.angle.tolist(), tails
        nested = [
            f'{{"box": {box}, "score": {score:.3f}, "angle": {angle:.1f}{tail}'
            for box, score, angle, tail in zip(*columns, strict=True)
        ]
        below = level, boxes.parent.tolist()
    with replacing(path) as file:
        file.write(json.dumps(head)[:-1].encode() + _LINES + ",\n".join(nested).encode() + _END)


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
    pixels = contents.shape[0] * contents.shape[1]
    if os.path.exists(mask := f"{stem}.mask.png"):
        contents.mask = read(mask, max_pixels=pixels) > 0
    if os.path.exists(ink := f"{stem}.ink.png"):
        contents.ink = read(ink, max_pixels=pixels)
    return result


def read_boxes(path: str | os.PathLike[str]) -> Result:
    with open(path, "rb") as file:
        try:
            record = json.load(file)
            if record["format"] != FORMAT:
                raise ValueError(f"its format is {record['format']!r}, and this reads {FORMAT}")
            levels = []
            rows = [(-1, line) for line in record["lines"]]
            for below in (*LEVELS[1:], None):
                levels.append(_boxes(rows))
                if below:
                    rows = [(at, child) for at, (_, row) in enumerate(rows) for child in row[below]]
            lines, words, chars = levels
            return Result(
                Contents((record["height"], record["width"]), lines, words, chars),
                record["source"],
                record.get("page"),
                record.get("page_count"),
                tuple(record["dpi"]) if record.get("dpi") else None,
            )
        except (KeyError, TypeError, ValueError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise FormatError(
                f"{path}: not a result that can be read ({cause}): run gputext detect again"
            ) from None


def _boxes(rows: list[tuple[int, dict[str, Any]]]) -> Boxes:
    return Boxes(
        np.array([row["box"] for _, row in rows], np.int32).reshape(len(rows), 4),
        np.array([parent for parent, _ in rows], np.int32),
        np.array([row["score"] for _, row in rows], np.float32),
        np.array([row.get("angle", 0) for _, row in rows], np.float32),
    )
