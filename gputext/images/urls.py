"""Files at URLs, through fsspec."""

import contextlib
import errno
import os
import re
from collections.abc import Iterator
from typing import IO, Any

from gputext.errors import Error, MissingExtra, OptionError
from gputext.extras import require

_URL = re.compile(r"([a-z][\w+.-]*::)*[a-z][\w+.-]+://", re.IGNORECASE)
_BLOCK = 8 * 2**20  # bytes a request: enough to hide its latency
# What changes when a file does, as the stores name it. The first that is given is the best.
_VERSIONS = ("ETag", "etag", "blob_id", "mtime", "updated", "Last-Modified", "modify", "created")


def is_url(thing: object) -> bool:
    return isinstance(thing, str) and bool(_URL.match(thing))


def is_web(thing: object) -> bool:
    """On the web, `?` starts a query, and only a closing slash marks a folder."""
    return isinstance(thing, str) and thing.startswith(("http://", "https://"))


def without_query(name: str) -> str:
    return name.partition("?")[0] if is_web(name) else name


def absolute(location: str) -> str:
    return location if is_url(location) else os.path.join(os.getcwd(), location)


def filesystem(location: str) -> tuple[Any, str]:
    """The file system of a URL, and the name within it."""
    fsspec = require("fsspec", "remote")
    try:
        return fsspec.url_to_fs(location)
    except ImportError as error:  # fsspec names the package that this store needs
        raise MissingExtra(f"{location}: {error}") from error
    except ValueError as error:
        raise OptionError(f"{location}: {error}") from error


def fetch(url: str) -> bytes:
    system, path = filesystem(url)
    with reaching(url):
        return system.cat_file(path)


def open_file(location: Any, *, streams: bool) -> IO[bytes]:
    """Open a path, a URL, or one of fsspec's files. Any web server can send a stream."""
    if not isinstance(location, str):
        return location.fs.open(location.path, "rb")
    if not is_url(location):
        return open(location, "rb")
    system, path = filesystem(location)
    with reaching(location):
        return system.open(path, "rb", block_size=0 if streams else _BLOCK)


def version(details: dict[str, Any]) -> str:
    """What changes with a file, from the details that its store gives."""
    return f"{details['size']} {next(filter(None, map(details.get, _VERSIONS)), None)}"


@contextlib.contextmanager
def reaching(url: str) -> Iterator[None]:
    """Each store's client has errors of its own. Make them an `OSError` that names the URL."""
    try:
        yield
    except (Error, MemoryError):
        raise
    except FileNotFoundError as error:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), url) from error
    except Exception as error:
        code = errno.EACCES if isinstance(error, PermissionError) else getattr(error, "errno", None)
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise OSError(code or errno.EIO, cause, url) from error
