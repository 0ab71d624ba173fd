"""Runs a method over arrays in batches, and shares out what it finds among the images."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, repeat
from typing import Any, Protocol, TypeAlias, cast

import numpy as np

from gputext.backends.protocol import Backend, DeviceBackend, Images
from gputext.found import Explanation, Found, Mode, raster_starts
from gputext.rasters import Packed
from gputext.tables import Array, Table, namespace

Columns: TypeAlias = tuple[Array, Array, Array, Array]  # xyxy, parent, score, angle

_IMAGE_OVERHEAD = 4096  # what an image costs beside its pixels, in pixels


class Method(Protocol):
    def find(
        self, backend: Backend, images: Images, *, mode: Mode, keep: Collection[str], explain: bool
    ) -> Found: ...


@dataclass
class Detection:
    """What was found in one image. Parents are counted within it."""

    chars: Columns
    words: Columns
    lines: Columns
    mask: Array | Packed | None
    ink: Array | Packed | None
    explanation: Explanation | None


def batch_pixels(backend: Backend) -> int:
    """How many pixels to gather for one call of `find`."""
    # With two batches in hand, a GPU takes in one while it works on the other.
    return backend.capacity() * (1 if backend.xp is np else 2)


def find(
    arrays: Sequence[Array],
    *,
    method: Method,
    mode: Mode,
    backend: Backend,
    keep: Collection[str],
    explain: bool,
) -> list[Detection]:
    """Find the text in C-contiguous uint8 (H, W) or (H, W, 3) arrays, which lie in one place."""
    if not arrays:
        return []
    home = namespace(arrays[0])
    if backend.xp is np and home is not np:
        on_host = [array.get() for array in arrays]
        done = find(on_host, method=method, mode=mode, backend=backend, keep=keep, explain=explain)
        with arrays[0].device:
            return [_uploaded(detection, home) for detection in done]

    def run(images: Images) -> list[Detection]:
        found = method.find(backend, images, mode=mode, keep=keep, explain=explain)
        return _share_out(backend, found, images.shapes, keep, to_host=home is not backend.xp)

    with backend.placed(arrays[0]):
        return list(_in_turn(run, backend, _batches(arrays, backend.capacity())))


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
    room = tallest = widest = 0
    for array in arrays:
        height, width = array.shape[:2]
        pixels = height * width + _IMAGE_OVERHEAD
        tallest, widest = max(tallest, height), max(widest, width)
        # A tall strip and a wide one would need a vast canvas between them.
        if pixels > room or tallest * widest > capacity:
            batches.append([])
            room, tallest, widest = capacity, height, width
        batches[-1].append(array)
        room -= pixels
    return batches


def _share_out(
    backend: Backend,
    found: Found,
    shapes: Sequence[tuple[int, int]],
    keep: Collection[str],
    to_host: bool,
) -> list[Detection]:
    """Two syncs at most: one for all the counts, and one for all that goes to the host."""
    xp = backend.xp
    mask = found.mask if "mask" in keep else None
    ink = found.ink if "ink" in keep else None
    if "ink" in keep and ink is None and found.mask is not None:
        ink = found.mask.view(np.uint8) - np.uint8(1)

    images = xp.arange(len(shapes) + 1)
    firsts = [table.image.searchsorted(images) for table in found.layout]
    packing = cast(DeviceBackend, backend).pack(mask, ink, shapes) if to_host else None
    counts = [
        c.tolist() for c in backend.download([*firsts, packing.firsts] if packing else firsts)
    ]
    columns = [
        column
        for table, count, above in zip(found.layout, counts, [*firsts[1:], None], strict=False)
        for column in _columns(table, count[-1], above)
    ]

    starts = raster_starts(shapes).tolist()
    spans = [(start, start + h * w) for start, (h, w) in zip(starts, shapes, strict=False)]
    masks: Iterable[Any] = repeat(None)
    inks: Iterable[Any] = repeat(None)
    if packing:
        arrived = backend.download([*columns, *packing.finish(counts[-1][-1])])
        *columns, mask_bits, ink_bits, values = arrived
        spans = [(start // 8, -(-stop // 8)) for start, stop in spans]
        if mask is not None:
            masks = map(Packed, shapes, _pieces(mask_bits, spans))
        if ink is not None:
            own_values = _pieces(values, list(pairwise(counts[-1])))
            inks = map(Packed, shapes, _pieces(ink_bits, spans), own_values)
    else:
        if mask is not None:
            masks = map(xp.reshape, _pieces(mask, spans), shapes)
        if ink is not None:
            inks = map(xp.reshape, _pieces(ink, spans), shapes)

    chars, words, lines = (
        zip(
            *(_pieces(column, list(pairwise(count))) for column in columns[at : at + 4]),
            strict=True,
        )
        for at, count in zip((0, 4, 8), counts, strict=False)
    )
    explanations = found.explanations or repeat(None)
    return list(map(Detection, chars, words, lines, masks, inks, explanations))


def _pieces(array: Array, spans: Sequence[tuple[int, int]]) -> list[Array]:
    # A view keeps the whole batch alive, but on a device each copy would cost a launch.
    copy = len(spans) > 1 and isinstance(array, np.ndarray)
    return [array[start:stop].copy() if copy else array[start:stop] for start, stop in spans]


def _columns(table: Table, count: int, first_above: Array | None) -> Columns:
    xp = namespace(table.image)
    xyxy = xp.empty((count, 4), np.int32)
    for index, column in enumerate((table.x0, table.y0, table.x1, table.y1)):
        xyxy[:, index] = column[:count]
    parent = table.parent[:count]
    if first_above is not None:
        parent = parent - first_above.take(table.image[:count])
    # Dividing in double precision rounds alike on both backends.
    score, angle = table.score[:count] / 1000, table.angle[:count] / 10
    return xyxy, parent.astype(np.int32), score.astype(np.float32), angle.astype(np.float32)


def _uploaded(detection: Detection, xp: Array) -> Detection:
    chars, words, lines = (
        tuple(map(xp.asarray, level))
        for level in (detection.chars, detection.words, detection.lines)
    )
    mask, ink = (None if a is None else xp.asarray(a) for a in (detection.mask, detection.ink))
    return Detection(chars, words, lines, mask, ink, detection.explanation)
