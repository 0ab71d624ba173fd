"""Reads users' labels: a folder of images and boxes, or a COCO file."""

import json
import os
from collections import defaultdict
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from gputext.errors import LabelError
from gputext.fitting.labels import Example, Label, from_entry, lines_of
from gputext.images.reading import read
from gputext.tables import Array

Level = Literal["lines", "words"]

_LINE_ASPECT = 4  # labels with no text are lines if most are at least so many times as long as high
_OUTSIDE = 0.1  # of an image's size, by which a label may stick out of it


class Labelled(NamedTuple):
    """An image's file, perhaps its mask's, and its labels with the file that they are from."""

    image: Path
    mask: Path | None
    entries: list[dict[str, Any]]
    source: Path


def find_labelled(data: str | os.PathLike[str]) -> list[Labelled]:
    path = Path(data)
    return _in_folder(path) if path.is_dir() else _in_coco(path)


def level_of(labelled: list[Labelled]) -> Level:
    """Labels are lines if some have words or spaces in them, or if they are long."""
    entries = [entry for each in labelled for entry in each.entries if not entry.get("ignore")]
    if not entries:
        raise LabelError("no image has a label: give the boxes of the text in at least some")
    if any("words" in entry for entry in entries):
        return "lines"
    if np.mean([" " in (entry.get("text") or "").strip() for entry in entries]) > 0.1:
        return "lines"
    labels = [label for each in labelled for label in _labels(each)]
    aspects = [each.extent / max(each.height, 1) for each in labels]
    return "lines" if np.median(aspects) >= _LINE_ASPECT else "words"


def load(labelled: Labelled, level: Level) -> Example:
    pixels, labels = read(labelled.image), _labels(labelled)
    size = np.array(pixels.shape[1::-1])
    for number, label in enumerate(labels, 1):
        points = np.vstack([label.top, label.bottom])
        if (points < -_OUTSIDE * size).any() or (points > (1 + _OUTSIDE) * size).any():
            raise LabelError(
                f"{labelled.source}: label {number} of {labelled.image.name} lies outside the "
                f"image, which is {size[0]} x {size[1]}: give pixels of the upright image"
            )
    lines = labels if level == "lines" else lines_of(labels)
    return Example(pixels, lines, level == "lines", _mask(labelled, pixels))


def _mask(labelled: Labelled, pixels: Array) -> Array | None:
    if labelled.mask is None:
        return None
    mask = np.atleast_3d(read(labelled.mask)).mean(axis=2) > 127
    if mask.shape != pixels.shape[:2] or mask.mean() > 0.5:
        raise LabelError(f"{labelled.mask}: a mask has its image's size, and its text is white")
    return mask


def _labels(labelled: Labelled) -> list[Label]:
    labels = []
    for number, entry in enumerate(labelled.entries, 1):
        try:
            _check(entry)
            labels.append(from_entry(entry))
        except (KeyError, TypeError, ValueError) as error:
            cause = 'it has no "box" or "polygon"' if isinstance(error, KeyError) else error
            raise LabelError(
                f"{labelled.source}: label {number} of {labelled.image.name}: {cause}"
            ) from None
    return labels


def _check(entry: dict[str, Any]) -> None:
    if "polygon" in entry:
        points = np.array(entry["polygon"], float)
        if (
            points.ndim != 2
            or points.shape[1] != 2
            or len(points) < 3
            or not np.isfinite(points).all()
        ):
            raise ValueError("a polygon is three or more [x, y]")
    else:
        points = np.array(entry["box"], float)
        if (
            points.shape != (4,)
            or not np.isfinite(points).all()
            or (points[2:] <= points[:2]).any()
        ):
            raise ValueError(
                f"a box is [x0, y0, x1, y1] with x0 < x1 and y0 < y1, not {entry['box']}"
            )
    if points.max() <= 1:
        raise ValueError("its numbers are shares of the image: give pixels")


def _json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise LabelError(f"{path} is no JSON ({error})") from None


def _in_folder(folder: Path) -> list[Labelled]:
    images = sorted(folder.glob("images/[!.]*"))
    if not images:
        raise LabelError(f"{folder} has no images/: it needs images/NAME.png and boxes/NAME.json")
    labelled = []
    for image in images:
        boxes = folder / "boxes" / f"{image.stem}.json"
        mask = folder / "masks" / f"{image.stem}.png"
        if not boxes.exists():
            raise LabelError(f"{boxes} is missing: write [] there if {image.name} has no text")
        entries = _json(boxes)
        if not (isinstance(entries, list) and all(isinstance(entry, dict) for entry in entries)):
            raise LabelError(f'{boxes} must hold a list of {{"box": [x0, y0, x1, y1]}}')
        labelled.append(Labelled(image, mask if mask.exists() else None, entries, boxes))
    return labelled


def _in_coco(path: Path) -> list[Labelled]:
    """If it has the category "line", or else "word", as gputext's own do, only that counts."""
    coco, entries = _json(path), defaultdict(list)
    try:
        names = {each["id"]: each["name"] for each in coco.get("categories", ())}
        used = {names.get(each.get("category_id")) for each in coco["annotations"]}
        wanted = next((name for name in ("line", "word") if name in used), None)
        for each in coco["annotations"]:
            if wanted in (None, names.get(each.get("category_id"))):
                entries[each["image_id"]].append(_entry(each))
        return [
            Labelled(_beside(path, image["file_name"]), None, entries[image["id"]], path)
            for image in coco["images"]
        ]
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        if isinstance(error, LabelError):
            raise
        raise LabelError(f"{path} is no COCO file ({type(error).__name__}: {error})") from None


def _entry(annotation: dict[str, Any]) -> dict[str, Any]:
    x, y, width, height = annotation["bbox"]
    ignore = annotation.get("iscrowd") or annotation.get("ignore")
    entry = {"box": [x, y, x + width, y + height], "text": annotation.get("text"), "ignore": ignore}
    if isinstance(outlines := annotation.get("segmentation"), list) and len(outlines) == 1:
        entry["polygon"] = np.reshape(outlines[0], (-1, 2))
    return entry


def _beside(coco: Path, name: str) -> Path:
    for folder in (coco.parent, coco.parent / "images"):
        if (folder / name).is_file():
            return folder / name
    raise LabelError(f"{coco}: {name} is neither beside it nor in images/ beside it")
