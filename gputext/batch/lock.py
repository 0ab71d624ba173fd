"""One run at a time in each output folder."""

import contextlib
import os
import secrets
from collections.abc import Callable, Iterator

import filelock

from gputext.errors import OutputError
from gputext.remote import urls

_NAME = ".gputext.lock"

Guard = Callable[[], None]  # raises if the folder has passed to another run


def hold(out: str) -> contextlib.AbstractContextManager[Guard]:
    return _claim(out) if urls.is_url(out) else _lock(out)


@contextlib.contextmanager
def _lock(out: str) -> Iterator[Guard]:
    """The system's own lock, which ends with its process however that ends."""
    os.makedirs(out, exist_ok=True)
    lock = filelock.FileLock(os.path.join(out, _NAME))
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise OutputError(f"another run is writing to {out}: wait, or choose another -o") from None
    try:
        yield lambda: None
    finally:
        # While it is still held, so that nobody else's is removed. Windows does it on release.
        with contextlib.suppress(OSError):
            os.remove(lock.lock_file)
        lock.release()


@contextlib.contextmanager
def _claim(out: str) -> Iterator[Guard]:
    """A store cannot tell a live run from a killed one, so the later run takes over."""
    url = f"{out.rstrip('/')}/{_NAME}"
    system, path = urls.filesystem(url)
    token = secrets.token_hex().encode()

    def guard() -> None:
        with contextlib.suppress(FileNotFoundError):
            if urls.fetch(url) == token:
                return
        raise OutputError(f"stopped, as another run has taken over {out}: run again when it ends")

    with urls.reaching(url):
        system.pipe_file(path, token)
    try:
        yield guard
    finally:
        with contextlib.suppress(OutputError, OSError), urls.reaching(url):
            guard()
            system.rm_file(path)
