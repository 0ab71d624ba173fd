"""Batches: each image gets what it would get alone, wherever it lies and however it is split."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from small_images import host, lettering

from gputext import BackendUnavailable, Classic, pipeline
from gputext.backends import choose
from gputext.rasters import Packed

IMAGES = [
    lettering("Bold 18", (110, 45)),
    np.zeros((1, 1), np.uint8),
    lettering("it is\nso", (61, 59))[..., 1].copy(),
    np.full((3, 50), 7, np.uint8),
]


def find(arrays, backend, keep=("mask", "ink"), method=None):
    engine = choose(backend) if isinstance(backend, str) else backend
    options = {"mode": "page", "backend": engine, "keep": keep, "explain": False}
    return pipeline.find(arrays, method=method or Classic(min_density=4), **options)


def plain(detections):
    def listed(array):
        if array is None:
            return None
        array = array.unpack() if isinstance(array, Packed) else host(array)
        return array.dtype, array.tolist()

    return [[listed(a) for a in (*d.chars, *d.words, *d.lines, d.mask, d.ink)] for d in detections]


@pytest.fixture(scope="module")
def alone():
    detections = [find([image], "numpy")[0] for image in IMAGES]
    assert [len(d.lines[0]) > 0 for d in detections] == [True, False, True, False]
    return plain(detections)


def test_a_batch_equals_its_images_alone(backend, alone):
    detections = find(IMAGES, backend)
    assert plain(detections) == alone
    assert all(isinstance(column, np.ndarray) for d in detections for column in d.chars)


def test_device_arrays_give_device_arrays(cupy, backend, alone):
    with cupy.cuda.Stream(non_blocking=True):
        detections = find([cupy.asarray(image) for image in IMAGES], backend)
        assert plain(detections) == alone
    assert all(isinstance(a, cupy.ndarray) for d in detections for a in (*d.words, d.mask, d.ink))


@pytest.mark.parametrize("keep", [(), ("mask",), ("ink",)])
def test_only_what_is_kept_comes_back(backend, keep, alone):
    wanted = [
        [*boxes, mask if "mask" in keep else None, ink if "ink" in keep else None]
        for *boxes, mask, ink in alone
    ]
    assert plain(find(IMAGES, backend, keep)) == wanted


class Recording:
    """The classic method, with memory for only so many images."""

    def __init__(self, most):
        self.most, self.batches = most, []

    def find(self, backend, images, **options):
        self.batches.append(len(images.shapes))
        if len(images.shapes) > self.most:
            raise MemoryError
        return Classic(min_density=4).find(backend, images, **options)


def test_running_out_of_memory_halves_the_batch(backend, alone):
    method = Recording(most=1)
    assert plain(find(IMAGES, backend, method=method)) == alone
    assert method.batches == [4, 2, 1, 1, 2, 1, 1]
    with pytest.raises(MemoryError):
        find(IMAGES, backend, method=Recording(most=0))


def test_batches_follow_the_capacity(backend, alone):
    engine, method = choose(backend), Recording(most=9)
    engine.capacity = lambda: 14_000
    assert plain(find(IMAGES, engine, method=method)) == alone
    assert method.batches == [2, 2]


def test_a_tall_strip_and_a_wide_one_part_company():
    method = Recording(most=9)
    find([np.zeros((1, 100_000), np.uint8), np.zeros((100_000, 1), np.uint8)], "numpy", (), method)
    assert method.batches == [1, 1]


def test_threads(backend, alone):
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda image: find([image], backend)[0], IMAGES * 2))
    assert plain(found) == alone * 2


def _try_in_child(backend, answers):
    try:
        answers.put(plain(find(IMAGES, backend)))
    except BackendUnavailable as error:
        answers.put(str(error))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
def test_fork(backend, alone):
    choose(backend)
    context = multiprocessing.get_context("fork")
    answers = context.Queue()
    child = context.Process(target=_try_in_child, args=(backend, answers))
    child.start()
    answer = answers.get(timeout=60)
    child.join()
    assert answer == alone if backend == "numpy" else "'spawn'" in answer
