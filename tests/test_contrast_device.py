"""The whole contrast method on the GPU path: its results, and what it waits for and allocates."""

import re

import numpy as np
import pytest
from PIL import Image
from small_images import lettering
from test_pipeline import plain

from gputext import Contrast, pipeline
from gputext.backends import choose
from gputext.backends.plans import pyramid_plan

IMAGES = [
    lettering("Bold 18\nit is, so", (110, 60)),
    np.zeros((1, 1), np.uint8),
    255 - lettering("Night 7", (81, 33))[..., 1],
    np.array(
        Image.fromarray(lettering("Slanted", (90, 44))).rotate(-9, 3, fillcolor=(235, 240, 220))
    ),
    np.random.default_rng(0).integers(0, 256, (20, 40, 3), np.uint8),
]


def find(arrays, backend, mode="page", keep=("mask", "ink"), explain=False):
    options = {"mode": mode, "backend": choose(backend), "keep": keep, "explain": explain}
    return pipeline.find(arrays, method=Contrast(), **options)


@pytest.mark.parametrize("mode", ["page", "line", "char"])
def test_the_backends_agree(cupy, mode):
    found, wanted = (find(IMAGES, name, mode, explain=True) for name in ("cupy", "numpy"))
    assert [len(each.lines[0]) > 0 for each in wanted[:4]] == [True, False, True, True]
    assert plain(found) == plain(wanted)
    for one, other in zip(found, wanted, strict=True):
        np.testing.assert_equal(one.explanation, other.explanation)


def test_the_backends_agree_where_there_is_no_text(cupy):
    ring = np.full((40, 40), 255, np.uint8)
    ring[10:30, 10:30] = 0
    for image in (IMAGES[1], IMAGES[-1], ring):
        assert plain(find([image], "cupy")) == plain(find([image], "numpy"))


def test_only_counts_leave_the_device(cupy, counting):
    images = [cupy.asarray(image) for image in IMAGES[:3]]
    choose("cupy")
    with counting() as counted:
        found = find(images, "cupy")
    assert counted.download_bytes < 256
    for each in found:
        arrays = (*each.chars, *each.words, *each.lines, each.mask, each.ink)
        assert all(isinstance(array, cupy.ndarray) for array in arrays)
    assert plain(found) == plain(find(IMAGES[:3], "numpy"))


def test_launches_and_syncs_do_not_grow_with_the_batch(cupy, counting):
    images = [lettering("No 8", (50 + i % 7 * 2, 27 + i % 5)) for i in range(64)]
    images[1::2] = [image[..., 1].copy() for image in images[1::2]]
    choose("cupy")
    with counting() as one:
        find(images[:1], "cupy")
    with counting() as many:
        found = find(images, "cupy")
    assert all(len(each.chars[0]) for each in found)
    assert many.syncs == one.syncs <= 12
    assert many.uploads == one.uploads
    assert many.kernels["cucim_skimage_measure_label_connect"] == 2
    # CuPy's scans take a few more launches each time the rows grow 512-fold.
    scan = re.compile("scan|bsum|nonzero")
    own = [{k: n for k, n in c.kernels.items() if not scan.search(k)} for c in (one, many)]
    assert own[0] == own[1]


def test_keep_limits_what_comes_back(cupy, counting):
    image, sent = lettering(size=(96, 32)), {}
    choose("cupy")
    for keep in [(), ("mask",), ("ink",)]:
        with counting() as counted:
            (found,) = find([image], "cupy", keep=keep)
        sent[keep] = counted.download_bytes
        assert counted.kernels["paint_ink"] == ("ink" in keep)
    assert sent["mask",] - sent[()] == 96 * 32 // 8
    assert sent["ink",] - sent["mask",] == (found.ink.unpack() < 255).sum() > 0


def canvas_a_pixel(height, width):
    """How many pixels the canvas of an RGB image's pyramid has for each of the image's."""
    from gputext.backends.cupy.planes import layout

    plan = pyramid_plan([(height, width)], [True])
    return layout(plan.width, plan.height)[1].prod() / (height * width)


@pytest.mark.parametrize("aspect", [1 / 100, 1 / 3, 0.707, 1, 1.414, 3, 100])
def test_the_largest_image_fits_a_canvas(cupy, aspect):
    from gputext.backends.cupy.planes import MAX_CANVAS

    height, width = (round((250e6 * ratio) ** 0.5) for ratio in (aspect, 1 / aspect))
    assert 4 < canvas_a_pixel(height, width) < 5 < MAX_CANVAS / 250e6


def test_a_scan_of_200_megapixels_fits_16_gigabytes(cupy):
    """Measured on a small page, whose canvas wastes more than a large one's."""
    page = np.tile(lettering("Bold 18", (100, 50)), (6, 3, 1))
    assert canvas_a_pixel(*page.shape[:2]) > canvas_a_pixel(16_800, 11_900)
    pool = cupy.cuda.MemoryPool()
    with cupy.cuda.using_allocator(pool.malloc):
        (found,) = find([page], "cupy")
    assert len(found.words[0]) == 36
    assert pool.total_bytes() / page[..., 0].size * 200e6 < 15e9  # a pool keeps all it ever took
