"""The files of each image.

The JSON is written last and carries the input's stamp, and pictures are removed before a stale
JSON is. So a picture beside a fresh JSON is fresh, wherever a run was killed.
"""

import functools
import os
import re
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from gputext.batch.originals import Originals
from gputext.batch.plan import PICTURES, Input, is_rival
from gputext.errors import OutputError
from gputext.io import pngs, records
from gputext.io.atomic import remove
from gputext.io.reading import naming
from gputext.plot import overlay
from gputext.result import Result
from gputext.settings import Settings
from gputext.tables import Array


class Files:
    def __init__(self, out: str, pictures: Collection[str], settings: Settings) -> None:
        self._out = out
        self._pictures = pictures
        self._described = settings.describe()
        self._documents = functools.cache(_documents)
        self._originals = Originals(settings)

    def finished(self, source: Input) -> dict[int | None, int | None]:
        """The pages that need nothing more, each with the number of pages."""
        pages = {}
        for page, stem in self._stems(source):
            head = self._head(stem, source)
            if head and _is_fresh(head, source) and not self._lacking(stem):
                pages[page] = head["page_count"]
        return pages

    def read(self, source: Input, page: int | None) -> Result:
        result = records.read_boxes(f"{self._stem(source, page)}.json")
        result.source = source
        return result

    def clear_stale(self, source: Input) -> None:
        """What came from another state of the file must not pass for its result if it now fails."""
        for _, stem in self._stems(source) if source.stamp else ():
            if not _is_fresh(self._head(stem, source), source):
                _clear(stem)

    def write(self, result: Result) -> None:
        source = result.source
        stem = self._stem(source, result.page)
        fresh = _is_fresh(self._head(stem, source), source)
        if not fresh:
            _clear(stem)
        for kind in self._lacking(stem):
            path = f"{stem}.{kind}.png"
            if pngs.state_of(path) == "foreign":
                raise OutputError(f"{source}: {IN_THE_WAY.format(path)}")
            pngs.write_png(self._picture(kind, result), path, result.dpi)
        if not fresh:
            origin = {"path": os.path.abspath(source.path), "stamp": source.stamp}
            records.write_json(result, f"{stem}.json", settings=self._described, input=origin)

    def close(self) -> None:
        self._originals.close()

    def _picture(self, kind: str, result: Result) -> Array:
        if kind == "overlay":
            with naming(result.source, result.page):
                return np.asarray(overlay(result, self._originals.document(result.source.path)))
        return result.mask if kind == "mask" else getattr(result, _MAKERS[kind])()

    def _lacking(self, stem: str) -> list[str]:
        return [kind for kind in self._pictures if pngs.state_of(f"{stem}.{kind}.png") != "whole"]

    def _head(self, stem: str, source: Input) -> dict[str, Any] | None:
        head = records.read_head(path := f"{stem}.json")
        if head is None:
            return None
        if not (isinstance(head, dict) and {"format", "source", "lines"} <= head.keys()):
            raise OutputError(f"{source}: {IN_THE_WAY.format(path)}")
        if is_rival(recorded := head.get("input", {}).get("path", ""), source):
            raise OutputError(f"{source}: its output is taken: {path} is from {recorded}")
        return head

    def _stem(self, source: Input, page: int | None) -> str:
        return os.path.join(self._out, source.name) + (f".p{page:04}" if page else "")

    def _stems(self, source: Input) -> Iterator[tuple[int | None, str]]:
        folder, name = os.path.split(self._stem(source, None))
        for page in (None, *self._documents(folder).get(name, ())):
            yield page, self._stem(source, page)


_MAKERS = {"ink": "ink", "removal": "removal_mask"}
IN_THE_WAY = "another program's file is in the way: move {}, or choose another -o"


def _is_fresh(head: dict[str, Any] | None, source: Input) -> bool:
    return bool(source.stamp and head and head.get("input", {}).get("stamp") == source.stamp)


def _clear(stem: str) -> None:
    for kind in PICTURES:
        if pngs.state_of(path := f"{stem}.{kind}.png") in ("whole", "cut off"):
            remove(path)
    remove(f"{stem}.json")


def _documents(folder: str) -> dict[str, list[int]]:
    """The page numbers that each document has in an output folder."""
    pages: dict[str, list[int]] = {}
    if os.path.isdir(folder):
        with os.scandir(folder) as entries:
            for entry in entries:
                if match := re.fullmatch(r"(.+)\.p(\d{4,})\.json", entry.name, re.DOTALL):
                    pages.setdefault(match[1], []).append(int(match[2]))
    return {name: sorted(numbers) for name, numbers in pages.items()}
