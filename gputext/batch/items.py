"""What `detect_many` is given, as items that are safe to work on later and elsewhere."""

import glob
import logging
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from PIL import Image, ImageSequence

from gputext.batch.done import Done
from gputext.batch.shards import Place, Sampling, Shard
from gputext.detection.settings import Settings
from gputext.errors import Error, ImageError
from gputext.images.arrays import adopt, is_array
from gputext.images.document import Document, PagePixels
from gputext.images.handles import is_fsspec_file, is_handle, resolve
from gputext.images.kinds import named_like_image, shard_kind
from gputext.images.reading import Raster, contents, name_of, naming, open_document, read_page
from gputext.remote.credentials import public, without_query
from gputext.remote.urls import is_url, is_web
from gputext.results.result import Result
from gputext.sources.folders import search
from gputext.support.devices import device_of

logger = logging.getLogger(__name__)


class Item(NamedTuple):
    source: Any
    image: Any  # a path, a URL, bytes, an array, a `Document`, a `Shard`, or the error it gave
    skip: Collection[int | None] = ()  # page numbers


class Decoded(Document):
    def __init__(self, document: Document, max_pixels: int) -> None:
        self.sizes, self.paged = document.sizes, document.paged
        self._pictures = [read_page(document, at, max_pixels) for at in range(len(self.sizes))]

    def read(self, index: int, max_side: int | None = None) -> PagePixels:
        return self._pictures[index]


def is_path(thing: object) -> bool:
    return isinstance(thing, str | os.PathLike)


def failure(error: Exception, source: Any, *numbering: int | None) -> Result:
    # Tracebacks would keep the decoded image alive for as long as the result.
    error.__traceback__ = error.__context__ = error.__cause__ = None
    return Result(None, source, *numbering, error=error)  # type: ignore[arg-type, misc]


def item_of(source: Any, location: Any, sampling: Sampling, done: Done | None = None) -> Item:
    """The item of a file, which may be a shard."""
    done = done or Done()
    if kind := shard_kind(location if isinstance(location, str) else location.path):
        return Item(source, Shard(location, kind, sampling, done))
    return Item(source, location, done.pages(0))


def unpacked(items: Iterable[Item]) -> Iterator[Item]:
    """The items, with each shard's images in its place."""
    for item in items:
        if isinstance(shard := item.image, Shard):
            for place, image in shard.images(item.source):
                yield Item(place, image, shard.done.pages(place.entry))
        else:
            yield item


def itemise(sources: Any, settings: Settings, sampling: Sampling) -> Iterator[Item]:
    """Check `sources` at once, and go through them lazily."""
    if is_path(sources):
        return _files(os.fsdecode(sources), sampling)
    if (
        isinstance(sources, Image.Image | bytes | bytearray | memoryview)
        or hasattr(sources, "read")
        or is_handle(sources)
    ):
        sources = [sources]
    elif isinstance(sources, Mapping):
        sources = sources.items()
    elif isinstance(sources, ImageSequence.Iterator):
        sources = (frame.copy() for frame in sources)
    elif hasattr(sources, "to_pylist"):  # a column of Arrow's, which only seems to be an array
        sources = iter(sources)
    elif hasattr(sources, "__dlpack__") and getattr(sources, "ndim", None) != 1:
        sources = adopt(sources)
        if sources.ndim < 3 or (sources.ndim == 3 and sources.shape[2] <= 4):
            raise ImageError(
                f"shape {sources.shape} is one image, not (N, H, W[, C]): pass it in a list"
            )
    if not (isinstance(sources, Iterable) or hasattr(sources, "__getitem__")):
        raise ImageError(
            f"a {type(sources).__name__} holds no images: pass a folder, a glob or an iterable"
        )
    return _each(sources, settings, sampling)


def _files(path: str, sampling: Sampling) -> Iterator[Item]:
    files = search(path)

    def items() -> Iterator[Item]:
        file = None
        for file in files:
            yield item_of(public(file.location), file.location, sampling)
        if file is None:
            logger.warning("There are no images in %s", public(path))

    return items()


def _each(sources: Any, settings: Settings, sampling: Sampling) -> Iterator[Item]:
    # Before we get to an item, a generator may have refilled its array or closed its file.
    fleeting = not (isinstance(sources, list | tuple) or is_array(sources))
    for index, image in enumerate(sources):
        if (several := _listed_images(image)) is not None:
            for at, item in enumerate(_each(several, settings, sampling)):
                yield item._replace(source=Place(index, member=name_of(several[at]) or str(at)))
            continue
        if isinstance(image, tuple | list) and len(image) == 2:
            source, image = image
            _check_key(source)
        elif is_path(image) and _names_several(path := os.fsdecode(image)):
            try:
                yield from _files(path, sampling)
            except (OSError, Error) as error:
                yield Item(public(path), error)
            continue
        else:
            source = name_of(image) or index
        if is_path(image):
            yield item_of(source, os.fsdecode(image), sampling)
        elif is_fsspec_file(image) and shard_kind(image.path):
            yield item_of(source, image, sampling)
        else:
            try:
                with naming(source):
                    image = _detach(resolve(image), settings, fleeting)
            except Exception as error:
                image = error
            yield Item(source, image)


def _listed_images(thing: Any) -> list[Any] | None:
    """The images of a row that holds a list of them, as Hugging Face or Arrow gives it."""
    if hasattr(thing, "as_py") and hasattr(thing, "values"):
        thing = thing.as_py()
    if not isinstance(thing, list):
        return None
    return thing if all(isinstance(each, Image.Image | Mapping) for each in thing) else None


def _check_key(key: object) -> None:
    if isinstance(key, Image.Image) or getattr(key, "ndim", 0) > 1:
        raise ImageError(
            "a pair is (key, image), and this is (images, labels): from a DataLoader, "
            "pass (image for images, _ in loader for image in images)"
        )


def _names_several(path: str) -> bool:
    """Whether it is a folder or a glob. A URL is not asked, as a list may hold millions."""
    if not is_url(path):
        return os.path.isdir(path) or (glob.has_magic(path) and not os.path.lexists(path))
    if path.endswith("/") or glob.has_magic(without_query(path)):
        return True
    return not (is_web(path) or named_like_image(path) or shard_kind(path))


def _detach(image: Any, settings: Settings, fleeting: bool) -> Any:
    if is_path(image):
        return image
    if isinstance(image, bytes | bytearray | memoryview):
        return bytes(image)
    if hasattr(image, "read") and not is_array(image):
        return contents(image)
    document = open_document(image, settings.dpi, settings.max_pixels)
    if not isinstance(document, Raster):
        return Decoded(document, settings.max_pixels)
    if fleeting and document.pixels <= settings.max_pixels:
        with device_of(document.array):
            document.array = document.array.copy()
    return document
