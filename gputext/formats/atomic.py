"""Files that appear whole or not at all."""

import contextlib
import hashlib
import os
from collections.abc import Iterator
from typing import BinaryIO


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Write beside `path`, and rename at the end."""
    folder, name = os.path.split(path)
    os.makedirs(folder or ".", exist_ok=True)
    # The same name each time, so that a second try clears away what a killed one left.
    draft = os.path.join(folder, f".{hashlib.sha256(os.fsencode(name)).hexdigest()[:24]}.part")
    try:
        remove(draft)
        with open(draft, "xb") as file:
            yield file
        os.replace(draft, path)
    except BaseException:
        with contextlib.suppress(OSError):
            os.remove(draft)
        raise


def remove(path: str | os.PathLike[str]) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.remove(path)
