"""The classic method's steps, one by one: arrays in, arrays out, on the input's device.

A layer map is an (H, W) array of integers, and a mask one of booleans. Where a function takes
either, it also takes an (N, H, W) stack of them, and works on all at once.

>>> layers = np.ones((99, 99), np.uint8)
>>> layers[20:32, 20:23] = layers[20:32, 27:30] = layers[25:28, 20:30] = 0  # an H
>>> np.array_equal(text_mask(layers), layers == 0)
True
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from gputext import backends
from gputext.backends import Backend
from gputext.backends.columns import Region
from gputext.backends.protocol import Planes
from gputext.detection.settings import MODES, check_choice
from gputext.errors import ImageError
from gputext.found import Mode
from gputext.images.arrays import adopt, channels_last, to_pixels
from gputext.methods.classic import Classic
from gputext.methods.classic.layers import split, stretch
from gputext.methods.classic.method import cut
from gputext.methods.classic.regions import Regions
from gputext.tables import Array, namespace

__all__ = [
    "filter_density",
    "filter_erosion",
    "filter_isolated",
    "label_regions",
    "measure_regions",
    "pool",
    "prepare",
    "shrink",
    "split_layers",
    "sweep",
    "text_mask",
]

_PUBLISHED = Classic()


def prepare(image: Array, method: Classic = _PUBLISHED) -> Array:
    """Step 0: a grey or colour image, made grey, enlarged, squared and stretched. uint8.

    >>> prepare(np.array([[0, 100]], np.uint8))
    array([[  0,  16, 143, 255],
           [  0,  16, 143, 255]], dtype=uint8)
    """
    image, enlarge = _pixels(image), method.scale == 2
    with _backend_of(image) as backend:
        grey = backend.classic.grey(backend.load([image]))
        table = stretch(backend.classic.histograms(grey, enlarge)[0], method.power)
        return _looked_up(backend, grey, enlarge, table)


def split_layers(grey: Array, method: Classic = _PUBLISHED) -> Array:
    """Step 1: cut an image at the valleys of its smoothed histogram. uint8; 0 is the darkest.

    >>> split_layers(np.array([[10, 12, 120, 250, 255]], np.uint8))
    array([[0, 0, 1, 2, 2]], dtype=uint8)
    """
    grey = _pixels(grey)
    with _backend_of(grey) as backend:
        planes = backend.classic.grey(backend.load([grey]))
        counts = backend.classic.histograms(planes, False)[0]
        table = split(counts[::16], method.smoothing)[np.arange(len(counts)) // 16]
        return _looked_up(backend, planes, False, table)


def label_regions(layers: Array) -> Array:
    """Step 2: each pixel's row in the table that `measure_regions` gives. int32.

    >>> label_regions(np.array([[5, 0, 0, 5]]))
    array([[0, 1, 1, 2]], dtype=int32)
    """
    with _labelled(layers) as (regions, layers):
        maps = regions.backend.region_maps(regions.labels)
        return maps[0] if layers.ndim == 2 else regions.backend.xp.stack(maps)


def measure_regions(layers: Array) -> dict[str, Array]:
    """The 8-connected regions of any integer layer map, in the order of their first pixels.

    The columns are `layer`, the half-open box `x0`, `y0`, `x1`, `y1`, `area`, `eroded` (the area
    after erosion), `erosion_resistance`, `fill` (the share of its box that the region covers) and
    `density` (`fill` times the image's area over the box's). A stack adds `image`.

    >>> regions = measure_regions(np.array([[7, 7, -1], [7, 7, -1]]))
    >>> regions["layer"], regions["area"]
    (array([ 7, -1]), array([4, 2]))
    """
    with _labelled(layers) as (regions, layers):
        table = regions.table
        values = regions.backend.xp.asarray(_possible_values(layers))
        columns = {"image": table[:, Region.plane].copy()} if layers.ndim == 3 else {}
        columns["layer"] = values.take(table[:, Region.layer] - 1)
        for name in ("x0", "y0", "x1", "y1", "area", "eroded"):
            columns[name] = table[:, Region[name]].copy()
        return columns | regions.measures()


def filter_erosion(layers: Array, mode: Mode = "page", method: Classic = _PUBLISHED) -> Array:
    """Step 3: the mask of the regions that resist erosion neither too little nor too much.

    >>> filter_erosion(np.pad(np.zeros((3, 3), int), 1, constant_values=1)).sum(axis=1)
    array([0, 3, 3, 3, 0])
    """
    check_choice("mode", mode, MODES)
    with _labelled(layers) as (regions, layers):
        judged = regions.unjudged()
        regions.apply_erosion(judged, method, mode)
        return _shaped(regions.paint(judged), layers.shape)


def pool(layers: Array, mask: Array) -> Array:
    """Step 4: in each connected piece of `mask`, keep the layer that has most pixels there.

    >>> pool(np.array([[0, 1, 1, 2, 0]]), np.array([[True, True, True, False, True]]))
    array([[False,  True,  True, False,  True]])
    """
    with _labelled(layers, mask) as (regions, layers):
        judged, rows = regions.unjudged(), regions.all_rows()
        regions.apply_pooling(judged, rows, rows >= 0)
        return _shaped(regions.paint(judged), layers.shape)


def filter_density(mask: Array, method: Classic = _PUBLISHED) -> Array:
    """Step 5: drop the regions that are too sparse or too solid for their size.

    >>> bool(filter_density(np.pad(np.ones((9, 9), bool), 5)).any())
    False
    """
    with _labelled(mask, mask) as (regions, mask):
        judged = regions.unjudged()
        regions.apply_density(judged, regions.all_rows(), method)
        return _shaped(regions.paint(judged), mask.shape)


def filter_isolated(mask: Array, method: Classic = _PUBLISHED) -> Array:
    """Step 6: drop the solid regions that have no other region near them.

    >>> filter_isolated(np.array([[1, 1, 0, 1, 1, 0, 0, 0, 1]], bool)).astype(int)
    array([[1, 1, 0, 1, 1, 0, 0, 0, 0]])
    """
    with _labelled(mask, mask) as (regions, mask):
        judged = regions.unjudged()
        regions.apply_isolation(judged, regions.all_rows(), method)
        return _shaped(regions.paint(judged), mask.shape)


def shrink(mask: Array, method: Classic = _PUBLISHED) -> Array:
    """Step 7: bring a mask back to the size that the image had before `prepare`.

    >>> shrink(np.array([[1, 0, 1, 0], [0, 1, 0, 0]], bool))
    array([[ True, False]])
    """
    with _labelled(mask, mask) as (regions, mask):
        *stack, height, width = mask.shape
        if height % method.scale or width % method.scale:
            raise ImageError(f"shape {mask.shape} was not enlarged: pass even sizes")
        flat, _ = regions.shrink(regions.unjudged(), method)
        return _shaped(flat, (*stack, height // method.scale, width // method.scale))


def text_mask(layers: Array, mode: Mode = "page", method: Classic = _PUBLISHED) -> Array:
    """Steps 2 to 6: the mask of the regions of a layer map that pass every rule of `mode`.

    >>> layers = np.ones((9, 9), int)
    >>> layers[2:7, 3:6] = 0
    >>> int(text_mask(layers, "char").sum()), int(text_mask(layers, "page").sum())
    (15, 0)
    """
    check_choice("mode", mode, MODES)
    with _labelled(layers) as (regions, layers):
        return _shaped(regions.paint(regions.judge(method, mode)), layers.shape)


def sweep(image: Array, methods: Iterable[Classic], mode: Mode = "page") -> Iterator[Array]:
    """Yield the mask that `gputext.detect` gives for each method, labelling the image only once.

    It is labelled again only where `scale`, `power` or `smoothing` differs from the method before.

    >>> image = np.full((20, 20), 255, np.uint8)
    >>> image[5:15, 8:12] = 0
    >>> methods = [Classic(min_resistance=least) for least in (100, 900)]
    >>> [int(mask.sum()) for mask in sweep(image, methods, "char")]
    [40, 0]
    """
    check_choice("mode", mode, MODES)
    image, labelled_with = _pixels(image), None
    for method in methods:
        with _backend_of(image) as backend:
            layering = method.scale, method.power, method.smoothing
            if layering != labelled_with:
                regions, labelled_with = cut(backend, backend.load([image]), method), layering
            flat, _ = regions.shrink(regions.judge(method, mode), method)
            mask = _shaped(flat, image.shape[:2])
        yield mask


def _pixels(image: Array) -> Array:
    return to_pixels(channels_last(_adopted(image)))


def _looked_up(backend: Backend, grey: Planes, enlarge: bool, table: Array) -> Array:
    planes = backend.classic.look_up(grey, enlarge, np.array([table], np.uint8))
    return backend.classic.arrays(planes)[0]


def _adopted(array: Array) -> Array:
    array = adopt(array)
    if array.dtype.kind not in "biuf":
        raise ImageError("the classic steps take arrays of numbers: pass files to gputext.detect")
    return array


@contextmanager
def _backend_of(array: Array) -> Iterator[Backend]:
    backend = backends.choose(namespace(array).__name__)
    with backend.placed(array):
        yield backend


@contextmanager
def _labelled(layers: Array, mask: Array | None = None) -> Iterator[tuple[Regions, Array]]:
    """The regions of `layers`, within `mask` if there is one, and `layers` as a checked array."""
    layers = _adopted(layers)
    if layers.ndim not in (2, 3) or not layers.size or layers.dtype.kind == "f":
        raise ImageError(
            "pass integers or booleans of shape (H, W) or (N, H, W), with at least one pixel, "
            f"not {layers.dtype} of shape {layers.shape}"
        )
    with _backend_of(layers) as backend:
        if layers.dtype == bool:
            layers = layers.astype(np.uint8)
        numbered = _numbered_from_one(layers)
        if mask is not None:
            mask = backend.xp.asarray(adopt(mask))
            if mask.shape != layers.shape or mask.dtype != bool:
                raise ImageError(f"the mask must be boolean and of shape {layers.shape}")
            numbered *= mask
        planes = list(numbered.reshape(-1, *layers.shape[-2:]))
        yield Regions(backend, backend.classic.planes(planes), [p.shape for p in planes]), layers


def _possible_values(layers: Array) -> Array:
    """In order: on the host the whole range if it is short, and else the values that occur."""
    xp = namespace(layers)
    low, high = xp.stack([layers.min(), layers.max()]).tolist()
    return np.array(range(low, high + 1), layers.dtype) if high - low < 255 else xp.unique(layers)


def _numbered_from_one(layers: Array) -> Array:
    """In the same order, and in bytes if they fit, since 0 means no region to a backend."""
    values = _possible_values(layers)
    low, high = int(values[0]), int(values[-1])
    if high - low >= 255:
        return values.searchsorted(layers, "right").astype(np.int32)
    return layers.astype(np.uint8, copy=False) - np.uint8((low - 1) % 256)  # both wrap alike


def _shaped(flat: Array, shape: tuple[int, ...]) -> Array:
    *stack, height, width = shape
    images = flat.reshape(stack[0] if stack else 1, -1)[:, : height * width]
    return images.reshape(shape)
