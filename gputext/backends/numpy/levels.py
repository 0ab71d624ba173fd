"""Grey planes, their histograms, and planes looked up from them, at once or twice the size."""

import numpy as np

from gputext.backends.numpy.images import Images, flat
from gputext.backends.numpy.jit import inner, kernel
from gputext.backends.numpy.mixing import split_rgb
from gputext.backends.numpy.planes import Planes, allocate
from gputext.backends.numpy.vectors import LANES, cast, interleave, load, quotient, store
from gputext.backends.numpy.windows import fill
from gputext.backends.protocol import LEVELS
from gputext.tables import Array

_TRIPLES = 3 * LANES


def grey(images: Images) -> Planes:
    height, width = np.array(images.shapes, np.int64).T
    planes = allocate(width, height)
    for index, array in enumerate(images.arrays):
        if array.ndim == 2:
            planes.view(index)[...] = array
        else:
            _weigh(flat(array), planes.pixels, *planes.frames[index].tolist())
    return planes


def histograms(grey: Planes, enlarge: bool) -> Array:
    # Four counters a level, as neighbours often agree and each count would wait for the last.
    counts = np.empty((4, LEVELS), np.int32)
    out = np.empty((len(grey.frames), LEVELS), np.int64)
    _count(*grey, int(enlarge), *_rows(grey), counts.reshape(-1), out)
    return out


def look_up(grey: Planes, enlarge: bool, tables: Array) -> Planes:
    out = allocate(grey.frames[:, 2] << enlarge, grey.frames[:, 3] << enlarge)
    _look_up(*grey, int(enlarge), *_rows(grey), tables, *out)
    return out


def _rows(grey: Planes) -> Array:
    return np.empty((2, 2 * (grey.frames[:, 2].max() + LANES + 1)), np.uint16)


@kernel
def _weigh(rgb: Array, pixels: Array, start: int, stride: int, width: int, height: int) -> None:
    for y in range(height):
        source, target = rgb[3 * y * width :], pixels[start + y * stride :]
        for x in range(0, width if width >= LANES else 0, LANES):
            at = min(x, width - LANES)  # the last vector overlaps the one before
            red, green, blue = split_rgb(load(source, 3 * at, _TRIPLES), np.uint32)
            store(target, at, quotient(_weighed(red, green, blue), 1000))
        for x in range(width if width < LANES else 0):
            target[x] = _weighed(source[3 * x], source[3 * x + 1], source[3 * x + 2]) // 1000


@inner
def _weighed(red: Array, green: Array, blue: Array) -> Array:
    return red * 299 + green * 587 + blue * 114 + 500


@inner
def _sample_row(
    pixels: Array, frame: Array, shift: int, y: int, blend: Array, samples: Array
) -> None:
    start, stride, width, height = frame[0], frame[1], frame[2], frame[3]
    near = start + (y >> shift) * stride
    if not shift:
        for x in range(0, width, LANES):
            store(samples, x, cast(load(pixels, near + x, LANES), np.uint16) * 16)
        return
    far = start + min(max((y >> 1) + 2 * (y & 1) - 1, 0), height - 1) * stride
    for x in range(0, width, LANES):
        own = cast(load(pixels, near + x, LANES), np.uint16)
        store(blend, x + 1, own * 3 + cast(load(pixels, far + x, LANES), np.uint16))
    blend[0], blend[width + 1] = blend[1], blend[width]
    for x in range(0, width, LANES):
        own = load(blend, x + 1, LANES) * 3
        store(
            samples,
            2 * x,
            interleave(own + load(blend, x, LANES), own + load(blend, x + 2, LANES), 1),
        )


@kernel
def _count(
    pixels: Array,
    frames: Array,
    shift: int,
    blend: Array,
    samples: Array,
    counts: Array,
    out: Array,
) -> None:
    for plane in range(len(frames)):
        fill(counts, 0, len(counts), 0)
        width = frames[plane, 2] << shift
        for y in range(frames[plane, 3] << shift):
            _sample_row(pixels, frames[plane], shift, y, blend, samples)
            for x in range(0, width & ~3, 4):
                for lane in range(4):
                    counts[lane * LEVELS + samples[x + lane]] += 1
            for x in range(width & ~3, width):
                counts[samples[x]] += 1
        for level in range(LEVELS):
            out[plane, level] = 0
            for lane in range(4):
                out[plane, level] += counts[lane * LEVELS + level]


@kernel
def _look_up(
    pixels: Array,
    frames: Array,
    shift: int,
    blend: Array,
    samples: Array,
    tables: Array,
    out: Array,
    out_frames: Array,
) -> None:
    for plane in range(len(frames)):
        table = tables[plane]
        for y in range(out_frames[plane, 3]):
            _sample_row(pixels, frames[plane], shift, y, blend, samples)
            row = out[out_frames[plane, 0] + y * out_frames[plane, 1] :]
            for x in range(out_frames[plane, 2]):
                row[x] = table[samples[x]]
