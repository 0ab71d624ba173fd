"""Which inputs a run has and what their outputs are called, settled before any work."""

import json
import os
import pickle
import re
import sqlite3
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from gputext.batch.inputs import Change, Input, Stamp, change_of, digest, examine, identity
from gputext.batch.names import COCO, OUTPUT
from gputext.batch.shards import Sampling
from gputext.errors import ImageError, OptionError
from gputext.formats.parquet import as_text
from gputext.formats.store import FOLDERS
from gputext.images.kinds import shard_kind
from gputext.remote.credentials import login, public, without_query
from gputext.remote.urls import is_url
from gputext.sources.folders import search

_PAGE = re.compile(r"\.p\d{4,}\Z")
_RESERVED = tuple(table + os.sep for table in FOLDERS)
_IGNORES_CASE = sys.platform in ("darwin", "win32")


class Plan:
    """The inputs lie in a temporary file, as there may be millions.

    `recipe` is all that decides a result. `missing` holds an error for each PATH that names no
    image, and for each file that cannot be reached; what `out` holds of those is left alone.
    """

    def __init__(
        self, paths: Sequence[str], out: str, recipe: dict[str, Any], sampling: Sampling
    ) -> None:
        self.out, self.sampling = _plain(out), sampling
        self.missing: list[Exception] = []
        self.passed_over = Counter[str]()
        settings = digest(json.dumps(recipe | {"read": None}, sort_keys=True))
        engine = digest(recipe["read"]) if "read" in recipe else ""
        self._recipe = Stamp(file="", settings=settings, engine=engine)
        self._inputs = sqlite3.connect("")
        self._inputs.executescript(
            "CREATE TABLE inputs (path UNIQUE, mark, name, whole);"
            "CREATE INDEX by_mark ON inputs (mark); CREATE INDEX by_name ON inputs (name)"
        )
        self._in_project = not is_url(self.out) and _below(self.out, os.curdir) is not None
        try:
            if os.path.lexists(self.out) and not os.path.isdir(self.out):
                raise OptionError(f"{out} is a file: give -o a folder")
            for path in paths:
                try:
                    self._add(_plain(path))
                except (OSError, ImageError) as error:
                    self.missing.append(error)
        except BaseException:
            self.close()
            raise

    def __iter__(self) -> Iterator[Input]:
        rows = self._inputs.execute("SELECT whole FROM inputs ORDER BY rowid")
        return (pickle.loads(whole) for (whole,) in rows)

    def recognise(self, recorded: Input) -> Input | None:
        """The input of this run that an output was made from, even under another path or URL."""
        if same := self._find("path", recorded.path):
            return same
        if os.path.lexists(recorded.path):
            return None
        return self._find("mark", recorded.mark) or self._in_copied_project(recorded)

    def redoes(self, recorded: Input) -> bool:
        """Whether this run's settings would make an output false, though its input is the same."""
        source = self.recognise(recorded)
        return source is not None and change_of(recorded, source) is Change.SETTINGS

    def check_names(self) -> None:
        """For a run that writes files: no two inputs may share one, and none may lie in its way."""
        for source in self:
            name = source.name
            rivals = [name, _PAGE.sub("", name)]
            folder = name
            while folder := os.path.dirname(folder):
                if output := OUTPUT.fullmatch(folder):
                    rivals.append(output[1])
            for rival in rivals:
                if (other := self._find("name", _folded(rival))) and other != source:
                    raise OptionError(
                        f"{other} and {source} would share an output in {self.out}: "
                        "give a folder above both, or run them into different folders"
                    )
            if self._is_in_the_way(source):
                raise OptionError(
                    f"{source} is an input and would be overwritten: choose another -o"
                )
            if name.startswith(_RESERVED) or f"{name}.json" == COCO:
                raise OptionError(f"the output of {source} has a name that is reserved: rename it")

    def close(self) -> None:
        self._inputs.close()

    def _add(self, path: str) -> None:
        own_tables = tuple(identity(os.path.join(self.out, table, "")) for table in FOLDERS)
        found = None
        for found in search(path, self.out, self.passed_over):
            sampled = self.sampling.describe(shard_kind(found.location))
            try:
                source = examine(found, self._recipe._replace(sampling=digest(str(sampled))))
            except OSError as error:
                self.missing.append(error)
                continue
            if source.path.startswith(own_tables):
                continue
            twin = self._find("path", source.path)
            if twin and (user := login(found.location)) != login(twin.location):
                source = source._replace(path=public(f"{source.path}#{user}"))
            has_query = without_query(source.path) != source.path
            if has_query and self._find("name", _folded(source.name)):
                source = source._replace(name=f"{source.name}~{digest(source.path)}")
            self._inputs.execute(
                "INSERT OR IGNORE INTO inputs VALUES (?, ?, ?, ?)",
                (source.path, source.mark, _folded(source.name), pickle.dumps(source)),
            )
        if not found and not same_file(path, self.out):
            hint = "name archives, tables and videos by a glob"
            raise ImageError(f"{public(path)}: there are no images here: {hint}")

    def _find(self, column: str, value: str | None) -> Input | None:
        query = f"SELECT whole FROM inputs WHERE {column} = ? LIMIT 1"
        row = self._inputs.execute(query, (value,)).fetchone()
        return row and pickle.loads(row[0])

    def _in_copied_project(self, recorded: Input) -> Input | None:
        """The same command, after the working folder was copied here with inputs and outputs."""
        relative = os.path.normpath(recorded.source)
        if self._in_project and recorded.path.endswith(os.sep + relative):
            return self._find("path", as_text(os.path.join(os.getcwd(), relative)))
        return None

    def _is_in_the_way(self, source: Input) -> bool:
        if not OUTPUT.fullmatch(source.name):
            return False
        output = OUTPUT.fullmatch(_below(source.source, self.out) or "")
        return bool(output and self._find("name", _folded(output[1])))


def same_file(one: str, other: str) -> bool:
    try:
        return os.path.samefile(one, other)
    except OSError:
        return False


def _below(path: str, folder: str) -> str | None:
    """The name of a path below a folder, if it lies there."""
    path, folder = os.path.realpath(path), os.path.join(os.path.realpath(folder), "")
    return path.removeprefix(folder) if os.path.join(path, "").startswith(folder) else None


def _plain(location: str) -> str:
    return location.removeprefix("file://")


def _folded(name: str) -> str | None:
    return as_text(name.casefold() if _IGNORES_CASE else name)
