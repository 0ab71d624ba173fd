"""The files that a path, a folder or a glob stands for, here or at a URL."""

import errno
import functools
import glob
import itertools
import logging
import os
import re
from collections import Counter
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import PurePath
from typing import NamedTuple

from gputext.formats import pictures
from gputext.images.kinds import (
    HEAD,
    is_hidden,
    kind_of,
    named_like_image,
    shard_kind,
    starts_like_image,
)
from gputext.remote import urls
from gputext.remote.credentials import without_query

logger = logging.getLogger(__name__)

_REDACTED_VIDEO = re.compile(r"\.\w+\.redacted\.(mp4|m4v|mov|mkv)\Z")

_NO_MATCH = "No such file, and no match as a glob"


class Listed(NamedTuple):
    location: str  # the path or URL, in the user's spelling
    name: str  # below the folder that was searched
    version: str | None = None  # at a URL, what changes with the file


def search(
    path: str, without: str | None = None, passed_over: Counter[str] | None = None
) -> Iterator[Listed]:
    """The sorted images of a path or a URL. It fails at once if there is nothing of that name.

    Archives, tables and videos count if the path or the glob itself names them. The folder
    `without` is not entered. Other files that it meets are counted in `passed_over`, by kind.
    """
    passed_over = Counter() if passed_over is None else passed_over
    if urls.is_url(path):
        return iter(urls.ask(path, functools.partial(_listed, passed_over=passed_over)))
    folder, names = _expand(path, without, passed_over)
    return (Listed(os.path.join(folder, name), name) for name in names)


def _expand(path: str, without: str | None, passed_over: Counter[str]) -> tuple[str, Iterator[str]]:
    """A folder, and the names below it."""
    if os.path.isdir(path):
        return path, _Walk(path, (), without, passed_over).names()
    folder, pattern = os.path.split(path)
    if os.path.lexists(path):
        return folder, iter([pattern])
    if not glob.has_magic(path):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
    while folder and not os.path.isdir(folder) and folder != os.path.dirname(folder):
        folder, above = os.path.split(folder)  # what exists is taken as it is spelt, brackets too
        pattern = os.path.join(above, pattern)
    if os.path.basename(pattern) in ("", "**"):
        pattern = os.path.join(pattern, "*")
    walk = _Walk(folder, PurePath(pattern).parts, without, passed_over)
    names = walk.names()
    first = list(itertools.islice(names, 1))
    if not (first or walk.matched):
        raise FileNotFoundError(errno.ENOENT, _NO_MATCH, path)
    return folder, itertools.chain(first, names)


class _Walk:
    """One sorted pass down a tree. Unlike `glob`, it holds no list, and links cannot trap it.

    Each folder is entered with the set of how many parts of the pattern may have been matched on
    the way to it. If that is all of them, the folder is searched to its depths.
    """

    def __init__(
        self, root: str, pattern: tuple[str, ...], without: str | None, passed_over: Counter[str]
    ) -> None:
        self.matched, self._passed_over = False, passed_over
        self._root, self._pattern = root, pattern
        self._barred = {_identity(without)} if without and os.path.isdir(without) else set()
        self._start = self._with_empty_stars({0})
        self._seen: set[tuple[tuple[int, int], frozenset[int]]] = set()
        self._wants_outputs = bool(pattern and pictures.NAME.search(pattern[-1]))

    def names(self) -> Iterator[str]:
        return self._search("", self._start, self._barred)

    def _search(self, below: str, done: frozenset[int], barred: set) -> Iterator[str]:
        folder = os.path.join(self._root, below) or os.curdir
        try:
            identity = _identity(folder)
            if below and (identity in barred or (identity, done) in self._seen):
                return
            self._seen.add((identity, done))
            names, folders, links = _entries(folder)
        except OSError:
            if not below:
                raise
            yield below  # to fail in its turn, like a file that cannot be read
            return
        whole = len(self._pattern)
        for name in names:
            path, relative = os.path.join(folder, name), os.path.join(below, name)
            named = whole in self._match(done, name)
            self.matched |= named
            if not (after := self._advance(done, name)):
                if whole in done:
                    self._passed_over["hidden folders" if name in folders else "hidden"] += 1
                continue
            if name in folders:
                if not (name in links and after <= self._under_own_name(path)):
                    yield from self._search(relative, after, barred | {identity})
            elif name in links and not os.path.exists(path):
                if whole in after or not named_like_image(name):
                    yield relative  # perhaps a drive that is not mounted: let it fail aloud
            elif whole in after:
                if (named and self._is_shard(name)) or self._is_input(path):
                    yield relative
                else:
                    self._passed_over[kind_of(name)] += 1
                    logger.info("Passed over %s, which is no image, or is an output", path)

    def _advance(self, done: frozenset[int], name: str) -> frozenset[int]:
        within = set() if name.startswith(".") else done & {len(self._pattern)}
        return self._match(done, name) | within

    def _match(self, done: frozenset[int], name: str) -> frozenset[int]:
        after = set()
        for count in done - {len(self._pattern)}:
            part = self._pattern[count]
            if fnmatch(name, part) and (part.startswith(".") or not name.startswith(".")):
                after.add(count if part == "**" else count + 1)
        return self._with_empty_stars(after)

    def _with_empty_stars(self, done: set[int]) -> frozenset[int]:
        for count, part in enumerate(self._pattern):
            if part == "**" and count in done:
                done.add(count + 1)
        return frozenset(done)

    def _under_own_name(self, link: str) -> frozenset[int]:
        """How the search enters a link's folder without the link, which it would rather do."""
        target, root = (PurePath(os.path.realpath(path)) for path in (link, self._root))
        if not target.is_relative_to(root):
            return frozenset()
        return functools.reduce(self._advance, target.relative_to(root).parts, self._start)

    def _is_shard(self, name: str) -> bool:
        is_output = _REDACTED_VIDEO.search(name) and "redacted" not in "".join(self._pattern[-1:])
        return bool(shard_kind(name)) and not is_output

    def _is_input(self, path: str) -> bool:
        if not os.path.isfile(path):  # a pipe would block the run
            return False
        if os.path.basename(path) == "DICOMDIR":  # a disc's index, which starts like its images
            return False
        try:
            if pictures.NAME.search(path) and not self._wants_outputs:
                return pictures.state_of(path) != "whole"
            if named_like_image(path):
                return True
            with open(path, "rb", buffering=0) as file:
                return starts_like_image(file.read(HEAD))
        except OSError:
            return True  # it may be an image: let it fail aloud


def _entries(folder: str) -> tuple[list[str], set[str], set[str]]:
    """The sorted names in a folder, those of them that lead to folders, and those of links."""
    names, folders, links = [], set(), set()
    with os.scandir(folder) as entries:
        for entry in entries:
            names.append(entry.name)
            if entry.is_symlink():
                links.add(entry.name)
            if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():
                folders.add(entry.name)
    names.sort()
    return names, folders, links


def _listed(url: str, passed_over: Counter[str]) -> list[Listed]:
    """Files at a URL are judged by their names alone, since each look inside is a request."""
    system, path = urls.filesystem(url)
    system.invalidate_cache()
    plain = without_query(url)
    if not glob.has_magic(plain):
        details = system.info(path)
        if details["type"] != "directory" and not plain.endswith("/"):
            return [Listed(url, plain.rpartition("/")[2], urls.version(details))]
        root, matches = url, {path: {"type": "directory"}}
    else:
        above = itertools.takewhile(lambda part: not glob.has_magic(part), url.split("/"))
        root, matches = "/".join(above), system.glob(path, detail=True)
        if not matches:
            raise FileNotFoundError(errno.ENOENT, _NO_MATCH, url)
    files: dict[str, dict] = {}
    for match, details in matches.items():
        if details["type"] == "directory":
            files |= system.find(match, detail=True)
        else:
            files[match] = details
    prefix = urls.filesystem(root)[1].rstrip("/") + "/"
    found = []
    for file in sorted(files, key=lambda file: file.split("/")):
        below, name = (each.removeprefix(prefix) for each in (file, without_query(file)))
        named = file in matches and shard_kind(file)
        if (named or named_like_image(file)) and not is_hidden(name):
            found.append(Listed(f"{root.rstrip('/')}/{below}", name, urls.version(files[file])))
        elif not file.endswith("/"):  # a folder's marker
            passed_over[kind_of(name)] += 1
    return found


def _identity(folder: str) -> tuple[int, int]:
    status = os.stat(folder)
    return status.st_dev, status.st_ino
