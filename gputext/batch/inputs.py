"""What makes an input the same one from run to run, and what makes it a changed one."""

import errno
import hashlib
import os
import stat
from collections.abc import Mapping
from enum import IntEnum
from typing import Any, NamedTuple

from gputext.formats.parquet import as_text
from gputext.remote.credentials import public, without_credentials
from gputext.remote.urls import resolved
from gputext.sources.folders import Listed


class Input(NamedTuple):
    source: str  # as the user spelt it, less any secret
    name: str  # below the output folder
    path: str  # its identity: the same however it was spelt
    stamp: str  # a `Stamp`, joined by dashes
    mark: str | None  # stays when the file is moved, or access to its URL is renewed
    location: str = ""  # where this run reads it, which is never stored

    def __str__(self) -> str:
        return self.source


class Stamp(NamedTuple):
    """Digests of all that decides an input's results. Until 0.3.0 one digest stood for it all."""

    file: str
    settings: str = ""  # and gputext's version
    sampling: str = ""
    engine: str = ""  # empty if the lines are not read

    @classmethod
    def of(cls, source: Input) -> "Stamp":
        return cls(*source.stamp.split("-"))


class Change(IntEnum):
    """What sets a run apart from the one that made an output. Each undoes more than the last."""

    NONE = 0
    ENGINE = 1  # the same lines are to be read, or read by another engine
    SETTINGS = 2
    FILE = 3


def change_of(made_from: Input, source: Input) -> Change:
    """A run that does not read leaves the text of one that did."""
    old, new = Stamp.of(made_from), Stamp.of(source)
    is_copy = made_from.path != source.path and made_from.mark != source.mark
    if old.file != new.file and (old.settings or is_copy):
        return Change.FILE
    if (old.settings, old.sampling) != (new.settings, new.sampling):
        return Change.SETTINGS
    return Change.NONE if new.engine in ("", old.engine) else Change.ENGINE


def examine(listed: Listed, recipe: Stamp) -> Input:
    """`recipe` lacks only the file's digest."""
    source = public(listed.location)
    if listed.version is not None:
        # Only an ETag or a time can show that a URL with other credentials gives the same file.
        is_dated = not listed.version.endswith(" None")
        address = without_credentials(listed.location) if is_dated else source
        state = mark = f"{address} {listed.version}"
    else:
        status = os.stat(source := listed.location)
        if stat.S_ISDIR(status.st_mode):  # a search gives one only if it could not be listed
            os.scandir(source).close()
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), source)
        # Archives and `cp -p` give different files one modification time.
        state = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        mark = f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"
        if status.st_mtime_ns % 10**9 == 0:  # as from an archive, perhaps into a reused inode
            mark += state
    stamp = "-".join(recipe._replace(file=digest(state)))
    return Input(source, listed.name, identity(source), stamp, digest(mark), listed.location)


def recorded(notes: Mapping[str, Any]) -> Input:
    """As a JSON file or a row names it."""
    return Input(notes["source"], notes["name"], notes["path"], notes["stamp"], notes["mark"])


def identity(source: str) -> str:
    return str(as_text(public(resolved(source))))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:20]
