"""Results as a COCO data set."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator

from gputext.formats.atomic import replacing
from gputext.formats.records import Record, flat_polygons, place_of
from gputext.results.contents import LEVELS
from gputext.results.result import Result

_DESCRIPTION = "Text found by gputext"


def write_coco(results: Iterable[Result], path: str | os.PathLike[str]) -> list[Result]:
    """Write COCO JSON, in flat memory, with the categories line (1), word (2) and char (3).

    Failed results are returned rather than written, since there they would look like images
    with no text.

    >>> import json, pathlib, tempfile, numpy, gputext
    >>> results = gputext.detect_many([("a.png", numpy.zeros((20, 30)))])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     failed = write_coco(results, f"{folder}/coco.json")
    ...     json.loads(pathlib.Path(folder, "coco.json").read_text())["images"]
    [{'id': 1, 'file_name': 'a.png', 'width': 30, 'height': 20}]
    """
    categories = [
        {"id": number, "name": level[:-1], "supercategory": "text"}
        for number, level in enumerate(LEVELS, 1)
    ]
    head = {"info": {"description": _DESCRIPTION}, "licenses": [], "categories": categories}
    failed = []
    image_id = box_id = 0
    with replacing(path) as file, tempfile.TemporaryFile() as images:
        file.write(json.dumps(head)[:-1].encode() + b', "annotations": [')
        for result in results:
            if result.error:
                failed.append(result)
                continue
            image_id += 1
            images.write(_entry(_image(result, image_id), image_id))
            for annotation in _annotations(result, image_id, box_id + 1):
                box_id += 1
                file.write(_entry(annotation, box_id))
        file.write(b'\n], "images": [')
        images.seek(0)
        shutil.copyfileobj(images, file)
        file.write(b"\n]}\n")
    return failed


def is_ours(path: str) -> bool:
    with open(path, "rb") as file:
        return _DESCRIPTION.encode() in file.read(100)


def _image(result: Result, image_id: int) -> Record:
    height, width = result.shape
    name = str(image_id if result.source is None else result.source)
    image = {"id": image_id, "file_name": name, "width": width, "height": height}
    image |= {"quick": True} if result.quick else {}
    return image | ({"page": result.page} if result.page else {}) | place_of(result)


def _annotations(result: Result, image_id: int, first: int) -> Iterator[Record]:
    first_above = 0
    for category, level in enumerate(result.levels, 1):
        boxes = getattr(result, level).to_numpy()
        columns = (
            boxes.xyxy.tolist(),
            flat_polygons(boxes),
            boxes.band[:, 2:4].prod(axis=1, dtype=float).round(2).tolist(),
            boxes.score.tolist(),
            boxes.parent.tolist(),
        )
        for row, (box, polygon, area, score, parent) in enumerate(zip(*columns, strict=True)):
            x0, y0, x1, y1 = box
            yield {
                "id": first + row,
                "image_id": image_id,
                "category_id": category,
                "bbox": [x0, y0, x1 - x0, y1 - y0],
                "area": area,
                "segmentation": [polygon],
                "iscrowd": 0,
                "score": round(score, 3),
                "parent_id": first_above + parent if parent >= 0 else None,
            }
        first_above, first = first, first + len(boxes)


def _entry(value: object, number: int) -> bytes:
    return (b"\n" if number == 1 else b",\n") + json.dumps(value).encode()
