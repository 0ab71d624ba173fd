"""Files on web servers, through fsspec and aiohttp, over connections that may fail."""

import errno
import io
import re
from functools import partial
from typing import Any
from urllib.parse import quote, urlsplit

import aiohttp
import tenacity
from fsspec.implementations import http
from yarl import URL

from gputext.remote.urls import reaching

_SILENCE = 60  # seconds; a transfer that keeps going may take any time
_TRIES, _LONGEST_WAIT = 6, 60
_PASSING = (408, 425, 429, 500, 502, 503, 504)
_PART, _NOT_FOUND = 206, 404
_CHUNK = 2**20  # bytes, which are read sooner than a new request is answered
_LONGEST_HEADER = 2**18  # bytes, as in browsers
_RANGE = re.compile(r"bytes (\d+)-\d+/(\d+)")
_LONE_PERCENT = re.compile(r"%(?![0-9a-fA-F]{2})")


class Web(http.HTTPFileSystem):
    """Sends a URL as it is spelt, even after a redirect, since a signature covers its escapes."""

    def __init__(self, **options: Any) -> None:
        client = partial(
            http.get_client,
            timeout=aiohttp.ClientTimeout(sock_connect=_SILENCE, sock_read=_SILENCE),
            requote_redirect_url=False,
            trust_env=True,  # for proxies
            max_line_size=_LONGEST_HEADER,
            max_field_size=_LONGEST_HEADER,
        )
        super().__init__(**{"get_client": client} | options)

    def encode_url(self, url: str) -> URL:
        parts = urlsplit(_LONE_PERCENT.sub("%25", url))
        path, query = (quote(part, "%/?:@!$&'()*+,;=[]") for part in (parts.path, parts.query))
        site = URL(f"{parts.scheme}://{parts.netloc}")
        return URL(f"{site}{path}?{query}".removesuffix("?"), encoded=True)

    async def _info(self, url: str, **options: Any) -> dict[str, Any]:
        try:
            return await super()._info(url, **options)
        except FileNotFoundError as error:  # as fsspec calls any failure
            if error.__cause__ and getattr(error.__cause__, "status", None) != _NOT_FOUND:
                raise error.__cause__ from None
            raise


def _passes(error: BaseException | None) -> bool:
    if isinstance(error, aiohttp.ClientResponseError):
        return error.status in _PASSING
    # A host that cannot be reached at all is more often gone than busy, and a list may hold many.
    broken = aiohttp.ClientConnectionError, aiohttp.ClientPayloadError, TimeoutError
    return isinstance(error, broken) and not isinstance(error, aiohttp.ClientConnectorError)


def _pause(state: Any) -> float:
    """What the server asks for, or else ever longer."""
    asked = (getattr(state.outcome.exception(), "headers", None) or {}).get("Retry-After", "")
    usual = tenacity.wait_exponential_jitter()(state)
    return min(int(asked) if asked.isdecimal() else usual, _LONGEST_WAIT)


patiently = tenacity.retry(
    retry=tenacity.retry_if_exception(_passes),
    stop=tenacity.stop_after_attempt(_TRIES),
    wait=_pause,
    reraise=True,
)


class WebFile(io.RawIOBase):
    """One stream, which is asked for again from where it broke, or from where it was moved to."""

    def __init__(self, system: Web, url: str) -> None:
        self._system, self._url = system, url
        self._stream: Any = None
        self._first: Any = None  # the headers of the first answer
        self._position = self._reached = 0  # the reader's, and the stream's
        patiently(self._connect)()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._size is not None

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size or 0)[whence]
        if not 0 <= self._position - self._reached <= _CHUNK:
            self._disconnect()
        return self._position

    def readinto(self, buffer: Any) -> int:
        with reaching(self._url):
            data = self._read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def readall(self) -> bytes:
        buffer = memoryview(bytearray(_CHUNK))
        return b"".join(iter(lambda: bytes(buffer[: self.readinto(buffer)]), b""))

    def close(self) -> None:
        self._disconnect()
        super().close()

    @patiently
    def _read(self, count: int) -> bytes:
        if self._size is not None and self._position >= self._size:
            return b""
        try:
            if self._stream is not None:
                if (data := self._from_stream(count)) or self._size is None:
                    return data
                self._disconnect()  # a server may send less of a range than was asked for
            self._connect()
            if not (data := self._from_stream(count)) and self._size is not None:
                raise aiohttp.ClientPayloadError("the server sends only a part of it")
            return data
        except BaseException:
            self._disconnect()
            raise

    def _from_stream(self, count: int) -> bytes:
        while gap := self._position - self._reached:  # some servers send only whole files
            if gap < 0 or not self._take(min(gap, _CHUNK)):
                return b""
        return self._take(count)

    def _take(self, count: int) -> bytes:
        data = self._stream.read(count)
        self._reached += len(data)
        return data

    def _connect(self) -> None:
        headers = {**self._system.kwargs.get("headers", {}), "Accept-Encoding": "identity"}
        if self._position and "Content-Encoding" not in self._first:
            headers["Range"] = f"bytes={self._position}-"
        # Given any size, fsspec makes no request of its own to learn it.
        self._stream = self._system.open(self._url, block_size=0, size=-1, headers=headers)
        answer = self._stream.r
        part = _RANGE.match(answer.headers.get("Content-Range", ""))
        start = int(part[1]) if part else self._position
        self._reached = start if answer.status == _PART else 0
        if self._first is None:
            self._first = answer.headers
            size = int(part[2]) if part else answer.content_length
            self._size = None if "Content-Encoding" in self._first else size
        for name in ("ETag", "Last-Modified"):
            if answer.headers.get(name, self._first.get(name)) != self._first.get(name):
                raise OSError(errno.ESTALE, "it was changed while it was being read")

    def _disconnect(self) -> None:
        if self._stream is not None:
            self._stream.close()
            self._stream = None
