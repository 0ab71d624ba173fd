"""COCO files as labelling tools export them."""

import functools
import logging
import math
import operator
import os
import re
from collections import defaultdict
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

import numpy as np

from gputext.errors import LabelError
from gputext.tables import Array

logger = logging.getLogger(__name__)

Entry = dict[str, Any]

_LINE, _WORD, _CHAR = (
    re.compile(rf"(text.?)?({name})s?") for name in ("line", "word", "char(acter)?|glyph")
)
_TEXT = re.compile(
    r"(.*[\W_])?text(region|block|box|area)?s?([\W_].*)?|title|heading|caption|subtitle|handwriting"
)
_NEGATED = re.compile(r"(.*[\W_])?((no[nt]?|without)[\W_]?text|text[\W_]?(free|less)).*")
_NO_TEXT = re.compile(
    r"(logo|icon|figure|image|picture|photo|table|chart|(bar|qr).?code|rule|separator|background)"
    rf"(.?region)?s?|{_NEGATED.pattern}"
)
_UPLOADED = re.compile(r"\A[0-9a-f]{8}-")  # what Label Studio puts before a file's name


def entries_by_image(coco: dict[str, Any]) -> list[tuple[dict[str, Any], list[Entry]]]:
    """Each image's record, and its labels of text in the form that a folder's have."""
    entries: dict[str, list[Entry]] = {_id(image["id"]): [] for image in coco["images"]}
    if len(entries) < len(coco["images"]):
        raise LabelError("several images have one id: number them again")
    for annotation in _of_text(coco):
        if (image := _id(annotation["image_id"])) not in entries:
            raise LabelError(f"an annotation has the image_id {image}, which no image has")
        entries[image].append(_entry(annotation))
    return list(zip(coco["images"], entries.values(), strict=True))


def image_files(coco: Path, names: list[str]) -> list[Path]:
    """Beside the file or in images/ there; or else wherever in the export the name fits best."""
    folder = coco.absolute().parent
    root = folder.parent if folder.name.lower() == "annotations" else folder

    @functools.cache
    def by_name() -> dict[str, list[Path]]:
        files = defaultdict(list)
        for below, _, held in os.walk(root, followlinks=True):
            for name in held:
                files[_UPLOADED.sub("", name)].append(Path(below, name))
        return files

    def located(name: str) -> Path:
        given = name.replace("\\", "/")
        for path in (coco.parent / given, coco.parent / "images" / given):
            if path.is_file():
                return path
        wanted = PurePosixPath(unquote(given.partition("?d=")[2]) or given).parts[::-1]

        def fit(path: Path) -> tuple[int, bool, bool]:
            same = [*map(operator.eq, wanted, path.parts[::-1]), False]
            among_images = "images" in path.relative_to(root).parts
            return same.index(False), among_images, path.parent.name in coco.stem

        if not (namesakes := by_name()[_UPLOADED.sub("", wanted[0])]):
            raise LabelError(f"{name} is nowhere in {root}")
        best, *others = sorted(namesakes, key=fit, reverse=True)
        if others and fit(others[0]) == fit(best):
            raise LabelError(f"{name} may be {best} or {others[0]}: give its folder in file_name")
        return best

    paths = list(map(located, names))
    if len(set(paths)) < len(paths):
        twice = next(path for path in paths if paths.count(path) > 1)
        raise LabelError(f"several of its images are the one file {twice}: list each once")
    return paths


def _of_text(coco: dict[str, Any]) -> list[dict[str, Any]]:
    """The annotations of the categories that are text, each piece of text once."""
    categories = {_id(each["id"]): each for each in coco.get("categories") or ()}
    groups, marked = defaultdict(list), set()
    for annotation in coco["annotations"]:
        number = _id(annotation.get("category_id"))
        category = categories.get(number, {"name": number})
        groups[name := str(category["name"]).strip().lower()].append(annotation)
        if category.get("supercategory") == "text":
            marked.add(name)
    texts = _text_names(groups, marked)
    for name in groups.keys() - texts:
        logger.warning("The category %r is taken to be no text, and is left out", name)
    for level in (_LINE, _WORD):
        wholes = [each for name in filter(level.fullmatch, texts) for each in groups[name]]
        texts = [
            name for name in texts if level.fullmatch(name) or not _holds(wholes, groups[name])
        ]
    return [annotation for name in texts for annotation in groups[name]]


def _text_names(groups: dict[str, list[dict[str, Any]]], marked: set[str]) -> list[str]:
    """`marked` are those whose supercategory is "text". A sole category needs no telling name."""
    texts, unknown = [], []
    for name, annotations in groups.items():
        if _NEGATED.fullmatch(name):
            continue
        named = any(pattern.fullmatch(name) for pattern in (_WORD, _CHAR, _TEXT))
        if len(groups) == 1 or name in marked or named or any(map(_text, annotations)):
            texts.append(name)
        elif _LINE.fullmatch(name):  # which may as well be a ruled one
            parts = (groups[other] for other in groups if not _NO_TEXT.fullmatch(other))
            others = [each for part in parts if part is not annotations for each in part]
            texts += [name] * (not others or _holds(annotations, others))
        elif not _NO_TEXT.fullmatch(name):
            unknown.append(name)
    if (unknown and not marked) or not texts:
        raise LabelError(
            f"it does not say whether {', '.join(map(repr, unknown or groups))} is text: "
            'give "supercategory": "text" to each category that is'
        )
    return texts


def _holds(wholes: list[dict[str, Any]], parts: list[dict[str, Any]]) -> bool:
    """Whether the middles of most of the parts lie in the wholes' boxes."""
    boxes = defaultdict(list)
    for whole in wholes:
        points = _outline(whole)
        boxes[_id(whole["image_id"])].append([*points.min(axis=0), *points.max(axis=0)])
    held = 0
    for part in parts if wholes else ():
        x, y = _outline(part).mean(axis=0)
        held += any(
            x0 <= x <= x1 and y0 <= y <= y1 for x0, y0, x1, y1 in boxes[_id(part["image_id"])]
        )
    return 2 * held > len(parts)


def _entry(annotation: dict[str, Any]) -> Entry:
    ignore = annotation.get("iscrowd") or 0, annotation.get("ignore") or 0
    ignored = any(str(flag).lower() not in ("0", "0.0", "false") for flag in ignore)
    return {"polygon": _outline(annotation), "text": _text(annotation), "ignore": ignored}


def _outline(annotation: dict[str, Any]) -> Array:
    """Its one polygon, or else its box, which CVAT turns clockwise about its middle."""
    outlines = annotation.get("segmentation")
    if isinstance(outlines, list) and len(outlines) == 1 and np.size(outlines[0]) >= 6:
        return np.array(outlines[0], float).reshape(-1, 2)
    try:
        x, y, width, height = box = np.array(annotation["bbox"], float)
        sound = np.isfinite(box).all() and min(width, height) >= 0
    except (TypeError, ValueError):
        sound = False
    if not sound:
        raise LabelError(
            f"image {annotation['image_id']} has the bbox {annotation['bbox']}: "
            "give four numbers, [x, y, width, height]"
        )
    angle = math.radians(float(_attribute(annotation, "rotation") or 0))
    turn = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
    half = np.array([width, height]) / 2
    return np.add((x, y), half) + (half * [(-1, -1), (1, -1), (1, 1), (-1, 1)]) @ turn


def _text(annotation: dict[str, Any]) -> Any:
    return _attribute(annotation, "text")


def _attribute(annotation: dict[str, Any], name: str) -> Any:
    return annotation.get(name, (annotation.get("attributes") or {}).get(name))


def _id(value: Any) -> str:
    """3, 3.0 and "3" are one."""
    return str(value).strip().removesuffix(".0")
