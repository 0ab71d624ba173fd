"""The whole contrast method on the GPU path: what it launches, waits for and allocates."""

import numpy as np
import pytest
from small_images import lettering
from test_pipeline import plain

from bench.speed import pages
from gputext import Contrast
from gputext.backends import choose
from gputext.backends.columns import Plane, plan_pyramids
from gputext.detection import pipeline
from gputext.found import Request

IMAGES = [
    lettering("Bold 18\nit is, so", (110, 60)),
    np.zeros((1, 1), np.uint8),
    255 - lettering("Night 7", (81, 33))[..., 1],
]


def find(arrays, backend, keep=("mask", "ink")):
    return pipeline.find(arrays, Contrast(), choose(backend), Request(keep=keep))


def test_only_counts_and_tables_of_words_leave_the_device(cupy, counting):
    images = [cupy.asarray(image) for image in IMAGES]
    choose("cupy")
    with counting() as counted:
        found = find(images, "cupy")
    words = sum(len(each.words[0]) for each in found)
    assert counted.download_bytes < 512 + 400 * (words + len(images))  # none for a pixel
    for each in found:
        arrays = (*each.chars, *each.words, *each.lines, each.mask, each.ink)
        assert all(isinstance(array, cupy.ndarray) for array in arrays)
    assert plain(found) == plain(find(IMAGES, "numpy"))


def test_launches_and_syncs_do_not_grow_with_the_batch(cupy, counting):
    images = [lettering("No 8", (48 + i % 7 * 2, 27 + i % 5)) for i in range(24)]
    images[1::2] = [image[..., 1].copy() for image in images[1::2]]
    choose("cupy")
    with counting() as one:
        find(images[:1], "cupy")
    with counting() as many:
        found = find(images, "cupy")
    assert all(len(each.chars[0]) for each in found)
    assert many.syncs == one.syncs <= 10
    assert many.uploads == one.uploads
    assert many.kernels["cucim_skimage_measure_label_connect"] == 3
    assert many.kernels == one.kernels


def test_a_megapixel_stays_within_its_launches_syncs_and_threads(cupy, counting):
    """From host to host, with both rasters, which is the most that a batch is asked for."""
    image = pages.poster(1000, 1000)
    choose("cupy")
    with counting() as counted:
        found = find([image], "cupy")
    assert len(found[0].lines[0]) >= 10
    assert plain(found) == plain(find([image], "numpy"))
    assert counted.launches <= 220
    assert counted.syncs <= 10
    assert counted.threads < 16e6


def test_keep_limits_what_comes_back(cupy, counting):
    image, sent = lettering(size=(96, 32)), {}
    choose("cupy")
    for keep in [(), ("mask",), ("ink",)]:
        with counting() as counted:
            (found,) = find([image], "cupy", keep=keep)
        sent[keep] = counted.download_bytes
        assert counted.kernels["paint_ink"] == ("ink" in keep)
    assert sent["mask",] - sent[()] == 96 * 32 // 8
    values, counts = (found.ink.unpack() < 255).sum(), 2 * 8
    assert sent["ink",] - sent["mask",] - counts == values > 0


def canvas_a_pixel(height, width):
    """How many pixels the canvas of an RGB image's pyramid has for each of the image's."""
    from gputext.backends.cupy.planes import layout

    _, plan = plan_pyramids([(height, width)], [True])
    return np.prod(layout(plan[:, Plane.width], plan[:, Plane.height])[1]) / (height * width)


@pytest.mark.parametrize("aspect", [1 / 100, 1 / 3, 0.707, 1, 1.414, 3, 100])
def test_the_largest_image_fits_a_canvas(cupy, aspect):
    from gputext.backends.cupy.planes import MAX_CANVAS

    height, width = (round((250e6 * ratio) ** 0.5) for ratio in (aspect, 1 / aspect))
    assert 2 < canvas_a_pixel(height, width) < 2.5 < MAX_CANVAS / 250e6


def test_a_scan_of_200_megapixels_fits_16_gigabytes(cupy):
    """Measured on a small page, whose canvas wastes more than a large one's."""
    page = np.tile(lettering("Bold 18", (100, 50)), (6, 3, 1))
    assert canvas_a_pixel(*page.shape[:2]) > canvas_a_pixel(16_800, 11_900)
    pool = cupy.cuda.MemoryPool()
    with cupy.cuda.using_allocator(pool.malloc):
        (found,) = find([page], "cupy")
    assert len(found.words[0]) >= 9
    assert pool.total_bytes() / page[..., 0].size * 200e6 < 15e9  # a pool keeps all it ever took
