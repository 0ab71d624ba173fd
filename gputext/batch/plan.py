"""Which inputs a run has and what their outputs are called, settled before any work."""

import hashlib
import os
import re
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gputext.errors import ImageError, OptionError
from gputext.io.folders import expand
from gputext.io.parquet import FOLDERS
from gputext.io.pngs import state_of

PICTURES = ("mask", "ink", "removal", "overlay")
COCO = "coco.json"

_OUTPUT = re.compile(rf"(.+?)(\.p\d{{4,}})?\.(json|({'|'.join(PICTURES)})\.png)", re.DOTALL)
_PAGE = re.compile(r"\.p\d{4,}$")
_IGNORES_CASE = sys.platform in ("darwin", "win32")


class Input(NamedTuple):
    path: str
    name: str  # below the output folder
    stamp: str  # changes with the file and with the settings

    def __str__(self) -> str:
        return self.path


class Plan:
    """`missing` holds an error for each PATH that names no image."""

    def __init__(self, paths: Sequence[str], out: str, recipe: str) -> None:
        self.out = out
        self.missing: list[Exception] = []
        self._recipe = recipe
        self._roots: dict[str, str] = {}  # by name; no more is held, as there may be millions
        if os.path.lexists(out) and not os.path.isdir(out):
            raise OptionError(f"{out} is a file: give -o a folder")
        for path in paths:
            try:
                self._add(path)
            except (OSError, ImageError) as error:
                self.missing.append(error)
        self._check_outputs()

    def __iter__(self) -> Iterator[Input]:
        return (self[name] for name in self._roots)

    def __getitem__(self, name: str) -> Input:
        path = self._path(name)
        try:
            status = os.stat(path)
            # Archives and `cp -p` give different files one modification time.
            state = status.st_size, status.st_mtime_ns, status.st_ctime_ns
        except OSError:
            return Input(path, name, "")  # matches nothing, and fails when it is read
        return Input(path, name, hashlib.sha256(f"{state}{self._recipe}".encode()).hexdigest()[:20])

    @property
    def names(self) -> Iterator[str]:
        return iter(self._roots)

    def _path(self, name: str) -> str:
        return os.path.join(self._roots[name], name)

    def _add(self, path: str) -> None:
        root, names = expand(path, without=self.out)
        found = False
        for name in names:
            file = os.path.join(root, name)
            if file != path and self._below_out(file) and state_of(file) == "whole":
                continue  # an earlier run's picture, where the outputs lie among the inputs
            found = True
            if name.startswith(os.pardir + os.sep) or f"{os.sep}{os.pardir}{os.sep}" in name:
                raise OptionError(f"{path} climbs out of its folder: write it without '..'")
            if self._roots.setdefault(name, root) != root and not same_file(file, self._path(name)):
                raise self._clash(self._path(name), file)
        if not found and not same_file(path, self.out):
            raise ImageError(f"{path}: there are no images here")

    def _below_out(self, file: str) -> re.Match[str] | None:
        """If an output could have this file's place, the match of its name."""
        if not _OUTPUT.fullmatch(file):
            return None
        out, real = os.path.join(os.path.realpath(self.out), ""), os.path.realpath(file)
        return _OUTPUT.fullmatch(real.removeprefix(out)) if real.startswith(out) else None

    def _check_outputs(self) -> None:
        folded: dict[str, str] = {}
        folders = set()
        for name in self._roots:
            path, rival = self._path(name), _PAGE.sub("", name)
            if rival != name and rival in self._roots:
                raise self._clash(self._path(rival), path)
            if _IGNORES_CASE and (rival := folded.setdefault(name.casefold(), name)) != name:
                raise self._clash(self._path(rival), path)
            if (output := self._below_out(path)) and output[1] in self._roots:
                raise OptionError(f"{path} is an input and would be overwritten: choose another -o")
            if name.partition(os.sep)[0] in FOLDERS or f"{name}.json" == COCO:
                raise OptionError(f"the output of {path} has a name that is reserved: rename it")
            folder = os.path.dirname(name)
            while folder and folder not in folders:
                folders.add(folder)
                if (output := _OUTPUT.fullmatch(folder)) and output[1] in self._roots:
                    raise self._clash(self._path(output[1]), path)
                folder = os.path.dirname(folder)

    def _clash(self, one: str, other: str) -> OptionError:
        return OptionError(
            f"{one} and {other} would share an output in {self.out}: "
            "give a folder above both, or run them into different folders"
        )


def same_file(one: str, other: str) -> bool:
    try:
        return os.path.samefile(one, other)
    except OSError:
        return False


def is_rival(recorded: str, source: Input) -> bool:
    """Whether an earlier run's input of the same name is another file, which still exists."""
    return os.path.exists(recorded) and not same_file(recorded, source.path)
