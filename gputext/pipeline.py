"""Runs a method over arrays in batches, and shares out what it finds among the images."""

from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol, TypeAlias, cast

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

    detections: list[Detection] = []
    with backend.placed(arrays[0]):
        waiting = _batches(arrays, backend.capacity())
        loaded: deque[Images] = deque()
        ahead = 2
        while waiting:
            try:
                while len(loaded) < min(ahead, len(waiting)):
                    loaded.append(backend.load(waiting[len(loaded)]))
                shapes = loaded[0].shapes
                found = method.find(backend, loaded[0], mode=mode, keep=keep, explain=explain)
                detections += _share_out(backend, found, shapes, keep, home is not backend.xp)
            except MemoryError:
                if ahead == 1 and len(waiting[0]) == 1:
                    raise
                batch = waiting.popleft()
                half = len(batch) // 2
                waiting.extendleft(part for part in (batch[half:], batch[:half]) if part)
                loaded.clear()
                ahead = 1
            else:
                waiting.popleft()
                loaded.popleft()
            found = None  # frees its memory for the next batch
    return detections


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
    counts = backend.download([*firsts, packing.firsts] if packing else firsts)
    columns = [
        column
        for table, count, above in zip(found.layout, counts, [*firsts[1:], None], strict=False)
        for column in _columns(table, int(count[-1]), above)
    ]
    if packing:
        arrived = backend.download([*columns, *packing.finish(int(counts[-1][-1]))])
        columns, (mask, ink, values) = arrived[:-3], arrived[-3:]

    def own(array: Array, start: int, stop: int) -> Array:
        # A view would keep the whole batch alive, but on a device a copy would cost a launch.
        shared = len(shapes) > 1 and isinstance(array, np.ndarray)
        return array[start:stop].copy() if shared else array[start:stop]

    levels = [
        [tuple(own(column, *rows) for column in columns[at : at + 4]) for rows in pairwise(first)]
        for at, first in zip((0, 4, 8), (count.tolist() for count in counts), strict=False)
    ]
    detections = []
    for index, (shape, start) in enumerate(zip(shapes, raster_starts(shapes), strict=False)):
        stop = start + shape[0] * shape[1]
        own_mask = own_ink = None
        if packing:
            span = start // 8, -(-stop // 8)
            if "mask" in keep:
                own_mask = Packed(shape, own(mask, *span))
            if "ink" in keep:
                own_ink = Packed(shape, own(ink, *span), own(values, *counts[-1][index:][:2]))
        else:
            own_mask, own_ink = (
                None if raster is None else own(raster, start, stop).reshape(shape)
                for raster in (mask, ink)
            )
        chars, words, lines = (level[index] for level in levels)
        explanation = found.explanations[index] if found.explanations else None
        detections.append(Detection(chars, words, lines, own_mask, own_ink, explanation))
    return detections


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
