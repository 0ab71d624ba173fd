"""What came before a source broke off is still good."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


@contextlib.contextmanager
def until_broken(source: Iterable[T]) -> Iterator[Iterator[T]]:
    """Its items, which just end if it fails. Its error is then raised at the end of the block."""
    faults = []

    def items() -> Iterator[T]:
        try:
            yield from source
        except Exception as error:
            faults.append(error)

    yield items()
    if faults:
        raise faults.pop()
