"""What makes an input the same one from run to run, and what makes it a changed one."""

import errno
import hashlib
import os
import stat
from collections.abc import Mapping
from typing import Any, NamedTuple

from gputext.formats.parquet import as_text
from gputext.remote.credentials import public, without_credentials
from gputext.remote.urls import resolved
from gputext.sources.folders import Listed


class Input(NamedTuple):
    source: str  # as the user spelt it, less any secret
    name: str  # below the output folder
    path: str  # its identity: the same however it was spelt
    stamp: str  # changes with the file and with the settings
    mark: str | None  # stays when the file is moved, or access to its URL is renewed
    location: str = ""  # where this run reads it, which is never stored

    def __str__(self) -> str:
        return self.source


def examine(listed: Listed, recipe: str) -> Input:
    """`recipe` is all else that decides the results."""
    source = public(listed.location)
    if listed.version is not None:
        # Only an ETag or a time can show that a URL with other credentials gives the same file.
        is_dated = not listed.version.endswith(" None")
        state = mark = (
            f"{without_credentials(listed.location) if is_dated else source} {listed.version}"
        )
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
    stamp = digest(state + recipe)
    return Input(source, listed.name, identity(source), stamp, digest(mark), listed.location)


def recorded(notes: Mapping[str, Any]) -> Input:
    """As a JSON file or a row names it."""
    return Input(notes["source"], notes["name"], notes["path"], notes["stamp"], notes["mark"])


def identity(source: str) -> str:
    return str(as_text(public(resolved(source))))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:20]
