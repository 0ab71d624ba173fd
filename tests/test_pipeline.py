"""Batches: each image gets what it would get alone, wherever it lies and however it is split."""

import multiprocessing
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from small_images import host, lettering

from gputext import BackendUnavailable, Classic, detect_many
from gputext.backends import choose
from gputext.batch import local
from gputext.detection import pipeline
from gputext.detection.settings import METHODS
from gputext.found import Request
from gputext.results.rasters import Packed

IMAGES = [
    lettering("Bold 18", (110, 45)),
    np.zeros((1, 1), np.uint8),
    lettering("it is\nso", (61, 59))[..., 1].copy(),
    np.full((3, 50), 7, np.uint8),
]


def find(arrays, backend, keep=("mask", "ink"), method=None):
    engine = choose(backend) if isinstance(backend, str) else backend
    return pipeline.find(arrays, method or Classic(min_density=4), engine, Request(keep=keep))


def plain(detections):
    def listed(array):
        if array is None:
            return None
        array = array.unpack() if isinstance(array, Packed) else host(array)
        return array.dtype, array.tolist()

    return [
        [listed(a) for a in (*d.chars, *d.words, *d.lines, *d.blocks, d.page, d.mask, d.ink)]
        for d in detections
    ]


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

    def find(self, backend, images, request):
        self.batches.append(len(images.shapes))
        if len(images.shapes) > self.most:
            raise MemoryError
        return Classic(min_density=4).find(backend, images, request)


def test_running_out_of_memory_halves_the_batch(backend, alone):
    method = Recording(most=1)
    assert plain(find(IMAGES, backend, method=method)) == alone
    assert method.batches == [4, 2, 1, 1, 2, 1, 1]
    with pytest.raises(MemoryError):
        find(IMAGES, backend, method=Recording(most=0))


@pytest.mark.parametrize("most", [0, 1 << 15])
def test_pinned_memory_is_bounded_and_the_rest_goes_without(cupy, alone, monkeypatch, most):
    from gputext.backends.cupy import transfers

    monkeypatch.setattr(transfers, "_pool", cupy.cuda.PinnedMemoryPool(transfers._new_block))
    monkeypatch.setattr(transfers, "_blocks", weakref.WeakSet())
    monkeypatch.setattr(transfers, "_MOST_PINNED", most)
    monkeypatch.setattr(transfers, "_WORTH_A_COPY", 1)
    for size in (1 << 13, 1 << 12, 1 << 14):  # blocks kept for reuse make way for other sizes
        held = [transfers.pin(np.zeros(size, np.uint8)) for _ in range(9)]
        assert sum(array.nbytes for array in held if transfers._is_pinned(array)) == most
        del held
    assert plain(find([*map(transfers.pin, IMAGES)], "cupy", method=Recording(most=9))) == alone
    assert sum(block.size for block in transfers._blocks) <= most


def test_batches_follow_the_capacity(backend, alone):
    engine, method = choose(backend), Recording(most=9)
    engine.capacity = lambda: 14_000
    assert plain(find(IMAGES, engine, method=method)) == alone
    assert method.batches == [2, 2]


def test_a_full_round_ends_in_no_nearly_empty_batch(cupy, monkeypatch):
    from gputext.backends.cupy.backend import CupyBackend

    image, method = np.zeros((8, 8), np.uint8), Recording(most=99)
    monkeypatch.setattr(CupyBackend, "capacity", lambda _: int(30.7 * (image.size + 4096)))
    monkeypatch.setattr(local, "_BATCH_SECONDS", 1e9)
    monkeypatch.setitem(METHODS, "classic", method)
    results = detect_many([image] * 124, method="classic", backend="cupy", on_error="raise")
    assert len(list(results)) == 124
    assert method.batches == [30, 32, 30, 32]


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
