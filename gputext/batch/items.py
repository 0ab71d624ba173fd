"""What `detect_many` is given, as items that are safe to work on later and elsewhere."""

import logging
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from PIL import Image, ImageSequence

from gputext.errors import ImageError
from gputext.io.arrays import adopt, device_of, is_array
from gputext.io.document import Document, Picture
from gputext.io.folders import expand
from gputext.io.reading import Raster, contents, name_of, naming, open_document, read_page
from gputext.result import Result
from gputext.settings import Settings

logger = logging.getLogger(__name__)


class Item(NamedTuple):
    source: Any
    image: Any  # a path, a file's bytes, a `Document`, or the exception that it already gave
    skip: Collection[int | None] = ()  # page numbers


class Decoded(Document):
    def __init__(self, document: Document, max_pixels: int) -> None:
        self.sizes, self.paged = document.sizes, document.paged
        self._pictures = [read_page(document, at, max_pixels) for at in range(len(self.sizes))]

    def read(self, index: int) -> Picture:
        return self._pictures[index]


def is_path(thing: object) -> bool:
    return isinstance(thing, str | os.PathLike)


def failure(error: Exception, source: Any, *numbering: int | None) -> Result:
    # Tracebacks would keep the decoded image alive for as long as the result.
    error.__traceback__ = error.__context__ = error.__cause__ = None
    return Result(None, source, *numbering, error=error)  # type: ignore[arg-type, misc]


def itemise(sources: Any, settings: Settings) -> Iterator[Item]:
    """Check `sources` at once, and go through them lazily."""
    if is_path(sources):
        return _files(os.fsdecode(sources))
    if isinstance(sources, Image.Image | bytes | bytearray | memoryview) or hasattr(
        sources, "read"
    ):
        sources = [sources]
    elif isinstance(sources, Mapping):
        sources = sources.items()
    elif isinstance(sources, ImageSequence.Iterator):
        sources = (frame.copy() for frame in sources)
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
    return _each(sources, settings)


def _files(path: str) -> Iterator[Item]:
    folder, names = expand(path)

    def items() -> Iterator[Item]:
        file = None
        for name in names:
            file = os.path.join(folder, name)
            yield Item(file, file)
        if file is None:
            logger.warning("There are no images in %s", path)

    return items()


def _each(sources: Any, settings: Settings) -> Iterator[Item]:
    # Before we get to an item, a generator may have refilled its array or closed its file.
    fleeting = not (isinstance(sources, list | tuple) or is_array(sources))
    for index, image in enumerate(sources):
        if isinstance(image, tuple | list) and len(image) == 2:
            source, image = image
        elif is_path(image) and os.path.isdir(image):
            try:
                yield from _files(os.fsdecode(image))
            except OSError as error:
                yield Item(os.fsdecode(image), error)
            continue
        else:
            source = name_of(image) or index
        try:
            with naming(source):
                image = _detach(image, settings, fleeting)
        except Exception as error:
            image = error
        yield Item(source, image)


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
