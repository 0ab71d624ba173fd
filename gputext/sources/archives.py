"""The images in tar and zip files."""

import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from typing import IO, Any

from gputext.errors import ImageError
from gputext.images.kinds import HEAD, is_hidden, named_like_image, starts_like_image
from gputext.sources.entry import Entry

_KEY = re.compile(r"(.*/)?[^.]*", re.DOTALL)  # WebDataset's: all before the base name's first dot
# A zip's member that is damaged, locked, or packed in a way that Python lacks.
_UNREADABLE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError)


def tar_entries(file: IO[bytes], most_bytes: int, seeks: bool) -> Iterator[Entry]:
    """In the archive's order. `tarfile` takes any bad header for the end, so we watch them."""
    zeros = damaged = False  # whether the last block was empty; whether a bad one was passed over

    class Header(tarfile.TarInfo):
        @classmethod
        def fromtarfile(cls, tar: tarfile.TarFile) -> Any:
            nonlocal zeros, damaged
            try:
                header, zeros = super().fromtarfile(tar), False
            except tarfile.HeaderError as error:
                zeros |= isinstance(error, tarfile.EOFHeaderError)  # type: ignore[attr-defined]
                damaged |= isinstance(error, tarfile.InvalidHeaderError)  # type: ignore[attr-defined]
                raise
            return header

    mode: Any = "r:*" if seeks else "r|*"
    with tarfile.open(fileobj=file, mode=mode, tarinfo=Header, ignore_zeros=True) as tar:
        while True:
            member = tar.next()
            tar.members.clear()  # type: ignore[attr-defined]  # or it remembers every header
            if damaged and (member or zeros):
                where = f"before {member.name}" if member else "at its end"
                yield Entry(partial(_damaged, f"a header {where} cannot be read"))
                damaged = False
            if member is None:
                break
            if member.isdir():
                continue
            if member.isfile():
                opener = partial(tar.extractfile, member)
                yield from _if_image(member.name, member.size, opener, most_bytes)
            elif named_like_image(member.name) and not is_hidden(member.name):
                cause = "it is a link, not a file: pack it with tar -h --hard-dereference"
                yield _entry(member.name, partial(ImageError, cause))
    if not zeros:
        raise EOFError("its end is missing")


def zip_entries(file: IO[bytes], most_bytes: int) -> Iterator[Entry]:
    """In the order of the archive's directory."""

    def read(unguarded: Any) -> Any:
        try:
            return unguarded()
        except _UNREADABLE as error:
            return _damaged(str(error))

    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            name = member.filename
            if member.is_dir():
                continue
            try:
                opener = partial(archive.open, member)
                for entry in _if_image(name, member.file_size, opener, most_bytes):
                    yield entry._replace(read=entry.read and partial(read, entry.read))
            except _UNREADABLE as error:  # it may be an image
                yield _entry(name, partial(_damaged, str(error)))


def _if_image(name: str, size: int, opener: Any, most_bytes: int) -> Iterator[Entry]:
    if is_hidden(name):
        yield _entry(name, None)
    elif named_like_image(name):
        yield _entry(name, partial(_contents, opener, size, most_bytes))
    else:
        with opener() as file:
            is_image = starts_like_image(file.peek(HEAD)[:HEAD])
            read = partial(_contents, lambda: file, size, most_bytes)
            yield _entry(name, read if is_image else None)


def _contents(opener: Any, size: int, most_bytes: int) -> bytes | ImageError:
    if size > most_bytes:
        return ImageError(
            f"{size:,} bytes is more than the limit of {most_bytes:,}: "
            "raise max_pixels if the size is right"
        )
    with opener() as file:
        return file.read(size)  # no more, even if the header lies


def _entry(name: str, read: Any) -> Entry:
    return Entry(read, member=name, key=_KEY.match(name)[0])  # type: ignore[index]


def _damaged(cause: str) -> ImageError:
    return ImageError(f"a member is damaged or locked ({cause}): fetch or pack it again")
