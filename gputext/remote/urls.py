"""Files at URLs, through fsspec."""

import contextlib
import errno
import io
import os
import re
from collections.abc import Callable, Iterator
from typing import IO, Any, TypeVar

from gputext.errors import Error, MissingExtra, OptionError
from gputext.remote.credentials import public, scrubbed
from gputext.support.extras import require

T = TypeVar("T")

_URL = re.compile(r"([a-z][\w+.-]*::)*[a-z][\w+.-]+://", re.IGNORECASE)
_BLOCK = 8 * 2**20  # bytes a request: enough to hide its latency
_WEB_BUFFER = 2**18
# What changes when a file does, as the stores name it. The first that is given is the best.
_VERSIONS = ("ETag", "etag", "blob_id", "mtime", "updated", "Last-Modified", "modify", "created")


def is_url(thing: object) -> bool:
    return isinstance(thing, str) and bool(_URL.match(thing))


def is_web(thing: object) -> bool:
    """On the web, only a closing slash marks a folder."""
    return isinstance(thing, str) and thing.startswith(("http://", "https://"))


def absolute(location: str) -> str:
    return location if is_url(location) else os.path.join(os.getcwd(), location)


def resolved(location: str) -> str:
    """A link to a file is not followed: caches and data sets point many names at one blob."""
    if is_url(location):
        return location
    folder, name = os.path.split(location)
    return os.path.join(os.path.realpath(folder), name)


def filesystem(location: str) -> tuple[Any, str]:
    """The file system of a URL, and the name within it."""
    if is_web(location):
        return _web().Web(), location
    fsspec = require("fsspec", "remote")
    try:
        return fsspec.url_to_fs(location)
    except ImportError as error:  # fsspec names the package that this store needs
        raise MissingExtra(scrubbed(f"{public(location)}: {error}")) from None
    except ValueError as error:
        raise OptionError(scrubbed(f"{public(location)}: {error}")) from None


def ask(url: str, question: Callable[[str], T]) -> T:
    """Ask again while a web server is busy. The other stores' clients do that themselves."""
    with reaching(url):
        return (_web().patiently(question) if is_web(url) else question)(url)


def fetch(url: str) -> bytes:
    system, path = filesystem(url)
    with reaching(url):
        if not is_web(url):
            return system.cat_file(path)
        with _web().WebFile(system, url) as file:
            return file.read()


def open_file(location: Any) -> IO[bytes]:
    """Open a path, a URL, or one of fsspec's files."""
    if not isinstance(location, str):
        if not is_web(location.path):
            return location.fs.open(location.path, "rb")
        system, location = _web().Web(**location.fs.storage_options), location.path
    elif is_url(location):
        system, path = filesystem(location)
    else:
        return open(location, "rb")
    with reaching(location):
        if is_web(location):
            return io.BufferedReader(_web().WebFile(system, location), _WEB_BUFFER)
        return system.open(path, "rb", block_size=_BLOCK)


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
    except FileNotFoundError:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), public(url)) from None
    except Exception as error:  # which is left out of the traceback, as it may show a secret
        denied = isinstance(error, PermissionError) or getattr(error, "status", 0) in (401, 403)
        code = errno.EACCES if denied else getattr(error, "errno", None)
        raise OSError(code or errno.EIO, cause_of(error), public(url)) from None


def cause_of(error: Exception) -> str:
    """What went wrong, on one line and with no secret."""
    if status := getattr(error, "status", None):
        return scrubbed(f"HTTP {status} {getattr(error, 'message', '')}".strip())
    cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return scrubbed(" ".join(cause.split()))


def _web() -> Any:
    for module in ("fsspec", "aiohttp", "tenacity"):
        require(module, "remote")
    from gputext.remote import web

    return web
