"""What the readers of archives, tables and videos give."""

from collections.abc import Callable
from typing import Any, NamedTuple


class Entry(NamedTuple):
    """One image of a shard. It is read only if it is wanted, and before the next is asked for."""

    # It gives a file's bytes, an array or an `ImageError`. None for a member that is no image.
    read: Callable[[], Any] | None
    member: str | None = None
    row: int | None = None
    key: str | int | None = None
    time: float | None = None
