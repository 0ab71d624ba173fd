"""Other libraries' ways to hand over a file: URLs, fsspec's files, Arrow's values and cells."""

import copy
from collections.abc import Mapping
from typing import Any

from gputext.remote import urls


def is_handle(thing: object) -> bool:
    """Whether it stands for one file, though it cannot be read like one."""
    return _is_cell(thing) or _is_unopened(thing) or _is_arrow(thing)


def handle_name(thing: Any) -> str | None:
    if _is_cell(thing):
        path: Any = thing.get("path")
        return path.as_py() if _is_arrow(path) else path
    return thing.fs.unstrip_protocol(thing.path) if is_fsspec_file(thing) else None


def is_fsspec_file(thing: object) -> bool:
    return hasattr(thing, "fs") and hasattr(thing, "path")


def resolve(image: Any) -> Any:
    """The bytes or the local path behind a handle or a URL. Anything else is left as it is."""
    if _is_arrow(image):
        image = image.as_py() if hasattr(image, "as_py") else image.to_pybytes()
    if _is_cell(image):
        image = image.get("path") if image["bytes"] is None else image["bytes"]
    if _is_unopened(image):
        with urls.reaching(image.full_name), copy.copy(image) as file:  # the caller's stays open
            return file.read()
    return urls.fetch(image) if urls.is_url(image) else image


def _is_cell(thing: object) -> bool:
    """Hugging Face's form of an image that is not yet decoded."""
    return isinstance(thing, Mapping) and "bytes" in thing and set(thing) <= {"bytes", "path"}


def _is_unopened(thing: object) -> bool:
    return is_fsspec_file(thing) and not hasattr(thing, "read")


def _is_arrow(thing: object) -> bool:
    return hasattr(thing, "as_py") or hasattr(thing, "to_pybytes")
