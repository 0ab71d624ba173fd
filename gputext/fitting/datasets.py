"""Reads users' labels: a folder of images and boxes, or a COCO file."""

import json
import logging
import os
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from gputext.errors import LabelError
from gputext.fitting import coco
from gputext.fitting.labels import Example, from_entry, lines_of
from gputext.images.reading import read
from gputext.results.polygons import corners_of
from gputext.tables import Array

logger = logging.getLogger(__name__)

Level = Literal["lines", "words"]

_LINE_ASPECT = 4  # labels with no text are lines if most are at least so many times as long as high
_OUTSIDE = 0.1  # of an image's size, by which a label may stick out of it


class Labelled(NamedTuple):
    """An image's file, perhaps its mask's, and its labels with the file that they are from."""

    image: Path
    mask: Path | None
    entries: list[coco.Entry]
    source: Path
    size: tuple[int, ...] | None = None  # the width and height that the labels were drawn on


def find_labelled(data: str | os.PathLike[str]) -> list[Labelled]:
    path = Path(data)
    labelled = _in_folder(path) if path.is_dir() else _in_coco(path)
    return [each._replace(entries=_checked(each, each.entries)) for each in labelled]


def level_of(labelled: list[Labelled]) -> Level:
    """Labels are lines if some have words or spaces in them, or if they are long."""
    entries = [entry for each in labelled for entry in each.entries if not entry.get("ignore")]
    if not entries:
        raise LabelError("no image has a label: give the boxes of the text in at least some")
    if any("words" in entry for entry in entries):
        return "lines"
    if np.mean([" " in entry["text"].strip() for entry in entries]) > 0.1:
        return "lines"
    labels = list(map(from_entry, entries))
    aspects = [each.extent / max(each.height, 1) for each in labels]
    return "lines" if np.median(aspects) >= _LINE_ASPECT else "words"


def load(labelled: Labelled, level: Level) -> Example:
    pixels, labels = read(labelled.image), list(map(from_entry, labelled.entries))
    size = np.array(pixels.shape[1::-1])
    if labelled.size and labelled.size != tuple(size):
        raise LabelError(
            f"{labelled.source}: the labels of {labelled.image.name} are for {labelled.size[0]} x "
            f"{labelled.size[1]} pixels, but upright it is {size[0]} x {size[1]}: give the images "
            "that were labelled"
        )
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


def _checked(labelled: Labelled, entries: list[coco.Entry]) -> list[coco.Entry]:
    """Each with a polygon and text. One of no size is a stray click, and is left out."""
    checked = []
    for number, entry in enumerate(entries, 1):
        where = f"{labelled.source}: label {number} of {labelled.image.name}"
        try:
            polygon, text = _polygon(entry), entry.get("text")
            words = {"words": _checked(labelled, entry["words"])} if entry.get("words") else {}
        except LabelError:
            raise
        except (KeyError, TypeError, ValueError) as error:
            cause = 'it has no "box" or "polygon"' if isinstance(error, KeyError) else error
            raise LabelError(f"{where}: {cause}") from None
        if np.linalg.matrix_rank(polygon - polygon[0]) < 2:
            logger.warning("%s has no size, and is left out", where)
        elif polygon.max() <= 1:
            raise LabelError(f"{where}: its numbers are shares of the image: give pixels")
        else:
            text = "" if text is None else str(text)
            checked.append(
                {"polygon": polygon, "text": text, "ignore": entry.get("ignore")} | words
            )
    return checked


def _polygon(entry: coco.Entry) -> Array:
    if "polygon" in entry:
        points = np.array(entry["polygon"], float)
        if points.shape[1:] != (2,) or len(points) < 3 or not np.isfinite(points).all():
            raise ValueError("a polygon is three or more [x, y]")
        return points
    box = np.array(entry["box"], float)
    if box.shape != (4,) or not np.isfinite(box).all() or (box[2:] < box[:2]).any():
        raise ValueError(f"a box is [x0, y0, x1, y1] with x0 < x1 and y0 < y1, not {entry['box']}")
    return corners_of(box)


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
    record = _json(path)
    try:
        listed = coco.entries_by_image(record)
        files = coco.image_files(path, [image["file_name"] for image, _ in listed])
        return [
            Labelled(file, None, entries, path, _stated_size(image))
            for file, (image, entries) in zip(files, listed, strict=True)
        ]
    except LabelError as error:
        raise LabelError(f"{path}: {error}") from None
    except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
        raise LabelError(f"{path} is no COCO file ({type(error).__name__}: {error})") from None


def _stated_size(image: dict[str, Any]) -> tuple[int, ...] | None:
    size = tuple(round(float(image.get(side) or 0)) for side in ("width", "height"))
    return size if min(size) > 0 else None
