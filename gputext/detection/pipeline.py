"""Runs a method over arrays in batches, and shares out what it finds among the images."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, repeat
from typing import Any, Protocol, TypeAlias, cast

import numpy as np

from gputext.backends.protocol import Backend, DeviceBackend, Images
from gputext.found import Explanation, Found, Request, raster_starts
from gputext.results.rasters import Packed
from gputext.tables import Array, namespace

BoxFields: TypeAlias = Sequence[Array]  # in the order of `Boxes`

IMAGE_OVERHEAD = 4096  # what an image costs beside its pixels, in pixels
_SQUEEZE = 8  # a batch may be larger than the capacity by this fraction of it


class Method(Protocol):
    def find(self, backend: Backend, images: Images, request: Request) -> Found: ...


@dataclass
class Detection:
    """What was found in one image. Parents are counted within it."""

    blocks: BoxFields
    lines: BoxFields
    words: BoxFields
    chars: BoxFields
    page: Array  # its rotation and its score
    mask: Array | Packed | None
    ink: Array | Packed | None
    explanation: Explanation | None


class _Rows(Sequence[Array]):
    """Some rows of each column of a batch, as views that are made on demand."""

    def __init__(self, columns: Sequence[Array], start: int, stop: int) -> None:
        self._columns, self._rows = columns, slice(start, stop)

    def __len__(self) -> int:
        return len(self._columns)

    def __getitem__(self, index: Any) -> Array:
        return self._columns[index][self._rows]


def batch_pixels(backend: Backend) -> int:
    """How many pixels to gather for one call of `find`."""
    # With two batches in hand, a GPU takes in one while it works on the other.
    return backend.capacity() * (1 if backend.xp is np else 2)


def weight(array: Array) -> int:
    """How much of a backend's capacity an image takes."""
    return array.shape[0] * array.shape[1] + IMAGE_OVERHEAD


def find(
    arrays: Sequence[Array], method: Method, backend: Backend, request: Request
) -> list[Detection]:
    """Find the text in C-contiguous uint8 (H, W) or (H, W, 3) arrays, which lie in one place."""
    if not arrays:
        return []
    home = namespace(arrays[0])
    if backend.xp is np and home is not np:
        done = find([array.get() for array in arrays], method, backend, request)
        with arrays[0].device:
            return [_uploaded(detection, home) for detection in done]

    detections: list[Detection] = []

    def run(images: Images) -> list[Detection]:
        lines = request.lines and request.lines[len(detections) :][: len(images.shapes)]
        found = method.find(backend, images, request._replace(lines=lines))
        return _share_out(backend, found, images.shapes, request.keep, home is not backend.xp)

    with backend.placed(arrays[0]):
        for detection in _in_turn(run, backend, _batches(arrays, backend.capacity())):
            detections.append(detection)
    return detections


def _in_turn(
    run: Callable[[Images], list[Detection]], backend: Backend, waiting: deque[list[Array]]
) -> Iterator[Detection]:
    """Run each batch while the next one loads. If memory runs out, halve it and load no others."""
    loaded: deque[Images] = deque()
    at_once = 2
    while waiting:
        try:
            while len(loaded) < min(at_once, len(waiting)):
                loaded.append(backend.load(waiting[len(loaded)]))
            yield from run(loaded.popleft())
            waiting.popleft()
        except MemoryError:
            if len(waiting[0]) == 1 and min(at_once, len(waiting)) == 1:
                raise
            batch = waiting.popleft()
            half = len(batch) // 2
            waiting.extendleft(part for part in (batch[half:], batch[:half]) if part)
            loaded.clear()
            at_once = 1


def _batches(arrays: Sequence[Array], capacity: int) -> deque[list[Array]]:
    batches: deque[list[Array]] = deque()
    sizes = [weight(array) for array in arrays]
    room = tallest = widest = 0
    left = sum(sizes)
    for array, pixels in zip(arrays, sizes, strict=True):
        height, width = array.shape[:2]
        tallest, widest = max(tallest, height), max(widest, width)
        # The last few images squeeze in, as a batch of their own would cost all its launches.
        fits = pixels <= room or (batches and left <= room + capacity // _SQUEEZE)
        # A tall strip and a wide one would need a vast canvas between them.
        if not fits or tallest * widest > capacity:
            batches.append([])
            room, tallest, widest = capacity, height, width
        batches[-1].append(array)
        room, left = room - pixels, left - pixels
    return batches


def _share_out(
    backend: Backend,
    found: Found,
    shapes: Sequence[tuple[int, int]],
    keep: Collection[str],
    to_host: bool,
) -> list[Detection]:
    """Split a batch's boxes and rasters by image. For the host, rasters travel packed."""
    xp = backend.xp
    mask = found.mask if "mask" in keep else None
    ink = found.ink if "ink" in keep else None
    if "ink" in keep and ink is None and found.mask is not None:
        ink = found.mask.view(np.uint8) - np.uint8(1)

    firsts, *columns, pages = found.layout
    starts = raster_starts(shapes).tolist()
    spans = [(start, start + h * w) for start, (h, w) in zip(starts, shapes, strict=False)]
    masks: Iterable[Any] = repeat(None)
    inks: Iterable[Any] = repeat(None)
    if to_host:
        packing = cast(DeviceBackend, backend).pack(mask, ink, shapes)
        counts = [0] if ink is None else backend.download([packing.firsts])[0].tolist()
        arrived = backend.download([*columns, pages, *packing.finish(counts[-1])])
        *columns, pages, mask_bits, ink_bits, values = arrived
        spans = [(start // 8, -(-stop // 8)) for start, stop in spans]
        if mask is not None:
            masks = map(Packed, shapes, _pieces(mask_bits, spans))
        if ink is not None:
            own_values = _pieces(values, list(pairwise(counts)))
            inks = map(Packed, shapes, _pieces(ink_bits, spans), own_values)
    else:
        if mask is not None:
            masks = map(xp.ndarray.reshape, _pieces(mask, spans), shapes)
        if ink is not None:
            inks = map(xp.ndarray.reshape, _pieces(ink, spans), shapes)

    levels = (_boxes(columns, list(pairwise(level))) for level in firsts.T.tolist())
    return list(map(Detection, *levels, pages, masks, inks, found.explanations or repeat(None)))


def _boxes(columns: Sequence[Array], spans: Sequence[tuple[int, int]]) -> Iterable[BoxFields]:
    if isinstance(columns[0], np.ndarray):
        return zip(*[_pieces(column, spans) for column in columns], strict=True)
    return [_Rows(columns, *span) for span in spans]


def _pieces(array: Array, spans: Sequence[tuple[int, int]]) -> list[Array]:
    # A view keeps the whole batch alive, but on a device each copy would cost a launch.
    copy = len(spans) > 1 and isinstance(array, np.ndarray)
    return [array[start:stop].copy() if copy else array[start:stop] for start, stop in spans]


def _uploaded(detection: Detection, xp: Any) -> Detection:
    *levels, page, mask, ink, explanation = vars(detection).values()
    blocks, lines, words, chars = (tuple(map(xp.asarray, level)) for level in levels)
    page, mask, ink = (None if each is None else xp.asarray(each) for each in (page, mask, ink))
    return Detection(blocks, lines, words, chars, page, mask, ink, explanation)
