"""The images that a folder or a glob stands for."""

import errno
import glob
import logging
import os
import re
from collections.abc import Iterator
from pathlib import PurePath

logger = logging.getLogger(__name__)

# HEIC and JPEG XL are here so that, with no plug-in, they fail rather than go unseen.
_EXTENSION = re.compile(
    r"\.(a?png|jpe?g|jpe|jfif|mpo|tiff?|webp|gif|bmp|pdf|p[bgpn]m|jp2|j2k|tga|avif|hei[cf]|jxl)$",
    re.IGNORECASE,
)
_SIGNATURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|II[*+]\0|MM\0[*+]|GIF8[79]a|RIFF....WEBP|BM....\0{4}|%PDF-"
    rb"|....ftyp(hei|hev|mif1|avi)|....(JXL |jP  )",
    re.DOTALL,
)


def expand(path: str, without: str | None = None) -> tuple[str, Iterator[str]]:
    """A folder, and the sorted images below it that a file, folder or glob names.

    Folders that are met on the way are left out if they are the folder `without`.
    """
    barred = {_identity(without)} if without and os.path.isdir(without) else set()
    if os.path.isdir(path):
        return path, _walk(path, "", barred)
    folder, pattern = os.path.split(path)
    if os.path.lexists(path):
        return folder, iter([pattern])
    if not glob.has_magic(path):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
    while folder and not os.path.isdir(folder) and folder != os.path.dirname(folder):
        folder, above = os.path.split(folder)  # what exists is taken as it is spelt, brackets too
        pattern = os.path.join(above, pattern)
    matches = glob.glob(pattern, root_dir=folder or None, recursive=True)
    if not matches:
        raise FileNotFoundError(errno.ENOENT, "No such file, and no match as a glob", path)
    return folder, _matched(folder, sorted(set(map(PurePath, matches))), barred)


def _matched(root: str, matches: list[PurePath], barred: set[tuple[int, int]]) -> Iterator[str]:
    walked = None
    for match in matches:
        if walked and match.is_relative_to(walked):
            continue
        path = os.path.join(root, match)
        is_folder = os.path.isdir(path)
        folders = [*match.parents[:-1], *[match] * is_folder]
        if barred and any(_identity(os.path.join(root, above)) in barred for above in folders):
            continue
        if is_folder:
            walked = match
            yield from _walk(root, str(match), barred)
        elif _is_image(path):
            yield str(match)


def _walk(root: str, below: str, barred: set[tuple[int, int]]) -> Iterator[str]:
    folder = os.path.join(root, below)
    try:
        identity = _identity(folder)
        if below and identity in barred:
            return
        barred = barred | {identity}  # a link back to it would never end
        with os.scandir(folder) as entries:
            names, folders = [], set()
            for entry in entries:
                if not entry.name.startswith("."):
                    names.append(entry.name)
                    if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():
                        folders.add(entry.name)
    except OSError:
        if not below:
            raise
        yield below  # to fail in its turn, like a file that cannot be read
        return
    names.sort()
    for name in names:
        path = os.path.join(folder, name)
        if name in folders:
            yield from _walk(root, os.path.join(below, name), barred)
        elif _is_image(path):
            yield os.path.join(below, name)
        else:
            logger.info("Passed over %s, which is no image", path)


def _is_image(path: str) -> bool:
    if not os.path.isfile(path):  # a broken link should fail; a pipe would block the run
        return bool(_EXTENSION.search(path)) and not os.path.exists(path)
    if _EXTENSION.search(path):
        return True
    try:
        with open(path, "rb", buffering=0) as file:
            return bool(_SIGNATURE.match(file.read(16)))
    except OSError:
        return True  # it may be one: let it fail aloud


def _identity(folder: str) -> tuple[int, int]:
    status = os.stat(folder)
    return status.st_dev, status.st_ino
