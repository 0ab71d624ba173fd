"""Files that hold many images: archives, tables and videos."""

import math
import numbers
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gputext.batch.done import Done
from gputext.errors import Error, ImageError, OptionError
from gputext.images.kinds import kind_of
from gputext.images.reading import MAX_PIXELS
from gputext.remote import urls
from gputext.results.result import Result
from gputext.sources import archives, cells, video
from gputext.sources.entry import Entry

_BYTES_A_PIXEL, _BYTES_OF_METADATA = 4, 2**20  # what a member may hold


@dataclass(frozen=True)
class Sampling:
    """How images are taken from shards."""

    column: str | None = None
    key: str | None = None
    every: float = 1.0
    max_pixels: int = MAX_PIXELS
    originals: bool = False  # whether each `Place` keeps its image, to be drawn on

    def __post_init__(self) -> None:
        if not (isinstance(self.every, numbers.Real) and 0 <= float(self.every) < math.inf):
            raise OptionError(f"every must be a number of seconds from 0, not {self.every!r}")

    def describe(self, kind: str | None) -> list[Any]:
        """What decides the entries of one kind of shard."""
        if kind == "table":
            return [self.column, self.key]
        return [self.every] if kind == "video" else []


class Place(NamedTuple):
    """Where an image lies. It stands in for the result's source until `settle` is called."""

    source: Any
    member: str | None = None
    row: int | None = None
    key: str | int | None = None
    time: float | None = None
    entry: int = 0  # its number among the images of its shard
    last: bool = True
    original: Any = None
    passed_over: Counter[str] | None = None  # with the last: the members that are no images

    def __str__(self) -> str:
        if self.time is not None:
            return f"{self.source}, at {self.time:g} s"
        if self.row is not None:
            return f"{self.source}, row {self.row}"
        return f"{self.source}" if self.member is None else f"{self.source}, member {self.member}"


def settle(result: Result) -> Place:
    """Move a result's place into its own fields."""
    place = result.source if isinstance(result.source, Place) else Place(result.source)
    result.source, result.member, result.row, result.key, result.time = place[:5]
    return place


@dataclass(frozen=True)
class Shard:
    location: Any  # a path, a URL or one of fsspec's files
    kind: str
    sampling: Sampling
    done: Done = field(default_factory=Done)

    def images(self, source: Any) -> Iterator[tuple[Place, Any]]:
        """Each image that is not done, or its error. If the shard breaks off, so says the last."""
        held: list[tuple[Place, Any]] = []  # until it is known whether another follows
        count, fault, passed_over = 0, None, Counter[str]()
        try:
            with closing(self._entries()) as entries:
                for entry in entries:
                    if entry.read is None:
                        passed_over[kind_of(entry.member or "")] += 1
                        continue
                    yield from held
                    held = []
                    if not self.done.has(count):
                        held.append(self._placed(entry, entry.read(), source, count))
                    count += 1
            if not count:
                raise ImageError("there are no images in it")
        except Exception as error:
            fault = error
        for place, image in held:
            yield place._replace(last=fault is None, passed_over=passed_over), image
        if fault:
            yield Place(source, entry=count, last=False), _broken(fault, source, count)

    def _placed(self, entry: Entry, image: Any, source: Any, number: int) -> tuple[Place, Any]:
        place = Place(source, entry.member, entry.row, entry.key, entry.time, number, last=False)
        if isinstance(image, ImageError):
            return place, ImageError(f"{place}: {image}")
        return place._replace(original=image if self.sampling.originals else None), image

    def _entries(self) -> Generator[Entry, None, None]:
        sampling = self.sampling
        most_bytes = int(_BYTES_A_PIXEL * sampling.max_pixels) + _BYTES_OF_METADATA
        with urls.open_file(self.location) as file:
            if self.kind == "tar":
                on_the_web = urls.is_web(getattr(self.location, "path", self.location))
                seeks = file.seekable() and not on_the_web
                yield from archives.tar_entries(file, most_bytes, seeks)
            elif self.kind == "zip":
                yield from archives.zip_entries(file, most_bytes)
            elif self.kind == "table":
                yield from cells.table_entries(file, sampling.column, sampling.key)
            else:
                yield from video.video_entries(file, sampling.every, sampling.max_pixels)


def _broken(error: Exception, source: Any, count: int) -> Exception:
    if isinstance(error, Error):
        return type(error)(f"{source}: {error}")
    if isinstance(error, OSError) and error.filename and not count:  # it could not be opened
        return error
    what = f"it breaks off after {count:,} images" if count else "it is truncated or damaged"
    return ImageError(f"{source}: {what} ({urls.cause_of(error)}): fetch it again")
